// The little that has to be known about GLSL text before it is expanded or compiled.
#include "source/source.h"

#include <string.h>

enum { CONTINUATION_WARNINGS_PER_FILE = 10 };

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static size_t skip_blanks(Str text, size_t at) {
    while (at < text.len && is_blank(text.ptr[at])) {
        at++;
    }
    return at;
}

static size_t skip_past(Str text, size_t at, Str end) {
    size_t found = str_find(str_skip(text, at), end);
    return found == STR_NOT_FOUND ? text.len : at + found + end.len;
}

bool source_has_version(Str text) {
    size_t at = 0;
    while (at < text.len) {
        Str rest = str_skip(text, at);
        if (rest.ptr[0] == '#' &&
            str_starts_with(str_skip(rest, skip_blanks(rest, 1)), "version")) {
            return true;
        }
        if (rest.ptr[0] == '/' && str_starts_with(rest, "/*")) {
            at = skip_past(text, at + 2, STR("*/"));
        } else if ((rest.ptr[0] == '/' && str_starts_with(rest, "//")) ||
                   (rest.ptr[0] == '$' && str_starts_with(rest, "$#"))) {
            at = skip_past(text, at, STR("\n"));
        } else {
            at++;
        }
    }
    return false;
}

// Drawings in comments often end in a backslash, and do no harm.
static bool ends_in_comment(Str text) {
    size_t start = text.len;
    while (start > 0 && text.ptr[start - 1] != '\n') {
        start--;
    }
    Str line = str_trim(str_skip(text, start));
    bool opens_comment = str_starts_with(line, "/*") || str_starts_with(line, "* ");
    return str_contains(line, "//") || (opens_comment && !str_contains(line, "*/"));
}

void source_check_continuations(const char *path, Str text, Diags *diags) {
    size_t at = 0;
    for (int warnings = 0; at < text.len && warnings < CONTINUATION_WARNINGS_PER_FILE;) {
        const char *backslash = memchr(text.ptr + at, '\\', text.len - at);
        if (!backslash) {
            return;
        }
        size_t offset = (size_t)(backslash - text.ptr);
        at = skip_blanks(text, offset + 1);
        if (at > offset + 1 && at < text.len && text.ptr[at] == '\n' &&
            !ends_in_comment(str_slice(text, 0, offset))) {
            diag_warning(diags, "backslash-space", source_locate(path, text, offset),
                         "whitespace after the backslash stops the line continuation; remove the "
                         "trailing spaces");
            warnings++;
        }
    }
}
