#include "base/json.h"

#include <inttypes.h>
#include <string.h>

// The last byte tells whether a value has just ended, so the writer needs no state.
static bool needs_comma(const Buf *out) {
    if (out->len == 0) {
        return false;
    }
    char last = out->data[out->len - 1];
    return last != '{' && last != '[' && last != ' ' && last != '\n';
}

// A manifest has hundreds of thousands of keys, so this makes room only once for each.
void json_begin_value(Buf *out, const char *key) {
    size_t length = key ? strlen(key) : 0;
    char *at = buf_reserve(out, length + sizeof ", \"\": ");
    if (needs_comma(out)) {
        *at++ = ',';
        *at++ = ' ';
    }
    if (key) {
        *at++ = '"';
        memcpy(at, key, length + 1);
        at += length;
        *at++ = '"';
        *at++ = ':';
        *at++ = ' ';
    }
    out->len = (size_t)(at - out->data);
}

void json_begin_object(Buf *out, const char *key) {
    json_begin_value(out, key);
    buf_add_char(out, '{');
}

void json_end_object(Buf *out) {
    buf_add_char(out, '}');
}

void json_begin_list(Buf *out, const char *key) {
    json_begin_value(out, key);
    buf_add_char(out, '[');
}

void json_end_list(Buf *out) {
    buf_add_char(out, ']');
}

void json_next_line(Buf *out) {
    buf_add_text(out, needs_comma(out) ? ",\n" : "\n");
}

void json_end_list_of_lines(Buf *out) {
    buf_add(out, STR("\n]"));
}

void json_key(Buf *out, Str key) {
    json_string(out, NULL, key);
    buf_add(out, STR(": "));
}

static bool is_plain(char c) {
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

// Adds the character that `s` starts with, and returns its length.
static size_t add_special(Buf *buf, Str s) {
    uint32_t c = 0xFFFD;
    size_t length = utf8_decode(s, &c);
    if (c == '"' || c == '\\' || c == '\n') {
        buf_add_char(buf, '\\');
        buf_add_char(buf, (char)(c == '\n' ? 'n' : c));
    } else if (c < 0xA0 || c == 0x2028 || c == 0x2029 || c == 0xFEFF || c == 0xFFFE ||
               c == 0xFFFF) {
        buf_printf(buf, "\\u%04x", (unsigned)c);
    } else {
        buf_add_code_point(buf, c);
    }
    return length > 0 ? length : 1;
}

static void add_quoted(Buf *buf, Str s) {
    buf_add_char(buf, '"');
    while (s.len > 0) {
        size_t plain = 0;
        while (plain < s.len && is_plain(s.ptr[plain])) {
            plain++;
        }
        buf_add_bytes(buf, s.ptr, plain);
        s = str_skip(s, plain > 0 ? plain : add_special(buf, s));
    }
    buf_add_char(buf, '"');
}

void json_string(Buf *out, const char *key, Str value) {
    json_begin_value(out, key);
    add_quoted(out, value);
}

void json_text(Buf *out, const char *key, const char *text_or_null) {
    if (text_or_null) {
        json_string(out, key, str_from(text_or_null));
    } else {
        json_null(out, key);
    }
}

void json_texts(Buf *out, const char *key, StringList texts) {
    json_begin_list(out, key);
    for (size_t i = 0; i < texts.count; i++) {
        json_text(out, NULL, texts.items[i]);
    }
    json_end_list(out);
}

void json_int(Buf *out, const char *key, int64_t value) {
    json_begin_value(out, key);
    buf_add_int(out, value);
}

void json_count(Buf *out, const char *key, uint64_t value) {
    json_begin_value(out, key);
    buf_printf(out, "%" PRIu64, value);
}

void json_bool(Buf *out, const char *key, bool value) {
    json_begin_value(out, key);
    buf_add_text(out, value ? "true" : "false");
}

void json_null(Buf *out, const char *key) {
    json_begin_value(out, key);
    buf_add(out, STR("null"));
}

void json_real(Buf *out, const char *key, const char *format, ...) {
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    json_begin_value(out, key);
    buf_add_text(out, str_vformat(&scratch, format, arguments));
    va_end(arguments);
    arena_free(&scratch);
}
