// What a module needs from a device: Vulkan's version, features and extensions.
#include "reflect/internal.h"

static const struct {
    uint32_t capability;
    spvgen_feature feature;
} capability_features[] = {
    {SpvCapabilityFloat64, SPVGEN_FEATURE_SHADER_FLOAT64},
    {SpvCapabilityInt64, SPVGEN_FEATURE_SHADER_INT64},
    {SpvCapabilityInt16, SPVGEN_FEATURE_SHADER_INT16},
    {SpvCapabilityFloat16, SPVGEN_FEATURE_SHADER_FLOAT16},
    {SpvCapabilityInt8, SPVGEN_FEATURE_SHADER_INT8},
    {SpvCapabilityStorageBuffer16BitAccess, SPVGEN_FEATURE_STORAGE_BUFFER_16BIT_ACCESS},
    {SpvCapabilityUniformAndStorageBuffer16BitAccess,
     SPVGEN_FEATURE_UNIFORM_AND_STORAGE_BUFFER_16BIT_ACCESS},
    {SpvCapabilityStoragePushConstant16, SPVGEN_FEATURE_STORAGE_PUSH_CONSTANT_16},
    {SpvCapabilityStorageBuffer8BitAccess, SPVGEN_FEATURE_STORAGE_BUFFER_8BIT_ACCESS},
    {SpvCapabilityUniformAndStorageBuffer8BitAccess,
     SPVGEN_FEATURE_UNIFORM_AND_STORAGE_BUFFER_8BIT_ACCESS},
    {SpvCapabilityStoragePushConstant8, SPVGEN_FEATURE_STORAGE_PUSH_CONSTANT_8},
    {SpvCapabilityDotProductInputAll, SPVGEN_FEATURE_SHADER_INTEGER_DOT_PRODUCT},
    {SpvCapabilityDotProductInput4x8Bit, SPVGEN_FEATURE_SHADER_INTEGER_DOT_PRODUCT},
    {SpvCapabilityDotProductInput4x8BitPacked, SPVGEN_FEATURE_SHADER_INTEGER_DOT_PRODUCT},
    {SpvCapabilityDotProduct, SPVGEN_FEATURE_SHADER_INTEGER_DOT_PRODUCT},
    {SpvCapabilityCooperativeMatrixKHR, SPVGEN_FEATURE_COOPERATIVE_MATRIX},
    {SpvCapabilityVulkanMemoryModel, SPVGEN_FEATURE_VULKAN_MEMORY_MODEL},
    {SpvCapabilityVulkanMemoryModelDeviceScope, SPVGEN_FEATURE_VULKAN_MEMORY_MODEL_DEVICE_SCOPE},
    {SpvCapabilityStorageImageReadWithoutFormat,
     SPVGEN_FEATURE_SHADER_STORAGE_IMAGE_READ_WITHOUT_FORMAT},
    {SpvCapabilityStorageImageWriteWithoutFormat,
     SPVGEN_FEATURE_SHADER_STORAGE_IMAGE_WRITE_WITHOUT_FORMAT},
};

// Every Vulkan device has these.
static const uint32_t baseline_capabilities[] = {
    SpvCapabilityMatrix,          SpvCapabilityShader,
    SpvCapabilityInputAttachment, SpvCapabilitySampled1D,
    SpvCapabilityImage1D,         SpvCapabilitySampledBuffer,
    SpvCapabilityImageBuffer,     SpvCapabilityStorageImageExtendedFormats,
    SpvCapabilityImageQuery,      SpvCapabilityDerivativeControl,
};

static const struct {
    const char *spirv;
    const char *vulkan;
    uint32_t core_minor; // 0 if no version includes it
} known_extensions[] = {
    {"SPV_KHR_storage_buffer_storage_class", "VK_KHR_storage_buffer_storage_class", 1},
    {"SPV_KHR_16bit_storage", "VK_KHR_16bit_storage", 1},
    {"SPV_KHR_8bit_storage", "VK_KHR_8bit_storage", 2},
    {"SPV_KHR_vulkan_memory_model", "VK_KHR_vulkan_memory_model", 2},
    {"SPV_KHR_integer_dot_product", "VK_KHR_shader_integer_dot_product", 3},
    {"SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info", 3},
    {"SPV_KHR_cooperative_matrix", "VK_KHR_cooperative_matrix", 0},
};

static const struct {
    uint32_t number;
    const char *name;
} capability_names[] = {
#include "capability_names.inc"
};

static uint32_t vulkan_version_for(uint32_t spirv_version) {
    uint32_t minor = spirv_version >> 8 & 0xFF;
    return SPVGEN_VULKAN_VERSION(1, minor == 0 ? 0 : minor <= 3 ? 1 : minor <= 5 ? 2 : 3);
}

static void need_extension(Arena *arena, Reflection *reflection, spvgen_extension extension) {
    if (extension.name == NULL ||
        (extension.core_version != 0 && extension.core_version <= reflection->vulkan_version)) {
        return;
    }
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        if (strcmp(reflection->extensions.items[i].name, extension.name) == 0) {
            return;
        }
    }
    VEC_PUSH(arena, &reflection->extensions, extension);
}

