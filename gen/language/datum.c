#include "language/datum.h"

#include "base/json.h"
#include "language/characters.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>

// Floats

enum { ROUND_TRIP_DIGITS = 17, FIRST_POSITIONAL_POINT = -3, LAST_POSITIONAL_POINT = 16 };

// digits * 10^exponent
typedef struct Decimal {
    uint64_t digits;
    int exponent;
} Decimal;

static Decimal round_to_digits(double value, int digit_count) {
    char text[40];
    (void)snprintf(text, sizeof text, "%.*e", digit_count - 1, value);
    Decimal decimal = {0};
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (*at >= '0' && *at <= '9') {
            decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
        }
    }
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - (digit_count - 1);
    return decimal;
}

static bool reads_back(Decimal decimal, double value) {
    char text[40];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return strtod(text, NULL) == value;
}

// `value` is finite and positive. The result may end in zeros.
static Decimal shortest_decimal(double value) {
    // A normal double keeps DBL_DIG digits, so any shorter form shows as trailing zeros.
    for (int count = value < DBL_MIN ? 1 : DBL_DIG; count < ROUND_TRIP_DIGITS; count++) {
        Decimal decimal = round_to_digits(value, count);
        if (reads_back(decimal, value)) {
            return decimal;
        }
        // Above a power of two the doubles lie twice as far apart as below it.
        decimal.digits++;
        if (reads_back(decimal, value)) {
            return decimal;
        }
    }
    return round_to_digits(value, ROUND_TRIP_DIGITS);
}

static void add_zeros(Buf *out, int count) {
    for (int i = 0; i < count; i++) {
        buf_add_char(out, '0');
    }
}

static void print_decimal(Buf *out, Decimal decimal) {
    while (decimal.digits % 10 == 0) {
        decimal.digits /= 10;
        decimal.exponent++;
    }
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, decimal.digits);
    int point = count + decimal.exponent; // digits before the decimal point
    if (point < FIRST_POSITIONAL_POINT || point > LAST_POSITIONAL_POINT) {
        buf_printf(out, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    } else if (point <= 0) {
        buf_add_text(out, "0.");
        add_zeros(out, -point);
        buf_add_text(out, digits);
    } else if (point >= count) {
        buf_add_text(out, digits);
        add_zeros(out, point - count);
        buf_add_text(out, ".0");
    } else {
        buf_printf(out, "%.*s.%s", point, digits, digits + point);
    }
}

void print_float(Buf *out, double value) {
    if (isnan(value)) {
        buf_add_text(out, "nan");
        return;
    }
    if (signbit(value)) {
        buf_add_char(out, '-');
    }
    if (isinf(value)) {
        buf_add_text(out, "inf");
    } else if (value == 0) {
        buf_add_text(out, "0.0");
    } else {
        print_decimal(out, shortest_decimal(fabs(value)));
    }
}

// Strings

// Compiled on first use, since nearly all text is ASCII.
typedef struct UnprintableClass {
    pcre2_code *code;
    pcre2_match_data *match;
} UnprintableClass;

static bool is_printable(UnprintableClass *unprintable, uint32_t code_point, Str encoded) {
    if (code_point < 0x80) {
        return code_point >= ' ' && code_point != 0x7F;
    }
    if (!unprintable->code) {
        int error = 0;
        PCRE2_SIZE offset = 0;
        unprintable->code = pcre2_compile((PCRE2_SPTR) "[\\p{C}\\p{Z}]", PCRE2_ZERO_TERMINATED,
                                          PCRE2_UTF, &error, &offset, NULL);
        unprintable->match = unprintable->code ? pcre2_match_data_create(1, NULL) : NULL;
    }
    return pcre2_match(unprintable->code, (PCRE2_SPTR)encoded.ptr, encoded.len, 0, 0,
                       unprintable->match, NULL) == PCRE2_ERROR_NOMATCH;
}

