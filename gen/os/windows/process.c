// This process: its arguments, streams, clocks and identity.
#include "os/windows/win32.h"

#include "base/path.h"

#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <psapi.h>
#include <shellapi.h>
#include <stdio.h>

enum { MAX_LONG_PATH = 32768, MAX_MODULES = 1024, POLLING_PAUSE_MS = 100 };

// Arguments and environment values last as long as the process.
static Arena lasting;
static SRWLOCK lasting_lock = SRWLOCK_INIT;

static UINT earlier_code_page;

// The console outlives us and is shared with the shell.
static void restore_code_page(void) {
    (void)fflush(NULL);
    (void)SetConsoleOutputCP(earlier_code_page);
}

// The C runtime's own argv is in the ANSI code page, which cannot hold every name.
static void read_arguments(int *argc, char ***argv) {
    int count = 0;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    if (!wide) {
        return;
    }
    *argc = count;
    *argv = ARENA_ARRAY(&lasting, char *, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        (*argv)[i] = windows_narrow(&lasting, wide[i]);
    }
    (void)LocalFree(wide);
}

void os_start(int *argc, char ***argv) {
    read_arguments(argc, argv);
    (void)_setmode(_fileno(stdin), _O_BINARY);
    (void)_setmode(_fileno(stdout), _O_BINARY);
    (void)_setmode(_fileno(stderr), _O_BINARY);
    earlier_code_page = GetConsoleOutputCP();
    if (earlier_code_page != 0 && earlier_code_page != CP_UTF8 && SetConsoleOutputCP(CP_UTF8)) {
        (void)atexit(restore_code_page);
    }
    // A dialog box about a crash or a missing DLL would hang a build. Children inherit this.
    (void)SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    windows_jobserver_connect();
    windows_catch_signals();
}

FILE *os_take_standard_output(void) {
    int copy = _dup(_fileno(stdout));
    return copy >= 0 && _dup2(_fileno(stderr), _fileno(stdout)) == 0 ? _fdopen(copy, "wb") : NULL;
}

const char *os_error_text(void) {
    return errno == EBUSY ? "The file is in use by another program" : strerror(errno);
}

const char *os_environment(const char *name) {
    Arena scratch = {0};
    const wchar_t *wide_name = windows_widen(&scratch, name);
    DWORD size = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    const char *value = NULL;
    if (size > 0) {
        wchar_t *wide = ARENA_ARRAY(&scratch, wchar_t, size);
        (void)GetEnvironmentVariableW(wide_name, wide, size);
        AcquireSRWLockExclusive(&lasting_lock);
        value = windows_narrow(&lasting, wide);
        ReleaseSRWLockExclusive(&lasting_lock);
    }
    arena_free(&scratch);
    return value;
}

bool os_set_environment(const char *name, const char *value) {
    Arena scratch = {0};
    bool is_set = SetEnvironmentVariableW(windows_widen(&scratch, name),
                                          value ? windows_widen(&scratch, value) : NULL) ||
                  windows_fail();
    arena_free(&scratch);
    return is_set;
}

uint64_t os_process_id(void) {
    return GetCurrentProcessId();
}

uint64_t os_clock_ns(void) {
    LARGE_INTEGER now;
    LARGE_INTEGER per_second;
    (void)QueryPerformanceCounter(&now);
    (void)QueryPerformanceFrequency(&per_second);
    uint64_t count = (uint64_t)now.QuadPart;
    uint64_t rate = (uint64_t)per_second.QuadPart;
    return count / rate * 1000000000U + count % rate * 1000000000U / rate;
}

uint64_t os_thread_cpu_ns(void) {
    FILETIME unused;
    FILETIME kernel = {0};
    FILETIME user = {0};
    (void)GetThreadTimes(GetCurrentThread(), &unused, &unused, &kernel, &user);
    return (windows_ticks(kernel) + windows_ticks(user)) * 100;
}

