// The lines of an expanded shader that describe it to the registry and to ExecuTorch.
#include "reflect/reflect.h"

#include <pcre2.h>
#include <string.h>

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

static bool accept(Str *rest, Str text) {
    if (rest->len < text.len || memcmp(rest->ptr, text.ptr, text.len) != 0) {
        return false;
    }
    rest->ptr += text.len;
    rest->len -= text.len;
    return true;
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
