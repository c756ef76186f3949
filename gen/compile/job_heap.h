// The memory behind the compiler's `new` and `delete`.
//
// glslang and the optimiser make millions of small objects for one shader and drop them all when
// it is done. Between begin and end, a thread takes them from free lists of its own with no lock,
// in memory that the next job reuses from the start, which keeps it compact and on huge pages.
// Outside a job, past its region, and where regions are not built, the memory comes from malloc().
//
// The program connects `new` and `delete` to this; see cli/new_and_delete.cpp.
#ifndef SPVGEN_COMPILE_JOB_HEAP_H
#define SPVGEN_COMPILE_JOB_HEAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Reserves addresses for that many jobs at once. Call it before any thread uses `new`.
void job_heap_start(unsigned workers);

// How much a job may hold. Both functions are called on its thread, from inside `new`.
typedef struct HeapBudget {
    uint64_t bytes;
    void (*on_exceeded)(struct HeapBudget *budget, uint64_t wanted); // raises `bytes`, or is fatal
    void (*on_refused)(struct HeapBudget *budget);                   // by the system; is fatal
} HeapBudget;

enum { JOB_HEAP_NO_FILL = -1 };

// Each new object starts out as `fill` bytes, so that reading it too early gives a known value.
void job_heap_begin(HeapBudget *budget, int fill);
// Objects that are still alive, such as the compiler's tables, keep their memory for good.
void job_heap_end(void);

void *job_heap_allocate(size_t size);
void job_heap_release(void *memory);

#ifdef __cplusplus
}
#endif

#endif
