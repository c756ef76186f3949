// Finding and running other programs.
#include "os/posix/posix.h"

#include "base/path.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#ifdef __APPLE__
#include <libproc.h>
#include <mach-o/dyld.h>
#endif

// Another thread's child must not inherit a new pipe, or it would stay open until that one ends.
static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;

static bool is_program(const char *path) {
    OsFileInfo info;
    return os_file_info(path, &info) && info.kind == OS_FILE && access(path, X_OK) == 0;
}

char *os_find_program(Arena *arena, const char *name) {
    if (strchr(name, '/')) {
        return is_program(name) ? os_absolute_path(arena, name) : NULL;
    }
    for (const char *rest = getenv("PATH"); rest;) {
        size_t length = strcspn(rest, ":");
        const char *path = path_join(arena, str_copy(arena, (Str){rest, length}), name);
        if (is_program(path)) {
            return os_absolute_path(arena, path);
        }
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    errno = ENOENT;
    return NULL;
}

typedef struct Pipe {
    int source;
    int sink;
} Pipe;

static bool open_pipe(Pipe *ends) {
    int pair[2];
    if (pipe(pair) != 0) {
        return false;
    }
    *ends = (Pipe){pair[0], pair[1]};
    (void)fcntl(ends->source, F_SETFD, FD_CLOEXEC);
    (void)fcntl(ends->sink, F_SETFD, FD_CLOEXEC);
    return true;
}

static void lower_limit(int resource, uint64_t value) {
    struct rlimit limit;
    if (value > 0 && getrlimit(resource, &limit) == 0 && value < limit.rlim_cur) {
        limit.rlim_cur = (rlim_t)value;
        (void)setrlimit(resource, &limit);
    }
}

// Runs in the child. posix_spawn() can set no limits, nor a directory before glibc 2.29.
static _Noreturn void become(const char *const *arguments, const char *directory, OsLimits limits,
                             int output, int failure) {
    lower_limit(RLIMIT_DATA, limits.memory_bytes);
    lower_limit(RLIMIT_CPU, limits.cpu_seconds);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 &&
        (!directory || chdir(directory) == 0)) {
        (void)execvp(arguments[0], (char *const *)arguments);
    }
    int reason = errno;
    ssize_t unchecked = write(failure, &reason, sizeof reason);
    (void)unchecked;
    _exit(1);
}

// What the process has written to. 0 where the system does not tell.
static uint64_t private_memory_of(pid_t process) {
#ifdef __APPLE__
    struct rusage_info_v2 usage;
    return proc_pid_rusage(process, RUSAGE_INFO_V2, (rusage_info_t *)&usage) == 0
               ? usage.ri_phys_footprint
               : 0;
#else
    char text[128] = "";
    (void)snprintf(text, sizeof text, "/proc/%ld/statm", (long)process);
    int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t count = descriptor >= 0 ? read(descriptor, text, sizeof text - 1) : 0;
    (void)close(descriptor);
    text[count > 0 ? count : 0] = '\0';
    char *rest = text + strcspn(text, " "); // the pages: all, resident, and of those shared
    uint64_t resident = strtoull(rest, &rest, 10);
    uint64_t shared = strtoull(rest, NULL, 10);
    return resident > shared ? (resident - shared) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
#endif
}

// macOS refuses a limit on memory, or takes it and does nothing, so the parent also keeps watch.
// False if it had to end the child.
static bool read_within_limit(pid_t child, int source, uint64_t memory_bytes, Buf *output) {
    enum { PAUSE_MS = 50, CHUNK = 64 << 10 };
    for (;;) {
        struct pollfd request = {.fd = source, .events = POLLIN};
        if (poll(&request, 1, memory_bytes > 0 ? PAUSE_MS : -1) > 0) {
            ssize_t count = read(source, buf_reserve(output, CHUNK), CHUNK);
            if (count == 0 || (count < 0 && errno != EINTR)) {
                return true;
            }
            output->len += count > 0 ? (size_t)count : 0;
        } else if (memory_bytes > 0 && private_memory_of(child) > memory_bytes) {
            (void)kill(child, SIGKILL);
            return false;
        }
    }
}

