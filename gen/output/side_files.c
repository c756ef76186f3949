#include "output/side_files.h"

#include "base/path.h"
#include "os/os.h"

bool names_a_stream(const char *path) {
    // /dev/stdout is a link, and looks like a plain file when the output is sent to one.
    Str name = str_from(path);
    OsFileInfo info;
    return (str_starts_with(name, "/dev/") && !str_starts_with(name, "/dev/shm/")) ||
           (os_file_info(path, &info) && info.kind == OS_OTHER);
}

static bool report(bool written, const char *path, Diags *diags) {
    if (!written) {
        diag_error(diags, FILE_LOC(path), "cannot write it: %s", os_error_text());
    }
    return written;
}

bool save_file(const char *path, const Str *parts, size_t part_count, Diags *diags) {
    return report(names_a_stream(path) ? os_write_file(path, parts, part_count)
                                       : os_replace_file(path, parts, part_count),
                  path, diags);
}

bool write_side_file(const char *path, Str text, Diags *diags) {
    Arena arena = {0};
    const char *directory = path_directory(&arena, path);
    bool written = report(!directory[0] || os_make_directories(directory), path, diags) &&
                   save_file(path, &text, 1, diags);
    arena_free(&arena);
    return written;
}

static bool is_same_place(Arena *arena, const char *a, const char *b) {
    a = os_absolute_path(arena, a);
    b = os_absolute_path(arena, b);
    return a && b && str_is(str_from(a), b) && !names_a_stream(a);
}

bool side_files_check(const char *paths[SIDE_FILE_COUNT], ReadFiles *inputs, const Output *output,
                      Diags *diags) {
    static const char *const flags[SIDE_FILE_COUNT] = {"--stamp", "--depfile", "--trace"};
    size_t earlier_errors = diags->error_count;
    for (size_t i = 0; i < SIDE_FILE_COUNT; i++) {
        // A stamp that has contents is only touched, so it can be the depfile too.
        for (size_t k = SIDE_DEPFILE; k < i && paths[i]; k++) {
            if (paths[k] && is_same_place(&inputs->arena, paths[i], paths[k])) {
                diag_error(diags, FILE_LOC(paths[i]), "%s and %s name one file", flags[k],
                           flags[i]);
                paths[i] = NULL;
            }
        }
        if (paths[i] && !ownership_allows_side_file(paths[i], flags[i], inputs, output, diags)) {
            paths[i] = NULL;
        }
    }
    return diags->error_count == earlier_errors;
}

// The stamp

static const char *pending_path(Arena *arena, const char *path) {
    return str_format(arena, "%s.pending", path);
}

// Our stamps are empty. Anything else is somebody's data, even if this run never came to read it.
static bool has_contents(const char *path) {
    OsFileInfo info;
    return os_file_info(path, &info) && info.kind == OS_FILE && info.size > 0;
}

bool stamp_prepare(const char *path, Diags *diags) {
    if (!path) {
        return true;
    }
    Arena arena = {0};
    const char *pending = pending_path(&arena, path);
    bool prepared = false;
    if (names_a_stream(path)) {
        diag_error(diags, FILE_LOC(path), "the stamp cannot be a pipe or a device");
    } else if (has_contents(pending)) {
        diag_error(diags, FILE_LOC(pending), "--stamp would replace this file");
    } else {
        prepared = write_side_file(pending, STR(""), diags);
    }
    arena_free(&arena);
    return prepared;
}

static void remove_if_empty(const char *path) {
    if (!has_contents(path)) {
        (void)os_remove_file(path);
    }
}

bool stamp_settle(const char *path, bool succeeded, bool is_ours, Diags *diags) {
    if (!path || names_a_stream(path)) {
        return succeeded;
    }
    Arena arena = {0};
    const char *pending = pending_path(&arena, path);
    if (succeeded && !(has_contents(path) ? os_touch(path) : os_rename(pending, path))) {
        diag_error(diags, FILE_LOC(path), "cannot write it: %s", os_error_text());
        succeeded = false;
    }
    // Were the stamp left after a failure, nothing would rerun once the faulty edit is taken back
    // with its old time, or the faulty file deleted.
    if (!succeeded && is_ours) {
        remove_if_empty(path);
    }
    remove_if_empty(pending);
    arena_free(&arena);
    return succeeded;
}
