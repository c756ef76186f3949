// Checking a dispatch against its shader, and recording it. This is the hot path: once a shader
// has run, it allocates nothing and decodes no reflection.
#include "internal.h"
#include "profile.h"

#include <stdarg.h>
#include <stdio.h>

enum { SETS_PER_POOL = 256 };

// Where a complaint about one argument goes.
typedef struct Binder {
    spvgen_device *device;
    const Program *program;
    Slot *slot;
    spvgen_error *error;
} Binder;

PRINTF_LIKE(3) static void complain(Binder *binder, spvgen_error_code code, const char *form, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, form);
    (void)vsnprintf(cause, sizeof cause, form, arguments);
    va_end(arguments);
    const spvgen_binding *declared = &binder->slot->declared;
    char set[32] = "";
    if (declared->set != 0) {
        (void)snprintf(set, sizeof set, "set %u, ", declared->set);
    }
    spvk_report(binder->error, code, "%s: %sbinding %u (%s): %s", binder->program->name, set,
                declared->binding, declared->name, cause);
}

#define REFUSE(binder, code, ...) (complain(binder, SPVGEN_ERROR_##code, __VA_ARGS__), false)

static bool refuse_kind(Binder *binder, const spvgen_argument *argument) {
    static const char *const kinds[] = {"nothing",
                                        "a buffer",
                                        "an image",
                                        "a buffer and an image",
                                        "a sampler",
                                        "a buffer and a sampler",
                                        "an image and a sampler",
                                        "a buffer, an image and a sampler"};
    int kind = (argument->buffer != NULL ? 1 : 0) | (argument->image != NULL ? 2 : 0) |
               (argument->sampler != NULL ? 4 : 0);
    return REFUSE(binder, INVALID, "is a %s, but was given %s",
                  spvgen_binding_type_name(binder->slot->declared.type), kinds[kind]);
}

static bool bind_buffer(Binder *binder, const spvgen_argument *argument) {
    Slot *slot = binder->slot;
    spvgen_buffer *buffer = argument->buffer;
    if (buffer == NULL || argument->image != NULL || argument->sampler != NULL) {
        return refuse_kind(binder, argument);
    }
    if (buffer->resource.device != binder->device) {
        return REFUSE(binder, INVALID, "the buffer belongs to another device");
    }
    if ((buffer->usage & slot->usage) == 0) {
        return REFUSE(binder, INVALID, "the adopted buffer lacks the usage of a %s",
                      spvgen_binding_type_name(slot->declared.type));
    }
    uint64_t offset = argument->offset;
    if (offset >= buffer->size || argument->size > buffer->size - offset) {
        return REFUSE(binder, INVALID,
                      "offset %" PRIu64 " and size %" PRIu64 " lie outside a buffer of %" PRIu64
                      " bytes",
                      offset, argument->size, buffer->size);
    }
    if ((offset & (slot->alignment - 1)) != 0) {
        return REFUSE(binder, LIMIT,
                      "offset %" PRIu64 " is not a multiple of the device's alignment, %" PRIu64,
                      offset, slot->alignment);
    }
    uint64_t size = argument->size != 0 ? argument->size : buffer->size - offset;
    if (size > slot->max_range) {
        return REFUSE(binder, LIMIT,
                      "%" PRIu64 " bytes are past the device's max%sBufferRange of %" PRIu64, size,
                      slot->declared.type == SPVGEN_BINDING_STORAGE_BUFFER ? "Storage" : "Uniform",
                      slot->max_range);
    }
    if (size < slot->declared.min_size) {
        return REFUSE(binder, INVALID, "needs %u bytes, but was given %" PRIu64,
                      slot->declared.min_size, size);
    }
    slot->resource = &buffer->resource;
    slot->buffer = (VkDescriptorBufferInfo){buffer->handle, offset, size};
    return true;
}

static bool bind_image(Binder *binder, spvgen_image *image) {
    const spvgen_binding *declared = &binder->slot->declared;
    if (image->resource.device != binder->device) {
        return REFUSE(binder, INVALID, "the image belongs to another device");
    }
    if (image->dimension != declared->image_dimension) {
        return REFUSE(binder, INVALID, "is %dD, but was given a %dD image",
                      (int)declared->image_dimension, (int)image->dimension);
    }
    if (declared->image_format != 0 && declared->image_format != (uint32_t)image->format->format) {
        return REFUSE(binder, INVALID, "is %s, but was given an image of %s",
                      spvk_format_name((VkFormat)declared->image_format), image->format->name);
    }
    if (declared->image_format == 0 && declared->scalar != image->format->sampled_as) {
        return REFUSE(binder, INVALID, "has %s texels, but was given an image of %s",
                      spvgen_scalar_name(declared->scalar), image->format->name);
    }
    binder->slot->resource = &image->resource;
    binder->slot->image.imageView = image->view;
    return true;
}

