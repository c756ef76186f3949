// The Language Server Protocol's own notions: frames, URIs and positions.
#ifndef SPVGEN_LSP_PROTOCOL_H
#define SPVGEN_LSP_PROTOCOL_H

#include "language/datum.h"

// Frames

enum { MESSAGE_MAX_MIB = 64 };

typedef struct ByteSource {
    size_t (*read)(void *context, char *bytes, size_t size); // less than `size` only at the end
    void *context;
} ByteSource;

typedef enum FrameKind { FRAME_MESSAGE, FRAME_MALFORMED, FRAME_TOO_LARGE, FRAME_END } FrameKind;

// After a bad frame, the next call finds the next good one.
FrameKind frame_read(ByteSource source, Buf *body);

// Parts of a message. `path` is keys with dots between them. What is absent, or of another type, is
// null, empty or false.

const Datum *json_at(const Datum *json, const char *path);
Str json_text_at(const Datum *json, const char *path);
bool json_true_at(const Datum *json, const char *path);
size_t json_length(const Datum *list);

// URIs

// NULL unless it names a file. `on_windows` allows for drive letters and \\server\share.
char *uri_to_path(Arena *arena, Str uri, bool on_windows);
char *uri_from_path(Arena *arena, const char *path);

// Positions

typedef enum Encoding { ENCODING_UTF16, ENCODING_UTF8, ENCODING_UTF32, ENCODING_COUNT } Encoding;

typedef struct Position {
    uint32_t line; // both from 0
    uint32_t character;
} Position;

typedef struct TextRange {
    Position start;
    Position end;
} TextRange;

// Lines end in LF, CRLF or CR. There is at least one.
typedef struct Lines {
    Str text;
    VEC(uint32_t) starts;
} Lines;

Lines lines_make(Arena *arena, Str text);
Str lines_get(const Lines *lines, size_t line); // without its end; past the last, the text's end
uint32_t lines_find(const Lines *lines, size_t offset);
// A position past the end of its line, or of the text, stands for that end.
size_t lines_offset(const Lines *lines, Encoding encoding, Position position);
TextRange lines_range(const Lines *lines, Encoding encoding, Str part);

bool position_read(const Datum *json, Position *position);
void range_write(Buf *out, const char *key, TextRange range);

#endif
