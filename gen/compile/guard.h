// Calling the compiler's libraries, which may crash, take all memory or never return.
//
// They cannot be stopped halfway, so each of those ends the run, with a message that names the
// variant and the step. What was finished is in the cache by then.
#ifndef SPVGEN_COMPILE_GUARD_H
#define SPVGEN_COMPILE_GUARD_H

#include "compile/job_heap.h"
#include "os/os.h"

// What the guards of one run share: the limits, and the thread that keeps the time.
typedef struct Watchdog Watchdog;

Watchdog *watchdog_create(OsLimits limits);         // zero stands for the default
void watchdog_destroy(Watchdog *watchdog);          // may be NULL
OsLimits watchdog_limits(const Watchdog *watchdog); // with the defaults filled in

// Fill the first group, and keep it in place from guard_begin() to guard_end().
typedef struct Guard {
    HeapBudget budget; // first, so that the heap's calls can find the guard
    Watchdog *watchdog;
    const char *path;
    const char *variant;
    const char *step; // such as "the optimiser"

    struct Guard *next;
    unsigned ticks;
    bool is_large;
    bool is_queueing;
} Guard;

// `fill` is as for job_heap_begin().
void guard_begin(Guard *guard, int fill, Arena *scratch);
void guard_end(Guard *guard);

// For a message such as "glslc passed ...": the limit, and the flag that raises it.
const char *memory_limit_text(Arena *arena, OsLimits limits);
const char *time_limit_text(Arena *arena, OsLimits limits);

#endif
