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

#endif
