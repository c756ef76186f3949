// One run's way of compiling: the compilers, how each is told from another, and their limits.
#ifndef SPVGEN_COMPILE_TOOLCHAIN_H
#define SPVGEN_COMPILE_TOOLCHAIN_H

#include "base/trace.h"
#include "cache/cache.h"
#include "cache/remote.h"
#include "compile/glslc.h"
#include "compile/includes.h"
#include "compile/job_heap.h"
#include "compile/options.h"
#include "os/os.h"

// Calling the compiler's libraries, which may crash, take all memory or never return.
//
// They cannot be stopped halfway, so each of those ends the run, with a message that names the
// variant and the step. What was finished is in the cache by then.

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

// The toolchain

// Fill the first group, call toolchain_open(), then share it between threads.
typedef struct Toolchain {
    CompileOptions options;
    const char *debug_directory; // where -g says that the generated files are
    unsigned workers;
    IncludeSearch *includes;
    Cache *cache;
    Remote *remote;                            // or NULL
    bool wants_digests;                        // for portable_key(); a remote cache implies it
    const struct SealedResults *results_given; // by shards, or NULL
    struct SealedResults *results_to_give;     // NULL unless this is a shard
    struct Children *children;                 // where the built-in compiler runs, or NULL for here
    bool (*is_cancelled)(void *context);       // asked while a child takes long; may be NULL
    void *cancel_context;
    Trace *trace;

    Identity identity; // of this program and the built-in compiler
    Diags warnings;    // of a named glslc that the user may wrongly believe to be in use
    Watchdog *watchdog;
    OsMutex *mutex;
    Arena arena;
    Map crashes; // by a source's path: the last words of the child that it ended
    bool glslc_sought;
    Glslc glslc; // `path` is NULL unless a shader needed it and it works
    Diags glslc_failure;
} Toolchain;

Hash toolchain_program_hash(void); // of this program and its compiler, as they were first seen

void toolchain_open(Toolchain *toolchain);
void toolchain_close(Toolchain *toolchain);
// Finds and identifies it on the first call. NULL if that failed.
const Glslc *toolchain_glslc(Toolchain *toolchain);
Hash toolchain_glslc_hash(Toolchain *toolchain); // of the same, and of where it is
bool toolchain_has_sought_glslc(Toolchain *toolchain);
void toolchain_forget_glslc(Toolchain *toolchain);

// glslang's start-up is most of what one edit costs. This begins it on a thread of its own, for a
// shader that is likely to come, once in a process.
void toolchain_begin_warm_up(const Toolchain *toolchain, Str version_line, unsigned vulkan_minor);
// False if that thread is still at work. The process must then end without running destructors.
bool toolchain_end_warm_up(void);

#endif