static void need_feature(Arena *arena, Reflection *reflection, spvgen_feature feature) {
    reflection->features |= SPVGEN_FEATURE_BIT(feature);
    need_extension(arena, reflection, spvgen_feature_extension(feature));
}

static const char *capability_name(Arena *arena, uint32_t capability) {
    for (size_t i = 0; i < COUNT_OF(capability_names); i++) {
        if (capability_names[i].number == capability) {
            return capability_names[i].name;
        }
    }
    return str_format(arena, "Capability%lu", (unsigned long)capability);
}

static void need_capability(Arena *arena, Reflection *reflection, uint32_t capability) {
    for (size_t i = 0; i < COUNT_OF(baseline_capabilities); i++) {
        if (baseline_capabilities[i] == capability) {
            return;
        }
    }
    for (size_t i = 0; i < COUNT_OF(capability_features); i++) {
        if (capability_features[i].capability == capability) {
            need_feature(arena, reflection, capability_features[i].feature);
            return;
        }
    }
    if (capability >= SpvCapabilityGroupNonUniform &&
        capability <= SpvCapabilityGroupNonUniformQuad) {
        // Each of these implies the first.
        reflection->subgroup_operations |= 1U | 1U << (capability - SpvCapabilityGroupNonUniform);
    } else {
        VEC_PUSH(arena, &reflection->other_needs, capability_name(arena, capability));
    }
}

static void need_spirv_extension(Arena *arena, Reflection *reflection, Str name) {
    for (size_t i = 0; i < COUNT_OF(known_extensions); i++) {
        if (str_is(name, known_extensions[i].spirv)) {
            uint32_t minor = known_extensions[i].core_minor;
            spvgen_extension extension = {known_extensions[i].vulkan,
                                          minor != 0 ? SPVGEN_VULKAN_VERSION(1, minor) : 0};
            need_extension(arena, reflection, extension);
            return;
        }
    }
    VEC_PUSH(arena, &reflection->other_needs, str_copy(arena, name));
}

static bool is_subgroup_operation(uint32_t opcode) {
    return (opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
           opcode == SpvOpGroupNonUniformRotateKHR;
}

// Whether a subgroup operation works on 8-, 16- or 64-bit integers, or on halves.
static bool uses_extended_subgroup_types(Arena *scratch, Spirv module) {
    enum { ORDINARY, EXTENDED_TYPE, EXTENDED_VALUE };
    uint32_t bound = module.words[SPIRV_BOUND_WORD];
    uint8_t *kinds = arena_alloc(scratch, (size_t)bound + 1);
    size_t at = SPIRV_HEADER_WORDS;
    Instruction in;
    while (instruction_next(module, &at, &in)) {
        uint32_t first = operand(in, 1) < bound ? operand(in, 1) : 0;
        uint32_t second = operand(in, 2) < bound ? operand(in, 2) : 0;
        if ((in.opcode == SpvOpTypeInt && operand(in, 2) != 32) ||
            (in.opcode == SpvOpTypeFloat && operand(in, 2) == 16) ||
            (in.opcode == SpvOpTypeVector && kinds[second] == EXTENDED_TYPE)) {
            kinds[first] = EXTENDED_TYPE;
        } else if (kinds[first] == EXTENDED_TYPE) {
            if (is_subgroup_operation(in.opcode)) {
                return true;
            }
            kinds[second] = EXTENDED_VALUE;
        } else if (in.opcode == SpvOpGroupNonUniformAllEqual && operand(in, 4) < bound &&
                   kinds[operand(in, 4)] == EXTENDED_VALUE) {
            return true;
        }
    }
    return false;
}

bool reflect_needs(Arena *arena, Arena *scratch, Spirv shipped, Reflection *reflection) {
    if (!spirv_has_header(shipped)) {
        return false;
    }
    reflection->vulkan_version = vulkan_version_for(shipped.words[SPIRV_VERSION_WORD]);
    size_t at = SPIRV_HEADER_WORDS;
    Instruction in = {0};
    // Names and decorations come after all that we are looking for.
    while (in.opcode != SpvOpName && in.opcode != SpvOpDecorate && in.opcode != SpvOpFunction) {
        if (!instruction_next(shipped, &at, &in)) {
            return at == shipped.count;
        }
        if (in.opcode == SpvOpCapability) {
            need_capability(arena, reflection, operand(in, 1));
        } else if (in.opcode == SpvOpExtension) {
            need_spirv_extension(arena, reflection, str_from(string_operand(in, 1)));
        } else if (in.opcode == SpvOpExecutionModeId &&
                   operand(in, 2) == SpvExecutionModeLocalSizeId) {
            need_feature(arena, reflection, SPVGEN_FEATURE_MAINTENANCE_4);
        }
    }
    if (reflection->subgroup_operations != 0 && uses_extended_subgroup_types(scratch, shipped)) {
        need_feature(arena, reflection, SPVGEN_FEATURE_SHADER_SUBGROUP_EXTENDED_TYPES);
    }
    return true;
}
