#include "variants/scalar.h"

#include "base/vec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static const char too_large[] =
    "does not fit in a signed 64-bit integer; quote it to keep the text";

// Matching: each function consumes what it accepts from the front of `rest`.

static bool accept(Str *rest, const char *set) {
    if (rest->len == 0 || rest->ptr[0] == '\0' || !strchr(set, rest->ptr[0])) {
        return false;
    }
    *rest = str_skip(*rest, 1);
    return true;
}

static size_t accept_run(Str *rest, const char *set) {
    size_t count = 0;
    while (accept(rest, set)) {
        count++;
    }
    return count;
}

static bool accept_between(Str *rest, const char *set, size_t least, size_t most) {
    size_t count = accept_run(rest, set);
    return count >= least && count <= most;
}

// (:[0-5]?[0-9])+
static bool accept_base60_groups(Str *rest) {
    size_t groups = 0;
    for (; accept(rest, ":"); groups++) {
        const char *first = rest->ptr;
        size_t digits = accept_run(rest, DIGITS);
        if (digits != 1 && (digits != 2 || *first > '5')) {
            return false;
        }
    }
    return groups > 0;
}

static bool is_one_of(Str text, const char *lower, const char *capitalised, const char *upper) {
    return str_is(text, lower) || str_is(text, capitalised) || str_is(text, upper);
}

// Integers

// The base that unsigned `digits` are written in, or 0. A prefix is consumed.
static unsigned integer_base(Str *digits) {
    Str rest = *digits;
    if (str_starts_with(rest, "0x") || str_starts_with(rest, "0b")) {
        bool hex = rest.ptr[1] == 'x';
        *digits = rest = str_skip(rest, 2);
        bool whole = accept_run(&rest, hex ? DIGITS "abcdefABCDEF_" : "01_") > 0 && rest.len == 0;
        return !whole ? 0 : hex ? 16 : 2;
    }
    if (accept(&rest, "0")) {
        accept_run(&rest, "01234567_");
        return rest.len == 0 ? 8 : 0;
    }
    if (!accept(&rest, DIGITS)) {
        return 0;
    }
    accept_run(&rest, DIGITS "_");
    return rest.len == 0 || (accept_base60_groups(&rest) && rest.len == 0) ? 10 : 0;
}

static bool is_integer(Str text) {
    accept(&text, "+-");
    return integer_base(&text) != 0;
}

static bool multiply_add(uint64_t *number, uint64_t factor, uint64_t addend, uint64_t most) {
    if (addend > most || *number > (most - addend) / factor) {
        return false;
    }
    *number = *number * factor + addend;
    return true;
}

const char *scalar_as_integer(Str text, Datum *value) {
    bool negative = str_starts_with(text, "-");
    accept(&text, "+-");
    unsigned base = integer_base(&text);
    Str after_underscores = text;
    accept_run(&after_underscores, "_");
    if (base == 0 || after_underscores.len == 0) {
        return "is not an integer";
    }
    uint64_t most = (uint64_t)INT64_MAX + negative;
    uint64_t magnitude = 0;
    uint64_t group = 0;
    for (size_t i = 0; i <= text.len; i++) {
        unsigned c = i < text.len ? (unsigned char)text.ptr[i] : (unsigned)':';
        if (c == ':') {
            if (!multiply_add(&magnitude, 60, group, most)) {
                return too_large;
            }
            group = 0;
        } else if (c != '_' &&
                   !multiply_add(&group, base, c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10, most)) {
            return too_large;
        }
    }
    *value = (Datum){.kind = DATUM_INT};
    value->integer = negative && magnitude > 0 ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
    return NULL;
}

// Floats

static bool is_float(Str text) {
    if (is_one_of(text, ".nan", ".NaN", ".NAN")) {
        return true;
    }
    bool has_sign = accept(&text, "+-");
    if (is_one_of(text, ".inf", ".Inf", ".INF")) {
        return true;
    }
    bool base60 = false;
    if (accept(&text, DIGITS)) {
        accept_run(&text, DIGITS "_");
        base60 = str_starts_with(text, ":");
        if ((base60 && !accept_base60_groups(&text)) || !accept(&text, ".")) {
            return false;
        }
    } else if (has_sign || !accept(&text, ".") || !accept(&text, DIGITS)) {
        return false;
    }
    accept_run(&text, DIGITS "_");
    if (!base60 && accept(&text, "eE")) {
        return accept(&text, "+-") && accept_run(&text, DIGITS) > 0 && text.len == 0;
    }
    return text.len == 0;
}

