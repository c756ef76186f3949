// The lines of an expanded shader that describe it to the registry and to ExecuTorch.
#include "reflect/reflect.h"

#include <pcre2.h>
#include <string.h>

#define EXPLICIT_TYPES "GL_EXT_shader_explicit_arithmetic_types_"

static const struct {
    const char *name;
    const char *extension;
    uint64_t features; // those that the flag stands for
} flags[FLAG_COUNT] = {
    {"requires_shader_int16", EXPLICIT_TYPES "int16",
     SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_SHADER_INT16)},
    {"requires_16bit_storage", "GL_EXT_shader_16bit_storage",
     SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_STORAGE_BUFFER_16BIT_ACCESS) |
         SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_UNIFORM_AND_STORAGE_BUFFER_16BIT_ACCESS) |
         SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_STORAGE_PUSH_CONSTANT_16)},
    {"requires_8bit_storage", "GL_EXT_shader_8bit_storage",
     SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_STORAGE_BUFFER_8BIT_ACCESS) |
         SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_UNIFORM_AND_STORAGE_BUFFER_8BIT_ACCESS) |
         SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_STORAGE_PUSH_CONSTANT_8)},
    {"requires_integer_dot_product", "GL_EXT_integer_dot_product",
     SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_SHADER_INTEGER_DOT_PRODUCT)},
    {"requires_shader_int64", EXPLICIT_TYPES "int64",
     SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_SHADER_INT64)},
    {"requires_shader_float64", EXPLICIT_TYPES "float64",
     SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_SHADER_FLOAT64)},
};

const char *executorch_flag_name(ExecutorchFlag flag) {
    return flags[flag].name;
}

const char *executorch_flag_extension(ExecutorchFlag flag) {
    return flags[flag].extension;
}

unsigned metadata_missed_flags(const Metadata *metadata, const Reflection *reflection) {
    unsigned needed = 0;
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++) {
        if ((reflection->features & flags[flag].features) != 0) {
            needed |= 1U << flag;
        }
    }
    return needed & ~metadata->flags;
}

typedef struct Scan {
    Arena *arena;
    Metadata *metadata;
    bool for_executorch;
    Loc loc; // of the line being read
    Diags *diags;
} Scan;

static bool is_word_char(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static void skip_blanks(Str *rest) {
    while (rest->len != 0 && (rest->ptr[0] == ' ' || rest->ptr[0] == '\t')) {
        rest->ptr++;
        rest->len--;
    }
}

static bool accept(Str *rest, Str text) {
    if (rest->len < text.len || memcmp(rest->ptr, text.ptr, text.len) != 0) {
        return false;
    }
    rest->ptr += text.len;
    rest->len -= text.len;
    return true;
}

static bool accept_token(Str *rest, Str text) {
    skip_blanks(rest);
    return accept(rest, text);
}

static Str take_word(Str *rest) {
    Str word = {rest->ptr, 0};
    while (word.len < rest->len && is_word_char(word.ptr[word.len])) {
        word.len++;
    }
    rest->ptr += word.len;
    rest->len -= word.len;
    return word;
}

// Reads the digits that `text` starts with. False if there are none, or too many for 32 bits.
static bool parse_number(Str text, uint32_t *number) {
    uint64_t value = 0;
    size_t i = 0;
    for (; i < text.len && text.ptr[i] >= '0' && text.ptr[i] <= '9' && value <= UINT32_MAX; i++) {
        value = value * 10 + (uint64_t)(text.ptr[i] - '0');
    }
    *number = (uint32_t)value;
    return i != 0 && value <= UINT32_MAX;
}

// Only the few lines that begin like a metadata comment get here, so patterns are not kept.
static bool match(const char *pattern, Str text, Str *groups, size_t group_count) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_ANCHORED,
                                     &error, &offset, NULL);
    pcre2_match_data *data = pcre2_match_data_create((uint32_t)group_count + 1, NULL);
    bool found = code != NULL && data != NULL &&
                 pcre2_match(code, (PCRE2_SPTR)text.ptr, text.len, 0, 0, data, NULL) > 0;
    for (size_t i = 1; found && i <= group_count; i++) {
        const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(data);
        groups[i - 1] = str_slice(text, spans[2 * i], spans[2 * i + 1]);
    }
    pcre2_match_data_free(data);
    pcre2_code_free(code);
    return found;
}

