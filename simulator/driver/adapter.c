// The physical device: its features, limits, formats and kinds of memory. What shaders may use is
// the interpreter's to say; the rest is what the other files here implement.
#include "driver.h"

#include "spirv/feature_chain.h"
#include "spirv/formats.h"

#include <stdio.h>

#define TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
#define COMPUTE VK_SHADER_STAGE_COMPUTE_BIT

// These are newer than the oldest headers that we build with.
enum {
    COOPERATIVE_FEATURES = 1000506000,
    COOPERATIVE_PROPERTIES = 1000506002,
    PIPELINE_ROBUSTNESS_FEATURES = 1000068001,
    PIPELINE_ROBUSTNESS_PROPERTIES = 1000068002,
};

// Most structures of a pNext chain are a run of members of a larger one, which a version of Vulkan
// gathered them into.
typedef struct Slice {
    VkStructureType type;
    size_t start, end;
} Slice;

// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot be in parentheses
#define SLICE_OF(whole, type, part, first, last)                          \
    {                                                                     \
        TYPE(type), offsetof(whole, part.first),                          \
            offsetof(whole, part.last) + sizeof((whole *)NULL)->part.last \
    }
// NOLINTEND(bugprone-macro-parentheses)

static void fill_slice(VkBaseOutStructure *link, const void *whole, const Slice *slices,
                       size_t count) {
    for (const Slice *slice = slices; slice < slices + count; slice++) {
        if (slice->type == link->sType) {
            memcpy(link + 1, (const char *)whole + slice->start, slice->end - slice->start);
        }
    }
}

// The profile

static DeviceProfile presented_profile;

static void read_profile(void) {
    const char *words = getenv(SIM_PROFILE_VARIABLE);
    if (words != NULL) {
        spvk_profile_read(&presented_profile, words);
    }
}

const DeviceProfile *presented(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, read_profile);
    return presented_profile.extensions != NULL ? &presented_profile : NULL;
}

static uint32_t least(uint32_t own, uint32_t theirs) {
    return own < theirs ? own : theirs;
}

static void present_properties(const DeviceProfile *profile,
                               VkPhysicalDeviceProperties *properties) {
    VkPhysicalDeviceLimits *limits = &properties->limits;
    properties->apiVersion = least(properties->apiVersion, profile->vulkan_version);
    // Programs choose their kernels by these two.
    const char *name = getenv(SIM_PROFILE_NAME_VARIABLE);
    (void)snprintf(properties->deviceName, sizeof properties->deviceName,
                   "spvgen simulator as %.200s", name != NULL ? name : "a profile");
    properties->vendorID = profile->vendorID;
    limits->maxComputeSharedMemorySize = SIM_MAX_SHARED_SIZE;
#define LOWER(limit) limits->limit = least(limits->limit, profile->limit);
    CORE_LIMITS(LOWER)
    for (size_t axis = 0; axis < 3; axis++) {
        LOWER(maxComputeWorkGroupSize[axis])
        LOWER(maxComputeWorkGroupCount[axis])
    }
#undef LOWER
#define RAISE(limit) limits->limit = limits->limit > profile->limit ? limits->limit : profile->limit
    RAISE(minStorageBufferOffsetAlignment);
    RAISE(minUniformBufferOffsetAlignment);
    RAISE(minTexelBufferOffsetAlignment);
#undef RAISE
}

// Features

typedef struct Features {
    VkPhysicalDeviceFeatures v10;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness;
} Features;

static const Features own_features = {
    .v10 = {.robustBufferAccess = VK_TRUE},
    .v12 = {.samplerMirrorClampToEdge = VK_TRUE,
            .descriptorBindingPartiallyBound = VK_TRUE,
            .hostQueryReset = VK_TRUE,
            .timelineSemaphore = VK_TRUE},
    .v13 = {.robustImageAccess = VK_TRUE,
            .inlineUniformBlock = VK_TRUE,
            .pipelineCreationCacheControl = VK_TRUE,
            .privateData = VK_TRUE,
            .synchronization2 = VK_TRUE},
    .robustness = {.robustBufferAccess2 = VK_TRUE, .robustImageAccess2 = VK_TRUE},
};

