#include "internal.h"

#define EVERY_USAGE                                                                        \
    (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |             \
     VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | \
     VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |              \
     VK_BUFFER_USAGE_TRANSFER_DST_BIT)

static void end_mapping(spvgen_buffer *buffer) {
    if (buffer->mapping.access == SPVGEN_ACCESS_NONE) {
        return;
    }
    spvgen_buffer **link = &buffer->resource.device->mapped_buffers;
    while (*link != buffer) {
        link = &(*link)->mapping.next;
    }
    *link = buffer->mapping.next;
    free(buffer->mapping.copy);
    buffer->mapping = (Mapping){0};
}

static void destroy_handles(Resource *resource) {
    const spvgen_device *device = resource->device;
    spvgen_buffer *buffer = (spvgen_buffer *)resource;
    end_mapping(buffer);
    if (!buffer->adopted) {
        for (size_t i = 0; i < COUNT_OF(buffer->texel_aliases); i++) {
            device->vk.vkDestroyBuffer(device->handle, buffer->texel_aliases[i], NULL);
        }
        device->vk.vkDestroyBuffer(device->handle, buffer->handle, NULL);
    }
}

static bool create_handles(spvgen_buffer *buffer, MemoryUse use, spvgen_error *error) {
    spvgen_device *device = buffer->resource.device;
    Allocation *allocation = &buffer->resource.allocation;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = buffer->size,
                                     .usage = buffer->usage};
    VkBuffer handle = VK_NULL_HANDLE;
    if (!spvk_check(device->vk.vkCreateBuffer(device->handle, &info, NULL, &handle),
                    "create a buffer", error)) {
        return false;
    }
    buffer->handle = handle;
    buffer->resource.identity = (uint64_t)handle;
    VkMemoryRequirements needs;
    device->vk.vkGetBufferMemoryRequirements(device->handle, handle, &needs);
    // A buffer_reference is aligned to 16 bytes unless the shader says otherwise.
    needs.alignment = spvk_max(needs.alignment, 16);
    return spvk_allocate(device, &needs, use, allocation, error) &&
           spvk_check(device->vk.vkBindBufferMemory(device->handle, handle, allocation->memory,
                                                    allocation->offset),
                      "bind a buffer's memory", error);
}

static spvgen_buffer *create(spvgen_device *device, VkDeviceSize size, MemoryUse use,
                             spvgen_error *error) {
    spvgen_buffer *buffer = spvk_resource_create(device, sizeof *buffer, destroy_handles, error);
    if (buffer == NULL) {
        return NULL;
    }
    buffer->size = size;
    buffer->usage =
        EVERY_USAGE | (device->has_addresses ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0);
    if (!create_handles(buffer, use, error)) {
        spvgen_buffer_destroy(buffer);
        return NULL;
    }
    return buffer;
}

static bool check_size(const spvgen_device *device, uint64_t size, spvgen_error *error) {
    if (!spvk_given(device, "device", error)) {
        return false;
    }
    if (size == 0) {
        return FAIL(error, INVALID, "a buffer cannot be empty");
    }
    const Adapter *adapter = &device->adapter;
    bool by_buffer = adapter->max_buffer_size < adapter->max_allocation;
    uint64_t most = by_buffer ? adapter->max_buffer_size : adapter->max_allocation;
    return size <= most ||
           FAIL(error, LIMIT, "a buffer of %" PRIu64 " bytes is past the device's %s of %" PRIu64,
                size, by_buffer ? "maxBufferSize" : "maxMemoryAllocationSize", most);
}

static spvgen_buffer *create_filled(spvgen_device *device, uint64_t size, const void *data,
                                    MemoryUse use, spvgen_error *error) {
    spvgen_buffer *buffer =
        check_size(device, size, error) ? create(device, size, use, error) : NULL;
    if (buffer != NULL && data != NULL &&
        !spvgen_buffer_write(buffer, 0, data, (size_t)size, error)) {
        spvgen_buffer_destroy(buffer);
        return NULL;
    }
    return buffer;
}