static bool bind_sampler(Binder *binder, const spvgen_sampler *sampler, const spvgen_image *image) {
    if (sampler == NULL) {
        sampler = spvgen_sampler_get(binder->device, &(spvgen_sampler_desc){0}, binder->error);
        if (sampler == NULL) {
            return false;
        }
    }
    if (sampler->device != binder->device) {
        return REFUSE(binder, INVALID, "the sampler belongs to another device");
    }
    if (image != NULL && sampler->linear && !image->can_interpolate) {
        return REFUSE(binder, UNSUPPORTED, "the device cannot interpolate an image of %s",
                      image->format->name);
    }
    bool integers = image != NULL && image->format->sampled_as != SPVGEN_SCALAR_FLOAT32;
    binder->slot->image.sampler = integers ? sampler->for_integers : sampler->for_floats;
    return true;
}

static bool bind_image_or_sampler(Binder *binder, const spvgen_argument *argument) {
    spvgen_binding_type type = binder->slot->declared.type;
    bool takes_image = type != SPVGEN_BINDING_SAMPLER;
    bool takes_sampler = !takes_image || type == SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER;
    if (argument->buffer != NULL || (argument->image != NULL) != takes_image ||
        (argument->sampler != NULL && !takes_sampler)) {
        return refuse_kind(binder, argument);
    }
    return (!takes_image || bind_image(binder, argument->image)) &&
           (!takes_sampler || bind_sampler(binder, argument->sampler, argument->image));
}

static bool refuse_count(const Program *program, size_t given, spvgen_error *error) {
    Text names = {0};
    for (uint32_t i = 0; i < program->slot_count; i++) {
        spvk_append(&names, "%s%s", i > 0 ? ", " : "", program->slots[i].declared.name);
    }
    spvk_report(error, SPVGEN_ERROR_INVALID, "%s: was given %zu arguments, but takes %u (%s)",
                program->name, given, program->slot_count, names.data != NULL ? names.data : "");
    free(names.data);
    return false;
}

static bool bind_arguments(spvgen_device *device, Program *program, const spvgen_dispatch *dispatch,
                           spvgen_error *error) {
    size_t given = dispatch->arguments != NULL ? dispatch->argument_count : 0;
    if (given != program->slot_count) {
        return refuse_count(program, given, error);
    }
    Binder binder = {device, program, program->slots, error};
    for (size_t i = 0; i < given; i++, binder.slot++) {
        const spvgen_argument *argument = &dispatch->arguments[i];
        if (!(binder.slot->is_buffer ? bind_buffer(&binder, argument)
                                     : bind_image_or_sampler(&binder, argument))) {
            return false;
        }
    }
    return true;
}

static bool check_push_constants(const Program *program, const spvgen_dispatch *dispatch,
                                 spvgen_error *error) {
    size_t given = dispatch->push_constants != NULL ? dispatch->push_constants_size : 0;
    return (given >= program->info.push_constant_size && given <= program->push_padded) ||
           FAIL(error, INVALID, "%s: was given %zu bytes of push constants, but takes %u",
                program->name, given, program->info.push_constant_size);
}

static bool count_groups(const spvgen_device *device, const Pipeline *pipeline,
                         const spvgen_dispatch *dispatch, uint32_t groups[3], spvgen_error *error) {
    const Program *program = pipeline->program;
    const uint32_t *extent = dispatch->extent;
    bool by_extent = (extent[0] | extent[1] | extent[2]) != 0;
    if (by_extent && (dispatch->groups[0] | dispatch->groups[1] | dispatch->groups[2]) != 0) {
        return FAIL(error, INVALID, "%s: was given both groups and an extent", program->name);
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
                        program->name, count, "xyz"[axis], device -> adapter.info.max_groups[axis]);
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

static bool bind_descriptor_sets(spvgen_batch *batch, Program *program, spvgen_error *error) {
    if (batch->sets_left < program->set_count || batch->descriptors_left < program->slot_count) {
        if (batch->pools_used == batch->pool_count && !add_pool(batch, error)) {
            return false;
        }
        batch->pools_used++;
        batch->sets_left = SETS_PER_POOL;
        batch->descriptors_left = MAX_DESCRIPTORS;
    }
    batch->sets_left -= program->set_count;
    batch->descriptors_left -= program->slot_count;

    const spvgen_device *device = batch->device;
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = batch->descriptor_pools[batch->pools_used - 1],
        .descriptorSetCount = program->set_count,
        .pSetLayouts = program->set_layouts};
    VkDescriptorSet sets[MAX_SETS];
    if (!spvk_check(device->vk.vkAllocateDescriptorSets(device->handle, &info, sets),
                    "allocate a descriptor set", error)) {
        return false;
    }
    for (uint32_t i = 0; i < program->slot_count; i++) {
        program->writes[i].dstSet = sets[program->slots[i].declared.set];
    }
    device->vk.vkUpdateDescriptorSets(device->handle, program->slot_count, program->writes, 0,
                                      NULL);
    device->vk.vkCmdBindDescriptorSets(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                       program->layout, 0, program->set_count, sets, 0, NULL);
    return true;
}

