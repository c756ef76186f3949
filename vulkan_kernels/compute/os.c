#ifndef _WIN32
// NOLINTNEXTLINE(bugprone-reserved-identifier): how a C11 file asks for POSIX
#define _POSIX_C_SOURCE 200809L
// NOLINTNEXTLINE(bugprone-reserved-identifier): or macOS hides the number of processors
#define _DARWIN_C_SOURCE
#endif

#include "os.h"

#include "unpack/files.h"
#include "util.h"

#include <errno.h>
#include <stdio.h>

// Drivers compile on the calling thread, and some systems give a new one only 512 KiB.
#define THREAD_STACK_SIZE ((size_t)8 << 20)

typedef struct Task {
    void (*work)(void *context);
    void *context;
} Task;

#ifdef _WIN32

static SRWLOCK lock = SRWLOCK_INIT;

void spvk_lock(void) {
    AcquireSRWLockExclusive(&lock);
}

void spvk_unlock(void) {
    ReleaseSRWLockExclusive(&lock);
}

uint64_t spvk_clock_ns(void) {
    LARGE_INTEGER ticks;
    LARGE_INTEGER per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (uint64_t)((double)ticks.QuadPart * 1e9 / (double)per_second.QuadPart);
}

uint32_t spvk_processor_count(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwNumberOfProcessors;
}

typedef HANDLE Thread;

static DWORD WINAPI run_task(void *task) {
    ((Task *)task)->work(((Task *)task)->context);
    return 0;
}

static bool start_thread(Thread *thread, Task *task) {
    *thread = CreateThread(NULL, THREAD_STACK_SIZE, run_task, task,
                           STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return *thread != NULL;
}

static void join_thread(Thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

static bool replace_file(const char *from, const char *to) {
    wchar_t *wide_from = widen(from);
    wchar_t *wide_to = widen(to);
    bool moved = wide_from != NULL && wide_to != NULL &&
                 MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING);
    free(wide_from);
    free(wide_to);
    errno = moved ? 0 : EACCES;
    return moved;
}

static void remove_file(const char *path) {
    wchar_t *wide = widen(path);
    if (wide != NULL) {
        DeleteFileW(wide);
    }
    free(wide);
}

static uint64_t process_id(void) {
    return GetCurrentProcessId();
}

static bool is_special(const char *path) {
    return spvk_equal_ignoring_case(path, "nul") || spvk_equal_ignoring_case(path, "con");
}

#else

#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void spvk_lock(void) {
    pthread_mutex_lock(&lock);
}

void spvk_unlock(void) {
    pthread_mutex_unlock(&lock);
}

uint64_t spvk_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint32_t spvk_processor_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (uint32_t)count : 1;
}

typedef pthread_t Thread;

static void *run_task(void *task) {
    ((Task *)task)->work(((Task *)task)->context);
    return NULL;
}

static bool start_thread(Thread *thread, Task *task) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    bool started = pthread_create(thread, &attributes, run_task, task) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

static void join_thread(Thread thread) {
    pthread_join(thread, NULL);
}

static bool replace_file(const char *from, const char *to) {
    return rename(from, to) == 0;
}

static void remove_file(const char *path) {
    (void)remove(path);
}

static uint64_t process_id(void) {
    return (uint64_t)getpid();
}

// A link, pipe or device is written through: replacing it would destroy it.
static bool is_special(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

#endif

void spvk_run_on_threads(uint32_t count, void (*work)(void *context), void *context) {
    Task task = {work, context};
    Thread *threads = spvk_calloc(count, sizeof *threads, NULL);
    uint32_t started = 0;
    while (threads != NULL && started + 1 < count && start_thread(&threads[started], &task)) {
        started++;
    }
    work(context);
    while (started > 0) {
        join_thread(threads[--started]);
    }
    free(threads);
}

static bool write_whole(const char *path, const void *data, size_t size) {
    FILE *file = open_file(path, true);
    if (file == NULL) {
        return false;
    }
    bool written = fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

bool spvk_write_file(const char *path, const void *data, size_t size, spvgen_error *error) {
    if (is_special(path)) {
        return write_whole(path, data, size) ||
               FAIL(error, FILE, "cannot write %s: %s", path, strerror(errno));
    }
    // The address of the data tells this write from any other in the process.
    Text temporary = {0};
    spvk_append(&temporary, "%s.%" PRIu64 "-%" PRIxPTR ".tmp", path, process_id(), (uintptr_t)data);
    if (temporary.failed) {
        return FAIL(error, OUT_OF_MEMORY, "out of host memory");
    }
    bool written = write_whole(temporary.data, data, size) && replace_file(temporary.data, path);
    if (!written) {
        spvk_report(error, SPVGEN_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
        remove_file(temporary.data);
    }
    free(temporary.data);
    return written;
}

#ifdef __APPLE__

#include <dlfcn.h>

spvgen_vulkan_function spvk_find_unlisted_loader(void) {
    // The Vulkan SDK, Homebrew on Apple silicon and on Intel, and MacPorts.
    const char *const prefixes[] = {getenv("VULKAN_SDK"), "/opt/homebrew", "/usr/local",
                                    "/opt/local"};
    void *library = NULL;
    for (size_t i = 0; library == NULL && i < COUNT_OF(prefixes); i++) {
        if (prefixes[i] != NULL) {
            char path[1024];
            (void)snprintf(path, sizeof path, "%s/lib/libvulkan.1.dylib", prefixes[i]);
            library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        }
    }
    void *symbol = library != NULL ? dlsym(library, "vkGetInstanceProcAddr") : NULL;
    spvgen_vulkan_function function;
    memcpy(&function, &symbol, sizeof function); // ISO C has no cast for this
    return function;
}

#else

spvgen_vulkan_function spvk_find_unlisted_loader(void) {
    return NULL;
}

#endif
