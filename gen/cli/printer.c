#include "cli/printer.h"

#include "cli/arguments.h"
#include "cli/flags.h"
#include "os/os.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef enum ColorChoice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } ColorChoice;

typedef struct CodeRange {
    uint32_t first;
    uint32_t last;
} CodeRange;

// With the marks that reorder text or break lines, which could disguise a message.
static const CodeRange controls[] = {
    {0x00, 0x1F},     {0x7F, 0x9F},     {0x061C, 0x061C}, {0x200E, 0x200F},
    {0x2028, 0x202E}, {0x2066, 0x2069}, {0xFEFF, 0xFEFF}, {0xFFFE, 0xFFFF},
};
// The main blocks only: wcwidth() depends on the locale, and a miss just shifts a caret.
static const CodeRange zero_width[] = {
    {0x0300, 0x036F}, {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF}, {0x200B, 0x200D},
    {0x20D0, 0x20FF}, {0x3099, 0x309A}, {0xFE00, 0xFE0F}, {0xFE20, 0xFE2F},
};
static const CodeRange double_width[] = {
    {0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3},   {0xF900, 0xFAFF},   {0xFE30, 0xFE6F},
    {0xFF00, 0xFF60}, {0xFFE0, 0xFFE6}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD},
};

static bool in_ranges(uint32_t code, const CodeRange *ranges, size_t count) {
    for (size_t i = 0; i < count && ranges[i].first <= code; i++) {
        if (code <= ranges[i].last) {
            return true;
        }
    }
    return false;
}

size_t take_visible_character(Str *text, Buf *out) {
    uint32_t code = 0;
    size_t length = utf8_decode(*text, &code);
    size_t start = out->len;
    size_t width = 1;
    if (length == 0) {
        buf_printf(out, "<%02X>", (unsigned char)text->ptr[0]);
        length = 1;
        width = out->len - start;
    } else if (in_ranges(code, controls, COUNT_OF(controls))) {
        buf_printf(out, "<U+%04" PRIX32 ">", code);
        width = out->len - start;
    } else {
        buf_add_bytes(out, text->ptr, length);
        if (in_ranges(code, zero_width, COUNT_OF(zero_width))) {
            width = 0;
        } else if (in_ranges(code, double_width, COUNT_OF(double_width))) {
            width = 2;
        }
    }
    *text = str_skip(*text, length);
    return width;
}

size_t visible_width(Str text) {
    Buf ignored = {0};
    size_t width = 0;
    while (text.len) {
        width += take_visible_character(&text, &ignored);
    }
    buf_free(&ignored);
    return width;
}

void add_json_without_controls(Buf *out, Str json) {
    size_t copied = 0;
    for (size_t i = 0; i < json.len; i++) {
        uint32_t code = 0;
        size_t length =
            (unsigned char)json.ptr[i] < 0x7F ? 0 : utf8_decode(str_skip(json, i), &code);
        if (length && in_ranges(code, controls, COUNT_OF(controls))) {
            buf_add(out, str_slice(json, copied, i));
            buf_printf(out, "\\u%04" PRIx32, code);
            copied = i + length;
        }
    }
    buf_add(out, str_skip(json, copied));
}

bool stream_is_capable_terminal(int stream) {
    const char *terminal = os_environment("TERM");
    return os_terminal_width(stream) > 0 && !(terminal && strcmp(terminal, "dumb") == 0);
}

Printer printer_open(const Invocation *invocation, int stream) {
    int64_t choice = argument_number(invocation, &flag_color, COLOR_AUTO);
    const char *no_color = os_environment("NO_COLOR");
    bool suits = stream_is_capable_terminal(stream) && !(no_color && no_color[0]);
    return (Printer){
        .stream = stream,
        .color = choice == COLOR_ALWAYS || (choice == COLOR_AUTO && suits),
        .escape = stream == STANDARD_ERROR || os_terminal_width(stream) > 0,
    };
}

void printer_add(Printer *printer, Str text) {
    if (!printer->escape) {
        buf_add(&printer->text, text);
        return;
    }
    while (text.len) {
        if (text.ptr[0] == '\n' || text.ptr[0] == '\t') {
            buf_add_char(&printer->text, text.ptr[0]);
            text = str_skip(text, 1);
        } else {
            take_visible_character(&text, &printer->text);
        }
    }
}

