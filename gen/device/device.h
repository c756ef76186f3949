// Launches on a device. Those that have the same array share its buffer or image.
#ifndef SPVGEN_DEVICE_DEVICE_H
#define SPVGEN_DEVICE_DEVICE_H

#include "device/launch.h"

typedef struct DeviceRequest {
    const char *device; // or NULL
    bool validate;
    bool print; // collect what debugPrintfEXT prints, if the validation layer is there to do it
} DeviceRequest;

typedef struct Device {
    spvgen_device *handle;
    spvgen_error error; // why the last call below failed
    Diags *diags;
    bool validates;
    Arena arena;
    StringList printed; // by shaders, one for each call
    Map resources;
    VEC(spvgen_argument) created; // the buffers and images of `resources`
    Map shaders;
    uint64_t turn; // which copy of its inputs the next cold dispatch gets
} Device;

// Reports its own failure. Always pair it with device_close(), and do not move it.
bool device_open(Device *device, DeviceRequest request, Diags *diags);
void device_close(Device *device);

bool shader_prints(const Shader *shader); // whether it calls debugPrintfEXT
// The message of `error`, without the name of that variant at its start.
const char *device_reason(Device *device, const char *variant);

typedef enum DispatchStatus { DISPATCH_RAN, DISPATCH_CANNOT_RUN, DISPATCH_FAILED } DispatchStatus;

typedef struct Results {
    const Array **arrays; // what each slot holds afterwards
    StringList printed;   // by debugPrintfEXT, one for each call
    const char *reason;   // why it cannot run
    uint8_t *words_run;   // from the simulator: for each word of the traced module
} Results;

// Runs it once. A failure is reported, and a crash of the driver ends the process with a message
// that names `subject`.
DispatchStatus device_run(Device *device, const Launch *launch, const char *subject, Arena *arena,
                          Results *results);

// The steps of that, for timing.

// Creates the pipeline, and gives each binding the launch's content, whatever ran before.
// The dispatch stays valid until its resources are dropped.
bool device_load(Device *device, const Launch *launch, spvgen_dispatch *dispatch);
// Points a loaded dispatch at the next of many copies of the buffers that it only reads. Together
// they outgrow any cache, so the dispatch finds its inputs in memory.
bool device_use_cold_copy(Device *device, const Launch *launch, spvgen_dispatch *dispatch);
// What a loaded buffer or image holds now, or NULL.
const Array *device_read(Device *device, const Slot *slot, Arena *arena);
// Until device_unguard(), a crash on any thread is the driver's, and names `subject`.
void device_guard(Device *device, const char *subject);
void device_unguard(void);

#endif