static void read_tile_size(Scan *scan, Str rest) {
    Str numbers[3];
    bool valid = match("\\s*(\\d+)\\s*,\\s*(\\d+)\\s*,\\s*(\\d+)\\s*\\)", rest, numbers, 3);
    for (size_t axis = 0; valid && axis < 3; axis++) {
        valid = parse_number(numbers[axis], &scan->metadata->tile_size[axis]);
    }
    if (!valid) {
        diag_error(scan->diags, scan->loc,
                   "TILE_SIZE must be three 32-bit decimal numbers, as in (4, 4, 1), not (%.*s",
                   STR_ARG(rest));
    }
}

static void read_register_for(Scan *scan, Str rest) {
    if (!match("\\('\\w+'\\s*,\\s*\\['\\w+'.*\\]\\)", rest, NULL, 0)) {
        return;
    }
    Metadata *metadata = scan->metadata;
    metadata->operation = NULL;
    metadata->dispatch_keys = (StringList){0};
    while (rest.len != 0) {
        if (!accept(&rest, STR("'"))) {
            rest = str_skip(rest, 1);
            continue;
        }
        Str word = take_word(&rest);
        if (word.len == 0 || !accept(&rest, STR("'"))) {
            continue;
        }
        if (metadata->operation == NULL) {
            metadata->operation = str_copy(scan->arena, word);
        } else if (scan->for_executorch && !str_is_identifier(word)) {
            diag_error(scan->diags, scan->loc, "REGISTER_FOR key '%.*s' is not a C++ identifier",
                       STR_ARG(word));
        } else {
            VEC_PUSH(scan->arena, &metadata->dispatch_keys, str_copy(scan->arena, word));
        }
    }
}

static void read_extension(Scan *scan, Str line, Str rest) {
    if (take_word(&rest).len == 0 || !accept_token(&rest, STR(":")) ||
        !accept_token(&rest, STR("require"))) {
        return;
    }
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++) {
        if (str_contains(line, flags[flag].extension)) {
            scan->metadata->flags |= 1U << flag;
        }
    }
}

// Whether `word` ends in the stem and 1D, 2D or 3D, or is any other GLSL type with that stem.
static bool has_type_stem(Str word, Str stem) {
    static const char *const shapes[] = {
        "",       "Shadow",    "1DArray",    "2DArray",      "1DShadow",       "2DShadow",
        "2DRect", "2DMS",      "2DMSArray",  "Cube",         "1DArrayShadow",  "2DArrayShadow",
        "Buffer", "CubeArray", "CubeShadow", "2DRectShadow", "CubeArrayShadow"};
    static const char *const prefixes[] = {"", "i", "u", "i64", "u64", "f16"};
    if (word.len >= stem.len + 2 && word.ptr[word.len - 1] == 'D' &&
        word.ptr[word.len - 2] >= '1' && word.ptr[word.len - 2] <= '3' &&
        str_equal(str_slice(word, word.len - 2 - stem.len, word.len - 2), stem)) {
        return true;
    }
    size_t at = str_find(word, stem);
    if (at == STR_NOT_FOUND) {
        return false;
    }
    bool has_prefix = false;
    bool has_shape = false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        has_prefix |= str_is(str_slice(word, 0, at), prefixes[i]);
    }
    // A bare `sampler` is a type, but a bare `image` is somebody's name.
    for (size_t i = str_is(stem, "sampler") ? 0 : 2; i < COUNT_OF(shapes); i++) {
        has_shape |= str_is(str_skip(word, at + stem.len), shapes[i]);
    }
    return has_prefix && has_shape;
}

