// Turning a crash inside the compiler's libraries into a diagnostic.
#include "os/windows/win32.h"

#include <signal.h>

enum { HANDLER_STACK_SIZE = 64 << 10 };

static const DWORD crash_codes[] = {
    EXCEPTION_ACCESS_VIOLATION,    EXCEPTION_STACK_OVERFLOW,     EXCEPTION_IN_PAGE_ERROR,
    EXCEPTION_ILLEGAL_INSTRUCTION, EXCEPTION_INT_DIVIDE_BY_ZERO, EXCEPTION_INT_OVERFLOW,
};

// A slot, since MinGW's _Thread_local allocates on first use, which a handler must not.
static DWORD message_slot = TLS_OUT_OF_INDEXES;

// NOLINTBEGIN(bugprone-signal-handler): abort() calls its handler directly, interrupting nothing
static void end_if_guarded(void) {
    const char *message = TlsGetValue(message_slot);
    if (message) {
        windows_jobserver_return_all();
        DWORD written = 0;
        (void)WriteFile(GetStdHandle(STD_ERROR_HANDLE), message, (DWORD)strlen(message), &written,
                        NULL);
        (void)TerminateProcess(GetCurrentProcess(), 1);
    }
}
// NOLINTEND(bugprone-signal-handler)

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception) {
    for (size_t i = 0; i < COUNT_OF(crash_codes); i++) {
        if (exception->ExceptionRecord->ExceptionCode == crash_codes[i]) {
            end_if_guarded();
        }
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

static void on_abort(int signal_number) {
    (void)signal_number;
    end_if_guarded();
}

static BOOL WINAPI install_handlers(INIT_ONCE *once, void *argument, void **result) {
    (void)once;
    (void)argument;
    (void)result;
    message_slot = TlsAlloc();
    (void)AddVectoredExceptionHandler(0, on_exception);
    (void)signal(SIGABRT, on_abort);
    return TRUE;
}

void os_crash_guard_begin(const char *message) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    (void)InitOnceExecuteOnce(&once, install_handlers, NULL, NULL);
    // After a stack overflow, the handler runs in this reserve.
    ULONG reserve = HANDLER_STACK_SIZE;
    (void)SetThreadStackGuarantee(&reserve);
    (void)TlsSetValue(message_slot, (void *)message);
}

void os_crash_guard_end(void) {
    (void)TlsSetValue(message_slot, NULL);
}
