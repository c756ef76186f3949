#include "source/source.h"

#include "base/buf.h"

#include <string.h>

#define UTF8_BOM "\xEF\xBB\xBF"

static const char *find_byte(Str s, char byte) {
    return s.len > 0 ? memchr(s.ptr, byte, s.len) : NULL;
}

Loc source_locate(const char *path, Str text, size_t offset) {
    Loc loc = {path, 1, 1};
    for (size_t i = 0; i < offset && i < text.len; i++) {
        if (text.ptr[i] == '\n') {
            loc.line++;
            loc.column = 1;
        } else {
            loc.column++;
        }
    }
    return loc;
}

// Line ends

static bool has_lone_cr(Str text) {
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\r' &&
            (i + 1 == text.len || (text.ptr[i + 1] != '\r' && text.ptr[i + 1] != '\n'))) {
            return true;
        }
    }
    return false;
}

// CR CR LF is one line end that was converted twice, except in a file that also ends lines with a
// lone CR: there it is such a line and then an empty one.
static Str normalise_line_ends(Arena *arena, Str text) {
    if (!find_byte(text, '\r')) {
        return text;
    }
    bool cr_ends_lines = has_lone_cr(text);
    char *out = arena_alloc_uninitialised(arena, text.len + 1);
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '\r') {
            out[length++] = text.ptr[i];
        } else if (cr_ends_lines && (i + 1 == text.len || text.ptr[i + 1] != '\n')) {
            out[length++] = '\n';
        }
    }
    out[length] = '\0';
    return (Str){out, length};
}

// Encodings

static bool starts_with_bytes(Str bytes, Str prefix) {
    return bytes.len >= prefix.len && memcmp(bytes.ptr, prefix.ptr, prefix.len) == 0;
}

static uint32_t utf16_unit(Str bytes, size_t offset, bool big_endian) {
    uint32_t first = (unsigned char)bytes.ptr[offset];
    uint32_t second = (unsigned char)bytes.ptr[offset + 1];
    return big_endian ? first << 8 | second : second << 8 | first;
}

// Converts as much as is valid, and says whether that was all.
static bool utf16_to_utf8(Arena *arena, Str bytes, bool big_endian, Str *text) {
    Buf out = {0};
    size_t at = 0;
    while (at + 2 <= bytes.len) {
        uint32_t code_point = utf16_unit(bytes, at, big_endian);
        if (code_point >= 0xD800 && code_point <= 0xDFFF) {
            uint32_t low = at + 4 <= bytes.len ? utf16_unit(bytes, at + 2, big_endian) : 0;
            if (code_point > 0xDBFF || low < 0xDC00 || low > 0xDFFF) {
                break;
            }
            code_point = 0x10000 + ((code_point - 0xD800) << 10) + (low - 0xDC00);
            at += 2;
        }
        buf_add_code_point(&out, code_point);
        at += 2;
    }
    *text = buf_finish(&out, arena);
    return at == bytes.len;
}

// Source text is mostly ASCII, so in UTF-16 every other byte is zero.
static bool looks_like_utf16(Str bytes) {
    enum { SAMPLE_BYTES = 256 };
    size_t units = (bytes.len < SAMPLE_BYTES ? bytes.len : SAMPLE_BYTES) / 2;
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < units * 2; i++) {
        zeros[i % 2] += bytes.ptr[i] == '\0';
    }
    return units > 1 && (zeros[0] > units / 2) != (zeros[1] > units / 2);
}

static size_t valid_utf8_length(Str text) {
    size_t at = 0;
    while (at < text.len) {
        uint64_t words[4];
        if (text.len - at >= sizeof words) {
            memcpy(words, text.ptr + at, sizeof words);
            if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U) == 0) {
                at += sizeof words;
                continue;
            }
        }
        uint32_t code_point = 0;
        size_t length =
            (unsigned char)text.ptr[at] < 0x80 ? 1 : utf8_decode(str_skip(text, at), &code_point);
        if (length == 0) {
            break;
        }
        at += length;
    }
    return at;
}

bool source_is_utf8(Str text) {
    return valid_utf8_length(text) == text.len;
}

bool source_check_utf8(const char *path, Str text, Diags *diags) {
    size_t valid = valid_utf8_length(text);
    if (valid < text.len) {
        diag_error(diags, source_locate(path, text, valid),
                   "byte 0x%02X is not valid UTF-8; if the file is in Latin-1 or another legacy "
                   "encoding, save it as UTF-8",
                   (unsigned)(unsigned char)text.ptr[valid]);
    }
    return valid == text.len;
}

bool source_refuse_size(const char *path, Diags *diags) {
    diag_error(diags, (Loc){path, 1, 0}, "the file is larger than the file size limit of %d MiB",
               SOURCE_MAX_MIB);
    return false;
}

bool source_decode_plain(Arena *arena, const char *path, Str bytes, Str *text, Diags *diags) {
    *text = STR("");
    if (starts_with_bytes(bytes, STR("\xFF\xFE\0\0")) ||
        starts_with_bytes(bytes, STR("\0\0\xFE\xFF"))) {
        diag_error(diags, (Loc){path, 1, 0}, "the file is in UTF-32; save it as UTF-8");
        return false;
    }
    bool big_endian = starts_with_bytes(bytes, STR("\xFE\xFF"));
    bool complete = true;
    if (big_endian || starts_with_bytes(bytes, STR("\xFF\xFE"))) {
        complete = utf16_to_utf8(arena, bytes, big_endian, &bytes);
    } else if (looks_like_utf16(bytes)) {
        diag_error(diags, (Loc){path, 1, 0},
                   "the file has NUL bytes and looks like UTF-16 without a byte order mark; save "
                   "it as UTF-8");
        return false;
    }
    while (starts_with_bytes(bytes, STR(UTF8_BOM))) { // some tools add one on each save
        bytes = str_skip(bytes, sizeof UTF8_BOM - 1);
    }
    bytes = normalise_line_ends(arena, bytes);
    if (!complete) {
        diag_error(diags, source_locate(path, bytes, bytes.len),
                   "half a character in UTF-16 text; the file is cut short or damaged");
        return false;
    }
    const char *nul = find_byte(bytes, '\0');
    if (nul) {
        diag_error(diags, source_locate(path, bytes, (size_t)(nul - bytes.ptr)),
                   "NUL byte in the text; is the file binary or damaged?");
        return false;
    }
    *text = bytes;
    return true;
}

bool source_decode(Arena *arena, const char *path, Str bytes, Str *text, Diags *diags) {
    if (source_decode_plain(arena, path, bytes, text, diags) &&
        source_check_utf8(path, *text, diags)) {
        return true;
    }
    *text = STR("");
    return false;
}
