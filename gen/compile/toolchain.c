#include "compile/toolchain.h"

#include "base/diag.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// Guards

enum {
    DEFAULT_MEMORY_MIB = 2048,
    DEFAULT_SECONDS = 300,
    // Only one step at a time may hold more than this. The variants of a runaway template all run
    // away, and with one on each core they would exhaust the machine before any reached its limit.
    LARGE_STEP_BYTES = 256 << 20,
    // Time is counted in ticks, so that a suspended process or machine uses none.
    TICKS_PER_SECOND = 4,
    TICK_MS = 1000 / TICKS_PER_SECOND,
    WATCHDOG_STACK_SIZE = 256 << 10,
};

static const char finished_work_note[] = "note: the shaders finished so far are in the cache";

struct Watchdog {
    OsLimits limits;
    const char *memory_limit; // worded in advance, while there is memory to do it with
    const char *time_limit;
    Arena arena;
    OsMutex *large_step;

    OsMutex *mutex;
    OsCondition *closing;
    OsThread *thread; // started by the first guard
    bool is_closed;
    Guard *guards;
};

const char *memory_limit_text(Arena *arena, OsLimits limits) {
    return str_format(arena, "the memory limit of %" PRIu64 " MiB, which --memory-limit raises",
                      limits.memory_bytes >> 20);
}

const char *time_limit_text(Arena *arena, OsLimits limits) {
    return str_format(arena, "the time limit of %u s, which --time-limit raises",
                      limits.cpu_seconds);
}

static _Noreturn void give_up(const Guard *guard, const char *verb, const char *limit) {
    char message[8192];
    (void)snprintf(message, sizeof message,
                   "\n%s: error: on variant '%s', %s %s %s\n"
                   "note: a long [[unroll]] loop or macros that multiply can do this\n%s\n",
                   guard->path, guard->variant, guard->step, verb, limit, finished_work_note);
    fatal(message);
}

static void keep_time(void *argument) {
    Watchdog *watchdog = argument;
    os_mutex_lock(watchdog->mutex);
    while (!watchdog->is_closed) {
        os_condition_wait(watchdog->closing, watchdog->mutex, TICK_MS);
        for (Guard *guard = watchdog->guards; guard; guard = guard->next) {
            // The first tick may come at once, so it does not count.
            if (!guard->is_queueing &&
                guard->ticks++ / TICKS_PER_SECOND >= watchdog->limits.cpu_seconds) {
                give_up(guard, "passed", watchdog->time_limit);
            }
        }
    }
    os_mutex_unlock(watchdog->mutex);
}

Watchdog *watchdog_create(OsLimits limits) {
    Watchdog *watchdog = heap_resize(NULL, sizeof *watchdog);
    *watchdog = (Watchdog){
        .limits = {limits.memory_bytes ? limits.memory_bytes : (uint64_t)DEFAULT_MEMORY_MIB << 20,
                   limits.cpu_seconds ? limits.cpu_seconds : DEFAULT_SECONDS},
        .large_step = os_mutex_create(),
        .mutex = os_mutex_create(),
        .closing = os_condition_create()};
    watchdog->memory_limit = memory_limit_text(&watchdog->arena, watchdog->limits);
    watchdog->time_limit = time_limit_text(&watchdog->arena, watchdog->limits);
    return watchdog;
}

void watchdog_destroy(Watchdog *watchdog) {
    if (!watchdog) {
        return;
    }
    os_mutex_lock(watchdog->mutex);
    watchdog->is_closed = true;
    os_condition_wake_all(watchdog->closing);
    os_mutex_unlock(watchdog->mutex);
    if (watchdog->thread) {
        os_thread_join(watchdog->thread);
    }
    os_condition_destroy(watchdog->closing);
    os_mutex_destroy(watchdog->mutex);
    os_mutex_destroy(watchdog->large_step);
    arena_free(&watchdog->arena);
    free(watchdog);
}

OsLimits watchdog_limits(const Watchdog *watchdog) {
    return watchdog->limits;
}

static void set_queueing(Guard *guard, bool is_queueing) {
    os_mutex_lock(guard->watchdog->mutex);
    guard->is_queueing = is_queueing;
    os_mutex_unlock(guard->watchdog->mutex);
}

static void on_budget_exceeded(HeapBudget *budget, uint64_t wanted) {
    Guard *guard = (Guard *)budget;
    Watchdog *watchdog = guard->watchdog;
    if (wanted > watchdog->limits.memory_bytes) {
        give_up(guard, "passed", watchdog->memory_limit);
    }
    set_queueing(guard, true);
    os_mutex_lock(watchdog->large_step);
    set_queueing(guard, false);
    guard->is_large = true;
    budget->bytes = watchdog->limits.memory_bytes;
}

