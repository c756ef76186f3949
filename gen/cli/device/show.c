#include "cli/device/show.h"

#include "cli/printer.h"

#include <math.h>

enum { FLAT_ROW = 8, SHOWN_ROWS = 8, SHOWN_COLUMNS = 8 };

// Whether position `i` of `count` lies in the middle that is left out.
static bool is_skipped(size_t i, size_t count, size_t shown) {
    return count > shown && i >= shown / 2 && i < count - shown / 2;
}

typedef struct Grid {
    size_t rows;
    size_t columns;
    size_t shown_rows;
    size_t shown_columns;
} Grid;

static const char *row_label(Arena *arena, const Array *array, const Grid *grid, size_t row) {
    if (array->shape.rank <= 1) {
        return grid->rows > 1 ? str_format(arena, "[%zu]", row * grid->columns) : "";
    }
    Shape outer = array->shape;
    outer.rank--;
    return shape_index_text(arena, &outer, row);
}

static void add_row(Table *table, const Array *array, const Grid *grid, size_t row) {
    bool gap = is_skipped(row, grid->rows, grid->shown_rows);
    table_cell(table, "%s", gap ? "..." : row_label(&table->arena, array, grid, row));
    for (size_t column = 0; column < grid->columns; column++) {
        size_t index = row * grid->columns + column;
        const char *text = "";
        if (is_skipped(column, grid->columns, grid->shown_columns)) {
            text = "...";
            column = grid->columns - grid->shown_columns / 2 - 1;
        } else if (index < array->count) {
            text = number_text(&table->arena, array->scalar, array_get(array, index));
        }
        table_cell(table, "%s", gap ? "" : text);
    }
}

static void add_summary(Printer *printer, Arena *arena, const Array *array) {
    Number least = {0};
    Number greatest = {0};
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < array->count; i++) {
        Number number = array_get(array, i);
        if (!isnan(number.real)) {
            least = count == 0 || number.real < least.real ? number : least;
            greatest = count == 0 || number.real > greatest.real ? number : greatest;
            sum += number.real;
            count++;
        }
    }
    if (count > 0) {
        printer_printf(
            printer, ", from %s to %s, mean %s", number_text(arena, array->scalar, least),
            number_text(arena, array->scalar, greatest),
            isfinite(sum) ? str_format(arena, "%.6g", sum / (double)count) : "not finite");
    }
    if (count < array->count) {
        printer_printf(printer, ", %zu NaN", array->count - count);
    }
}

void show_array(Printer *printer, const char *name, const Array *array, bool whole) {
    const Shape *shape = &array->shape;
    Grid grid = {.columns = shape->rank > 1 ? shape->sizes[shape->rank - 1] : FLAT_ROW,
                 .shown_rows = whole ? SIZE_MAX : SHOWN_ROWS,
                 .shown_columns = whole ? SIZE_MAX : SHOWN_COLUMNS};
    grid.rows = (array->count + grid.columns - 1) / grid.columns;
    size_t cells = grid.columns > grid.shown_columns ? grid.shown_columns + 1 : grid.columns;

    Table table = {.indent = 2};
    char *alignment = arena_alloc(&table.arena, cells + 2);
    table.alignment = memset(alignment, 'r', cells + 1);
    alignment[0] = 'l';
    printer_styled(printer, STYLE_BOLD, "%s", name);
    printer_printf(printer, ": %s%s", spvgen_scalar_name(array->scalar),
                   shape_text(&table.arena, shape));
    if (grid.rows > grid.shown_rows || grid.columns > grid.shown_columns) {
        add_summary(printer, &table.arena, array);
    }
    printer_add(printer, STR("\n"));
    for (size_t row = 0; row < grid.rows; row++) {
        add_row(&table, array, &grid, row);
        if (is_skipped(row, grid.rows, grid.shown_rows)) {
            row = grid.rows - grid.shown_rows / 2 - 1;
        }
    }
    table_finish(&table, printer);
}

void show_printed(Printer *printer, const StringList *printed) {
    for (size_t i = 0; i < printed->count; i++) {
        const Str text = str_from(printed->items[i]);
        printer_add(printer, text);
        printer_add(printer, str_ends_with(text, "\n") ? STR("") : STR("\n"));
    }
}
