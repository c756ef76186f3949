// Formatting one value: [[fill]align][sign][#][0][width][grouping][.precision][type]
#include "language/format.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_PRECISION = 6, LOWEST_POSITIONAL_EXPONENT = -4 };

void format_padded(Machine *m, const Format *format, Str prefix, Str body) {
    int64_t length = (int64_t)prefix.len + value_length(m, value_string(body));
    int64_t padding = format->width > length ? format->width - length : 0;
    int64_t before = format->align == '>' ? padding : format->align == '^' ? padding / 2 : 0;
    int64_t between = format->align == '=' ? padding : 0;
    text_add_repeated(m, format->fill, before);
    text_add(m, prefix);
    text_add_repeated(m, format->fill, between);
    text_add(m, body);
    text_add_repeated(m, format->fill, padding - before - between);
}

void format_string(Machine *m, const Format *format, Str text) {
    if (format->precision >= 0) {
        text.len = chars_offset(text, (size_t)format->precision);
    }
    format_padded(m, format, STR(""), text);
}

Value format_character(Machine *m, int64_t code_point, ExceptionType out_of_range) {
    bool is_surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
    if (code_point < 0 || code_point > 0x10FFFF || is_surrogate) {
        machine_raise(m, is_surrogate ? NOT_SUPPORTED : out_of_range,
                      "%" PRId64 " is not the code point of a character", code_point);
    }
    size_t start = m->text.len;
    buf_add_code_point(&m->text, (uint32_t)code_point);
    return text_take(m, start);
}

// Numbers

// Separates the first `digits` bytes of `body` into groups. Padding zeros are grouped too.
static Str grouped(Machine *m, const Format *format, Str prefix, Str body, size_t digits) {
    size_t group = char_is_one_of(format->type, "bxXo") ? 4 : 3;
    size_t count = digits;
    if (format->align == '=' && str_is(format->fill, "0")) {
        int64_t others = (int64_t)(prefix.len + body.len - digits);
        for (; (int64_t)(count + (count - 1) / group) + others < format->width; count++) {
            machine_check_string(m, count);
        }
    }
    size_t start = m->text.len;
    for (size_t left = count; left > 0; left--) {
        text_add(m, left > digits ? STR("0") : (Str){body.ptr + digits - left, 1});
        text_add(m, (Str){&format->grouping, left > 1 && left % group == 1});
    }
    text_add(m, str_skip(body, digits));
    return text_take(m, start).string;
}

static void add_number(Machine *m, const Format *format, bool negative, Str body, size_t digits) {
    char characters[3];
    size_t length = 0;
    if (negative || char_is_one_of(format->sign, "+ ")) {
        characters[length++] = (char)(negative ? '-' : format->sign);
    }
    if (format->alternate && char_is_one_of(format->type, "bxXo")) {
        characters[length++] = '0';
        characters[length++] = format->type;
    }
    Str prefix = length > 0 ? (Str){characters, length} : STR("");
    bool has_groups = format->grouping != '\0' && digits > 0;
    format_padded(m, format, prefix, has_groups ? grouped(m, format, prefix, body, digits) : body);
}

void format_integer(Machine *m, const Format *format, int64_t integer) {
    char type = char_lower(format->type);
    unsigned base = type == 'x' ? 16 : type == 'o' ? 8 : type == 'b' ? 2 : 10;
    const char *alphabet = format->type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char digits[64];
    size_t first = sizeof digits;
    for (uint64_t rest = integer_magnitude(integer); rest > 0 || first == sizeof digits;
         rest /= base) {
        digits[--first] = alphabet[rest % base];
    }
    size_t start = m->text.len;
    text_add_repeated(m, STR("0"), format->precision - (int64_t)(sizeof digits - first));
    text_add(m, (Str){digits + first, sizeof digits - first});
    Str body = text_take(m, start).string;
    add_number(m, format, integer < 0, body, body.len);
}

static void add_digits(Buf *out, double real, int decimals, bool scientific, bool keeps_point) {
    if (keeps_point) {
        buf_printf(out, scientific ? "%#.*e" : "%#.*f", decimals, real);
    } else {
        buf_printf(out, scientific ? "%.*e" : "%.*f", decimals, real);
    }
}

// Type 'g', and a precision without a type, which keeps a decimal in positional numbers.
static void add_general(Machine *m, const Format *format, double real, int precision) {
    Buf *out = &m->text;
    size_t start = out->len;
    bool keeps_decimal = format->type == '\0';
    add_digits(out, real, precision - 1, true, format->alternate);
    Str text = text_since(m, start);
    int64_t exponent = 0;
    size_t exponent_at = str_find(text, STR("e"));
    chars_to_integer(str_skip(text, exponent_at + 1), 10, &exponent);
    bool scientific =
        exponent < LOWEST_POSITIONAL_EXPONENT || exponent >= precision - keeps_decimal;
    out->len = start + (scientific ? exponent_at : 0);
    if (!scientific) {
        add_digits(out, real, precision - 1 - (int)exponent, false, format->alternate);
    }
    if (!format->alternate && str_contains(text_since(m, start), ".")) {
        while (out->data[out->len - 1] == '0') {
            out->len--;
        }
        if (out->data[out->len - 1] == '.') {
            out->len--;
            buf_add_text(out, keeps_decimal && !scientific ? ".0" : "");
        }
    }
    if (scientific) {
        buf_printf(out, "e%+03d", (int)exponent);
    }
}

