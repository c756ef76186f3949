// What a Vulkan device has, as far as shaders care: a real one's answers, or a profile's promises.
#ifndef SPVGEN_SPIRV_DEVICE_PROFILE_H
#define SPVGEN_SPIRV_DEVICE_PROFILE_H

#include "feature.h"
#include "formats.h"

// The members of VkPhysicalDeviceLimits that a profile holds, and of which more is better.
#define CORE_LIMITS(ROW)                       \
    ROW(maxBoundDescriptorSets)                \
    ROW(maxComputeSharedMemorySize)            \
    ROW(maxComputeWorkGroupInvocations)        \
    ROW(maxImageArrayLayers)                   \
    ROW(maxImageDimension1D)                   \
    ROW(maxImageDimension2D)                   \
    ROW(maxImageDimension3D)                   \
    ROW(maxPerStageDescriptorInputAttachments) \
    ROW(maxPerStageDescriptorSampledImages)    \
    ROW(maxPerStageDescriptorSamplers)         \
    ROW(maxPerStageDescriptorStorageBuffers)   \
    ROW(maxPerStageDescriptorStorageImages)    \
    ROW(maxPerStageDescriptorUniformBuffers)   \
    ROW(maxPerStageResources)                  \
    ROW(maxPushConstantsSize)                  \
    ROW(maxStorageBufferRange)                 \
    ROW(maxTexelBufferElements)                \
    ROW(maxUniformBufferRange)

// Its other numbers, by Vulkan's names too. Each is 0 where it is not known.
#define OTHER_PROPERTIES(ROW)                                \
    ROW(cooperativeMatrixFlexibleDimensionsMaxDimension)     \
    ROW(cooperativeMatrixWorkgroupScopeMaxWorkgroupSize)     \
    ROW(cooperativeMatrixWorkgroupScopeReservedSharedMemory) \
    ROW(integerDotProduct4x8BitPackedSignedAccelerated)      \
    ROW(maxComputeWorkgroupSubgroups)                        \
    ROW(maxSubgroupSize)                                     \
    ROW(minStorageBufferOffsetAlignment)                     \
    ROW(minSubgroupSize)                                     \
    ROW(minTexelBufferOffsetAlignment)                       \
    ROW(minUniformBufferOffsetAlignment)                     \
    ROW(subgroupSize)                                        \
    ROW(vendorID)

// A product of cooperative matrices, a[m, k] * b[k, n] + c[m, n].
typedef struct MatrixProduct {
    uint32_t m, n, k;
    uint32_t types[4]; // VkComponentTypeKHR of a, b, c and the result
    uint32_t saturates;
    uint32_t scope;
    uint32_t workgroup_invocations; // of a flexible one of workgroup scope
    bool is_flexible;               // any multiples of m, n and k will do
} MatrixProduct;

typedef struct DeviceProfile {
    uint32_t vulkan_version;
    FeatureSet features;
    const char *extensions; // names with spaces between; other words may be among them
#define AS_FIELD(name) uint32_t name;
    CORE_LIMITS(AS_FIELD)
    OTHER_PROPERTIES(AS_FIELD)
#undef AS_FIELD
    uint32_t maxComputeWorkGroupSize[3];
    uint32_t maxComputeWorkGroupCount[3];
    uint32_t subgroup_operations;   // VkSubgroupFeatureFlags
    uint32_t subgroup_stages;       // VkShaderStageFlags: where those operations work
    uint32_t sized_subgroup_stages; // where a pipeline may ask for a size
    bool stores_images[IMAGE_FORMAT_COUNT], stores_texels[IMAGE_FORMAT_COUNT];
    // For a class of devices, one of which may pad it as far as Vulkan allows. A single device is
    // taken at its best, as the validation layer takes it.
    bool may_pad_shared_memory;
    const MatrixProduct *products; // NULL if they are not known: a JSON file has no such list
    size_t product_count;
} DeviceProfile;

// A profile as text is words with spaces between. The built-in ones are kept so, and so is one on
// its way to the simulator. All of it comes from one build, so it is no stored format.
//
//     vulkan=3                      1.3
//     shaderInt8  VK_KHR_spirv_1_4  a feature, an extension
//     maxPushConstantsSize=128      a number; maxComputeWorkGroupSize.x for a part of an array
//     subgroup:ballot               a class of operations
//     subgroups-in:compute          a stage that has them; sized-subgroups-in: where sizes are
//     chosen image:rgba8  texels:rgba8     a format for storage images, and for storage texel
//     buffers product:16x16x16,int8,int8,int32,int32,saturating     of subgroup scope
//
// This passes over any other word. The profile then points to `words`, and has no products.
void spvk_profile_read(DeviceProfile *profile, const char *words);
// Returns how many there are, and fills in as many as there is room for.
size_t spvk_profile_products(const char *words, MatrixProduct *products, size_t room);
spvgen_scalar spvk_component_scalar(uint32_t component_type); // or SPVGEN_SCALAR_NONE
// The number of that name, or NULL.
uint32_t *spvk_profile_number(DeviceProfile *profile, const char *name);
bool spvk_profile_has_extension(const DeviceProfile *profile, const char *name);

#endif
