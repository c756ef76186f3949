#include "base/digest.h"

#include <blake2.h>
#include <string.h>

Digest digest_of(Str bytes) {
    Digest digest;
    (void)blake2b(digest.bytes, bytes.ptr, NULL, DIGEST_SIZE, bytes.len, 0);
    return digest;
}

bool digest_equal(Digest a, Digest b) {
    return memcmp(a.bytes, b.bytes, DIGEST_SIZE) == 0;
}

void digest_to_hex(Digest digest, char hex[DIGEST_HEX_SIZE]) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < DIGEST_SIZE; i++) {
        hex[2 * i] = digits[digest.bytes[i] >> 4];
        hex[2 * i + 1] = digits[digest.bytes[i] & 15];
    }
    hex[DIGEST_HEX_SIZE - 1] = '\0';
}

Str digest_as_str(const Digest *digest) {
    return (Str){(const char *)digest->bytes, DIGEST_SIZE};
}

void digest_add(Digest *key, Str field) {
    const Digest pair[2] = {*key, digest_of(field)};
    *key = digest_of((Str){(const char *)pair, sizeof pair});
}
