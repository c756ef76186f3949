// Cryptographic hashes (BLAKE2b-256, RFC 7693), for keys that other machines see.
#ifndef SPVGEN_BASE_DIGEST_H
#define SPVGEN_BASE_DIGEST_H

#include "base/str.h"

enum { DIGEST_SIZE = 32, DIGEST_HEX_SIZE = 2 * DIGEST_SIZE + 1 }; // with the NUL

typedef struct Digest {
    uint8_t bytes[DIGEST_SIZE];
} Digest;

Digest digest_of(Str bytes);
bool digest_equal(Digest a, Digest b);
void digest_to_hex(Digest digest, char hex[DIGEST_HEX_SIZE]);
Str digest_as_str(const Digest *digest);
// Folds one more field into a key. Fields cannot run into each other.
void digest_add(Digest *key, Str field);

#endif
