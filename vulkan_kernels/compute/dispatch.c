// Recording a dispatch. This is the hot path: once a shader has run, it allocates nothing and
// decodes no reflection.
#include "pipeline.h"
#include "profile.h"

enum { SETS_PER_POOL = 256 };

// How many workgroups to run: these counts, or those at an offset in a buffer.
typedef struct Groups {
    uint32_t counts[3];
    spvgen_buffer *buffer;
    uint64_t offset;
} Groups;

static size_t push_constants_given(const spvgen_dispatch *dispatch) {
    return dispatch->push_constants != NULL ? dispatch->push_constants_size : 0;
}

static bool check_push_constants(const Pipeline *pipeline, const spvgen_dispatch *dispatch,
                                 spvgen_error *error) {
    size_t given = push_constants_given(dispatch);
    return (given >= pipeline->push_least && given <= pipeline->push_most) ||
           FAIL(error, INVALID, "%s: was given %zu bytes of push constants, but takes %u",
                pipeline->name, given, pipeline->push_least);
}

static bool check_indirect(const Pipeline *pipeline, const spvgen_dispatch *dispatch,
                           const Groups *groups, spvgen_error *error) {
    const spvgen_buffer *buffer = groups->buffer;
    const uint64_t offset = groups->offset;
    const char *name = pipeline->name;
    for (int axis = 0; axis < 3; axis++) {
        if (dispatch->groups[axis] != 0 || dispatch->extent[axis] != 0) {
            return FAIL(error, INVALID, "%s: was given both an indirect buffer and %s", name,
                        dispatch->groups[axis] != 0 ? "groups" : "an extent");
        }
    }
    if (buffer->resource.device != pipeline->resource.device) {
        return FAIL(error, INVALID, "%s: the indirect buffer belongs to another device", name);
    }
    if ((buffer->usage & VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT) == 0) {
        return FAIL(error, INVALID,
                    "%s: the adopted buffer lacks VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT", name);
    }
    return (offset % 4 == 0 && offset < buffer->size &&
            buffer->size - offset >= sizeof(VkDispatchIndirectCommand)) ||
           FAIL(error, INVALID,
                "%s: a buffer of %" PRIu64 " bytes has no three whole words at offset "
                "%" PRIu64,
                name, buffer->size, offset);
}

static bool count_groups(const spvgen_device *device, const Pipeline *pipeline,
                         const spvgen_dispatch *dispatch, uint32_t groups[3], spvgen_error *error) {
    const uint32_t *extent = dispatch->extent;
    bool by_extent = (extent[0] | extent[1] | extent[2]) != 0;
    if (by_extent && (dispatch->groups[0] | dispatch->groups[1] | dispatch->groups[2]) != 0) {
        return FAIL(error, INVALID, "%s: was given both groups and an extent", pipeline->name);
    }
    for (int axis = 0; axis < 3; axis++) {
        uint32_t count = by_extent ? extent[axis] : dispatch->groups[axis];
        if (by_extent && count > 1) {
            uint32_t items = pipeline->items_per_group[axis];
            count = (count - 1) / items + 1;
        }
        if (count > device->adapter.info.max_groups[axis]) {
            return FAIL(error, LIMIT,
                        "%s: %u workgroups along %c are past the device's "
                        "maxComputeWorkGroupCount of %u",
                        pipeline->name, count, "xyz"[axis],
                        device -> adapter.info.max_groups[axis]);
        }
        groups[axis] = axis > 0 && count == 0 ? 1 : count;
    }
    return true;
}

// Descriptor sets, for devices and shaders that cannot push descriptors

static bool add_pool(spvgen_batch *batch, spvgen_error *error) {
    static const VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_SAMPLER, MAX_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, MAX_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, MAX_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, MAX_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, MAX_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, MAX_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MAX_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX_DESCRIPTORS}};
    const VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = SETS_PER_POOL,
                                             .poolSizeCount = COUNT_OF(sizes),
                                             .pPoolSizes = sizes};
    const spvgen_device *device = batch->device;
    VkDescriptorPool *pools = spvk_reserve(batch->descriptor_pools, &batch->pool_capacity,
                                           batch->pool_count + 1, sizeof *pools, error);
    if (pools == NULL) {
        return false;
    }
    batch->descriptor_pools = pools;
    VkResult result =
        device->vk.vkCreateDescriptorPool(device->handle, &info, NULL, &pools[batch->pool_count]);
    batch->pool_count += result == VK_SUCCESS ? 1 : 0;
    return spvk_check(result, "create a descriptor pool", error);
}

