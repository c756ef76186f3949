// Finding and running other programs.
#include "os/windows/win32.h"

#include "base/path.h"

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path_file_name(path), '.');
    return dot && _stricmp(dot, extension) == 0;
}

static char *program_at(Arena *arena, const char *path) {
    // A batch file runs through cmd.exe, whose other quoting rules let an argument be a command.
    if (!has_extension(path, ".exe") && !has_extension(path, ".com")) {
        path = str_format(arena, "%s.exe", path);
    }
    OsFileInfo info;
    bool found = os_file_info(path, &info) && info.kind == OS_FILE;
    return found ? os_absolute_path(arena, path) : NULL;
}

char *os_find_program(Arena *arena, const char *name) {
    bool is_bare = path_file_name(name) == name;
    char *found = is_bare ? NULL : program_at(arena, name);
    for (const char *rest = is_bare ? os_environment("PATH") : NULL; rest && !found;) {
        Str directory = {rest, strcspn(rest, ";")};
        rest = rest[directory.len] ? rest + directory.len + 1 : NULL;
        if (directory.len >= 2 && directory.ptr[0] == '"' && str_ends_with(directory, "\"")) {
            directory = str_slice(directory, 1, directory.len - 1);
        }
        if (directory.len > 0) {
            found = program_at(arena, path_join(arena, str_copy(arena, directory), name));
        }
    }
    if (!found) {
        errno = ENOENT;
    }
    return found;
}

// The child's C runtime splits its command line again. Backslashes are literal, except before a
// quote, where each pair stands for one and an odd one makes the quote literal.
static void add_quoted(Buf *line, const char *argument) {
    buf_add_char(line, '"');
    size_t backslashes = 0;
    for (const char *at = argument;; at++) {
        size_t escapes = *at == '"' ? backslashes + 1 : *at == '\0' ? backslashes : 0;
        for (; escapes > 0; escapes--) {
            buf_add_char(line, '\\');
        }
        if (*at == '\0') {
            break;
        }
        buf_add_char(line, *at);
        backslashes = *at == '\\' ? backslashes + 1 : 0;
    }
    buf_add_char(line, '"');
}

static wchar_t *command_line(Arena *arena, const char *const *arguments) {
    Buf line = {0};
    for (size_t i = 0; arguments[i]; i++) {
        buf_add_text(&line, i > 0 ? " " : "");
        add_quoted(&line, arguments[i]);
    }
    return windows_widen(arena, buf_finish(&line, arena).ptr);
}

static void apply_limits(HANDLE process, OsLimits limits) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION wanted = {
        .BasicLimitInformation = {.PerProcessUserTimeLimit = {.QuadPart =
                                                                  limits.cpu_seconds * 10000000LL},
                                  .LimitFlags =
                                      (limits.cpu_seconds ? JOB_OBJECT_LIMIT_PROCESS_TIME : 0U) |
                                      (limits.memory_bytes ? JOB_OBJECT_LIMIT_PROCESS_MEMORY : 0U)},
        .ProcessMemoryLimit = (SIZE_T)limits.memory_bytes};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (job) {
        (void)SetInformationJobObject(job, JobObjectExtendedLimitInformation, &wanted,
                                      sizeof wanted);
        (void)AssignProcessToJobObject(job, process);
        (void)CloseHandle(job); // it lasts as long as the process
    }
}

// `input` may be NULL. NULL on failure.
static HANDLE spawn(Arena *arena, const char *const *arguments, const char *directory, HANDLE input,
                    HANDLE output) {
    const char *found = os_find_program(arena, arguments[0]);
    const wchar_t *program = found ? windows_path(arena, found) : NULL;
    wchar_t *line = program ? command_line(arena, arguments) : NULL;
    const wchar_t *start_in = line ? windows_path(arena, directory ? directory : ".") : NULL;
    if (!start_in) {
        return NULL;
    }

    // The child inherits only its own pipe. Were it to get another worker's, that worker would
    // not see the end of its output until this child ended too.
    SIZE_T size = 0;
    (void)InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {
        .StartupInfo = {.cb = sizeof startup,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = input,
                        .hStdOutput = output,
                        .hStdError = output},
        .lpAttributeList = arena_alloc(arena, size),
    };
    if (!InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size)) {
        (void)windows_fail();
        return NULL;
    }
    PROCESS_INFORMATION child = {0};
    HANDLE inherited[] = {output, input};
    if (SetHandleInformation(output, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) &&
        (!input || SetHandleInformation(input, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)) &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  inherited, (input ? 2 : 1) * sizeof(HANDLE), NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, TRUE, EXTENDED_STARTUPINFO_PRESENT, NULL,
                       start_in, &startup.StartupInfo, &child)) {
        (void)CloseHandle(child.hThread);
    } else {
        (void)windows_fail();
    }
    DeleteProcThreadAttributeList(startup.lpAttributeList);
    return child.hProcess;
}

