// The content of a buffer or image: one array of numbers, or a buffer's memory field by field.
#include "device/launch.h"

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

// A texel buffer's content is given as a buffer's is.
static bool check_texels(Values *values, const Slot *slot) {
    const size_t size = array_bytes(slot->content);
    const uint32_t format = slot->binding->image_format;
    if (size % spvk_format_from_vulkan(format)->texel_size != 0) {
        diag_error(values->diags, NO_LOC, "%s: %zu bytes are no whole number of %s texels",
                   slot->binding->name, size, image_format_name(format));
        return false;
    }
    return true;
}

// Memory

// Whole elements, so that a last vec4 or a packed read stays inside.
size_t slot_memory_size(const Slot *slot) {
    size_t bytes = array_bytes(slot->content);
    if (slot->pads_triples) {
        bytes = (slot->content->count + 2) / 3 * 4 * spvgen_scalar_size(slot->content->scalar);
    }
    const size_t unit =
        slot->binding->stride && !slot->binding->min_size ? slot->binding->stride : 1;
    return (bytes + unit - 1) / unit * unit;
}

void slot_copy(const Slot *slot, unsigned char *memory, unsigned char *dense, bool to_memory) {
    size_t bytes = array_bytes(slot->content);
    size_t size = spvgen_scalar_size(slot->content->scalar);
    size_t run = slot->pads_triples ? 3 * size : bytes;
    unsigned char *padded = memory;
    for (size_t done = 0; done < bytes; done += run) {
        padded += done ? run + size : 0;
        size_t length = bytes - done < run ? bytes - done : run;
        memcpy(to_memory ? padded : dense + done, to_memory ? dense + done : padded, length);
    }
}

// Fields

static bool field_is_open(const BufferField *field) {
    return field->shape.rank > 0 && field->shape.sizes[0] == 0;
}

// With so many elements in the buffer's open array. One number is an array too.
static Shape field_shape(const BufferField *field, size_t elements) {
    Shape shape = field->shape.rank > 0 ? field->shape : (Shape){1, {1}};
    shape.sizes[0] = field_is_open(field) ? elements : shape.sizes[0];
    return shape;
}

static size_t field_count(const BufferField *field, size_t elements) {
    const Shape shape = field_shape(field, elements);
    size_t count = 0;
    return shape_count(&shape, field->scalar, &count) ? count : SIZE_MAX;
}

// Passes over the numbers that lie outside `memory`.
static void copy_field(const BufferField *field, unsigned char *memory, size_t memory_size,
                       const Array *dense, bool to_memory) {
    const size_t size = spvgen_scalar_size(field->scalar);
    for (size_t i = 0; i < dense->count; i++) {
        uint64_t offset = field->offset;
        size_t rest = i;
        for (size_t axis = field->shape.rank; axis-- > 0;) {
            offset +=
                (uint64_t)(axis ? rest % field->shape.sizes[axis] : rest) * field->strides[axis];
            rest /= axis ? field->shape.sizes[axis] : 1;
        }
        if (offset + size <= memory_size) {
            memcpy(to_memory ? memory + offset : dense->data + i * size,
                   to_memory ? dense->data + i * size : memory + offset, size);
        }
    }
}

// The last element may be cut short, if its part of this field is there.
static size_t elements_with(const BufferField *field, size_t memory_size) {
    const size_t stride = field_is_open(field) ? field->strides[0] : 0;
    return stride > 0 && memory_size > field->offset
               ? (memory_size - field->offset + stride - 1) / stride
               : 0;
}

const Array *slot_extract(Arena *arena, const Slot *slot, const BufferField *field,
                          const Array *whole) {
    if (!field) {
        return whole;
    }
    Arena scratch = {0};
    const size_t size = slot->pads_triples ? slot_memory_size(slot) : array_bytes(whole);
    unsigned char *memory = slot->pads_triples ? arena_alloc(&scratch, size) : whole->data;
    if (slot->pads_triples) {
        slot_copy(slot, memory, whole->data, true);
    }
    const Shape shape = field_shape(field, elements_with(field, size));
    Array *array = ARENA_NEW(arena, Array);
    if (!array_create(arena, field->scalar, &shape, array)) {
        array_create(arena, field->scalar, &(Shape){1, {0}}, array);
    }
    copy_field(field, memory, size, array, false);
    arena_free(&scratch);
    return array;
}

