// Command buffers: their life, their barriers and the resources that they keep alive.
//
// Barriers cut a batch into spans whose commands may overlap. A command starts a new span when it
// touches a resource that the current one writes, or writes one that the current one reads.
#include "internal.h"
#include "profile.h"

#define OUR_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define OUR_WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define OUR_ACCESSES                                                       \
    (OUR_WRITES | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | \
     VK_ACCESS_TRANSFER_READ_BIT)

static void memory_barrier(const spvgen_batch *batch, VkPipelineStageFlags earlier_stages,
                           VkAccessFlags earlier, VkPipelineStageFlags later_stages,
                           VkAccessFlags later) {
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, earlier, later};
    batch->device->vk.vkCmdPipelineBarrier(batch->commands, earlier_stages, later_stages, 0, 1,
                                           &barrier, 0, NULL, 0, NULL);
}

void spvk_batch_barrier(spvgen_batch *batch) {
    memory_barrier(batch, OUR_STAGES, OUR_WRITES, OUR_STAGES, OUR_ACCESSES);
    batch->span++;
    batch->span_busy = false;
    batch->device->stats.barriers++;
}

static bool create_handles(spvgen_batch *batch, spvgen_error *error) {
    const spvgen_device *device = batch->device;
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex = device->adapter.queue_family};
    VkCommandPool pool = VK_NULL_HANDLE;
    if (!spvk_check(device->vk.vkCreateCommandPool(device->handle, &pool_info, NULL, &pool),
                    "create a command pool", error)) {
        return false;
    }
    batch->pool = pool;
    const VkCommandBufferAllocateInfo info = {.sType =
                                                  VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool,
                                              .commandBufferCount = 1};
    const VkFenceCreateInfo fence_info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence = VK_NULL_HANDLE;
    if (!spvk_check(device->vk.vkAllocateCommandBuffers(device->handle, &info, &batch->commands),
                    "allocate a command buffer", error) ||
        !spvk_check(device->vk.vkCreateFence(device->handle, &fence_info, NULL, &fence),
                    "create a fence", error)) {
        return false;
    }
    batch->fence = fence;
    return true;
}

spvgen_batch *spvgen_batch_create(spvgen_device *device, spvgen_error *error) {
    spvgen_batch *batch =
        spvk_given(device, "device", error) ? spvk_calloc(1, sizeof *batch, error) : NULL;
    if (batch == NULL) {
        return NULL;
    }
    batch->device = device;
    batch->next = device->batches;
    device->batches = batch;
    if (!create_handles(batch, error)) {
        spvgen_batch_destroy(batch);
        return NULL;
    }
    return batch;
}

static void release_resources(spvgen_batch *batch) {
    for (Use *use = batch->uses; batch->use_count > 0; use++) {
        if (use->resource != NULL) {
            spvk_resource_release(use->resource);
            *use = (Use){0};
            batch->use_count--;
        }
    }
}

void spvgen_batch_destroy(spvgen_batch *batch) {
    if (batch == NULL) {
        return;
    }
    spvgen_device *device = batch->device;
    while (batch->state == BATCH_RUNNING) {
        (void)spvgen_batch_wait(batch, NULL); // a failed wait still retires one batch
    }
    spvgen_batch **link = &device->batches;
    while (*link != batch) {
        link = &(*link)->next;
    }
    *link = batch->next;
    device->vk.vkDestroyCommandPool(device->handle, batch->pool, NULL);
    device->vk.vkDestroyFence(device->handle, batch->fence, NULL);
    for (size_t i = 0; i < batch->pool_count; i++) {
        device->vk.vkDestroyDescriptorPool(device->handle, batch->descriptor_pools[i], NULL);
    }
    spvk_timings_destroy(batch);
    release_resources(batch);
    free(batch->descriptor_pools);
    free(batch->uses);
    free(batch);
}

// Recording

static bool grow_uses(spvgen_batch *batch, size_t needed, spvgen_error *error) {
    size_t capacity = 16;
    while (capacity < 4 * needed) {
        capacity *= 2;
    }
    Use *old = batch->uses;
    size_t old_capacity = batch->use_capacity;
    Use *uses = spvk_calloc(capacity, sizeof *uses, error);
    if (uses == NULL) {
        return false;
    }
    batch->uses = uses;
    batch->use_capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].resource != NULL) {
            *spvk_find_use(batch, old[i].resource) = old[i];
        }
    }
    free(old);
    return true;
}

static bool begin(spvgen_batch *batch, spvgen_error *error) {
    if (batch->state != BATCH_EMPTY) {
        return FAIL(error, INVALID, "the batch was submitted; reset it before recording again");
    }
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    if (!spvk_check(batch->device->vk.vkBeginCommandBuffer(batch->commands, &info),
                    "begin a command buffer", error)) {
        return false;
    }
    batch->state = BATCH_RECORDING;
    batch->bound = VK_NULL_HANDLE;
    batch->span = 1;
    batch->span_busy = false;
    // Follow all earlier work on the queue, which on an adopted device includes the caller's.
    memory_barrier(batch, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
                   OUR_STAGES, OUR_ACCESSES);
    return true;
}

bool spvk_batch_open(spvgen_batch *batch, size_t uses, spvgen_error *error) {
    size_t needed = batch->use_count + uses;
    return (batch->state == BATCH_RECORDING || begin(batch, error)) &&
           (2 * needed <= batch->use_capacity || grow_uses(batch, needed, error));
}

