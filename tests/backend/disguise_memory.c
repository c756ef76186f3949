// The types of memory of Disguise.memory_types, all made from one real type that is coherent.
#include "disguise.h"

#include <volk.h>

#include <stdlib.h>
#include <string.h>

// For memory that is not coherent, the host gets a copy, which stands for its cache.
typedef struct Memory {
    VkDeviceMemory handle;
    VkDeviceSize size;
    char *real, *cache;
} Memory;

static Memory memories[64];

static Memory *find(VkDeviceMemory handle) {
    for (size_t i = 0; i < sizeof memories / sizeof *memories; i++) {
        if (memories[i].handle == handle) {
            return &memories[i];
        }
    }
    abort();
}

static VKAPI_ATTR void VKAPI_CALL buffer_needs(VkDevice device, VkBuffer buffer,
                                               VkMemoryRequirements *needs) {
    vkGetBufferMemoryRequirements(device, buffer, needs);
    needs->memoryTypeBits = UINT32_MAX;
}

static VKAPI_ATTR VkResult VKAPI_CALL allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                                               const VkAllocationCallbacks *allocator,
                                               VkDeviceMemory *out) {
    VkMemoryAllocateInfo real = *info;
    real.memoryTypeIndex = 0; // lavapipe's only one
    disguise.memory_type = info->memoryTypeIndex;
    VkResult result = vkAllocateMemory(device, &real, allocator, out);
    bool coherent =
        (disguise.memory_types[info->memoryTypeIndex] & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
    *find(VK_NULL_HANDLE) = (Memory){*out, info->allocationSize, NULL,
                                     coherent ? NULL : calloc(info->allocationSize, 1)};
    return result;
}

static VKAPI_ATTR void VKAPI_CALL release(VkDevice device, VkDeviceMemory handle,
                                          const VkAllocationCallbacks *allocator) {
    Memory *memory = find(handle);
    free(memory->cache);
    *memory = (Memory){0};
    vkFreeMemory(device, handle, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL map(VkDevice device, VkDeviceMemory handle,
                                          VkDeviceSize offset, VkDeviceSize size, VkFlags flags,
                                          void **out) {
    VkResult result = vkMapMemory(device, handle, offset, size, flags, out);
    Memory *memory = find(handle);
    memory->real = *out;
    *out = memory->cache != NULL ? memory->cache : memory->real;
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL flush(VkDevice device, uint32_t count,
                                            const VkMappedMemoryRange *range) {
    const Memory *memory = find(range->memory);
    memcpy(memory->real + range->offset, memory->cache + range->offset, range->size);
    return vkFlushMappedMemoryRanges(device, count, range);
}

static VKAPI_ATTR VkResult VKAPI_CALL invalidate(VkDevice device, uint32_t count,
                                                 const VkMappedMemoryRange *range) {
    const Memory *memory = find(range->memory);
    memcpy(memory->cache + range->offset, memory->real + range->offset, range->size);
    return vkInvalidateMappedMemoryRanges(device, count, range);
}

spvgen_vulkan_function disguised_memory_function(const char *name) {
    static const struct {
        const char *name;
        spvgen_vulkan_function function;
    } rows[] = {
        {"vkGetBufferMemoryRequirements", (spvgen_vulkan_function)buffer_needs},
        {"vkAllocateMemory", (spvgen_vulkan_function)allocate},
        {"vkFreeMemory", (spvgen_vulkan_function)release},
        {"vkMapMemory", (spvgen_vulkan_function)map},
        {"vkFlushMappedMemoryRanges", (spvgen_vulkan_function)flush},
        {"vkInvalidateMappedMemoryRanges", (spvgen_vulkan_function)invalidate},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (strcmp(rows[i].name, name) == 0) {
            return rows[i].function;
        }
    }
    return NULL;
}
