// Device memory. Vulkan may allow as few as 4,096 allocations, so small resources share blocks.
// Buffers and images never share one, which spares us bufferImageGranularity.
//
// A block is a list of segments in the order of their offsets. The free ones are also listed by
// size, so that taking and returning a segment cost the same however many there are.
#include "internal.h"

#define BLOCK_SIZE ((VkDeviceSize)16 << 20)
#define LARGEST_SHARED (BLOCK_SIZE / 4)

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    VISIBLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
    COHERENT = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

// What the resources of one block have in common.
typedef struct BlockKind {
    MemoryUse use;
    uint32_t type;
    bool mapped;
    bool needs_flushing; // mapped, but not coherent
} BlockKind;

typedef struct Block {
    BlockKind kind;
    VkDeviceMemory memory;
    VkDeviceSize size;
    unsigned char *mapped;
} Block;

typedef struct Segment {
    Block *block;
    VkDeviceSize offset, size;
    struct Segment *before, *after; // its neighbours in the block
    struct Segment **free_link;     // what points to it in a list of free ones; NULL when in use
    struct Segment *next_free;
} Segment;

static bool choose_kind(const spvgen_device *device, uint32_t allowed_types, BlockKind *kind) {
    // Best first. Reading memory that the host does not cache is many times slower.
    static const uint32_t for_host[] = {VISIBLE | CACHED | COHERENT, VISIBLE | CACHED,
                                        VISIBLE | COHERENT};
    static const uint32_t for_device[] = {LOCAL | VISIBLE | CACHED | COHERENT,
                                          LOCAL | VISIBLE | CACHED, LOCAL | VISIBLE | COHERENT,
                                          LOCAL, 0};
    bool on_host = kind->use == MEMORY_HOST || kind->use == MEMORY_STAGING;
    bool may_map = on_host || (kind->use == MEMORY_BUFFER && device->maps_buffers);
    const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
    for (size_t i = 0; i < (on_host ? COUNT_OF(for_host) : COUNT_OF(for_device)); i++) {
        uint32_t wanted = on_host ? for_host[i] : for_device[i];
        kind->mapped = (wanted & VISIBLE) != 0;
        for (kind->type = 0; kind->type < memory->memoryTypeCount; kind->type++) {
            uint32_t flags = memory->memoryTypes[kind->type].propertyFlags;
            if ((allowed_types >> kind->type & 1) != 0 && (flags & wanted) == wanted &&
                (may_map || !kind->mapped)) {
                kind->needs_flushing = kind->mapped && (flags & COHERENT) == 0;
                return true;
            }
        }
    }
    return false;
}

// Free segments

static size_t size_class(VkDeviceSize size) {
    size_t log2 = 0;
    while (log2 + 1 < SIZE_CLASS_COUNT && size >> (log2 + 1) != 0) {
        log2++;
    }
    return log2;
}

static void list_as_free(spvgen_device *device, Segment *segment) {
    Segment **head = &device->free_segments[segment->block->kind.use][size_class(segment->size)];
    segment->free_link = head;
    segment->next_free = *head;
    if (*head != NULL) {
        (*head)->free_link = &segment->next_free;
    }
    *head = segment;
}

static void unlist(Segment *segment) {
    *segment->free_link = segment->next_free;
    if (segment->next_free != NULL) {
        segment->next_free->free_link = segment->free_link;
    }
    segment->free_link = NULL;
}

static Segment *take_free(spvgen_device *device, BlockKind kind, VkDeviceSize size,
                          VkDeviceSize alignment) {
    enum { TRIES_IN_A_CLASS = 16 }; // a long list of near misses must not slow every search
    for (size_t class = size_class(size); class < SIZE_CLASS_COUNT; class ++) {
        Segment *segment = device->free_segments[kind.use][class];
        for (int i = 0; segment != NULL && i < TRIES_IN_A_CLASS; i++) {
            if (segment->block->kind.type == kind.type &&
                segment->block->kind.mapped == kind.mapped &&
                spvk_round_up(segment->offset, alignment) + size <=
                    segment->offset + segment->size) {
                unlist(segment);
                return segment;
            }
            segment = segment->next_free;
        }
    }
    return NULL;
}

