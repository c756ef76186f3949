#include "cli/table.h"

#include <string.h>

enum { COLUMN_GAP = 2, MAX_COLUMN_WIDTH = 72 }; // a wider cell shifts only its own row

void table_cell(Table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = str_vformat(&table->arena, format, arguments);
    va_end(arguments);
    VEC_PUSH(&table->arena, &table->cells, text);
}

void table_row(Table *table, const char *const *cells) {
    for (; *cells; cells++) {
        VEC_PUSH(&table->arena, &table->cells, *cells);
    }
}

static void add_row(const Table *table, Page *page, const char *const *cells, const size_t *widths,
                    Style style) {
    size_t owed = table->indent; // spaces are written only when text follows them
    for (size_t column = 0; table->alignment[column]; column++) {
        size_t width = visible_width(str_from(cells[column]));
        size_t slack = width < widths[column] ? widths[column] - width : 0;
        bool right = table->alignment[column] == 'r';
        owed += right ? slack : 0;
        if (cells[column][0]) {
            page_pad(page, 0, owed);
            page_styled(page, style, "%s", cells[column]);
            owed = 0;
        }
        owed += COLUMN_GAP + (right ? 0 : slack);
    }
    page_add(page, STR("\n"));
}

void table_finish(Table *table, Page *page) {
    size_t columns = strlen(table->alignment);
    size_t *widths = ARENA_ARRAY(&table->arena, size_t, columns);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = visible_width(str_from(table->cells.items[i]));
        if (width > widths[i % columns] && width <= MAX_COLUMN_WIDTH) {
            widths[i % columns] = width;
        }
    }
    for (size_t i = 0; i + columns <= table->cells.count; i += columns) {
        add_row(table, page, table->cells.items + i, widths,
                i == 0 && table->has_heading ? STYLE_BOLD : STYLE_PLAIN);
    }
    arena_free(&table->arena);
}
