// This process: its start, environment, clocks and libraries.
#include "os/posix/posix.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/ioctl.h>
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
