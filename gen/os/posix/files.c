#include "os/posix/posix.h"

#include "base/path.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

struct OsDirectoryLock {
    int descriptor;
};

struct OsReader {
    int descriptor;
};

struct OsHeldFile {
    int descriptor;
};

static OsFileKind kind_of(mode_t mode) {
    return S_ISREG(mode) ? OS_FILE : S_ISDIR(mode) ? OS_DIRECTORY : OS_OTHER;
}

static OsFileInfo info_of(const struct stat *status) {
    return (OsFileInfo){kind_of(status->st_mode), (uint64_t)status->st_size, status->st_mtime,
                        (uint64_t)status->st_dev, (uint64_t)status->st_ino};
}

// Closes the file and passes `succeeded` on, keeping the reason for a failure.
static bool close_after(int descriptor, bool succeeded) {
    int reason = errno;
    bool closed = close(descriptor) == 0 || errno == EINTR;
    if (!succeeded) {
        errno = reason;
    }
    return succeeded && closed;
}

bool os_file_info(const char *path, OsFileInfo *info) {
    struct stat status;
    bool found = stat(path, &status) == 0;
    *info = found ? info_of(&status) : (OsFileInfo){.kind = OS_MISSING};
    return found;
}

bool os_file_stamp(const char *path, Hash *stamp) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return false;
    }
#ifdef __APPLE__
    struct timespec changed = status.st_ctimespec;
#else
    struct timespec changed = status.st_ctim;
#endif
    *stamp = (Hash){(uint64_t)changed.tv_sec, (uint64_t)changed.tv_nsec};
    hash_add(stamp, (Hash){(uint64_t)status.st_ino, (uint64_t)status.st_size});
    return true;
}

bool posix_read_all(int descriptor, Buf *bytes) {
    enum { CHUNK = 4096 };
    for (;;) {
        ssize_t count = read(descriptor, buf_reserve(bytes, CHUNK), CHUNK);
        if (count > 0) {
            bytes->len += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            return count == 0;
        }
    }
}

static bool read_open_file(Arena *arena, int descriptor, size_t max_size, Str *bytes,
                           OsFileInfo *info) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return false;
    }
    *info = info_of(&status);
    if (info->kind != OS_FILE || info->size > max_size) {
        errno = info->kind == OS_DIRECTORY ? EISDIR : info->kind == OS_FILE ? EFBIG : EINVAL;
        return false;
    }
    size_t size = (size_t)info->size;
    char *data = arena_alloc_uninitialised(arena, size + 1);
    size_t filled = 0;
    while (filled < size) {
        ssize_t count = read(descriptor, data + filled, size - filled);
        if (count == 0) {
            break;
        }
        if (count < 0 && errno != EINTR) {
            return false;
        }
        filled += count > 0 ? (size_t)count : 0;
    }
    data[filled] = '\0';
    *bytes = (Str){data, filled};
    return true;
}

bool os_read_file(Arena *arena, const char *path, size_t max_size, Str *bytes, OsFileInfo *info) {
    // O_NONBLOCK keeps a named pipe from hanging the run.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    OsFileInfo unwanted;
    return descriptor >= 0 &&
           close_after(descriptor,
                       read_open_file(arena, descriptor, max_size, bytes, info ? info : &unwanted));
}

OsReader *os_reader_open(const char *path) {
    OsReader opened = {open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    OsReader *reader = opened.descriptor >= 0 ? heap_resize(NULL, sizeof *reader) : NULL;
    if (reader) {
        *reader = opened;
    }
    return reader;
}

bool os_reader_read(OsReader *reader, uint64_t offset, void *bytes, size_t size) {
    errno = EINVAL;
    return pread(reader->descriptor, bytes, size, (off_t)offset) == (ssize_t)size;
}

void os_reader_close(OsReader *reader) {
    if (reader) {
        (void)close(reader->descriptor);
        free(reader);
    }
}

bool os_read_part(const char *path, uint64_t offset, void *bytes, size_t size) {
    OsReader reader = {open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    return reader.descriptor >= 0 &&
           close_after(reader.descriptor, os_reader_read(&reader, offset, bytes, size));
}

typedef struct Reading {
    int descriptor;
    bool failed;
} Reading;

static size_t read_piece(void *context, char *buffer, size_t size) {
    Reading *reading = context;
    ssize_t count;
    do {
        count = read(reading->descriptor, buffer, size);
    } while (count < 0 && errno == EINTR);
    reading->failed = count < 0;
    return count > 0 ? (size_t)count : 0;
}

bool os_hash_file(const char *path, Hash *hash) {
    Reading reading = {.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (reading.descriptor < 0) {
        return false;
    }
    *hash = hash_stream(read_piece, &reading);
    return close_after(reading.descriptor, !reading.failed);
}

static bool write_all(int descriptor, Str bytes) {
    while (bytes.len > 0) {
        ssize_t count = write(descriptor, bytes.ptr, bytes.len);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        bytes = str_skip(bytes, count > 0 ? (size_t)count : 0);
    }
    return true;
}

bool os_write_file(const char *path, const Str *parts, size_t part_count) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return false;
    }
    bool written = true;
    for (size_t i = 0; written && i < part_count; i++) {
        written = write_all(descriptor, parts[i]);
    }
    return close_after(descriptor, written);
}

OsHeldFile *os_hold_file(const char *path, bool create) {
    int flags = O_WRONLY | O_CLOEXEC | O_NONBLOCK | (create ? O_CREAT | O_EXCL : 0);
    int descriptor = open(path, flags, 0666);
    if (descriptor < 0) {
        return NULL;
    }
    // Where there are no locks, nobody else can come to hold a file, so a new one is still ours.
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && (!create || errno == EWOULDBLOCK)) {
        (void)close_after(descriptor, false);
        return NULL;
    }
    OsHeldFile *file = heap_resize(NULL, sizeof *file);
    file->descriptor = descriptor;
    return file;
}