static void on_memory_refused(HeapBudget *budget) {
    const Guard *guard = (Guard *)budget;
    give_up(guard, "was refused memory by the system, before it reached",
            guard->watchdog->memory_limit);
}

void guard_begin(Guard *guard, int fill, Arena *scratch) {
    Watchdog *watchdog = guard->watchdog;
    os_mutex_lock(watchdog->mutex);
    guard->next = watchdog->guards;
    watchdog->guards = guard;
    if (!watchdog->thread) {
        watchdog->thread = os_thread_start(keep_time, watchdog, WATCHDOG_STACK_SIZE);
    }
    os_mutex_unlock(watchdog->mutex);

    os_crash_guard_begin(str_format(scratch,
                                    "\n%s: error: %s crashed or overflowed its stack on variant "
                                    "'%s'\n%s; --use-glslc tries another compiler\n",
                                    guard->path, guard->step, guard->variant, finished_work_note));
    uint64_t limit = watchdog->limits.memory_bytes;
    guard->budget = (HeapBudget){limit < LARGE_STEP_BYTES ? limit : LARGE_STEP_BYTES,
                                 on_budget_exceeded, on_memory_refused};
    job_heap_begin(&guard->budget, fill);
}

void guard_end(Guard *guard) {
    Watchdog *watchdog = guard->watchdog;
    job_heap_end();
    os_crash_guard_end();
    if (guard->is_large) {
        os_mutex_unlock(watchdog->large_step);
    }
    os_mutex_lock(watchdog->mutex);
    Guard **link = &watchdog->guards;
    while (*link != guard) {
        link = &(*link)->next;
    }
    *link = guard->next;
    os_mutex_unlock(watchdog->mutex);
}

// shaderc's release numbers, which compiler.h declares

enum { RELEASES_PER_YEAR = 100 };

// The Vulkan SDK's glslc prints an outdated release before the true one, so the latest counts.
unsigned compiler_release_in(Str version) {
    Arena arena = {0};
    Str line = STR("");
    (void)str_next_line(&version, &line);
    unsigned long latest = 0;
    for (char *at = str_copy(&arena, line); *at;) {
        char *end = at;
        unsigned long year = *at >= '0' && *at <= '9' ? strtoul(at, &end, 10) : 0;
        if (year >= 2000 && year < 3000 && *end == '.') {
            unsigned long release =
                year * RELEASES_PER_YEAR + strtoul(end + 1, &end, 10) % RELEASES_PER_YEAR;
            latest = release > latest ? release : latest;
        }
        at = end > at ? end : at + 1;
    }
    arena_free(&arena);
    return (unsigned)latest;
}

const char *compiler_release_text(Arena *arena, unsigned release) {
    return release == 0 ? "of an unknown release"
                        : str_format(arena, "shaderc %u.%u", release / RELEASES_PER_YEAR,
                                     release % RELEASES_PER_YEAR);
}

// The toolchain

#include <string.h>

static void add_to_identity(void *identity, Str part) {
    identity_add(identity, part);
}

// Taken once for the process. Its files may be upgraded while `watch` runs, but the code that
// compiles is still what was loaded at the start.
static Identity program_identity(bool wants_digest) {
    static Identity identity;
    static bool is_known;
    if (is_known && (identity.has_digest || !wants_digest)) {
        return identity;
    }
    Identity now = {.has_digest = wants_digest};
    if (!os_identify_program(compiler_library_names, COUNT_OF(compiler_library_names),
                             add_to_identity, &now) ||
        (is_known && !hash_equal(now.hash, identity.hash))) {
        // A compiler that cannot be told from another must share nothing with any.
        Hash unique = {os_process_id(), os_clock_ns()};
        identity_add(&now, hash_as_key(&unique));
    }
    is_known = true;
    identity = now;
    return identity;
}

Hash toolchain_program_hash(void) {
    return program_identity(false).hash;
}

static void warn_of_unused_glslc(Arena *arena, const char *name, Diags *diags) {
    Str version;
    const char *path = glslc_ask_version(arena, name, &version);
    unsigned theirs = path ? compiler_release_in(version) : 0;
    unsigned ours = compiler_release();
    if (theirs != 0 && theirs == ours) {
        return;
    }
    Diag *diag =
        !path ? diag_warning(diags, "glslc-not-used", NO_LOC,
                             "cannot run '%s' (%s); the built-in compiler is used", name,
                             os_error_text())
              : diag_warning(diags, "glslc-not-used", NO_LOC,
                             "'%s' is %s, but the built-in compiler is used, which is %s, so the "
                             "SPIR-V may differ from that glslc's",
                             name, compiler_release_text(arena, theirs),
                             compiler_release_text(arena, ours));
    diag_note(diags, diag, NO_LOC,
              "a named glslc compiles only what the built-in compiler cannot; --use-glslc makes "
              "it compile every shader, which is slower");
}

