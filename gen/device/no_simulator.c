// Stands in for simulate.c in a build without the simulator.
#include "device/simulate.h"

const bool simulator_is_built = false;

DispatchStatus simulate_launch(const Launch *launch, const Simulation *simulation, Arena *arena,
                               Results *results, Diags *diags) {
    (void)launch;
    (void)simulation;
    (void)arena;
    (void)diags;
    *results = (Results){.reason = "this spvgen was built without the simulator"};
    return DISPATCH_CANNOT_RUN;
}
