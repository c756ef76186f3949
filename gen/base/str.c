#include "base/str.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Str str_from(const char *text) {
    return (Str){text, strlen(text)};
}

Str str_slice(Str s, size_t from, size_t to) {
    return (Str){from > 0 ? s.ptr + from : s.ptr, to - from};
}

Str str_skip(Str s, size_t count) {
    return str_slice(s, count, s.len);
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

Str str_trim(Str s) {
    while (s.len > 0 && is_space(s.ptr[0])) {
        s = str_skip(s, 1);
    }
    while (s.len > 0 && is_space(s.ptr[s.len - 1])) {
        s.len--;
    }
    return s;
}

bool str_equal(Str a, Str b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

bool str_is(Str s, const char *text) {
    return str_equal(s, str_from(text));
}

int str_compare(Str a, Str b) {
    size_t common = a.len < b.len ? a.len : b.len;
    int order = common > 0 ? memcmp(a.ptr, b.ptr, common) : 0;
    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

bool str_starts_with(Str s, const char *prefix) {
    Str wanted = str_from(prefix);
    return s.len >= wanted.len && str_equal(str_slice(s, 0, wanted.len), wanted);
}

bool str_ends_with(Str s, const char *suffix) {
    Str wanted = str_from(suffix);
    return s.len >= wanted.len && str_equal(str_skip(s, s.len - wanted.len), wanted);
}

size_t str_find(Str s, Str needle) {
    if (needle.len == 0) {
        return 0;
    }
    for (size_t at = 0; at + needle.len <= s.len; at++) {
        const char *first = memchr(s.ptr + at, needle.ptr[0], s.len - needle.len - at + 1);
        if (!first) {
            break;
        }
        at = (size_t)(first - s.ptr);
        if (first[needle.len - 1] == needle.ptr[needle.len - 1] &&
            memcmp(first, needle.ptr, needle.len) == 0) {
            return at;
        }
    }
    return STR_NOT_FOUND;
}

bool str_contains(Str s, const char *needle) {
    return str_find(s, str_from(needle)) != STR_NOT_FOUND;
}

bool str_is_identifier(Str s) {
    for (size_t i = 0; i < s.len; i++) {
        char c = s.ptr[i];
        bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
        if (!is_letter && (i == 0 || c < '0' || c > '9')) {
            return false;
        }
    }
    return s.len > 0;
}

bool str_next_line(Str *rest, Str *line) {
    if (rest->len == 0) {
        return false;
    }
    const char *end = memchr(rest->ptr, '\n', rest->len);
    *line = (Str){rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = str_skip(*rest, line->len + (end ? 1 : 0));
    return true;
}

char *str_copy(Arena *arena, Str s) {
    char *copy = arena_alloc_uninitialised(arena, s.len + 1);
    if (s.len > 0) {
        memcpy(copy, s.ptr, s.len);
    }
    copy[s.len] = '\0';
    return copy;
}

char *str_vformat(Arena *arena, const char *format, va_list arguments) {
    char usual[256];
    va_list again;
    va_copy(again, arguments);
    int printed = vsnprintf(usual, sizeof usual, format, again);
    va_end(again);
    size_t length = printed > 0 ? (size_t)printed : 0;
    if (length < sizeof usual) {
        return str_copy(arena, (Str){usual, length});
    }
    char *text = arena_alloc_uninitialised(arena, length + 1);
    (void)vsnprintf(text, length + 1, format, arguments);
    return text;
}

char *str_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = str_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

size_t utf8_decode(Str s, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (s.len == 0) {
        return 0;
    }
    const unsigned char *bytes = (const unsigned char *)s.ptr;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > s.len) {
        return 0;
    }
    uint32_t value = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) {
        return 0;
    }
    *code_point = value;
    return length;
}

// A growing byte string on the heap. All zeros is an empty one.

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
