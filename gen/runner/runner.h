// Launches on a device. Those that have the same array share its buffer or image.
#ifndef SPVGEN_RUNNER_RUNNER_H
#define SPVGEN_RUNNER_RUNNER_H

#include "runner/launch.h"

typedef struct DeviceRequest {
    const char *device; // or NULL
    bool validate;
    bool print; // collect what debugPrintfEXT prints, if the validation layer is there to do it
} DeviceRequest;

typedef struct Runner {
    spvgen_device *device;
    spvgen_error error; // why the last call below failed
    Diags *diags;
    bool validates;
    Arena arena;
    StringList printed; // by shaders, one for each call
    Map resources;
    VEC(spvgen_argument) created; // the buffers and images of `resources`
    Map shaders;
    uint64_t turn; // which copy of its inputs the next cold dispatch gets
} Runner;

// Reports its own failure. Always pair it with runner_close(), and do not move it.
bool runner_open(Runner *runner, DeviceRequest request, Diags *diags);
void runner_close(Runner *runner);
// Frees the buffers and images of all that was loaded. Call it before freeing a launch's arrays.
void runner_drop_resources(Runner *runner);

bool shader_prints(const Shader *shader); // whether it calls debugPrintfEXT
// False only if the device lacks something that the shader needs.
bool runner_supports(Runner *runner, const Shader *shader);
// The message of `error`, without the name of that variant at its start.
const char *runner_reason(Runner *runner, const char *variant);

// Creates the pipeline, and gives each binding the launch's content, whatever ran before.
// The dispatch stays valid until its resources are dropped.
bool runner_load(Runner *runner, const Launch *launch, spvgen_dispatch *dispatch);
// Points a loaded dispatch at the next of many copies of the buffers that it only reads. Together
// they outgrow any cache, so the dispatch finds its inputs in memory.
bool runner_use_cold_copy(Runner *runner, const Launch *launch, spvgen_dispatch *dispatch);
// What a loaded buffer or image holds now.
bool runner_read(Runner *runner, const Slot *slot, Arena *arena, Array *array);

#endif
