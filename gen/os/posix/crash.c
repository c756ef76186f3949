// Ending abruptly: by a crash inside the compiler's libraries, by a signal, or on request.
#include "os/posix/posix.h"

#include <signal.h>
#include <stdatomic.h>

enum { HANDLER_STACK_SIZE = 128 << 10 };

// The first CRASH_SIGNAL_COUNT come from the thread at fault, and the rest from outside.
static const int fatal_signals[] = {SIGSEGV, SIGBUS,  SIGABRT, SIGFPE,  SIGILL,
                                    SIGTRAP, SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                    SIGPIPE, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2};
enum { CRASH_SIGNAL_COUNT = 6 };
static struct sigaction earlier_actions[COUNT_OF(fatal_signals)];

static _Thread_local const char *volatile guard_message;
static const char *_Atomic shared_guard_message;
static _Thread_local void *handler_stack;

void os_exit_now(const char *message) {
    static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_exiting)) {
        (void)pause(); // another thread is telling its story
    }
    posix_jobserver_return_all();
    ssize_t unchecked = write(STDERR_FILENO, message, strlen(message));
    (void)unchecked;
    _exit(1);
}

static void on_fatal_signal(int signal_number) {
    size_t index = 0;
    while (fatal_signals[index] != signal_number) {
        index++;
    }
    const char *message = guard_message ? guard_message : shared_guard_message;
    if (message && index < CRASH_SIGNAL_COUNT) {
        os_exit_now(message);
    }
    posix_jobserver_return_all();
    // The shell, the debugger or the sanitizer should see the signal as if we had never been here.
    (void)sigaction(signal_number, &earlier_actions[index], NULL);
    (void)raise(signal_number);
}

void posix_catch_signals(void) {
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
    (void)sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        // What the parent ignores, as nohup does, stays ignored.
        if (sigaction(fatal_signals[i], NULL, &earlier_actions[i]) == 0 &&
            (i < CRASH_SIGNAL_COUNT || earlier_actions[i].sa_handler != SIG_IGN)) {
            (void)sigaction(fatal_signals[i], &action, NULL);
        }
    }
}

// After a stack overflow the handler needs somewhere else to run.
static void ensure_handler_stack(void) {
    stack_t stack;
    if (!handler_stack && sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE)) {
        handler_stack = heap_resize(NULL, HANDLER_STACK_SIZE);
        stack = (stack_t){.ss_sp = handler_stack, .ss_size = HANDLER_STACK_SIZE};
        (void)sigaltstack(&stack, NULL);
    }
}

void os_crash_guard_begin(const char *message) {
    ensure_handler_stack();
    guard_message = message;
}

void os_crash_guard_end(void) {
    guard_message = NULL;
}

void os_crash_guard_all_threads(const char *message) {
    shared_guard_message = message;
}

void posix_crash_guard_end_thread(void) {
    if (handler_stack) {
        stack_t none = {.ss_flags = SS_DISABLE, .ss_size = HANDLER_STACK_SIZE};
        (void)sigaltstack(&none, NULL);
        free(handler_stack);
        handler_stack = NULL;
    }
}
