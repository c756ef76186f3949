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

// A growing byte string on the heap. All zeros is an empty one.

typedef struct Buf {
    char *data;
    size_t len;
    size_t capacity;
} Buf;

// Makes room for `count` more bytes and returns where they go; the caller then advances `len`.
char *buf_reserve(Buf *buf, size_t count);
void buf_add(Buf *buf, Str s);
void buf_add_bytes(Buf *buf, const void *bytes, size_t size);
void buf_add_text(Buf *buf, const char *text);
void buf_add_char(Buf *buf, char c);
void buf_add_int(Buf *buf, int64_t number);
void buf_add_code_point(Buf *buf, uint32_t code_point); // as UTF-8
void buf_printf(Buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

Str buf_str(const Buf *buf); // valid until the next change
// Moves the contents, NUL-terminated, into the arena and frees the buffer.
Str buf_finish(Buf *buf, Arena *arena);
void buf_free(Buf *buf);

#endif
