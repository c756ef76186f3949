// The formats of storage images, as GLSL, SPIR-V and Vulkan each name them.
#ifndef SPVGEN_SPIRV_FORMATS_H
#define SPVGEN_SPIRV_FORMATS_H

#include <spvgen/registry.h>

typedef struct ImageFormat {
    const char *name; // as in GLSL: "rgba16f"
    uint32_t spirv;   // an SpvImageFormat
    uint32_t vulkan;  // a VkFormat
    uint32_t texel_size;
    uint32_t channels;
    spvgen_scalar stored_as;  // in memory; SPVGEN_SCALAR_NONE if the channels share one word
    spvgen_scalar sampled_as; // in a shader
} ImageFormat;

// In the order of spvgen_image_format. Every device has the first twelve for every use.
enum { IMAGE_FORMAT_COUNT = 41, BACKEND_IMAGE_FORMAT_COUNT = 12 };
extern const ImageFormat spvk_image_formats[IMAGE_FORMAT_COUNT];

// These return NULL for a format that is not in the table, such as 0.
const ImageFormat *spvk_format_from_spirv(uint32_t spirv);
const ImageFormat *spvk_format_from_vulkan(uint32_t vulkan);

#endif
