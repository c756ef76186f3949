// Turning a crash inside the compiler's libraries into a diagnostic.
#include "os/posix/posix.h"

#include <pthread.h>
#include <signal.h>

enum { HANDLER_STACK_SIZE = 128 << 10 };

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};
static struct sigaction earlier_actions[COUNT_OF(crash_signals)];

static _Thread_local const char *volatile guard_message;
static _Thread_local void *handler_stack;

static void on_crash(int signal_number) {
    const char *message = guard_message;
    if (message) {
        posix_jobserver_return_all();
        ssize_t unchecked = write(STDERR_FILENO, message, strlen(message));
        (void)unchecked;
        _exit(1);
    }
    // Our own faults should reach the debugger or the sanitizer, as if we had never been here.
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++) {
        (void)sigaction(crash_signals[i], &earlier_actions[i], NULL);
    }
    (void)raise(signal_number);
}

static void install_handlers(void) {
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++) {
        (void)sigaction(crash_signals[i], &action, &earlier_actions[i]);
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
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, install_handlers);
    ensure_handler_stack();
    guard_message = message;
}

void os_crash_guard_end(void) {
    guard_message = NULL;
}

void posix_crash_guard_end_thread(void) {
    if (handler_stack) {
        stack_t none = {.ss_flags = SS_DISABLE, .ss_size = HANDLER_STACK_SIZE};
        (void)sigaltstack(&none, NULL);
        free(handler_stack);
        handler_stack = NULL;
    }
}
