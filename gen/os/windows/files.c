#include "os/windows/win32.h"

#include "base/path.h"

#include <inttypes.h>

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    MAX_TRANSFER = 1 << 30, // a call takes its size as 32 bits
    MAX_RETRY_PAUSE_MS = 1024,
};

struct OsDirectoryLock {
    HANDLE mutex;
};

struct OsReader {
    HANDLE handle;
};

struct OsHeldFile {
    HANDLE handle;
};

// Frees the memory of a call's wide paths and passes `succeeded` on, keeping errno.
static bool free_after(Arena *scratch, bool succeeded) {
    int reason = errno;
    arena_free(scratch);
    errno = reason;
    return succeeded;
}

static bool close_after(HANDLE file, bool succeeded) {
    return (CloseHandle(file) || !succeeded || windows_fail()) && succeeded;
}

static bool is_directory(const wchar_t *path) {
    DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

// Virus scanners, indexers and editors hold files for a moment, which blocks everyone else.
// Waits, for about two seconds over all attempts.
static bool pause_to_retry(DWORD *pause_ms) {
    *pause_ms = *pause_ms ? *pause_ms * 2 : 1;
    if (*pause_ms > MAX_RETRY_PAUSE_MS) {
        return false;
    }
    Sleep(*pause_ms);
    return true;
}

// NULL on failure.
static HANDLE open_file(const char *path, DWORD access, DWORD disposition) {
    Arena scratch = {0};
    const wchar_t *wide = windows_path(&scratch, path);
    // Without this flag, a directory cannot be opened.
    DWORD flags = disposition == OPEN_EXISTING ? FILE_FLAG_BACKUP_SEMANTICS : FILE_ATTRIBUTE_NORMAL;
    HANDLE file = NULL;
    bool opened = false;
    for (DWORD pause_ms = 0; wide;) {
        file = CreateFileW(wide, access, SHARE_ALL, NULL, disposition, flags, NULL);
        opened = windows_is_handle(file) || windows_fail();
        if (!opened && errno == EACCES && access == GENERIC_WRITE && is_directory(wide)) {
            errno = EISDIR;
        }
        if (opened || errno != EBUSY || !pause_to_retry(&pause_ms)) {
            break;
        }
    }
    return free_after(&scratch, opened) ? file : NULL;
}

static bool describe(HANDLE file, OsFileInfo *info) {
    BY_HANDLE_FILE_INFORMATION found;
    if (GetFileType(file) != FILE_TYPE_DISK) {
        *info = (OsFileInfo){.kind = OS_OTHER};
        return true;
    }
    if (!GetFileInformationByHandle(file, &found)) {
        return windows_fail();
    }
    *info = (OsFileInfo){
        .kind = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_DIRECTORY : OS_FILE,
        .size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
        .modified = windows_unix_time(found.ftLastWriteTime),
        .device = found.dwVolumeSerialNumber,
        .inode = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow,
    };
    return true;
}

bool os_file_info(const char *path, OsFileInfo *info) {
    *info = (OsFileInfo){.kind = OS_MISSING};
    HANDLE file = open_file(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    return file && close_after(file, describe(file, info));
}

bool os_file_stamp(const char *path, Hash *stamp) {
    HANDLE file = open_file(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    OsFileInfo info = {0};
    FILE_BASIC_INFO times = {0};
    if (!file || !close_after(file, describe(file, &info) &&
                                        (GetFileInformationByHandleEx(file, FileBasicInfo, &times,
                                                                      sizeof times) ||
                                         windows_fail()))) {
        return false;
    }
    *stamp = (Hash){(uint64_t)times.ChangeTime.QuadPart, (uint64_t)times.LastWriteTime.QuadPart};
    hash_add(stamp, (Hash){info.inode, info.size});
    return true;
}

static DWORD transfer_size(size_t size) {
    return size < MAX_TRANSFER ? (DWORD)size : MAX_TRANSFER;
}

static bool read_open_file(Arena *arena, HANDLE file, size_t max_size, Str *bytes,
                           OsFileInfo *info) {
    if (!describe(file, info)) {
        return false;
    }
    if (info->kind != OS_FILE || info->size > max_size) {
        errno = info->kind == OS_DIRECTORY ? EISDIR : info->kind == OS_FILE ? EFBIG : EINVAL;
        return false;
    }
    size_t size = (size_t)info->size;
    char *data = arena_alloc_uninitialised(arena, size + 1);
    size_t filled = 0;
    for (DWORD count = 1; filled < size && count > 0; filled += count) {
        if (!ReadFile(file, data + filled, transfer_size(size - filled), &count, NULL)) {
            return windows_fail();
        }
    }
    data[filled] = '\0';
    *bytes = (Str){data, filled};
    return true;
}

bool os_read_file(Arena *arena, const char *path, size_t max_size, Str *bytes, OsFileInfo *info) {
    HANDLE file = open_file(path, GENERIC_READ, OPEN_EXISTING);
    OsFileInfo unwanted = {.kind = OS_MISSING};
    return file &&
           close_after(file, read_open_file(arena, file, max_size, bytes, info ? info : &unwanted));
}

static bool seek(HANDLE file, uint64_t offset) {
    return SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = (LONGLONG)offset}, NULL,
                            FILE_BEGIN) ||
           windows_fail();
}

OsReader *os_reader_open(const char *path) {
    OsReader opened = {open_file(path, GENERIC_READ, OPEN_EXISTING)};
    OsReader *reader = opened.handle ? heap_resize(NULL, sizeof *reader) : NULL;
    if (reader) {
        *reader = opened;
    }
    return reader;
}

bool os_reader_read(OsReader *reader, uint64_t offset, void *bytes, size_t size) {
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD count = 0;
    errno = EINVAL;
    return (ReadFile(reader->handle, bytes, transfer_size(size), &count, &place) ||
            GetLastError() == ERROR_HANDLE_EOF || windows_fail()) &&
           count == size;
}

void os_reader_close(OsReader *reader) {
    if (reader) {
        (void)CloseHandle(reader->handle);
        free(reader);
    }
}

bool os_read_part(const char *path, uint64_t offset, void *bytes, size_t size) {
    OsReader reader = {open_file(path, GENERIC_READ, OPEN_EXISTING)};
    return reader.handle &&
           close_after(reader.handle, os_reader_read(&reader, offset, bytes, size));
}

static bool write_all(HANDLE file, Str bytes) {
    for (DWORD count = 0; bytes.len > 0; bytes = str_skip(bytes, count)) {
        if (!WriteFile(file, bytes.ptr, transfer_size(bytes.len), &count, NULL)) {
            return windows_fail();
        }
    }
    return true;
}

bool os_hash_file(const char *path, Hash *hash) {
    Arena arena = {0};
    Str bytes = STR("");
    bool found = os_read_file(&arena, path, SIZE_MAX / 4, &bytes, NULL);
    int reason = errno;
    *hash = hash_str(bytes);
    arena_free(&arena);
    errno = reason;
    return found;
}

bool os_write_file(const char *path, const Str *parts, size_t part_count) {
    HANDLE file = open_file(path, GENERIC_WRITE, CREATE_ALWAYS);
    bool written = file != NULL;
    for (size_t i = 0; written && i < part_count; i++) {
        written = write_all(file, parts[i]);
    }
    return file && close_after(file, written);
}

// Windows' locks keep readers out too, so the lock is on a byte far past the end.
OsHeldFile *os_hold_file(const char *path, bool create) {
    HANDLE handle = open_file(path, GENERIC_WRITE, create ? CREATE_NEW : OPEN_EXISTING);
    if (!handle) {
        return NULL;
    }
    if (!LockFile(handle, 0, MAXLONG, 1, 0)) {
        (void)close_after(handle, windows_fail());
        return NULL;
    }
    OsHeldFile *file = heap_resize(NULL, sizeof *file);
    file->handle = handle;
    return file;
}

bool os_write_part(OsHeldFile *file, uint64_t offset, Str bytes) {
    return seek(file->handle, offset) && write_all(file->handle, bytes);
}

void os_release_file(OsHeldFile *file) {
    if (file) {
        (void)CloseHandle(file->handle);
        free(file);
    }
}

static bool move_file(const wchar_t *from, const wchar_t *to) {
    for (DWORD pause_ms = 0; !MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING);) {
        (void)windows_fail();
        if (is_directory(to)) {
            errno = EISDIR;
        }
        // Replacing a file that is open fails as if it were forbidden.
        if ((errno != EACCES && errno != EBUSY) || !pause_to_retry(&pause_ms)) {
            return false;
        }
    }
    return true;
}

