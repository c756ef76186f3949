#include "os/posix/posix.h"

#include "os/foreground.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ; // NOLINT(readability-redundant-declaration): only some systems declare it

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static struct sigaction earlier_actions[COUNT_OF(ending_signals)];
static volatile pid_t child;

// What a terminal sends, it has sent to the child too.
static void pass_on(int number, siginfo_t *info, void *context) {
    (void)context;
    if (info->si_code == SI_USER) {
        (void)kill(child, number);
    }
}

static bool is_changed(const char *variable, StringList changes) {
    const size_t length = strcspn(variable, "=");
    for (size_t i = 0; i < changes.count; i++) {
        if (strcspn(changes.items[i], "=") == length &&
            strncmp(changes.items[i], variable, length) == 0) {
            return true;
        }
    }
    return false;
}

bool os_foreground_start(const char *const *arguments, StringList changes) {
    Arena arena = {0};
    StringList variables = {0};
    for (char **variable = environ; *variable; variable++) {
        if (!is_changed(*variable, changes)) {
            VEC_PUSH(&arena, &variables, *variable);
        }
    }
    for (size_t i = 0; i < changes.count; i++) {
        if (strchr(changes.items[i], '=')) {
            VEC_PUSH(&arena, &variables, changes.items[i]);
        }
    }
    VEC_PUSH(&arena, &variables, NULL);
    pid_t started = 0;
    const int reason = posix_spawnp(&started, arguments[0], NULL, NULL, (char *const *)arguments,
                                    (char *const *)variables.items);
    arena_free(&arena);
    child = started;
    const struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; reason == 0 && i < COUNT_OF(ending_signals); i++) {
        (void)sigaction(ending_signals[i], &action, &earlier_actions[i]);
    }
    errno = reason;
    return reason == 0;
}

bool os_foreground_has_ended(unsigned timeout_ms, int *status) {
    int state = 0;
    if (waitpid(child, &state, WNOHANG) == 0) {
        const struct timespec pause = {timeout_ms / 1000, (long)(timeout_ms % 1000) * 1000000};
        (void)nanosleep(&pause, NULL);
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        (void)sigaction(ending_signals[i], &earlier_actions[i], NULL);
    }
    *status = WIFEXITED(state) ? WEXITSTATUS(state) : -WTERMSIG(state);
    return true;
}