// Recording

// Vulkan takes whole words, and a block may end in a half.
static void record_push_constants(const spvgen_batch *batch, const Program *program,
                                  const unsigned char *data) {
    PFN_vkCmdPushConstants push = batch->device->vk.vkCmdPushConstants;
    uint32_t size = program->info.push_constant_size;
    uint32_t whole = size & ~3U;
    if (whole > 0) {
        push(batch->commands, program->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, whole, data);
    }
    if (whole < size) {
        uint32_t last = 0;
        memcpy(&last, data + whole, size - whole);
        push(batch->commands, program->layout, VK_SHADER_STAGE_COMPUTE_BIT, whole, 4, &last);
    }
}

static bool needs_barrier(const spvgen_batch *batch, const Program *program) {
    for (const Slot *slot = program->slots; slot < program->slots + program->slot_count; slot++) {
        if (slot->resource != NULL && spvk_conflicts(batch, slot->resource, slot->writes)) {
            return true;
        }
    }
    return false;
}

static bool record(spvgen_batch *batch, const Pipeline *pipeline, const void *push_constants,
                   const uint32_t groups[3], spvgen_error *error) {
    const spvgen_device *device = batch->device;
    Program *program = pipeline->program;
    if (spvk_must_isolate(batch) || needs_barrier(batch, program)) {
        spvk_batch_barrier(batch);
    }
    // From here on the command buffer names the resources, so it must keep them alive.
    for (const Slot *slot = program->slots; slot < program->slots + program->slot_count; slot++) {
        if (slot->resource != NULL) {
            spvk_note_use(batch, slot->resource, slot->writes);
        }
    }
    if (batch->bound != pipeline->handle) {
        batch->bound = pipeline->handle;
        device->vk.vkCmdBindPipeline(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE, batch->bound);
    }
    if (program->pushes_descriptors) {
        device->vk.vkCmdPushDescriptorSetKHR(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                             program->layout, 0, program->slot_count,
                                             program->writes);
    } else if (program->set_count > 0 && !bind_descriptor_sets(batch, program, error)) {
        return false;
    }
    record_push_constants(batch, program, push_constants);
    if (spvk_is_profiling(device) && !spvk_timing_begin(batch, pipeline, groups, error)) {
        return false;
    }
    device->vk.vkCmdDispatch(batch->commands, groups[0], groups[1], groups[2]);
    if (spvk_is_profiling(device)) {
        spvk_timing_end(batch);
    }
    batch->span_busy = true;
    return true;
}

bool spvgen_batch_dispatch(spvgen_batch *batch, const spvgen_dispatch *dispatch,
                           spvgen_error *error) {
    if (!spvk_given(batch, "batch", error)) {
        return false;
    }
    spvgen_device *device = batch->device;
    const Pipeline *pipeline = spvk_pipeline_get(device, dispatch, error);
    uint32_t groups[3];
    return pipeline != NULL && bind_arguments(device, pipeline->program, dispatch, error) &&
           check_push_constants(pipeline->program, dispatch, error) &&
           count_groups(device, pipeline, dispatch, groups, error) &&
           spvk_batch_open(batch, pipeline->program->slot_count, error) &&
           (groups[0] == 0 || record(batch, pipeline, dispatch->push_constants, groups, error));
}

bool spvgen_run(spvgen_device *device, const spvgen_dispatch *dispatch, spvgen_error *error) {
    spvgen_batch *batch =
        spvk_given(device, "device", error) ? spvk_scratch_open(device, error) : NULL;
    return batch != NULL && spvgen_batch_dispatch(batch, dispatch, error) &&
           spvk_scratch_run(device, error);
}
