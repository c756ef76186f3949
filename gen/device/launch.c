#include "device/launch.h"

#include "base/diag.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const char *const robust_feature_names[ROBUST_FEATURES] = {
    "robustBufferAccess", "robustBufferAccess2", "robustImageAccess"};

// Requests

void request_add(Request *request, Settings *list, Setting setting) {
    VEC_PUSH(request->values.arena, list, setting);
    VEC_PUSH(request->values.arena, &request->expressions, setting.value);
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

// Samplers

static bool layout_sampler(Values *values, const Setting *setting, spvgen_sampler_desc *sampler) {
    static const char *const modes[] = {[SPVGEN_CLAMP_TO_EDGE] = "edge",
                                        [SPVGEN_CLAMP_TO_ZERO] = "zero",
                                        [SPVGEN_REPEAT] = "repeat",
                                        [SPVGEN_MIRRORED_REPEAT] = "mirror"};
    const char *text = values_text(values, setting);
    Str rest = text ? str_from(text) : (Str){0};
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
            diag_error(values->diags, NO_LOC,
                       "%s: a sampler takes nearest or linear, and edge, zero, repeat or mirror, "
                       "not '%.*s'",
                       setting->name, STR_ARG(word));
            return false;
        }
    }
    return text != NULL;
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

static size_t member_count(const spvgen_member *member) {
    return (size_t)member->components * member->columns *
           (member->array_count ? member->array_count : 1);
}

