// A glslc.exe for wine, where no Windows build of glslc is at hand. It passes its arguments, as
// the C runtime split them, to the Linux program in SPVGEN_RELAY_TO, and prints what that printed
// with CRLF, as a Windows program does.
#include <windows.h>

#include <stdio.h>
#include <stdlib.h>

typedef LONG(WINAPI *SpawnFunction)(char *const *arguments, int wait);
typedef char *(CDECL *UnixNameFunction)(const wchar_t *path);
typedef void (*AnyFunction)(void);

enum { MAX_ARGUMENTS = 256, MAX_ARGUMENT_SIZE = 4096 };

static AnyFunction wine_function(const char *library, const char *name) {
    return (AnyFunction)GetProcAddress(GetModuleHandleA(library), name);
}

static void print_file(const wchar_t *path) {
    FILE *file = _wfopen(path, L"rb");
    if (file) {
        for (int c; (c = getc(file)) != EOF;) {
            (void)putchar(c);
        }
        (void)fclose(file);
    }
}

int wmain(int count, wchar_t **wide) {
    SpawnFunction spawn = (SpawnFunction)wine_function("ntdll", "__wine_unix_spawnvp");
    UnixNameFunction unix_name =
        (UnixNameFunction)wine_function("kernel32", "wine_get_unix_file_name");
    char *program = getenv("SPVGEN_RELAY_TO");
    wchar_t temporary[MAX_PATH];
    wchar_t log[MAX_PATH];
    if (!spawn || !unix_name || !program || count > MAX_ARGUMENTS ||
        !GetTempPathW(MAX_PATH, temporary) || !GetTempFileNameW(temporary, L"log", 0, log)) {
        return 99;
    }

    static char narrow[MAX_ARGUMENTS][MAX_ARGUMENT_SIZE];
    char script[] = "cd \"$0\" && log=$1 && shift && exec \"$@\" >\"$log\" 2>&1";
    char *arguments[MAX_ARGUMENTS + 6] = {"/bin/sh",       "-c",           script,
                                          unix_name(L"."), unix_name(log), program};
    for (int i = 1; i < count; i++) {
        (void)WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, narrow[i], MAX_ARGUMENT_SIZE, NULL,
                                  NULL);
        arguments[5 + i] = narrow[i];
    }
    LONG status = spawn(arguments, 1);
    print_file(log);
    (void)DeleteFileW(log);
    return (int)status;
}
