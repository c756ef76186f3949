// Threads, and how many of them may work at once.
#include "os/windows/win32.h"

#include <process.h>

struct OsThread {
    HANDLE handle;
    void (*run)(void *);
    void *argument;
};

struct OsMutex {
    SRWLOCK lock;
};

struct OsCondition {
    CONDITION_VARIABLE variable;
};

static unsigned __stdcall enter_thread(void *argument) {
    const OsThread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

OsThread *os_thread_start(void (*run)(void *), void *argument, size_t stack_size) {
    OsThread *thread = heap_resize(NULL, sizeof *thread);
    *thread = (OsThread){.run = run, .argument = argument};
    uintptr_t handle = _beginthreadex(NULL, (unsigned)stack_size, enter_thread, thread,
                                      STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (handle == 0) {
        free(thread);
        errno = EAGAIN;
        return NULL;
    }
    thread->handle = (HANDLE)handle; // NOLINT(performance-no-int-to-ptr): the runtime's own type
    return thread;
}

void os_thread_join(OsThread *thread) {
    (void)WaitForSingleObject(thread->handle, INFINITE);
    (void)CloseHandle(thread->handle);
    free(thread);
}

void os_ignore_broken_pipes_on_this_thread(void) {
    // Windows has no such signal.
}

OsMutex *os_mutex_create(void) {
    OsMutex *mutex = heap_resize(NULL, sizeof *mutex);
    InitializeSRWLock(&mutex->lock);
    return mutex;
}

void os_mutex_lock(OsMutex *mutex) {
    AcquireSRWLockExclusive(&mutex->lock);
}

void os_mutex_unlock(OsMutex *mutex) {
    ReleaseSRWLockExclusive(&mutex->lock);
}

void os_mutex_destroy(OsMutex *mutex) {
    free(mutex);
}

OsCondition *os_condition_create(void) {
    OsCondition *condition = heap_resize(NULL, sizeof *condition);
    InitializeConditionVariable(&condition->variable);
    return condition;
}

void os_condition_wait(OsCondition *condition, OsMutex *mutex, unsigned timeout_ms) {
    (void)SleepConditionVariableSRW(&condition->variable, &mutex->lock, timeout_ms, 0);
}

void os_condition_wake_all(OsCondition *condition) {
    WakeAllConditionVariable(&condition->variable);
}

void os_condition_destroy(OsCondition *condition) {
    free(condition);
}

unsigned os_cpu_count(void) {
    DWORD_PTR ours = 0;
    DWORD_PTR all = 0;
    unsigned count = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &ours, &all) && ours != all) {
        for (; ours != 0; ours &= ours - 1) {
            count++;
        }
    } else {
        count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); // a mask covers only 64
    }
    return count > 0 ? count : 1;
}

// make's jobserver is a named semaphore that counts the jobs that may start.
static HANDLE jobserver;
static volatile LONG tokens_held;
static volatile LONG is_ending;

void windows_jobserver_connect(void) {
    Str name = os_jobserver_address();
    if (name.len > 0) {
        Arena arena = {0};
        jobserver =
            OpenSemaphoreA(SYNCHRONIZE | SEMAPHORE_MODIFY_STATE, FALSE, str_copy(&arena, name));
        arena_free(&arena);
    }
}

bool os_job_token_acquire(unsigned timeout_ms, int *token) {
    *token = -1;
    if (!jobserver) {
        return true;
    }
    if (WaitForSingleObject(jobserver, timeout_ms) != WAIT_OBJECT_0) {
        return false;
    }
    (void)InterlockedIncrement(&tokens_held);
    if (is_ending) {
        os_job_token_release(0);
        return false;
    }
    *token = 0;
    return true;
}

void os_job_token_release(int token) {
    for (LONG count = tokens_held; token >= 0 && count > 0; count = tokens_held) {
        if (InterlockedCompareExchange(&tokens_held, count - 1, count) == count) {
            (void)ReleaseSemaphore(jobserver, 1, NULL);
            return;
        }
    }
}

void windows_jobserver_return_all(void) {
    (void)InterlockedExchange(&is_ending, 1);
    while (tokens_held > 0) {
        os_job_token_release(0);
    }
}
