// Describing, listing and choosing physical devices.
#include "internal.h"

#include <stdio.h>

enum { MAX_DEVICES = 64, MAX_QUEUE_FAMILIES = 32 };

bool spvk_has_extension(const Extensions *extensions, const char *name) {
    for (uint32_t i = 0; i < extensions->count; i++) {
        if (strcmp(extensions->items[i].extensionName, name) == 0) {
            return true;
        }
    }
    return false;
}

static const char *vendor_key(uint32_t vendor_id, VkDriverId driver) {
    enum { ANY_DRIVER, HONEYKRISP = 26, KOSMICKRISP = 28 }; // newer than the oldest headers
    // Mesa's drivers share one vendor id where their hardware has none.
    static const struct {
        const char *key;
        uint32_t vendor_id, driver;
    } vendors[] = {
        {"adreno", 0x5143, ANY_DRIVER},
        {"mali", 0x13B5, ANY_DRIVER},
        {"nvidia", 0x10DE, ANY_DRIVER},
        {"amd", 0x1002, ANY_DRIVER},
        {"intel", 0x8086, ANY_DRIVER},
        {"apple", 0x106B, ANY_DRIVER},
        {"powervr", 0x1010, ANY_DRIVER},
        {"xclipse", 0x144D, ANY_DRIVER},
        {"lavapipe", VK_VENDOR_ID_MESA, VK_DRIVER_ID_MESA_LLVMPIPE},
        {"adreno", VK_VENDOR_ID_MESA, VK_DRIVER_ID_MESA_TURNIP},
        {"mali", VK_VENDOR_ID_MESA, VK_DRIVER_ID_MESA_PANVK},
        {"apple", VK_VENDOR_ID_MESA, HONEYKRISP},
        {"apple", VK_VENDOR_ID_MESA, KOSMICKRISP},
    };
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (vendors[i].vendor_id == vendor_id &&
            (vendors[i].driver == ANY_DRIVER || vendors[i].driver == (uint32_t)driver)) {
            return vendors[i].key;
        }
    }
    return "";
}

static spvgen_device_type device_type(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return SPVGEN_DEVICE_DISCRETE;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return SPVGEN_DEVICE_INTEGRATED;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
        return SPVGEN_DEVICE_VIRTUAL;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return SPVGEN_DEVICE_CPU;
    default:
        return SPVGEN_DEVICE_OTHER;
    }
}

static void summarise(Adapter *adapter, const VkPhysicalDeviceDriverProperties *driver) {
    const VkPhysicalDeviceLimits *limits = &adapter->properties.limits;
    spvgen_device_info *info = &adapter->info;
    (void)snprintf(info->name, sizeof info->name, "%s", adapter->properties.deviceName);
    (void)snprintf(info->driver, sizeof info->driver, "%s%s%s", driver->driverName,
                   driver->driverInfo[0] != '\0' ? " " : "", driver->driverInfo);
    info->type = device_type(adapter->properties.deviceType);
    info->vendor_id = adapter->properties.vendorID;
    info->vendor_key = vendor_key(info->vendor_id, driver->driverID);
    info->vulkan_major = VK_API_VERSION_MAJOR(adapter->version);
    info->vulkan_minor = VK_API_VERSION_MINOR(adapter->version);
    info->subgroup_size = adapter->subgroups.subgroupSize;
    memcpy(info->max_workgroup_size, limits->maxComputeWorkGroupSize,
           sizeof info->max_workgroup_size);
    info->max_workgroup_invocations = limits->maxComputeWorkGroupInvocations;
    memcpy(info->max_groups, limits->maxComputeWorkGroupCount, sizeof info->max_groups);
    info->max_shared_memory = limits->maxComputeSharedMemorySize;
    info->max_storage_range = limits->maxStorageBufferRange;
    info->offset_alignment = spvk_max(
        spvk_max(limits->minStorageBufferOffsetAlignment, limits->minUniformBufferOffsetAlignment),
        limits->minTexelBufferOffsetAlignment);
    info->has_timestamps = adapter->timestamp_bits > 0;
}

