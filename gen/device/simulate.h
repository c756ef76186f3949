// A launch on the simulator, which checks every access, and its findings as diagnostics.
#ifndef SPVGEN_DEVICE_SIMULATE_H
#define SPVGEN_DEVICE_SIMULATE_H

#include "check/profile.h"
#include "device/device.h"

#define SIMULATOR_NAME "simulator"
enum { SIMULATOR_USUAL_SUBGROUP_SIZE = 32 };

extern const bool simulator_is_built;

typedef struct Simulation {
    uint32_t subgroup_size; // unless the shader requires another
    unsigned threads;       // 0 for all
    bool is_brief;          // give up after seconds, not minutes, since a device runs it too
    bool strict_races;
    const Profile *profile; // what does not fit it is not run; may be NULL
} Simulation;

// That of a real device that runs the same launch, so that the two have one answer.
static inline uint32_t simulated_subgroup_size(const spvgen_device_info *device) {
    return device->subgroup_size >= 4 ? device->subgroup_size : SIMULATOR_USUAL_SUBGROUP_SIZE;
}

// Findings are warnings with names, and do not change the status. It may run on any thread.
DispatchStatus simulate_launch(const Launch *launch, const Simulation *simulation, Arena *arena,
                               Results *results, Diags *diags);

// `includes` is of the compilation that gave the module its lines, or NULL.
struct SimFinding;
Diag *finding_report(const struct SimFinding *finding, const IncludeLog *includes, Diags *diags);

#endif