static void print_escape(Buf *out, uint32_t code_point) {
    if (code_point == '\t') {
        buf_add_text(out, "\\t");
    } else if (code_point == '\n') {
        buf_add_text(out, "\\n");
    } else if (code_point == '\r') {
        buf_add_text(out, "\\r");
    } else if (code_point <= 0xFF) {
        buf_printf(out, "\\x%02" PRIx32, code_point);
    } else if (code_point <= 0xFFFF) {
        buf_printf(out, "\\u%04" PRIx32, code_point);
    } else {
        buf_printf(out, "\\U%08" PRIx32, code_point);
    }
}

void print_quoted(Buf *out, Str text) {
    char quote = str_contains(text, "'") && !str_contains(text, "\"") ? '"' : '\'';
    UnprintableClass unprintable = {0};
    buf_add_char(out, quote);
    while (text.len > 0) {
        uint32_t code_point = 0;
        size_t length = utf8_decode(text, &code_point);
        if (length == 0) { // a stray byte, as a path or an argument may hold
            print_escape(out, (unsigned char)text.ptr[0]);
            length = 1;
        } else if (text.ptr[0] == quote || text.ptr[0] == '\\') {
            buf_add_char(out, '\\');
            buf_add_char(out, text.ptr[0]);
        } else if (is_printable(&unprintable, code_point, str_slice(text, 0, length))) {
            buf_add_bytes(out, text.ptr, length);
        } else {
            print_escape(out, code_point);
        }
        text = str_skip(text, length);
    }
    buf_add_char(out, quote);
    pcre2_match_data_free(unprintable.match);
    pcre2_code_free(unprintable.code);
}

// Any value

// These give up once `out` holds `enough` bytes.
static void print_value(Buf *out, const Datum *datum, size_t enough);

static void print_items(Buf *out, const Datum *datum, const char *open, const char *close,
                        size_t enough) {
    buf_add_text(out, open);
    for (size_t i = 0; i < datum->list.count && out->len < enough; i++) {
        const Datum *item = &datum->list.items[i];
        if (i > 0) {
            buf_add_text(out, datum->kind == DATUM_DICT && i % 2 == 1 ? ": " : ", ");
        }
        if (item->kind == DATUM_STRING) {
            print_quoted(out, item->string);
        } else {
            print_value(out, item, enough);
        }
    }
    buf_add_text(out, close);
}

static void print_value(Buf *out, const Datum *datum, size_t enough) {
    switch (datum->kind) {
    case DATUM_NULL:
        buf_add_text(out, "None");
        break;
    case DATUM_BOOL:
        buf_add_text(out, datum->boolean ? "True" : "False");
        break;
    case DATUM_INT:
        buf_add_int(out, datum->integer);
        break;
    case DATUM_FLOAT:
        print_float(out, datum->real);
        break;
    case DATUM_STRING:
        buf_add(out, datum->string);
        break;
    case DATUM_LIST:
        print_items(out, datum, "[", "]", enough);
        break;
    case DATUM_TUPLE:
        print_items(out, datum, "(", datum->list.count == 1 ? ",)" : ")", enough);
        break;
    case DATUM_DICT:
        print_items(out, datum, "{", "}", enough);
        break;
    }
}

void datum_print(Buf *out, const Datum *datum) {
    print_value(out, datum, SIZE_MAX);
}

Str datum_text(Arena *arena, const Datum *datum) {
    Buf text = {0};
    datum_print(&text, datum);
    return buf_finish(&text, arena);
}

Str datum_brief(Arena *arena, const Datum *datum) {
    Buf text = {0};
    print_value(&text, datum, DATUM_BRIEF_BYTES);
    text.len = text.len < DATUM_BRIEF_BYTES ? text.len : DATUM_BRIEF_BYTES;
    return buf_finish(&text, arena);
}

size_t datum_size(const Datum *datum) {
    enum { PER_VALUE = 4 };
    size_t size = PER_VALUE + (datum->kind == DATUM_STRING ? datum->string.len : 0);
    for (size_t i = 0; datum->kind >= DATUM_LIST && i < datum->list.count; i++) {
        size += datum_size(&datum->list.items[i]);
    }
    return size;
}

