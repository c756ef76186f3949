// Launches on a device. Those that have the same array share its buffer or image.
#ifndef SPVGEN_RUNNER_RUNNER_H
#define SPVGEN_RUNNER_RUNNER_H

#include "runner/launch.h"

typedef struct Runner {
    spvgen_device *device;
    spvgen_error error; // why the last call below failed
    Diags *diags;
    Arena arena;
    Map resources;
    Map shaders;
    uint64_t turn; // which copy of its inputs the next cold dispatch gets
} Runner;

// Reports its own failure. Always pair it with runner_close(), and do not move it.
bool runner_open(Runner *runner, Request *request);
void runner_close(Runner *runner);

// Creates the pipeline, and gives each binding the launch's content, whatever ran before.
// The dispatch stays valid until the runner is closed.
bool runner_load(Runner *runner, const Launch *launch, spvgen_dispatch *dispatch);
// Points a loaded dispatch at the next of many copies of the buffers that it only reads. Together
// they outgrow any cache, so the dispatch finds its inputs in memory.
bool runner_use_cold_copy(Runner *runner, const Launch *launch, spvgen_argument *arguments);
// What a loaded buffer or image holds now.
bool runner_read(Runner *runner, const Slot *slot, Arena *arena, Array *array);

#endif
