// Ending abruptly: by a crash inside the compiler's libraries, by Ctrl-C, or on request.
#include "os/windows/win32.h"

#include <signal.h>

enum { HANDLER_STACK_SIZE = 64 << 10 };

static const DWORD crash_codes[] = {
    EXCEPTION_ACCESS_VIOLATION,    EXCEPTION_STACK_OVERFLOW,     EXCEPTION_IN_PAGE_ERROR,
    EXCEPTION_ILLEGAL_INSTRUCTION, EXCEPTION_INT_DIVIDE_BY_ZERO, EXCEPTION_INT_OVERFLOW,
};

// A slot, since MinGW's _Thread_local allocates on first use, which a handler must not.
static DWORD message_slot = TLS_OUT_OF_INDEXES;
static const char *volatile shared_guard_message;

// NOLINTBEGIN(bugprone-signal-handler): abort() calls its handler directly, interrupting nothing
void os_exit_now(const char *message) {
    static volatile LONG is_exiting;
    if (InterlockedExchange(&is_exiting, 1) == 0) {
        windows_jobserver_return_all();
        DWORD written = 0;
        (void)WriteFile(GetStdHandle(STD_ERROR_HANDLE), message, (DWORD)strlen(message), &written,
                        NULL);
        (void)TerminateProcess(GetCurrentProcess(), 1);
    }
    for (;;) {
        Sleep(INFINITE); // another thread is telling its story
    }
}

static void on_crash(void) {
    const char *message = TlsGetValue(message_slot);
    message = message ? message : shared_guard_message;
    if (message) {
        os_exit_now(message);
    }
    windows_jobserver_return_all();
}
// NOLINTEND(bugprone-signal-handler)

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception) {
    for (size_t i = 0; i < COUNT_OF(crash_codes); i++) {
        if (exception->ExceptionRecord->ExceptionCode == crash_codes[i]) {
            on_crash();
        }
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

static void on_abort(int signal_number) {
    (void)signal_number;
    on_crash();
}

static BOOL WINAPI on_console_event(DWORD event) {
    (void)event;
    windows_jobserver_return_all();
    return FALSE; // the next handler ends the process
}

void windows_catch_signals(void) {
    message_slot = TlsAlloc();
    (void)AddVectoredExceptionHandler(0, on_exception);
    (void)signal(SIGABRT, on_abort);
    (void)SetConsoleCtrlHandler(on_console_event, TRUE);
}

void os_crash_guard_begin(const char *message) {
    // After a stack overflow, the handler runs in this reserve.
    ULONG reserve = HANDLER_STACK_SIZE;
    (void)SetThreadStackGuarantee(&reserve);
    (void)TlsSetValue(message_slot, (void *)message);
}

void os_crash_guard_end(void) {
    (void)TlsSetValue(message_slot, NULL);
}

void os_crash_guard_all_threads(const char *message) {
    shared_guard_message = message;
}
