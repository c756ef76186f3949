#include "compile/guard.h"

#include "base/diag.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