PRINTF_LIKE(3, 0)
static void add_formatted(Printer *printer, Style style, const char *format, va_list arguments) {
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",       [STYLE_DIM] = "2",     [STYLE_RED] = "31",
        [STYLE_GREEN] = "32",     [STYLE_CYAN] = "36",   [STYLE_ERROR] = "1;31",
        [STYLE_WARNING] = "1;35", [STYLE_NOTE] = "1;36", [STYLE_CARET] = "1;32",
    };
    bool styled = printer->color && style != STYLE_PLAIN;
    if (styled) {
        buf_printf(&printer->text, "\033[%sm", codes[style]);
    }
    Arena scratch = {0};
    printer_add(printer, str_from(str_vformat(&scratch, format, arguments)));
    arena_free(&scratch);
    if (styled) {
        buf_add_text(&printer->text, "\033[0m");
    }
}

void printer_printf(Printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(printer, STYLE_PLAIN, format, arguments);
    va_end(arguments);
}

void printer_styled(Printer *printer, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(printer, style, format, arguments);
    va_end(arguments);
}

void printer_pad(Printer *printer, size_t used, size_t width) {
    for (; used < width; used++) {
        buf_add_char(&printer->text, ' ');
    }
}

void printer_add_json(Printer *printer, Str json) {
    add_json_without_controls(&printer->text, json);
}

// A failed write stays marked on the stream, where main() finds it.
void printer_flush(Printer *printer) {
    FILE *stream = printer->stream == STANDARD_OUTPUT ? stdout : stderr;
    if (printer->text.len) {
        fwrite(printer->text.data, 1, printer->text.len, stream);
        fflush(stream);
    }
    buf_free(&printer->text);
    printer->text = (Buf){0};
}

const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static const char *format_tenths(Arena *arena, uint64_t amount, uint64_t unit, const char *name) {
    uint64_t tenths = amount / unit * 10 + (amount % unit * 10 + unit / 2) / unit;
    return str_format(arena, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10, name);
}

const char *format_bytes(Arena *arena, uint64_t bytes) {
    static const char *const names[] = {"KiB", "MiB", "GiB"};
    if (bytes < 1024) {
        return str_format(arena, "%" PRIu64 " B", bytes);
    }
    size_t index = 0;
    uint64_t unit = 1024;
    for (; index + 1 < COUNT_OF(names) && bytes / unit >= 1024; index++) {
        unit *= 1024;
    }
    return format_tenths(arena, bytes, unit, names[index]);
}

const char *format_duration(Arena *arena, uint64_t ns) {
    const uint64_t millisecond = 1000000;
    if (ns < 1000 * millisecond) {
        return str_format(arena, "%" PRIu64 " ms", (ns + millisecond / 2) / millisecond);
    }
    return format_tenths(arena, ns, 1000 * millisecond, "s");
}

// Rows of text in aligned columns.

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

static void add_row(const Table *table, Printer *printer, const char *const *cells,
                    const size_t *widths, Style style) {
    size_t owed = table->indent; // spaces are written only when text follows them
    for (size_t column = 0; table->alignment[column]; column++) {
        size_t width = visible_width(str_from(cells[column]));
        size_t slack = width < widths[column] ? widths[column] - width : 0;
        bool right = table->alignment[column] == 'r';
        owed += right ? slack : 0;
        if (cells[column][0]) {
            printer_pad(printer, 0, owed);
            printer_styled(printer, style, "%s", cells[column]);
            owed = 0;
        }
        owed += COLUMN_GAP + (right ? 0 : slack);
    }
    printer_add(printer, STR("\n"));
}

void table_finish(Table *table, Printer *printer) {
    size_t columns = strlen(table->alignment);
    size_t *widths = ARENA_ARRAY(&table->arena, size_t, columns);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = visible_width(str_from(table->cells.items[i]));
        if (width > widths[i % columns] && width <= MAX_COLUMN_WIDTH) {
            widths[i % columns] = width;
        }
    }
    for (size_t i = 0; i + columns <= table->cells.count; i += columns) {
        add_row(table, printer, table->cells.items + i, widths,
                i == 0 && table->has_heading ? STYLE_BOLD : STYLE_PLAIN);
    }
    arena_free(&table->arena);
}
