// Instances and devices.
#include "driver.h"

#include <time.h>

enum { DEFAULT_SUBGROUP_SIZE = 32 };

struct VkInstance_T {
    VK_LOADER_DATA loader;
    struct VkPhysicalDevice_T adapter;
};

static VkResult get_version(uint32_t *version) {
    *version = VK_API_VERSION_1_3;
    return VK_SUCCESS;
}

static VkResult list_extensions(const char *layer, uint32_t *count, VkExtensionProperties *list) {
    static const VkExtensionProperties all[] = {{"VK_KHR_get_physical_device_properties2", 2}};
    return layer != NULL ? VK_ERROR_LAYER_NOT_PRESENT
                         : enumerate(all, COUNT_OF(all), sizeof *all, count, list);
}

static uint32_t offered_subgroup_size(uint32_t wanted, uint32_t otherwise) {
    const bool is_offered = wanted >= SIM_MIN_SUBGROUP_SIZE && wanted <= SIM_MAX_SUBGROUP_SIZE &&
                            (wanted & (wanted - 1)) == 0;
    return is_offered ? wanted : otherwise;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *instance) {
    struct VkPhysicalDevice_T adapter = {
        {ICD_LOADER_MAGIC}, DEFAULT_SUBGROUP_SIZE, SIM_MIN_SUBGROUP_SIZE, SIM_MAX_SUBGROUP_SIZE};
    const DeviceProfile *profile = presented();
    if (profile != NULL) {
        adapter.subgroup_size = offered_subgroup_size(profile->subgroupSize, adapter.subgroup_size);
        adapter.min_subgroup_size =
            offered_subgroup_size(profile->minSubgroupSize, adapter.subgroup_size);
        adapter.max_subgroup_size =
            offered_subgroup_size(profile->maxSubgroupSize, adapter.subgroup_size);
    }
    const char *chosen = getenv(SIM_SUBGROUP_VARIABLE);
    if (chosen != NULL && chosen[0] != '\0') {
        const unsigned long size = strtoul(chosen, NULL, 10);
        if (size < SIM_MIN_SUBGROUP_SIZE || size > SIM_MAX_SUBGROUP_SIZE || size & (size - 1)) {
            report_error(NULL, NULL, "the simulator has no subgroups of size %s", chosen);
            return VK_ERROR_INITIALIZATION_FAILED;
        }
        adapter.subgroup_size = adapter.min_subgroup_size = adapter.max_subgroup_size =
            (uint32_t)size;
    }
    *instance = duplicate(&(struct VkInstance_T){{ICD_LOADER_MAGIC}, adapter}, sizeof **instance);
    return created(*instance);
}

static void destroy_instance(VkInstance instance, const VkAllocationCallbacks *allocator) {
    free(instance);
}

static VkResult list_adapters(VkInstance instance, uint32_t *count, VkPhysicalDevice *list) {
    return enumerate(&(VkPhysicalDevice){&instance->adapter}, 1, sizeof(VkPhysicalDevice), count,
                     list);
}

static VkResult list_groups(VkInstance instance, uint32_t *count,
                            VkPhysicalDeviceGroupProperties *list) {
    if (list != NULL && *count > 0) {
        list->physicalDeviceCount = 1;
        list->subsetAllocation = VK_FALSE;
    }
    return list_adapters(instance, count, list != NULL ? list->physicalDevices : NULL);
}

// Whether the first member of that structure of features is set.
static bool enables(const VkDeviceCreateInfo *info, VkStructureType type) {
    const VkBaseInStructure *link = find_in_chain(info->pNext, type);
    return link != NULL && *(const VkBool32 *)(link + 1);
}