bool spvgen_batch_copy(spvgen_batch *batch, spvgen_buffer *to, uint64_t to_offset,
                       spvgen_buffer *from, uint64_t from_offset, uint64_t size,
                       spvgen_error *error) {
    if (!spvk_given(batch, "batch", error) ||
        !spvk_check_transfer(to, to_offset, size, true, error) ||
        !spvk_check_transfer(from, from_offset, size, false, error)) {
        return false;
    }
    spvgen_device *device = batch->device;
    if (to->resource.device != device || from->resource.device != device) {
        return FAIL(error, INVALID, "cannot copy a buffer of another device");
    }
    if (to == from && to_offset < from_offset + size && from_offset < to_offset + size) {
        return FAIL(error, INVALID, "cannot copy between overlapping ranges");
    }
    if (!spvk_batch_open(batch, 2, error)) {
        return false;
    }
    if (size == 0) {
        return true;
    }
    if (spvk_must_isolate(batch) || spvk_conflicts(batch, &to->resource, true) ||
        spvk_conflicts(batch, &from->resource, false)) {
        spvk_batch_barrier(batch);
    }
    if (spvk_is_profiling(device) && !spvk_timing_begin(batch, NULL, NULL, error)) {
        return false;
    }
    device->vk.vkCmdCopyBuffer(batch->commands, from->handle, to->handle, 1,
                               &(VkBufferCopy){from_offset, to_offset, size});
    if (spvk_is_profiling(device)) {
        spvk_timing_end(batch);
    }
    spvk_note_use(batch, &to->resource, true);
    spvk_note_use(batch, &from->resource, false);
    batch->span_busy = true;
    return true;
}

// Running

static bool end_recording(spvgen_batch *batch, spvgen_error *error) {
    if (!spvk_batch_open(batch, 0, error)) {
        return false;
    }
    memory_barrier(batch, OUR_STAGES, OUR_WRITES,
                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT |
                       VK_ACCESS_HOST_READ_BIT);
    VkResult result = batch->device->vk.vkEndCommandBuffer(batch->commands);
    batch->state = result == VK_SUCCESS ? BATCH_RECORDED : BATCH_BROKEN;
    return spvk_check(result, "end a command buffer", error);
}

bool spvgen_batch_submit(spvgen_batch *batch, spvgen_error *error) {
    if (!spvgen_batch_wait(batch, error)) {
        return false;
    }
    if (batch->state == BATCH_BROKEN) {
        return FAIL(error, INVALID, "the batch's recording failed; reset it");
    }
    if (batch->state != BATCH_RECORDED && !end_recording(batch, error)) {
        return false;
    }
    spvgen_device *device = batch->device;
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &batch->commands};
    if (!spvk_check(device->vk.vkResetFences(device->handle, 1, &batch->fence), "reset a fence",
                    error) ||
        !spvk_check(device->vk.vkQueueSubmit(device->queue, 1, &info, batch->fence),
                    "submit a batch", error)) {
        return false;
    }
    spvgen_batch **link = &device->running;
    while (*link != NULL) {
        link = &(*link)->next_running;
    }
    *link = batch;
    batch->next_running = NULL;
    batch->state = BATCH_RUNNING;
    return true;
}

// Batches finish in order, so waiting for the earlier ones is free, and keeps a profile in order.
bool spvgen_batch_wait(spvgen_batch *batch, spvgen_error *error) {
    if (!spvk_given(batch, "batch", error)) {
        return false;
    }
    spvgen_device *device = batch->device;
    while (batch->state == BATCH_RUNNING) {
        spvgen_batch *oldest = device->running;
        VkResult result =
            device->vk.vkWaitForFences(device->handle, 1, &oldest->fence, VK_TRUE, UINT64_MAX);
        device->running = oldest->next_running;
        oldest->state = BATCH_RECORDED;
        if (!spvk_check(result, "wait for a batch", error) ||
            !spvk_timings_collect(oldest, error)) {
            return false;
        }
    }
    return true;
}

bool spvgen_batch_run(spvgen_batch *batch, spvgen_error *error) {
    return spvgen_batch_submit(batch, error) && spvgen_batch_wait(batch, error);
}

bool spvgen_batch_reset(spvgen_batch *batch, spvgen_error *error) {
    if (!spvgen_batch_wait(batch, error)) {
        return false;
    }
    if (batch->state == BATCH_EMPTY) {
        return true;
    }
    const spvgen_device *device = batch->device;
    if (!spvk_check(device->vk.vkResetCommandPool(device->handle, batch->pool, 0),
                    "reset a command pool", error)) {
        return false;
    }
    for (size_t i = 0; i < batch->pools_used; i++) {
        (void)device->vk.vkResetDescriptorPool(device->handle, batch->descriptor_pools[i], 0);
    }
    batch->pools_used = 0;
    batch->sets_left = 0;
    spvk_timings_clear(batch);
    release_resources(batch);
    batch->state = BATCH_EMPTY;
    return true;
}

bool spvk_wait_for_users(const Resource *resource, spvgen_error *error) {
    spvgen_batch *last = NULL;
    for (spvgen_batch *batch = resource->device->running; batch != NULL;
         batch = batch->next_running) {
        if (batch->use_count > 0 && spvk_find_use(batch, resource)->resource != NULL) {
            last = batch;
        }
    }
    return last == NULL || spvgen_batch_wait(last, error);
}

spvgen_batch *spvk_scratch_open(spvgen_device *device, spvgen_error *error) {
    if (device->scratch == NULL) {
        device->scratch = spvgen_batch_create(device, error);
    }
    spvgen_batch *batch = device->scratch;
    return batch != NULL && spvgen_batch_reset(batch, error) && spvk_batch_open(batch, 0, error)
               ? batch
               : NULL;
}

bool spvk_scratch_run(spvgen_device *device, spvgen_error *error) {
    return spvgen_batch_run(device->scratch, error) && spvgen_batch_reset(device->scratch, error);
}
