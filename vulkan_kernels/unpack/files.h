// Reading files by their UTF-8 paths, for each of the libraries that ship to the device.
#ifndef SPVGEN_UNPACK_FILES_H
#define SPVGEN_UNPACK_FILES_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static inline wchar_t *widen(const char *path) {
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    wchar_t *wide = length > 0 ? calloc((size_t)length, sizeof *wide) : NULL;
    if (wide == NULL) {
        errno = length > 0 ? ENOMEM : EILSEQ;
        return NULL;
    }
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, length);
    return wide;
}

static inline FILE *open_file(const char *path, bool writing) {
    wchar_t *wide = widen(path);
    FILE *file = wide != NULL ? _wfopen(wide, writing ? L"wb" : L"rb") : NULL;
    free(wide);
    return file;
}

#else

static inline FILE *open_file(const char *path, bool writing) {
    return fopen(path, writing ? "wb" : "rb");
}

#endif

// Returns memory to free, with a zero byte after the content, or NULL with errno set.
static inline unsigned char *read_whole_file(const char *path, size_t *size) {
    FILE *file = open_file(path, false);
    if (file == NULL) {
        return NULL;
    }
    unsigned char *data = NULL;
    int failure = 0;
    *size = 0;
    for (size_t capacity = 1 << 16; data == NULL || !feof(file); capacity *= 2) {
        unsigned char *grown = capacity <= INT32_MAX ? realloc(data, capacity + 1) : NULL;
        if (grown != NULL) {
            data = grown;
            *size += fread(data + *size, 1, capacity - *size, file);
            data[*size] = '\0';
        }
        if (grown == NULL || ferror(file)) {
            failure = grown == NULL ? ENOMEM : errno;
            free(data);
            data = NULL;
            break;
        }
    }
    (void)fclose(file);
    errno = failure;
    return data;
}

#endif