#define SLICE(...) SLICE_OF(Features, __VA_ARGS__)
#define ONE(type, part, member) SLICE(type, part, member, member)
static const Slice feature_slices[] = {
    SLICE(FEATURES_2, v10, robustBufferAccess, inheritedQueries),
    SLICE(VULKAN_1_1_FEATURES, v11, storageBuffer16BitAccess, shaderDrawParameters),
    SLICE(MULTIVIEW_FEATURES, v11, multiview, multiviewTessellationShader),
    ONE(PROTECTED_MEMORY_FEATURES, v11, protectedMemory),
    ONE(SAMPLER_YCBCR_CONVERSION_FEATURES, v11, samplerYcbcrConversion),
    SLICE(VULKAN_1_2_FEATURES, v12, samplerMirrorClampToEdge, subgroupBroadcastDynamicId),
    SLICE(DESCRIPTOR_INDEXING_FEATURES, v12, shaderInputAttachmentArrayDynamicIndexing,
          runtimeDescriptorArray),
    ONE(IMAGELESS_FRAMEBUFFER_FEATURES, v12, imagelessFramebuffer),
    ONE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, v12, uniformBufferStandardLayout),
    ONE(SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES, v12, separateDepthStencilLayouts),
    ONE(HOST_QUERY_RESET_FEATURES, v12, hostQueryReset),
    ONE(TIMELINE_SEMAPHORE_FEATURES, v12, timelineSemaphore),
    SLICE(BUFFER_DEVICE_ADDRESS_FEATURES, v12, bufferDeviceAddress, bufferDeviceAddressMultiDevice),
    SLICE(VULKAN_MEMORY_MODEL_FEATURES, v12, vulkanMemoryModel,
          vulkanMemoryModelAvailabilityVisibilityChains),
    SLICE(VULKAN_1_3_FEATURES, v13, robustImageAccess, maintenance4),
    ONE(IMAGE_ROBUSTNESS_FEATURES, v13, robustImageAccess),
    SLICE(INLINE_UNIFORM_BLOCK_FEATURES, v13, inlineUniformBlock,
          descriptorBindingInlineUniformBlockUpdateAfterBind),
    ONE(PIPELINE_CREATION_CACHE_CONTROL_FEATURES, v13, pipelineCreationCacheControl),
    ONE(PRIVATE_DATA_FEATURES, v13, privateData),
    ONE(SYNCHRONIZATION_2_FEATURES, v13, synchronization2),
    ONE(TEXTURE_COMPRESSION_ASTC_HDR_FEATURES, v13, textureCompressionASTC_HDR),
    ONE(DYNAMIC_RENDERING_FEATURES, v13, dynamicRendering),
    SLICE(ROBUSTNESS_2_FEATURES_EXT, robustness, robustBufferAccess2, nullDescriptor),
};
#undef SLICE

static bool is_listed(const char *const *names, const char *name) {
    while (*names != NULL && strcmp(*names, name) != 0) {
        names++;
    }
    return *names != NULL;
}

static VkBool32 has_feature(const char *name) {
    // These promise nothing where no queue draws, and the validation layer's printing needs them.
    static const char *const vacuous[] = {"fragmentStoresAndAtomics",
                                          "vertexPipelineStoresAndAtomics", NULL};
    return (is_listed(sim_features, name) || is_listed(vacuous, name)) &&
           (presented() == NULL || presented()->features.has[spvk_find_feature(name)]);
}

static void get_features2(VkPhysicalDevice adapter, VkPhysicalDeviceFeatures2 *features) {
    for (VkBaseOutStructure *link = (void *)features; link != NULL; link = link->pNext) {
        VkBool32 *members = (VkBool32 *)(link + 1);
        fill_slice(link, &own_features, feature_slices, COUNT_OF(feature_slices));
        if ((uint32_t)link->sType == COOPERATIVE_FEATURES) {
            members[1] = VK_FALSE; // cooperativeMatrixRobustBufferAccess
        } else if ((uint32_t)link->sType == PIPELINE_ROBUSTNESS_FEATURES) {
            members[0] = VK_TRUE;
        }
        for (const Feature *row = spvk_features; row < spvk_features + FEATURE_COUNT; row++) {
            const FeaturePlace place =
                row->own.structure == (uint32_t)link->sType ? row->own : row->by_version;
            if (place.structure == (uint32_t)link->sType && row->kind != KIND_PROPERTY) {
                members[place.index] = has_feature(row->name);
            }
        }
    }
}

static void get_features(VkPhysicalDevice adapter, VkPhysicalDeviceFeatures *features) {
    VkPhysicalDeviceFeatures2 all = {.sType = TYPE(FEATURES_2)};
    get_features2(adapter, &all);
    *features = all.features;
}

