// This process, and the programs that it runs.
#include "os/posix/posix.h"

#include "base/path.h"

#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>

#ifdef __APPLE__
extern char **environ;
#endif

void os_start(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    posix_jobserver_connect();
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

static bool open_pipe(int ends[2]) {
#ifdef __APPLE__ // has no pipe2(); spawn() keeps these from other children by a flag
    return pipe(ends) == 0;
#else
    return pipe2(ends, O_CLOEXEC) == 0;
#endif
}

// Returns 0 or an errno value.
static int spawn(const char *const *arguments, const char *directory, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    (void)posix_spawn_file_actions_init(&actions);
    (void)posix_spawnattr_init(&attributes);
#ifdef __APPLE__
    (void)posix_spawnattr_setflags(&attributes, POSIX_SPAWN_CLOEXEC_DEFAULT);
#endif
    int failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!failure) {
        failure = posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    }
    if (!failure && directory) {
        failure = posix_spawn_file_actions_addchdir_np(&actions, directory);
    }
    if (!failure) {
        failure = posix_spawnp(child, arguments[0], &actions, &attributes, (char *const *)arguments,
                               environ);
    }
    (void)posix_spawnattr_destroy(&attributes);
    (void)posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool os_run(const char *const *arguments, const char *directory, Buf *output, int *status) {
    int ends[2];
    if (!open_pipe(ends)) {
        return false;
    }
    pid_t child = 0;
    int failure = spawn(arguments, directory, ends[1], &child);
    (void)close(ends[1]);
    if (!failure) {
        (void)posix_read_all(ends[0], output);
    }
    (void)close(ends[0]);
    int state = 0;
    while (!failure && waitpid(child, &state, 0) < 0) {
        failure = errno == EINTR ? 0 : errno;
    }
    *status = WIFEXITED(state) ? WEXITSTATUS(state) : -WTERMSIG(state);
    errno = failure;
    return !failure;
}
