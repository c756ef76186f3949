// A growing byte string on the heap. All zeros is an empty one.
#ifndef SPVGEN_BASE_BUF_H
#define SPVGEN_BASE_BUF_H

#include "base/str.h"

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
