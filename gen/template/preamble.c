#include "template/preamble.h"

#include "source/glsl.h"

static size_t count_lines(Str text) {
    size_t count = 0;
    for (Str line; str_next_line(&text, &line);) {
        count++;
    }
    return count;
}

static void add_whole_lines(Buf *out, Str text) {
    buf_add(out, text);
    if (text.len > 0 && !str_ends_with(text, "\n")) {
        buf_add_char(out, '\n');
    }
}

PreambleLines preamble_insert(Arena *arena, Expansion *expansion, const Variant *variant) {
    Str preamble = variant->preamble;
    Str text = expansion->text;
    GlslLexer lexer = {.text = text};
    GlslDirective version;
    size_t split = glsl_find_directive(&lexer, "version", &version) ? lexer.at : 0;
    Buf joined = {0};
    add_whole_lines(&joined, str_slice(text, 0, split));
    add_whole_lines(&joined, preamble);
    buf_add(&joined, str_skip(text, split));

    size_t before = count_lines(str_slice(text, 0, split));
    size_t added = count_lines(preamble);
    uint32_t *lines = ARENA_ARRAY(arena, uint32_t, expansion->line_count + added);
    for (size_t i = 0; i < expansion->line_count; i++) {
        lines[i < before ? i : i + added] = expansion->source_lines[i];
    }
    for (size_t i = 0; i < added; i++) {
        lines[before + i] = before > 0 ? lines[before - 1] : 1;
    }
    expansion->text = buf_finish(&joined, arena);
    expansion->source_lines = lines;
    expansion->line_count += added;
    return (PreambleLines){variant->preamble_origin, (uint32_t)before + 1, (uint32_t)added};
}

bool preamble_locate(PreambleLines preamble, uint32_t line, Loc *loc) {
    if (line < preamble.first || line - preamble.first >= preamble.count) {
        return false;
    }
    uint32_t offset = preamble.origin.column > 0 ? line - preamble.first : 0;
    *loc = (Loc){preamble.origin.path, preamble.origin.line + offset, 0};
    return true;
}