static bool layout_member(Values *values, const Input *input, const Setting *setting,
                          unsigned char *block) {
    const spvgen_member *member = input->member;
    if (strcmp(setting->value, "zeros") == 0) {
        return true;
    }
    if (setting->type != SPVGEN_SCALAR_NONE &&
        !(setting->type == member->scalar && scalar_is_beyond_numpy(member->scalar))) {
        return copy_raw(values, input, setting, block);
    }
    const spvgen_scalar scalar = member->scalar;
    if (spvgen_scalar_size(scalar) == 0) {
        diag_error(values->diags, NO_LOC,
                   "%s: it is a long array of structs, so say what to put in its memory, as in "
                   "%s:uint8=BYTES.npy or %s:float32=1,2",
                   input->name, input->name, input->name);
        return false;
    }
    const size_t count = member_count(member);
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

Slot *launch_find_part(const Launch *launch, const char *flag, const char *name, SlotPart *part,
                       Diags *diags) {
    Suggestion suggestion = {.wanted = str_from(name)};
    const Inputs *inputs = &launch->kernel->inputs;
    Slot *found = NULL;
    size_t matches = 0;
    for (const Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (input->kind > INPUT_IMAGE) {
            continue;
        }
        Slot *slot = &launch->slots[input->slot];
        const BufferField *field = NULL;
        const Declaration *declaration = name[0] ? input_declaration(input, name, &field)
                                         : slot_is_output(slot) ? slot->declaration
                                                                : NULL;
        if (declaration) {
            // Another declaration of the buffer sees its memory in that one's own type.
            const bool is_own = declaration == slot->declaration;
            field = is_own && !declaration_has_members(declaration) ? NULL
                    : !field && !is_own && declaration->fields.count == 1
                        ? declaration->fields.items
                        : field;
            *part = (SlotPart){name[0] ? name : slot->binding->name, field, NULL};
            found = slot;
            matches++;
        }
        suggest_offer(&suggestion, str_from(input->name));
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
    inputs_add_note(launch->kernel, diags, diag);
    return NULL;
}

Comparison launch_compare(const Launch *launch, const Array *got, const SlotPart *expected,
                          Tolerance tolerance, const char *subject, Diags *diags) {
    const Comparison comparison =
        compare_arrays(got, expected->array, tolerance, SPVGEN_SCALAR_NONE);
    if (comparison.mismatches == 0) {
        return comparison;
    }
    Diag *diag = comparison_report(&comparison, subject, got, expected->array, diags);
    const spvgen_scalar precision = coarser_float(got->scalar, expected->array->scalar);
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
    spvgen_scalar scalar = input->constant->scalar;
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
    spvgen_constant_value value = {input->constant->id,
                                   number_load(scalar_as_bits(scalar), array->data).magnitude};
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

typedef enum InputState { INPUT_UNSET, INPUT_BEING_SET, INPUT_SET, INPUT_FAULTY } InputState;

// Inputs are set as they are asked for, since a ${...} may name any other.
typedef struct Preparation {
    Launch *launch;
    Request *request;
    Settings settings;  // the request's, and zeros for the outputs that are only expected
    InputState *states; // of each input
} Preparation;

static bool apply_setting(Preparation *preparation, const Input *input, const Setting *setting) {
    Launch *launch = preparation->launch;
    Values *values = &preparation->request->values;
    switch (input->kind) {
    case INPUT_BUFFER:
    case INPUT_IMAGE:
        return slot_fill(&launch->slots[input->slot], values, input, &preparation->settings);
    case INPUT_UNIFORM:
        return layout_member(values, input, setting, launch->slots[input->slot].content->data);
    case INPUT_PUSH_CONSTANT:
        return layout_member(values, input, setting, launch->push_constants);
    case INPUT_SAMPLER:
        return layout_sampler(values, setting, &launch->slots[input->slot].sampler);
    case INPUT_CONSTANT:
        break;
    }
    return set_constant(launch, values, input, setting);
}

static InputState set_input(Preparation *preparation, const Input *input) {
    Diags *diags = preparation->request->values.diags;
    InputState *state = &preparation->states[input - preparation->launch->kernel->inputs.items];
    const Setting *setting = input_setting(input, &preparation->settings);
    if (*state == INPUT_UNSET && setting) {
        const size_t first = diags->list.count;
        *state = INPUT_BEING_SET;
        *state = apply_setting(preparation, input, setting) ? INPUT_SET : INPUT_FAULTY;
        diags_place_from(diags, first, setting->loc);
    }
    return *state;
}

// What a ${...} sees of the shader's inputs

static const Array *as_list(Arena *arena, const Array *array) {
    Array *list = arena_copy(arena, array, sizeof *array);
    list->shape = (Shape){1, {array->count}};
    return list;
}

static bool find_in_buffer(Preparation *preparation, const Input *input, const char *name,
                           const Array **array) {
    Values *values = &preparation->request->values;
    const Slot *slot = &preparation->launch->slots[input->slot];
    const BufferField *field = NULL;
    const Declaration *declaration = input_declaration(input, name, &field);
    const Setting *own = settings_find(&preparation->settings, str_from(name));
    const InputState state = set_input(preparation, input);
    if (state == INPUT_BEING_SET && field && own) { // one field names another
        *array = values_array(values, own, own->type ? own->type : field->scalar, NULL);
        return *array != NULL;
    }
    if (state == INPUT_SET) {
        const bool is_as_given =
            declaration == slot->declaration && !slot->content->has_fields && !(own && own->array);
        field = !field && !is_as_given && declaration->fields.count == 1 ? declaration->fields.items
                                                                         : field;
        *array = as_list(values->arena, slot_extract(values->arena, slot, field, slot->content));
    }
    return state != INPUT_FAULTY;
}

static bool find_number(Preparation *preparation, const Input *input, const Setting *setting,
                        const Array **array) {
    Values *values = &preparation->request->values;
    const spvgen_scalar scalar =
        input->kind == INPUT_CONSTANT ? input->constant->scalar : input->member->scalar;
    const size_t count = input->kind == INPUT_CONSTANT ? 1 : member_count(input->member);
    const InputState state = set_input(preparation, input);
    if (state != INPUT_SET || setting->type != SPVGEN_SCALAR_NONE ||
        spvgen_scalar_size(scalar) == 0) {
        return state != INPUT_FAULTY;
    }
    Array *numbers = arena_copy(
        values->arena, values_array(values, setting, scalar, &(Shape){1, {count}}), sizeof **array);
    numbers->shape = (Shape){count > 1, {count}};
    *array = numbers;
    return true;
}

static bool find_value(void *context, const char *name, const Array **array) {
    Preparation *preparation = context;
    const Inputs *inputs = &preparation->launch->kernel->inputs;
    const Setting *setting = settings_find(&preparation->settings, str_from(name));
    for (const Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        const BufferField *field = NULL;
        if (input_declaration(input, name, &field)) {
            return find_in_buffer(preparation, input, name, array);
        }
        if (setting && input->kind > INPUT_IMAGE && input->kind != INPUT_SAMPLER &&
            strcmp(setting->value, "zeros") != 0 &&
            input_setting(input, &preparation->settings) == setting) {
            return find_number(preparation, input, setting, array);
        }
    }
    return true;
}

// Expectations

static const Input *slot_input(const Launch *launch, const Slot *slot) {
    const Input *input = launch->kernel->inputs.items;
    while (input->kind > INPUT_IMAGE || &launch->slots[input->slot] != slot) {
        input++;
    }
    return input;
}

// An output that is expected but not given starts as zeros of the expected shape.
static bool provide_output(Preparation *preparation, const Setting *expectation) {
    Values *values = &preparation->request->values;
    SlotPart part = {0};
    Slot *slot = launch_find_part(preparation->launch, spell(preparation->request, "--expect"),
                                  expectation->name, &part, values->diags);
    if (slot && slot_is_output(slot) &&
        !input_setting(slot_input(preparation->launch, slot), &preparation->settings)) {
        const bool is_whole = !part.field && !expectation->array;
        VEC_PUSH(values->arena, &preparation->settings,
                 (Setting){.name = slot->binding->name,
                           .type = is_whole ? expectation->type : SPVGEN_SCALAR_NONE,
                           .value = "zeros"});
    }
    return slot != NULL;
}

// A file or a formula is more precise than the output, unless that has to match exactly.
static const Array *expected_array(Values *values, const Setting *expectation,
                                   spvgen_scalar scalar) {
    const ValueForm form = values_form(values, expectation);
    const bool keeps_type = form == FORM_FILE
                                ? !scalar_is_beyond_numpy(scalar)
                                : form == FORM_COMPUTED && coarser_float(scalar, scalar);
    const Array *array =
        values_array(values, expectation, keeps_type ? SPVGEN_SCALAR_NONE : scalar, NULL);
    return array && array->shape.rank == 0 && form == FORM_COMPUTED ? as_list(values->arena, array)
                                                                    : array;
}

static bool add_expected(Values *values, const Setting *expectation, Slot *slot, SlotPart part) {
    const bool is_typed_out = values_form(values, expectation) <= FORM_GENERATOR;
    size_t index = 0;
    while (index < slot->expected.count && slot->expected.items[index].field != part.field) {
        index++;
    }
    if (index == slot->expected.count) {
        VEC_PUSH(values->arena, &slot->expected, part);
    }
    slot->expected.items[index] = part;
    return is_typed_out || reference_check_finite(part.array, expectation->subject, values->diags);
}

static bool expect(Preparation *preparation, Setting expectation) {
    Launch *launch = preparation->launch;
    Values *values = &preparation->request->values;
    const char *flag = spell(preparation->request, "--expect");
    SlotPart part = {0};
    Slot *slot = launch_find_part(launch, flag, expectation.name, &part, values->diags);
    if (!slot) {
        return false;
    }
    const Input *input = slot_input(launch, slot);
    expectation.name = part.field ? part.name : slot->binding->name;
    expectation.subject = str_format(values->arena, "%s %s", flag, part.name);
    const Setting *given = settings_find(&preparation->settings, str_from(slot->binding->name));
    const Setting *typed = given && given->type ? given : &expectation;
    const spvgen_scalar scalar =
        part.field ? part.field->scalar
        : typed->array && typed->array->has_fields && declaration_has_members(slot->declaration)
            ? SPVGEN_SCALAR_NONE
            : slot_element_type(slot, given ? given : &expectation);
    if (scalar != SPVGEN_SCALAR_NONE) {
        part.array = expected_array(values, &expectation, scalar);
        return part.array && add_expected(values, &expectation, slot, part);
    }
    // All of a buffer with members is compared by field, since only that knows the types.
    Slot model = {.binding = slot->binding, .declaration = slot->declaration};
    if (!slot_fill(&model, values, input, &(Settings){&expectation, 1, 1})) {
        return false;
    }
    Array memory = *model.content;
    memory.has_fields = true;
    const SlotParts parts = slot_parts(values->arena, &model, &memory);
    bool ok = true;
    for (size_t i = 0; ok && i < parts.count; i++) {
        ok = add_expected(values, &expectation, slot, parts.items[i]);
    }
    return ok;
}

static bool check_expected_shapes(Request *request, const Slot *slot) {
    Values *values = &request->values;
    for (size_t i = 0; i < slot->expected.count; i++) {
        const SlotPart *part = &slot->expected.items[i];
        const Array *own = slot_extract(values->arena, slot, part->field, slot->content);
        if (!shapes_are_comparable(own, part->array)) {
            diag_error(values->diags, NO_LOC, "%s: its shape is %s, but that of %s is %s",
                       part->name, shape_text(values->arena, &own->shape),
                       spell(request, "--expect"), shape_text(values->arena, &part->array->shape));
            return false;
        }
    }
    return true;
}

// The whole

static bool set_size(Launch *launch, Request *request) {
    Values *values = &request->values;
    const char *flag = spell(request, request->size_counts_groups ? "--groups" : "--size");
    Shape shape = {0};
    if (!request->size.value) {
        diag_error(values->diags, NO_LOC,
                   "say how much to dispatch: --size X[,Y[,Z]] in items, or --groups in "
                   "workgroups");
        return false;
    }
    request->size.subject = flag;
    if (!values_shape(values, &request->size, &shape)) {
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

static void start_launch(Launch *launch, Arena *arena, const Kernel *kernel) {
    const Reflection *reflection = kernel->shader->reflection;
    *launch = (Launch){.kernel = kernel,
                       .shader = kernel->shader,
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
            array_create(arena, SPVGEN_SCALAR_UINT8, &(Shape){1, {binding->min_size}}, block);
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

// Each buffer takes the form of the declaration by whose name it is given, or else expected.
static void choose_declarations(Launch *launch, Request *request) {
    Values *values = &request->values;
    const Inputs *inputs = &launch->kernel->inputs;
    for (const Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (input->kind > INPUT_IMAGE) {
            continue;
        }
        const Setting *setting = input_setting(input, &values->settings);
        setting = setting ? setting : input_setting(input, &request->expectations);
        const BufferField *field = NULL;
        Slot *slot = &launch->slots[input->slot];
        slot->declaration =
            setting ? input_declaration(input, setting->name, &field) : input->declarations.items;
        slot->binding = &slot->declaration->binding;
        for (size_t i = 0; i < input->declarations.count; i++) {
            const Declaration *declaration = &input->declarations.items[i];
            for (size_t k = 0; k < declaration->fields.count; k++) {
                VEC_PUSH(values->arena, &values->shader.field_names,
                         declaration->fields.items[k].name);
            }
        }
    }
}

static bool set_inputs(Preparation *preparation) {
    Launch *launch = preparation->launch;
    Request *request = preparation->request;
    Diags *diags = request->values.diags;
    bool ok = true;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; ok && i < request->expectations.count; i++) {
            const Setting *expectation = &request->expectations.items[i];
            const size_t first = diags->list.count;
            ok = pass == 0 ? provide_output(preparation, expectation)
                           : expect(preparation, *expectation);
            diags_place_from(diags, first, expectation->loc);
        }
        if (!ok ||
            (pass == 0 && !inputs_check_missing(launch->kernel, &preparation->settings, diags))) {
            return false;
        }
    }
    for (size_t i = 0; i < launch->kernel->inputs.count; i++) {
        ok &= set_input(preparation, &launch->kernel->inputs.items[i]) != INPUT_FAULTY;
    }
    for (size_t i = 0; ok && i < launch->slot_count; i++) {
        ok = check_expected_shapes(request, &launch->slots[i]);
    }
    return set_size(launch, request) && ok;
}

bool launch_prepare(Launch *launch, Request *request, const Kernel *kernel) {
    Values *values = &request->values;
    if (!check_sizes_known(kernel->shader->reflection, values->diags)) {
        return false;
    }
    Preparation preparation = {
        launch, request, .states = ARENA_ARRAY(values->arena, InputState, kernel->inputs.count)};
    for (size_t i = 0; i < values->settings.count; i++) {
        VEC_PUSH(values->arena, &preparation.settings, values->settings.items[i]);
    }
    values->variant = kernel->shader->variant;
    values->environment = kernel->environment;
    values->computed = (Map){0};
    values->shader = (ShaderValues){.find = find_value, .context = &preparation};
    start_launch(launch, values->arena, kernel);
    choose_declarations(launch, request);
    const bool ok = set_inputs(&preparation);
    values->shader = (ShaderValues){0};
    return ok;
}
