// Numbers in as few bytes as they need: seven bits each, lowest first.
#ifndef SPVGEN_EMIT_LEB128_H
#define SPVGEN_EMIT_LEB128_H

#include "base/str.h"

static inline void add_leb128(Buf *out, uint64_t number) {
    enum { LONGEST = 10 };
    char *at = buf_reserve(out, LONGEST);
    for (; number >= 0x80; number >>= 7) {
        *at++ = (char)(number | 0x80);
    }
    *at++ = (char)number;
    out->len = (size_t)(at - out->data);
}

#endif
