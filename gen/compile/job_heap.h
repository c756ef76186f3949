// The memory behind the compiler's `new` and `delete`.
//
// glslang and the optimiser make millions of small objects for one shader and drop them all when
// it is done. Between begin and end, a thread takes them from free lists of its own with no lock,
// in memory that the next job reuses from the start, which keeps it compact and on huge pages.
// Outside a job, and where this is not built, `new` is plain malloc().
#ifndef SPVGEN_COMPILE_JOB_HEAP_H
#define SPVGEN_COMPILE_JOB_HEAP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Reserves addresses for that many jobs at once. Call it before any thread uses `new`.
void job_heap_start(unsigned workers);
void job_heap_begin(void);
// Objects that are still alive, such as the compiler's tables, keep their memory for good.
void job_heap_end(void);

void *job_heap_allocate(size_t size);
void job_heap_release(void *memory);

#ifdef __cplusplus
}
#endif

#endif
