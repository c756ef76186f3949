#include "device/launch.h"

#include "base/suggest.h"
#include "spirv/formats.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// Requests

void request_add(Request *request, Settings *list, Setting setting) {
    VEC_PUSH(request->values.arena, list, setting);
    VEC_PUSH(request->values.arena, &request->expressions, setting.value);
}

void request_set_size(Request *request, const char *size, bool counts_groups) {
    request->size = size;
    request->size_counts_groups = counts_groups;
    VEC_PUSH(request->values.arena, &request->expressions, size);
}

bool workgroup_parse(const char *subject, const char *text, Workgroup *workgroup, Loc loc,
                     Diags *diags) {
    *workgroup = (Workgroup){{0}};
    const char *next = text;
    for (size_t axis = 0; axis < 3 && *next >= '1' && *next <= '9'; axis++) {
        char *end = NULL;
        unsigned long long size = strtoull(next, &end, 10);
        workgroup->size[axis] = (uint32_t)size;
        if (size <= UINT32_MAX && *end == '\0') {
            return true;
        }
        if (size > UINT32_MAX || *end != ',') {
            break;
        }
        next = end + 1;
    }
    diag_error(diags, loc, "%s needs up to three sizes, such as 64 or 16,16, not '%s'", subject,
               text);
    return false;
}

bool tolerance_parse(const char *subject, const char *text, double *tolerance, Loc loc,
                     Diags *diags) {
    char *end = NULL;
    *tolerance = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(*tolerance) || *tolerance < 0) {
        diag_error(diags, loc, "%s needs a number such as 1e-3 or 0, not '%s'", subject, text);
        return false;
    }
    return true;
}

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

