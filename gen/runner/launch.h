// One shader with a value for all that it takes. Nothing here needs a device.
#ifndef SPVGEN_RUNNER_LAUNCH_H
#define SPVGEN_RUNNER_LAUNCH_H

#include "runner/inputs.h"
#include "runner/request.h"

#include <spvgen/compute.h>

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
    uint32_t size[3];
    bool size_counts_groups;
} Launch;

bool launch_prepare(Launch *launch, Request *request, const Shader *shader);
// Sets the axes that the shader leaves open. False if it fixes one at another size.
bool launch_set_workgroup(Launch *launch, Workgroup workgroup);
// The same, but a size that cannot be set is an error about `subject`.
bool launch_require_workgroup(Launch *launch, Workgroup workgroup, const char *subject,
                              Diags *diags);
const char *launch_workgroup_text(Arena *arena, const Launch *launch); // "16,16"
// The buffer or image that `flag` names, or with "" the only output. NULL after an error.
Slot *launch_find_array(const Launch *launch, const char *flag, const char *name, Diags *diags);
// The least precise float type in its buffers and images, or SPVGEN_SCALAR_NONE.
spvgen_scalar launch_precision(const Launch *launch);

bool slot_is_array(const Slot *slot);
bool slot_is_output(const Slot *slot);

// layout.c: putting values into the form that the shader declares.
spvgen_scalar layout_element_type(const Input *input, const Setting *setting); // or NONE
bool layout_array(Values *values, const Input *input, const Setting *setting, Slot *slot);
bool layout_member(Values *values, const Input *input, const Setting *setting,
                   unsigned char *block);
bool layout_sampler(const Setting *setting, spvgen_sampler_desc *sampler, Diags *diags);

#endif
