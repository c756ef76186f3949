// One kernel with a value for all that it takes. Nothing here needs a device.
#ifndef SPVGEN_DEVICE_LAUNCH_H
#define SPVGEN_DEVICE_LAUNCH_H

#include "device/compare.h"
#include "device/kernel.h"

#include <spvgen/compute.h>

typedef struct Workgroup {
    uint32_t size[3]; // 0 on an axis that was not given
} Workgroup;
typedef VEC(Workgroup) Workgroups;

// What to give a kernel, how much of it to dispatch, and what it should write.
typedef struct Request {
    Values values;
    Settings expectations;
    StringList expressions; // every text in which a name may stand
    Setting size;
    bool size_counts_groups;
    Workgroups workgroups;
    Tolerance tolerance;
    bool is_from_case; // messages then name keys, not flags
} Request;

// Adds to `list`, which is the request's `expectations` or its `values.settings`.
void request_add(Request *request, Settings *list, Setting setting);

// Each reports text that it cannot read, as an error about `subject`.
bool workgroup_parse(const char *subject, const char *text, Workgroup *workgroup, Loc loc,
                     Diags *diags);
bool tolerance_parse(const char *subject, const char *text, double *tolerance, Loc loc,
                     Diags *diags);

// A buffer or image, or one field of a buffer.
typedef struct SlotPart {
    const char *name;
    const BufferField *field; // NULL for the whole
    const Array *array;
} SlotPart;
typedef VEC(SlotPart) SlotParts;

// What one binding gets.
typedef struct Slot {
    const spvgen_binding *binding;  // as the declaration has it
    const Declaration *declaration; // by which a buffer or image was given
    const Array *content;           // a uniform block's is its bytes; NULL for a sampler
    bool pads_triples;              // a buffer of vec3, each of which takes the room of four
    spvgen_image_desc image;
    spvgen_sampler_desc sampler;
    SlotParts expected;
    // For the simulator, or NULL. Each holds a start and an end in bytes, the first any number.
    const Array *unwritten;
    const Array *place; // in one memory that all slots with a place share
} Slot;

// Vulkan's features that make an access out of bounds harmless.
enum { ROBUST_READS, ROBUST_BUFFERS, ROBUST_IMAGES, ROBUST_FEATURES };
extern const char *const robust_feature_names[ROBUST_FEATURES];

typedef struct Launch {
    const Kernel *kernel;
    const Shader *shader; // the kernel's
    Slot *slots;
    size_t slot_count;
    unsigned char *push_constants;
    VEC(spvgen_constant_value) constants;
    uint32_t workgroup_size[3];
    const char *workgroup_constants[3]; // the given constant that sets each axis, or NULL
    uint32_t size[3];
    bool size_counts_groups;
    bool is_robust[ROBUST_FEATURES]; // on the simulator
} Launch;

bool launch_prepare(Launch *launch, Request *request, const Kernel *kernel);
// Whether the size along that axis is still to be chosen.
bool launch_axis_is_open(const Launch *launch, size_t axis);
// Sets the open axes. A size that contradicts a given constant is an error about `subject`, and
// with `is_strict` so is one that the shader does not allow.
bool launch_set_workgroup(Launch *launch, Workgroup workgroup, bool is_strict, const char *subject,
                          Diags *diags);
const char *launch_workgroup_text(Arena *arena, const Launch *launch); // "16,16"
// The buffer, image or field that `flag` names, or with "" the only output. This fills in all of
// `part` but its array. NULL after an error.
Slot *launch_find_part(const Launch *launch, const char *flag, const char *name, SlotPart *part,
                       Diags *diags);
// Compares a part with what it expects, and reports a mismatch as an error that starts with
// `subject`.
Comparison launch_compare(const Launch *launch, const Array *got, const SlotPart *expected,
                          Tolerance tolerance, const char *subject, Diags *diags);

bool slot_is_array(const Slot *slot);
bool slot_is_output(const Slot *slot);

// buffers.c: values in the form that the shader declares for a buffer or image.

// The type of the numbers that `setting`, which may be NULL, gives it; or SPVGEN_SCALAR_NONE.
spvgen_scalar slot_element_type(const Slot *slot, const Setting *setting);
// Gives the slot its content, from those of `settings` that name it.
bool slot_fill(Slot *slot, Values *values, const Input *input, const Settings *settings);
// The bytes that the content takes on a device, and a copy to or from those.
size_t slot_memory_size(const Slot *slot);
void slot_copy(const Slot *slot, unsigned char *memory, unsigned char *dense, bool to_memory);
// These take an array like the slot's content. Its parts are its fields, if it was given by them.
const Array *slot_extract(Arena *arena, const Slot *slot, const BufferField *field,
                          const Array *whole);
SlotParts slot_parts(Arena *arena, const Slot *slot, const Array *whole);

#endif
