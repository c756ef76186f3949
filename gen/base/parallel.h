// Running independent jobs on all the cores that we may use.
#ifndef SPVGEN_BASE_PARALLEL_H
#define SPVGEN_BASE_PARALLEL_H

#include "base/arena.h"

// `scratch` is reset after each job. `worker` is below parallel_worker_count().
typedef void ParallelJob(void *context, size_t index, unsigned worker, Arena *scratch);

// `jobs` is the user's -j, with 0 for one per available CPU.
unsigned parallel_worker_count(unsigned jobs);
// Starts indices in rising order and returns when all are done. Uses fewer threads, or only the
// caller's, when the system or a jobserver refuses more.
void parallel_for(unsigned jobs, size_t count, ParallelJob *job, void *context);

#endif