bool has_features(const VkDeviceCreateInfo *info) {
    FeatureSet wanted = {0};
    spvk_read_chain(info->pNext, &wanted);
    if (info->pEnabledFeatures != NULL) {
        spvk_read_chain(
            &(VkPhysicalDeviceFeatures2){TYPE(FEATURES_2), NULL, *info->pEnabledFeatures}, &wanted);
    }
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        if (wanted.has[id] && !has_feature(spvk_features[id].name)) {
            report_error(NULL, NULL, "the program needs %s, which the simulator lacks%s",
                         spvk_features[id].name, presented() != NULL ? " with this profile" : "");
            return false;
        }
    }
    return true;
}

static VkResult list_extensions(VkPhysicalDevice adapter, const char *layer, uint32_t *count,
                                VkExtensionProperties *list) {
    static const char *const own[] = {
        "VK_EXT_host_query_reset",     "VK_EXT_image_robustness",
        "VK_EXT_inline_uniform_block", "VK_EXT_pipeline_creation_cache_control",
        "VK_EXT_pipeline_robustness",  "VK_EXT_private_data",
        "VK_EXT_robustness2",          "VK_KHR_bind_memory2",
        "VK_KHR_dedicated_allocation", "VK_KHR_descriptor_update_template",
        "VK_KHR_driver_properties",    "VK_KHR_get_memory_requirements2",
        "VK_KHR_maintenance1",         "VK_KHR_maintenance3",
        "VK_KHR_push_descriptor",      "VK_KHR_synchronization2",
        "VK_KHR_timeline_semaphore"};
    // Many programs look for a feature's extension, even where their version has no need of it.
    bool has[EXTENSION_COUNT] = {false};
    for (const Feature *row = spvk_features; row < spvk_features + FEATURE_COUNT; row++) {
        has[row->extensions[0]] |= has_feature(row->name) != VK_FALSE;
    }
    for (const char *const *name = sim_extensions; *name != NULL; name++) {
        has[spvk_find_extension(*name)] = true;
    }
    // That one would also promise updates after binding.
    has[EXTENSION_EXT_descriptor_indexing] = false;
    VkExtensionProperties all[COUNT_OF(own) + EXTENSION_COUNT];
    uint32_t total = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        const bool is_own = i >= EXTENSION_COUNT;
        const char *name = is_own ? own[i - EXTENSION_COUNT] : spvk_extensions[i].name;
        const size_t id = is_own ? (size_t)spvk_find_extension(name) : i;
        if (is_own != (id != NO_EXTENSION && has[id]) &&
            (presented() == NULL || spvk_profile_has_extension(presented(), name))) {
            all[total] = (VkExtensionProperties){.specVersion = 1};
            (void)snprintf(all[total++].extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s", name);
        }
    }
    return layer != NULL ? VK_ERROR_LAYER_NOT_PRESENT
                         : enumerate(all, total, sizeof *all, count, list);
}

// Properties

enum { MANY = 1 << 20, IMAGE_SIDE = 16384, VOLUME_SIDE = 2048, LAYERS = 2048, INLINE_SIZE = 4096 };