static bool layout_sampler(const Setting *setting, spvgen_sampler_desc *sampler, Diags *diags) {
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

static spvgen_scalar layout_element_type(const Input *input, const Setting *setting) {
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

static bool layout_array(Values *values, const Input *input, const Setting *setting, Slot *slot) {
    const char *obstacle = unsupported(values->arena, input);
    if (obstacle) {
        diag_error(values->diags, NO_LOC, "%s: %s is not supported", input->name, obstacle);
        return false;
    }
    spvgen_scalar scalar = layout_element_type(input, setting);
    if (scalar == SPVGEN_SCALAR_NONE && value_is_file(setting->value)) {
        // A file's own type keeps its bytes as they are, and any other would convert each number.
        const Array *file = values_array(values, setting, scalar, NULL);
        if (!file) {
            return false;
        }
        scalar = file->scalar;
        if (spvgen_scalar_size(scalar) > 1) {
            diag_error(values->diags, NO_LOC,
                       "%s: the buffer is not one open array of numbers; if the file holds its "
                       "memory as it is, say %s:%s=%s",
                       input->name, input->name, spvgen_scalar_name(scalar), setting->value);
            return false;
        }
    }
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

static bool layout_member(Values *values, const Input *input, const Setting *setting,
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
                   "%s:uint8=BYTES.npy or %s:float32=1,2",
                   input->name, input->name, input->name);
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

// Slots

bool slot_is_array(const Slot *slot) {
    return slot->binding->type != SPVGEN_BINDING_UNIFORM_BUFFER &&
           slot->binding->type != SPVGEN_BINDING_SAMPLER;
}

bool slot_is_output(const Slot *slot) {
    return slot_is_array(slot) && (slot->binding->access & SPVGEN_ACCESS_WRITE);
}

Slot *launch_find_array(const Launch *launch, const char *flag, const char *name, Diags *diags) {
    Suggestion suggestion = {.wanted = str_from(name)};
    Slot *found = NULL;
    size_t matches = 0;
    for (Slot *slot = launch->slots; slot < launch->slots + launch->slot_count; slot++) {
        if (name[0] ? slot_is_array(slot) && strcmp(slot->binding->name, name) == 0
                    : slot_is_output(slot)) {
            found = slot;
            matches++;
        } else if (slot_is_array(slot)) {
            suggest_offer(&suggestion, str_from(slot->binding->name));
        }
    }
    if (matches == 1) {
        return found;
    }
    Diag *diag =
        name[0]
            ? diag_error(diags, NO_LOC, "%s: the shader has no buffer or image '%s'", flag, name)
            : diag_error(diags, NO_LOC, "%s needs NAME= here: the shader has %zu outputs", flag,
                         matches);
    suggest_report(&suggestion, diags, diag);
    inputs_add_note(launch->shader, diags, diag);
    return NULL;
}

Comparison launch_compare(const Launch *launch, const Slot *slot, const Array *got,
                          Tolerance tolerance, const char *subject, Diags *diags) {
    const Comparison comparison =
        compare_arrays(got, slot->expected, tolerance, SPVGEN_SCALAR_NONE);
    if (comparison.mismatches == 0) {
        return comparison;
    }
    Diag *diag = comparison_report(&comparison, subject, got, slot->expected, diags);
    const spvgen_scalar precision = coarser_float(got->scalar, slot->expected->scalar);
    for (size_t i = 0;
         tolerance.relative < 0 && scalar_is_float(got->scalar) && i < launch->slot_count; i++) {
        const Array *input = launch->slots[i].content;
        if (input && coarser_float(precision, input->scalar) != precision) {
            diag_note(diags, diag, NO_LOC,
                      "'%s' holds %s; if the shader computes in that, or the answer was made from "
                      "unrounded data, give a wider rtol",
                      launch->slots[i].binding->name, spvgen_scalar_name(input->scalar));
            break;
        }
    }
    return comparison;
}

// The workgroup size

bool launch_axis_is_open(const Launch *launch, size_t axis) {
    return launch->shader->reflection->workgroup_spec_ids[axis] != SPVGEN_NO_SPEC_ID &&
           !launch->workgroup_constants[axis];
}

// A constant of the author's that has the id of that axis, or NULL.
static const spvgen_spec_constant *named_axis_constant(const Reflection *reflection, size_t axis) {
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        if (constant->id == reflection->workgroup_spec_ids[axis] &&
            !str_starts_with(str_from(constant->name), "local_size_")) {
            return constant;
        }
    }
    return NULL;
}

const char *launch_workgroup_text(Arena *arena, const Launch *launch) {
    const uint32_t *size = launch->workgroup_size;
    size_t axes = 3;
    while (axes > 1 && size[axes - 1] == 1 && launch->size[axes - 1] == 1) {
        axes--;
    }
    Buf text = {0};
    for (size_t axis = 0; axis < axes; axis++) {
        buf_printf(&text, "%s%" PRIu32, axis ? "," : "", size[axis]);
    }
    return buf_finish(&text, arena).ptr;
}

bool launch_set_workgroup(Launch *launch, Workgroup workgroup, bool is_strict, const char *subject,
                          Diags *diags) {
    const Reflection *reflection = launch->shader->reflection;
    const uint32_t *ids = reflection->workgroup_spec_ids;
    for (size_t axis = 0; axis < 3; axis++) {
        const uint32_t size = workgroup.size[axis];
        uint32_t *current = &launch->workgroup_size[axis];
        size_t twin = 0; // the first axis with this id
        while (ids[twin] != ids[axis]) {
            twin++;
        }
        if (launch_axis_is_open(launch, axis) && twin == axis) {
            const spvgen_spec_constant *named = named_axis_constant(reflection, axis);
            *current = size                           ? size
                       : named && named->default_bits ? (uint32_t)named->default_bits
                                                      : 1;
        } else if (launch_axis_is_open(launch, axis)) {
            *current = launch->workgroup_size[twin];
        }
        if (size == 0 || size == *current) {
            continue;
        }
        if (launch->workgroup_constants[axis]) {
            diag_error(diags, NO_LOC,
                       "%s: %s=%" PRIu32
                       " is the workgroup's size along %c, so that cannot be %" PRIu32
                       "; give one of the two",
                       subject, launch->workgroup_constants[axis], *current, "xyz"[axis], size);
            return false;
        }
        if (is_strict) {
            Diag *diag = diag_error(diags, NO_LOC, "%s: the shader fixes its workgroup size at %s",
                                    subject, launch_workgroup_text(&diags->arena, launch));
            diag_note(diags, diag, NO_LOC,
                      "an axis can change only if it has a local_size_x_id or its like to itself");
            return false;
        }
    }
    return true;
}

// Preparing

// A case's key is the flag without its dashes.
static const char *spell(const Request *request, const char *flag) {
    return request->is_from_case ? flag + 2 : flag;
}

static bool set_constant(Launch *launch, Values *values, const Input *input,
                         const Setting *setting) {
    spvgen_scalar scalar = scalar_on_host(input->constant->scalar);
    if (setting->type != SPVGEN_SCALAR_NONE) {
        if (spvgen_scalar_size(setting->type) != spvgen_scalar_size(scalar)) {
            diag_error(values->diags, NO_LOC, "%s: %s has not the size of %s", input->name,
                       spvgen_scalar_name(setting->type), spvgen_scalar_name(scalar));
            return false;
        }
        scalar = setting->type;
    }
    const Array *array = values_array(values, setting, scalar, &(Shape){1, {1}});
    if (!array) {
        return false;
    }
    if (array->count != 1) {
        diag_error(values->diags, NO_LOC, "%s: it takes 1 number, not %zu", input->name,
                   array->count);
        return false;
    }
    uint32_t size = spvgen_scalar_size(scalar);
    spvgen_scalar as_bits = size == 1   ? SPVGEN_SCALAR_UINT8
                            : size == 2 ? SPVGEN_SCALAR_UINT16
                            : size == 4 ? SPVGEN_SCALAR_UINT32
                                        : SPVGEN_SCALAR_UINT64;
    spvgen_constant_value value = {input->constant->id,
                                   number_load(as_bits, array->data).magnitude};
    bool sets_workgroup = false;
    for (size_t axis = 0; axis < 3; axis++) {
        if (launch->shader->reflection->workgroup_spec_ids[axis] == value.id) {
            launch->workgroup_size[axis] = (uint32_t)value.bits;
            launch->workgroup_constants[axis] = input->name;
            sets_workgroup = true;
        }
    }
    if (sets_workgroup && value.bits == 0) {
        diag_error(values->diags, NO_LOC, "%s: a workgroup size cannot be 0", input->name);
        return false;
    }
    if (!sets_workgroup) {
        VEC_PUSH(values->arena, &launch->constants, value);
    }
    return true;
}

static bool set_input(Launch *launch, Values *values, const Input *input, const Setting *setting) {
    switch (input->kind) {
    case INPUT_BUFFER:
    case INPUT_IMAGE:
        return layout_array(values, input, setting, &launch->slots[input->slot]);
    case INPUT_UNIFORM:
        return layout_member(values, input, setting, launch->slots[input->slot].content->data);
    case INPUT_PUSH_CONSTANT:
        return layout_member(values, input, setting, launch->push_constants);
    case INPUT_SAMPLER:
        return layout_sampler(setting, &launch->slots[input->slot].sampler, values->diags);
    case INPUT_CONSTANT:
        break;
    }
    return set_constant(launch, values, input, setting);
}

// An output that is expected but not given starts as zeros of the expected shape.
static bool expect(Launch *launch, Request *request, const Inputs *inputs, Setting expectation,
                   Settings *settings) {
    Values *values = &request->values;
    const char *flag = spell(request, "--expect");
    Slot *slot = launch_find_array(launch, flag, expectation.name, values->diags);
    if (!slot) {
        return false;
    }
    const Input *input = inputs->items;
    while (input->binding != slot->binding) {
        input++;
    }
    const Setting *given = input_setting(input, settings);
    if (!given && slot_is_output(slot)) {
        VEC_PUSH(values->arena, settings,
                 (Setting){.name = input->name,
                           .type = expectation.array ? SPVGEN_SCALAR_NONE : expectation.type,
                           .value = "zeros"});
    }
    spvgen_scalar scalar = layout_element_type(input, given ? given : &expectation);
    if (value_is_file(expectation.value)) {
        scalar = SPVGEN_SCALAR_NONE;
    } else if (scalar == SPVGEN_SCALAR_NONE) {
        scalar = SPVGEN_SCALAR_FLOAT64; // an error about the output's type follows
    }
    expectation.name = str_format(values->arena, "%s %s", flag, input->name);
    slot->expected = values_array(values, &expectation, scalar, NULL);
    const bool is_typed_out = !expectation.array && !value_is_file(expectation.value);
    return slot->expected && (is_typed_out || reference_check_finite(
                                                  slot->expected, expectation.name, values->diags));
}

static bool check_expected_shape(Request *request, const Slot *slot) {
    Values *values = &request->values;
    if (!slot->expected || shapes_are_comparable(slot->content, slot->expected)) {
        return true;
    }
    diag_error(values->diags, NO_LOC, "%s: its shape is %s, but that of %s is %s",
               slot->binding->name, shape_text(values->arena, &slot->content->shape),
               spell(request, "--expect"), shape_text(values->arena, &slot->expected->shape));
    return false;
}

static bool set_size(Launch *launch, Request *request) {
    Values *values = &request->values;
    const char *flag = spell(request, request->size_counts_groups ? "--groups" : "--size");
    Shape shape = {0};
    if (!request->size) {
        diag_error(values->diags, NO_LOC,
                   "say how much to dispatch: --size X[,Y[,Z]] in items, or --groups in "
                   "workgroups");
        return false;
    }
    if (!values_shape(values, flag, str_from(request->size), &shape)) {
        return false;
    }
    if (shape.rank > 3) {
        diag_error(values->diags, NO_LOC, "%s: at most 3 sizes, not %zu", flag, shape.rank);
        return false;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        launch->size[axis] = axis < shape.rank ? (uint32_t)shape.sizes[axis] : 1;
    }
    launch->size_counts_groups = request->size_counts_groups;
    return true;
}

static void start_launch(Launch *launch, Arena *arena, const Shader *shader) {
    const Reflection *reflection = shader->reflection;
    *launch = (Launch){.shader = shader,
                       .slots = ARENA_ARRAY(arena, Slot, reflection->bindings.count),
                       .slot_count = reflection->bindings.count,
                       .push_constants = arena_alloc(arena, reflection->push_constant_size)};
    memcpy(launch->workgroup_size, reflection->workgroup_size, sizeof launch->workgroup_size);
    // One id takes one value, and the default that the user is shown is the named constant's.
    for (size_t axis = 0; axis < 3; axis++) {
        const spvgen_spec_constant *named = named_axis_constant(reflection, axis);
        if (named && named->default_bits > 0) {
            launch->workgroup_size[axis] = (uint32_t)named->default_bits;
        }
    }
    for (size_t i = 0; i < launch->slot_count; i++) {
        const spvgen_binding *binding = &reflection->bindings.items[i].info;
        launch->slots[i].binding = binding;
        if (binding->type == SPVGEN_BINDING_UNIFORM_BUFFER) {
            Array *block = ARENA_NEW(arena, Array);
            *block = (Array){SPVGEN_SCALAR_UINT8,
                             {1, {binding->min_size}},
                             binding->min_size,
                             arena_alloc(arena, binding->min_size)};
            launch->slots[i].content = block;
        }
    }
}

static bool check_sizes_known(const Reflection *reflection, Diags *diags) {
    const char *unknown =
        reflection->push_constant_size == SPVGEN_UNKNOWN_SIZE ? "the push constants" : NULL;
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        const spvgen_binding *binding = &reflection->bindings.items[i].info;
        if (binding->type == SPVGEN_BINDING_UNIFORM_BUFFER &&
            binding->min_size == SPVGEN_UNKNOWN_SIZE) {
            unknown = binding->name;
        }
    }
    if (unknown) {
        diag_error(diags, NO_LOC, "%s: spvgen cannot work out the size of this block", unknown);
    }
    return !unknown;
}

bool launch_prepare(Launch *launch, Request *request, const Shader *shader) {
    Values *values = &request->values;
    values->variant = shader->variant;
    if (!check_sizes_known(shader->reflection, values->diags)) {
        return false;
    }
    start_launch(launch, values->arena, shader);
    Inputs inputs = inputs_list(values->arena, shader);
    Settings settings = {0};
    for (size_t i = 0; i < values->settings.count; i++) {
        VEC_PUSH(values->arena, &settings, values->settings.items[i]);
    }
    for (size_t i = 0; i < request->expectations.count; i++) {
        const Setting *expectation = &request->expectations.items[i];
        const size_t first = values->diags->list.count;
        if (!expect(launch, request, &inputs, *expectation, &settings)) {
            diags_place_from(values->diags, first, expectation->loc);
            return false;
        }
    }
    if (!inputs_check_missing(shader, &settings, values->diags)) {
        return false;
    }
    bool ok = true;
    for (size_t i = 0; i < inputs.count; i++) {
        const Setting *setting = input_setting(&inputs.items[i], &settings);
        const size_t first = values->diags->list.count;
        if (setting && !set_input(launch, values, &inputs.items[i], setting)) {
            diags_place_from(values->diags, first, setting->loc);
            ok = false;
        }
    }
    for (size_t i = 0; ok && i < launch->slot_count; i++) {
        ok = check_expected_shape(request, &launch->slots[i]);
    }
    return set_size(launch, request) && ok;
}
