// A depfile, in the dialect that GCC writes and that Make, Ninja and CMake all read.
#include "emit/emit.h"

#include "os/os.h"

#include <string.h>

// The readers agree on no escape for these characters, and each would change the rule's meaning.
static bool can_be_written(const char *path) {
    for (const char *c = path; *c != 0; c++) {
        if ((unsigned char)*c < ' ' || *c == ';' || *c == '|' || (*c == '\\' && c[1] == 0)) {
            return false;
        }
    }
    return true;
}

static void add_path(Buf *out, const char *path) {
    size_t backslashes = 0;
    for (const char *c = path; *c != 0; c++) {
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
}

static bool is_directory(const char *path) {
    OsFileInfo info;
    return os_file_info(path, &info) && info.kind == OS_DIRECTORY;
}

// A rule with nothing in it lets Make go on once the file is deleted. The readers differ even more
// over targets than over inputs, so a path with any doubtful character gets none.
static void add_empty_rule(Buf *out, const char *path) {
    const char *colon = strrchr(path, ':');
    if (strpbrk(path, "!\"#$%&'()*<=>?[\\]^`{}") == NULL && (colon == NULL || colon == path + 1)) {
        add_path(out, path);
        buf_add_text(out, ":\n");
    }
}

bool emit_depfile(Buf *out, const char *target, const StringList *inputs, Diags *diags) {
    if (!can_be_written(target)) {
        diag_error(diags, FILE_LOC(target),
                   "a depfile's target cannot hold ';', '|' or a control character, or end in a "
                   "backslash");
        return false;
    }
    add_path(out, target);
    buf_add_char(out, ':');
    // Make reads "target: a=b" as an assignment, and its escape for that confuses the others, so
    // something that seldom changes goes first. Ninja cannot name the root itself.
    if (inputs->count != 0 && strchr(inputs->items[0], '=') != NULL && is_directory("/usr")) {
        buf_add_text(out, " /usr");
    }
    Buf empty_rules = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = can_be_written(inputs->items[i]) ? inputs->items[i] : DEPFILE_ALWAYS;
        buf_add_text(out, " \\\n  ");
        add_path(out, path);
        // To Make, "name (text)" is a member of an archive.
        if (str_ends_with(str_from(path), ")") && is_directory(path)) {
            buf_add_text(out, "/.");
        }
        add_empty_rule(&empty_rules, path);
    }
    buf_add_char(out, '\n');
    buf_add(out, buf_str(&empty_rules));
    buf_free(&empty_rules);
    return true;
}
