#include "formats.h"

#include "grammar.h"

#define ROW(name, spirv, vulkan, texel_size, channels, stored_as, sampled_as)                 \
    {                                                                                         \
        name, SpvImageFormat##spirv, vulkan, texel_size, channels, SPVGEN_SCALAR_##stored_as, \
            SPVGEN_SCALAR_##sampled_as                                                        \
    }

const ImageFormat spvk_image_formats[IMAGE_FORMAT_COUNT] = {
    ROW("rgba32f", Rgba32f, 109, 16, 4, FLOAT32, FLOAT32),
    ROW("rgba16f", Rgba16f, 97, 8, 4, FLOAT16, FLOAT32),
    ROW("rgba32i", Rgba32i, 108, 16, 4, INT32, INT32),
    ROW("rgba16i", Rgba16i, 96, 8, 4, INT16, INT32),
    ROW("rgba8i", Rgba8i, 42, 4, 4, INT8, INT32),
    ROW("rgba32ui", Rgba32ui, 107, 16, 4, UINT32, UINT32),
    ROW("rgba16ui", Rgba16ui, 95, 8, 4, UINT16, UINT32),
    ROW("rgba8ui", Rgba8ui, 41, 4, 4, UINT8, UINT32),
    ROW("rgba8", Rgba8, 37, 4, 4, UINT8, FLOAT32),
    ROW("r32f", R32f, 100, 4, 1, FLOAT32, FLOAT32),
    ROW("r32i", R32i, 99, 4, 1, INT32, INT32),
    ROW("r32ui", R32ui, 98, 4, 1, UINT32, UINT32),
    ROW("rgba8_snorm", Rgba8Snorm, 38, 4, 4, INT8, FLOAT32),
    ROW("rg32f", Rg32f, 103, 8, 2, FLOAT32, FLOAT32),
    ROW("rg16f", Rg16f, 83, 4, 2, FLOAT16, FLOAT32),
    ROW("r11f_g11f_b10f", R11fG11fB10f, 122, 4, 3, NONE, FLOAT32),
    ROW("r16f", R16f, 76, 2, 1, FLOAT16, FLOAT32),
    ROW("rgba16", Rgba16, 91, 8, 4, UINT16, FLOAT32),
    ROW("rgb10_a2", Rgb10A2, 64, 4, 4, NONE, FLOAT32),
    ROW("rg16", Rg16, 77, 4, 2, UINT16, FLOAT32),
    ROW("rg8", Rg8, 16, 2, 2, UINT8, FLOAT32),
    ROW("r16", R16, 70, 2, 1, UINT16, FLOAT32),
    ROW("r8", R8, 9, 1, 1, UINT8, FLOAT32),
    ROW("rgba16_snorm", Rgba16Snorm, 92, 8, 4, INT16, FLOAT32),
    ROW("rg16_snorm", Rg16Snorm, 78, 4, 2, INT16, FLOAT32),
    ROW("rg8_snorm", Rg8Snorm, 17, 2, 2, INT8, FLOAT32),
    ROW("r16_snorm", R16Snorm, 71, 2, 1, INT16, FLOAT32),
    ROW("r8_snorm", R8Snorm, 10, 1, 1, INT8, FLOAT32),
    ROW("rg32i", Rg32i, 102, 8, 2, INT32, INT32),
    ROW("rg16i", Rg16i, 82, 4, 2, INT16, INT32),
    ROW("rg8i", Rg8i, 21, 2, 2, INT8, INT32),
    ROW("r16i", R16i, 75, 2, 1, INT16, INT32),
    ROW("r8i", R8i, 14, 1, 1, INT8, INT32),
    ROW("rgb10_a2ui", Rgb10a2ui, 68, 4, 4, NONE, UINT32),
    ROW("rg32ui", Rg32ui, 101, 8, 2, UINT32, UINT32),
    ROW("rg16ui", Rg16ui, 81, 4, 2, UINT16, UINT32),
    ROW("rg8ui", Rg8ui, 20, 2, 2, UINT8, UINT32),
    ROW("r16ui", R16ui, 74, 2, 1, UINT16, UINT32),
    ROW("r8ui", R8ui, 13, 1, 1, UINT8, UINT32),
    ROW("r64ui", R64ui, 110, 8, 1, UINT64, UINT64),
    ROW("r64i", R64i, 111, 8, 1, INT64, INT64),
};

const ImageFormat *spvk_format_from_spirv(uint32_t spirv) {
    for (size_t i = 0; i < IMAGE_FORMAT_COUNT; i++) {
        if (spvk_image_formats[i].spirv == spirv) {
            return &spvk_image_formats[i];
        }
    }
    return NULL;
}

const ImageFormat *spvk_format_from_vulkan(uint32_t vulkan) {
    for (size_t i = 0; i < IMAGE_FORMAT_COUNT; i++) {
        if (spvk_image_formats[i].vulkan == vulkan) {
            return &spvk_image_formats[i];
        }
    }
    return NULL;
}
