#include "source/source.h"

#include "base/path.h"
#include "source/glsl.h"

#include <errno.h>
#include <string.h>

#define UTF8_BOM "\xEF\xBB\xBF"

enum { CONTINUATION_WARNINGS_PER_FILE = 10 };

static const char *find_byte(Str s, char byte) {
    return s.len > 0 ? memchr(s.ptr, byte, s.len) : NULL;
}

Loc source_locate(const char *path, Str text, size_t offset) {
    Loc loc = {path, 1, 1};
    for (size_t i = 0; i < offset && i < text.len; i++) {
        if (text.ptr[i] == '\n') {
            loc.line++;
            loc.column = 1;
        } else {
            loc.column++;
        }
    }
    return loc;
}

// Line ends

static bool has_lone_cr(Str text) {
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\r' &&
            (i + 1 == text.len || (text.ptr[i + 1] != '\r' && text.ptr[i + 1] != '\n'))) {
            return true;
        }
    }
    return false;
}

// CR CR LF is one line end that was converted twice, except in a file that also ends lines with a
// lone CR: there it is such a line and then an empty one.
static Str normalise_line_ends(Arena *arena, Str text) {
    if (!find_byte(text, '\r')) {
        return text;
    }
    bool cr_ends_lines = has_lone_cr(text);
    char *out = arena_alloc_uninitialised(arena, text.len + 1);
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '\r') {
            out[length++] = text.ptr[i];
        } else if (cr_ends_lines && (i + 1 == text.len || text.ptr[i + 1] != '\n')) {
            out[length++] = '\n';
        }
    }
    out[length] = '\0';
    return (Str){out, length};
}

// Encodings

static size_t valid_utf8_length(Str text) {
    size_t at = 0;
    while (at < text.len) {
        uint64_t words[4];
        if (text.len - at >= sizeof words) {
            memcpy(words, text.ptr + at, sizeof words);
            if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U) == 0) {
                at += sizeof words;
                continue;
            }
        }
        uint32_t code_point = 0;
        size_t length =
            (unsigned char)text.ptr[at] < 0x80 ? 1 : utf8_decode(str_skip(text, at), &code_point);
        if (length == 0) {
            break;
        }
        at += length;
    }
    return at;
}

bool source_is_utf8(Str text) {
    return valid_utf8_length(text) == text.len;
}

bool source_check_utf8(const char *path, Str text, Diags *diags) {
    size_t valid = valid_utf8_length(text);
    if (valid < text.len) {
        diag_error(diags, source_locate(path, text, valid),
                   "byte 0x%02X is not valid UTF-8; if the file is in Latin-1 or another legacy "
                   "encoding, save it as UTF-8",
                   (unsigned)(unsigned char)text.ptr[valid]);
    }
    return valid == text.len;
}

bool source_refuse_size(const char *path, Diags *diags) {
    diag_error(diags, (Loc){path, 1, 0}, "the file is larger than the file size limit of %d MiB",
               SOURCE_MAX_MIB);
    return false;
}

bool source_decode_plain(Arena *arena, const char *path, Str bytes, Str *text, Diags *diags) {
    *text = STR("");
    bool big_endian = str_starts_with(bytes, "\xFE\xFF");
    bool is_utf16 = big_endian || str_starts_with(bytes, "\xFF\xFE");
    const char *fault = NULL;
    if (is_utf16 && !os_utf16_to_utf8(arena, bytes, big_endian, &bytes)) {
        fault = errno == EILSEQ ? "half a character; the file is cut short or damaged"
                                : os_error_text();
    }
    while (str_starts_with(bytes, UTF8_BOM)) { // some tools add one on each save
        bytes = str_skip(bytes, sizeof UTF8_BOM - 1);
    }
    bytes = normalise_line_ends(arena, bytes);
    if (fault) {
        diag_error(diags, source_locate(path, bytes, bytes.len), "cannot read the UTF-16 text: %s",
                   fault);
        return false;
    }
    const char *nul = find_byte(bytes, '\0');
    if (nul) {
        diag_error(diags, source_locate(path, bytes, (size_t)(nul - bytes.ptr)),
                   "NUL byte in the text; if the file is in UTF-32, or in UTF-16 without a byte "
                   "order mark, save it as UTF-8");
        return false;
    }
    *text = bytes;
    return true;
}