// Those of graphics are zero, since no queue draws.
static const VkPhysicalDeviceLimits limits = {
    .maxImageDimension1D = IMAGE_SIDE,
    .maxImageDimension2D = IMAGE_SIDE,
    .maxImageDimension3D = VOLUME_SIDE,
    .maxImageArrayLayers = LAYERS,
    .maxTexelBufferElements = 1 << 26,
    .maxUniformBufferRange = 1 << 16,
    .maxStorageBufferRange = SIM_MAX_BUFFER_SIZE,
    .maxPushConstantsSize = MAX_PUSH_CONSTANTS,
    .maxMemoryAllocationCount = MANY,
    .maxSamplerAllocationCount = MANY,
    .bufferImageGranularity = 1,
    .maxBoundDescriptorSets = MAX_SETS,
    .maxPerStageDescriptorSamplers = MANY,
    .maxPerStageDescriptorUniformBuffers = MANY,
    .maxPerStageDescriptorStorageBuffers = MANY,
    .maxPerStageDescriptorSampledImages = MANY,
    .maxPerStageDescriptorStorageImages = MANY,
    .maxPerStageResources = MANY,
    .maxDescriptorSetSamplers = MANY,
    .maxDescriptorSetUniformBuffers = MANY,
    .maxDescriptorSetUniformBuffersDynamic = MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetStorageBuffers = MANY,
    .maxDescriptorSetStorageBuffersDynamic = MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetSampledImages = MANY,
    .maxDescriptorSetStorageImages = MANY,
    .maxComputeSharedMemorySize = 48 << 10,
    .maxComputeWorkGroupCount = {INT32_MAX, 65535, 65535},
    .maxComputeWorkGroupInvocations = SIM_MAX_INVOCATIONS,
    .maxComputeWorkGroupSize = {SIM_MAX_INVOCATIONS, SIM_MAX_INVOCATIONS, SIM_MAX_INVOCATIONS},
    .subTexelPrecisionBits = 8,
    .mipmapPrecisionBits = 8,
    .maxSamplerLodBias = 16,
    .maxSamplerAnisotropy = 1,
    .minMemoryMapAlignment = 64,
    .minTexelBufferOffsetAlignment = 16,
    .minUniformBufferOffsetAlignment = 16,
    .minStorageBufferOffsetAlignment = 16,
    .minTexelOffset = -8,
    .maxTexelOffset = 7,
    .minTexelGatherOffset = -8,
    .maxTexelGatherOffset = 7,
    .sampledImageColorSampleCounts = VK_SAMPLE_COUNT_1_BIT,
    .sampledImageIntegerSampleCounts = VK_SAMPLE_COUNT_1_BIT,
    .storageImageSampleCounts = VK_SAMPLE_COUNT_1_BIT,
    .timestampComputeAndGraphics = VK_TRUE,
    .timestampPeriod = 1,
    .discreteQueuePriorities = 2,
    .optimalBufferCopyOffsetAlignment = 1,
    .optimalBufferCopyRowPitchAlignment = 1,
    .nonCoherentAtomSize = 64,
};

static void get_properties(VkPhysicalDevice adapter, VkPhysicalDeviceProperties *properties) {
    *properties = (VkPhysicalDeviceProperties){
        .apiVersion = VK_API_VERSION_1_3,
        .driverVersion = 1,
        // Programs pass over a CPU device. On a discrete one they also keep their data out of
        // mapped memory, where less is known of which bytes are written.
        .deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .deviceName = "spvgen simulator",
        .pipelineCacheUUID = "spvgen",
        .limits = limits,
    };
    if (presented() != NULL) {
        present_properties(presented(), properties);
    }
}

typedef struct Properties {
    VkPhysicalDeviceVulkan11Properties v11;
    VkPhysicalDeviceVulkan12Properties v12;
    VkPhysicalDeviceVulkan13Properties v13;
    VkPhysicalDevicePushDescriptorPropertiesKHR push;
    VkPhysicalDeviceRobustness2PropertiesEXT robustness;
} Properties;

