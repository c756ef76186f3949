// Views of bytes. A Str owns nothing and need not end in NUL.
#ifndef SPVGEN_BASE_STR_H
#define SPVGEN_BASE_STR_H

#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first)
#endif

typedef struct Str {
    const char *ptr;
    size_t len;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
#define STR_ARG(s) (int)(s).len, (s).ptr // for "%.*s"
#define STR_NOT_FOUND SIZE_MAX

Str str_from(const char *text);
Str str_slice(Str s, size_t from, size_t to);
Str str_skip(Str s, size_t count);
Str str_trim(Str s); // of ASCII whitespace
bool str_equal(Str a, Str b);
bool str_is(Str s, const char *text);
int str_compare(Str a, Str b); // bytewise
bool str_starts_with(Str s, const char *prefix);
bool str_ends_with(Str s, const char *suffix);
size_t str_find(Str s, Str needle); // an offset, or STR_NOT_FOUND
bool str_contains(Str s, const char *needle);
bool str_is_identifier(Str s); // as in C
// Moves the next line of `rest`, without its LF, into `line`. False at the end.
bool str_next_line(Str *rest, Str *line);

// These return NUL-terminated copies.
char *str_copy(Arena *arena, Str s);
char *str_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *str_vformat(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

// Decodes the code point that `s` starts with. Returns its length, or 0 if it is not valid UTF-8.
size_t utf8_decode(Str s, uint32_t *code_point);

#endif