spvgen_buffer *spvgen_buffer_create(spvgen_device *device, uint64_t size, const void *data,
                                    spvgen_error *error) {
    return create_filled(device, size, data, MEMORY_BUFFER, error);
}

spvgen_buffer *spvgen_buffer_create_on_host(spvgen_device *device, uint64_t size, const void *data,
                                            spvgen_error *error) {
    return create_filled(device, size, data, MEMORY_HOST, error);
}

spvgen_buffer *spvgen_buffer_adopt(spvgen_device *device, uint64_t handle, uint64_t size,
                                   uint32_t usage, spvgen_error *error) {
    if (!check_size(device, size, error)) {
        return NULL;
    }
    if (handle == 0) {
        spvk_report(error, SPVGEN_ERROR_INVALID, "the VkBuffer to adopt is VK_NULL_HANDLE");
        return NULL;
    }
    spvgen_buffer *buffer = spvk_resource_create(device, sizeof *buffer, destroy_handles, error);
    if (buffer != NULL) {
        memcpy(&buffer->handle, &handle, sizeof handle); // a pointer or an integer, by platform
        buffer->size = size;
        buffer->usage = usage;
        buffer->adopted = true;
        buffer->resource.identity = handle;
        device->has_adopted_buffers = true;
    }
    return buffer;
}

void spvgen_buffer_destroy(spvgen_buffer *buffer) {
    if (buffer == NULL) {
        return;
    }
    (void)(buffer->mapping.access == SPVGEN_ACCESS_NONE || spvgen_buffer_unmap(buffer, NULL));
    if (buffer->resource.has_address) {
        spvk_keep_for_address_users(buffer);
    }
    spvk_resource_release(&buffer->resource);
}

bool spvgen_buffer_set_texel_format(spvgen_buffer *buffer, spvgen_image_format format,
                                    spvgen_error *error) {
    const ImageFormat *known =
        spvk_given(buffer, "buffer", error) ? spvk_image_format(format, error) : NULL;
    if (known != NULL) {
        buffer->texel_format = known;
    }
    return known != NULL;
}

VkBuffer spvk_texel_alias(spvgen_buffer *buffer, VkBufferUsageFlags usage, spvgen_error *error) {
    VkBuffer *alias = &buffer->texel_aliases[usage == VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT];
    if (*alias != VK_NULL_HANDLE) {
        return *alias;
    }
    const spvgen_device *device = buffer->resource.device;
    const Allocation *allocation = &buffer->resource.allocation;
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = buffer->size, .usage = usage};
    VkBuffer handle = VK_NULL_HANDLE;
    if (!spvk_check(device->vk.vkCreateBuffer(device->handle, &info, NULL, &handle),
                    "create a buffer", error)) {
        return VK_NULL_HANDLE;
    }
    // Fewer usages never need more of their memory, but validation layers want to see it asked.
    VkMemoryRequirements needs;
    device->vk.vkGetBufferMemoryRequirements(device->handle, handle, &needs);
    if (!spvk_check(device->vk.vkBindBufferMemory(device->handle, handle, allocation->memory,
                                                  allocation->offset),
                    "bind a buffer's memory", error)) {
        device->vk.vkDestroyBuffer(device->handle, handle, NULL);
        return VK_NULL_HANDLE;
    }
    return *alias = handle;
}

uint64_t spvgen_buffer_get_handle(const spvgen_buffer *buffer) {
    return buffer != NULL ? (uint64_t)buffer->handle : 0;
}

uint64_t spvgen_buffer_address(spvgen_buffer *buffer, spvgen_error *error) {
    if (!spvk_given(buffer, "buffer", error)) {
        return 0;
    }
    spvgen_device *device = buffer->resource.device;
    if (!device->has_addresses) {
        spvk_report(error, SPVGEN_ERROR_UNSUPPORTED,
                    "the device lacks bufferDeviceAddress, or was created without it");
        return 0;
    }
    if ((buffer->usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) == 0) {
        spvk_report(error, SPVGEN_ERROR_INVALID,
                    "the adopted buffer lacks VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT");
        return 0;
    }
    if (!buffer->resource.has_address) {
        buffer->resource.has_address = true;
        buffer->address_number = ++device->addresses_given;
    }
    const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                            .buffer = buffer->handle};
    return device->adapter.version >= VK_API_VERSION_1_2
               ? device->vk.vkGetBufferDeviceAddress(device->handle, &info)
               : device->vk.vkGetBufferDeviceAddressKHR(device->handle, &info);
}