bool source_decode(Arena *arena, const char *path, Str bytes, Str *text, Diags *diags) {
    if (source_decode_plain(arena, path, bytes, text, diags) &&
        source_check_utf8(path, *text, diags)) {
        return true;
    }
    *text = STR("");
    return false;
}

// What a text tells

bool source_has_version(Str text) {
    GlslDirective directive;
    return glsl_find_directive(&(GlslLexer){.text = text}, "version", &directive);
}

bool source_has_main(Str text) {
    GlslLexer lexer = {.text = str_contains(text, "main") ? text : STR("")};
    for (GlslToken token; glsl_next_code(&lexer, &token);) {
        if (str_is(token.text, "void") && glsl_accept(&lexer, "main") && glsl_accept(&lexer, "(")) {
            return true;
        }
    }
    return false;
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

static spvgen_stage stage_of_pragma(GlslLexer *pragma) {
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
    bool names_stage = glsl_accept(pragma, "shader_stage") && glsl_accept(pragma, "(");
    for (int stage = 0; names_stage && stage < SPVGEN_STAGE_COUNT; stage++) {
        if (glsl_accept(pragma, words[stage])) {
            return (spvgen_stage)stage;
        }
    }
    return SPVGEN_STAGE_COUNT;
}

spvgen_stage source_pragma_stage(Str text) {
    spvgen_stage found = SPVGEN_STAGE_COUNT;
    // The search is quickest for a rare first byte.
    GlslLexer lexer = {.text = str_contains(text, "hader_stage") ? text : STR("")};
    for (GlslDirective directive; glsl_find_directive(&lexer, "pragma", &directive);) {
        spvgen_stage stage = stage_of_pragma(&directive.arguments);
        found = stage < found ? stage : found;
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

void source_check_continuations(const char *path, Str text, Diags *diags) {
    if (!str_contains(text, "\\ ") && !str_contains(text, "\\\t")) {
        return;
    }
    GlslLexer lexer = {.text = text};
    GlslToken previous = {0};
    int warnings = 0;
    for (GlslToken token;
         warnings < CONTINUATION_WARNINGS_PER_FILE && glsl_next_token(&lexer, &token);
         previous = token) {
        // A backslash that does continue its line is no token.
        if (token.kind == GLSL_LINE_END && str_is(previous.text, "\\")) {
            diag_warning(diags, "backslash-space",
                         source_locate(path, text, (size_t)(previous.text.ptr - text.ptr)),
                         "whitespace after the backslash stops the line continuation; remove the "
                         "trailing spaces");
            warnings++;
        }
    }
}

// What a file's name tells

static Str without_ending(Str name, const char *ending) {
    return str_ends_with(name, ending) ? str_slice(name, 0, name.len - strlen(ending)) : name;
}

spvgen_stage source_stage_of_name(const char *path) {
    Str name = without_ending(str_from(path_file_name(path)), ".glsl");
    for (int stage = 0; stage < SPVGEN_STAGE_COUNT; stage++) {
        Str rest = without_ending(name, spvgen_stage_suffix((spvgen_stage)stage));
        if (rest.len < name.len && str_ends_with(rest, ".")) {
            return (spvgen_stage)stage;
        }
    }
    return SPVGEN_STAGE_COUNT;
}

bool source_is_spirv(const char *path) {
    return str_ends_with(str_from(path), ".spv");
}

bool source_is_hlsl_or_slang(const char *path) {
    return str_ends_with(str_from(path), ".hlsl") || str_ends_with(str_from(path), ".slang");
}

static bool is_allowed_in_c(char c) {
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static char *name_for_c(Arena *arena, Str text) {
    char *name = arena_alloc(arena, text.len + 1);
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (is_allowed_in_c(text.ptr[i])) {
            name[length++] = text.ptr[i];
        } else if (i == 0 || is_allowed_in_c(text.ptr[i - 1])) {
            name[length++] = '_';
        }
    }
    return name;
}

char *source_name_from_path(Arena *arena, const char *path) {
    return name_for_c(arena,
                      without_ending(str_from(path), source_is_spirv(path) ? ".spv" : ".glsl"));
}

char *source_header_name(Arena *arena, const char *path) {
    return name_for_c(arena, str_from(path));
}

Str source_fold_case(Arena *arena, Str name) {
    char *lower = str_copy(arena, name);
    for (size_t i = 0; i < name.len; i++) {
        if (lower[i] >= 'A' && lower[i] <= 'Z') {
            lower[i] = (char)(lower[i] - 'A' + 'a');
        }
    }
    return (Str){lower, name.len};
}
