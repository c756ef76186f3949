#include "language/characters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

char char_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

char char_upper(char c) {
    return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

bool char_is_one_of(char c, const char *set) {
    return c != '\0' && strchr(set, c) != NULL;
}

unsigned char_digit_value(char c) {
    char lower = char_lower(c);
    if (lower >= 'a' && lower <= 'z') {
        return (unsigned)(lower - 'a' + 10);
    }
    return char_is_digit(c) ? (unsigned)(c - '0') : 36;
}

Str chars_first(Str s) {
    return (Str){s.ptr, chars_offset(s, 1)};
}

Str chars_last(Str s) {
    size_t start = s.len > 0 ? s.len - 1 : 0;
    while (start > 0 && char_is_continuation(s.ptr[start])) {
        start--;
    }
    return str_skip(s, start);
}

size_t chars_count(Str s) {
    size_t count = 0;
    for (size_t i = 0; i < s.len; i++) {
        count += i == 0 || !char_is_continuation(s.ptr[i]);
    }
    return count;
}

size_t chars_offset(Str s, size_t index) {
    size_t offset = 0;
    for (; index > 0 && offset < s.len; index--) {
        do {
            offset++;
        } while (offset < s.len && char_is_continuation(s.ptr[offset]));
    }
    return offset;
}

bool chars_are_ascii(Str s) {
    for (size_t i = 0; i < s.len; i++) {
        if ((unsigned char)s.ptr[i] >= 0x80) {
            return false;
        }
    }
    return true;
}

bool chars_equal_folded(Str s, const char *lower_case) {
    if (s.len != strlen(lower_case)) {
        return false;
    }
    for (size_t i = 0; i < s.len; i++) {
        if (char_lower(s.ptr[i]) != lower_case[i]) {
            return false;
        }
    }
    return true;
}

size_t chars_space_length(Str s) {
    uint32_t c = (unsigned char)char_at(s, 0);
    if (c < 0x80) {
        return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ');
    }
    size_t length = utf8_decode(s, &c);
    bool is_space = c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) ||
                    c == 0x2028 || c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
    return is_space ? length : 0;
}

Str chars_trim_start(Str s) {
    for (size_t length = chars_space_length(s); length > 0; length = chars_space_length(s)) {
        s.ptr += length;
        s.len -= length;
    }
    return s;
}

Str chars_trim_end(Str s) {
    for (Str last = chars_last(s); chars_space_length(last) > 0; last = chars_last(s)) {
        s.len -= last.len;
    }
    return s;
}

// Returns the end of a run of digits in which single underscores may separate digits.
static size_t skip_digits(Str text, size_t start, unsigned base) {
    size_t i = start;
    while (
        char_digit_value(char_at(text, i)) < base ||
        (i > start && char_at(text, i) == '_' && char_digit_value(char_at(text, i + 1)) < base)) {
        i++;
    }
    return i;
}

static unsigned prefix_base(Str text) {
    if (char_at(text, 0) != '0') {
        return 0;
    }
    char letter = char_lower(char_at(text, 1));
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

NumberSyntax chars_to_integer(Str text, unsigned base, int64_t *result) {
    bool negative = char_at(text, 0) == '-';
    text = str_skip(text, char_is_one_of(char_at(text, 0), "+-"));
    bool must_be_zero = false;
    unsigned prefix = prefix_base(text);
    if (prefix != 0 && (base == 0 || base == prefix)) {
        base = prefix;
        text = str_skip(text, char_at(text, 2) == '_' ? 3 : 2);
    } else if (base == 0) {
        base = 10;
        must_be_zero = char_at(text, 0) == '0';
    }
    if (text.len == 0 || skip_digits(text, 0, base) != text.len) {
        return NUMBER_MALFORMED;
    }
    uint64_t largest = (uint64_t)INT64_MAX + negative;
    uint64_t magnitude = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = char_digit_value(text.ptr[i]);
        if (digit >= base) {
            continue;
        }
        if (magnitude > (largest - digit) / base) {
            return NUMBER_TOO_LARGE;
        }
        magnitude = magnitude * base + digit;
    }
    *result = (int64_t)(negative ? 0 - magnitude : magnitude);
    return must_be_zero && magnitude != 0 ? NUMBER_MALFORMED : NUMBER_VALID;
}

static bool is_decimal_float(Str text) {
    size_t end = skip_digits(text, 0, 10);
    size_t digits = end;
    if (char_at(text, end) == '.') {
        end = skip_digits(text, end + 1, 10);
        digits = end - 1;
    }
    if (char_lower(char_at(text, end)) == 'e') {
        size_t exponent = end + 1 + char_is_one_of(char_at(text, end + 1), "+-");
        end = skip_digits(text, exponent, 10);
        if (end == exponent) {
            return false;
        }
    }
    return digits > 0 && end == text.len;
}

bool chars_to_float(Str text, double *result) {
    bool negative = char_at(text, 0) == '-';
    text = str_skip(text, char_is_one_of(char_at(text, 0), "+-"));
    if (chars_equal_folded(text, "inf") || chars_equal_folded(text, "infinity")) {
        *result = INFINITY;
    } else if (chars_equal_folded(text, "nan")) {
        *result = NAN;
    } else if (is_decimal_float(text)) {
        Buf plain = {0};
        for (size_t i = 0; i < text.len; i++) {
            if (text.ptr[i] != '_') {
                buf_add_char(&plain, text.ptr[i]);
            }
        }
        buf_add_char(&plain, '\0');
        *result = strtod(plain.data, NULL);
        buf_free(&plain);
    } else {
        return false;
    }
    *result = negative ? -*result : *result;
    return true;
}

size_t chars_line_break_length(Str text, size_t i) {
    unsigned char c = (unsigned char)text.ptr[i];
    if (c < ' ') {
        return (c >= '\n' && c <= '\f') || (c >= 0x1C && c <= 0x1E);
    }
    if (c != 0xC2 && c != 0xE2) {
        return 0;
    }
    uint32_t code_point = 0;
    size_t length = utf8_decode(str_skip(text, i), &code_point);
    return code_point == 0x85 || code_point == 0x2028 || code_point == 0x2029 ? length : 0;
}

Str chars_common_prefix(Str a, Str b) {
    size_t length = 0;
    while (length < a.len && length < b.len && a.ptr[length] == b.ptr[length]) {
        length++;
    }
    return (Str){a.ptr, length};
}
