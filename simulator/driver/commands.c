// Command buffers and their pools; barriers and events. Commands run one after another, so all that
// a barrier does here is to discard the images that it says may be discarded.
#include "driver.h"

struct VkCommandPool_T {
    VkCommandBuffer buffers;
};

static bool append(VkCommandBuffer buffer, Command command) {
    if (buffer->count == buffer->capacity) {
        const size_t capacity = 2 * buffer->capacity + 16;
        Command *commands = realloc(buffer->commands, capacity * sizeof *commands);
        if (commands == NULL) {
            buffer->result = VK_ERROR_OUT_OF_HOST_MEMORY;
            return false;
        }
        buffer->commands = commands;
        buffer->capacity = capacity;
    }
    buffer->commands[buffer->count++] = command;
    return true;
}

void *record(VkCommandBuffer buffer, bool (*run)(VkDevice, const void *), size_t size) {
    void *arguments = calloc(1, size);
    if (arguments == NULL || !append(buffer, (Command){run, arguments, false})) {
        buffer->result = VK_ERROR_OUT_OF_HOST_MEMORY;
        free(arguments);
        return NULL;
    }
    return arguments;
}

void record_copy(VkCommandBuffer buffer, bool (*run)(VkDevice, const void *), const void *arguments,
                 size_t size) {
    void *copy = record(buffer, run, size);
    if (copy != NULL) {
        memcpy(copy, arguments, size);
    }
}

static VkResult reset_buffer(VkCommandBuffer buffer, VkCommandBufferResetFlags flags) {
    for (size_t i = 0; i < buffer->count; i++) {
        if (!buffer->commands[i].is_borrowed) {
            free(buffer->commands[i].arguments);
        }
    }
    free(buffer->commands);
    for (size_t i = 0; i < MAX_SETS; i++) {
        set_free(&buffer->sets[i].pushed);
    }
    *buffer = (struct VkCommandBuffer_T){
        .loader = buffer->loader, .next = buffer->next, .link = buffer->link};
    return VK_SUCCESS;
}

static VkResult begin_buffer(VkCommandBuffer buffer, const VkCommandBufferBeginInfo *info) {
    return reset_buffer(buffer, 0);
}

static VkResult end_buffer(VkCommandBuffer buffer) {
    return buffer->result;
}

static void free_buffers(VkDevice device, VkCommandPool pool, uint32_t count,
                         const VkCommandBuffer *buffers) {
    for (uint32_t i = 0; i < count; i++) {
        VkCommandBuffer buffer = buffers[i];
        if (buffer != NULL) {
            *buffer->link = buffer->next;
            if (buffer->next != NULL) {
                buffer->next->link = buffer->link;
            }
            (void)reset_buffer(buffer, 0);
            free(buffer);
        }
    }
}

static VkResult allocate_buffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                 VkCommandBuffer *buffers) {
    VkCommandPool pool = info->commandPool;
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        VkCommandBuffer buffer = buffers[i] = calloc(1, sizeof *buffer);
        if (buffer == NULL) {
            free_buffers(device, pool, i, buffers);
            memset(buffers, 0, info->commandBufferCount * sizeof(VkCommandBuffer));
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        set_loader_magic_value(buffer);
        buffer->next = pool->buffers;
        buffer->link = &pool->buffers;
        if (buffer->next != NULL) {
            buffer->next->link = &buffer->next;
        }
        pool->buffers = buffer;
    }
    return VK_SUCCESS;
}

static VkResult create_pool(VkDevice device, const VkCommandPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkCommandPool *pool) {
    return created(*pool = calloc(1, sizeof **pool));
}

static VkResult reset_pool(VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags) {
    for (VkCommandBuffer buffer = pool->buffers; buffer != NULL; buffer = buffer->next) {
        (void)reset_buffer(buffer, 0);
    }
    return VK_SUCCESS;
}

static void trim_pool(VkDevice device, VkCommandPool pool, VkCommandPoolTrimFlags flags) {
}

static void destroy_pool(VkDevice device, VkCommandPool pool,
                         const VkAllocationCallbacks *allocator) {
    for (VkCommandBuffer buffer = pool != NULL ? pool->buffers : NULL, next = NULL; buffer != NULL;
         buffer = next) {
        next = buffer->next;
        (void)reset_buffer(buffer, 0);
        free(buffer);
    }
    free(pool);
}