static void read_all(HANDLE pipe, Buf *output) {
    enum { CHUNK = 4096 };
    for (DWORD count = 0; ReadFile(pipe, buf_reserve(output, CHUNK), CHUNK, &count, NULL);) {
        output->len += count;
    }
}

bool os_run_limited(const char *const *arguments, const char *directory, OsLimits limits,
                    Buf *output, int *status) {
    HANDLE source;
    HANDLE sink;
    if (!CreatePipe(&source, &sink, NULL, 0)) {
        return windows_fail();
    }
    Arena scratch = {0};
    HANDLE child = spawn(&scratch, arguments, directory, NULL, sink);
    int reason = errno;
    arena_free(&scratch);
    (void)CloseHandle(sink);
    if (child) {
        apply_limits(child, limits);
        read_all(source, output);
        // A crash ends a process with an exception code, whose top bit is set.
        DWORD code = MAXDWORD;
        (void)WaitForSingleObject(child, INFINITE);
        (void)GetExitCodeProcess(child, &code);
        (void)CloseHandle(child);
        bool out_of_time = code == 0xC0000044; // STATUS_QUOTA_EXCEEDED
        *status = out_of_time ? OS_STATUS_OUT_OF_TIME : code <= INT32_MAX ? (int)code : -1;
    }
    (void)CloseHandle(source);
    errno = reason;
    return child != NULL;
}

void os_become(const char *const *arguments) {
    Arena arena = {0};
    const char *found = os_find_program(&arena, arguments[0]);
    const wchar_t *program = found ? windows_path(&arena, found) : NULL;
    wchar_t *line = program ? command_line(&arena, arguments) : NULL;
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    if (line && (CreateProcessW(program, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child) ||
                 windows_fail())) {
        DWORD code = 1;
        (void)WaitForSingleObject(child.hProcess, INFINITE);
        (void)GetExitCodeProcess(child.hProcess, &code);
        exit((int)code);
    }
    arena_free(&arena);
}

// Children that stay

struct OsChild {
    HANDLE process;
    HANDLE requests;
    HANDLE answers;
};

OsChild *os_child_start(const char *launcher, const char *argument) {
    enum { LONGEST_PATH = 32768, PIPE_SIZE = 256 << 10 };
    Arena scratch = {0};
    OsChild *child = heap_resize(NULL, sizeof *child);
    *child = (OsChild){0};
    HANDLE input = NULL;
    HANDLE output = NULL;
    wchar_t *program = ARENA_ARRAY(&scratch, wchar_t, LONGEST_PATH);
    if (GetModuleFileNameW(NULL, program, LONGEST_PATH) > 0 &&
        CreatePipe(&input, &child->requests, NULL, PIPE_SIZE) &&
        CreatePipe(&child->answers, &output, NULL, PIPE_SIZE)) {
        const char *const arguments[] = {launcher, windows_portable_path(&scratch, program),
                                         argument, NULL};
        child->process = spawn(&scratch, arguments + !launcher, NULL, input, output);
    }
    (void)CloseHandle(input);
    (void)CloseHandle(output);
    arena_free(&scratch);
    if (!child->process) {
        os_child_end(child);
        return NULL;
    }
    return child;
}

bool os_child_write(OsChild *child, Str bytes) {
    DWORD count = 0;
    return WriteFile(child->requests, bytes.ptr, (DWORD)bytes.len, &count, NULL) &&
           count == bytes.len;
}

// A pipe without a name cannot be waited for.
bool os_child_wait(OsChild *child, unsigned timeout_ms) {
    uint64_t end = os_clock_ns() + timeout_ms * UINT64_C(1000000);
    DWORD waiting = 0;
    while (PeekNamedPipe(child->answers, NULL, 0, NULL, &waiting, NULL) && waiting == 0) {
        if (os_clock_ns() >= end) {
            return false;
        }
        Sleep(1);
    }
    return true;
}

bool os_child_read(OsChild *child, Buf *bytes) {
    enum { CHUNK = 64 << 10 };
    DWORD count = 0;
    bool is_open = ReadFile(child->answers, buf_reserve(bytes, CHUNK), CHUNK, &count, NULL);
    bytes->len += count;
    return is_open;
}

void os_child_end(OsChild *child) {
    if (child) {
        (void)TerminateProcess(child->process, 1);
        (void)CloseHandle(child->process);
        (void)CloseHandle(child->requests);
        (void)CloseHandle(child->answers);
        free(child);
    }
}