static void read_properties(const Instance *instance, Adapter *adapter) {
    VkPhysicalDeviceMaintenance3Properties allocation = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDevicePushDescriptorPropertiesKHR push = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR};
    VkPhysicalDeviceMaintenance4PropertiesKHR buffers = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES_KHR,
        .maxBufferSize = UINT64_MAX};
    adapter->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES;
    adapter->subgroups.pNext = &allocation;
    adapter->subgroup_sizes.sType =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT;
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &adapter->subgroups};
    const Extensions *extensions = &adapter->extensions;
    if (adapter->version >= VK_API_VERSION_1_2 ||
        spvk_has_extension(extensions, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) {
        driver.pNext = all.pNext;
        all.pNext = &driver;
    }
    if (adapter->version >= SPVGEN_VULKAN_VERSION(1, 3) ||
        spvk_has_extension(extensions, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) {
        adapter->subgroup_sizes.pNext = all.pNext;
        all.pNext = &adapter->subgroup_sizes;
    }
    if (adapter->version >= SPVGEN_VULKAN_VERSION(1, 3) ||
        spvk_has_extension(extensions, VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) {
        buffers.pNext = all.pNext;
        all.pNext = &buffers;
    }
    if (spvk_has_extension(extensions, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME)) {
        push.pNext = all.pNext;
        all.pNext = &push;
    }
    instance->vkGetPhysicalDeviceProperties2(adapter->handle, &all);
    adapter->subgroups.pNext = NULL;
    adapter->subgroup_sizes.pNext = NULL;
    adapter->max_allocation = allocation.maxMemoryAllocationSize;
    adapter->max_buffer_size = buffers.maxBufferSize;
    adapter->max_push_descriptors = push.maxPushDescriptors;

    VkPhysicalDeviceMemoryProperties2 memory = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
    instance->vkGetPhysicalDeviceMemoryProperties2(adapter->handle, &memory);
    adapter->memory = memory.memoryProperties;
    summarise(adapter, &driver);
}

static bool find_queue(const Instance *instance, const spvgen_vulkan_device *adopt,
                       Adapter *adapter) {
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = MAX_QUEUE_FAMILIES;
    instance->vkGetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, NULL);
    count = count < MAX_QUEUE_FAMILIES ? count : MAX_QUEUE_FAMILIES;
    instance->vkGetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 &&
            (adopt == NULL || adopt->queue_family == i)) {
            adapter->queue_family = i;
            adapter->timestamp_bits = families[i].timestampValidBits;
            return true;
        }
    }
    return false;
}

static bool read_extensions(const Instance *instance, Adapter *adapter, spvgen_error *error) {
    Extensions *all = &adapter->extensions;
    PFN_vkEnumerateDeviceExtensionProperties list = instance->vkEnumerateDeviceExtensionProperties;
    const char *action = "list a device's extensions";
    return spvk_check(list(adapter->handle, NULL, &all->count, NULL), action, error) &&
           (all->items = spvk_calloc(all->count, sizeof *all->items, error)) != NULL &&
           spvk_check(list(adapter->handle, NULL, &all->count, all->items), action, error);
}

// Fails with SPVGEN_ERROR_NO_DEVICE for one that we cannot use. Free the adapter either way.
static bool describe(const Instance *instance, VkPhysicalDevice handle,
                     const spvgen_vulkan_device *adopt, Adapter *adapter, spvgen_error *error) {
    *adapter = (Adapter){.handle = handle};
    instance->vkGetPhysicalDeviceProperties(handle, &adapter->properties);
    uint32_t own = adapter->properties.apiVersion;
    adapter->version = own < instance->version ? own : instance->version;
    const char *name = adapter->properties.deviceName;
    if (adapter->version < VK_API_VERSION_1_1) {
        return FAIL(error, NO_DEVICE, "Vulkan 1.1 is needed, but %s has 1.0", name);
    }
    if (!find_queue(instance, adopt, adapter)) {
        return FAIL(error, NO_DEVICE, "%s has no compute queue%s", name,
                    adopt != NULL ? " in adopt->queue_family" : "");
    }
    if (!read_extensions(instance, adapter, error)) {
        return false;
    }
    read_properties(instance, adapter);
    return true;
}