#define SLICE(...) SLICE_OF(Properties, __VA_ARGS__)
static const Slice property_slices[] = {
    SLICE(VULKAN_1_1_PROPERTIES, v11, deviceUUID, maxMemoryAllocationSize),
    SLICE(ID_PROPERTIES, v11, deviceUUID, deviceLUIDValid),
    SLICE(SUBGROUP_PROPERTIES, v11, subgroupSize, subgroupQuadOperationsInAllStages),
    ONE(POINT_CLIPPING_PROPERTIES, v11, pointClippingBehavior),
    SLICE(MULTIVIEW_PROPERTIES, v11, maxMultiviewViewCount, maxMultiviewInstanceIndex),
    ONE(PROTECTED_MEMORY_PROPERTIES, v11, protectedNoFault),
    SLICE(MAINTENANCE_3_PROPERTIES, v11, maxPerSetDescriptors, maxMemoryAllocationSize),
    SLICE(VULKAN_1_2_PROPERTIES, v12, driverID, framebufferIntegerColorSampleCounts),
    SLICE(DRIVER_PROPERTIES, v12, driverID, conformanceVersion),
    SLICE(FLOAT_CONTROLS_PROPERTIES, v12, denormBehaviorIndependence, shaderRoundingModeRTZFloat64),
    SLICE(DESCRIPTOR_INDEXING_PROPERTIES, v12, maxUpdateAfterBindDescriptorsInAllPools,
          maxDescriptorSetUpdateAfterBindInputAttachments),
    SLICE(DEPTH_STENCIL_RESOLVE_PROPERTIES, v12, supportedDepthResolveModes, independentResolve),
    SLICE(SAMPLER_FILTER_MINMAX_PROPERTIES, v12, filterMinmaxSingleComponentFormats,
          filterMinmaxImageComponentMapping),
    ONE(TIMELINE_SEMAPHORE_PROPERTIES, v12, maxTimelineSemaphoreValueDifference),
    SLICE(VULKAN_1_3_PROPERTIES, v13, minSubgroupSize, maxBufferSize),
    SLICE(SUBGROUP_SIZE_CONTROL_PROPERTIES, v13, minSubgroupSize, requiredSubgroupSizeStages),
    SLICE(INLINE_UNIFORM_BLOCK_PROPERTIES, v13, maxInlineUniformBlockSize,
          maxDescriptorSetUpdateAfterBindInlineUniformBlocks),
    SLICE(SHADER_INTEGER_DOT_PRODUCT_PROPERTIES, v13, integerDotProduct8BitUnsignedAccelerated,
          integerDotProductAccumulatingSaturating64BitMixedSignednessAccelerated),
    SLICE(TEXEL_BUFFER_ALIGNMENT_PROPERTIES, v13, storageTexelBufferOffsetAlignmentBytes,
          uniformTexelBufferOffsetSingleTexelAlignment),
    ONE(MAINTENANCE_4_PROPERTIES, v13, maxBufferSize),
    ONE(PUSH_DESCRIPTOR_PROPERTIES_KHR, push, maxPushDescriptors),
    SLICE(ROBUSTNESS_2_PROPERTIES_EXT, robustness, robustStorageBufferAccessSizeAlignment,
          robustUniformBufferAccessSizeAlignment),
};

#define FLOAT_CONTROL(name)                                                                       \
    .name##Float16 = has_feature(#name "Float16"), .name##Float32 = has_feature(#name "Float32"), \
    .name##Float64 = has_feature(#name "Float64")

static Properties later_properties(VkPhysicalDevice adapter) {
    // Programs take their path with dot products only where it is said to be fast.
    const VkBool32 dots =
        has_feature("shaderIntegerDotProduct") &&
        (presented() == NULL || presented()->integerDotProduct4x8BitPackedSignedAccelerated != 0);
    return (Properties){
        .v11 = {.deviceUUID = "spvgen",
                .driverUUID = "spvgen",
                .subgroupSize = adapter->subgroup_size,
                .subgroupSupportedStages = COMPUTE,
                .subgroupSupportedOperations = SIM_SUBGROUP_OPERATIONS,
                .maxPerSetDescriptors = MANY,
                .maxMemoryAllocationSize = SIM_MAX_BUFFER_SIZE},
        .v12 = {.driverName = "spvgen",
                .driverInfo = SPVGEN_VERSION,
                .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
                .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
                FLOAT_CONTROL(shaderSignedZeroInfNanPreserve),
                FLOAT_CONTROL(shaderDenormPreserve),
                FLOAT_CONTROL(shaderDenormFlushToZero),
                FLOAT_CONTROL(shaderRoundingModeRTE),
                FLOAT_CONTROL(shaderRoundingModeRTZ),
                // Validation layers apply these to every layout.
                .maxPerStageDescriptorUpdateAfterBindSamplers = MANY,
                .maxPerStageDescriptorUpdateAfterBindUniformBuffers = MANY,
                .maxPerStageDescriptorUpdateAfterBindStorageBuffers = MANY,
                .maxPerStageDescriptorUpdateAfterBindSampledImages = MANY,
                .maxPerStageDescriptorUpdateAfterBindStorageImages = MANY,
                .maxPerStageUpdateAfterBindResources = MANY,
                .maxDescriptorSetUpdateAfterBindSamplers = MANY,
                .maxDescriptorSetUpdateAfterBindUniformBuffers = MANY,
                .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = MAX_DYNAMIC_BUFFERS / 2,
                .maxDescriptorSetUpdateAfterBindStorageBuffers = MANY,
                .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = MAX_DYNAMIC_BUFFERS / 2,
                .maxDescriptorSetUpdateAfterBindSampledImages = MANY,
                .maxDescriptorSetUpdateAfterBindStorageImages = MANY,
                .maxTimelineSemaphoreValueDifference = UINT64_MAX},
        .v13 = {.minSubgroupSize = adapter->min_subgroup_size,
                .maxSubgroupSize = adapter->max_subgroup_size,
                .maxComputeWorkgroupSubgroups = SIM_MAX_INVOCATIONS / adapter->min_subgroup_size,
                .requiredSubgroupSizeStages = COMPUTE,
                .maxInlineUniformBlockSize = INLINE_SIZE,
                .maxPerStageDescriptorInlineUniformBlocks = 32,
                .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = 32,
                .maxDescriptorSetInlineUniformBlocks = 32,
                .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = 32,
                .maxInlineUniformTotalSize = 32 * INLINE_SIZE,
                .integerDotProduct4x8BitPackedUnsignedAccelerated = dots,
                .integerDotProduct4x8BitPackedSignedAccelerated = dots,
                .integerDotProduct4x8BitPackedMixedSignednessAccelerated = dots,
                .storageTexelBufferOffsetAlignmentBytes = limits.minTexelBufferOffsetAlignment,
                .uniformTexelBufferOffsetAlignmentBytes = limits.minTexelBufferOffsetAlignment,
                .maxBufferSize = SIM_MAX_BUFFER_SIZE},
        .push = {.maxPushDescriptors = 32},
        .robustness = {.robustStorageBufferAccessSizeAlignment = 1,
                       .robustUniformBufferAccessSizeAlignment = 1},
    };
}

