// Checking a dispatch's arguments against its shader's bindings.
#include "pipeline.h"

#include <stdarg.h>
#include <stdio.h>

// Where a complaint about one argument goes.
typedef struct Binder {
    spvgen_device *device;
    const Pipeline *pipeline;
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
    spvk_report(binder->error, code, "%s: %sbinding %u (%s): %s", binder->pipeline->name, set,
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

static const ImageFormat *texel_format(const spvgen_binding *declared,
                                       const spvgen_buffer *buffer) {
    const ImageFormat *format = spvk_format_from_vulkan(declared->image_format);
    format = format != NULL ? format : buffer->texel_format;
    return format != NULL
               ? format
               : &spvk_image_formats[declared->scalar == SPVGEN_SCALAR_INT32    ? SPVGEN_RGBA32I
                                     : declared->scalar == SPVGEN_SCALAR_UINT32 ? SPVGEN_RGBA32UI
                                                                                : SPVGEN_RGBA32F];
}

static bool bind_texels(Binder *binder, const spvgen_argument *argument) {
    const spvgen_device *device = binder->device;
    Slot *slot = binder->slot;
    const ImageFormat *format = texel_format(&slot->declared, argument->buffer);
    if (format->sampled_as != slot->declared.scalar) {
        return REFUSE(binder, INVALID, "has %s texels, but was given a buffer of %s",
                      spvgen_scalar_name(slot->declared.scalar), format->name);
    }
    VkFormatFeatureFlags needed = slot->declared.type == SPVGEN_BINDING_STORAGE_TEXEL_BUFFER
                                      ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
                                      : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
    const VkFormatFeatureFlags features = spvk_format_properties(device, format).bufferFeatures;
    if ((features & needed) == 0) {
        return REFUSE(binder, UNSUPPORTED, "the device lacks a %s of %s",
                      spvgen_binding_type_name(slot->declared.type), format->name);
    }
    uint64_t texels = slot->buffer.range / format->texel_size;
    if (texels == 0 || argument->size % format->texel_size != 0) {
        return REFUSE(binder, INVALID, "%" PRIu64 " bytes are no whole number of %s texels",
                      slot->buffer.range, format->name);
    }
    uint32_t most = device->adapter.properties.limits.maxTexelBufferElements;
    if (texels > most) {
        return REFUSE(binder, LIMIT,
                      "%" PRIu64 " texels are past the device's maxTexelBufferElements of %u",
                      texels, most);
    }
    slot->buffer.range = texels * format->texel_size;
    slot->texel_format = (VkFormat)format->vulkan;
    // A view has every usage of its buffer, and its format must allow them all.
    const VkBufferUsageFlags lacking = (features & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
                                            ? 0
                                            : VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT) |
                                       (features & VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT
                                            ? 0
                                            : VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT);
    if ((argument->buffer->usage & lacking) == 0) {
        return true;
    }
    if (argument->buffer->adopted) {
        return REFUSE(binder, UNSUPPORTED,
                      "the adopted buffer has both texel usages, but the device's %s has only one",
                      format->name);
    }
    slot->buffer.buffer = spvk_texel_alias(argument->buffer, slot->usage, binder->error);
    return slot->buffer.buffer != VK_NULL_HANDLE;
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
    return !slot->is_texel_buffer || bind_texels(binder, argument);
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
    if (declared->image_format != 0 && declared->image_format != image->format->vulkan) {
        const ImageFormat *format = spvk_format_from_vulkan(declared->image_format);
        return REFUSE(binder, INVALID, "is %s, but was given an image of %s",
                      format != NULL ? format->name : "of an unknown format", image->format->name);
    }
    if (declared->image_format == 0 && declared->scalar != image->format->sampled_as) {
        return REFUSE(binder, INVALID, "has %s texels, but was given an image of %s",
                      spvgen_scalar_name(declared->scalar), image->format->name);
    }
    if (declared->type == SPVGEN_BINDING_STORAGE_IMAGE ? !image->can_store : !image->can_sample) {
        return REFUSE(binder, UNSUPPORTED, "the device lacks a %s of %s",
                      spvgen_binding_type_name(declared->type), image->format->name);
    }
    binder->slot->resource = &image->resource;
    binder->slot->image.imageView = image->view;
    return true;
}

static bool pair_with_sampler(Binder *binder, const spvgen_image *image, Slot *sampler_slot) {
    const spvgen_sampler *sampler = sampler_slot->sampler;
    if (sampler->linear && !image->can_interpolate) {
        return REFUSE(binder, UNSUPPORTED, "the device cannot interpolate an image of %s",
                      image->format->name);
    }
    if (image->format->sampled_as != SPVGEN_SCALAR_FLOAT32) {
        sampler_slot->image.sampler = sampler->for_integers;
    }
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
    binder->slot->sampler = sampler;
    binder->slot->image.sampler = sampler->for_floats;
    return image == NULL || pair_with_sampler(binder, image, binder->slot);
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

static bool refuse_count(const Pipeline *pipeline, size_t given, spvgen_error *error) {
    Text names = {0};
    for (uint32_t i = 0; i < pipeline->slot_count; i++) {
        spvk_append(&names, "%s%s", i > 0 ? ", " : "", pipeline->slots[i].declared.name);
    }
    spvk_report(error, SPVGEN_ERROR_INVALID, "%s: was given %zu arguments, but takes %u (%s)",
                pipeline->name, given, pipeline->slot_count, names.data != NULL ? names.data : "");
    free(names.data);
    return false;
}

bool spvk_bind_arguments(Pipeline *pipeline, const spvgen_dispatch *dispatch, size_t argument_size,
                         spvgen_error *error) {
    size_t given = dispatch->arguments != NULL ? dispatch->argument_count : 0;
    if (given != pipeline->slot_count) {
        return refuse_count(pipeline, given, error);
    }
    Binder binder = {pipeline->resource.device, pipeline, pipeline->slots, error};
    for (size_t i = 0; i < given; i++, binder.slot++) {
        spvgen_argument copy;
        const spvgen_argument *argument =
            AT_OUR_SIZE(spvgen_argument, (const char *)dispatch->arguments + i * argument_size,
                        argument_size, &copy, error);
        if (argument == NULL ||
            !(binder.slot->is_buffer ? bind_buffer(&binder, argument)
                                     : bind_image_or_sampler(&binder, argument))) {
            return false;
        }
    }
    for (size_t i = 0; i < pipeline->sampling_count; i++) {
        binder.slot = &pipeline->slots[pipeline->samplings[i].image];
        Slot *sampler = &pipeline->slots[pipeline->samplings[i].sampler];
        if (binder.slot->resource != NULL && sampler->sampler != NULL &&
            !pair_with_sampler(&binder, (const spvgen_image *)binder.slot->resource, sampler)) {
            return false;
        }
    }
    return true;
}