SlotParts slot_parts(Arena *arena, const Slot *slot, const Array *whole) {
    SlotParts parts = {0};
    const Declaration *declaration = slot->declaration;
    const bool is_divided = whole->has_fields && declaration_has_members(declaration);
    for (size_t i = 0; is_divided && i < declaration->fields.count; i++) {
        const BufferField *field = &declaration->fields.items[i];
        VEC_PUSH(arena, &parts,
                 (SlotPart){field->name, field, slot_extract(arena, slot, field, whole)});
    }
    if (parts.count == 0) {
        VEC_PUSH(arena, &parts, (SlotPart){slot->binding->name, NULL, whole});
    }
    return parts;
}

typedef struct FieldValue {
    const BufferField *field;
    Setting setting;
    const Array *array; // NULL until the buffer's length gives it a shape
} FieldValue;

// A buffer's memory in the making.
typedef struct Assembly {
    Values *values;
    const Declaration *declaration;
    const Array *base;      // under the fields; zeros if NULL
    VEC(FieldValue) fields; // a later one covers an earlier
    size_t elements;        // of the open array, or 0 while nothing has told
} Assembly;

// With a type, the value is the field's memory.
static bool make_field(Assembly *assembly, FieldValue *value, const Shape *implied) {
    Values *values = assembly->values;
    const BufferField *field = value->field;
    const spvgen_scalar type = value->setting.type;
    Shape raw = {1, {0}};
    if (implied && type != SPVGEN_SCALAR_NONE && type != field->scalar) {
        raw.sizes[0] = elements_in(
            field_count(field, assembly->elements) * spvgen_scalar_size(field->scalar), type);
        implied = &raw;
    }
    const size_t first = values->diags->list.count;
    const Array *array =
        values_array(values, &value->setting, type ? type : field->scalar, implied);
    diags_place_from(values->diags, first, value->setting.loc);
    if (!array) {
        return false;
    }
    const size_t count = elements_in(array_bytes(array), field->scalar);
    const size_t each = field_count(field, 1);
    if (assembly->elements == 0 && field_is_open(field)) {
        assembly->elements = (count + each - 1) / each;
    }
    if (count == 0 || count != field_count(field, assembly->elements) ||
        count * spvgen_scalar_size(field->scalar) != array_bytes(array)) {
        const Shape shape = field_shape(field, assembly->elements);
        diag_error(values->diags, value->setting.loc,
                   "%s: the field is %s%s, and the value is %s%s", field->name,
                   spvgen_scalar_name(field->scalar), shape_text(values->arena, &shape),
                   spvgen_scalar_name(array->scalar), shape_text(values->arena, &array->shape));
        return false;
    }
    value->array = arena_copy(
        values->arena, &(Array){.scalar = field->scalar, .count = count, .data = array->data},
        sizeof *array);
    return true;
}

static bool add_field(Assembly *assembly, const BufferField *field, Setting setting) {
    FieldValue value = {field, setting, NULL};
    const ValueForm form = values_form(assembly->values, &setting);
    Shape shape = {0};
    const char *shapeless = NULL;
    if (form == FORM_GENERATOR &&
        !values_split_generator(assembly->values, &setting, &shape, &shapeless)) {
        return false;
    }
    const bool ok = (shapeless && shape.rank == 0) || make_field(assembly, &value, NULL);
    VEC_PUSH(assembly->values->arena, &assembly->fields, value);
    return ok;
}

static bool refuse_numbers(const Assembly *assembly, const Setting *setting, spvgen_scalar type) {
    const Declaration *declaration = assembly->declaration;
    Diags *diags = assembly->values->diags;
    Diag *diag =
        diag_error(diags, NO_LOC,
                   "%s: the buffer is not one open array of numbers, so say what to put in its "
                   "memory, as in %s:%s=%s",
                   setting->name, setting->name, spvgen_scalar_name(type), setting->value);
    if (declaration->fields.count > 0) {
        diag_note(diags, diag, NO_LOC, "or give its fields, such as '%s'",
                  declaration->fields.items[0].name);
    }
    return false;
}

