#include "reflect/search.h"

#include "base/map.h"

static bool is_identifier_byte(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

size_t find_word(Str text, Str word) {
    for (size_t from = 0; word.len;) {
        size_t offset = str_find(str_skip(text, from), word);
        if (offset == STR_NOT_FOUND) {
            break;
        }
        size_t start = from + offset;
        size_t end = start + word.len;
        if ((start == 0 || !is_identifier_byte(text.ptr[start - 1])) &&
            (end == text.len || !is_identifier_byte(text.ptr[end]))) {
            return start;
        }
        from = start + 1;
    }
    return STR_NOT_FOUND;
}

static Str without_comment(Str line) {
    Str trimmed = str_trim(line);
    if (str_starts_with(trimmed, "*") || str_starts_with(trimmed, "/*")) {
        return STR("");
    }
    size_t comment = str_find(line, STR("//"));
    return comment == STR_NOT_FOUND ? line : str_slice(line, 0, comment);
}

typedef struct CodeLine {
    Str code;
    Loc loc;
} CodeLine;
typedef VEC(const CodeLine *) CodeLines;

struct WordIndex {
    Map lines_by_word;
};

static void index_line(Arena *arena, WordIndex *index, const CodeLine *line) {
    for (size_t start = 0, end = 0; start < line->code.len; start = ++end) {
        while (end < line->code.len && is_identifier_byte(line->code.ptr[end])) {
            end++;
        }
        Str word = str_slice(line->code, start, end);
        if (word.len == 0) {
            continue;
        }
        CodeLines *lines = map_get(&index->lines_by_word, word);
        if (!lines) {
            lines = ARENA_NEW(arena, CodeLines);
            map_put(arena, &index->lines_by_word, word, lines);
        }
        if (lines->count == 0 || lines->items[lines->count - 1] != line) {
            VEC_PUSH(arena, lines, line);
        }
    }
}

const WordIndex *word_index_create(Arena *arena, const char *path, const Expansion *expansion) {
    WordIndex *index = ARENA_NEW(arena, WordIndex);
    Str rest = expansion->text;
    Str text;
    for (uint32_t i = 0; str_next_line(&rest, &text); i++) {
        bool is_mapped = expansion->source_lines && i < expansion->line_count;
        CodeLine *line = ARENA_NEW(arena, CodeLine);
        *line = (CodeLine){without_comment(text),
                           {path, is_mapped ? expansion->source_lines[i] : i + 1, 0}};
        index_line(arena, index, line);
    }
    return index;
}

Loc word_index_search(const WordIndex *index, Search search) {
    const CodeLines *lines = map_get(&index->lines_by_word, str_from(search.word));
    for (size_t i = 0; lines && i < lines->count; i++) {
        if (!search.other_word ||
            find_word(lines->items[i]->code, str_from(search.other_word)) != STR_NOT_FOUND) {
            return lines->items[i]->loc;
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
