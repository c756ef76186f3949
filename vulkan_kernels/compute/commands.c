// Recording: barriers, the resources that a batch keeps alive, and all commands but dispatches.
//
// Barriers cut a batch into spans whose commands may overlap. A command starts a new span when it
// touches a resource that the current one writes, or writes one that the current one reads.
#include "internal.h"
#include "profile.h"

// Stages, and their accesses to memory, on one side of a barrier.
typedef struct Scope {
    VkPipelineStageFlags stages;
    VkAccessFlags accesses;
} Scope;

#define OUR_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define OUR_WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define OUR_ACCESSES                                                       \
    (OUR_WRITES | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | \
     VK_ACCESS_TRANSFER_READ_BIT)

static const Scope our_writes = {OUR_STAGES, OUR_WRITES};
static const Scope our_accesses = {OUR_STAGES, OUR_ACCESSES};
// Holding back the reading of group counts costs more on some GPUs, so few barriers do.
static const Scope our_accesses_and_group_counts = {
    OUR_STAGES | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT,
    OUR_ACCESSES | VK_ACCESS_INDIRECT_COMMAND_READ_BIT};
static const Scope all_writes = {VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT};
static const Scope all_accesses = {VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT |
                                       VK_ACCESS_HOST_READ_BIT};

static void start_span(spvgen_batch *batch, Scope earlier, Scope later) {
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, earlier.accesses,
                                     later.accesses};
    batch->device->vk.vkCmdPipelineBarrier(batch->commands, earlier.stages, later.stages, 0, 1,
                                           &barrier, 0, NULL, 0, NULL);
    batch->span++;
    batch->span_has_command = false;
    if (later.stages != our_accesses.stages) {
        batch->indirect_span = batch->span;
    }
}

void spvk_batch_barrier(spvgen_batch *batch, bool for_group_counts) {
    start_span(batch, our_writes, for_group_counts ? our_accesses_and_group_counts : our_accesses);
    batch->device->stats.barriers++;
}

bool spvk_reserve_uses(spvgen_batch *batch, size_t more, spvgen_error *error) {
    size_t needed = batch->use_count + more;
    if (2 * needed <= batch->use_capacity) {
        return true;
    }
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
    batch->bound = NULL;
    batch->span = 0;
    // Follow all earlier work on the queue, which may include the caller's.
    start_span(batch, all_writes, our_accesses_and_group_counts);
    return true;
}

bool spvk_batch_open(spvgen_batch *batch, size_t uses, spvgen_error *error) {
    return (batch->state == BATCH_RECORDING || begin(batch, error)) &&
           spvk_reserve_uses(batch, uses, error);
}

bool spvk_batch_close(spvgen_batch *batch, spvgen_error *error) {
    if (!spvk_batch_open(batch, 0, error)) {
        return false;
    }
    start_span(batch, our_writes, all_accesses);
    batch->device->addresses_sent = batch->device->addresses_given;
    VkResult result = batch->device->vk.vkEndCommandBuffer(batch->commands);
    batch->state = result == VK_SUCCESS ? BATCH_RECORDED : BATCH_BROKEN;
    return spvk_check(result, "end a command buffer", error);
}

// Copies and fills

static bool check_range(const spvgen_batch *batch, const spvgen_buffer *buffer, uint64_t offset,
                        uint64_t size, bool writes, spvgen_error *error) {
    return spvk_given(batch, "batch", error) &&
           spvk_check_transfer(buffer, offset, size, writes, error) &&
           (buffer->resource.device == batch->device ||
            FAIL(error, INVALID, "the buffer belongs to another device"));
}

// `from` may be NULL.
static bool begin_transfer(spvgen_batch *batch, const char *name, spvgen_buffer *to,
                           spvgen_buffer *from, spvgen_error *error) {
    if (spvk_must_start_span(batch) || spvk_conflicts(batch, &to->resource, true) ||
        (from != NULL && spvk_conflicts(batch, &from->resource, false))) {
        spvk_batch_barrier(batch, false);
    }
    spvk_note_use(batch, &to->resource, true);
    if (from != NULL) {
        spvk_note_use(batch, &from->resource, false);
    }
    return spvk_begin_command(batch, name, NULL, NULL, error);
}

bool spvgen_batch_copy(spvgen_batch *batch, spvgen_buffer *to, uint64_t to_offset,
                       spvgen_buffer *from, uint64_t from_offset, uint64_t size,
                       spvgen_error *error) {
    if (!check_range(batch, to, to_offset, size, true, error) ||
        !check_range(batch, from, from_offset, size, false, error)) {
        return false;
    }
    if (to == from && to_offset < from_offset + size && from_offset < to_offset + size) {
        return FAIL(error, INVALID, "cannot copy between overlapping ranges");
    }
    if (!spvk_batch_open(batch, 2, error) ||
        (size > 0 && !begin_transfer(batch, "(copy)", to, from, error))) {
        return false;
    }
    if (size > 0) {
        batch->device->vk.vkCmdCopyBuffer(batch->commands, from->handle, to->handle, 1,
                                          &(VkBufferCopy){from_offset, to_offset, size});
        spvk_end_command(batch);
    }
    return true;
}

bool spvgen_batch_fill(spvgen_batch *batch, spvgen_buffer *buffer, uint64_t offset, uint64_t size,
                       uint32_t word, spvgen_error *error) {
    if (!check_range(batch, buffer, offset, size, true, error)) {
        return false;
    }
    if (offset % 4 != 0 || size % 4 != 0) {
        return FAIL(error, INVALID,
                    "cannot fill %" PRIu64 " bytes at offset %" PRIu64
                    ": both must be multiples of 4",
                    size, offset);
    }
    if (!spvk_batch_open(batch, 1, error) ||
        (size > 0 && !begin_transfer(batch, "(fill)", buffer, NULL, error))) {
        return false;
    }
    if (size > 0) {
        batch->device->vk.vkCmdFillBuffer(batch->commands, buffer->handle, offset, size, word);
        spvk_end_command(batch);
    }
    return true;
}

bool spvgen_batch_record(spvgen_batch *batch,
                         void (*record)(void *context, struct VkCommandBuffer_T *commands),
                         void *context, spvgen_error *error) {
    if (!spvk_given(batch, "batch", error) ||
        !(record != NULL || FAIL(error, INVALID, "the recording function is NULL")) ||
        !spvk_batch_open(batch, 0, error)) {
        return false;
    }
    start_span(batch, all_writes, all_accesses);
    record(context, batch->commands);
    start_span(batch, all_writes, all_accesses);
    batch->bound = NULL;
    batch->has_foreign_commands = true;
    return true;
}