spvgen_buffer *spvk_staging_buffer(spvgen_device *device, VkDeviceSize size, spvgen_error *error) {
    if (device->staging == NULL || device->staging->size < size) {
        spvgen_buffer_destroy(device->staging);
        device->staging = create(device, spvk_round_up(size, 1 << 20), MEMORY_STAGING, error);
    }
    return device->staging;
}

bool spvk_check_transfer(const spvgen_buffer *buffer, uint64_t offset, uint64_t size, bool writes,
                         spvgen_error *error) {
    if (!spvk_given(buffer, "buffer", error)) {
        return false;
    }
    if (offset > buffer->size || size > buffer->size - offset) {
        return FAIL(error, INVALID,
                    "cannot %s %" PRIu64 " bytes at offset %" PRIu64 " of a buffer of %" PRIu64,
                    writes ? "write" : "read", size, offset, buffer->size);
    }
    VkBufferUsageFlags usage =
        writes ? VK_BUFFER_USAGE_TRANSFER_DST_BIT : VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    return (buffer->usage & usage) != 0 ||
           FAIL(error, INVALID, "the adopted buffer lacks VK_BUFFER_USAGE_TRANSFER_%s_BIT",
                writes ? "DST" : "SRC");
}

// Exactly one of `source` and `target` is set, here and below.
static bool stage_piece(spvgen_buffer *buffer, uint64_t offset, const unsigned char *source,
                        unsigned char *target, size_t size, spvgen_error *error) {
    spvgen_device *device = buffer->resource.device;
    spvgen_buffer *staging = spvk_staging_buffer(device, size, error);
    spvgen_batch *batch = staging != NULL ? spvk_scratch_open(device, error) : NULL;
    if (batch == NULL) {
        return false;
    }
    if (source != NULL) {
        if (!spvk_copy_to_memory(&staging->resource, 0, source, size, error)) {
            return false;
        }
        device->vk.vkCmdCopyBuffer(batch->commands, staging->handle, buffer->handle, 1,
                                   &(VkBufferCopy){.dstOffset = offset, .size = size});
    } else {
        device->vk.vkCmdCopyBuffer(batch->commands, buffer->handle, staging->handle, 1,
                                   &(VkBufferCopy){.srcOffset = offset, .size = size});
    }
    if (!spvk_scratch_run(device, error) ||
        (target != NULL && !spvk_copy_from_memory(&staging->resource, 0, target, size, error))) {
        return false;
    }
    device->stats.bytes_staged += size;
    return true;
}

static bool transfer(spvgen_buffer *buffer, uint64_t offset, const unsigned char *source,
                     unsigned char *target, size_t size, spvgen_error *error) {
    const Resource *resource = &buffer->resource;
    if (source != NULL) {
        resource->device->addresses_sent = resource->device->addresses_given;
    }
    if (resource->allocation.mapped != NULL) {
        return spvk_wait_for_users(resource, error) &&
               (source != NULL ? spvk_copy_to_memory(resource, offset, source, size, error)
                               : spvk_copy_from_memory(resource, offset, target, size, error));
    }
    for (size_t done = 0; done < size; done += STAGING_PIECE) {
        size_t piece = size - done < STAGING_PIECE ? size - done : STAGING_PIECE;
        if (!stage_piece(buffer, offset + done, source != NULL ? source + done : NULL,
                         target != NULL ? target + done : NULL, piece, error)) {
            return false;
        }
    }
    return true;
}

