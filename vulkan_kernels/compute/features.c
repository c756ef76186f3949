// Vulkan's features and extensions: what a device has, what to enable, what a caller enabled.
#include "internal.h"

#include "spirv/feature_chain.h"

#include <stdio.h>

static bool is_core(const Adapter *adapter, unsigned core_minor) {
    return core_minor <= VK_API_VERSION_MINOR(adapter->version);
}

// The extension that brings the feature to this device, or NO_EXTENSION if none has to or can.
static ExtensionId extension_for(const Adapter *adapter, const Feature *feature) {
    for (size_t i = 0; i < COUNT_OF(feature->extensions); i++) {
        ExtensionId id = feature->extensions[i];
        if (id != NO_EXTENSION && !is_core(adapter, feature->core_minor) &&
            spvk_has_extension(&adapter->extensions, spvk_extensions[id].name)) {
            return id;
        }
    }
    return NO_EXTENSION;
}

static FeatureSet available_features(const spvgen_device *device) {
    const Adapter *adapter = &device->adapter;
    FeatureSet known = {0};
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        known.has[id] = is_core(adapter, spvk_features[id].core_minor) ||
                        extension_for(adapter, &spvk_features[id]) != NO_EXTENSION;
    }
    FeatureSet available = {0};
    FeatureChain chain;
    spvk_chain_to_ask(&chain, &known, false);
    device->instance.vkGetPhysicalDeviceFeatures2(adapter->handle, (void *)chain.links);
    spvk_read_chain(chain.links, &available);

    spvk_chain_to_ask(&chain, &known, true);
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = chain.links};
    device->instance.vkGetPhysicalDeviceProperties2(adapter->handle, &properties);
    spvk_read_chain(chain.links, &available);
    return available;
}

static void add_properties(spvgen_device *device) {
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        if (spvk_features[id].kind == KIND_PROPERTY) {
            device->offer.features.has[id] = device->available_features.has[id];
        }
    }
}

static void add_name(Extensions *extensions, const char *name) {
    VkExtensionProperties *item = &extensions->items[extensions->count++];
    (void)snprintf(item->extensionName, sizeof item->extensionName, "%s", name);
}

static void enable_unless_core(spvgen_device *device, ExtensionId id);

static void enable_if_present(spvgen_device *device, const char *name) {
    if (spvk_has_extension(&device->adapter.extensions, name) &&
        !spvk_has_extension(&device->extensions, name)) {
        add_name(&device->extensions, name);
        const Extension *known = &spvk_extensions[spvk_find_extension(name)];
        for (size_t i = 0; i < COUNT_OF(known->dependencies); i++) {
            enable_unless_core(device, known->dependencies[i]);
        }
    }
}

static void enable_unless_core(spvgen_device *device, ExtensionId id) {
    if (id != NO_EXTENSION && !is_core(&device->adapter, spvk_extensions[id].core_minor)) {
        enable_if_present(device, spvk_extensions[id].name);
    }
}

// Enables the extensions that the shader needs, and adds the features.
static void want_for_shader(spvgen_device *device, const spvgen_shader *shader,
                            FeatureSet *wanted) {
    const spvgen_info info = spvgen_shader_info(shader);
    for (uint32_t i = 0; i < spvgen_shader_need_count(shader); i++) {
        FeatureId id = spvk_find_feature(spvgen_shader_need(shader, i));
        if (id != NO_FEATURE) {
            wanted->has[id] = true;
        }
    }
    for (uint32_t i = 0; i < info.extension_count; i++) {
        spvgen_extension extension = spvgen_shader_extension(shader, i);
        if (extension.core_version == 0 || extension.core_version > device->adapter.version) {
            enable_if_present(device, extension.name);
        }
    }
    // What its pipeline may need, depending on the device and on specialisation constants.
    if (info.subgroup_size != 0 || spvk_is_cooperative(shader)) {
        wanted->has[FEATURE_subgroupSizeControl] = wanted->has[FEATURE_computeFullSubgroups] = true;
    }
    if (spvk_is_cooperative(shader)) {
        wanted->has[FEATURE_cooperativeMatrixWorkgroupScope] = true;
        wanted->has[FEATURE_cooperativeMatrixFlexibleDimensions] = true;
    }
}

static FeatureSet want_for_registry(spvgen_device *device, const spvgen_registry *registry) {
    FeatureSet wanted = {0};
    for (size_t i = 0; i < registry->shader_count; i++) {
        const spvgen_shader *shader = &registry->shaders[i];
        if (spvgen_shader_format(shader) == SPVGEN_NEWEST_FORMAT &&
            spvgen_shader_stage(shader) == SPVGEN_STAGE_COMPUTE) {
            want_for_shader(device, shader, &wanted);
        }
    }
    return wanted;
}

static FeatureSet want_everything(spvgen_device *device) {
    FeatureSet wanted = {0};
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        wanted.has[id] = spvk_features[id].kind == KIND_BY_DEFAULT;
    }
    for (int id = 0; id < EXTENSION_COUNT; id++) {
        if (spvk_extensions[id].kind == KIND_BY_DEFAULT) {
            enable_unless_core(device, (ExtensionId)id);
        }
    }
    return wanted;
}

static void choose_what_to_enable(spvgen_device *device, const spvgen_registry *registry) {
    enable_if_present(device, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
    enable_if_present(device, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    enable_if_present(device, "VK_KHR_portability_subset"); // a device that has it demands it
    FeatureSet wanted =
        registry != NULL ? want_for_registry(device, registry) : want_everything(device);
    // With the memory model on, even a shader that does not use it needs this for memoryBarrier().
    wanted.has[FEATURE_vulkanMemoryModelDeviceScope] |= wanted.has[FEATURE_vulkanMemoryModel];
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        device->offer.features.has[id] = wanted.has[id] && device->available_features.has[id];
        ExtensionId extension = extension_for(&device->adapter, &spvk_features[id]);
        if (device->offer.features.has[id] && extension != NO_EXTENSION) {
            enable_if_present(device, spvk_extensions[extension].name);
        }
    }
    add_properties(device);
}

bool spvk_has_feature(const spvgen_device *device, const char *name) {
    FeatureId id = spvk_find_feature(name);
    return id != NO_FEATURE && device->offer.features.has[id];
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
    device->available_features = available_features(device);
    choose_what_to_enable(device, registry);
    if (device->capture_flags != 0) {
        enable_if_present(device, STATISTICS_EXTENSION);
    }
    for (uint32_t i = 0; i < device->extensions.count; i++) {
        names[i] = device->extensions.items[i].extensionName;
    }
    FeatureChain chain;
    spvk_chain_to_enable(&chain, &device->offer.features);
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
        .pNext = chain.links,
        .pipelineExecutableInfo = VK_TRUE};
    const void *features = spvk_has_extension(&device->extensions, STATISTICS_EXTENSION)
                               ? (const void *)&statistics
                               : chain.links;
    const float priority = 1.0F;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = device->adapter.queue_family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = features,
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
    spvk_read_chain(info->pNext, &device->offer.features);
    add_properties(device);
    if (info->pEnabledFeatures != NULL) {
        const VkPhysicalDeviceFeatures2 core = {.sType =
                                                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                                .features = *info->pEnabledFeatures};
        spvk_read_chain(&core, &device->offer.features);
    }
    device->extensions.items =
        spvk_calloc(info->enabledExtensionCount, sizeof(VkExtensionProperties), error);
    for (uint32_t i = 0; device->extensions.items != NULL && i < info->enabledExtensionCount; i++) {
        add_name(&device->extensions, info->ppEnabledExtensionNames[i]);
    }
    return device->extensions.items != NULL;
}
