#include "cli/excerpt.h"

enum {
    TAB_WIDTH = 4,
    MAX_SHOWN_BYTES = 200, // of a longer line, the part around the caret is shown
};

typedef VEC(Str) Lines;

static const Lines *lines_of(QuotedFiles *files, const char *path) {
    Lines *lines = map_get(&files->by_path, str_from(path));
    if (lines) {
        return lines;
    }
    lines = ARENA_NEW(&files->arena, Lines);
    map_put(&files->arena, &files->by_path, str_from(str_copy(&files->arena, str_from(path))),
            lines);
    const StoredFile *file = files->sources ? source_store_find(files->sources, path) : NULL;
    SourceStore others; // for a file that is no source, such as a manifest
    source_store_open(&others);
    Str text = (file ? file : source_store_read(&others, path))->text;
    text.ptr = str_copy(&files->arena, text);
    source_store_close(&others);
    for (Str line; str_next_line(&text, &line);) {
        VEC_PUSH(&files->arena, lines, line);
    }
    return lines;
}

bool quoted_line(QuotedFiles *files, Loc loc, Str *line) {
    if (!loc.path || loc.line == 0) {
        return false;
    }
    const Lines *lines = lines_of(files, loc.path);
    if (loc.line > lines->count) {
        return false;
    }
    *line = lines->items[loc.line - 1];
    return true;
}

static size_t character_start(Str text, size_t offset) {
    while (offset > 0 && offset < text.len && ((unsigned char)text.ptr[offset] & 0xC0) == 0x80) {
        offset--;
    }
    return offset;
}

// Returns the columns taken, having started at `used`.
static size_t add_visible(Page *page, Str text, size_t used) {
    while (text.len) {
        if (text.ptr[0] == '\t') {
            size_t stop = (used / TAB_WIDTH + 1) * TAB_WIDTH;
            page_pad(page, used, stop);
            used = stop;
            text = str_skip(text, 1);
        } else {
            used += take_visible_character(&text, &page->text);
        }
    }
    return used;
}

void excerpt_add(Page *page, const char *label, Str line, uint32_t column) {
    size_t caret = column ? column - 1 : 0;
    caret = character_start(line, caret < line.len ? caret : line.len);
    size_t from = 0;
    size_t to = line.len;
    if (line.len > MAX_SHOWN_BYTES) {
        from = character_start(line, caret > MAX_SHOWN_BYTES / 2 ? caret - MAX_SHOWN_BYTES / 2 : 0);
        to = from + MAX_SHOWN_BYTES < to ? character_start(line, from + MAX_SHOWN_BYTES) : to;
        to = to < caret ? caret : to;
    }
    page_styled(page, STYLE_DIM, "%9s | ", label);
    size_t used = add_visible(page, from ? STR("...") : STR(""), 0);
    size_t before_caret = add_visible(page, str_slice(line, from, caret), used);
    add_visible(page, str_slice(line, caret, to), before_caret);
    page_printf(page, "%s\n", to < line.len ? "..." : "");
    if (column) {
        page_styled(page, STYLE_DIM, "%9s | ", "");
        page_pad(page, 0, before_caret);
        page_styled(page, STYLE_CARET, "^");
        page_add(page, STR("\n"));
    }
}
