// One shader with a value for all that it takes. Nothing here needs a device.
#ifndef SPVGEN_DEVICE_LAUNCH_H
#define SPVGEN_DEVICE_LAUNCH_H

#include "device/compare.h"
#include "device/inputs.h"
#include "device/values.h"

#include <spvgen/compute.h>

typedef struct Workgroup {
    uint32_t size[3]; // 0 on an axis that was not given
} Workgroup;
typedef VEC(Workgroup) Workgroups;

typedef struct Request {
    Values values;
    Settings expectations;
    StringList expressions; // every text in which a name may stand
    const char *size;
    bool size_counts_groups;
    Workgroups workgroups;
    Tolerance tolerance;
    bool is_from_case; // messages then name keys, not flags
} Request;

// Adds to `list`, which is the request's `expectations` or its `values.settings`.
void request_add(Request *request, Settings *list, Setting setting);
void request_set_size(Request *request, const char *size, bool counts_groups);

// Each reports text that it cannot read, as an error about `subject`.
bool workgroup_parse(const char *subject, const char *text, Workgroup *workgroup, Loc loc,
                     Diags *diags);
bool tolerance_parse(const char *subject, const char *text, double *tolerance, Loc loc,
                     Diags *diags);

// What one binding gets.
typedef struct Slot {
    const spvgen_binding *binding;
    const Array *content; // a uniform block's is its bytes; NULL for a sampler
    bool pads_triples;    // a buffer of vec3, each of which takes the room of four
    spvgen_image_desc image;
    spvgen_sampler_desc sampler;
    const Array *expected; // or NULL
} Slot;

typedef struct Launch {
    const Shader *shader;
    Slot *slots;
    size_t slot_count;
    unsigned char *push_constants;
    VEC(spvgen_constant_value) constants;
    uint32_t workgroup_size[3];
    const char *workgroup_constants[3]; // the given constant that sets each axis, or NULL
    uint32_t size[3];
    bool size_counts_groups;
} Launch;

bool launch_prepare(Launch *launch, Request *request, const Shader *shader);
// Whether the size along that axis is still to be chosen.
bool launch_axis_is_open(const Launch *launch, size_t axis);
// Sets the open axes. A size that contradicts a given constant is an error about `subject`, and
// with `is_strict` so is one that the shader does not allow.
bool launch_set_workgroup(Launch *launch, Workgroup workgroup, bool is_strict, const char *subject,
                          Diags *diags);
const char *launch_workgroup_text(Arena *arena, const Launch *launch); // "16,16"
// The buffer or image that `flag` names, or with "" the only output. NULL after an error.
Slot *launch_find_array(const Launch *launch, const char *flag, const char *name, Diags *diags);
// Compares what a slot holds after the dispatch with what it expects, and reports a mismatch as an
// error that starts with `subject`.
Comparison launch_compare(const Launch *launch, const Slot *slot, const Array *got,
                          Tolerance tolerance, const char *subject, Diags *diags);

bool slot_is_array(const Slot *slot);
bool slot_is_output(const Slot *slot);

#endif
