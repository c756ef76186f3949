// Exercises one part of the Windows operating-system layer and prints what it saw.
#include "os/windows/win32.h"

#include <stdio.h>

static Arena arena;

static void report(const char *what, bool succeeded) {
    static const struct {
        int value;
        const char *name;
    } names[] = {{ENOENT, "ENOENT"}, {EEXIST, "EEXIST"},   {EISDIR, "EISDIR"},
                 {EFBIG, "EFBIG"},   {ENOTDIR, "ENOTDIR"}, {ENOTEMPTY, "ENOTEMPTY"},
                 {EILSEQ, "EILSEQ"}};
    const char *outcome = succeeded ? "ok" : os_error_text();
    for (size_t i = 0; !succeeded && i < COUNT_OF(names); i++) {
        outcome = errno == names[i].value ? names[i].name : outcome;
    }
    printf("%s: %s\n", what, outcome);
}

static void probe_errors(char **arguments) {
    (void)arguments;
    Str bytes = STR("a\r\n\x1a!");
    OsEntries entries = {0};
    report("make", os_make_directories("a/b") && os_write_file("a/f", &bytes, 1));
    report("make again", os_make_directory("a"));
    report("make without parent", os_make_directory("x/y"));
    report("read missing", os_read_file(&arena, "a/g", 9, &bytes, NULL));
    report("read directory", os_read_file(&arena, "a", 9, &bytes, NULL));
    report("read too much", os_read_file(&arena, "a/f", 4, &bytes, NULL));
    report("read", os_read_file(&arena, "a\\b\\..\\f", 5, &bytes, NULL) && bytes.len == 5);
    report("list file", os_list_directory(&arena, "a/f", &entries));
    report("remove full", os_remove_directory("a"));
    report("replace directory", os_replace_file("a/b", &bytes, 1));
    report("touch missing", os_touch("a/g"));
    report("name in Latin-1", os_write_file("caf\xe9", &bytes, 1));
}

static void close_soon(void *file) {
    Sleep(100);
    (void)CloseHandle(file);
}

static void probe_replace(char **arguments) {
    HANDLE reader =
        CreateFileA(arguments[0], GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    report("open", windows_is_handle(reader));
    OsThread *closer = os_thread_start(close_soon, reader, 1 << 20);
    report("replace", os_replace_file(arguments[0], &STR("new"), 1));
    os_thread_join(closer);
}

static void probe_run(char **arguments) {
    Buf output = {0};
    int status = 0;
    report("run", os_run((const char *const *)arguments, NULL, &output, &status));
    printf("status %d\n%.*s", status, STR_ARG(buf_str(&output)));
    buf_free(&output);
}

static void probe_tokens(char **arguments) {
    (void)arguments;
    int count = 0;
    for (int token; count < 100 && os_job_token_acquire(0, &token);) {
        count++;
    }
    printf("%d tokens\n", count);
    os_crash_guard_begin("crashed holding them\n");
    (void)fflush(stdout);
    abort();
}

// Acts as make, with two tokens, for the given command.
static void probe_jobserver(char **arguments) {
    HANDLE semaphore = CreateSemaphoreA(NULL, 2, 2, "spvgen_probe");
    (void)SetEnvironmentVariableA("MAKEFLAGS", "-j3 --jobserver-auth=spvgen_probe -k");
    probe_run(arguments);
    int left = 0;
    while (WaitForSingleObject(semaphore, 0) == WAIT_OBJECT_0) {
        left++;
    }
    printf("%d returned\n", left);
}

// Holds the lock until standard input ends, and exits without releasing it.
static void probe_lock(char **arguments) {
    report("lock", os_lock_directory(arguments[0]) != NULL);
    (void)fflush(stdout);
    (void)getchar();
}

// Spells out its input up to a full stop, so that any translation of it shows.
static void probe_spell(char **arguments) {
    (void)arguments;
    for (int c; (c = getchar()) != EOF && c != '.';) {
        if (c < ' ') {
            printf("<%d>", c);
        } else {
            (void)putchar(c);
        }
    }
}

static void probe_child(char **arguments) {
    (void)arguments;
    OsChild *child = os_child_start(NULL, "spell");
    report("start", child != NULL);
    report("silent until asked", !os_child_wait(child, 20));
    report("write", os_child_write(child, STR("a\r\n\032b.")));
    report("wait", os_child_wait(child, 200000));
    Buf answer = {0};
    while (os_child_read(child, &answer)) {
    }
    printf("it said: %.*s\n", STR_ARG(buf_str(&answer)));
    buf_free(&answer);
    os_child_end(child);
}

static volatile int depth_limit = INT32_MAX;

static int recurse(int depth) {
    volatile char frame[1024] = {1};
    return depth < depth_limit ? recurse(depth + 1) + frame[0] : 0;
}

static void crash(void *how) {
    os_crash_guard_begin("the guard's message\n");
    if (strcmp(how, "unguarded") == 0) {
        os_crash_guard_end();
    } else if (strcmp(how, "abort") == 0) {
        abort();
    } else if (strcmp(how, "overflow") == 0) {
        (void)recurse(0);
    }
    *(volatile char *)VirtualAlloc(NULL, 1, MEM_RESERVE, PAGE_NOACCESS) = 1;
}

static void probe_crash(char **arguments) {
    os_thread_join(os_thread_start(crash, arguments[0], 1 << 20));
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(char **arguments);
    } probes[] = {{"errors", probe_errors}, {"replace", probe_replace},     {"run", probe_run},
                  {"tokens", probe_tokens}, {"jobserver", probe_jobserver}, {"lock", probe_lock},
                  {"crash", probe_crash},   {"spell", probe_spell},         {"child", probe_child}};
    os_start(&count, &arguments);
    for (size_t i = 0; count > 1 && i < COUNT_OF(probes); i++) {
        if (strcmp(arguments[1], probes[i].name) == 0) {
            probes[i].run(arguments + 2);
            return 0;
        }
    }
    return 2;
}
