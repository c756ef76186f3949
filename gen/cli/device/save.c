#include "cli/device/save.h"

#include "base/os.h"

bool save_file(const char *path, const Str *parts, size_t part_count, Diags *diags) {
    OsFileInfo info = {0};
    bool is_stream = str_starts_with(str_from(path), "/dev/") ||
                     (os_file_info(path, &info) && info.kind == OS_OTHER);
    bool written = is_stream ? os_write_file(path, parts, part_count)
                             : os_replace_file(path, parts, part_count);
    if (!written) {
        diag_error(diags, FILE_LOC(path), "cannot write the file: %s", os_error_text());
    }
    return written;
}
