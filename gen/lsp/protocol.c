#include "lsp/protocol.h"

#include "base/json.h"

#include <ctype.h>
#include <string.h>

// Frames

enum { LINE_KEPT = 256, CHUNK = 1 << 16 };

// Keeps only the end of a long line, in lower case and without the CR.
static bool read_header_line(ByteSource source, Buf *line) {
    line->len = 0;
    for (char c; source.read(source.context, &c, 1) == 1;) {
        if (c == '\n') {
            return true;
        }
        if (line->len == 2 * (size_t)LINE_KEPT) {
            memmove(line->data, line->data + LINE_KEPT, LINE_KEPT);
            line->len = LINE_KEPT;
        }
        if (c != '\r') {
            buf_add_char(line, (char)tolower((unsigned char)c));
        }
    }
    return false;
}

// The name need not start the line: the body of a frame with a wrong length may come before it.
static bool read_length(Str line, uint64_t *length) {
    Str name = STR("content-length:");
    size_t at = str_find(line, name);
    Str digits = at == STR_NOT_FOUND ? STR("") : str_trim(str_skip(line, at + name.len));
    uint64_t value = 0;
    for (size_t i = 0; i < digits.len; i++) {
        if (!isdigit((unsigned char)digits.ptr[i]) || value > UINT32_MAX) {
            return false;
        }
        value = value * 10 + (uint64_t)(digits.ptr[i] - '0');
    }
    *length = digits.len > 0 ? value : *length;
    return digits.len > 0;
}

FrameKind frame_read(ByteSource source, Buf *body) {
    uint64_t length = 0;
    bool has_length = false;
    for (bool has_header = false; !has_header || body->len > 0;) {
        if (!read_header_line(source, body)) {
            return FRAME_END;
        }
        has_header |= body->len > 0;
        has_length |= body->len > 0 && read_length(buf_str(body), &length);
    }
    if (!has_length) {
        return FRAME_MALFORMED;
    }
    if (length > (uint64_t)MESSAGE_MAX_MIB << 20) {
        return FRAME_TOO_LARGE; // its body is passed over in the search for the next header
    }
    while (body->len < length) {
        size_t size = length - body->len < CHUNK ? (size_t)length - body->len : CHUNK;
        if (source.read(source.context, buf_reserve(body, size), size) < size) {
            return FRAME_END;
        }
        body->len += size;
    }
    return FRAME_MESSAGE;
}

// Parts of a message

const Datum *json_at(const Datum *json, const char *path) {
    static const Datum null = {.kind = DATUM_NULL};
    Str key = {path, strcspn(path, ".")};
    for (size_t i = 0; json->kind == DATUM_DICT && i < json->list.count; i += 2) {
        const Datum *entry = &json->list.items[i];
        if (str_equal(entry->string, key)) {
            return path[key.len] ? json_at(entry + 1, path + key.len + 1) : entry + 1;
        }
    }
    return &null;
}

Str json_text_at(const Datum *json, const char *path) {
    json = json_at(json, path);
    return json->kind == DATUM_STRING ? json->string : STR("");
}

bool json_true_at(const Datum *json, const char *path) {
    json = json_at(json, path);
    return json->kind == DATUM_BOOL && json->boolean;
}

size_t json_length(const Datum *list) {
    return list->kind == DATUM_LIST ? list->list.count : 0;
}

// URIs

