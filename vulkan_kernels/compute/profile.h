// Where the rest of the backend meets the profiler. Without SPVGEN_WITH_PROFILING, every branch
// on spvk_is_profiling compiles away and profile_off.c supplies the rest.
#ifndef SPVGEN_COMPUTE_PROFILE_H
#define SPVGEN_COMPUTE_PROFILE_H

#include "internal.h"

typedef struct Label {
    struct Label *next;
    char text[];
} Label;

typedef struct Profile {
    spvgen_profile_event *events;
    size_t event_count, event_capacity;
    uint64_t last_tick; // the start of the last event
    Label *labels;
    const char *phase;
    Text table;
} Profile;

static inline bool spvk_is_profiling(const spvgen_device *device) {
    return SPVGEN_WITH_PROFILING && device->profiling;
}

// A timed command runs alone, or its time would include its neighbours'.
static inline bool spvk_must_isolate(const spvgen_batch *batch) {
    return spvk_is_profiling(batch->device) && batch->span_busy;
}

// These two surround a command. For a copy, `pipeline` and `groups` are NULL.
bool spvk_timing_begin(spvgen_batch *batch, const Pipeline *pipeline, const uint32_t *groups,
                       spvgen_error *error);
void spvk_timing_end(spvgen_batch *batch);
// Turns the timestamps of a batch that has just run into events.
bool spvk_timings_collect(spvgen_batch *batch, spvgen_error *error);
void spvk_timings_clear(spvgen_batch *batch);
void spvk_timings_destroy(spvgen_batch *batch);
void spvk_profile_destroy(spvgen_device *device);
Profile *spvk_profile_get(spvgen_device *device, spvgen_error *error); // made on first use

#endif
