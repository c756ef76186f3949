// Text on its way to a standard stream. Users' text cannot steer a terminal through it.
#ifndef SPVGEN_CLI_PAGE_H
#define SPVGEN_CLI_PAGE_H

#include "base/buf.h"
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

typedef struct Page {
    Buf text;
    int stream;
    bool color;
    bool escape; // spell out control characters: on a terminal, and in every diagnostic
} Page;

// Follows the invocation's --color.
Page page_open(const Invocation *invocation, int stream);
void page_add(Page *page, Str text);
void page_printf(Page *page, const char *format, ...) PRINTF_LIKE(2, 3);
void page_styled(Page *page, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void page_pad(Page *page, size_t used, size_t width); // spaces, from `used` columns up to `width`
void page_add_json(Page *page, Str json);
void page_print(Page *page); // writes the text and leaves the page empty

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

#endif