void toolchain_open(Toolchain *toolchain) {
    CompileOptions *options = &toolchain->options;
    job_heap_start(toolchain->workers);
    compiler_start();
    toolchain->mutex = os_mutex_create();
    toolchain->watchdog = watchdog_create((OsLimits){options->memory_limit, options->time_limit});
    options->prefer_glslc |= !compiler_is_built_in();
    if (options->prefer_glslc && !options->glslc) {
        options->glslc = "glslc";
    }
    toolchain->wants_digests |= toolchain->remote != NULL;
    if (toolchain->cache || toolchain->wants_digests) {
        toolchain->identity = program_identity(toolchain->wants_digests);
    }
    if (options->glslc && !options->prefer_glslc) {
        warn_of_unused_glslc(&toolchain->arena, options->glslc, &toolchain->warnings);
    }
}

void toolchain_close(Toolchain *toolchain) {
    watchdog_destroy(toolchain->watchdog);
    os_mutex_destroy(toolchain->mutex);
    arena_free(&toolchain->arena);
    diags_free(&toolchain->warnings);
    diags_free(&toolchain->glslc_failure);
}

const Glslc *toolchain_glslc(Toolchain *toolchain) {
    os_mutex_lock(toolchain->mutex);
    if (!toolchain->glslc_sought && toolchain->options.glslc &&
        !glslc_find(&toolchain->arena, toolchain->options.glslc, toolchain->wants_digests,
                    &toolchain->glslc, &toolchain->glslc_failure)) {
        toolchain->glslc.path = NULL;
    }
    toolchain->glslc_sought = true;
    os_mutex_unlock(toolchain->mutex);
    return toolchain->glslc.path ? &toolchain->glslc : NULL;
}

Hash toolchain_glslc_hash(Toolchain *toolchain) {
    const Glslc *glslc = toolchain_glslc(toolchain);
    Hash hash = glslc ? glslc->identity.hash : (Hash){0};
    hash_add_text(&hash, glslc ? glslc->path : NULL);
    return hash;
}

bool toolchain_has_sought_glslc(Toolchain *toolchain) {
    os_mutex_lock(toolchain->mutex);
    bool sought = toolchain->glslc_sought;
    os_mutex_unlock(toolchain->mutex);
    return sought;
}

void toolchain_forget_glslc(Toolchain *toolchain) {
    toolchain->glslc_sought = false;
    toolchain->glslc = (Glslc){0};
    diags_free(&toolchain->glslc_failure);
}

// Warming up

enum { WARM_UP_STACK_SIZE = 8 << 20 };

// It uses nothing of the toolchain, since nobody waits for a warm-up that was not needed.
static struct {
    char version_line[64];
    unsigned vulkan_minor;
    OsThread *thread;
    OsMutex *mutex;
    bool is_done;
} warm_up;

static void run_warm_up(void *unused) {
    (void)unused;
    job_heap_begin(NULL, 0);
    compiler_warm_up(warm_up.version_line, warm_up.vulkan_minor);
    job_heap_end();
    os_mutex_lock(warm_up.mutex);
    warm_up.is_done = true;
    os_mutex_unlock(warm_up.mutex);
}

void toolchain_begin_warm_up(const Toolchain *toolchain, Str version_line, unsigned vulkan_minor) {
    if (warm_up.mutex || toolchain->workers < 2 || toolchain->children ||
        toolchain->options.prefer_glslc || version_line.len >= sizeof warm_up.version_line) {
        return;
    }
    memcpy(warm_up.version_line, version_line.ptr, version_line.len);
    warm_up.vulkan_minor = vulkan_minor;
    warm_up.mutex = os_mutex_create();
    warm_up.thread = os_thread_start(run_warm_up, NULL, WARM_UP_STACK_SIZE);
}

bool toolchain_end_warm_up(void) {
    if (!warm_up.thread) {
        return true;
    }
    os_mutex_lock(warm_up.mutex);
    bool is_done = warm_up.is_done;
    os_mutex_unlock(warm_up.mutex);
    if (is_done) {
        os_thread_join(warm_up.thread);
        warm_up.thread = NULL;
    }
    return is_done;
}
