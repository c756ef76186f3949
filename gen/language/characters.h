// Characters and number literals as Python sees them, whatever the locale. Text is valid UTF-8.
#ifndef SPVGEN_LANGUAGE_CHARACTERS_H
#define SPVGEN_LANGUAGE_CHARACTERS_H

#include "base/str.h"

static inline bool char_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool char_is_word(char c) {
    return char_is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool char_is_continuation(char c) {
    return ((unsigned char)c & 0xC0) == 0x80;
}

// NUL past the end.
static inline char char_at(Str s, size_t index) {
    return (char)(index < s.len ? s.ptr[index] : 0);
}

char char_lower(char c);
char char_upper(char c);
bool char_is_one_of(char c, const char *set); // never for NUL
unsigned char_digit_value(char c);            // 36 if it is no digit of any base

Str chars_first(Str s); // the bytes of one code point; empty if `s` is
Str chars_last(Str s);
size_t chars_count(Str s);
size_t chars_offset(Str s, size_t index); // s.len past the end
bool chars_are_ascii(Str s);
bool chars_equal_folded(Str s, const char *lower_case);

size_t chars_space_length(Str s); // of the whitespace character that `s` starts with, or 0
Str chars_trim_start(Str s);
Str chars_trim_end(Str s);
Str chars_common_prefix(Str a, Str b); // bytewise
// Of the character at `i` if splitlines() breaks there, or 0. A CR is left to the caller.
size_t chars_line_break_length(Str text, size_t i);

typedef enum NumberSyntax { NUMBER_VALID, NUMBER_MALFORMED, NUMBER_TOO_LARGE } NumberSyntax;

// All of `text`, with an optional sign and underscores. Base 0 follows the rules for literals.
NumberSyntax chars_to_integer(Str text, unsigned base, int64_t *result);
bool chars_to_float(Str text, double *result);

#endif