uint64_t os_process_cpu_ns(void) {
    FILETIME unused;
    FILETIME kernel = {0};
    FILETIME user = {0};
    (void)GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
    return (windows_ticks(kernel) + windows_ticks(user)) * 100;
}

int64_t os_unix_time(void) {
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return windows_unix_time(now);
}

// A console that cannot be made to understand escape sequences counts as no terminal.
unsigned os_terminal_width(int stream) {
    HANDLE console = GetStdHandle(stream == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    DWORD mode = 0;
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleMode(console, &mode) || !GetConsoleScreenBufferInfo(console, &screen) ||
        !SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING)) {
        return 0;
    }
    return (unsigned)(screen.srWindow.Right - screen.srWindow.Left + 1);
}

void *os_reserve_memory(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_READWRITE);
}

// Windows charges committed memory to the paging file at once, touched or not.
bool os_commit_memory(void *reserved, size_t size) {
    return VirtualAlloc(reserved, size, MEM_COMMIT, PAGE_READWRITE) != NULL;
}

void os_prefer_huge_pages(void *memory, size_t size) {
    (void)memory, (void)size; // they need a privilege here
}

size_t os_allocation_size(void *from_malloc) {
    return _msize(from_malloc);
}

// The working directory is not searched, since a checkout could put a library there.
OsLibrary *os_library_open(const char *file_name) {
    (void)SetDllDirectoryW(L"");
    return (OsLibrary *)LoadLibraryA(file_name);
}

OsFunction *os_library_function(OsLibrary *library, const char *name) {
    return (OsFunction *)GetProcAddress((HMODULE)library, name);
}

bool os_program_files(Arena *arena, const char *const *names, size_t name_count,
                      StringList *paths) {
    HMODULE modules[MAX_MODULES];
    DWORD size = 0;
    wchar_t *wide = arena_alloc_uninitialised(arena, MAX_LONG_PATH * sizeof *wide);
    bool succeeded = EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size) &&
                     size <= sizeof modules;
    for (size_t i = 0; succeeded && i < size / sizeof *modules; i++) { // the executable is first
        succeeded = GetModuleFileNameW(modules[i], wide, MAX_LONG_PATH) > 0 || windows_fail();
        const char *path = succeeded ? windows_portable_path(arena, wide) : "";
        bool wanted = i == 0;
        for (size_t k = 0; k < name_count; k++) {
            wanted = wanted || strstr(path_file_name(path), names[k]);
        }
        if (succeeded && wanted) {
            const char *real = i == 0 ? os_real_path(arena, path) : NULL;
            VEC_PUSH(arena, paths, real ? real : path);
        }
    }
    return succeeded;
}

bool os_identify_program(const char *const *names, size_t name_count, OsBytesVisitor *visit,
                         void *context) {
    Arena scratch = {0};
    StringList paths = {0};
    bool succeeded = os_program_files(&scratch, names, name_count, &paths);
    for (size_t i = 0; succeeded && i < paths.count; i++) {
        Str bytes = {0};
        succeeded = os_read_file(&scratch, paths.items[i], SIZE_MAX - 1, &bytes, NULL);
        visit(context, bytes);
    }
    arena_free(&scratch);
    return succeeded;
}

// Watching polls, because a handle on a directory would keep the user from renaming its parents.
struct OsWatch {
    unsigned pause_ms;
};

OsWatch *os_watch_create(void) {
    OsWatch *watch = heap_resize(NULL, sizeof *watch);
    watch->pause_ms = POLLING_PAUSE_MS;
    return watch;
}

void os_watch_add(OsWatch *watch, const char *directory) {
    (void)watch;
    (void)directory;
}

bool os_watch_wait(OsWatch *watch, unsigned timeout_ms) {
    Sleep(timeout_ms < watch->pause_ms ? timeout_ms : watch->pause_ms);
    return timeout_ms >= watch->pause_ms;
}

void os_watch_destroy(OsWatch *watch) {
    free(watch);
}
