#include "numbers.h"

// Without their sign, the encodings up to `largest` are finite. With an infinity, it is the next.
typedef struct Encoding {
    int exponent_bits, mantissa_bits;
    uint32_t largest;
    bool has_infinity;
} Encoding;

static Encoding encoding_of(uint32_t format) {
    static const Encoding encodings[] = {
        [SMALL_NONE] = {5, 10, 0x7BFF, true}, [SMALL_BFLOAT16] = {8, 7, 0x7F7F, true},
        [SMALL_E4M3] = {4, 3, 0x7E, false},   [SMALL_E5M2] = {5, 2, 0x7B, true},
        [SMALL_E2M3] = {2, 3, 0x1F, false},   [SMALL_E3M2] = {3, 2, 0x1F, false},
        [SMALL_E2M1] = {2, 1, 0x7, false},    [SMALL_E5M6] = {5, 6, 0x7BF, true},
        [SMALL_E5M5] = {5, 5, 0x3DF, true},
    };
    return encodings[format <= SMALL_E5M5 ? format : SMALL_NONE];
}

// The power of two that the least encoding stands for.
static int least_power(Encoding encoding) {
    return 2 - (1 << (encoding.exponent_bits - 1)) - encoding.mantissa_bits;
}

uint32_t sim_small_to_float(uint32_t bits, uint32_t format) {
    Encoding encoding = encoding_of(format);
    int width = encoding.exponent_bits + encoding.mantissa_bits;
    uint32_t sign = (bits >> width & 1) << 31;
    uint32_t size = bits & ((1U << width) - 1);
    if (size > encoding.largest) {
        return sign |
               (encoding.has_infinity && size == encoding.largest + 1 ? 0x7F800000 : 0x7FC00000);
    }
    uint32_t doublings = larger(size >> encoding.mantissa_bits, 1) - 1;
    uint32_t units = size - (doublings << encoding.mantissa_bits);
    return sign | float_bits(ldexpf((float)units, least_power(encoding) + (int)doublings));
}

uint32_t sim_float_to_small(uint32_t bits, uint32_t format) {
    Encoding encoding = encoding_of(format);
    int width = encoding.exponent_bits + encoding.mantissa_bits;
    uint32_t sign = bits >> 31 << width;
    uint32_t all_ones = (1U << width) - 1; // a NaN, or else the largest number
    uint32_t overflow = encoding.has_infinity ? encoding.largest + 1 : all_ones;
    bits &= 0x7FFFFFFF;
    if (!float_is_finite(bits)) {
        return sign | (bits == 0x7F800000 ? overflow : all_ones);
    }
    int doublings = (int)(bits >> 23) - 127 - encoding.mantissa_bits - least_power(encoding);
    doublings = doublings > 0 ? doublings : 0;
    uint32_t units = (uint32_t)rint(ldexp(as_float(bits), -least_power(encoding) - doublings));
    return sign | smaller(units + ((uint32_t)doublings << encoding.mantissa_bits), overflow);
}

float sim_largest_small(uint32_t format) {
    return as_float(sim_small_to_float(encoding_of(format).largest, format));
}

uint64_t sim_high_product(uint64_t a, uint64_t b) {
    uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
    uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
    uint64_t other = (a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32);
}