static void add_shortest(Machine *m, double real, bool keeps_point) {
    Str text = value_to_string(m, value_float(real), 'r').string;
    bool lacks_point = char_at(text, 1) == 'e';
    text_add(m, str_slice(text, 0, 1));
    text_add_c(m, keeps_point && lacks_point ? "." : "");
    text_add(m, str_skip(text, 1));
}

static void add_magnitude(Machine *m, const Format *format, double real) {
    if (format->precision > LANGUAGE_MAX_PRECISION) {
        machine_fail_limit(m, "precision", LANGUAGE_MAX_PRECISION, "digits");
    }
    int precision = format->precision >= 0 ? (int)format->precision : DEFAULT_PRECISION;
    char type = char_lower(format->type);
    if (!isfinite(real) || (type == '\0' && format->precision < 0)) {
        add_shortest(m, real, format->alternate);
    } else if (type == 'g' || type == '\0') {
        add_general(m, format, real, precision > 0 ? precision : 1);
    } else {
        add_digits(&m->text, real, precision, type == 'e', format->alternate);
    }
    machine_spend(m, 64 + 4 * (size_t)precision);
}

void format_float(Machine *m, const Format *format, double real) {
    size_t start = m->text.len;
    add_magnitude(m, format, fabs(format->type == '%' ? real * 100 : real));
    text_add_c(m, format->type == '%' ? "%" : "");
    machine_spend(m, m->text.len - start);
    for (size_t i = start; i < m->text.len && char_is_one_of(format->type, "EFG"); i++) {
        m->text.data[i] = char_upper(m->text.data[i]);
    }
    Str body = text_take(m, start).string;
    size_t digits = 0;
    while (char_is_digit(char_at(body, digits))) {
        digits++;
    }
    add_number(m, format, signbit(real) && !isnan(real), body, digits);
}

// Specifications

void format_read_number(Machine *m, Str text, size_t *i, int64_t *number) {
    for (size_t first = *i; char_is_digit(char_at(text, *i)); ++*i) {
        *number = (*i == first ? 0 : *number * 10) + (text.ptr[*i] - '0');
        machine_check_string(m, (uint64_t)*number);
    }
}

static char read_one_of(Str text, size_t *i, const char *choices) {
    return (char)(char_is_one_of(char_at(text, *i), choices) ? text.ptr[(*i)++] : 0);
}

static bool parse_specification(Machine *m, Str text, bool is_number, Format *format) {
    *format = (Format){.fill = STR(" "), .precision = -1};
    Str first = chars_first(text);
    bool has_fill = char_is_one_of(char_at(text, first.len), "<>^=");
    size_t i = 0;
    if (has_fill) {
        format->fill = first;
        i = first.len;
    }
    format->align = read_one_of(text, &i, "<>^=");
    format->sign = read_one_of(text, &i, "+- ");
    format->alternate = read_one_of(text, &i, "#") != '\0';
    bool pads_with_zeros = !has_fill && read_one_of(text, &i, "0") != '\0';
    if (pads_with_zeros) {
        format->fill = STR("0");
    }
    if (format->align == '\0') {
        format->align = (char)(!is_number ? '<' : pads_with_zeros ? '=' : '>');
    }
    format_read_number(m, text, &i, &format->width);
    format->grouping = read_one_of(text, &i, ",_");
    if (read_one_of(text, &i, ".") != '\0') {
        format_read_number(m, text, &i, &format->precision);
        if (format->precision < 0) {
            return false;
        }
    }
    format->type = read_one_of(text, &i, "bdoxXeEfFgGs%");
    return i == text.len;
}

// False if the format does not suit the value.
static bool apply(Machine *m, const Format *format, Value value) {
    char type = format->type;
    if (value.kind == VALUE_STRING && (type == '\0' || type == 's') && format->sign == '\0' &&
        format->align != '=' && format->grouping == '\0' && !format->alternate) {
        format_string(m, format, value.string);
    } else if (value_is_integer(value) && format->precision < 0 &&
               (type == '\0' || type == 'd' ||
                (char_is_one_of(type, "bxXo") && format->grouping != ','))) {
        format_integer(m, format, value.integer);
    } else if ((value_is_number(value) && char_is_one_of(type, "eEfFgG%")) ||
               (value.kind == VALUE_FLOAT && type == '\0')) {
        format_float(m, format, number_as_float(value));
    } else {
        return false;
    }
    return true;
}

void format_value(Machine *m, Value value, Str specification) {
    Format format;
    machine_spend_bytes(m, specification.len);
    if (specification.len == 0) {
        value_print(m, value);
    } else if (!parse_specification(m, specification, value_is_number(value), &format) ||
               !apply(m, &format, value)) {
        // Python's numbers also have the types 'c' and 'n', and the option 'z'.
        Str after_fill = str_skip(specification, char_is_one_of(char_at(specification, 1), "<>^="));
        bool python_may_accept = str_ends_with(specification, "c") ||
                                 str_ends_with(specification, "n") || str_contains(after_fill, "z");
        ExceptionType type = value.kind == VALUE_STRING ? VALUE_ERROR
                             : !value_is_number(value)  ? TYPE_ERROR
                             : python_may_accept        ? NOT_SUPPORTED
                                                        : VALUE_ERROR;
        machine_raise(m, type, "the format %s is not supported for %s",
                      value_describe(m, value_string(specification)),
                      value_describe_typed(m, value));
    }
}
