#include "runner/launch.h"

#include "base/suggest.h"

#include <inttypes.h>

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

spvgen_scalar launch_precision(const Launch *launch) {
    spvgen_scalar precision = SPVGEN_SCALAR_NONE;
    for (size_t i = 0; i < launch->slot_count; i++) {
        if (launch->slots[i].content) {
            precision = coarser_float(precision, launch->slots[i].content->scalar);
        }
    }
    return precision;
}

// The workgroup size

bool launch_set_workgroup(Launch *launch, Workgroup workgroup) {
    const uint32_t *ids = launch->shader->reflection->workgroup_spec_ids;
    bool possible = true;
    for (size_t axis = 0; axis < 3; axis++) {
        uint32_t size = workgroup.size[axis];
        if (ids[axis] != SPVGEN_NO_SPEC_ID) {
            launch->workgroup_size[axis] = size ? size : 1;
        } else if (size && size != launch->workgroup_size[axis]) {
            possible = false;
        }
    }
    return possible;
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

bool launch_require_workgroup(Launch *launch, Workgroup workgroup, const char *subject,
                              Diags *diags) {
    if (launch_set_workgroup(launch, workgroup)) {
        return true;
    }
    Diag *diag = diag_error(diags, NO_LOC, "%s: the shader fixes its workgroup size at %s", subject,
                            launch_workgroup_text(&diags->arena, launch));
    diag_note(diags, diag, NO_LOC,
              "an axis can change only if it has a local_size_x_id or its like");
    return false;
}

// Preparing

// A case's key is the flag without its dashes.
static const char *spell(const Request *request, const char *flag) {
    return request->is_from_case ? flag + 2 : flag;
}

static bool set_constant(Launch *launch, Values *values, const Input *input,
                         const Setting *setting) {
    spvgen_scalar scalar = scalar_on_host(input->constant->scalar);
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
    return slot->expected != NULL;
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
