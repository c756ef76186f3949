// Where the rest of the backend meets the profiler. Without SPVGEN_WITH_PROFILING, every branch
// on spvk_is_profiling compiles away and profile_off.c supplies the rest.
#ifndef SPVGEN_COMPUTE_PROFILE_H
#define SPVGEN_COMPUTE_PROFILE_H

#include "pipeline.h"

typedef struct Label {
    struct Label *next;
    char text[];
} Label;

typedef struct Profile {
    spvgen_profile_event *events;
    size_t event_count, event_capacity;
    uint64_t first_submitted_ns; // when the first event's batch was, by the host's clock
    Label *labels;
    const char *phase;
    Text table;
} Profile;

static inline bool spvk_is_profiling(const spvgen_device *device) {
    return SPVGEN_WITH_PROFILING && device->profiling;
}

// These two surround a command. Unless it is a dispatch, `pipeline` and `groups` are NULL.
bool spvk_timing_begin(spvgen_batch *batch, const char *name, const Pipeline *pipeline,
                       const uint32_t *groups, spvgen_error *error);
void spvk_timing_end(spvgen_batch *batch);

// A timed command runs alone, or its time would include its neighbours'. So does a shader that
// follows addresses, since it could touch any buffer.
static inline bool spvk_must_start_span(const spvgen_batch *batch) {
    return batch->span_has_command &&
           (spvk_is_profiling(batch->device) || batch->address_span == batch->span);
}

static inline bool spvk_begin_command(spvgen_batch *batch, const char *name,
                                      const Pipeline *pipeline, const uint32_t *groups,
                                      spvgen_error *error) {
    return !spvk_is_profiling(batch->device) ||
           spvk_timing_begin(batch, name, pipeline, groups, error);
}

static inline void spvk_end_command(spvgen_batch *batch) {
    if (spvk_is_profiling(batch->device)) {
        spvk_timing_end(batch);
    }
    batch->span_has_command = true;
}

// Turns the timestamps of a batch that has just run into events.
bool spvk_timings_collect(spvgen_batch *batch, spvgen_error *error);
void spvk_timings_clear(spvgen_batch *batch);
void spvk_timings_destroy(spvgen_batch *batch);
void spvk_profile_destroy(spvgen_device *device);
Profile *spvk_profile_get(spvgen_device *device, spvgen_error *error); // made on first use

#endif
