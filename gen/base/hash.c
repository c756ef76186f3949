#include "base/hash.h"

#include <blake2.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

Hash hash_bytes(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(size > 0 ? bytes : "", size);
    return (Hash){hash.low64, hash.high64};
}

Hash hash_stream(HashSource *source, void *context) {
    char buffer[64 << 10];
    size_t count = source(context, buffer, sizeof buffer);
    if (count < sizeof buffer) {
        return hash_bytes(buffer, count);
    }
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    (void)XXH3_128bits_reset(&state);
    while (count > 0) {
        (void)XXH3_128bits_update(&state, buffer, count);
        count = count == sizeof buffer ? source(context, buffer, sizeof buffer) : 0;
    }
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return (Hash){hash.low64, hash.high64};
}

Hash hash_str(Str s) {
    return hash_bytes(s.ptr, s.len);
}

bool hash_equal(Hash a, Hash b) {
    return a.low == b.low && a.high == b.high;
}

void hash_to_hex(Hash hash, char hex[HASH_HEX_SIZE]) {
    static const char digits[] = "0123456789abcdef";
    for (unsigned i = 0; i < 16; i++) {
        hex[i] = digits[hash.high >> (60 - 4 * i) & 15];
        hex[16 + i] = digits[hash.low >> (60 - 4 * i) & 15];
    }
    hex[32] = '\0';
}

Str hash_as_key(const Hash *hash) {
    return (Str){(const char *)hash, sizeof *hash};
}

void hash_add(Hash *key, Hash field) {
    const Hash pair[2] = {*key, field};
    *key = hash_bytes(pair, sizeof pair);
}

void hash_add_str(Hash *key, Str field) {
    hash_add(key, hash_str(field));
}

void hash_add_text(Hash *key, const char *field) {
    hash_add(key, field ? hash_bytes(field, strlen(field)) : (Hash){0});
}

void hash_add_int(Hash *key, uint64_t field) {
    hash_add(key, (Hash){field, 0});
}

// Cryptographic hashes (BLAKE2b-256, RFC 7693), for keys that other machines see.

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