// Frees what lies past `end`. If the host has no memory for that, the segment just stays longer.
static void trim(spvgen_device *device, Segment *segment, VkDeviceSize end) {
    VkDeviceSize spare = segment->offset + segment->size - end;
    Segment *rest = spare > 0 ? malloc(sizeof *rest) : NULL;
    if (rest == NULL) {
        return;
    }
    *rest = (Segment){segment->block, end, spare, .before = segment, .after = segment->after};
    if (rest->after != NULL) {
        rest->after->before = rest;
    }
    segment->after = rest;
    segment->size -= spare;
    list_as_free(device, rest);
}

static void absorb_next(Segment *segment) {
    Segment *next = segment->after;
    segment->size += next->size;
    segment->after = next->after;
    if (next->after != NULL) {
        next->after->before = segment;
    }
    free(next);
}

// Blocks

static void destroy_block(spvgen_device *device, Segment *whole) {
    device->vk.vkFreeMemory(device->handle, whole->block->memory, NULL);
    device->stats.memory_allocated -= whole->block->size;
    free(whole->block);
    free(whole);
}

// Returns the new block's one segment, in use.
static Segment *create_block(spvgen_device *device, BlockKind kind, VkDeviceSize size,
                             spvgen_error *error) {
    const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
    VkDeviceSize heap_size = memory->memoryHeaps[memory->memoryTypes[kind.type].heapIndex].size;
    const VkMemoryAllocateFlagsInfo addressable = {.sType =
                                                       VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                   .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = device->has_addresses && kind.use != MEMORY_IMAGE ? &addressable : NULL,
        .allocationSize = size,
        .memoryTypeIndex = kind.type};
    Block *block = spvk_calloc(1, sizeof *block, error);
    Segment *whole = spvk_calloc(1, sizeof *whole, error);
    if (block == NULL || whole == NULL ||
        !spvk_check(size > heap_size
                        ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                        : device->vk.vkAllocateMemory(device->handle, &info, NULL, &block->memory),
                    "allocate device memory", error)) {
        free(block);
        free(whole);
        return NULL;
    }
    block->kind = kind;
    block->size = size;
    *whole = (Segment){.block = block, .size = size};
    device->stats.memory_allocated += size;
    void *mapped = NULL;
    if (kind.mapped && !spvk_check(device->vk.vkMapMemory(device->handle, block->memory, 0,
                                                          VK_WHOLE_SIZE, 0, &mapped),
                                   "map device memory", error)) {
        destroy_block(device, whole);
        return NULL;
    }
    block->mapped = mapped;
    return whole;
}

bool spvk_allocate(spvgen_device *device, const VkMemoryRequirements *needs, MemoryUse use,
                   Allocation *allocation, spvgen_error *error) {
    BlockKind kind = {.use = use};
    if (!choose_kind(device, needs->memoryTypeBits, &kind)) {
        return FAIL(error, UNSUPPORTED, "the device has no suitable type of memory");
    }
    // Flushing works on whole atoms, which two resources must therefore never share.
    VkDeviceSize atom =
        kind.needs_flushing ? device->adapter.properties.limits.nonCoherentAtomSize : 1;
    VkDeviceSize alignment = spvk_max(needs->alignment, atom);
    bool alone = needs->size > LARGEST_SHARED || use == MEMORY_STAGING;
    VkDeviceSize size = alone ? needs->size : spvk_round_up(needs->size, alignment);
    Segment *segment = alone ? NULL : take_free(device, kind, size, alignment);
    if (segment == NULL) {
        segment = create_block(device, kind, alone ? size : BLOCK_SIZE, error);
    }
    if (segment == NULL) {
        return false;
    }
    VkDeviceSize offset = spvk_round_up(segment->offset, alignment);
    trim(device, segment, offset + size);
    const Block *block = segment->block;
    *allocation = (Allocation){segment, block->memory, offset,
                               block->mapped != NULL ? block->mapped + offset : NULL};
    return true;
}