static bool check_host_access(const spvgen_buffer *buffer, uint64_t offset, uint64_t size,
                              bool writes, spvgen_error *error) {
    if (!spvk_check_transfer(buffer, offset, size, writes, error)) {
        return false;
    }
    const spvgen_device *device = buffer->resource.device;
    bool mapped = buffer->mapping.access != SPVGEN_ACCESS_NONE;
    for (const spvgen_buffer *other = device->mapped_buffers;
         device->has_adopted_buffers && other != NULL; other = other->mapping.next) {
        mapped |= other->handle == buffer->handle;
    }
    return !mapped || FAIL(error, INVALID, "the buffer is mapped; unmap it first");
}

bool spvgen_buffer_write(spvgen_buffer *buffer, uint64_t offset, const void *data, size_t size,
                         spvgen_error *error) {
    return check_host_access(buffer, offset, size, true, error) &&
           (size == 0 ||
            (spvk_given(data, "data", error) && transfer(buffer, offset, data, NULL, size, error)));
}

bool spvgen_buffer_read(spvgen_buffer *buffer, uint64_t offset, void *data, size_t size,
                        spvgen_error *error) {
    return check_host_access(buffer, offset, size, false, error) &&
           (size == 0 ||
            (spvk_given(data, "data", error) && transfer(buffer, offset, NULL, data, size, error)));
}

static bool begin_mapping(spvgen_buffer *buffer, Mapping *mapping, spvgen_error *error) {
    const Resource *resource = &buffer->resource;
    bool reads = (mapping->access & SPVGEN_ACCESS_READ) != 0;
    bool writes = (mapping->access & SPVGEN_ACCESS_WRITE) != 0;
    if ((reads && !check_host_access(buffer, mapping->offset, mapping->size, false, error)) ||
        (writes && !check_host_access(buffer, mapping->offset, mapping->size, true, error)) ||
        !spvk_wait_for_users(resource, error)) {
        return false;
    }
    if (resource->allocation.mapped != NULL) {
        return spvk_show_to_host(resource, mapping->offset, mapping->size, error);
    }
    // The whole copy is written back, so it must start as the buffer's content even for a writer.
    mapping->copy = spvk_calloc(mapping->size, 1, error);
    return mapping->copy != NULL &&
           spvk_check_transfer(buffer, mapping->offset, mapping->size, false, error) &&
           transfer(buffer, mapping->offset, NULL, mapping->copy, mapping->size, error);
}

void *spvgen_buffer_map(spvgen_buffer *buffer, uint64_t offset, size_t size, spvgen_access access,
                        spvgen_error *error) {
    if (!spvk_given(buffer, "buffer", error)) {
        return NULL;
    }
    if (access < SPVGEN_ACCESS_READ || access > SPVGEN_ACCESS_READ_WRITE) {
        spvk_report(error, SPVGEN_ERROR_INVALID,
                    "a buffer is mapped to read, to write or for both");
        return NULL;
    }
    spvgen_device *device = buffer->resource.device;
    uint64_t rest = offset < buffer->size ? buffer->size - offset : 0;
    Mapping mapping = {.next = device->mapped_buffers,
                       .access = access,
                       .offset = offset,
                       .size = size != 0 ? size : (size_t)rest};
    if (!begin_mapping(buffer, &mapping, error)) {
        free(mapping.copy);
        return NULL;
    }
    buffer->mapping = mapping;
    device->mapped_buffers = buffer;
    return mapping.copy != NULL ? mapping.copy : buffer->resource.allocation.mapped + offset;
}

bool spvgen_buffer_unmap(spvgen_buffer *buffer, spvgen_error *error) {
    if (!spvk_given(buffer, "buffer", error)) {
        return false;
    }
    const Mapping *mapping = &buffer->mapping;
    if (mapping->access == SPVGEN_ACCESS_NONE) {
        return FAIL(error, INVALID, "the buffer is not mapped");
    }
    spvgen_device *device = buffer->resource.device;
    device->addresses_sent = device->addresses_given;
    bool stored =
        spvk_check_not_lost(device, error) &&
        (mapping->access == SPVGEN_ACCESS_READ ||
         (mapping->copy != NULL
              ? transfer(buffer, mapping->offset, mapping->copy, NULL, mapping->size, error)
              : spvk_show_to_device(&buffer->resource, mapping->offset, mapping->size, error)));
    end_mapping(buffer);
    return stored;
}
