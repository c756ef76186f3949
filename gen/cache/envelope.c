// Format 1 is the eight bytes of `magic`, a digest of the key and the body, and then the body: one
// zstd frame, or in a build without zstd the payload itself. Keys include the program's identity,
// so the two kinds of body never meet.
#include "cache/envelope.h"

#include <string.h>

#if SPVGEN_WITH_ZSTD
#include <zstd.h>
#endif

static const char magic[] = "spvgen1\n";

enum { MAGIC_SIZE = sizeof magic - 1, HEADER_SIZE = MAGIC_SIZE + DIGEST_SIZE };

#if SPVGEN_WITH_ZSTD

static bool add_body(Buf *envelope, Str payload) {
    enum { FASTEST_LEVEL = 1 };
    size_t room = ZSTD_compressBound(payload.len);
    size_t size =
        ZSTD_compress(buf_reserve(envelope, room), room, payload.ptr, payload.len, FASTEST_LEVEL);
    envelope->len += ZSTD_isError(size) ? 0 : size;
    return !ZSTD_isError(size);
}

static bool read_body(Str body, Arena *arena, Str *payload) {
    unsigned long long size = ZSTD_getFrameContentSize(body.ptr, body.len); // huge on an error
    if (size > ENVELOPE_MAX_PAYLOAD_BYTES) {
        return false;
    }
    char *bytes = arena_alloc_uninitialised(arena, (size_t)size);
    *payload = (Str){bytes, (size_t)size};
    return ZSTD_decompress(bytes, (size_t)size, body.ptr, body.len) == size;
}

#else

static bool add_body(Buf *envelope, Str payload) {
    buf_add(envelope, payload);
    return true;
}

static bool read_body(Str body, Arena *arena, Str *payload) {
    *payload = (Str){arena_copy(arena, body.ptr, body.len), body.len};
    return true;
}

#endif

bool envelope_seal(Digest key, Str payload, Buf *envelope) {
    buf_add_text(envelope, magic);
    buf_add(envelope, digest_as_str(&key)); // holds the digest's place
    if (payload.len > ENVELOPE_MAX_PAYLOAD_BYTES || !add_body(envelope, payload) ||
        envelope->len > ENVELOPE_MAX_BYTES) {
        return false;
    }
    digest_add(&key, str_skip(buf_str(envelope), HEADER_SIZE));
    memcpy(envelope->data + MAGIC_SIZE, key.bytes, DIGEST_SIZE);
    return true;
}

bool envelope_open(Digest key, Str envelope, Arena *arena, Str *payload) {
    if (envelope.len < HEADER_SIZE || !str_starts_with(envelope, magic)) {
        return false;
    }
    Str body = str_skip(envelope, HEADER_SIZE);
    digest_add(&key, body);
    return str_equal(digest_as_str(&key), str_slice(envelope, MAGIC_SIZE, HEADER_SIZE)) &&
           read_body(body, arena, payload);
}
