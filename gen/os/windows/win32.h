// What the Windows files of the operating-system layer share. Include it first.
#ifndef SPVGEN_OS_WINDOWS_H
#define SPVGEN_OS_WINDOWS_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "os/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// Sets errno from GetLastError() and returns false.
bool windows_fail(void);
// Some calls fail with NULL, and others with INVALID_HANDLE_VALUE.
bool windows_is_handle(HANDLE handle);

// NULL, with EILSEQ, for text that is not UTF-8.
wchar_t *windows_widen(Arena *arena, const char *text);
char *windows_narrow(Arena *arena, const wchar_t *text);
// The absolute form of a path, which the system accepts at any length. NULL on failure.
wchar_t *windows_path(Arena *arena, const char *path);
// The reverse: UTF-8 with '/'.
char *windows_portable_path(Arena *arena, const wchar_t *path);

uint64_t windows_ticks(FILETIME time); // of 100 ns
int64_t windows_unix_time(FILETIME time);

void windows_jobserver_connect(void);
void windows_jobserver_return_all(void); // no thread gets a token afterwards
void windows_catch_signals(void);

#endif