void spvk_adapter_free(Adapter *adapter) {
    free(adapter->extensions.items);
    adapter->extensions = (Extensions){0};
}

// The usable devices, without their extension lists. Returns memory to free, or NULL.
static Adapter *list_usable(const Instance *instance, size_t *usable, spvgen_error *error) {
    VkPhysicalDevice handles[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    VkResult result = instance->vkEnumeratePhysicalDevices(instance->handle, &count, handles);
    if (result == VK_ERROR_INITIALIZATION_FAILED) { // there are drivers, but no hardware for them
        count = 0;
    } else if (!spvk_check(result, "list the Vulkan devices", error)) {
        return NULL;
    }
    Adapter *adapters = spvk_calloc(count, sizeof *adapters, error);
    *usable = 0;
    for (uint32_t i = 0; adapters != NULL && i < count; i++) {
        Adapter *adapter = &adapters[*usable];
        *usable += describe(instance, handles[i], NULL, adapter, NULL) ? 1 : 0;
        spvk_adapter_free(adapter);
    }
    return adapters;
}

static const Adapter *pick(const Adapter *adapters, size_t count, const char *choice) {
    // A longer number is part of a name, as in "4090".
    if (choice[0] != '\0' && choice[strspn(choice, "0123456789")] == '\0' && strlen(choice) <= 2) {
        size_t index = strtoul(choice, NULL, 10);
        return index < count ? &adapters[index] : NULL;
    }
    const Adapter *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const spvgen_device_info *info = &adapters[i].info;
        if ((spvk_contains_ignoring_case(info->name, choice) ||
             spvk_equal_ignoring_case(info->vendor_key, choice)) &&
            (best == NULL || info->type > best->info.type)) {
            best = &adapters[i];
        }
    }
    return best;
}

static bool fail_to_pick(const Adapter *adapters, size_t count, const char *choice,
                         spvgen_error *error) {
    if (count == 0) {
        return FAIL(error, NO_DEVICE,
                    "no Vulkan 1.1 device was found (on Debian, mesa-vulkan-drivers has one that "
                    "runs on the CPU)");
    }
    Text names = {0};
    for (size_t i = 0; i < count; i++) {
        spvk_append(&names, "%s%zu is %s", i > 0 ? "; " : "", i, adapters[i].info.name);
    }
    spvk_report(error, SPVGEN_ERROR_NO_DEVICE, "no Vulkan device matches '%s' (%s)", choice,
                names.data != NULL ? names.data : "");
    free(names.data);
    return false;
}

bool spvk_adapter_choose(const Instance *instance, const spvgen_device_desc *desc, Adapter *adapter,
                         spvgen_error *error) {
    if (desc->adopt != NULL) {
        return describe(instance, desc->adopt->physical_device, desc->adopt, adapter, error);
    }
    size_t count = 0;
    Adapter *adapters = list_usable(instance, &count, error);
    if (adapters == NULL) {
        return false;
    }
    const char *choice = desc->device != NULL ? desc->device : getenv("SPVGEN_DEVICE");
    choice = choice != NULL ? choice : "";
    const Adapter *picked = pick(adapters, count, choice);
    bool chosen = picked != NULL ? describe(instance, picked->handle, NULL, adapter, error)
                                 : fail_to_pick(adapters, count, choice, error);
    free(adapters);
    return chosen;
}

bool spvgen_list_devices_sized(spvgen_device_info *devices, size_t info_size, size_t capacity,
                               size_t *count, spvgen_error *error) {
    if (!spvk_given(count, "count", error) ||
        (capacity > 0 && !spvk_given(devices, "array of devices", error))) {
        return false;
    }
    *count = 0;
    Instance instance = {0};
    Adapter *adapters = spvk_instance_open(&instance, &(spvgen_device_desc){0}, error)
                            ? list_usable(&instance, count, error)
                            : NULL;
    bool listed = adapters != NULL;
    for (size_t i = 0; listed && i < *count && i < capacity; i++) {
        spvk_write_sized((char *)devices + i * info_size, info_size, &adapters[i].info,
                         sizeof adapters[i].info);
    }
    free(adapters);
    spvk_instance_close(&instance);
    return listed;
}
