// Vulkan's features and extensions: what a device has, what to enable, what a caller enabled.
#include "internal.h"

#include <stdio.h>

// A feature is a VkBool32 in a structure of its own, and again in the one for its Vulkan version.
typedef struct Place {
    VkStructureType type;
    size_t offset;
} Place;

// clang-format off
#define IN(type, structure, member) \
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(VkPhysicalDevice##structure, member)}
#define CORE(member) {IN(FEATURES_2, Features2, features.member), IN(FEATURES_2, Features2, features.member)}
#define SINCE(minor, type, structure, member) \
    {IN(type##_FEATURES, structure##Features, member), IN(VULKAN_1_##minor##_FEATURES, Vulkan1##minor##Features, member)}
#define COOPERATIVE {COOPERATIVE_FEATURES_TYPE, offsetof(CooperativeFeatures, cooperativeMatrix)}

static const struct {
    Place own, by_version;
} places[FEATURE_END] = {
    [SPVGEN_FEATURE_SHADER_FLOAT64] = CORE(shaderFloat64),
    [SPVGEN_FEATURE_SHADER_INT64] = CORE(shaderInt64),
    [SPVGEN_FEATURE_SHADER_INT16] = CORE(shaderInt16),
    [SPVGEN_FEATURE_SHADER_STORAGE_IMAGE_READ_WITHOUT_FORMAT] =
        CORE(shaderStorageImageReadWithoutFormat),
    [SPVGEN_FEATURE_SHADER_STORAGE_IMAGE_WRITE_WITHOUT_FORMAT] =
        CORE(shaderStorageImageWriteWithoutFormat),
    [SPVGEN_FEATURE_STORAGE_BUFFER_16BIT_ACCESS] =
        SINCE(1, 16BIT_STORAGE, 16BitStorage, storageBuffer16BitAccess),
    [SPVGEN_FEATURE_UNIFORM_AND_STORAGE_BUFFER_16BIT_ACCESS] =
        SINCE(1, 16BIT_STORAGE, 16BitStorage, uniformAndStorageBuffer16BitAccess),
    [SPVGEN_FEATURE_STORAGE_PUSH_CONSTANT_16] =
        SINCE(1, 16BIT_STORAGE, 16BitStorage, storagePushConstant16),
    [SPVGEN_FEATURE_SHADER_FLOAT16] =
        SINCE(2, SHADER_FLOAT16_INT8, ShaderFloat16Int8, shaderFloat16),
    [SPVGEN_FEATURE_SHADER_INT8] =
        SINCE(2, SHADER_FLOAT16_INT8, ShaderFloat16Int8, shaderInt8),
    [SPVGEN_FEATURE_STORAGE_BUFFER_8BIT_ACCESS] =
        SINCE(2, 8BIT_STORAGE, 8BitStorage, storageBuffer8BitAccess),
    [SPVGEN_FEATURE_UNIFORM_AND_STORAGE_BUFFER_8BIT_ACCESS] =
        SINCE(2, 8BIT_STORAGE, 8BitStorage, uniformAndStorageBuffer8BitAccess),
    [SPVGEN_FEATURE_STORAGE_PUSH_CONSTANT_8] =
        SINCE(2, 8BIT_STORAGE, 8BitStorage, storagePushConstant8),
    [SPVGEN_FEATURE_VULKAN_MEMORY_MODEL] =
        SINCE(2, VULKAN_MEMORY_MODEL, VulkanMemoryModel, vulkanMemoryModel),
    [SPVGEN_FEATURE_VULKAN_MEMORY_MODEL_DEVICE_SCOPE] =
        SINCE(2, VULKAN_MEMORY_MODEL, VulkanMemoryModel, vulkanMemoryModelDeviceScope),
    [SPVGEN_FEATURE_SHADER_SUBGROUP_EXTENDED_TYPES] =
        SINCE(2, SHADER_SUBGROUP_EXTENDED_TYPES, ShaderSubgroupExtendedTypes, shaderSubgroupExtendedTypes),
    [SPVGEN_FEATURE_SHADER_INTEGER_DOT_PRODUCT] =
        SINCE(3, SHADER_INTEGER_DOT_PRODUCT, ShaderIntegerDotProduct, shaderIntegerDotProduct),
    [SPVGEN_FEATURE_MAINTENANCE_4] =
        SINCE(3, MAINTENANCE_4, Maintenance4, maintenance4),
    [FEATURE_SUBGROUP_SIZE_CONTROL] =
        SINCE(3, SUBGROUP_SIZE_CONTROL, SubgroupSizeControl, subgroupSizeControl),
    [FEATURE_FULL_SUBGROUPS] =
        SINCE(3, SUBGROUP_SIZE_CONTROL, SubgroupSizeControl, computeFullSubgroups),
    [SPVGEN_FEATURE_COOPERATIVE_MATRIX] = {COOPERATIVE, COOPERATIVE},
};
// clang-format on

// Stands in for any of the features' own structures, the largest of which has four members.
typedef struct Link {
    VkStructureType type;
    void *next;
    VkBool32 members[4];
} Link;

typedef struct Chain {
    VkPhysicalDeviceFeatures2 head;
    Link links[FEATURE_END];
    size_t link_count;
} Chain;

static spvgen_extension extension_of(int feature) {
    return feature < SPVGEN_FEATURE_COUNT
               ? spvgen_feature_extension((spvgen_feature)feature)
               : (spvgen_extension){VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME,
                                    VK_API_VERSION_1_3};
}

static bool is_core(const Adapter *adapter, spvgen_extension extension) {
    return extension.name == NULL ||
           (extension.core_version != 0 && adapter->version >= extension.core_version);
}

static void *structure_in(Chain *chain, VkStructureType type) {
    if (type == chain->head.sType) {
        return &chain->head;
    }
    for (size_t i = 0; i < chain->link_count; i++) {
        if (chain->links[i].type == type) {
            return &chain->links[i];
        }
    }
    Link *link = &chain->links[chain->link_count++];
    *link = (Link){.type = type, .next = chain->head.pNext};
    chain->head.pNext = link;
    return link;
}

static void write_chain(Chain *chain, uint64_t features) {
    *chain = (Chain){.head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    const VkBool32 on = VK_TRUE;
    for (int i = 0; i < FEATURE_END; i++) {
        if ((features & SPVGEN_FEATURE_BIT(i)) != 0) {
            char *structure = structure_in(chain, places[i].own.type);
            memcpy(structure + places[i].own.offset, &on, sizeof on);
        }
    }
}

static uint64_t read_chain(const void *structure) {
    uint64_t features = 0;
    VkBaseInStructure base;
    for (; structure != NULL; structure = base.pNext) {
        memcpy(&base, structure, sizeof base);
        for (int i = 0; i < FEATURE_END; i++) {
            Place place = base.sType == places[i].own.type ? places[i].own : places[i].by_version;
            VkBool32 on = VK_FALSE;
            if (base.sType == place.type) {
                memcpy(&on, (const char *)structure + place.offset, sizeof on);
            }
            features |= on ? SPVGEN_FEATURE_BIT(i) : 0;
        }
    }
    return features;
}

static uint64_t available_features(const spvgen_device *device) {
    const Adapter *adapter = &device->adapter;
    Chain chain;
    write_chain(&chain, 0);
    for (int i = 0; i < FEATURE_END; i++) {
        spvgen_extension extension = extension_of(i);
        if (is_core(adapter, extension) ||
            spvk_has_extension(&adapter->extensions, extension.name)) {
            (void)structure_in(&chain, places[i].own.type);
        }
    }
    device->instance.vkGetPhysicalDeviceFeatures2(adapter->handle, &chain.head);
    return read_chain(&chain.head);
}

static void add_name(Extensions *extensions, const char *name) {
    VkExtensionProperties *item = &extensions->items[extensions->count++];
    (void)snprintf(item->extensionName, sizeof item->extensionName, "%s", name);
}

static void enable_if_present(spvgen_device *device, spvgen_extension extension) {
    if (!is_core(&device->adapter, extension) &&
        spvk_has_extension(&device->adapter.extensions, extension.name) &&
        !spvk_has_extension(&device->extensions, extension.name)) {
        add_name(&device->extensions, extension.name);
    }
}

// Enables the extensions that the shaders need, and returns the features that they need.
static uint64_t want_for_registry(spvgen_device *device, const spvgen_registry *registry) {
    uint64_t features = 0;
    for (size_t i = 0; i < registry->shader_count; i++) {
        const spvgen_shader *shader = &registry->shaders[i];
        spvgen_info info = spvgen_shader_info(shader);
        features |= info.features;
        if (info.subgroup_size != 0 || spvk_is_cooperative(&info)) {
            features |= SPVGEN_FEATURE_BIT(FEATURE_SUBGROUP_SIZE_CONTROL) |
                        SPVGEN_FEATURE_BIT(FEATURE_FULL_SUBGROUPS);
        }
        for (uint32_t j = 0; j < info.extension_count; j++) {
            enable_if_present(device, spvgen_shader_extension(shader, j));
        }
    }
    return features;
}

static uint64_t want_everything(spvgen_device *device) {
    static const spvgen_extension without_features[] = {
        {"VK_KHR_shader_float_controls", VK_API_VERSION_1_2},
        {"VK_KHR_shader_non_semantic_info", VK_API_VERSION_1_3},
    };
    for (size_t i = 0; i < COUNT_OF(without_features); i++) {
        enable_if_present(device, without_features[i]);
    }
    return UINT64_MAX;
}

static void choose_what_to_enable(spvgen_device *device, const spvgen_registry *registry) {
    static const char *const for_ourselves[] = {
        VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME,
        "VK_KHR_portability_subset", // a device that has it demands it
    };
    for (size_t i = 0; i < COUNT_OF(for_ourselves); i++) {
        enable_if_present(device, (spvgen_extension){for_ourselves[i], 0});
    }
    uint64_t wanted =
        registry != NULL ? want_for_registry(device, registry) : want_everything(device);
    // With the memory model on, even a shader that does not use it needs this for memoryBarrier().
    if ((wanted & SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_VULKAN_MEMORY_MODEL)) != 0) {
        wanted |= SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_VULKAN_MEMORY_MODEL_DEVICE_SCOPE);
    }
    device->available_features = available_features(device);
    device->features = wanted & device->available_features;
    for (int i = 0; i < FEATURE_END; i++) {
        if ((device->features & SPVGEN_FEATURE_BIT(i)) != 0) {
            enable_if_present(device, extension_of(i));
        }
    }
}

bool spvk_has_feature(const spvgen_device *device, const char *name) {
    static const char *const ours[] = {"subgroupSizeControl", "computeFullSubgroups"};
    for (int i = 0; i < FEATURE_END; i++) {
        const char *known = i < SPVGEN_FEATURE_COUNT ? spvgen_feature_name((spvgen_feature)i)
                                                     : ours[i - SPVGEN_FEATURE_COUNT];
        if (strcmp(name, known) == 0) {
            return (device->features & SPVGEN_FEATURE_BIT(i)) != 0;
        }
    }
    return false;
}

bool spvk_create_logical_device(spvgen_device *device, const spvgen_registry *registry,
                                spvgen_error *error) {
    uint32_t most = device->adapter.extensions.count;
    const char **names = spvk_calloc(most, sizeof *names, error);
    device->extensions.items = spvk_calloc(most, sizeof(VkExtensionProperties), error);
    if (names == NULL || device->extensions.items == NULL) {
        free(names);
        return false;
    }
    choose_what_to_enable(device, registry);
    for (uint32_t i = 0; i < device->extensions.count; i++) {
        names[i] = device->extensions.items[i].extensionName;
    }
    Chain chain;
    write_chain(&chain, device->features);
    const float priority = 1.0F;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = device->adapter.queue_family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &chain.head,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = device->extensions.count,
                                     .ppEnabledExtensionNames = names};
    VkDevice created = VK_NULL_HANDLE;
    VkResult result =
        device->instance.vkCreateDevice(device->adapter.handle, &info, NULL, &created);
    free(names);
    device->handle = result == VK_SUCCESS ? created : VK_NULL_HANDLE;
    return spvk_check(result, "create a Vulkan device", error);
}

bool spvk_read_enabled_features(spvgen_device *device, const VkDeviceCreateInfo *info,
                                spvgen_error *error) {
    device->available_features = available_features(device);
    device->features = read_chain(info->pNext);
    if (info->pEnabledFeatures != NULL) {
        const VkPhysicalDeviceFeatures2 core = {.sType =
                                                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                                .features = *info->pEnabledFeatures};
        device->features |= read_chain(&core);
    }
    device->extensions.items =
        spvk_calloc(info->enabledExtensionCount, sizeof(VkExtensionProperties), error);
    for (uint32_t i = 0; device->extensions.items != NULL && i < info->enabledExtensionCount; i++) {
        add_name(&device->extensions, info->ppEnabledExtensionNames[i]);
    }
    return device->extensions.items != NULL;
}
