#include "pipeline/save.h"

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