static bool bind_descriptor_sets(spvgen_batch *batch, Pipeline *pipeline, spvgen_error *error) {
    if (batch->sets_left < pipeline->set_count || batch->descriptors_left < pipeline->slot_count) {
        if (batch->pools_used == batch->pool_count && !add_pool(batch, error)) {
            return false;
        }
        batch->pools_used++;
        batch->sets_left = SETS_PER_POOL;
        batch->descriptors_left = MAX_DESCRIPTORS;
    }
    batch->sets_left -= pipeline->set_count;
    batch->descriptors_left -= pipeline->slot_count;

    const spvgen_device *device = batch->device;
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = batch->descriptor_pools[batch->pools_used - 1],
        .descriptorSetCount = pipeline->set_count,
        .pSetLayouts = pipeline->set_layouts};
    VkDescriptorSet sets[MAX_SETS];
    if (!spvk_check(device->vk.vkAllocateDescriptorSets(device->handle, &info, sets),
                    "allocate a descriptor set", error)) {
        return false;
    }
    for (uint32_t i = 0; i < pipeline->slot_count; i++) {
        pipeline->writes[i].dstSet = sets[pipeline->slots[i].declared.set];
    }
    device->vk.vkUpdateDescriptorSets(device->handle, pipeline->slot_count, pipeline->writes, 0,
                                      NULL);
    device->vk.vkCmdBindDescriptorSets(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                       pipeline->layout, 0, pipeline->set_count, sets, 0, NULL);
    return true;
}

// Recording

// The batch owns the views of texel buffers, until it is reset.
static bool create_texel_views(spvgen_batch *batch, Pipeline *pipeline, spvgen_error *error) {
    const spvgen_device *device = batch->device;
    VkBufferView *views =
        spvk_reserve(batch->views, &batch->view_capacity, batch->view_count + pipeline->slot_count,
                     sizeof *views, error);
    if (views == NULL) {
        return false;
    }
    batch->views = views;
    for (Slot *slot = pipeline->slots; slot < pipeline->slots + pipeline->slot_count; slot++) {
        if (!slot->is_texel_buffer) {
            continue;
        }
        const VkBufferViewCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                             .buffer = slot->buffer.buffer,
                                             .format = slot->texel_format,
                                             .offset = slot->buffer.offset,
                                             .range = slot->buffer.range};
        if (!spvk_check(
                device->vk.vkCreateBufferView(device->handle, &info, NULL, &slot->texel_view),
                "create a buffer view", error)) {
            return false;
        }
        views[batch->view_count++] = slot->texel_view;
    }
    return true;
}

static void record_push_constants(const spvgen_batch *batch, const Pipeline *pipeline,
                                  const spvgen_dispatch *dispatch) {
    if (pipeline->push_range == 0) {
        return;
    }
    // Vulkan takes whole words, and a block may end in a half.
    const void *words = dispatch->push_constants;
    if (dispatch->push_constants_size < pipeline->push_range) {
        words = memcpy(pipeline->push_words, words, dispatch->push_constants_size);
    }
    batch->device->vk.vkCmdPushConstants(batch->commands, pipeline->layout,
                                         VK_SHADER_STAGE_COMPUTE_BIT, 0, pipeline->push_range,
                                         words);
}

static bool needs_barrier(const spvgen_batch *batch, const Pipeline *pipeline) {
    if (spvk_must_start_span(batch) || (pipeline->follows_addresses && batch->span_has_command)) {
        return true;
    }
    for (const Slot *slot = pipeline->slots; slot < pipeline->slots + pipeline->slot_count;
         slot++) {
        if (slot->resource != NULL && spvk_conflicts(batch, slot->resource, slot->writes)) {
            return true;
        }
    }
    return false;
}

// Whether the group counts may have been written since the last barrier that covered reading them.
static bool counts_are_pending(const spvgen_batch *batch, const Resource *counts) {
    return spvk_find_use(batch, counts)->written_in >= batch->indirect_span ||
           ((counts->has_address || batch->device->has_adopted_buffers) &&
            batch->address_span >= batch->indirect_span);
}

// Records the barrier that the dispatch needs, if any, and keeps alive all that it will name.
static void order_and_keep(spvgen_batch *batch, Pipeline *pipeline, spvgen_buffer *indirect) {
    bool for_group_counts = indirect != NULL && counts_are_pending(batch, &indirect->resource);
    if (for_group_counts || needs_barrier(batch, pipeline)) {
        spvk_batch_barrier(batch, for_group_counts);
    }
    for (const Slot *slot = pipeline->slots; slot < pipeline->slots + pipeline->slot_count;
         slot++) {
        if (slot->resource != NULL) {
            spvk_note_use(batch, slot->resource, slot->writes);
        }
    }
    if (indirect != NULL) {
        spvk_note_use(batch, &indirect->resource, false);
    }
    if (pipeline->follows_addresses) {
        batch->address_span = batch->span;
    }
    if (batch->bound != pipeline) {
        spvk_note_use(batch, &pipeline->resource, false);
    }
}

