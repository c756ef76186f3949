// A texel in memory is up to four parts: its channels, or one word that holds them all.
#ifndef SPVGEN_SIMULATOR_TEXELS_H
#define SPVGEN_SIMULATOR_TEXELS_H

#include "spirv/formats.h"

#include <stdbool.h>

const ImageFormat *sim_format(uint32_t vulkan); // NULL if it is not supported

static inline uint32_t texel_parts(const ImageFormat *format) {
    return format->stored_as == SPVGEN_SCALAR_NONE ? 1 : format->channels;
}

static inline uint32_t part_size(const ImageFormat *format) {
    return format->stored_as == SPVGEN_SCALAR_NONE ? 4 : spvgen_scalar_size(format->stored_as);
}

static inline bool has_float_texels(const ImageFormat *format) {
    return format->sampled_as == SPVGEN_SCALAR_FLOAT32;
}

// One channel of `count` texels, from the part that holds it. A missing channel is 0, or 1 for
// alpha.
void sim_decode_channel(const ImageFormat *format, uint32_t channel, const uint32_t *parts,
                        uint32_t *values, size_t count);
// The other way. A channel after the first of a word is added to what is there.
void sim_encode_channel(const ImageFormat *format, uint32_t channel, const uint32_t *values,
                        uint32_t *parts, size_t count);

#endif
