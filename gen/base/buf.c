#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buf_reserve(Buf *buf, size_t count) {
    if (!buf->data || count > buf->capacity - buf->len) {
        size_t doubled = buf->capacity * 2 + 128;
        buf->capacity = doubled > buf->len + count ? doubled : buf->len + count;
        buf->data = heap_resize(buf->data, buf->capacity);
    }
    return buf->data + buf->len;
}

void buf_add_bytes(Buf *buf, const void *bytes, size_t size) {
    if (size > 0) {
        memcpy(buf_reserve(buf, size), bytes, size);
        buf->len += size;
    }
}

void buf_add(Buf *buf, Str s) {
    buf_add_bytes(buf, s.ptr, s.len);
}

void buf_add_text(Buf *buf, const char *text) {
    buf_add_bytes(buf, text, strlen(text));
}

void buf_add_char(Buf *buf, char c) {
    *buf_reserve(buf, 1) = c;
    buf->len++;
}

void buf_add_int(Buf *buf, int64_t number) {
    char digits[20];
    size_t start = sizeof digits;
    uint64_t magnitude = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do {
        digits[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (number < 0) {
        digits[--start] = '-';
    }
    buf_add_bytes(buf, digits + start, sizeof digits - start);
}

void buf_add_code_point(Buf *buf, uint32_t code_point) {
    static const unsigned char leading[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned extra = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    buf_add_char(buf, (char)(leading[extra] | code_point >> (6 * extra)));
    while (extra-- > 0) {
        buf_add_char(buf, (char)(0x80 | (code_point >> (6 * extra) & 0x3F)));
    }
}

void buf_printf(Buf *buf, const char *format, ...) {
    size_t room = 128;
    for (;;) {
        va_list arguments;
        va_start(arguments, format);
        int printed = vsnprintf(buf_reserve(buf, room), room, format, arguments);
        va_end(arguments);
        size_t length = printed > 0 ? (size_t)printed : 0;
        if (length < room) {
            buf->len += length;
            return;
        }
        room = length + 1;
    }
}

Str buf_str(const Buf *buf) {
    return (Str){buf->data ? buf->data : "", buf->len};
}

Str buf_finish(Buf *buf, Arena *arena) {
    Str text = {str_copy(arena, buf_str(buf)), buf->len};
    buf_free(buf);
    return text;
}

void buf_free(Buf *buf) {
    free(buf->data);
    *buf = (Buf){0};
}
