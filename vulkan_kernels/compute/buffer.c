#include "internal.h"

#define EVERY_USAGE                                                            \
    (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | \
     VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)

static void destroy_handles(Resource *resource) {
    const spvgen_device *device = resource->device;
    device->vk.vkDestroyBuffer(device->handle, ((spvgen_buffer *)resource)->handle, NULL);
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
    VkMemoryRequirements needs;
    device->vk.vkGetBufferMemoryRequirements(device->handle, handle, &needs);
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
    buffer->usage = EVERY_USAGE;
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
    return size <= device->adapter.max_allocation ||
           FAIL(error, LIMIT,
                "a buffer of %" PRIu64 " bytes is past the device's maxMemoryAllocationSize of "
                "%" PRIu64,
                size, device->adapter.max_allocation);
}

spvgen_buffer *spvgen_buffer_create(spvgen_device *device, uint64_t size, const void *data,
                                    spvgen_error *error) {
    spvgen_buffer *buffer =
        check_size(device, size, error) ? create(device, size, MEMORY_BUFFER, error) : NULL;
    if (buffer != NULL && data != NULL &&
        !spvgen_buffer_write(buffer, 0, data, (size_t)size, error)) {
        spvgen_buffer_destroy(buffer);
        return NULL;
    }
    return buffer;
}

spvgen_buffer *spvgen_buffer_adopt(spvgen_device *device, uint64_t handle, uint64_t size,
                                   uint32_t usage, spvgen_error *error) {
    if (!check_size(device, size, error)) {
        return NULL;
    }
    if (handle == 0 || device->instance.owned) {
        spvk_report(error, SPVGEN_ERROR_INVALID, "only a VkBuffer of an adopted device is adopted");
        return NULL;
    }
    spvgen_buffer *buffer = spvk_resource_create(device, sizeof *buffer, NULL, error);
    if (buffer != NULL) {
        memcpy(&buffer->handle, &handle, sizeof handle); // a pointer or an integer, by platform
        buffer->size = size;
        buffer->usage = usage;
    }
    return buffer;
}

void spvgen_buffer_destroy(spvgen_buffer *buffer) {
    if (buffer != NULL) {
        spvk_resource_release(&buffer->resource);
    }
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
        memcpy(staging->resource.allocation.mapped, source, size);
        device->vk.vkCmdCopyBuffer(batch->commands, staging->handle, buffer->handle, 1,
                                   &(VkBufferCopy){.dstOffset = offset, .size = size});
    } else {
        device->vk.vkCmdCopyBuffer(batch->commands, buffer->handle, staging->handle, 1,
                                   &(VkBufferCopy){.srcOffset = offset, .size = size});
    }
    if (!spvk_scratch_run(device, error)) {
        return false;
    }
    if (target != NULL) {
        memcpy(target, staging->resource.allocation.mapped, size);
    }
    device->stats.bytes_staged += size;
    return true;
}

static bool transfer(spvgen_buffer *buffer, uint64_t offset, const unsigned char *source,
                     unsigned char *target, size_t size, spvgen_error *error) {
    unsigned char *mapped = buffer->resource.allocation.mapped;
    if (mapped != NULL) {
        if (!spvk_wait_for_users(&buffer->resource, error)) {
            return false;
        }
        memcpy(target != NULL ? target : mapped + offset, source != NULL ? source : mapped + offset,
               size);
        return true;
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

bool spvgen_buffer_write(spvgen_buffer *buffer, uint64_t offset, const void *data, size_t size,
                         spvgen_error *error) {
    return spvk_check_transfer(buffer, offset, size, true, error) &&
           (size == 0 ||
            (spvk_given(data, "data", error) && transfer(buffer, offset, data, NULL, size, error)));
}

bool spvgen_buffer_read(spvgen_buffer *buffer, uint64_t offset, void *data, size_t size,
                        spvgen_error *error) {
    return spvk_check_transfer(buffer, offset, size, false, error) &&
           (size == 0 ||
            (spvk_given(data, "data", error) && transfer(buffer, offset, NULL, data, size, error)));
}
