// This process: its start, environment, clocks and libraries.
#include "os/posix/posix.h"

#include <dlfcn.h>
#include <iconv.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

void os_start(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    posix_jobserver_connect();
    posix_catch_signals();
    // A file size limit then fails the write, like a full disk, and does not kill the run.
    (void)signal(SIGXFSZ, SIG_IGN);
    // An inherited SIG_IGN would make waitpid() lose glslc's status.
    (void)signal(SIGCHLD, SIG_DFL);
}

FILE *os_take_standard_output(void) {
    int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return copy >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 ? fdopen(copy, "wb") : NULL;
}

const char *os_error_text(void) {
    return strerror(errno);
}

const char *os_environment(const char *name) {
    return getenv(name);
}

bool os_set_environment(const char *name, const char *value) {
    return (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

uint64_t os_process_id(void) {
    return (uint64_t)getpid();
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

uint64_t os_clock_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_thread_cpu_ns(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t os_process_cpu_ns(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t os_unix_time(void) {
    return time(NULL);
}

unsigned os_terminal_width(int stream) {
    struct winsize size = {0};
    if (!isatty(stream)) {
        return 0;
    }
    return ioctl(stream, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

OsLibrary *os_library_open(const char *file_name) {
    return dlopen(file_name, RTLD_NOW | RTLD_LOCAL);
}

OsFunction *os_library_function(OsLibrary *library, const char *name) {
    void *symbol = dlsym(library, name);
    OsFunction *function;
    memcpy(&function, &symbol, sizeof function); // ISO C has no cast for this
    return function;
}

#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#elif defined(__FreeBSD__)
#include <malloc_np.h>
#else
#include <malloc.h>
#endif

enum { HUGE_PAGE_SIZE = 2 << 20 };

void os_prefer_huge_pages(void *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t into_page = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
#else
    (void)memory, (void)size;
#endif
}

void *os_reserve_memory(size_t size) {
    // Where addresses are rationed, the program needs them more for other things.
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) {
        return NULL;
    }
    char *memory = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        return NULL;
    }
    memory += HUGE_PAGE_SIZE - (uintptr_t)memory % HUGE_PAGE_SIZE;
    os_prefer_huge_pages(memory, size);
    return memory;
}

bool os_commit_memory(void *reserved, size_t size) {
    (void)reserved;
    (void)size;
    return true; // a page is charged when it is touched
}

size_t os_allocation_size(void *from_malloc) {
    return malloc_usable_size(from_malloc);
}

bool os_utf16_to_utf8(Arena *arena, Str bytes, bool big_endian, Str *text) {
    *text = STR("");
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
    if ((intptr_t)converter == -1) {
        return false;
    }
    size_t room = bytes.len / 2 * 3;
    char *start = arena_alloc(arena, room + 1);
    char *in = (char *)bytes.ptr; // iconv() only reads it
    char *out = start;
    bool converted = iconv(converter, &in, &bytes.len, &out, &room) != (size_t)-1;
    (void)iconv_close(converter);
    *text = (Str){start, (size_t)(out - start)};
    errno = EILSEQ;
    return converted;
}