static int hex_value(Str text, size_t at) {
    int c = at < text.len ? tolower((unsigned char)text.ptr[at]) : 0;
    return isdigit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static bool starts_with_drive(const char *path) {
    return isalpha((unsigned char)path[0]) && path[1] == ':';
}

char *uri_to_path(Arena *arena, Str uri, bool on_windows) {
    if (!str_starts_with(uri, "file:/")) {
        return NULL;
    }
    uri = str_skip(uri, strlen(str_starts_with(uri, "file:///")            ? "file://"
                               : str_starts_with(uri, "file://localhost/") ? "file://localhost"
                                                                           : "file:"));
    char *path = arena_alloc(arena, uri.len + 1);
    size_t length = 0;
    for (size_t i = 0; i < uri.len; i++) {
        bool is_escape =
            uri.ptr[i] == '%' && hex_value(uri, i + 1) >= 0 && hex_value(uri, i + 2) >= 0;
        path[length++] =
            (char)(is_escape ? hex_value(uri, i + 1) * 16 + hex_value(uri, i + 2) : uri.ptr[i]);
        i += is_escape ? 2 : 0;
    }
    if (strlen(path) < length || (!on_windows && path[1] == '/')) {
        return NULL;
    }
    if (on_windows && starts_with_drive(path + 1)) {
        path++;
        path[0] = (char)toupper((unsigned char)path[0]);
    }
    return path;
}

char *uri_from_path(Arena *arena, const char *path) {
    Buf uri = {0};
    bool has_drive = starts_with_drive(path);
    buf_add_text(&uri, has_drive ? "file:///" : path[0] && path[1] == '/' ? "file:" : "file://");
    for (const char *at = path; *at; at++) {
        unsigned char c = (unsigned char)*at;
        if (c < 0x80 && (isalnum(c) || strchr("/-._~", c) || (has_drive && at == path + 1))) {
            buf_add_char(&uri, *at);
        } else {
            buf_printf(&uri, "%%%02X", c);
        }
    }
    Str text = buf_str(&uri);
    char *copy = str_copy(arena, text);
    buf_free(&uri);
    return copy;
}

// Positions

Lines lines_make(Arena *arena, Str text) {
    Lines lines = {.text = text};
    VEC_PUSH(arena, &lines.starts, 0);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '\n' || (c == '\r' && (i + 1 == text.len || text.ptr[i + 1] != '\n'))) {
            VEC_PUSH(arena, &lines.starts, (uint32_t)i + 1);
        }
    }
    return lines;
}

Str lines_get(const Lines *lines, size_t line) {
    size_t count = lines->starts.count;
    size_t start = line < count ? lines->starts.items[line] : lines->text.len;
    Str text = str_slice(lines->text, start,
                         line + 1 < count ? lines->starts.items[line + 1] : lines->text.len);
    text.len -= str_ends_with(text, "\n");
    text.len -= str_ends_with(text, "\r");
    return text;
}

uint32_t lines_find(const Lines *lines, size_t offset) {
    size_t low = 0;
    for (size_t high = lines->starts.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(lines->starts.items[middle] <= offset ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

// Takes one character off `rest`. A byte that is not UTF-8 is one character to an editor.
static uint32_t take_units(Str *rest, Encoding encoding) {
    uint32_t code_point;
    size_t length = utf8_decode(*rest, &code_point);
    length += length == 0;
    *rest = str_skip(*rest, length);
    return encoding == ENCODING_UTF8 ? (uint32_t)length
                                     : 1U + (encoding == ENCODING_UTF16 && length == 4);
}

size_t lines_offset(const Lines *lines, Encoding encoding, Position position) {
    Str rest = lines_get(lines, position.line);
    for (uint32_t units = 0; rest.len > 0 && units < position.character;) {
        units += take_units(&rest, encoding);
    }
    return (size_t)(rest.ptr - lines->text.ptr);
}

static Position position_of(const Lines *lines, Encoding encoding, const char *at) {
    size_t offset = (size_t)(at - lines->text.ptr);
    Position position = {lines_find(lines, offset), 0};
    for (Str rest = str_slice(lines->text, lines->starts.items[position.line], offset); rest.len;) {
        position.character += take_units(&rest, encoding);
    }
    return position;
}

TextRange lines_range(const Lines *lines, Encoding encoding, Str part) {
    return (TextRange){position_of(lines, encoding, part.ptr),
                       position_of(lines, encoding, part.ptr + part.len)};
}

static bool read_unsigned(const Datum *json, uint32_t *number) {
    bool is_valid = json->kind == DATUM_INT && json->integer >= 0;
    *number = !is_valid ? 0 : json->integer < INT32_MAX ? (uint32_t)json->integer : INT32_MAX;
    return is_valid;
}

bool position_read(const Datum *json, Position *position) {
    return read_unsigned(json_at(json, "line"), &position->line) &&
           read_unsigned(json_at(json, "character"), &position->character);
}

static void position_write(Buf *out, const char *key, Position position) {
    json_begin_object(out, key);
    json_int(out, "line", position.line);
    json_int(out, "character", position.character);
    json_end_object(out);
}

void range_write(Buf *out, const char *key, TextRange range) {
    json_begin_object(out, key);
    position_write(out, "start", range.start);
    position_write(out, "end", range.end);
    json_end_object(out);
}
