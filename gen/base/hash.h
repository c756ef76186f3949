// 128-bit content hashes (xxHash). They detect change and damage, not forgery.
#ifndef SPVGEN_BASE_HASH_H
#define SPVGEN_BASE_HASH_H

#include "base/str.h"

typedef struct Hash {
    uint64_t low;
    uint64_t high;
} Hash;

enum { HASH_HEX_SIZE = 33 }; // with the NUL

Hash hash_bytes(const void *bytes, size_t size);
Hash hash_str(Str s);
bool hash_equal(Hash a, Hash b);
void hash_to_hex(Hash hash, char hex[HASH_HEX_SIZE]);
Str hash_as_key(const Hash *hash); // for a Map

// Fills `buffer`, and returns less than `size` only at the end.
typedef size_t HashSource(void *context, char *buffer, size_t size);
// The same hash as hash_bytes() gives, without holding all the bytes.
Hash hash_stream(HashSource *source, void *context);

// Fold one more field into a key. Fields cannot run into each other: ("ab", "c") != ("a", "bc").
void hash_add(Hash *key, Hash field);
void hash_add_str(Hash *key, Str field);
void hash_add_text(Hash *key, const char *field); // NULL differs from ""
void hash_add_int(Hash *key, uint64_t field);

// Cryptographic hashes (BLAKE2b-256, RFC 7693), for keys that other machines see.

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