bool os_rename(const char *from, const char *to) {
    Arena scratch = {0};
    const wchar_t *wide_from = windows_path(&scratch, from);
    const wchar_t *wide_to = wide_from ? windows_path(&scratch, to) : NULL;
    return free_after(&scratch, wide_to && move_file(wide_from, wide_to));
}

bool os_remove_file(const char *path) {
    Arena scratch = {0};
    const wchar_t *wide = windows_path(&scratch, path);
    return free_after(&scratch, wide && (DeleteFileW(wide) || windows_fail()));
}

bool os_remove_directory(const char *path) {
    Arena scratch = {0};
    const wchar_t *wide = windows_path(&scratch, path);
    return free_after(&scratch, wide && (RemoveDirectoryW(wide) || windows_fail()));
}

bool os_make_directory(const char *path) {
    Arena scratch = {0};
    const wchar_t *wide = windows_path(&scratch, path);
    return free_after(&scratch, wide && (CreateDirectoryW(wide, NULL) || windows_fail()));
}

// A user's profile is closed to others already, and the directory inherits that.
char *os_user_cache_directory(Arena *arena, const char *name) {
    const char *caches = os_environment("XDG_CACHE_HOME");
    if (!caches || !path_is_absolute(caches)) {
        caches = os_environment("LOCALAPPDATA");
    }
    char *path = caches && path_is_absolute(caches) ? path_join(arena, caches, name) : NULL;
    HANDLE directory =
        path && os_make_directories(path) ? open_file(path, FILE_ADD_FILE, OPEN_EXISTING) : NULL;
    return directory && close_after(directory, true) ? path : NULL;
}

