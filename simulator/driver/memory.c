// Memory, buffers and their addresses.
#include "driver.h"

#include <inttypes.h>

// The host's stores cannot be seen. So memory that it can map starts as this word, and a word that
// differs when a command comes to use it has been written. As a float or two halves it is tiny.
static const uint32_t untouched = 0x8597838D;

// A dangling address stays a bad one until this many more were given out.
enum { ADDRESSES_BEFORE_REUSE = 4096 };

static VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDeviceMemory *result) {
    const VkDeviceSize size = (info->allocationSize + 3) / 4 * 4;
    SimMemory *bytes = info->allocationSize <= SIM_MAX_BUFFER_SIZE ? sim_memory_create(size) : NULL;
    VkDeviceMemory memory = bytes != NULL ? calloc(1, sizeof *memory) : NULL;
    if (memory == NULL) {
        sim_memory_destroy(bytes);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    uint32_t *words = sim_memory_data(bytes);
    for (size_t i = 0; info->memoryTypeIndex == MEMORY_TYPE_HOST && i < size / 4; i++) {
        words[i] = untouched;
    }
    pthread_mutex_lock(&device->lock);
    *memory = (struct VkDeviceMemory_T){.next = device->memories, .bytes = bytes, .size = size};
    *result = device->memories = memory;
    pthread_mutex_unlock(&device->lock);
    return VK_SUCCESS;
}

static void free_memory(VkDevice device, VkDeviceMemory memory,
                        const VkAllocationCallbacks *allocator) {
    if (memory != NULL) {
        pthread_mutex_lock(&device->lock);
        sim_memory_destroy(memory->bytes);
        memory->bytes = NULL;
        pthread_mutex_unlock(&device->lock);
    }
}

void free_memories(VkDevice device) {
    for (VkDeviceMemory memory = device->memories, next = NULL; memory != NULL; memory = next) {
        next = memory->next;
        sim_memory_destroy(memory->bytes);
        free(memory);
    }
    free(device->addressable);
}

static VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                           VkDeviceSize size, VkMemoryMapFlags flags, void **data) {
    pthread_mutex_lock(&device->lock);
    memory->was_mapped = true;
    pthread_mutex_unlock(&device->lock);
    *data = (char *)sim_memory_data(memory->bytes) + offset;
    return VK_SUCCESS;
}

static void unmap_memory(VkDevice device, VkDeviceMemory memory) {
}

// All mapped memory is coherent.
static VkResult synchronise_ranges(VkDevice device, uint32_t count,
                                   const VkMappedMemoryRange *ranges) {
    return VK_SUCCESS;
}

static void get_commitment(VkDevice device, VkDeviceMemory memory, VkDeviceSize *bytes) {
    *bytes = memory->size;
}

static void mark_host_writes(Range range) {
    SimMemory *bytes = range.memory->bytes;
    const uint32_t *words = sim_memory_data(bytes);
    const size_t end = (range.offset + range.size + 3) / 4;
    const bool ends_within_word = (range.offset + range.size) % 4 != 0;
    for (size_t at = range.offset / 4; at < end; at++) {
        const size_t start = at;
        // The last byte or two of a range could well equal the pattern's by chance.
        while (at < end && (words[at] != untouched || (ends_within_word && at == end - 1))) {
            at++;
        }
        if (at > start) {
            sim_memory_mark(bytes, start * 4, (at - start) * 4, true);
        }
    }
}

SimBuffer reach(Range range) {
    if (range.memory == NULL || range.memory->bytes == NULL || range.offset > range.memory->size ||
        range.size > range.memory->size - range.offset) {
        return (SimBuffer){0};
    }
    if (range.memory->was_mapped) {
        mark_host_writes(range);
    }
    return (SimBuffer){range.memory->bytes, range.offset, range.size};
}

VkMemoryRequirements memory_needs(VkDeviceSize size) {
    enum { ALIGNMENT = 16 };
    return (VkMemoryRequirements){(size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, ALIGNMENT,
                                  (1 << MEMORY_TYPE_COUNT) - 1};
}

void answer_needs(VkMemoryRequirements2 *answer, VkDeviceSize size) {
    answer->memoryRequirements = memory_needs(size);
    VkMemoryDedicatedRequirements *dedicated =
        (void *)find_in_chain(answer->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS);
    if (dedicated != NULL) {
        dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
    }
}

// Buffers

static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkBuffer *buffer) {
    if (info->size > SIM_MAX_BUFFER_SIZE) {
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    *buffer = duplicate(&(struct VkBuffer_T){.range.size = info->size}, sizeof **buffer);
    return created(*buffer);
}

static void destroy_buffer(VkDevice device, VkBuffer buffer,
                           const VkAllocationCallbacks *allocator) {
    if (buffer != NULL && buffer->address != 0) {
        pthread_mutex_lock(&device->lock);
        device->addressable[buffer->address / sim_address(0) - 1] = (Range){0};
        pthread_mutex_unlock(&device->lock);
    }
    free(buffer);
}

static void get_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
    *needs = memory_needs(buffer->range.size);
}

