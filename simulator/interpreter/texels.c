#include "texels.h"

#include "machine.h"

#include "spirv/grammar.h"

const ImageFormat *sim_format(uint32_t vulkan) {
    const ImageFormat *format = spvk_format_from_vulkan(vulkan);
    return format != NULL && part_size(format) <= 4 ? format : NULL;
}

uint32_t sim_texel_size(uint32_t format) {
    const ImageFormat *found = sim_format(format);
    return found != NULL ? found->texel_size : 0;
}

typedef enum Coding { AS_IS, HALF, SMALL, UNSIGNED, SIGNED, UNORM, SNORM } Coding;

typedef struct Field {
    Coding coding;
    uint32_t shift, bits;
} Field;

static Field field_of(const ImageFormat *format, uint32_t channel) {
    spvgen_scalar stored = format->stored_as;
    if (format->spirv == SpvImageFormatR11fG11fB10f) {
        return (Field){SMALL, 11 * channel, channel < 2 ? 11 : 10};
    }
    bool is_signed = stored == SPVGEN_SCALAR_INT8 || stored == SPVGEN_SCALAR_INT16;
    Coding coding =
        has_float_texels(format) ? (is_signed ? SNORM : UNORM) : (is_signed ? SIGNED : UNSIGNED);
    if (stored == SPVGEN_SCALAR_NONE) {
        return (Field){coding, 10 * channel, channel < 3 ? 10 : 2};
    }
    uint32_t bits = part_size(format) * 8;
    return (Field){bits == 32 ? AS_IS : stored == SPVGEN_SCALAR_FLOAT16 ? HALF : coding, 0, bits};
}

static uint32_t small_format(Field field) {
    return field.bits == 11 ? SMALL_E5M6 : SMALL_E5M5;
}

static uint32_t decode_field(Field field, uint32_t part) {
    uint32_t largest = (uint32_t)low_bits(field.bits);
    uint32_t bits = part >> field.shift & largest;
    uint32_t sign = largest / 2 + 1;
    switch (field.coding) {
    case SMALL:
        return sim_small_to_float(bits, small_format(field));
    case SIGNED:
        return (bits ^ sign) - sign;
    case UNORM:
        return float_bits((float)bits / (float)largest);
    case SNORM:
        return float_bits(fmaxf((float)(int32_t)((bits ^ sign) - sign) / (float)(sign - 1), -1));
    default:
        return bits;
    }
}

// Vulkan leaves open what becomes of an integer that does not fit. GPUs clamp it.
static uint32_t encode_field(Field field, uint32_t value) {
    uint32_t largest = (uint32_t)low_bits(field.bits);
    int32_t most = (int32_t)(largest / 2);
    float real = isnan(as_float(value)) ? 0 : as_float(value);
    switch (field.coding) {
    case SMALL:
        return real < 0 ? 0 : sim_float_to_small(value, small_format(field)) & largest;
    case SIGNED:
        return (uint32_t)((int32_t)value > most    ? most
                          : (int32_t)value < ~most ? ~most
                                                   : (int32_t)value) &
               largest;
    case UNORM:
        return (uint32_t)rintf(fminf(fmaxf(real, 0), 1) * (float)largest);
    case SNORM:
        return (uint32_t)(int32_t)rintf(fminf(fmaxf(real, -1), 1) * (float)most) & largest;
    default:
        return smaller(value, largest);
    }
}

LANE_LOOPS void sim_decode_channel(const ImageFormat *format, uint32_t channel,
                                   const uint32_t *parts, uint32_t *values, size_t count) {
    Field field = field_of(format, channel);
    if (channel >= format->channels) {
        uint32_t missing = channel < 3 ? 0 : has_float_texels(format) ? float_bits(1) : 1;
        for (size_t i = 0; i < count; i++) {
            values[i] = missing;
        }
    } else if (field.coding == AS_IS) {
        memcpy(values, parts, count * sizeof *values);
    } else if (field.coding == HALF) {
        for (size_t i = 0; i < count; i++) {
            values[i] = half_to_float(parts[i]);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            values[i] = decode_field(field, parts[i]);
        }
    }
}

LANE_LOOPS void sim_encode_channel(const ImageFormat *format, uint32_t channel,
                                   const uint32_t *values, uint32_t *parts, size_t count) {
    Field field = field_of(format, channel);
    if (field.coding == AS_IS) {
        memcpy(parts, values, count * sizeof *values);
    } else if (field.coding == HALF) {
        for (size_t i = 0; i < count; i++) {
            parts[i] = float_to_half(values[i]);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            parts[i] = (field.shift != 0 ? parts[i] : 0) | encode_field(field, values[i])
                                                               << field.shift;
        }
    }
}

void sim_texel_encode(uint32_t format, const uint32_t value[4], void *texel) {
    const ImageFormat *found = sim_format(format);
    uint32_t parts[4] = {0};
    for (uint32_t i = 0; found != NULL && i < found->channels; i++) {
        size_t part = i % texel_parts(found);
        size_t size = part_size(found);
        sim_encode_channel(found, i, &value[i], &parts[part], 1);
        memcpy((char *)texel + part * size, &parts[part], size);
    }
}

void sim_texel_decode(uint32_t format, const void *texel, uint32_t value[4]) {
    const ImageFormat *found = sim_format(format);
    for (uint32_t i = 0; found != NULL && i < 4; i++) {
        uint32_t part = 0;
        size_t size = part_size(found);
        memcpy(&part, (const char *)texel + i % texel_parts(found) * size, size);
        sim_decode_channel(found, i, &part, &value[i], 1);
    }
}
