#ifndef _WIN32
// NOLINTNEXTLINE(bugprone-reserved-identifier): how a C11 file asks for POSIX
#define _POSIX_C_SOURCE 200809L
#endif

#include "os.h"

#include "util.h"

#include <errno.h>
#include <stdio.h>

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static SRWLOCK lock = SRWLOCK_INIT;

void spvk_lock(void) {
    AcquireSRWLockExclusive(&lock);
}

void spvk_unlock(void) {
    ReleaseSRWLockExclusive(&lock);
}

static wchar_t *widen(const char *path) {
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    wchar_t *wide = length > 0 ? calloc((size_t)length, sizeof *wide) : NULL;
    if (wide == NULL) {
        errno = length > 0 ? ENOMEM : EILSEQ;
        return NULL;
    }
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, length);
    return wide;
}

static FILE *open_file(const char *path, bool writing) {
    wchar_t *wide = widen(path);
    FILE *file = wide != NULL ? _wfopen(wide, writing ? L"wb" : L"rb") : NULL;
    free(wide);
    return file;
}

static bool replace_file(const char *from, const char *to) {
    wchar_t *wide_from = widen(from);
    wchar_t *wide_to = widen(to);
    bool moved = wide_from != NULL && wide_to != NULL &&
                 MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING);
    free(wide_from);
    free(wide_to);
    errno = moved ? 0 : EACCES;
    return moved;
}

static void remove_file(const char *path) {
    wchar_t *wide = widen(path);
    if (wide != NULL) {
        DeleteFileW(wide);
    }
    free(wide);
}

static uint64_t process_id(void) {
    return GetCurrentProcessId();
}

static bool is_special(const char *path) {
    return spvk_equal_ignoring_case(path, "nul") || spvk_equal_ignoring_case(path, "con");
}

#else

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void spvk_lock(void) {
    pthread_mutex_lock(&lock);
}

void spvk_unlock(void) {
    pthread_mutex_unlock(&lock);
}

static FILE *open_file(const char *path, bool writing) {
    return fopen(path, writing ? "wb" : "rb");
}

static bool replace_file(const char *from, const char *to) {
    return rename(from, to) == 0;
}

static void remove_file(const char *path) {
    (void)remove(path);
}

static uint64_t process_id(void) {
    return (uint64_t)getpid();
}

// A link, pipe or device is written through: replacing it would destroy it.
static bool is_special(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

#endif

unsigned char *spvk_read_file(const char *path, size_t *size) {
    FILE *file = open_file(path, false);
    if (file == NULL) {
        return NULL;
    }
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    bool plausible = length > 0 && length < INT32_MAX && fseek(file, 0, SEEK_SET) == 0;
    unsigned char *data = plausible ? malloc((size_t)length) : NULL;
    *size = data != NULL ? fread(data, 1, (size_t)length, file) : 0;
    (void)fclose(file);
    return data;
}

static bool write_whole(const char *path, const void *data, size_t size) {
    FILE *file = open_file(path, true);
    if (file == NULL) {
        return false;
    }
    bool written = fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

bool spvk_write_file(const char *path, const void *data, size_t size, spvgen_error *error) {
    if (is_special(path)) {
        return write_whole(path, data, size) ||
               FAIL(error, FILE, "cannot write %s: %s", path, strerror(errno));
    }
    // The address of the data tells this write from any other in the process.
    Text temporary = {0};
    spvk_append(&temporary, "%s.%" PRIu64 "-%" PRIxPTR ".tmp", path, process_id(), (uintptr_t)data);
    if (temporary.failed) {
        return FAIL(error, OUT_OF_MEMORY, "out of host memory");
    }
    bool written = write_whole(temporary.data, data, size) && replace_file(temporary.data, path);
    if (!written) {
        spvk_report(error, SPVGEN_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
        remove_file(temporary.data);
    }
    free(temporary.data);
    return written;
}
