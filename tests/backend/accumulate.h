// The probe that most tests run: y[0] = y[0] * factor + x[0]. Its results show the order of runs.
#ifndef SPVGEN_TESTS_BACKEND_ACCUMULATE_H
#define SPVGEN_TESTS_BACKEND_ACCUMULATE_H

#include "harness.h"
#include "probes.h"

#define PROBE(name) SPVGEN_SHADER(probes, name)

static inline bool accumulate(spvgen_batch *batch, spvgen_buffer *y, uint32_t factor,
                              spvgen_buffer *x, spvgen_error *failure) {
    const spvgen_dispatch dispatch = {PROBE(accumulate),
                                      SPVGEN_ARGUMENTS({.buffer = y}, {.buffer = x}),
                                      SPVGEN_PUSH_CONSTANTS(factor), .groups = {1}};
    return spvgen_batch_dispatch(batch, &dispatch, failure);
}

static inline spvgen_buffer *new_word(uint32_t value) {
    return new_buffer(&value, sizeof value);
}

static inline spvgen_batch *new_batch(void) {
    spvgen_batch *batch = spvgen_batch_create(device, &error);
    OK(batch);
    return batch;
}

#endif
