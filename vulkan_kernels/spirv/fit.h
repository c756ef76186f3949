// Whether a shader fits a device. The backend, `spvgen check` and the simulator all ask here.
#ifndef SPVGEN_SPIRV_FIT_H
#define SPVGEN_SPIRV_FIT_H

#include "device_profile.h"
#include "module.h"

typedef enum MisfitKind {
    MISFIT_LACK,
    MISFIT_LIMIT,
    MISFIT_INVALID, // the constants are at fault, and others might do
    MISFIT_NO_MEMORY,
} MisfitKind;

// One reason why it does not.
typedef struct Misfit {
    MisfitKind kind;
    // What it has in common with like ones: the name of a feature, an extension or a limit, or
    // words such as "ballot subgroup operations".
    char cause[128];
    char text[320]; // "the device lacks shaderInt8"
} Misfit;

typedef struct Fit {
    const DeviceProfile *device;
    const char *device_name; // for a misfit's text: "the device"
    const spvgen_shader *shader;
    // Read at the pipeline's constants. With NULL, only what the registry knows is judged.
    const SpirvModule *module;
    // The constants are the defaults, and a pipeline may yet choose others. What that is likely
    // to put right, such as the width of a workgroup for cooperative matrices, is then let pass.
    bool may_be_specialised;
    void (*report)(void *context, const Misfit *misfit);
    void *context;
} Fit;

// Each reports every misfit, and is true if there is none.

// What no constant changes: the version, features, extensions, subgroups and formats.
bool spvk_fit_needs(const Fit *fit);
// The rest: the workgroup, shared memory, descriptors, push constants and cooperative matrices.
bool spvk_fit_sizes(const Fit *fit);

bool spvk_is_cooperative(const spvgen_shader *shader);
// Whether a pipeline asks for the shader's subgroup size, which it need not where there is only
// one.
bool spvk_requests_subgroup_size(const DeviceProfile *device, const spvgen_shader *shader);
bool spvk_is_bound_at(const SpirvModule *module, uint32_t variable, const spvgen_binding *binding);
// The registry describes a binding at the constants' defaults. This is it at the module's values,
// if there is a module.
spvgen_binding spvk_specialised_binding(const spvgen_shader *shader, const SpirvModule *module,
                                        uint32_t index);

#endif