static void get_needs2(VkDevice device, const VkBufferMemoryRequirementsInfo2 *info,
                       VkMemoryRequirements2 *answer) {
    answer_needs(answer, info->buffer->range.size);
}

static void get_needs_early(VkDevice device, const VkDeviceBufferMemoryRequirements *info,
                            VkMemoryRequirements2 *answer) {
    answer_needs(answer, info->pCreateInfo->size);
}

static VkResult bind_buffer(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize offset) {
    buffer->range.memory = memory;
    buffer->range.offset = offset;
    return VK_SUCCESS;
}

static VkResult bind_buffers(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo *infos) {
    for (uint32_t i = 0; i < count; i++) {
        (void)bind_buffer(device, infos[i].buffer, infos[i].memory, infos[i].memoryOffset);
    }
    return VK_SUCCESS;
}

Range buffer_range(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    const Range whole = buffer != NULL ? buffer->range : (Range){0};
    size = size == VK_WHOLE_SIZE && offset <= whole.size ? whole.size - offset : size;
    if (offset > whole.size || size > whole.size - offset) {
        report_error(NULL, NULL,
                     "the program names %" PRIu64 " bytes at offset %" PRIu64
                     " of a buffer of %" PRIu64,
                     size, offset, whole.size);
        return (Range){0};
    }
    return (Range){whole.memory, whole.offset + offset, size};
}

// A free place in the table of addresses, or SIZE_MAX.
static size_t take_address(VkDevice device) {
    const size_t count = device->addressable_count;
    for (; device->next_address < count; device->next_address++) {
        if (device->addressable[device->next_address].size == 0) {
            return device->next_address++;
        }
    }
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        used += device->addressable[i].size != 0;
    }
    const size_t wanted = 2 * used + ADDRESSES_BEFORE_REUSE;
    const size_t larger = count > 0 ? 2 * count : 16;
    Range *table = count < wanted && larger <= SIM_MAX_ADDRESSABLE
                       ? realloc(device->addressable, larger * sizeof *table)
                       : NULL;
    if (table != NULL) {
        memset(table + count, 0, (larger - count) * sizeof *table);
        device->addressable = table;
        device->addressable_count = larger;
        return device->next_address++;
    }
    for (size_t i = 0; i < count; i++) {
        if (device->addressable[i].size == 0) {
            device->next_address = i + 1;
            return i;
        }
    }
    return SIZE_MAX;
}

static VkDeviceAddress get_address(VkDevice device, const VkBufferDeviceAddressInfo *info) {
    VkBuffer buffer = info->buffer;
    pthread_mutex_lock(&device->lock);
    if (buffer->address == 0) {
        const size_t index = take_address(device);
        if (index != SIZE_MAX) {
            device->addressable[index] = buffer->range;
            buffer->address = sim_address((uint32_t)index);
        } else {
            report_error(NULL, NULL, "the simulator has addresses for only %d buffers at a time",
                         SIM_MAX_ADDRESSABLE);
        }
    }
    const VkDeviceAddress address = buffer->address;
    pthread_mutex_unlock(&device->lock);
    return address;
}

const Entry memory_entries[] = {
    ENTRY(AllocateMemory, allocate_memory),
    ENTRY(BindBufferMemory, bind_buffer),
    ENTRY(BindBufferMemory2, bind_buffers),
    ENTRY(CreateBuffer, create_buffer),
    ENTRY(DestroyBuffer, destroy_buffer),
    ENTRY(FlushMappedMemoryRanges, synchronise_ranges),
    ENTRY(FreeMemory, free_memory),
    ENTRY(GetBufferDeviceAddress, get_address),
    ENTRY(GetBufferMemoryRequirements, get_needs),
    ENTRY(GetBufferMemoryRequirements2, get_needs2),
    ENTRY(GetDeviceBufferMemoryRequirements, get_needs_early),
    ENTRY(GetDeviceMemoryCommitment, get_commitment),
    ENTRY(InvalidateMappedMemoryRanges, synchronise_ranges),
    ENTRY(MapMemory, map_memory),
    ENTRY(UnmapMemory, unmap_memory),
    {0},
};