static int await_status(pid_t child) {
    int state = 0;
    while (waitpid(child, &state, 0) < 0 && errno == EINTR) {
    }
    // A wrapper script passes a signal on as a status of 128 and more.
    bool out_of_time =
        WIFEXITED(state) ? WEXITSTATUS(state) == 128 + SIGXCPU : WTERMSIG(state) == SIGXCPU;
    return out_of_time        ? OS_STATUS_OUT_OF_TIME
           : WIFEXITED(state) ? WEXITSTATUS(state)
                              : -WTERMSIG(state);
}

bool os_run_limited(const char *const *arguments, const char *directory, OsLimits limits,
                    Buf *output, int *status) {
    Pipe streams = {-1, -1};
    Pipe failure = {-1, -1}; // carries errno if the program does not start
    (void)pthread_mutex_lock(&forking);
    pid_t child = open_pipe(&streams) && open_pipe(&failure) ? fork() : -1;
    if (child == 0) {
        become(arguments, directory, limits, streams.sink, failure.sink);
    }
    int reason = child < 0 ? errno : 0;
    (void)close(streams.sink);
    (void)close(failure.sink);
    (void)pthread_mutex_unlock(&forking);
    if (child > 0) {
        bool fitted = read_within_limit(child, streams.source, limits.memory_bytes, output);
        int ending = await_status(child);
        *status = fitted ? ending : OS_STATUS_OUT_OF_MEMORY;
        ssize_t unchecked = read(failure.source, &reason, sizeof reason);
        (void)unchecked;
    }
    (void)close(streams.source);
    (void)close(failure.source);
    errno = reason;
    return reason == 0;
}

void os_become(const char *const *arguments) {
    (void)execv(arguments[0], (char *const *)arguments);
}

// Children that stay

struct OsChild {
    pid_t id;
    int socket;
};

OsChild *os_child_start(const char *launcher, const char *argument) {
#ifdef __APPLE__
    char program[4096] = "";
    (void)_NSGetExecutablePath(program, &(uint32_t){sizeof program});
#else
    const char *program = "/proc/self/exe"; // this very file, even after an upgrade
#endif
    char *path = launcher ? realpath(program, NULL) : NULL;
    int ends[2] = {-1, -1};
    (void)pthread_mutex_lock(&forking);
    bool is_open = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
                   fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
                   fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
    pid_t id = is_open ? fork() : -1;
    if (id == 0) {
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
            (void)dup2(ends[1], stream);
        }
        (void)(launcher ? execl(launcher, launcher, path, argument, (char *)NULL)
                        : execl(program, "spvgen", argument, (char *)NULL));
        _exit(1);
    }
    free(path);
    (void)close(ends[1]);
    (void)pthread_mutex_unlock(&forking);
    if (id < 0) {
        (void)close(ends[0]);
        return NULL;
    }
    OsChild *child = heap_resize(NULL, sizeof *child);
    *child = (OsChild){id, ends[0]};
    return child;
}

bool os_child_write(OsChild *child, Str bytes) {
    while (bytes.len > 0) {
        ssize_t count = send(child->socket, bytes.ptr, bytes.len, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        bytes = str_skip(bytes, count > 0 ? (size_t)count : 0);
    }
    return true;
}

bool os_child_wait(OsChild *child, unsigned timeout_ms) {
    return poll(&(struct pollfd){.fd = child->socket, .events = POLLIN}, 1, (int)timeout_ms) > 0;
}

bool os_child_read(OsChild *child, Buf *bytes) {
    enum { CHUNK = 64 << 10 };
    ssize_t count = read(child->socket, buf_reserve(bytes, CHUNK), CHUNK);
    bytes->len += count > 0 ? (size_t)count : 0;
    return count > 0 || (count < 0 && errno == EINTR);
}

void os_child_end(OsChild *child) {
    if (child) {
        (void)kill(child->id, SIGKILL);
        (void)close(child->socket);
        (void)await_status(child->id);
        free(child);
    }
}
