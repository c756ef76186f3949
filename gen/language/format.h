// Python's three ways to format: format specifications, str.format() and the % operator.
#ifndef SPVGEN_LANGUAGE_FORMAT_H
#define SPVGEN_LANGUAGE_FORMAT_H

#include "language/builtins.h"

typedef struct Format {
    Str fill;
    char align;    // '<', '>', '^', or '=' to pad after the sign
    char sign;     // '+', ' ', '-' or 0
    char grouping; // ',', '_' or 0
    char type;     // 0 when none was given
    bool alternate;
    int64_t width;
    int64_t precision; // -1 when none was given
} Format;

// format.c. These append to the machine's text, into which their arguments must not point.
void format_padded(Machine *m, const Format *format, Str prefix, Str body);
void format_string(Machine *m, const Format *format, Str text);
void format_integer(Machine *m, const Format *format, int64_t integer);
void format_float(Machine *m, const Format *format, double real);
void format_value(Machine *m, Value value, Str specification);

Value format_character(Machine *m, int64_t code_point, ExceptionType out_of_range);
// Reads a width or precision, and leaves `number` alone if no digit is at `i`.
void format_read_number(Machine *m, Str text, size_t *i, int64_t *number);

// format_strings.c
Value format_percent(Machine *m, Str pattern, Value operand);
Value format_method(Machine *m, const Call *call);

#endif
