// The operations that need nothing but the rest of os.h.
#include "base/path.h"
#include "os/os.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

char *os_absolute_path(Arena *arena, const char *path) {
    const char *here = path_is_absolute(path) ? "" : os_current_directory(arena);
    return here ? path_tidy(arena, path_join(arena, here, path)) : NULL;
}

static bool make_unless_present(const char *path) {
    if (os_make_directory(path)) {
        return true;
    }
    int reason = errno;
    OsFileInfo info;
    if (os_file_info(path, &info) && info.kind == OS_DIRECTORY) {
        return true;
    }
    errno = reason == EEXIST ? ENOTDIR : reason;
    return false;
}

bool os_make_directories(const char *path) {
    if (make_unless_present(path)) {
        return true;
    }
    if (errno != ENOENT) {
        return false;
    }
    Arena arena = {0};
    const char *tidy = path_tidy(&arena, path);
    const char *parent = path_directory(&arena, tidy);
    bool made = parent[0] && !str_is(str_from(parent), tidy) && os_make_directories(parent) &&
                make_unless_present(path);
    arena_free(&arena);
    return made;
}

bool os_replace_file(const char *path, const Str *parts, size_t part_count) {
    // Containers that share a directory can have equal process ids, so the clock counts too.
    // The address of a local tells threads apart.
    Arena arena = {0};
    Hash unique = {os_process_id(), os_clock_ns()};
    hash_add_int(&unique, (uintptr_t)&arena);
    const char *temporary = str_format(&arena, "%s.%016" PRIx64 ".tmp", path, unique.low);
    bool replaced = os_write_file(temporary, parts, part_count) && os_rename(temporary, path);
    int reason = errno;
    if (!replaced) {
        (void)os_remove_file(temporary);
    }
    arena_free(&arena);
    errno = reason;
    return replaced;
}

bool os_run(const char *const *arguments, const char *directory, Buf *output, int *status) {
    return os_run_limited(arguments, directory, (OsLimits){0}, output, status);
}

bool os_remove_flat_directory(const char *path) {
    Arena arena = {0};
    OsEntries entries = {0};
    bool listed = os_list_directory(&arena, path, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        (void)os_remove_file(path_join(&arena, path, entries.items[i].name));
    }
    arena_free(&arena);
    return listed && os_remove_directory(path);
}

// Each name is first removed as what it is itself, so that only a real directory is ever entered.
void os_remove_tree(const char *path) {
    if (os_remove_file(path) || os_remove_directory(path) || errno != ENOTEMPTY) {
        return;
    }
    Arena arena = {0};
    OsEntries entries = {0};
    (void)os_list_directory(&arena, path, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        os_remove_tree(str_format(&arena, "%s/%s", path, entries.items[i].name));
    }
    (void)os_remove_directory(path);
    arena_free(&arena);
}

// The last flag holds. It got its present name in make 4.2, and macOS ships 3.81.
Str os_jobserver_address(void) {
    Str address = STR("");
    for (const char *rest = os_environment("MAKEFLAGS"); rest && *rest;) {
        Str word = {rest, strcspn(rest, " ")};
        if (str_starts_with(word, "--jobserver-auth=") ||
            str_starts_with(word, "--jobserver-fds=")) {
            address = str_skip(word, str_find(word, STR("=")) + 1);
        }
        rest += word.len + (rest[word.len] == ' ');
    }
    return address;
}
