#include "profile.h"

static bool check_adoption(const spvgen_device_desc *desc, spvgen_error *error) {
    const spvgen_vulkan_device *adopt = desc->adopt;
    if (!spvk_given(adopt->instance, "adopted instance", error) ||
        !spvk_given(adopt->physical_device, "adopted physical_device", error) ||
        !spvk_given(adopt->device, "adopted device", error) ||
        !spvk_given(adopt->create_info, "adopted create_info", error)) {
        return false;
    }
    if (desc->validate || desc->debug_printf || desc->device != NULL) {
        return FAIL(error, INVALID, "'%s' does not apply to an adopted device",
                    desc->validate       ? "validate"
                    : desc->debug_printf ? "debug_printf"
                                         : "device");
    }
    for (uint32_t i = 0; i < adopt->create_info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *queues = &adopt->create_info->pQueueCreateInfos[i];
        if (queues->queueFamilyIndex == adopt->queue_family &&
            adopt->queue_index < queues->queueCount) {
            return true;
        }
    }
    return FAIL(error, INVALID, "the adopted device has no queue %u in family %u",
                adopt->queue_index, adopt->queue_family);
}

static bool open_device(spvgen_device *device, const spvgen_device_desc *desc,
                        spvgen_error *error) {
    const spvgen_vulkan_device *adopt = desc->adopt;
    const spvgen_registry *registry = desc->registry;
    if (desc->keep_statistics || desc->keep_machine_code) {
        device->capture_flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    }
    if (desc->keep_machine_code) {
        device->capture_flags |= VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    }
    if ((adopt != NULL && !check_adoption(desc, error)) ||
        (registry != NULL && registry->shader_count > 0 &&
         !spvk_check_format(registry->shaders, error)) ||
        !spvk_instance_open(&device->instance, desc, error) ||
        !spvk_adapter_choose(&device->instance, desc, &device->adapter, error) ||
        !(adopt != NULL ? spvk_read_enabled_features(device, adopt->create_info, error)
                        : spvk_create_logical_device(device, registry, error))) {
        return false;
    }
    if (adopt != NULL) {
        device->handle = adopt->device;
    }
    spvk_load_device_functions(&device->instance, device->handle, &device->vk);
    if (device->capture_flags != 0 &&
        !spvk_has_extension(&device->extensions, STATISTICS_EXTENSION)) {
        return FAIL(error, UNSUPPORTED, "%s reports no statistics: it lacks " STATISTICS_EXTENSION,
                    device->adapter.info.name);
    }
    device->vk.vkGetDeviceQueue(device->handle, device->adapter.queue_family,
                                adopt != NULL ? adopt->queue_index : 0, &device->queue);
    device->handles = (spvgen_vulkan_handles){.instance = device->instance.handle,
                                              .physical_device = device->adapter.handle,
                                              .device = device->handle,
                                              .queue = device->queue,
                                              .queue_family = device->adapter.queue_family,
                                              .api_version = device->adapter.version,
                                              .get_instance_proc_addr =
                                                  (spvgen_vulkan_function)device->instance.load};
    device->has_addresses = spvk_has_feature(device, "bufferDeviceAddress");
    // A discrete GPU may offer mappable memory too, but reading it across the bus is very slow.
    spvgen_device_type type = device->adapter.info.type;
    device->maps_buffers =
        !desc->force_staging && (type == SPVGEN_DEVICE_INTEGRATED || type == SPVGEN_DEVICE_CPU);
    return spvk_describe_offer(device, error) &&
           spvk_pipeline_cache_open(device, desc->pipeline_cache, error);
}

spvgen_device *spvgen_device_create_sized(const spvgen_device_desc *given, size_t desc_size,
                                          size_t adopt_size, spvgen_error *error) {
    spvgen_device_desc desc = {0};
    spvgen_vulkan_device adopt;
    if ((given != NULL && !READ_SIZED(spvgen_device_desc, &desc, given, desc_size, error)) ||
        (desc.adopt != NULL &&
         !READ_SIZED(spvgen_vulkan_device, &adopt, desc.adopt, adopt_size, error))) {
        return NULL;
    }
    desc.adopt = desc.adopt != NULL ? &adopt : NULL;
    spvgen_device *device = spvk_calloc(1, sizeof *device, error);
    if (device != NULL && !open_device(device, &desc, error)) {
        spvgen_device_destroy(device);
        return NULL;
    }
    return device;
}

void spvgen_device_destroy(spvgen_device *device) {
    if (device == NULL) {
        return;
    }
    while (device->batches != NULL) {
        spvgen_batch_destroy(device->batches);
    }
    spvk_index_destroy(device);
    while (device->resources != NULL) {
        spvk_resource_release(device->resources);
    }
    spvk_samplers_destroy(device);
    spvk_pipeline_cache_close(device);
    spvk_profile_destroy(device);
    spvk_shader_names_destroy(device);
    if (device->handle != VK_NULL_HANDLE && device->instance.owned) {
        device->vk.vkDestroyDevice(device->handle, NULL);
    }
    free(device->extensions.items);
    free(device->extension_names.data);
    free(device->products);
    spvk_adapter_free(&device->adapter);
    spvk_instance_close(&device->instance);
    free(device);
}

const spvgen_device_info *spvgen_device_get_info(const spvgen_device *device) {
    return device != NULL ? &device->adapter.info : NULL;
}

const spvgen_vulkan_handles *spvgen_device_get_handles(const spvgen_device *device) {
    return device != NULL ? &device->handles : NULL;
}

bool spvgen_device_is_lost(const spvgen_device *device) {
    return device != NULL && device->loss != VK_SUCCESS;
}

bool spvk_check_not_lost(const spvgen_device *device, spvgen_error *error) {
    return spvk_check(device->loss, "use the device after it was lost", error);
}

bool spvk_check_queue(spvgen_device *device, VkResult result, const char *action,
                      spvgen_error *error) {
    if (result == VK_ERROR_DEVICE_LOST) {
        device->loss = result;
    }
    return spvk_check(result, action, error);
}

static spvgen_device_stats read_stats(const spvgen_device *device) {
    spvgen_device_stats stats = device != NULL ? device->stats : (spvgen_device_stats){0};
    if (device == NULL ||
        !spvk_has_extension(&device->adapter.extensions, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) {
        stats.memory_usage = SPVGEN_UNKNOWN;
        stats.memory_budget = SPVGEN_UNKNOWN;
        return stats;
    }
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 memory = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budget};
    device->instance.vkGetPhysicalDeviceMemoryProperties2(device->adapter.handle, &memory);
    for (uint32_t i = 0; i < memory.memoryProperties.memoryHeapCount; i++) {
        if ((memory.memoryProperties.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
            stats.memory_usage += budget.heapUsage[i];
            stats.memory_budget += budget.heapBudget[i];
        }
    }
    return stats;
}

void spvgen_device_get_stats_sized(const spvgen_device *device, spvgen_device_stats *stats,
                                   size_t stats_size) {
    const spvgen_device_stats all = read_stats(device);
    spvk_write_sized(stats, stats_size, &all, sizeof all);
}