// Python's float() for lower-case text without a sign. strtod() alone would also take hexadecimal.
static bool read_real(const char *text, double *real) {
    Str rest = str_from(text);
    if (str_is(rest, ".inf") || str_is(rest, "inf") || str_is(rest, "infinity")) {
        *real = HUGE_VAL;
        return true;
    }
    if (str_is(rest, ".nan") || str_is(rest, "nan")) {
        *real = (double)NAN;
        return true;
    }
    size_t digits = accept_run(&rest, DIGITS);
    digits += accept(&rest, ".") ? accept_run(&rest, DIGITS) : 0;
    bool valid = digits > 0;
    if (accept(&rest, "e")) {
        accept(&rest, "+-");
        valid = valid && accept_run(&rest, DIGITS) > 0;
    }
    *real = strtod(text, NULL);
    return valid && rest.len == 0;
}

const char *scalar_as_float(Str text, Datum *value) {
    bool negative = str_starts_with(text, "-");
    accept(&text, "+-");
    Buf groups = {0}; // NUL-terminated, one after the other
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c != '_') {
            buf_add_char(&groups, (char)(c == ':' ? 0 : c >= 'A' && c <= 'Z' ? c | 0x20 : c));
        }
    }
    buf_add_char(&groups, '\0');
    // Summed from the right, so that it rounds as PyYAML's does.
    bool valid = true;
    double sum = 0;
    double weight = 1;
    for (size_t start = groups.len; valid && start-- > 0;) {
        if (start == 0 || groups.data[start - 1] == '\0') {
            double term = 0;
            valid = read_real(groups.data + start, &term) && isfinite(weight);
            term *= weight;
            sum += term;
            weight *= 60;
        }
    }
    buf_free(&groups);
    *value = (Datum){.kind = DATUM_FLOAT, .real = negative ? -sum : sum};
    return valid ? NULL : "is not a float";
}

// The rest

static bool is_date_with_time(Str text) {
    bool date = accept_between(&text, DIGITS, 4, 4) && accept(&text, "-") &&
                accept_between(&text, DIGITS, 1, 2) && accept(&text, "-") &&
                accept_between(&text, DIGITS, 1, 2);
    if (!date || !(accept(&text, "Tt") || accept_run(&text, " \t") > 0) ||
        !(accept_between(&text, DIGITS, 1, 2) && accept(&text, ":") &&
          accept_between(&text, DIGITS, 2, 2) && accept(&text, ":") &&
          accept_between(&text, DIGITS, 2, 2))) {
        return false;
    }
    if (accept(&text, ".")) {
        accept_run(&text, DIGITS);
    }
    accept_run(&text, " \t");
    if (accept(&text, "+-")) {
        return accept_between(&text, DIGITS, 1, 2) &&
               (!accept(&text, ":") || accept_between(&text, DIGITS, 2, 2)) && text.len == 0;
    }
    return text.len == 0 || str_is(text, "Z");
}

static bool resolve_word(Str text, Datum *value) {
    static const struct {
        const char *spellings[3];
        Datum value;
    } words[] = {
        {{"null", "Null", "NULL"}, {.kind = DATUM_NULL}},
        {{"", "~", "~"}, {.kind = DATUM_NULL}},
        {{"true", "True", "TRUE"}, {.kind = DATUM_BOOL, .boolean = true}},
        {{"yes", "Yes", "YES"}, {.kind = DATUM_BOOL, .boolean = true}},
        {{"on", "On", "ON"}, {.kind = DATUM_BOOL, .boolean = true}},
        {{"false", "False", "FALSE"}, {.kind = DATUM_BOOL}},
        {{"no", "No", "NO"}, {.kind = DATUM_BOOL}},
        {{"off", "Off", "OFF"}, {.kind = DATUM_BOOL}},
    };
    for (size_t i = 0; i < COUNT_OF(words) && text.len < sizeof "false"; i++) {
        const char *const *spellings = words[i].spellings;
        if (is_one_of(text, spellings[0], spellings[1], spellings[2])) {
            *value = words[i].value;
            return true;
        }
    }
    return false;
}

const char *scalar_resolve(Str text, Datum *value) {
    if (resolve_word(text, value)) {
        return NULL;
    }
    if (is_integer(text)) {
        return scalar_as_integer(text, value);
    }
    if (is_float(text)) {
        return scalar_as_float(text, value);
    }
    if (is_date_with_time(text)) {
        return "is a YAML timestamp, which is not supported; quote it to keep the text";
    }
    if (str_is(text, "=") || str_is(text, "<<")) {
        return "is reserved in YAML; quote it to keep the text";
    }
    *value = (Datum){.kind = DATUM_STRING, .string = text};
    return NULL;
}
