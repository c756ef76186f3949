#include "runner/launch.h"

#include "spirv/formats.h"

#include <inttypes.h>

// Images

// For a shader that names no format, the first that fits the data is taken.
static const ImageFormat *find_format(const spvgen_binding *binding, spvgen_scalar scalar,
                                      size_t channels) {
    for (size_t i = 0; i < IMAGE_FORMAT_COUNT; i++) {
        const ImageFormat *format = &spvk_image_formats[i];
        bool suits = binding->image_format ? format->vulkan == binding->image_format
                     : scalar_is_float(binding->scalar)
                         ? scalar_is_float(format->sampled_as)
                         : !scalar_is_float(format->sampled_as) &&
                               scalar_is_signed(scalar) == scalar_is_signed(binding->scalar);
        if (suits && format->stored_as == scalar && format->channels == channels) {
            return format;
        }
    }
    return NULL;
}

static bool describe_image(Values *values, Slot *slot) {
    const spvgen_binding *binding = slot->binding;
    const Array *array = slot->content;
    const size_t *sizes = array->shape.sizes;
    size_t axes = binding->image_dimension == SPVGEN_IMAGE_3D ? 3 : 2;
    size_t channels = array->shape.rank == axes ? 1 : sizes[axes];
    const char *shape = shape_text(values->arena, &array->shape);
    if (array->shape.rank < axes || array->shape.rank > axes + 1) {
        diag_error(values->diags, NO_LOC,
                   "%s: a %zuD image needs the shape [%sheight, width, channels], not %s",
                   binding->name, axes, axes == 3 ? "depth, " : "", shape);
        return false;
    }
    const ImageFormat *format = find_format(binding, array->scalar, channels);
    if (!format) {
        const char *declared = image_format_name(binding->image_format);
        diag_error(values->diags, NO_LOC,
                   "%s: %s%s has %zu channel%s of %s, which an image of %s cannot hold",
                   binding->name, spvgen_scalar_name(array->scalar), shape, channels,
                   channels == 1 ? "" : "s", spvgen_scalar_name(array->scalar),
                   declared ? declared : spvgen_scalar_name(binding->scalar));
        return false;
    }
    slot->image = (spvgen_image_desc){.format = (spvgen_image_format)(format - spvk_image_formats),
                                      .width = (uint32_t)sizes[axes - 1],
                                      .height = (uint32_t)sizes[axes - 2],
                                      .depth = axes == 3 ? (uint32_t)sizes[0] : 0};
    return true;
}

bool layout_sampler(const Setting *setting, spvgen_sampler_desc *sampler, Diags *diags) {
    static const char *const modes[] = {[SPVGEN_CLAMP_TO_EDGE] = "edge",
                                        [SPVGEN_CLAMP_TO_ZERO] = "zero",
                                        [SPVGEN_REPEAT] = "repeat",
                                        [SPVGEN_MIRRORED_REPEAT] = "mirror"};
    Str rest = str_from(setting->value);
    for (Str word; take_field(&rest, ',', &word);) {
        size_t mode = 0;
        while (mode < COUNT_OF(modes) && !str_is(word, modes[mode])) {
            mode++;
        }
        if (mode < COUNT_OF(modes)) {
            sampler->address_mode = (spvgen_address_mode)mode;
        } else if (str_is(word, "nearest") || str_is(word, "linear")) {
            sampler->linear = str_is(word, "linear");
        } else {
            diag_error(diags, NO_LOC,
                       "%s: a sampler takes nearest or linear, and edge, zero, repeat or mirror, "
                       "not '%.*s'",
                       setting->name, STR_ARG(word));
            return false;
        }
    }
    return true;
}

// Buffers and images

spvgen_scalar layout_element_type(const Input *input, const Setting *setting) {
    const spvgen_binding *binding = input->binding;
    if (setting && setting->type != SPVGEN_SCALAR_NONE) {
        return setting->type;
    }
    const ImageFormat *format = spvk_format_from_vulkan(binding->image_format);
    if (format && format->stored_as != SPVGEN_SCALAR_NONE) {
        return format->stored_as;
    }
    // Other members may come before the array, and theirs is no type that reflection knows.
    return binding->min_size > 0 ? SPVGEN_SCALAR_NONE : scalar_on_host(binding->scalar);
}

// Returns NULL, or what stands in the way.
static const char *unsupported(Arena *arena, const Input *input) {
    const spvgen_binding *binding = input->binding;
    if (binding->count != 1) {
        return "an array of descriptors";
    }
    if (input->kind == INPUT_BUFFER) {
        return NULL;
    }
    if (binding->type > SPVGEN_BINDING_STORAGE_IMAGE) {
        return str_format(arena, "a binding of type %s", spvgen_binding_type_name(binding->type));
    }
    if (binding->image_arrayed || (binding->image_dimension != SPVGEN_IMAGE_2D &&
                                   binding->image_dimension != SPVGEN_IMAGE_3D)) {
        return "an image that is not plain 2D or 3D";
    }
    const ImageFormat *format = spvk_format_from_vulkan(binding->image_format);
    if (format && format->stored_as == SPVGEN_SCALAR_NONE) {
        return str_format(arena, "the packed format %s", image_format_name(binding->image_format));
    }
    return NULL;
}

