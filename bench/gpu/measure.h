// What the GPU benchmarks share.
#ifndef SPVGEN_BENCH_GPU_MEASURE_H
#define SPVGEN_BENCH_GPU_MEASURE_H

#include <spvgen/compute.h>

extern spvgen_error error;

// Exits with the message in `error` unless the call succeeded.
#define MUST(call) ((call) ? (void)0 : give_up(error.message))
_Noreturn void give_up(const char *message);

void *allocate(size_t count, size_t size);
double wall_seconds(void);
double thread_seconds(void);                 // of CPU time
double median(double *values, size_t count); // sorts them
// Up to `count` numbers, each after a comma, from the start of `text`.
void read_numbers(const char *text, uint32_t *numbers, size_t count);

// Floats and halves lie between -2 and 2, and not near zero: real data costs more power than zeros.
typedef enum RandomKind { RANDOM_BITS, RANDOM_FLOATS, RANDOM_HALVES } RandomKind;
spvgen_buffer *random_buffer(spvgen_device *device, uint64_t bytes, RandomKind kind);

// The median wall-clock seconds of `rounds` runs, after running for `warm_up`. Destroys the batch.
double median_run(spvgen_batch *batch, size_t rounds, double warm_up);
// The median GPU seconds of a call of `commands` profiled commands. Clears the profile.
double median_call(spvgen_device *device, size_t commands);

#endif
