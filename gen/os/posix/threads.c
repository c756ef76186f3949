#include "os/posix/posix.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

struct OsThread {
    pthread_t handle;
    void (*run)(void *);
    void *argument;
};

struct OsMutex {
    pthread_mutex_t handle;
};

struct OsCondition {
    pthread_cond_t handle;
};

static void *enter_thread(void *argument) {
    const OsThread *thread = argument;
    thread->run(thread->argument);
    posix_crash_guard_end_thread();
    return NULL;
}

OsThread *os_thread_start(void (*run)(void *), void *argument, size_t stack_size) {
    OsThread *thread = heap_resize(NULL, sizeof *thread);
    *thread = (OsThread){.run = run, .argument = argument};
    pthread_attr_t attributes;
    int failure = pthread_attr_init(&attributes);
    if (!failure) {
        (void)pthread_attr_setstacksize(&attributes, stack_size);
        failure = pthread_create(&thread->handle, &attributes, enter_thread, thread);
        (void)pthread_attr_destroy(&attributes);
    }
    if (failure) {
        free(thread);
        errno = failure;
        return NULL;
    }
    return thread;
}

void os_thread_join(OsThread *thread) {
    (void)pthread_join(thread->handle, NULL);
    free(thread);
}

void os_ignore_broken_pipes_on_this_thread(void) {
    sigset_t signals;
    (void)sigemptyset(&signals);
    (void)sigaddset(&signals, SIGPIPE);
    (void)pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

OsMutex *os_mutex_create(void) {
    OsMutex *mutex = heap_resize(NULL, sizeof *mutex);
    (void)pthread_mutex_init(&mutex->handle, NULL);
    return mutex;
}

void os_mutex_lock(OsMutex *mutex) {
    (void)pthread_mutex_lock(&mutex->handle);
}

void os_mutex_unlock(OsMutex *mutex) {
    (void)pthread_mutex_unlock(&mutex->handle);
}

void os_mutex_destroy(OsMutex *mutex) {
    if (mutex) {
        (void)pthread_mutex_destroy(&mutex->handle);
        free(mutex);
    }
}

OsCondition *os_condition_create(void) {
    OsCondition *condition = heap_resize(NULL, sizeof *condition);
    (void)pthread_cond_init(&condition->handle, NULL);
    return condition;
}

void os_condition_wait(OsCondition *condition, OsMutex *mutex, unsigned timeout_ms) {
    struct timespec until = {0};
    (void)clock_gettime(CLOCK_REALTIME, &until);
    uint64_t nanoseconds = (uint64_t)until.tv_nsec + (uint64_t)timeout_ms * 1000000U;
    until.tv_sec += (time_t)(nanoseconds / 1000000000U);
    until.tv_nsec = (long)(nanoseconds % 1000000000U);
    (void)pthread_cond_timedwait(&condition->handle, &mutex->handle, &until);
}

void os_condition_wake_all(OsCondition *condition) {
    (void)pthread_cond_broadcast(&condition->handle);
}

void os_condition_destroy(OsCondition *condition) {
    if (condition) {
        (void)pthread_cond_destroy(&condition->handle);
        free(condition);
    }
}