static void deallocate(spvgen_device *device, Segment *segment) {
    if (segment->after != NULL && segment->after->free_link != NULL) {
        unlist(segment->after);
        absorb_next(segment);
    }
    if (segment->before != NULL && segment->before->free_link != NULL) {
        segment = segment->before;
        unlist(segment);
        absorb_next(segment);
    }
    if (segment->size == segment->block->size) {
        destroy_block(device, segment);
    } else {
        list_as_free(device, segment);
    }
}

// The host's view of mapped memory

// vkFlushMappedMemoryRanges and vkInvalidateMappedMemoryRanges have the same type.
static bool synchronise(const Resource *resource, PFN_vkFlushMappedMemoryRanges call,
                        VkDeviceSize offset, VkDeviceSize size, spvgen_error *error) {
    const Allocation *allocation = &resource->allocation;
    const Block *block = allocation->segment->block;
    if (!block->kind.needs_flushing || size == 0) {
        return true;
    }
    VkDeviceSize atom = resource->device->adapter.properties.limits.nonCoherentAtomSize;
    VkDeviceSize start = (allocation->offset + offset) / atom * atom;
    VkDeviceSize end = spvk_round_up(allocation->offset + offset + size, atom);
    const VkMappedMemoryRange range = {.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
                                       .memory = block->memory,
                                       .offset = start,
                                       .size = (end < block->size ? end : block->size) - start};
    return spvk_check(call(resource->device->handle, 1, &range), "synchronise mapped memory",
                      error);
}

bool spvk_show_to_host(const Resource *resource, VkDeviceSize offset, VkDeviceSize size,
                       spvgen_error *error) {
    return synchronise(resource, resource->device->vk.vkInvalidateMappedMemoryRanges, offset, size,
                       error);
}

bool spvk_show_to_device(const Resource *resource, VkDeviceSize offset, VkDeviceSize size,
                         spvgen_error *error) {
    return synchronise(resource, resource->device->vk.vkFlushMappedMemoryRanges, offset, size,
                       error);
}

bool spvk_copy_from_memory(const Resource *resource, VkDeviceSize offset, void *data, size_t size,
                           spvgen_error *error) {
    if (!spvk_show_to_host(resource, offset, size, error)) {
        return false;
    }
    memcpy(data, resource->allocation.mapped + offset, size);
    return true;
}

bool spvk_copy_to_memory(const Resource *resource, VkDeviceSize offset, const void *data,
                         size_t size, spvgen_error *error) {
    // The first and last atoms are written back whole, so the host must hold their current content.
    if (!spvk_show_to_host(resource, offset, size, error)) {
        return false;
    }
    memcpy(resource->allocation.mapped + offset, data, size);
    return spvk_show_to_device(resource, offset, size, error);
}

// Resources

void *spvk_resource_create(spvgen_device *device, size_t size,
                           void (*destroy_handles)(Resource *resource), spvgen_error *error) {
    Resource *resource = spvk_calloc(1, size, error);
    if (resource == NULL) {
        return NULL;
    }
    *resource = (Resource){.device = device,
                           .next = device->resources,
                           .references = 1,
                           .identity = (uintptr_t)resource,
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
    resource->destroy_handles(resource);
    if (resource->allocation.segment != NULL) {
        deallocate(device, resource->allocation.segment);
    }
    *(resource->previous != NULL ? &resource->previous->next : &device->resources) = resource->next;
    if (resource->next != NULL) {
        resource->next->previous = resource->previous;
    }
    free(resource);
}
