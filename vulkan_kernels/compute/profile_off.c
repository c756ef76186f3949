// Takes the profiler's place without SPVGEN_WITH_PROFILING, so that callers link either way.
#include "profile.h"

static bool refuse(const spvgen_device *device, spvgen_error *error) {
    (void)device;
    return FAIL(error, UNSUPPORTED, "this build has no profiling: SPVGEN_WITH_PROFILING is off");
}

bool spvgen_profile_start(spvgen_device *device, spvgen_error *error) {
    return refuse(device, error);
}

void spvgen_profile_stop(spvgen_device *device) {
    (void)device;
}

// Labels may stay in the caller's code.
bool spvgen_profile_phase(spvgen_device *device, const char *label, spvgen_error *error) {
    return spvk_given(device, "device", error) && spvk_given(label, "label", error);
}

const spvgen_profile_event *spvgen_profile_events(const spvgen_device *device, size_t *count) {
    (void)device;
    if (count != NULL) {
        *count = 0;
    }
    return NULL;
}

void spvgen_profile_clear(spvgen_device *device) {
    (void)device;
}

const char *spvgen_profile_table(spvgen_device *device, spvgen_error *error) {
    (void)refuse(device, error);
    return NULL;
}

bool spvgen_profile_write_trace(spvgen_device *device, const char *path, spvgen_error *error) {
    (void)path;
    return refuse(device, error);
}

bool spvk_timing_begin(spvgen_batch *batch, const char *name, const Pipeline *pipeline,
                       const uint32_t *groups, spvgen_error *error) {
    (void)name;
    (void)pipeline;
    (void)groups;
    return refuse(batch->device, error);
}

void spvk_timing_end(spvgen_batch *batch) {
    (void)batch;
}

bool spvk_timings_collect(spvgen_batch *batch, spvgen_error *error) {
    (void)batch;
    (void)error;
    return true;
}

void spvk_timings_clear(spvgen_batch *batch) {
    (void)batch;
}

void spvk_timings_destroy(spvgen_batch *batch) {
    (void)batch;
}

void spvk_profile_destroy(spvgen_device *device) {
    (void)device;
}