static void read_robustness(VkDevice device, const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceRobustness2FeaturesEXT *strict =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
    const bool plain_buffers =
        (info->pEnabledFeatures != NULL && info->pEnabledFeatures->robustBufferAccess) ||
        enables(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    const bool plain_images =
        enables(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES) ||
        enables(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES);
    device->buffers = strict != NULL && strict->robustBufferAccess2 ? ROBUSTNESS_STRICT
                      : plain_buffers                               ? ROBUSTNESS_PLAIN
                                                                    : ROBUSTNESS_NONE;
    device->images = strict != NULL && strict->robustImageAccess2 ? ROBUSTNESS_STRICT
                     : plain_images                               ? ROBUSTNESS_PLAIN
                                                                  : ROBUSTNESS_NONE;
}

static VkResult create_device(VkPhysicalDevice adapter, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *result) {
    if (!has_features(info)) {
        return VK_ERROR_FEATURE_NOT_PRESENT;
    }
    VkDevice device = *result = calloc(1, sizeof *device);
    if (device == NULL) {
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    set_loader_magic_value(device);
    device->subgroup_size = adapter->subgroup_size;
    read_robustness(device, info);
    for (size_t i = 0; i < QUEUE_COUNT; i++) {
        device->queues[i] = (struct VkQueue_T){.loader = {ICD_LOADER_MAGIC}, .device = device};
    }
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&device->progressed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&device->lock, NULL);
    return VK_SUCCESS;
}

static void destroy_device(VkDevice device, const VkAllocationCallbacks *allocator) {
    if (device != NULL) {
        free_submissions(device);
        free_memories(device);
        pthread_cond_destroy(&device->progressed);
        pthread_mutex_destroy(&device->lock);
        free(device);
    }
}

static void get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) {
    *queue = index < QUEUE_COUNT ? &device->queues[index] : NULL;
}

static void get_queue2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *queue) {
    get_queue(device, info->queueFamilyIndex, info->queueIndex, queue);
}

static void get_peer_features(VkDevice device, uint32_t heap, uint32_t local, uint32_t remote,
                              VkPeerMemoryFeatureFlags *features) {
    *features = 0;
}

// Private data: a number that the program attaches to any object

typedef struct Attached {
    struct Attached *next;
    VkObjectType type;
    uint64_t object, data;
} Attached;

struct VkPrivateDataSlot_T {
    Attached *buckets[1021];
};

static Attached **find_attached(VkPrivateDataSlot slot, VkObjectType type, uint64_t object) {
    Attached **link = &slot->buckets[object % COUNT_OF(slot->buckets)];
    while (*link != NULL && ((*link)->object != object || (*link)->type != type)) {
        link = &(*link)->next;
    }
    return link;
}

static VkResult create_slot(VkDevice device, const VkPrivateDataSlotCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkPrivateDataSlot *slot) {
    return created(*slot = calloc(1, sizeof **slot));
}

static void destroy_slot(VkDevice device, VkPrivateDataSlot slot,
                         const VkAllocationCallbacks *allocator) {
    for (size_t i = 0; slot != NULL && i < COUNT_OF(slot->buckets); i++) {
        for (Attached *at = slot->buckets[i], *next = NULL; at != NULL; at = next) {
            next = at->next;
            free(at);
        }
    }
    free(slot);
}

static VkResult set_private_data(VkDevice device, VkObjectType type, uint64_t object,
                                 VkPrivateDataSlot slot, uint64_t data) {
    pthread_mutex_lock(&device->lock);
    Attached **link = find_attached(slot, type, object);
    if (*link == NULL) {
        *link = duplicate(&(Attached){NULL, type, object, data}, sizeof **link);
    } else {
        (*link)->data = data;
    }
    const VkResult result = created(*link);
    pthread_mutex_unlock(&device->lock);
    return result;
}

static void get_private_data(VkDevice device, VkObjectType type, uint64_t object,
                             VkPrivateDataSlot slot, uint64_t *data) {
    pthread_mutex_lock(&device->lock);
    const Attached *found = *find_attached(slot, type, object);
    *data = found != NULL ? found->data : 0;
    pthread_mutex_unlock(&device->lock);
}

const Entry instance_entries[] = {
    ENTRY(CreateDevice, create_device),
    ENTRY(CreateInstance, create_instance),
    ENTRY(DestroyInstance, destroy_instance),
    ENTRY(EnumerateInstanceExtensionProperties, list_extensions),
    ENTRY(EnumerateInstanceVersion, get_version),
    ENTRY(EnumeratePhysicalDeviceGroups, list_groups),
    ENTRY(EnumeratePhysicalDevices, list_adapters),
    {0},
};

const Entry device_entries[] = {
    ENTRY(CreatePrivateDataSlot, create_slot),
    ENTRY(DestroyDevice, destroy_device),
    ENTRY(DestroyPrivateDataSlot, destroy_slot),
    ENTRY(GetDeviceGroupPeerMemoryFeatures, get_peer_features),
    ENTRY(GetDeviceQueue, get_queue),
    ENTRY(GetDeviceQueue2, get_queue2),
    ENTRY(GetPrivateData, get_private_data),
    ENTRY(SetPrivateData, set_private_data),
    {0},
};
