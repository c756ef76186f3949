#include "pipeline/stamp.h"

#include "os/os.h"
#include "pipeline/save.h"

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