// A generator with no type serves each field in the field's own. Its shape counts the elements.
static bool add_whole(Assembly *assembly, const Setting *setting, const Shape *implied) {
    Values *values = assembly->values;
    const Declaration *declaration = assembly->declaration;
    const ValueForm form = values_form(values, setting);
    const bool is_typed = setting->type != SPVGEN_SCALAR_NONE;
    const bool has_one = declaration->fields.count == 1;
    if (!is_typed && form == FORM_FILE) {
        // Bytes stay as they are. Any other type may be a mistake, as NumPy's usual float64 is.
        const Array *file = values_array(values, setting, SPVGEN_SCALAR_NONE, NULL);
        if (!file || spvgen_scalar_size(file->scalar) > 1) {
            return file && (has_one ? add_field(assembly, declaration->fields.items, *setting)
                                    : refuse_numbers(assembly, setting, file->scalar));
        }
    } else if (!is_typed && has_one) {
        return add_field(assembly, declaration->fields.items, *setting);
    } else if (!is_typed && form == FORM_GENERATOR && declaration->fields.count > 0) {
        Setting each = *setting;
        Shape shape;
        if (!values_split_generator(values, setting, &shape, &each.value)) {
            return false;
        }
        if (shape.rank > 0 && !shape_count(&shape, SPVGEN_SCALAR_UINT8, &assembly->elements)) {
            assembly->elements = ARRAY_MAX_BYTES; // which is refused later
        }
        each.datum = NULL;
        for (size_t i = 0; i < declaration->fields.count; i++) {
            each.name = declaration->fields.items[i].name;
            VEC_PUSH(values->arena, &assembly->fields,
                     (FieldValue){&declaration->fields.items[i], each, NULL});
        }
        return true;
    } else if (!is_typed) {
        return form != FORM_FAULTY && refuse_numbers(assembly, setting, SPVGEN_SCALAR_FLOAT32);
    }
    const uint32_t fixed = declaration->binding.min_size;
    const Shape block = {1, {elements_in(fixed, setting->type)}};
    implied = implied                                               ? implied
              : declaration->open_stride == 0 && block.sizes[0] > 0 ? &block
                                                                    : NULL;
    assembly->base = values_array(values, setting, setting->type, implied);
    if (assembly->base && declaration->open_stride > 0 && array_bytes(assembly->base) > fixed) {
        assembly->elements = (array_bytes(assembly->base) - fixed) / declaration->open_stride;
    }
    return assembly->base != NULL;
}

static const Array *finish_assembly(Assembly *assembly, const SlotParts *expected) {
    Values *values = assembly->values;
    const Declaration *declaration = assembly->declaration;
    const char *name = declaration->binding.name;
    for (size_t i = 0; assembly->elements == 0 && i < expected->count; i++) {
        const BufferField *field = expected->items[i].field;
        if (field && field_is_open(field)) {
            assembly->elements = expected->items[i].array->count / field_count(field, 1);
        }
    }
    if (assembly->elements == 0 && declaration->open_stride > 0 && !assembly->base) {
        diag_error(values->diags, NO_LOC, "%s: say how many elements it has, as in %s=zeros:64",
                   name, name);
        return NULL;
    }
    const uint64_t size = assembly->base
                              ? array_bytes(assembly->base)
                              : declaration->binding.min_size +
                                    (uint64_t)assembly->elements * declaration->open_stride;
    if (size > ARRAY_MAX_BYTES) {
        diag_error(values->diags, NO_LOC, "%s: the buffer is larger than the limit of 4 GiB", name);
        return NULL;
    }
    Array *memory = ARENA_NEW(values->arena, Array);
    array_create(values->arena, SPVGEN_SCALAR_UINT8, &(Shape){1, {(size_t)size}}, memory);
    memory->has_fields = true;
    if (assembly->base) {
        memcpy(memory->data, assembly->base->data, memory->count);
    }
    for (size_t i = 0; i < assembly->fields.count; i++) {
        FieldValue *value = &assembly->fields.items[i];
        bool is_covered = false;
        for (size_t later = i + 1; later < assembly->fields.count; later++) {
            is_covered |= assembly->fields.items[later].field == value->field;
        }
        const Shape shape = field_shape(value->field, assembly->elements);
        if (!is_covered && !value->array && !make_field(assembly, value, &shape)) {
            return NULL;
        }
        if (!is_covered) {
            copy_field(value->field, memory->data, memory->count, value->array, true);
        }
    }
    return memory;
}