bool os_touch(const char *path) {
    HANDLE file = open_file(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING);
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return file && close_after(file, SetFileTime(file, NULL, &now, &now) || windows_fail());
}

static void add_entry(Arena *arena, const char *directory, const WIN32_FIND_DATAW *found,
                      OsEntries *entries) {
    OsEntry entry = {windows_narrow(arena, found->cFileName),
                     found->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_DIRECTORY : OS_FILE,
                     (found->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0};
    if (strcmp(entry.name, ".") == 0 || strcmp(entry.name, "..") == 0) {
        return;
    }
    if (entry.is_link) {
        OsFileInfo target;
        (void)os_file_info(path_join(arena, directory, entry.name), &target);
        entry.kind = target.kind;
    }
    VEC_PUSH(arena, entries, entry);
}

bool os_list_directory(Arena *arena, const char *path, OsEntries *entries) {
    OsFileInfo info;
    if (!os_file_info(path, &info)) {
        return false;
    }
    if (info.kind != OS_DIRECTORY) {
        errno = ENOTDIR;
        return false;
    }
    const wchar_t *pattern = windows_path(arena, path_join(arena, path, "*"));
    if (!pattern) {
        return false;
    }
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileExW(pattern, FindExInfoBasic, &found, FindExSearchNameMatch, NULL,
                                     FIND_FIRST_EX_LARGE_FETCH);
    if (!windows_is_handle(search)) {
        return GetLastError() == ERROR_FILE_NOT_FOUND || windows_fail(); // an empty drive
    }
    do {
        add_entry(arena, path, &found, entries);
    } while (FindNextFileW(search, &found));
    bool complete = GetLastError() == ERROR_NO_MORE_FILES || windows_fail();
    (void)FindClose(search);
    return complete;
}

char *os_current_directory(Arena *arena) {
    const wchar_t *here = windows_path(arena, ".");
    return here ? windows_portable_path(arena, here) : NULL;
}

char *os_real_path(Arena *arena, const char *path) {
    HANDLE file = open_file(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    if (!file) {
        return NULL;
    }
    DWORD size = GetFinalPathNameByHandleW(file, NULL, 0, 0);
    wchar_t *real = ARENA_ARRAY(arena, wchar_t, (size_t)size + 1);
    DWORD length = size > 0 ? GetFinalPathNameByHandleW(file, real, size + 1, 0) : 0;
    (void)CloseHandle(file);
    // The drivers of some RAM disks and network drives cannot answer.
    return windows_portable_path(arena,
                                 length > 0 && length <= size ? real : windows_path(arena, path));
}

// The user's temporary directory is already closed to other users.
char *os_make_temporary_directory(Arena *arena) {
    wchar_t parent[MAX_PATH + 2];
    if (GetTempPathW(COUNT_OF(parent), parent) == 0) {
        (void)windows_fail();
        return NULL;
    }
    for (uint64_t serial = os_clock_ns();; serial++) {
        char *path = str_format(arena, "%sspvgen-%" PRIx64 "-%" PRIx64,
                                windows_portable_path(arena, parent), os_process_id(), serial);
        if (os_make_directory(path)) {
            return path;
        }
        if (errno != EEXIST) {
            return NULL;
        }
    }
}

// A directory cannot be locked, so a mutex named after it stands in. It holds within one machine.
OsDirectoryLock *os_lock_directory(const char *path) {
    OsFileInfo info;
    if (!os_file_info(path, &info)) {
        return NULL;
    }
    Arena scratch = {0};
    const char *name =
        str_format(&scratch, "Global\\spvgen-%" PRIx64 "-%" PRIx64, info.device, info.inode);
    HANDLE mutex = CreateMutexA(NULL, FALSE, name);
    if (!free_after(&scratch, mutex || windows_fail())) {
        return NULL;
    }
    // WAIT_ABANDONED means that the holder died, and that the lock is ours.
    if (WaitForSingleObject(mutex, INFINITE) == WAIT_FAILED) {
        (void)close_after(mutex, windows_fail());
        return NULL;
    }
    OsDirectoryLock *lock = heap_resize(NULL, sizeof *lock);
    lock->mutex = mutex;
    return lock;
}

void os_unlock_directory(OsDirectoryLock *lock) {
    if (lock) {
        (void)ReleaseMutex(lock->mutex);
        (void)CloseHandle(lock->mutex);
        free(lock);
    }
}