Datum datum_unsigned(uint64_t number) {
    if (number <= INT64_MAX) {
        return (Datum){.kind = DATUM_INT, .integer = (int64_t)number};
    }
    return (Datum){.kind = DATUM_FLOAT, .is_whole = true, .real = (double)number, .whole = number};
}

const Datum *datum_member(const Datum *dict, const char *key) {
    for (size_t i = 0; dict->kind == DATUM_DICT && i < dict->list.count; i += 2) {
        if (datum_is_string(&dict->list.items[i], key)) {
            return &dict->list.items[i + 1];
        }
    }
    return NULL;
}

static void print_as_text(Buf *out, const Datum *datum, bool is_key) {
    if (is_key && datum->kind == DATUM_STRING) {
        json_key(out, datum->string);
        return;
    }
    Buf text = {0};
    datum_print(&text, datum);
    if (is_key) {
        json_key(out, buf_str(&text));
    } else {
        json_string(out, NULL, buf_str(&text));
    }
    buf_free(&text);
}

void datum_print_json(Buf *out, const Datum *datum) {
    switch (datum->kind) {
    case DATUM_NULL:
        json_null(out, NULL);
        break;
    case DATUM_BOOL:
        json_bool(out, NULL, datum->boolean);
        break;
    case DATUM_INT:
        json_int(out, NULL, datum->integer);
        break;
    case DATUM_FLOAT:
        if (datum->is_whole) {
            json_count(out, NULL, datum->whole);
        } else if (isfinite(datum->real)) {
            json_begin_value(out, NULL);
            print_float(out, datum->real);
        } else {
            print_as_text(out, datum, false);
        }
        break;
    case DATUM_STRING:
        json_string(out, NULL, datum->string);
        break;
    case DATUM_LIST:
    case DATUM_TUPLE:
        json_begin_list(out, NULL);
        for (size_t i = 0; i < datum->list.count; i++) {
            datum_print_json(out, &datum->list.items[i]);
        }
        json_end_list(out);
        break;
    case DATUM_DICT:
        json_begin_object(out, NULL);
        for (size_t i = 0; i < datum->list.count; i += 2) {
            print_as_text(out, &datum->list.items[i], true);
            datum_print_json(out, &datum->list.items[i + 1]);
        }
        json_end_object(out);
        break;
    }
}

// As GLSL writes zero and false, and as build systems write a switch that is off.
static bool spells_off(Str text) {
    while (str_starts_with(text, "(") && str_ends_with(text, ")")) {
        text = str_trim(str_slice(text, 1, text.len - 1));
    }
    if (chars_equal_folded(text, "false") || chars_equal_folded(text, "off") ||
        chars_equal_folded(text, "no")) {
        return true;
    }
    text = str_skip(text, char_is_one_of(char_at(text, 0), "+-"));
    bool is_hex = char_at(text, 0) == '0' && char_lower(char_at(text, 1)) == 'x';
    size_t at = is_hex ? 2 : 0;
    bool has_zero = false;
    for (; char_is_one_of(char_at(text, at), "0."); at++) {
        has_zero |= text.ptr[at] == '0';
    }
    while (char_is_one_of(char_lower(char_at(text, at)), is_hex ? "usl" : "uslhf")) {
        at++;
    }
    return has_zero && at == text.len;
}

bool datum_is_true(const Datum *datum) {
    switch (datum->kind) {
    case DATUM_NULL:
        return false;
    case DATUM_BOOL:
        return datum->boolean;
    case DATUM_INT:
        return datum->integer != 0;
    case DATUM_FLOAT:
        return datum->real != 0;
    case DATUM_STRING:
        return datum->string.len > 0 && !(datum->is_macro_text && spells_off(datum->string));
    default:
        return datum->list.count > 0;
    }
}

bool datum_is_string(const Datum *datum, const char *text) {
    return datum->kind == DATUM_STRING && str_is(datum->string, text);
}
