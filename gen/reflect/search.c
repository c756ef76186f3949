#include "reflect/search.h"

#include "source/glsl.h"

#include <stdlib.h>

typedef VEC(uint32_t) LineNumbers; // rising

struct WordIndex {
    const char *path;
    Expansion expansion;
    Map lines_by_word;
};

const WordIndex *word_index_create(Arena *arena, const char *path, const Expansion *expansion) {
    WordIndex *index = ARENA_NEW(arena, WordIndex);
    *index = (WordIndex){.path = path, .expansion = *expansion};
    GlslLexer lexer = {.text = expansion->text};
    for (GlslToken token; glsl_next_code(&lexer, &token);) {
        if (token.kind != GLSL_WORD) {
            continue;
        }
        LineNumbers *lines = map_get(&index->lines_by_word, token.text);
        if (!lines) {
            lines = ARENA_NEW(arena, LineNumbers);
            map_put(arena, &index->lines_by_word, token.text, lines);
        }
        VEC_PUSH(arena, lines, glsl_line(&lexer, token.text));
    }
    return index;
}

static int compare_numbers(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

Loc word_index_search(const WordIndex *index, Search search) {
    const LineNumbers *lines = map_get(&index->lines_by_word, str_from(search.word));
    const LineNumbers *others =
        search.other_word ? map_get(&index->lines_by_word, str_from(search.other_word)) : lines;
    const Expansion *expansion = &index->expansion;
    for (size_t i = 0; lines && others && i < lines->count; i++) {
        uint32_t line = lines->items[i];
        if (bsearch(&line, others->items, others->count, sizeof line, compare_numbers)) {
            bool is_mapped = expansion->source_lines && line <= expansion->line_count;
            return (Loc){index->path, is_mapped ? expansion->source_lines[line - 1] : line, 0};
        }
    }
    return NO_LOC;
}

Loc search_declaration(const char *path, const Expansion *expansion, Search search) {
    Arena arena = {0};
    Loc loc = word_index_search(word_index_create(&arena, path, expansion), search);
    arena_free(&arena);
    return loc;
}

const char *declared_name(const SpirvModule *module, uint32_t variable, const SpirvType *type) {
    const char *name = module_name(module, operand(type->declaration, 1));
    return name[0] != 0 ? name : module_name(module, variable);
}