// Moves to the next word outside comments. False at the end of the line.
static bool next_word(Str *rest, Str *word) {
    while (rest->len != 0 && !is_word_char(rest->ptr[0])) {
        if (accept(rest, STR("//"))) {
            return false;
        }
        if (accept(rest, STR("/*"))) {
            size_t end = str_find(*rest, STR("*/"));
            *rest = str_skip(*rest, end == STR_NOT_FOUND ? rest->len : end + 2);
        } else {
            rest->ptr++;
            rest->len--;
        }
    }
    *word = take_word(rest);
    return word->len != 0;
}

static void read_descriptor(Scan *scan, Str rest) {
    static const spvgen_binding_type by_precedence[] = {
        SPVGEN_BINDING_STORAGE_IMAGE, SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER,
        SPVGEN_BINDING_STORAGE_BUFFER, SPVGEN_BINDING_UNIFORM_BUFFER};
    bool fits[COUNT_OF(by_precedence)] = {false};
    for (Str word; next_word(&rest, &word);) {
        if (memchr(word.ptr, 'a', word.len) != NULL) { // as both stems have
            fits[0] |= has_type_stem(word, STR("image"));
            fits[1] |= has_type_stem(word, STR("sampler"));
        }
        fits[2] |= str_equal(word, STR("buffer"));
        fits[3] |= str_equal(word, STR("uniform"));
    }
    for (size_t i = 0; i < COUNT_OF(by_precedence); i++) {
        if (fits[i]) {
            VEC_PUSH(scan->arena, &scan->metadata->descriptors, by_precedence[i]);
            return;
        }
    }
    diag_error(scan->diags, scan->loc,
               "spv.cpp needs the descriptor's type on its 'layout(set' line: "
               "an image or sampler type, 'buffer' or 'uniform'");
}

static void read_line(Scan *scan, Str line) {
    Str rest = line;
    if (accept(&rest, STR(" * TILE_SIZE = ("))) {
        read_tile_size(scan, rest);
    } else if (accept(&rest, STR(" * REGISTER_FOR = "))) {
        read_register_for(scan, rest);
    } else if (accept(&rest, STR("// REQUIRED_SUBGROUP_SIZE = "))) {
        if (!parse_number(rest, &scan->metadata->subgroup_size)) {
            diag_error(scan->diags, scan->loc,
                       "REQUIRED_SUBGROUP_SIZE must be a 32-bit decimal number, not '%.*s'",
                       STR_ARG(rest));
        }
    } else if (accept(&rest, STR("#extension "))) {
        read_extension(scan, line, rest);
    } else if (scan->for_executorch && accept_token(&rest, STR("layout")) &&
               accept_token(&rest, STR("(")) && accept_token(&rest, STR("set"))) {
        read_descriptor(scan, rest);
    }
}

const Metadata *metadata_scan(Arena *arena, const Variant *variant, const Expansion *expansion,
                              bool for_executorch, Diags *diags) {
    Metadata *metadata = ARENA_NEW(arena, Metadata);
    *metadata = (Metadata){.tile_size = {1, 1, 1}, .subgroup_size = variant->subgroup_size};
    Scan scan = {arena, metadata, for_executorch, FILE_LOC(variant->source->path), diags};
    size_t errors_before = diags->error_count;
    Str rest = expansion->text;
    Str line;
    for (size_t index = 0; str_next_line(&rest, &line); index++) {
        bool is_mapped = expansion->source_lines != NULL && index < expansion->line_count;
        scan.loc.line = is_mapped ? expansion->source_lines[index] : (uint32_t)index + 1;
        read_line(&scan, line);
    }
    return diags->error_count == errors_before ? metadata : NULL;
}
