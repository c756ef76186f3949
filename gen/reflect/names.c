// How the manifest and the command line spell what reflection finds.
#include "reflect/reflect.h"
#include "spirv/formats.h"

#include <math.h>

const char *image_format_name(uint32_t vk_format) {
    const ImageFormat *format = spvk_format_from_vulkan(vk_format);
    return format != NULL ? format->name : NULL;
}

const char *access_name(spvgen_access access) {
    static const char *const names[] = {"none", "read", "write", "read_write"};
    return names[access];
}

const char *image_dimension_name(spvgen_image_dimension dimension) {
    static const char *const names[] = {"none", "1d", "2d", "3d", "cube", "buffer", "subpass"};
    return names[dimension];
}

void print_member_type(Buf *out, const spvgen_member *member) {
    static const struct {
        const char *scalar;
        const char *prefix;
    } spellings[] = {
        {"struct", ""},
        {"bool", "b"},
        {"int8_t", "i8"},
        {"uint8_t", "u8"},
        {"int16_t", "i16"},
        {"uint16_t", "u16"},
        {"int", "i"},
        {"uint", "u"},
        {"int64_t", "i64"},
        {"uint64_t", "u64"},
        {"float16_t", "f16"},
        {"float", ""},
        {"double", "d"},
        {"bfloat16_t", "bf16"},
        {"floate4m3_t", "fe4m3"},
        {"floate5m2_t", "fe5m2"},
        {"unknown", "unknown_"},
    };
    if (member->components <= 1) {
        buf_add_text(out, spellings[member->scalar].scalar);
    } else if (member->components > 4) {
        buf_printf(out, "vector<%s, %u>", spellings[member->scalar].scalar,
                   (unsigned)member->components);
    } else {
        buf_add_text(out, spellings[member->scalar].prefix);
        buf_add_text(out, member->columns > 1 ? "mat" : "vec");
        if (member->columns > 1 && member->columns != member->components) {
            buf_add_int(out, member->columns);
            buf_add_char(out, 'x');
        }
        buf_add_int(out, member->components);
    }
    if (member->array_count == SPVGEN_UNKNOWN_SIZE) {
        buf_add_text(out, "[?]");
    } else if (member->array_count != 0) {
        buf_add_char(out, '[');
        buf_add_int(out, member->array_count);
        buf_add_char(out, ']');
    } else if (member->array_stride != 0) {
        buf_add_text(out, "[]");
    }
}

void print_variable_type(Buf *out, const spvgen_variable *variable) {
    print_member_type(out, &(spvgen_member){.scalar = variable->scalar,
                                            .components = variable->components,
                                            .columns = variable->columns,
                                            .array_count = variable->array_count});
}

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 0x1F);
    double fraction = (double)(bits & 0x3FF);
    double magnitude = exponent == 0x1F ? (fraction != 0 ? (double)NAN : (double)INFINITY)
                       : exponent == 0  ? ldexp(fraction, -24)
                                        : ldexp(fraction + 1024, exponent - 25);
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

static double float_value(const spvgen_spec_constant *constant) {
    if (constant->scalar == SPVGEN_SCALAR_FLOAT16) {
        return half_value(constant->default_bits);
    }
    if (constant->scalar == SPVGEN_SCALAR_FLOAT8_E5M2) {
        return half_value(constant->default_bits << 8);
    }
    if (constant->scalar == SPVGEN_SCALAR_FLOAT8_E4M3) {
        // As a half with the same fraction and an exponent 8 lower. It has no infinity.
        uint64_t bits = constant->default_bits;
        return (bits & 0x7F) == 0x7F ? (double)NAN
                                     : 256 * half_value((bits & 0x80) << 8 | (bits & 0x7F) << 7);
    }
    uint32_t low = (uint32_t)constant->default_bits
                   << (constant->scalar == SPVGEN_SCALAR_BFLOAT16 ? 16 : 0);
    float narrow;
    double wide;
    memcpy(&narrow, &low, sizeof narrow);
    memcpy(&wide, &constant->default_bits, sizeof wide);
    return constant->scalar == SPVGEN_SCALAR_FLOAT64 ? wide : (double)narrow;
}

Datum spec_default(const spvgen_spec_constant *constant) {
    uint64_t bits = constant->default_bits;
    switch (constant->scalar) {
    case SPVGEN_SCALAR_BOOL:
        return (Datum){.kind = DATUM_BOOL, .boolean = bits != 0};
    case SPVGEN_SCALAR_INT8:
    case SPVGEN_SCALAR_INT16:
    case SPVGEN_SCALAR_INT32:
    case SPVGEN_SCALAR_INT64: {
        uint64_t sign = UINT64_C(1) << (spvgen_scalar_size(constant->scalar) * 8 - 1);
        return (Datum){.kind = DATUM_INT, .integer = (int64_t)((bits ^ sign) - sign)};
    }
    case SPVGEN_SCALAR_FLOAT8_E4M3:
    case SPVGEN_SCALAR_FLOAT8_E5M2:
    case SPVGEN_SCALAR_BFLOAT16:
    case SPVGEN_SCALAR_FLOAT16:
    case SPVGEN_SCALAR_FLOAT32:
    case SPVGEN_SCALAR_FLOAT64:
        return (Datum){.kind = DATUM_FLOAT, .real = float_value(constant)};
    default:
        return datum_unsigned(bits);
    }
}

void print_spec_default(Buf *out, const spvgen_spec_constant *constant) {
    Datum value = spec_default(constant);
    Buf text = {0};
    datum_print_json(&text, &value);
    buf_add(out, buf_str(&text));
    buf_free(&text);
}
