#include "base/path.h"

#include <string.h>

#ifdef _WIN32
static const bool windows_paths = true;
#else
static const bool windows_paths = false;
#endif

bool path_is_separator(char c) {
    return c == '/' || (windows_paths && c == '\\');
}

static size_t drive_length(const char *path) {
    bool is_letter = (path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z';
    return windows_paths && is_letter && path[1] == ':' ? 2 : 0;
}

// The length of "/", "C:/", "C:" or the "//" of a network path.
static size_t root_length(const char *path) {
    if (windows_paths && path_is_separator(path[0]) && path_is_separator(path[1])) {
        return 2;
    }
    size_t drive = drive_length(path);
    return drive + path_is_separator(path[drive]);
}

bool path_is_absolute(const char *path) {
    return root_length(path) > 0;
}

const char *path_file_name(const char *path) {
    const char *name = path + drive_length(path);
    for (const char *at = name; *at; at++) {
        if (path_is_separator(*at)) {
            name = at + 1;
        }
    }
    return name;
}

char *path_directory(Arena *arena, const char *path) {
    size_t length = (size_t)(path_file_name(path) - path);
    while (length > root_length(path) && path_is_separator(path[length - 1])) {
        length--;
    }
    return str_copy(arena, (Str){path, length});
}

char *path_join(Arena *arena, const char *directory, const char *name) {
    size_t start = path_is_absolute(name) ? 0 : strlen(directory);
    size_t name_size = strlen(name) + 1;
    char *joined = arena_alloc_uninitialised(arena, start + 1 + name_size);
    memcpy(joined, directory, start); // NOLINT(bugprone-not-null-terminated-result): name follows
    if (start > 0 && !path_is_separator(directory[start - 1])) {
        joined[start++] = '/';
    }
    memcpy(joined + start, name, name_size);
    return joined;
}

char *path_tidy(Arena *arena, const char *path) {
    char *tidy = arena_alloc(arena, strlen(path) + 2);
    size_t root = root_length(path);
    size_t length = 0;
    for (; length < root; length++) {
        tidy[length] = (char)(path_is_separator(path[length]) ? '/' : path[length]);
    }
    for (const char *at = path + root; *at;) {
        size_t part = 0;
        while (at[part] && !path_is_separator(at[part])) {
            part++;
        }
        if (part > 1 || (part == 1 && at[0] != '.')) {
            if (length > root) {
                tidy[length++] = '/';
            }
            memcpy(tidy + length, at, part);
            length += part;
        }
        at += at[part] ? part + 1 : part;
    }
    if (length == 0) {
        tidy[0] = '.';
    }
    return tidy;
}
