#include "internal.h"
#include "profile.h"

static bool check_adoption(const spvgen_device_desc *desc, spvgen_error *error) {
    const spvgen_vulkan_device *adopt = desc->adopt;
    if (!spvk_given(adopt->instance, "adopted instance", error) ||
        !spvk_given(adopt->physical_device, "adopted physical_device", error) ||
        !spvk_given(adopt->device, "adopted device", error) ||
        !spvk_given(adopt->create_info, "adopted create_info", error)) {
        return false;
    }
    if (desc->validate || desc->device != NULL) {
        return FAIL(error, INVALID, "'%s' does not apply to an adopted device",
                    desc->validate ? "validate" : "device");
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
    if ((adopt != NULL && !check_adoption(desc, error)) ||
        !spvk_instance_open(&device->instance, desc, error) ||
        !spvk_adapter_choose(&device->instance, desc, &device->adapter, error) ||
        !(adopt != NULL ? spvk_read_enabled_features(device, adopt->create_info, error)
                        : spvk_create_logical_device(device, desc->registry, error))) {
        return false;
    }
    if (adopt != NULL) {
        device->handle = adopt->device;
    }
    spvk_load_device_functions(&device->instance, device->handle, &device->vk);
    device->vk.vkGetDeviceQueue(device->handle, device->adapter.queue_family,
                                adopt != NULL ? adopt->queue_index : 0, &device->queue);
    // A discrete GPU may offer mappable memory too, but reading it across the bus is very slow.
    spvgen_device_type type = device->adapter.info.type;
    device->maps_buffers =
        !desc->force_staging && (type == SPVGEN_DEVICE_INTEGRATED || type == SPVGEN_DEVICE_CPU);
    return spvk_pipeline_cache_open(device, desc->pipeline_cache, error);
}

spvgen_device *spvgen_device_create(const spvgen_device_desc *desc, spvgen_error *error) {
    const spvgen_device_desc defaults = {0};
    spvgen_device *device = spvk_calloc(1, sizeof *device, error);
    if (device != NULL && !open_device(device, desc != NULL ? desc : &defaults, error)) {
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
    while (device->resources != NULL) {
        spvk_resource_release(device->resources);
    }
    spvk_samplers_destroy(device);
    spvk_pipeline_cache_close(device);
    spvk_pipeline_index_destroy(&device->pipeline_index);
    spvk_programs_destroy(device);
    spvk_profile_destroy(device);
    if (device->handle != VK_NULL_HANDLE && device->instance.owned) {
        device->vk.vkDestroyDevice(device->handle, NULL);
    }
    free(device->extensions.items);
    spvk_adapter_free(&device->adapter);
    spvk_instance_close(&device->instance);
    free(device);
}

const spvgen_device_info *spvgen_device_get_info(const spvgen_device *device) {
    return device != NULL ? &device->adapter.info : NULL;
}

spvgen_device_stats spvgen_device_get_stats(const spvgen_device *device) {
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
