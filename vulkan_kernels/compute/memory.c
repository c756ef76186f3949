// Device memory. Vulkan may allow as few as 4,096 allocations, so small resources share blocks.
// Buffers and images never share one, which spares us bufferImageGranularity.
#include "internal.h"

#define BLOCK_SIZE ((VkDeviceSize)16 << 20)
#define LARGEST_SHARED (BLOCK_SIZE / 4)
#define MAPPABLE (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

typedef struct Block {
    struct Block *next;
    VkDeviceMemory memory;
    VkDeviceSize size, free;
    uint32_t type;
    MemoryUse use;
    unsigned char *mapped;
    Allocation *allocations;
} Block;

static bool find_type(const spvgen_device *device, uint32_t allowed, VkMemoryPropertyFlags wanted,
                      uint32_t *type) {
    const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
    for (*type = 0; *type < memory->memoryTypeCount; ++*type) {
        if ((allowed >> *type & 1) != 0 &&
            (memory->memoryTypes[*type].propertyFlags & wanted) == wanted) {
            return true;
        }
    }
    return false;
}

static bool choose_type(const spvgen_device *device, uint32_t allowed, MemoryUse use,
                        uint32_t *type, bool *map) {
    const VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    const VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    if (use == MEMORY_STAGING) {
        *map = true;
        return find_type(device, allowed, MAPPABLE | cached, type) ||
               find_type(device, allowed, MAPPABLE, type);
    }
    *map = use == MEMORY_BUFFER && device->maps_buffers &&
           find_type(device, allowed, local | MAPPABLE, type);
    return *map || find_type(device, allowed, local, type) || find_type(device, allowed, 0, type);
}

static void destroy_block(spvgen_device *device, Block *block) {
    Block **link = &device->blocks;
    while (*link != block) {
        link = &(*link)->next;
    }
    *link = block->next;
    device->vk.vkFreeMemory(device->handle, block->memory, NULL);
    device->stats.memory_allocated -= block->size;
    free(block);
}

static Block *create_block(spvgen_device *device, VkDeviceSize size, uint32_t type, bool map,
                           spvgen_error *error) {
    const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
    VkDeviceSize heap_size = memory->memoryHeaps[memory->memoryTypes[type].heapIndex].size;
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = size,
                                       .memoryTypeIndex = type};
    Block *block = spvk_calloc(1, sizeof *block, error);
    if (block == NULL ||
        !spvk_check(size > heap_size
                        ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                        : device->vk.vkAllocateMemory(device->handle, &info, NULL, &block->memory),
                    "allocate device memory", error)) {
        free(block);
        return NULL;
    }
    block->size = size;
    block->free = size;
    block->type = type;
    block->next = device->blocks;
    device->blocks = block;
    device->stats.memory_allocated += size;
    void *mapped = NULL;
    if (map &&
        !spvk_check(device->vk.vkMapMemory(device->handle, block->memory, 0, size, 0, &mapped),
                    "map device memory", error)) {
        destroy_block(device, block);
        return NULL;
    }
    block->mapped = mapped;
    return block;
}

// Takes the first gap that is large enough.
static bool place(Block *block, const VkMemoryRequirements *needs, Allocation *allocation) {
    VkDeviceSize offset = 0;
    Allocation **link = &block->allocations;
    for (; *link != NULL && offset + needs->size > (*link)->offset; link = &(*link)->next) {
        offset = ((*link)->offset + (*link)->size + needs->alignment - 1) & ~(needs->alignment - 1);
    }
    if (offset + needs->size > block->size) {
        return false;
    }
    *allocation = (Allocation){.block = block,
                               .next = *link,
                               .memory = block->memory,
                               .offset = offset,
                               .size = needs->size,
                               .mapped = block->mapped != NULL ? block->mapped + offset : NULL};
    *link = allocation;
    block->free -= needs->size;
    return true;
}

bool spvk_allocate(spvgen_device *device, const VkMemoryRequirements *needs, MemoryUse use,
                   Allocation *allocation, spvgen_error *error) {
    uint32_t type = 0;
    bool map = false;
    if (!choose_type(device, needs->memoryTypeBits, use, &type, &map)) {
        return FAIL(error, UNSUPPORTED, "the device has no suitable type of memory");
    }
    for (Block *block = device->blocks; block != NULL; block = block->next) {
        if (block->type == type && block->use == use && block->free >= needs->size &&
            place(block, needs, allocation)) {
            return true;
        }
    }
    bool alone = needs->size > LARGEST_SHARED || use == MEMORY_STAGING;
    Block *block = create_block(device, alone ? needs->size : BLOCK_SIZE, type, map, error);
    if (block == NULL) {
        return false;
    }
    block->use = use;
    return place(block, needs, allocation);
}

void spvk_deallocate(spvgen_device *device, Allocation *allocation) {
    Block *block = allocation->block;
    if (block == NULL) {
        return;
    }
    Allocation **link = &block->allocations;
    while (*link != allocation) {
        link = &(*link)->next;
    }
    *link = allocation->next;
    block->free += allocation->size;
    if (block->allocations == NULL) {
        destroy_block(device, block);
    }
}

void *spvk_resource_create(spvgen_device *device, size_t size,
                           void (*destroy_handles)(Resource *resource), spvgen_error *error) {
    Resource *resource = spvk_calloc(1, size, error);
    if (resource == NULL) {
        return NULL;
    }
    *resource = (Resource){.device = device,
                           .next = device->resources,
                           .references = 1,
                           .destroy_handles = destroy_handles};
    if (resource->next != NULL) {
        resource->next->previous = resource;
    }
    device->resources = resource;
    return resource;
}

void spvk_resource_release(Resource *resource) {
    if (--resource->references > 0) {
        return;
    }
    spvgen_device *device = resource->device;
    if (resource->destroy_handles != NULL) {
        resource->destroy_handles(resource);
    }
    spvk_deallocate(device, &resource->allocation);
    *(resource->previous != NULL ? &resource->previous->next : &device->resources) = resource->next;
    if (resource->next != NULL) {
        resource->next->previous = resource->previous;
    }
    free(resource);
}
