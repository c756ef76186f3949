// The lines of an expanded shader that describe it to the registry and to ExecuTorch.
#include "reflect/reflect.h"

#include "source/glsl.h"

typedef struct Scan {
    Arena *arena;
    Metadata *metadata;
    bool for_executorch;
    Loc loc; // of the line being read
    Diags *diags;
} Scan;

static void read_tile_size(Scan *scan, GlslLexer *lexer) {
    Str rest = lexer->text;
    bool valid = true;
    for (size_t axis = 0; valid && axis < 3; axis++) {
        valid = glsl_accept_number(lexer, &scan->metadata->tile_size[axis]) &&
                glsl_accept(lexer, axis < 2 ? "," : ")");
    }
    if (!valid) {
        diag_error(scan->diags, scan->loc,
                   "TILE_SIZE must be three 32-bit decimal numbers, as in (4, 4, 1), not (%.*s",
                   STR_ARG(rest));
    }
}

static bool accept_quoted_word(GlslLexer *lexer, Str *word) {
    GlslLexer ahead = *lexer;
    GlslToken token;
    if (!glsl_accept(&ahead, "'") || !glsl_next_code(&ahead, &token) || token.kind != GLSL_WORD ||
        !glsl_accept(&ahead, "'")) {
        return false;
    }
    *word = token.text;
    *lexer = ahead;
    return true;
}

// ('operation', ['key', ...]). Anything else is an ordinary comment.
static void read_register_for(Scan *scan, GlslLexer *lexer) {
    Str operation;
    Str key;
    if (!glsl_accept(lexer, "(") || !accept_quoted_word(lexer, &operation) ||
        !glsl_accept(lexer, ",") || !glsl_accept(lexer, "[") || !accept_quoted_word(lexer, &key) ||
        !str_contains(lexer->text, "])")) {
        return;
    }
    Metadata *metadata = scan->metadata;
    metadata->operation = str_copy(scan->arena, operation);
    metadata->dispatch_keys = (StringList){0};
    for (bool has_key = true; has_key;) {
        if (scan->for_executorch && !str_is_identifier(key)) {
            diag_error(scan->diags, scan->loc, "REGISTER_FOR key '%.*s' is not a C++ identifier",
                       STR_ARG(key));
        }
        VEC_PUSH(scan->arena, &metadata->dispatch_keys, str_copy(scan->arena, key));
        GlslToken between;
        do {
            has_key = accept_quoted_word(lexer, &key);
        } while (!has_key && glsl_next_code(lexer, &between));
    }
}

// If the line has that start, gives a lexer for the rest.
static bool starts_with(Str line, const char *start, GlslLexer *rest) {
    bool found = str_starts_with(line, start);
    if (found) {
        *rest = (GlslLexer){.text = str_skip(line, str_from(start).len)};
    }
    return found;
}

static void read_line(Scan *scan, Str line) {
    GlslLexer rest;
    if (line.len < 2 || (line.ptr[1] != '*' && line.ptr[1] != '/')) {
        return; // as nearly all lines do
    }
    if (starts_with(line, " * TILE_SIZE = (", &rest)) {
        read_tile_size(scan, &rest);
    } else if (starts_with(line, " * REGISTER_FOR = ", &rest)) {
        read_register_for(scan, &rest);
    } else if (starts_with(line, "// REQUIRED_SUBGROUP_SIZE = ", &rest) &&
               !glsl_accept_number(&rest, &scan->metadata->subgroup_size)) {
        diag_error(scan->diags, scan->loc,
                   "REQUIRED_SUBGROUP_SIZE must be a 32-bit decimal number, not '%.*s'",
                   STR_ARG(rest.text));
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
