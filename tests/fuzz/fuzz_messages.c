// The input is what an editor sends. No server gets it, since a message can name any file.
#include "fuzz.h"
#include "lsp/protocol.h"

#include <string.h>

static size_t take_bytes(void *context, char *bytes, size_t size) {
    Str *rest = context;
    size = size < rest->len ? size : rest->len;
    if (size > 0) {
        memcpy(bytes, rest->ptr, size);
        *rest = str_skip(*rest, size);
    }
    return size;
}

static void read_parameters(Arena *arena, const Datum *message) {
    for (int on_windows = 0; on_windows < 2; on_windows++) {
        Str uri = json_text_at(message, "params.textDocument.uri");
        const char *path = uri_to_path(arena, uri, on_windows);
        if (path && path[1] != '/') {
            const char *again =
                uri_to_path(arena, str_from(uri_from_path(arena, path)), on_windows);
            REQUIRE(again && strcmp(again, path) == 0);
        }
    }
    Lines lines = lines_make(arena, json_text_at(message, "params.textDocument.text"));
    Position position;
    for (Encoding encoding = 0;
         encoding < ENCODING_COUNT && position_read(json_at(message, "params.position"), &position);
         encoding++) {
        size_t offset = lines_offset(&lines, encoding, position);
        REQUIRE(offset <= lines.text.len);
        TextRange range = lines_range(&lines, encoding, str_skip(lines.text, offset));
        REQUIRE(lines_offset(&lines, encoding, range.start) == offset);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Str rest = input_str(data, size);
    Buf body = {0};
    for (FrameKind frame;
         (frame = frame_read((ByteSource){take_bytes, &rest}, &body)) != FRAME_END;) {
        REQUIRE(rest.len + body.len < size);
        size = rest.len;
        Arena arena = {0};
        Datum message;
        Loc fault;
        if (frame == FRAME_MESSAGE &&
            !datum_parse_json(&arena, "", buf_str(&body), &message, &fault)) {
            read_parameters(&arena, &message);
        }
        arena_free(&arena);
    }
    REQUIRE(rest.len == 0);
    buf_free(&body);
    return 0;
}
