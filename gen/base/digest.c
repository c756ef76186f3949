#include "base/digest.h"

#include <string.h>

enum { BLOCK_SIZE = 128, ROUNDS = 12 };

static const uint64_t initial[8] = {0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B,
                                    0xA54FF53A5F1D36F1, 0x510E527FADE682D1, 0x9B05688C2B3E6C1F,
                                    0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179};

// The order in which each round takes the block's words, four bits for each.
static const uint64_t word_orders[ROUNDS] = {
    0x0123456789ABCDEF, 0xEA489FD61C02B753, 0xB8C052FDAE367194, 0x7931DCBE265A40F8,
    0x905724AFE1BC683D, 0x2C6A0B834D75FE19, 0xC51FED4A0763928B, 0xDB7EC13950F4862A,
    0x6FE9B308C2D714A5, 0xA2847615FB9E3CD0, 0x0123456789ABCDEF, 0xEA489FD61C02B753};

static inline uint64_t rotate(uint64_t word, unsigned bits) {
    return word >> bits | word << (64 - bits);
}

static inline void mix(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, const uint64_t *words,
                       uint64_t order) {
    *a += *b + words[order >> 4 & 15];
    *d = rotate(*d ^ *a, 32);
    *c += *d;
    *b = rotate(*b ^ *c, 24);
    *a += *b + words[order & 15];
    *d = rotate(*d ^ *a, 16);
    *c += *d;
    *b = rotate(*b ^ *c, 63);
}

static inline uint64_t little_endian(const uint8_t *b) {
    return (uint64_t)b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 | (uint64_t)b[3] << 24 |
           (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 | (uint64_t)b[6] << 48 |
           (uint64_t)b[7] << 56;
}

static void compress(uint64_t state[8], const uint8_t *block, uint64_t bytes_so_far, bool is_last) {
    uint64_t words[16];
    uint64_t v[16];
    for (size_t i = 0; i < 16; i++) {
        words[i] = little_endian(block + 8 * i);
        v[i] = i < 8 ? state[i] : initial[i - 8];
    }
    v[12] ^= bytes_so_far;
    v[14] ^= is_last ? UINT64_MAX : 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        uint64_t order = word_orders[round];
        mix(&v[0], &v[4], &v[8], &v[12], words, order >> 56);
        mix(&v[1], &v[5], &v[9], &v[13], words, order >> 48);
        mix(&v[2], &v[6], &v[10], &v[14], words, order >> 40);
        mix(&v[3], &v[7], &v[11], &v[15], words, order >> 32);
        mix(&v[0], &v[5], &v[10], &v[15], words, order >> 24);
        mix(&v[1], &v[6], &v[11], &v[12], words, order >> 16);
        mix(&v[2], &v[7], &v[8], &v[13], words, order >> 8);
        mix(&v[3], &v[4], &v[9], &v[14], words, order);
    }
    for (size_t i = 0; i < 8; i++) {
        state[i] ^= v[i] ^ v[i + 8];
    }
}

Digest digest_of(Str bytes) {
    uint64_t state[8];
    memcpy(state, initial, sizeof state);
    state[0] ^= 0x01010000 | DIGEST_SIZE; // sequential, and with no key
    size_t done = 0;
    for (; bytes.len - done > BLOCK_SIZE; done += BLOCK_SIZE) {
        compress(state, (const uint8_t *)bytes.ptr + done, done + BLOCK_SIZE, false);
    }
    uint8_t last[BLOCK_SIZE] = {0};
    if (bytes.len > 0) {
        memcpy(last, bytes.ptr + done, bytes.len - done);
    }
    compress(state, last, bytes.len, true);
    Digest digest;
    for (size_t i = 0; i < DIGEST_SIZE; i++) {
        digest.bytes[i] = (uint8_t)(state[i / 8] >> (i % 8 * 8));
    }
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