static void get_properties2(VkPhysicalDevice adapter, VkPhysicalDeviceProperties2 *properties) {
    get_properties(adapter, &properties->properties);
    Properties later = later_properties(adapter);
    const DeviceProfile *profile = presented();
    if (profile != NULL) {
        later.v11.subgroupSupportedOperations &= profile->subgroup_operations;
        later.v13.requiredSubgroupSizeStages &= profile->sized_subgroup_stages;
        if (profile->maxComputeWorkgroupSubgroups != 0) {
            later.v13.maxComputeWorkgroupSubgroups = least(later.v13.maxComputeWorkgroupSubgroups,
                                                           profile->maxComputeWorkgroupSubgroups);
        }
    }
    for (VkBaseOutStructure *link = properties->pNext; link != NULL; link = link->pNext) {
        fill_slice(link, &later, property_slices, COUNT_OF(property_slices));
        if ((uint32_t)link->sType == COOPERATIVE_PROPERTIES) {
            *(VkShaderStageFlags *)(link + 1) = COMPUTE;
        } else if ((uint32_t)link->sType == PIPELINE_ROBUSTNESS_PROPERTIES) {
            const Robustness defaults[4] = {ROBUSTNESS_NONE, ROBUSTNESS_NONE, ROBUSTNESS_NONE,
                                            ROBUSTNESS_NONE};
            memcpy(link + 1, defaults, sizeof defaults);
        }
    }
}

// VkCooperativeMatrixPropertiesKHR
typedef struct Product {
    VkStructureType sType;
    void *pNext;
    uint32_t members[9]; // those that a MatrixProduct starts with
} Product;

static VkResult list_products(VkPhysicalDevice adapter, uint32_t *count, Product *list) {
    enum { HALF = 0, FLOAT = 1, INT8 = 3, INT32 = 5, UINT8 = 7, UINT32 = 9, SUBGROUP = 3 };
    static const uint32_t types[][2] = {
        {HALF, HALF}, {HALF, FLOAT}, {INT8, INT32}, {UINT8, UINT32}};
    MatrixProduct all[64];
    const char *words = presented() != NULL ? presented()->extensions : "";
    uint32_t total =
        least((uint32_t)spvk_profile_products(words, all, COUNT_OF(all)), COUNT_OF(all));
    for (const bool has_list = total > 0; !has_list && total < COUNT_OF(types); total++) {
        const uint32_t factor = types[total][0];
        const uint32_t sum = types[total][1];
        all[total] = (MatrixProduct){16, 16, 16, {factor, factor, sum, sum}, .scope = SUBGROUP};
    }
    total = has_feature("cooperativeMatrix") ? total : 0;
    *count = list == NULL || *count > total ? total : *count;
    for (uint32_t i = 0; list != NULL && i < *count; i++) {
        memcpy(list[i].members, &all[i], sizeof list[i].members);
    }
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

// Queues and memory

static const VkQueueFamilyProperties family = {
    VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, QUEUE_COUNT, 64, {1, 1, 1}};

static void list_families(VkPhysicalDevice adapter, uint32_t *count,
                          VkQueueFamilyProperties *list) {
    (void)enumerate(&family, 1, sizeof family, count, list);
}

static void list_families2(VkPhysicalDevice adapter, uint32_t *count,
                           VkQueueFamilyProperties2 *list) {
    list_families(adapter, count, list != NULL ? &list->queueFamilyProperties : NULL);
}

static void get_memory(VkPhysicalDevice adapter, VkPhysicalDeviceMemoryProperties *memory) {
    const VkDeviceSize heap_size = (VkDeviceSize)8 << 30;
    *memory = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = MEMORY_TYPE_COUNT,
        .memoryTypes = {[MEMORY_TYPE_DEVICE] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
                        [MEMORY_TYPE_HOST] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                                  VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                                  VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                                              1}},
        .memoryHeapCount = 2,
        .memoryHeaps = {{heap_size, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {heap_size, 0}},
    };
}