static bool describe_buffer(Values *values, const Input *input, const Setting *setting,
                            Slot *slot) {
    const spvgen_binding *binding = slot->binding;
    const Array *array = slot->content;
    // What an earlier dispatch wrote was read back without its padding.
    const bool is_raw = setting->type != SPVGEN_SCALAR_NONE &&
                        !(setting->array && setting->type == binding->scalar);
    const uint32_t rows = binding->components / (input->columns ? input->columns : 1);
    slot->pads_triples =
        !is_raw && rows == 3 && elements_in(binding->stride, array->scalar) % 4 == 0;
    if (binding->min_size != SPVGEN_UNKNOWN_SIZE && array_bytes(array) < binding->min_size) {
        diag_error(values->diags, NO_LOC, "%s: the block takes %" PRIu32 " bytes, but %s%s has %zu",
                   binding->name, binding->min_size, spvgen_scalar_name(array->scalar),
                   shape_text(values->arena, &array->shape), array_bytes(array));
        return false;
    }
    return true;
}

bool layout_array(Values *values, const Input *input, const Setting *setting, Slot *slot) {
    const char *obstacle = unsupported(values->arena, input);
    if (obstacle) {
        diag_error(values->diags, NO_LOC, "%s: %s is not supported", input->name, obstacle);
        return false;
    }
    spvgen_scalar scalar = layout_element_type(input, setting);
    if (scalar == SPVGEN_SCALAR_NONE) {
        diag_error(values->diags, NO_LOC,
                   "%s: the buffer is not one open array of numbers, so say what to put in its "
                   "memory, as in %s:float32=%s",
                   input->name, input->name, setting->value);
        return false;
    }
    Shape block = {1, {elements_in(input->binding->min_size, scalar)}};
    const Shape *implied = slot->expected ? &slot->expected->shape
                           : input->binding->stride == 0 && block.sizes[0] > 0 &&
                                   input->binding->min_size != SPVGEN_UNKNOWN_SIZE
                               ? &block
                               : NULL;
    slot->content = values_array(values, setting, scalar, implied);
    if (!slot->content) {
        return false;
    }
    if (slot->content->count == 0) {
        diag_error(values->diags, NO_LOC, "%s: the array is empty", input->name);
        return false;
    }
    return input->kind == INPUT_IMAGE ? describe_image(values, slot)
                                      : describe_buffer(values, input, setting, slot);
}

// Members of uniform and push-constant blocks

// Numbers come in the order of a GLSL constructor: a matrix column by column.
static void scatter(const spvgen_member *member, const Array *array, unsigned char *block) {
    size_t size = spvgen_scalar_size(array->scalar);
    for (size_t i = 0; i < array->count; i++) {
        size_t row = i % member->components;
        size_t column = i / member->components % member->columns;
        size_t element = i / member->components / member->columns;
        size_t inner = member->row_major ? row * member->matrix_stride + column * size
                                         : column * member->matrix_stride + row * size;
        inner = member->columns > 1 ? inner : row * size;
        memcpy(block + member->offset + element * member->array_stride + inner,
               array->data + i * size, size);
    }
}

// NAME:TYPE=VALUE gives the member's memory as it is.
static bool copy_raw(Values *values, const Input *input, const Setting *setting,
                     unsigned char *block) {
    const spvgen_member *member = input->member;
    Shape whole = {1, {elements_in(member->size, setting->type)}};
    const Array *array = values_array(values, setting, setting->type, &whole);
    if (array && array_bytes(array) != member->size) {
        diag_error(values->diags, NO_LOC, "%s: it takes %" PRIu32 " bytes, not %zu", input->name,
                   member->size, array_bytes(array));
        return false;
    }
    if (array) {
        memcpy(block + member->offset, array->data, member->size);
    }
    return array != NULL;
}

bool layout_member(Values *values, const Input *input, const Setting *setting,
                   unsigned char *block) {
    const spvgen_member *member = input->member;
    if (strcmp(setting->value, "zeros") == 0) {
        return true;
    }
    if (setting->type != SPVGEN_SCALAR_NONE) {
        return copy_raw(values, input, setting, block);
    }
    const spvgen_scalar scalar = scalar_on_host(member->scalar);
    if (scalar == SPVGEN_SCALAR_NONE) {
        diag_error(values->diags, NO_LOC,
                   "%s: it is a long array of structs, so say what to put in its memory, as in "
                   "%s:float32=%s",
                   input->name, input->name, setting->value);
        return false;
    }
    size_t count = (size_t)member->components * member->columns *
                   (member->array_count ? member->array_count : 1);
    const Array *array = values_array(values, setting, scalar, &(Shape){1, {count}});
    if (array && array->count != count) {
        Buf type = {0};
        print_member_type(&type, member);
        diag_error(values->diags, NO_LOC, "%s: %.*s takes %zu number%s, not %zu", input->name,
                   STR_ARG(buf_str(&type)), count, count == 1 ? "" : "s", array->count);
        buf_free(&type);
        return false;
    }
    if (array) {
        scatter(member, array, block);
    }
    return array != NULL;
}