// What an earlier dispatch wrote replaces all that was said of the buffer before it.
static const Array *assemble(Values *values, const Input *input, const Settings *settings,
                             const Slot *slot, const Shape *implied) {
    Assembly assembly = {.values = values, .declaration = slot->declaration};
    const Setting *whole = settings_find(settings, str_from(slot->binding->name));
    if (whole && !add_whole(&assembly, whole, implied)) {
        return NULL;
    }
    const size_t first = whole && whole->array ? (size_t)(whole - settings->items) : 0;
    for (const Setting *setting = settings->items + first;
         setting < settings->items + settings->count; setting++) {
        const BufferField *field = NULL;
        const Declaration *declaration = input_declaration(input, setting->name, &field);
        if (!field || settings_find(settings, str_from(setting->name)) != setting) {
            continue;
        }
        if (declaration != slot->declaration) {
            diag_error(values->diags, setting->loc,
                       "%s: this buffer is also given as '%s'; keep to one of its declarations",
                       setting->name, slot->binding->name);
            return NULL;
        }
        if (!add_field(&assembly, field, *setting)) {
            return NULL;
        }
    }
    const bool is_as_typed =
        whole && whole->type != SPVGEN_SCALAR_NONE && assembly.fields.count == 0;
    return is_as_typed ? assembly.base : finish_assembly(&assembly, &slot->expected);
}

// Slots

spvgen_scalar slot_element_type(const Slot *slot, const Setting *setting) {
    if (setting && setting->type != SPVGEN_SCALAR_NONE) {
        return setting->type;
    }
    const ImageFormat *format = spvk_format_from_vulkan(slot->binding->image_format);
    return format && format->stored_as != SPVGEN_SCALAR_NONE ? format->stored_as
           : declaration_has_members(slot->declaration)      ? SPVGEN_SCALAR_NONE
                                                             : slot->binding->scalar;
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
    const bool is_texel_buffer =
        binding->type == SPVGEN_BINDING_STORAGE_TEXEL_BUFFER && binding->image_format;
    if (binding->type > SPVGEN_BINDING_STORAGE_IMAGE && !is_texel_buffer) {
        return str_format(arena, "a binding of type %s", spvgen_binding_type_name(binding->type));
    }
    if (binding->image_arrayed ||
        (binding->image_dimension != SPVGEN_IMAGE_2D &&
         binding->image_dimension != SPVGEN_IMAGE_3D && !is_texel_buffer)) {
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
    const uint32_t rows =
        binding->components / (slot->declaration->columns ? slot->declaration->columns : 1);
    slot->pads_triples = !is_raw && !array->has_fields && rows == 3 &&
                         elements_in(binding->stride, array->scalar) % 4 == 0;
    if (input->binding->min_size != SPVGEN_UNKNOWN_SIZE &&
        array_bytes(array) < input->binding->min_size) {
        diag_error(values->diags, NO_LOC, "%s: the block takes %" PRIu32 " bytes, but %s%s has %zu",
                   binding->name, input->binding->min_size, spvgen_scalar_name(array->scalar),
                   shape_text(values->arena, &array->shape), array_bytes(array));
        return false;
    }
    return true;
}

bool slot_fill(Slot *slot, Values *values, const Input *input, const Settings *settings) {
    const char *obstacle = unsupported(values->arena, input);
    if (obstacle) {
        diag_error(values->diags, NO_LOC, "%s: %s is not supported", input->name, obstacle);
        return false;
    }
    const Setting *setting = input_setting(input, settings);
    const Shape *implied = NULL;
    for (size_t i = 0; i < slot->expected.count; i++) {
        const SlotPart *part = &slot->expected.items[i];
        implied = part->field ? implied : &part->array->shape;
    }
    slot->content = declaration_has_members(slot->declaration)
                        ? assemble(values, input, settings, slot, implied)
                        : values_array(values, setting, slot_element_type(slot, setting), implied);
    if (!slot->content) {
        return false;
    }
    if (slot->content->count == 0) {
        diag_error(values->diags, NO_LOC, "%s: the array is empty", input->name);
        return false;
    }
    if (slot->binding->type == SPVGEN_BINDING_STORAGE_TEXEL_BUFFER) {
        return check_texels(values, slot);
    }
    return input->kind == INPUT_IMAGE ? describe_image(values, slot)
                                      : describe_buffer(values, input, setting, slot);
}
