// A batch's life: creating, submitting, waiting and resetting. commands.c records into it.
#include "internal.h"
#include "os.h"
#include "profile.h"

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

// Lets go of all that the recorded commands refer to.
static void release_resources(spvgen_batch *batch) {
    const spvgen_device *device = batch->device;
    while (batch->view_count > 0) {
        device->vk.vkDestroyBufferView(device->handle, batch->views[--batch->view_count], NULL);
    }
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
    free(batch->views);
    free(batch->uses);
    free(batch);
}

static bool names(const spvgen_batch *batch, const Resource *resource) {
    return batch->use_count > 0 && spvk_find_use(batch, resource)->resource != NULL;
}

static bool may_use(const spvgen_batch *batch, const Resource *resource) {
    // An adopted buffer may have given out the address of one of ours.
    return batch->has_foreign_commands || names(batch, resource) ||
           (batch->address_span != 0 &&
            (resource->has_address || batch->device->has_adopted_buffers));
}

static bool check_nothing_mapped(const spvgen_batch *batch, spvgen_error *error) {
    for (const spvgen_buffer *buffer = batch->device->mapped_buffers; buffer != NULL;
         buffer = buffer->mapping.next) {
        if (names(batch, &buffer->resource) ||
            (batch->address_span != 0 && buffer->resource.has_address)) {
            return FAIL(error, INVALID, "the batch uses a buffer that is mapped; unmap it first");
        }
    }
    return true;
}

bool spvgen_batch_submit(spvgen_batch *batch, spvgen_error *error) {
    if (!spvgen_batch_wait(batch, error) || !check_nothing_mapped(batch, error)) {
        return false;
    }
    if (batch->state == BATCH_BROKEN) {
        return FAIL(error, INVALID, "the batch's recording failed; reset it");
    }
    if (batch->state != BATCH_RECORDED && !spvk_batch_close(batch, error)) {
        return false;
    }
    spvgen_device *device = batch->device;
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &batch->commands};
    batch->submitted_ns = batch->timings != NULL ? spvk_clock_ns() : 0;
    if (!spvk_check(device->vk.vkResetFences(device->handle, 1, &batch->fence), "reset a fence",
                    error) ||
        !spvk_check_queue(device, device->vk.vkQueueSubmit(device->queue, 1, &info, batch->fence),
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

// Batches finish in order, so the earlier ones are retired too, which keeps a profile in order.
static bool retire_through(spvgen_batch *batch, spvgen_error *error) {
    spvgen_device *device = batch->device;
    while (batch->state == BATCH_RUNNING) {
        spvgen_batch *oldest = device->running;
        VkResult result =
            device->vk.vkWaitForFences(device->handle, 1, &oldest->fence, VK_TRUE, UINT64_MAX);
        device->running = oldest->next_running;
        oldest->state = BATCH_RECORDED;
        if (result < 0) { // whatever the cause, nobody can now tell what the batch has written
            device->loss = result;
        }
        if (!spvk_check(result, "wait for a batch", error) || !spvk_check_not_lost(device, error) ||
            !spvk_timings_collect(oldest, error)) {
            return false;
        }
    }
    return spvk_check_not_lost(device, error);
}

bool spvgen_batch_wait(spvgen_batch *batch, spvgen_error *error) {
    return spvk_given(batch, "batch", error) && retire_through(batch, error);
}

bool spvgen_batch_wait_for(spvgen_batch *batch, uint64_t nanoseconds, bool *finished,
                           spvgen_error *error) {
    if (!spvk_given(finished, "place for the answer", error)) {
        return false;
    }
    *finished = false;
    if (!spvk_given(batch, "batch", error) || !spvk_check_not_lost(batch->device, error)) {
        return false;
    }
    spvgen_device *device = batch->device;
    VkResult result =
        batch->state == BATCH_RUNNING
            ? device->vk.vkWaitForFences(device->handle, 1, &batch->fence, VK_TRUE, nanoseconds)
            : VK_SUCCESS;
    if (result == VK_TIMEOUT) {
        return true;
    }
    *finished =
        spvk_check_queue(device, result, "wait for a batch", error) && retire_through(batch, error);
    return *finished;
}

bool spvgen_batch_poll(spvgen_batch *batch, bool *finished, spvgen_error *error) {
    return spvgen_batch_wait_for(batch, 0, finished, error);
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
    batch->address_span = 0;
    batch->has_foreign_commands = false;
    batch->state = BATCH_EMPTY;
    return true;
}

bool spvk_wait_for_users(const Resource *resource, spvgen_error *error) {
    spvgen_batch *last = NULL;
    for (spvgen_batch *batch = resource->device->running; batch != NULL;
         batch = batch->next_running) {
        if (may_use(batch, resource)) {
            last = batch;
        }
    }
    return last != NULL ? retire_through(last, error)
                        : spvk_check_not_lost(resource->device, error);
}

void spvk_keep_for_address_users(spvgen_buffer *buffer) {
    Resource *resource = &buffer->resource;
    const spvgen_device *device = resource->device;
    // A replay follows whatever addresses its buffers hold by then, however late they were given.
    bool reachable = buffer->address_number <= device->addresses_sent ||
                     device->mapped_buffers != NULL || device->has_adopted_buffers;
    for (const spvgen_batch *batch = device->batches; batch != NULL; batch = batch->next) {
        reachable |= batch->state == BATCH_RECORDING;
    }
    for (spvgen_batch *batch = device->batches; reachable && batch != NULL; batch = batch->next) {
        if (batch->address_span == 0) {
            continue;
        }
        if (spvk_reserve_uses(batch, 1, NULL)) {
            spvk_note_use(batch, resource, false);
        } else {
            (void)spvgen_batch_wait(batch, NULL);
            batch->state = BATCH_BROKEN;
        }
    }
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