static void get_memory2(VkPhysicalDevice adapter, VkPhysicalDeviceMemoryProperties2 *memory) {
    get_memory(adapter, &memory->memoryProperties);
}

// Formats

static void get_format(VkPhysicalDevice adapter, VkFormat format, VkFormatProperties *properties) {
    *properties = (VkFormatProperties){0};
    if (sim_texel_size(format) == 0) {
        return;
    }
    const bool has_atomics =
        format == VK_FORMAT_R32_UINT || format == VK_FORMAT_R32_SINT ||
        (format == VK_FORMAT_R32_SFLOAT && has_feature("shaderImageFloat32Atomics"));
    const bool interpolates = spvk_format_from_vulkan(format)->sampled_as == SPVGEN_SCALAR_FLOAT32;
    properties->optimalTilingFeatures = properties->linearTilingFeatures =
        VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT |
        VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT |
        (has_atomics ? VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT : 0) |
        (interpolates ? VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT : 0);
    properties->bufferFeatures =
        VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT | VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT |
        (has_atomics ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT : 0);
    const ptrdiff_t row = spvk_format_from_vulkan(format) - spvk_image_formats;
    if (presented() != NULL && !presented()->stores_images[row]) {
        properties->optimalTilingFeatures = properties->linearTilingFeatures &=
            ~(VkFormatFeatureFlags)VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT;
    }
    if (presented() != NULL && !presented()->stores_texels[row]) {
        properties->bufferFeatures &=
            ~(VkFormatFeatureFlags)VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
    }
}

static void get_format2(VkPhysicalDevice adapter, VkFormat format, VkFormatProperties2 *answer) {
    const VkFormatProperties *first = &answer->formatProperties;
    get_format(adapter, format, &answer->formatProperties);
    VkFormatProperties3 *wide =
        (void *)find_in_chain(answer->pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3);
    if (wide != NULL) {
        const VkFormatFeatureFlags2 unnamed =
            first->bufferFeatures == 0 ? 0
                                       : VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT |
                                             VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
        wide->linearTilingFeatures = first->linearTilingFeatures | unnamed;
        wide->optimalTilingFeatures = first->optimalTilingFeatures | unnamed;
        wide->bufferFeatures = first->bufferFeatures | unnamed;
    }
}