static void execute_buffers(VkCommandBuffer buffer, uint32_t count,
                            const VkCommandBuffer *secondaries) {
    for (uint32_t i = 0; i < count; i++) {
        for (size_t k = 0; k < secondaries[i]->count; k++) {
            Command command = secondaries[i]->commands[k];
            command.is_borrowed = true;
            (void)append(buffer, command);
        }
    }
}

static void set_device_mask(VkCommandBuffer buffer, uint32_t mask) {
}

// Barriers and events

static void barrier(VkCommandBuffer buffer, VkPipelineStageFlags earlier,
                    VkPipelineStageFlags later, VkDependencyFlags flags, uint32_t global_count,
                    const VkMemoryBarrier *globals, uint32_t range_count,
                    const VkBufferMemoryBarrier *ranges, uint32_t image_count,
                    const VkImageMemoryBarrier *images) {
    for (uint32_t i = 0; i < image_count; i++) {
        if (images[i].oldLayout == VK_IMAGE_LAYOUT_UNDEFINED &&
            images[i].newLayout != VK_IMAGE_LAYOUT_UNDEFINED) {
            record_discard(buffer, images[i].image, images[i].subresourceRange);
        }
    }
}

static void barrier2(VkCommandBuffer buffer, const VkDependencyInfo *info) {
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++) {
        const VkImageMemoryBarrier2 *image = &info->pImageMemoryBarriers[i];
        if (image->oldLayout == VK_IMAGE_LAYOUT_UNDEFINED &&
            image->newLayout != VK_IMAGE_LAYOUT_UNDEFINED) {
            record_discard(buffer, image->image, image->subresourceRange);
        }
    }
}

typedef struct EventCommand {
    VkEvent event;
    bool is_set;
} EventCommand;

static bool run_change(VkDevice device, const void *arguments) {
    const EventCommand *command = arguments;
    command->event->is_set = command->is_set;
    return true;
}

static bool run_wait(VkDevice device, const void *arguments) {
    return ((const EventCommand *)arguments)->event->is_set;
}

static void set_event(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags stages) {
    RECORD(buffer, run_change, EventCommand, event, true);
}

static void set_event2(VkCommandBuffer buffer, VkEvent event, const VkDependencyInfo *info) {
    set_event(buffer, event, 0);
}

static void reset_event(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags stages) {
    RECORD(buffer, run_change, EventCommand, event, false);
}

static void reset_event2(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags2 stages) {
    reset_event(buffer, event, 0);
}

static void wait_events(VkCommandBuffer buffer, uint32_t count, const VkEvent *events,
                        VkPipelineStageFlags earlier, VkPipelineStageFlags later,
                        uint32_t global_count, const VkMemoryBarrier *globals, uint32_t range_count,
                        const VkBufferMemoryBarrier *ranges, uint32_t image_count,
                        const VkImageMemoryBarrier *images) {
    for (uint32_t i = 0; i < count; i++) {
        RECORD(buffer, run_wait, EventCommand, events[i], true);
    }
    barrier(buffer, earlier, later, 0, global_count, globals, range_count, ranges, image_count,
            images);
}

static void wait_events2(VkCommandBuffer buffer, uint32_t count, const VkEvent *events,
                         const VkDependencyInfo *infos) {
    for (uint32_t i = 0; i < count; i++) {
        RECORD(buffer, run_wait, EventCommand, events[i], true);
        barrier2(buffer, &infos[i]);
    }
}

const Entry command_entries[] = {
    ENTRY(AllocateCommandBuffers, allocate_buffers),
    ENTRY(BeginCommandBuffer, begin_buffer),
    ENTRY(CmdExecuteCommands, execute_buffers),
    ENTRY(CmdPipelineBarrier, barrier),
    ENTRY(CmdPipelineBarrier2, barrier2),
    ENTRY(CmdResetEvent, reset_event),
    ENTRY(CmdResetEvent2, reset_event2),
    ENTRY(CmdSetDeviceMask, set_device_mask),
    ENTRY(CmdSetEvent, set_event),
    ENTRY(CmdSetEvent2, set_event2),
    ENTRY(CmdWaitEvents, wait_events),
    ENTRY(CmdWaitEvents2, wait_events2),
    ENTRY(CreateCommandPool, create_pool),
    ENTRY(DestroyCommandPool, destroy_pool),
    ENTRY(EndCommandBuffer, end_buffer),
    ENTRY(FreeCommandBuffers, free_buffers),
    ENTRY(ResetCommandBuffer, reset_buffer),
    ENTRY(ResetCommandPool, reset_pool),
    ENTRY(TrimCommandPool, trim_pool),
    {0},
};
