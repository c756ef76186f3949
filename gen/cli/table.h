// Rows of text in aligned columns.
#ifndef SPVGEN_CLI_TABLE_H
#define SPVGEN_CLI_TABLE_H

#include "cli/page.h"

// Start with {.alignment = "lrr"}: a letter for each column, left or right.
typedef struct Table {
    const char *alignment;
    bool has_heading; // the first row is one
    size_t indent;
    Arena arena;
    StringList cells;
} Table;

void table_cell(Table *table, const char *format, ...) PRINTF_LIKE(2, 3); // row by row
void table_row(Table *table, const char *const *cells); // several; not copied, ending with NULL
void table_finish(Table *table, Page *page);            // adds it to the page and releases it

#endif