bool os_write_part(OsHeldFile *file, uint64_t offset, Str bytes) {
    return lseek(file->descriptor, (off_t)offset, SEEK_SET) >= 0 &&
           write_all(file->descriptor, bytes);
}

void os_release_file(OsHeldFile *file) {
    if (file) {
        (void)close(file->descriptor);
        free(file);
    }
}

bool os_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool os_remove_file(const char *path) {
    return unlink(path) == 0;
}

bool os_remove_directory(const char *path) {
    return rmdir(path) == 0;
}

bool os_touch(const char *path) {
    return utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

bool os_make_directory(const char *path) {
    return mkdir(path, 0777) == 0;
}

static OsFileKind kind_of_entry(DIR *directory, const struct dirent *entry) {
    if (entry->d_type == DT_REG || entry->d_type == DT_DIR) {
        return entry->d_type == DT_REG ? OS_FILE : OS_DIRECTORY;
    }
    struct stat status;
    bool found = fstatat(dirfd(directory), entry->d_name, &status, 0) == 0;
    return found ? kind_of(status.st_mode) : OS_MISSING;
}

static bool is_link(DIR *directory, const struct dirent *entry) {
    struct stat status;
    return entry->d_type == DT_LNK ||
           (entry->d_type == DT_UNKNOWN &&
            fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISLNK(status.st_mode));
}

bool os_list_directory(Arena *arena, const char *path, OsEntries *entries) {
    DIR *directory = opendir(path);
    if (!directory) {
        return false;
    }
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) {
            break;
        }
        Str name = str_from(entry->d_name);
        if (!str_is(name, ".") && !str_is(name, "..")) {
            OsEntry found = {str_copy(arena, name), kind_of_entry(directory, entry),
                             is_link(directory, entry)};
            VEC_PUSH(arena, entries, found);
        }
    }
    int reason = errno;
    (void)closedir(directory);
    errno = reason;
    return reason == 0;
}

static char *move_to_arena(Arena *arena, char *found) {
    char *copy = found ? str_copy(arena, str_from(found)) : NULL;
    free(found);
    return copy;
}

char *os_current_directory(Arena *arena) {
    return move_to_arena(arena, getcwd(NULL, 0));
}

char *os_real_path(Arena *arena, const char *path) {
    return move_to_arena(arena, realpath(path, NULL));
}

char *os_make_temporary_directory(Arena *arena) {
    const char *parent = os_environment("TMPDIR");
    return mkdtemp(path_join(arena, parent && parent[0] ? parent : "/tmp", "spvgen-XXXXXX"));
}

static bool is_own_directory(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISDIR(status->st_mode) && status->st_uid == geteuid();
}

char *os_user_cache_directory(Arena *arena, const char *name) {
#ifdef __APPLE__
    static const char in_home[] = "Library/Caches";
#else
    static const char in_home[] = ".cache";
#endif
    struct stat status;
    const char *caches = os_environment("XDG_CACHE_HOME");
    if (!caches || caches[0] != '/') {
        // Under sudo, the home may be that of a user who could not remove what root left there.
        const char *home = os_environment("HOME");
        if (!home || home[0] != '/' || !is_own_directory(home, &status)) {
            return NULL;
        }
        caches = path_join(arena, home, in_home);
    }
    char *path = path_join(arena, caches, name);
    if (mkdir(path, 0700) != 0 && errno == ENOENT && os_make_directories(caches)) {
        (void)mkdir(path, 0700);
    }
    bool is_usable = is_own_directory(path, &status) && access(path, W_OK | X_OK) == 0 &&
                     ((status.st_mode & 077) == 0 || chmod(path, 0700) == 0);
    return is_usable ? path : NULL;
}

OsDirectoryLock *os_lock_directory(const char *path) {
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    while (flock(descriptor, LOCK_EX) != 0) {
        if (errno != EINTR) {
            (void)close_after(descriptor, false);
            return NULL;
        }
    }
    OsDirectoryLock *lock = heap_resize(NULL, sizeof *lock);
    lock->descriptor = descriptor;
    return lock;
}

void os_unlock_directory(OsDirectoryLock *lock) {
    if (lock) {
        (void)close(lock->descriptor);
        free(lock);
    }
}
