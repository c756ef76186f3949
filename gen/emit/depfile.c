// A depfile, in the dialect that GCC writes and that Make, Ninja and CMake all read.
#include "emit/emit.h"

#include "base/os.h"

#include <string.h>

static bool add_path(Buf *out, const char *path, Diags *diags) {
    size_t backslashes = 0;
    for (const char *c = path; *c != 0; c++) {
        // The readers agree on no escape for these, and each would change the rule's meaning.
        if ((unsigned char)*c < ' ' || *c == ';' || *c == '|' || (*c == '\\' && c[1] == 0)) {
            diag_error(diags, FILE_LOC(path),
                       "a depfile cannot hold a path with ';', '|' or a control character, or one "
                       "that ends in a backslash");
            return false;
        }
        bool is_drive = *c == ':' && c == path + 1 && (c[1] == '/' || c[1] == '\\');
        if (*c == ' ' || *c == '#' || (*c == ':' && !is_drive)) {
            for (size_t i = 0; i <= backslashes; i++) {
                buf_add_char(out, '\\');
            }
        } else if (*c == '$') {
            buf_add_char(out, '$');
        }
        backslashes = *c == '\\' ? backslashes + 1 : 0;
        buf_add_char(out, *c);
    }
    return true;
}

static bool is_directory(const char *path) {
    OsFileInfo info;
    return os_file_info(path, &info) && info.kind == OS_DIRECTORY;
}

bool emit_depfile(Buf *out, const char *target, const StringList *inputs, Diags *diags) {
    bool written = add_path(out, target, diags);
    buf_add_char(out, ':');
    // Make reads "target: a=b" as an assignment, and its escape for that confuses the others, so
    // something that seldom changes goes first. Ninja cannot name the root itself.
    if (inputs->count != 0 && strchr(inputs->items[0], '=') != NULL && is_directory("/usr")) {
        buf_add_text(out, " /usr");
    }
    for (size_t i = 0; written && i < inputs->count; i++) {
        buf_add_text(out, " \\\n  ");
        written = add_path(out, inputs->items[i], diags);
        // To Make, "name (text)" is a member of an archive.
        if (str_ends_with(str_from(inputs->items[i]), ")") && is_directory(inputs->items[i])) {
            buf_add_text(out, "/.");
        }
    }
    buf_add_char(out, '\n');
    return written;
}