static bool record(spvgen_batch *batch, Pipeline *pipeline, const spvgen_dispatch *dispatch,
                   const Groups *groups, spvgen_error *error) {
    const spvgen_device *device = batch->device;
    order_and_keep(batch, pipeline, groups->buffer);
    if (pipeline->has_texel_buffers && !create_texel_views(batch, pipeline, error)) {
        return false;
    }
    if (batch->bound != pipeline) {
        batch->bound = pipeline;
        device->vk.vkCmdBindPipeline(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                     pipeline->handle);
    }
    if (pipeline->pushes_descriptors) {
        device->vk.vkCmdPushDescriptorSetKHR(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                             pipeline->layout, 0, pipeline->slot_count,
                                             pipeline->writes);
    } else if (pipeline->set_count > 0 && !bind_descriptor_sets(batch, pipeline, error)) {
        return false;
    }
    record_push_constants(batch, pipeline, dispatch);
    if (!spvk_begin_command(batch, pipeline->name, pipeline, groups->counts, error)) {
        return false;
    }
    if (groups->buffer != NULL) {
        device->vk.vkCmdDispatchIndirect(batch->commands, groups->buffer->handle, groups->offset);
    } else {
        device->vk.vkCmdDispatch(batch->commands, groups->counts[0], groups->counts[1],
                                 groups->counts[2]);
    }
    spvk_end_command(batch);
    return true;
}

static Pipeline *pipeline_for(spvgen_device *device, const spvgen_dispatch *dispatch,
                              spvgen_error *error) {
    if (!spvk_check_request(dispatch, error)) {
        return NULL;
    }
    Pipeline *pipeline = spvk_index_find(device, dispatch);
    if (pipeline == NULL && spvgen_prepare(device, dispatch, error)) {
        pipeline = spvk_index_find(device, dispatch);
    }
    return pipeline;
}

static bool check_and_record(spvgen_batch *batch, const spvgen_dispatch *dispatch,
                             size_t dispatch_size, size_t argument_size, Groups groups,
                             spvgen_error *error) {
    if (!spvk_given(batch, "batch", error) || !spvk_given(dispatch, "dispatch", error)) {
        return false;
    }
    spvgen_dispatch copy;
    dispatch = AT_OUR_SIZE(spvgen_dispatch, dispatch, dispatch_size, &copy, error);
    Pipeline *pipeline = dispatch != NULL ? pipeline_for(batch->device, dispatch, error) : NULL;
    if (pipeline == NULL) {
        return false;
    }
    const bool indirect = groups.buffer != NULL;
    const size_t uses = (size_t)pipeline->slot_count + 2; // with the pipeline and the counts
    return spvk_bind_arguments(pipeline, dispatch, argument_size, error) &&
           check_push_constants(pipeline, dispatch, error) &&
           (indirect ? check_indirect(pipeline, dispatch, &groups, error)
                     : count_groups(batch->device, pipeline, dispatch, groups.counts, error)) &&
           spvk_batch_open(batch, uses, error) &&
           ((groups.counts[0] == 0 && !indirect) ||
            record(batch, pipeline, dispatch, &groups, error));
}

bool spvgen_batch_dispatch_sized(spvgen_batch *batch, const spvgen_dispatch *dispatch,
                                 size_t dispatch_size, size_t argument_size, spvgen_error *error) {
    return check_and_record(batch, dispatch, dispatch_size, argument_size, (Groups){0}, error);
}

bool spvgen_batch_dispatch_indirect_sized(spvgen_batch *batch, const spvgen_dispatch *dispatch,
                                          size_t dispatch_size, size_t argument_size,
                                          spvgen_buffer *groups, uint64_t offset,
                                          spvgen_error *error) {
    return spvk_given(groups, "buffer of groups", error) &&
           check_and_record(batch, dispatch, dispatch_size, argument_size,
                            (Groups){.buffer = groups, .offset = offset}, error);
}

bool spvgen_run_sized(spvgen_device *device, const spvgen_dispatch *dispatch, size_t dispatch_size,
                      size_t argument_size, spvgen_error *error) {
    spvgen_batch *batch =
        spvk_given(device, "device", error) ? spvk_scratch_open(device, error) : NULL;
    return batch != NULL &&
           spvgen_batch_dispatch_sized(batch, dispatch, dispatch_size, argument_size, error) &&
           spvk_scratch_run(device, error);
}
