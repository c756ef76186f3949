#ifndef _WIN32
// NOLINTNEXTLINE(bugprone-reserved-identifier): for sched_getaffinity()
#define _GNU_SOURCE
#endif

#include "os.h"

#include "interpreter.h"

#include <stdlib.h>

typedef struct Task {
    void (*work)(void *context, uint32_t index);
    void *context;
    uint32_t index;
} Task;

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef SRWLOCK Mutex;
typedef HANDLE Thread;
#define create_mutex InitializeSRWLock
#define destroy_mutex (void)
#define lock_mutex AcquireSRWLockExclusive
#define unlock_mutex ReleaseSRWLockExclusive

uint32_t sim_processor_count(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwNumberOfProcessors;
}

static DWORD WINAPI run_task(void *task) {
    ((Task *)task)->work(((Task *)task)->context, ((Task *)task)->index);
    return 0;
}

static bool start_thread(Thread *thread, Task *task) {
    *thread = CreateThread(NULL, 0, run_task, task, 0, NULL);
    return *thread != NULL;
}

static void join_thread(Thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

#else

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

typedef pthread_mutex_t Mutex;
typedef pthread_t Thread;
#define create_mutex(mutex) pthread_mutex_init(mutex, NULL)
#define destroy_mutex pthread_mutex_destroy
#define lock_mutex pthread_mutex_lock
#define unlock_mutex pthread_mutex_unlock

uint32_t sim_processor_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return (uint32_t)CPU_COUNT(&allowed);
    }
#endif
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (uint32_t)count : 1;
}

static void *run_task(void *task) {
    ((Task *)task)->work(((Task *)task)->context, ((Task *)task)->index);
    return NULL;
}

static bool start_thread(Thread *thread, Task *task) {
    return pthread_create(thread, NULL, run_task, task) == 0;
}

static void join_thread(Thread thread) {
    pthread_join(thread, NULL);
}

#endif

struct Locks {
    uint32_t count;
    union {
        Mutex mutex;
        char apart[128]; // so that no two share a cache line
    } items[];
};

Locks *sim_locks_create(uint32_t count) {
    Locks *locks = malloc(sizeof *locks + count * sizeof *locks->items);
    if (locks != NULL) {
        locks->count = count;
        for (uint32_t i = 0; i < count; i++) {
            create_mutex(&locks->items[i].mutex);
        }
    }
    return locks;
}

void sim_locks_destroy(Locks *locks) {
    for (uint32_t i = 0; locks != NULL && i < locks->count; i++) {
        destroy_mutex(&locks->items[i].mutex);
    }
    free(locks);
}

void sim_lock(Locks *locks, uint32_t index) {
    lock_mutex(&locks->items[index].mutex);
}

void sim_unlock(Locks *locks, uint32_t index) {
    unlock_mutex(&locks->items[index].mutex);
}

void sim_run_on_threads(uint32_t count, void (*work)(void *context, uint32_t index),
                        void *context) {
    Thread threads[MAX_THREADS];
    Task tasks[MAX_THREADS];
    uint32_t started = 1;
    for (; started < count && started < MAX_THREADS; started++) {
        tasks[started] = (Task){work, context, started};
        if (!start_thread(&threads[started], &tasks[started])) {
            break;
        }
    }
    work(context, 0);
    while (started > 1) {
        join_thread(threads[--started]);
    }
}
