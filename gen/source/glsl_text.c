// The little that has to be known about GLSL text before it is expanded or compiled.
#include "base/path.h"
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

// The offset of the next #<name> from `at` on that stands outside comments, or STR_NOT_FOUND.
static size_t find_directive(Str text, size_t at, const char *name) {
    if (!str_contains(str_skip(text, at), name)) { // far quicker than the scan, for most headers
        return STR_NOT_FOUND;
    }
    while (at < text.len) {
        Str rest = str_skip(text, at);
        if (rest.ptr[0] == '#' && str_starts_with(str_skip(rest, skip_blanks(rest, 1)), name)) {
            return at;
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
    return STR_NOT_FOUND;
}

size_t source_find_version(Str text) {
    return find_directive(text, 0, "version");
}

bool source_has_version(Str text) {
    return source_find_version(text) != STR_NOT_FOUND;
}

bool source_has_template_syntax(Str text) {
    if (!str_contains(text, "$")) {
        return false;
    }
    for (Str line; str_next_line(&text, &line);) {
        if (str_starts_with(str_trim(line), "$") || str_contains(line, "${")) {
            return true;
        }
    }
    return false;
}

static Str skip_blanks_and_comments(Str text) {
    for (text = str_trim(text); str_starts_with(text, "/*");) {
        text = str_trim(str_skip(text, skip_past(text, 2, STR("*/"))));
    }
    return text;
}

// Takes `word`, and the blanks and comments before it, from the start of `line`.
static bool take_word(Str *line, const char *word) {
    Str rest = skip_blanks_and_comments(*line);
    if (!str_starts_with(rest, word)) {
        return false;
    }
    *line = str_skip(rest, strlen(word));
    return true;
}

bool source_parse_include(Str line, Str *requested, bool *quoted) {
    if (!take_word(&line, "#") || !take_word(&line, "include")) {
        return false;
    }
    *quoted = take_word(&line, "\"");
    if (!*quoted && !take_word(&line, "<")) {
        return false;
    }
    size_t end = str_find(line, *quoted ? STR("\"") : STR(">"));
    *requested = str_slice(line, 0, end != STR_NOT_FOUND ? end : 0);
    return requested->len > 0;
}

void source_collect_included_names(Arena *arena, Str text, Map *names) {
    for (Str line; str_next_line(&text, &line);) {
        Str requested;
        bool quoted;
        if (source_parse_include(line, &requested, &quoted)) {
            const char *name = path_file_name(str_copy(arena, requested));
            map_put(arena, names, str_from(name), name);
        }
    }
}

static spvgen_stage stage_of_pragma_line(Str line) {
    // glslc's words, which are not Vulkan's.
    static const char *const words[SPVGEN_STAGE_COUNT] = {
        [SPVGEN_STAGE_COMPUTE] = "compute",
        [SPVGEN_STAGE_VERTEX] = "vertex",
        [SPVGEN_STAGE_TESSELLATION_CONTROL] = "tesscontrol",
        [SPVGEN_STAGE_TESSELLATION_EVALUATION] = "tesseval",
        [SPVGEN_STAGE_GEOMETRY] = "geometry",
        [SPVGEN_STAGE_FRAGMENT] = "fragment",
        [SPVGEN_STAGE_TASK] = "task",
        [SPVGEN_STAGE_MESH] = "mesh",
        [SPVGEN_STAGE_RAY_GENERATION] = "raygen",
        [SPVGEN_STAGE_INTERSECTION] = "intersect",
        [SPVGEN_STAGE_ANY_HIT] = "anyhit",
        [SPVGEN_STAGE_CLOSEST_HIT] = "closest",
        [SPVGEN_STAGE_MISS] = "miss",
        [SPVGEN_STAGE_CALLABLE] = "callable",
    };
    bool names_stage = take_word(&line, "#") && take_word(&line, "pragma") &&
                       take_word(&line, "shader_stage") && take_word(&line, "(");
    for (int stage = 0; names_stage && stage < SPVGEN_STAGE_COUNT; stage++) {
        if (take_word(&line, words[stage])) {
            return (spvgen_stage)stage;
        }
    }
    return SPVGEN_STAGE_COUNT;
}

spvgen_stage source_pragma_stage(Str text) {
    spvgen_stage found = SPVGEN_STAGE_COUNT;
    size_t at = str_contains(text, "shader_stage") ? 0 : text.len;
    while ((at = find_directive(text, at, "pragma")) != STR_NOT_FOUND) {
        size_t end = skip_past(text, at, STR("\n"));
        spvgen_stage stage = stage_of_pragma_line(str_slice(text, at, end));
        found = stage < found ? stage : found;
        at = end;
    }
    return found;
}

bool source_looks_like_hlsl(Str text) {
    static const char *const words[] = {"[numthreads(", "[shader(\"", "[[vk::", ": SV_", ":SV_"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (str_contains(text, words[i])) {
            return !source_has_version(text);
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
