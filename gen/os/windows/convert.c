// Between our text, paths, times and errors and those of Windows.
#include "os/windows/win32.h"

#include <wchar.h>

static const struct {
    DWORD windows;
    int posix;
} errors[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT},
    {ERROR_PATH_NOT_FOUND, ENOENT},
    {ERROR_INVALID_DRIVE, ENOENT},
    {ERROR_INVALID_NAME, ENOENT},
    {ERROR_BAD_PATHNAME, ENOENT},
    {ERROR_BAD_NETPATH, ENOENT},
    {ERROR_BAD_NET_NAME, ENOENT},
    {ERROR_DELETE_PENDING, ENOENT},
    {ERROR_ACCESS_DENIED, EACCES},
    {ERROR_WRITE_PROTECT, EROFS},
    {ERROR_SHARING_VIOLATION, EBUSY},
    {ERROR_LOCK_VIOLATION, EBUSY},
    {ERROR_USER_MAPPED_FILE, EBUSY},
    {ERROR_ALREADY_EXISTS, EEXIST},
    {ERROR_FILE_EXISTS, EEXIST},
    {ERROR_DIRECTORY, ENOTDIR},
    {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
    {ERROR_DISK_FULL, ENOSPC},
    {ERROR_HANDLE_DISK_FULL, ENOSPC},
    {ERROR_NOT_SAME_DEVICE, EXDEV},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    {ERROR_CANT_RESOLVE_FILENAME, ELOOP},
    {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    {ERROR_OUTOFMEMORY, ENOMEM},
    {ERROR_BAD_EXE_FORMAT, ENOEXEC},
    {ERROR_EXE_MACHINE_TYPE_MISMATCH, ENOEXEC},
    {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
    {ERROR_INVALID_PARAMETER, EINVAL},
};

bool windows_fail(void) {
    DWORD error = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        if (errors[i].windows == error) {
            errno = errors[i].posix;
        }
    }
    return false;
}

bool windows_is_handle(HANDLE handle) {
    return handle && (intptr_t)handle != -1;
}

wchar_t *windows_widen(Arena *arena, const char *text) {
    int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    if (count == 0) {
        (void)windows_fail();
        return NULL;
    }
    wchar_t *wide = ARENA_ARRAY(arena, wchar_t, (size_t)count);
    (void)MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *windows_narrow(Arena *arena, const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = arena_alloc(arena, (size_t)size + 1);
    (void)WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

bool os_utf16_to_utf8(Arena *arena, Str bytes, bool big_endian, Str *text) {
    size_t count = bytes.len / 2;
    wchar_t *wide = ARENA_ARRAY(arena, wchar_t, count + 1);
    for (size_t i = 0; i < 2 * count; i++) {
        ((char *)wide)[i] = bytes.ptr[i ^ big_endian];
    }
    char *narrow = arena_alloc(arena, 3 * count + 1);
    int size = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, (int)count + 1, narrow,
                                   (int)(3 * count + 1), NULL, NULL);
    *text = size > 0 ? (Str){narrow, (size_t)size - 1} : STR("");
    errno = EILSEQ;
    return size > 0 && bytes.len % 2 == 0;
}

// With these in front, a path may be longer than MAX_PATH but is no longer tidied by the system.
static const wchar_t long_prefix[] = L"\\\\?\\";
static const wchar_t long_network_prefix[] = L"\\\\?\\UNC";
enum {
    LONG_PREFIX_LENGTH = COUNT_OF(long_prefix) - 1,
    LONG_NETWORK_PREFIX_LENGTH = COUNT_OF(long_network_prefix) - 1,
    MAX_PLAIN_PATH = MAX_PATH - 13, // a directory must leave room for an 8.3 name
};

wchar_t *windows_path(Arena *arena, const char *path) {
    const wchar_t *wide = windows_widen(arena, path);
    DWORD size = wide ? GetFullPathNameW(wide, 0, NULL, NULL) : 0;
    wchar_t *full = ARENA_ARRAY(arena, wchar_t, (size_t)size + LONG_NETWORK_PREFIX_LENGTH);
    full += LONG_NETWORK_PREFIX_LENGTH;
    DWORD length = size ? GetFullPathNameW(wide, size, full, NULL) : 0;
    if (length == 0 || length >= size) {
        errno = wide ? ENOENT : EILSEQ;
        return NULL;
    }
    if (length <= MAX_PLAIN_PATH) {
        return full;
    }
    if (full[0] != L'\\') {
        return wmemcpy(full - LONG_PREFIX_LENGTH, long_prefix, LONG_PREFIX_LENGTH);
    }
    if (full[2] == L'?' || full[2] == L'.') {
        return full;
    }
    return wmemcpy(full + 1 - LONG_NETWORK_PREFIX_LENGTH, long_network_prefix,
                   LONG_NETWORK_PREFIX_LENGTH);
}

char *windows_portable_path(Arena *arena, const wchar_t *path) {
    char *narrow = windows_narrow(arena, path);
    if (wcsncmp(path, long_network_prefix, LONG_NETWORK_PREFIX_LENGTH) == 0) {
        narrow += LONG_NETWORK_PREFIX_LENGTH - 1;
        narrow[0] = '/';
    } else if (wcsncmp(path, long_prefix, LONG_PREFIX_LENGTH) == 0) {
        narrow += LONG_PREFIX_LENGTH;
    }
    for (char *at = narrow; (at = strchr(at, '\\')) != NULL;) {
        *at = '/';
    }
    return narrow;
}

uint64_t windows_ticks(FILETIME time) {
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

int64_t windows_unix_time(FILETIME time) {
    const int64_t seconds_from_1601_to_1970 = 11644473600;
    return (int64_t)(windows_ticks(time) / 10000000) - seconds_from_1601_to_1970;
}
