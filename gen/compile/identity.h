// What tells one compiler from another: hashes of the bytes of all its parts.
#ifndef SPVGEN_COMPILE_IDENTITY_H
#define SPVGEN_COMPILE_IDENTITY_H

#include "base/hash.h"

typedef struct Identity {
    Hash hash;
    bool has_digest; // set it first; the digest is slow to take, and only other machines need it
    Digest digest;
} Identity;

static inline void identity_add(Identity *identity, Str part) {
    hash_add_str(&identity->hash, part);
    if (identity->has_digest) {
        digest_add(&identity->digest, part);
    }
}

#endif
