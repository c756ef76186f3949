// Numbers as bits. What lane loops call is written without branches, so that they vectorise.
#ifndef SPVGEN_SIMULATOR_NUMBERS_H
#define SPVGEN_SIMULATOR_NUMBERS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline float as_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double as_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static inline uint64_t low_bits(uint32_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline bool float_is_finite(uint32_t bits) {
    return (bits & 0x7F800000) != 0x7F800000;
}

static inline bool double_is_finite(uint64_t bits) {
    return (bits >> 52 & 0x7FF) != 0x7FF;
}

static inline bool is_finite(uint64_t bits, uint32_t size) {
    return size == 8 ? double_is_finite(bits) : float_is_finite((uint32_t)bits);
}

static inline uint32_t half_to_float(uint32_t half) {
    uint32_t moved = (half & 0x7FFF) << 13;
    uint32_t exponent = moved & 0x0F800000;
    uint32_t normal = moved + (exponent == 0x0F800000 ? 224U << 23 : 112U << 23);
    uint32_t tiny = float_bits(as_float(moved + (113U << 23)) - as_float(113U << 23));
    return (exponent == 0 ? tiny : normal) | (half & 0x8000) << 16;
}

// Rounds to the nearest, and ties to even.
static inline uint32_t float_to_half(uint32_t bits) {
    uint32_t size = bits & 0x7FFFFFFF;
    uint32_t huge = size > 0x7F800000 ? 0x7E00 : 0x7C00;
    uint32_t tiny = float_bits(as_float(size) + 0.5F) - 0x3F000000; // the adder does the rounding
    uint32_t normal = (size - (112U << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
    uint32_t finite = size < 113U << 23 ? tiny : normal;
    return (size >= 143U << 23 ? huge : finite) | (bits >> 16 & 0x8000);
}

// Within two units in the last place. It is the one transcendental that kernels spend time in.
static inline float exponential(float x) {
    const float rounder = 12582912.0F; // 1.5 * 2^23: adding it leaves an integer in the low bits
    x = x > 89.0F ? 89.0F : x;
    x = x < -104.0F ? -104.0F : x;
    float shifted = x * 1.44269504F + rounder;
    float n = shifted - rounder;
    float r = x - n * 0.693359375F + n * 2.12194440e-4F;
    float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
    float series = 1.0F + (r + r * r * (0.5F + r * (1.0F / 6 + r * tail)));
    // Two factors, since 2^n itself may not be a normal float.
    uint32_t biased = float_bits(shifted) - float_bits(rounder) + 254;
    return series * as_float((biased / 2 & 0xFF) << 23) *
           as_float(((biased - biased / 2) & 0xFF) << 23);
}

static inline uint32_t count_bits(uint32_t bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F;
    bits += bits >> 8;
    return (bits + (bits >> 16)) & 0x3F;
}

// UINT32_MAX if there is none.
static inline uint32_t highest_bit(uint32_t bits) {
    bits |= bits >> 1;
    bits |= bits >> 2;
    bits |= bits >> 4;
    bits |= bits >> 8;
    return count_bits(bits | bits >> 16) - 1;
}

static inline uint32_t reverse_bits(uint32_t bits) {
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    bits = (bits & 0x0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F);
    bits = (bits & 0x00FF00FF) << 8 | (bits >> 8 & 0x00FF00FF);
    return bits << 16 | bits >> 16;
}

// Each sign is 0x80 if that operand's four bytes are signed, and otherwise 0.
static inline uint32_t dot_bytes(uint32_t a, uint32_t a_sign, uint32_t b, uint32_t b_sign) {
    uint32_t sum = 0;
    for (uint32_t shift = 0; shift < 32; shift += 8) {
        sum +=
            (((a >> shift & 0xFF) ^ a_sign) - a_sign) * (((b >> shift & 0xFF) ^ b_sign) - b_sign);
    }
    return sum;
}

// The floats of under 32 bits, other than halves.
typedef enum SmallFloat {
    SMALL_NONE,
    SMALL_BFLOAT16,
    SMALL_E4M3,
    SMALL_E5M2,
    SMALL_E2M3,
    SMALL_E3M2,
    SMALL_E2M1,
    SMALL_E5M6, // these two are in texels, which leave out the sign
    SMALL_E5M5,
} SmallFloat;

uint32_t sim_small_to_float(uint32_t bits, uint32_t format);
uint32_t sim_float_to_small(uint32_t bits, uint32_t format);
float sim_largest_small(uint32_t format);
uint64_t sim_high_product(uint64_t a, uint64_t b);

#endif