static VkResult get_image_format(VkPhysicalDevice adapter, VkFormat format, VkImageType type,
                                 VkImageTiling tiling, VkImageUsageFlags usage,
                                 VkImageCreateFlags flags, VkImageFormatProperties *properties) {
    const VkImageUsageFlags usages = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                     VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
                                     VK_IMAGE_USAGE_STORAGE_BIT;
    const VkImageCreateFlags known_flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT |
                                           VK_IMAGE_CREATE_ALIAS_BIT |
                                           VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
    *properties = (VkImageFormatProperties){0};
    VkFormatProperties uses;
    get_format(adapter, format, &uses);
    const bool stores = (uses.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0;
    if (sim_texel_size(format) == 0 || (usage & ~usages) != 0 || (flags & ~known_flags) != 0 ||
        (!stores && (usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0)) {
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    }
    const bool is_3d = type == VK_IMAGE_TYPE_3D;
    VkPhysicalDeviceProperties device;
    get_properties(adapter, &device);
    const uint32_t side =
        is_3d ? device.limits.maxImageDimension3D : device.limits.maxImageDimension2D;
    *properties = (VkImageFormatProperties){
        .maxExtent = {side, type == VK_IMAGE_TYPE_1D ? 1 : side, is_3d ? side : 1},
        .maxMipLevels = 32 - (uint32_t)__builtin_clz(side | 1),
        .maxArrayLayers = is_3d ? 1 : device.limits.maxImageArrayLayers,
        .sampleCounts = VK_SAMPLE_COUNT_1_BIT,
        .maxResourceSize = SIM_MAX_BUFFER_SIZE,
    };
    return VK_SUCCESS;
}

static VkResult get_image_format2(VkPhysicalDevice adapter,
                                  const VkPhysicalDeviceImageFormatInfo2 *info,
                                  VkImageFormatProperties2 *answer) {
    const VkPhysicalDeviceExternalImageFormatInfo *external =
        find_in_chain(info->pNext, TYPE(EXTERNAL_IMAGE_FORMAT_INFO));
    const bool is_shared = external != NULL && external->handleType != 0;
    return get_image_format(adapter, is_shared ? VK_FORMAT_UNDEFINED : info->format, info->type,
                            info->tiling, info->usage, info->flags, &answer->imageFormatProperties);
}

// What it has none of

static void list_sparse_formats(VkPhysicalDevice adapter, VkFormat format, VkImageType type,
                                VkSampleCountFlagBits samples, VkImageUsageFlags usage,
                                VkImageTiling tiling, uint32_t *count,
                                VkSparseImageFormatProperties *list) {
    *count = 0;
}

static void list_sparse_formats2(VkPhysicalDevice adapter,
                                 const VkPhysicalDeviceSparseImageFormatInfo2 *info,
                                 uint32_t *count, VkSparseImageFormatProperties2 *list) {
    *count = 0;
}

static VkResult list_tools(VkPhysicalDevice adapter, uint32_t *count,
                           VkPhysicalDeviceToolProperties *list) {
    *count = 0;
    return VK_SUCCESS;
}

static void get_external_buffer(VkPhysicalDevice adapter,
                                const VkPhysicalDeviceExternalBufferInfo *info,
                                VkExternalBufferProperties *answer) {
    *answer = (VkExternalBufferProperties){.sType = answer->sType, .pNext = answer->pNext};
}

static void get_external_fence(VkPhysicalDevice adapter,
                               const VkPhysicalDeviceExternalFenceInfo *info,
                               VkExternalFenceProperties *answer) {
    *answer = (VkExternalFenceProperties){.sType = answer->sType, .pNext = answer->pNext};
}

static void get_external_semaphore(VkPhysicalDevice adapter,
                                   const VkPhysicalDeviceExternalSemaphoreInfo *info,
                                   VkExternalSemaphoreProperties *answer) {
    *answer = (VkExternalSemaphoreProperties){.sType = answer->sType, .pNext = answer->pNext};
}

const Entry adapter_entries[] = {
    ENTRY(EnumerateDeviceExtensionProperties, list_extensions),
    {"GetPhysicalDeviceCooperativeMatrixPropertiesKHR", (PFN_vkVoidFunction)list_products},
    ENTRY(GetPhysicalDeviceExternalBufferProperties, get_external_buffer),
    ENTRY(GetPhysicalDeviceExternalFenceProperties, get_external_fence),
    ENTRY(GetPhysicalDeviceExternalSemaphoreProperties, get_external_semaphore),
    ENTRY(GetPhysicalDeviceFeatures, get_features),
    ENTRY(GetPhysicalDeviceFeatures2, get_features2),
    ENTRY(GetPhysicalDeviceFormatProperties, get_format),
    ENTRY(GetPhysicalDeviceFormatProperties2, get_format2),
    ENTRY(GetPhysicalDeviceImageFormatProperties, get_image_format),
    ENTRY(GetPhysicalDeviceImageFormatProperties2, get_image_format2),
    ENTRY(GetPhysicalDeviceMemoryProperties, get_memory),
    ENTRY(GetPhysicalDeviceMemoryProperties2, get_memory2),
    ENTRY(GetPhysicalDeviceProperties, get_properties),
    ENTRY(GetPhysicalDeviceProperties2, get_properties2),
    ENTRY(GetPhysicalDeviceQueueFamilyProperties, list_families),
    ENTRY(GetPhysicalDeviceQueueFamilyProperties2, list_families2),
    ENTRY(GetPhysicalDeviceSparseImageFormatProperties, list_sparse_formats),
    ENTRY(GetPhysicalDeviceSparseImageFormatProperties2, list_sparse_formats2),
    ENTRY(GetPhysicalDeviceToolProperties, list_tools),
    {0},
};
