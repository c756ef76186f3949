// How a payload travels to other machines: compressed, and tied to its key.
#ifndef SPVGEN_CACHE_ENVELOPE_H
#define SPVGEN_CACHE_ENVELOPE_H

#include "base/hash.h"
#include "base/str.h"

enum {
    ENVELOPE_MAX_BYTES = 16 << 20,
    ENVELOPE_MAX_PAYLOAD_BYTES = 64 << 20,
};

// False if the payload is too large.
bool envelope_seal(Digest key, Str payload, Buf *envelope);
// Takes any bytes. False unless they were sealed with this key. `payload` is 8-aligned.
bool envelope_open(Digest key, Str envelope, Arena *arena, Str *payload);

#endif
