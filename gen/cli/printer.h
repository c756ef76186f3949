// Text on its way to a standard stream. Users' text cannot steer a terminal through it.
#ifndef SPVGEN_CLI_PRINTER_H
#define SPVGEN_CLI_PRINTER_H

#include "base/str.h"
#include "cli/command.h"

enum { STANDARD_OUTPUT = 1, STANDARD_ERROR = 2 };

typedef enum Style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_CYAN,
    STYLE_ERROR,
    STYLE_WARNING,
    STYLE_NOTE,
    STYLE_CARET,
} Style;

typedef struct Printer {
    Buf text;
    int stream;
    bool color;
    bool escape; // spell out control characters: on a terminal, and in every diagnostic
} Printer;

// Follows the invocation's --color.
Printer printer_open(const Invocation *invocation, int stream);
void printer_add(Printer *printer, Str text);
void printer_printf(Printer *printer, const char *format, ...) PRINTF_LIKE(2, 3);
void printer_styled(Printer *printer, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void printer_pad(Printer *printer, size_t used,
                 size_t width); // spaces, from `used` columns up to `width`
void printer_add_json(Printer *printer, Str json);
void printer_flush(Printer *printer); // writes the text and leaves the printer empty

// Whether the stream is a terminal that understands escape sequences.
bool stream_is_capable_terminal(int stream);

// Moves one character from `text` to `out`, a control character as <U+001B> and a stray byte as
// <FF>. Returns the columns that this takes.
size_t take_visible_character(Str *text, Buf *out);
size_t visible_width(Str text);
// The same JSON, with the control characters that a string may hold raw written as \u escapes.
void add_json_without_controls(Buf *out, Str json);

const char *plural(size_t count);                       // "s" or ""
const char *format_bytes(Arena *arena, uint64_t bytes); // "1.5 MiB"
const char *format_duration(Arena *arena, uint64_t ns); // "12 ms", "3.4 s"

// Rows of text in aligned columns.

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
void table_finish(Table *table, Printer *printer);      // adds it to the printer and releases it

#endif
