// The inputs and outputs of a graphics stage, with blocks and structs flattened.
#include "reflect/internal.h"

#include <stdlib.h>

enum { MAX_VISITED = 4096, NO_LOCATION = INT32_MAX }; // devices have a few dozen locations

// What a variable's decorations say, as overridden by those of a member.
typedef struct Qualifiers {
    uint32_t location;
    uint32_t component;
    uint32_t flags;
    bool is_built_in; // or else outside the interface by locations
    bool is_per_vertex;
} Qualifiers;

typedef struct Flattening {
    Reflector *reflector;
    Variables *variables;
    const GlobalVariable *global;
    Buf name;
    uint32_t next_location;
    uint32_t vertex_count;
    size_t visited;
} Flattening;

static void qualify(Qualifiers *qualifiers, uint32_t decoration, uint32_t value) {
    switch (decoration) {
    case SpvDecorationLocation:
        qualifiers->location = value;
        break;
    case SpvDecorationComponent:
        qualifiers->component = value;
        break;
    case SpvDecorationFlat:
        qualifiers->flags |= SPVGEN_VARIABLE_FLAT;
        break;
    case SpvDecorationPatch:
        qualifiers->flags |= SPVGEN_VARIABLE_PATCH;
        break;
    case SpvDecorationPerPrimitiveEXT:
        qualifiers->flags |= SPVGEN_VARIABLE_PER_PRIMITIVE;
        break;
    case SpvDecorationIndex:
        qualifiers->flags |= value != 0 ? SPVGEN_VARIABLE_SECOND_SOURCE : 0U;
        break;
    case SpvDecorationPerVertexKHR:
        qualifiers->is_per_vertex = true;
        break;
    case SpvDecorationBuiltIn:
    case SpvDecorationPerTaskNV:
        qualifiers->is_built_in = true;
        break;
    default:
        break;
    }
}

static Qualifiers variable_qualifiers(const SpirvModule *module, uint32_t id) {
    Qualifiers qualifiers = {.location = NO_LOCATION};
    for (const SpirvAnnotation *at = module_node(module, id)->annotations; at; at = at->next) {
        if (at->instruction.opcode == SpvOpDecorate) {
            qualify(&qualifiers, operand(at->instruction, 2), operand(at->instruction, 3));
        }
    }
    return qualifiers;
}

static Qualifiers member_qualifiers(const SpirvModule *module, const SpirvType *type,
                                    uint32_t member, uint32_t inherited_flags) {
    Qualifiers qualifiers = {.location = NO_LOCATION, .flags = inherited_flags};
    for (const SpirvAnnotation *at = module_node(module, type_id(type))->annotations; at;
         at = at->next) {
        if (at->instruction.opcode == SpvOpMemberDecorate &&
            operand(at->instruction, 2) == member) {
            qualify(&qualifiers, operand(at->instruction, 3), operand(at->instruction, 4));
        }
    }
    return qualifiers;
}

// A VkFormat, or 0 where Vulkan has none.
static uint32_t attribute_format(spvgen_scalar scalar, uint32_t components) {
    static const struct {
        spvgen_scalar scalar;
        uint8_t formats[4]; // of one to four components
    } rows[] = {
        {SPVGEN_SCALAR_UINT8, {13, 20, 27, 41}},
        {SPVGEN_SCALAR_INT8, {14, 21, 28, 42}},
        {SPVGEN_SCALAR_UINT16, {74, 81, 88, 95}},
        {SPVGEN_SCALAR_INT16, {75, 82, 89, 96}},
        {SPVGEN_SCALAR_FLOAT16, {76, 83, 90, 97}},
        {SPVGEN_SCALAR_UINT32, {98, 101, 104, 107}},
        {SPVGEN_SCALAR_INT32, {99, 102, 105, 108}},
        {SPVGEN_SCALAR_FLOAT32, {100, 103, 106, 109}},
        {SPVGEN_SCALAR_UINT64, {110, 113, 116, 119}},
        {SPVGEN_SCALAR_INT64, {111, 114, 117, 120}},
        {SPVGEN_SCALAR_FLOAT64, {112, 115, 118, 121}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].scalar == scalar && components >= 1 && components <= 4) {
            return rows[i].formats[components - 1];
        }
    }
    return 0;
}

static bool add_leaf(Flattening *flattening, const SpirvType *type, Qualifiers qualifiers) {
    Reflector *reflector = flattening->reflector;
    const SpirvType *leaf = type->leaf;
    const char *name = str_copy(reflector->arena, buf_str(&flattening->name));
    if (flattening->next_location >= NO_LOCATION) {
        return reflect_fail(reflector, "the input or output '%s' has no location", name);
    }
    if (type->size_unknown || leaf->components > 4) {
        return reflect_fail(reflector, "the type of the input or output '%s' is not understood",
                            name);
    }
    bool is_wide = spvgen_scalar_size(leaf->scalar) == 8 && leaf->components > 2;
    spvgen_variable variable = {
        .name = name,
        .location = flattening->next_location,
        .component = qualifiers.component,
        .scalar = leaf->scalar,
        .components = leaf->components,
        .columns = leaf->columns,
        .array_count = type_is_array(type) ? type->leaf_count : 0,
        .vertex_count = flattening->vertex_count,
        .location_count = saturate((uint64_t)type->leaf_count * leaf->columns * (is_wide ? 2 : 1)),
        .format = attribute_format(leaf->scalar, leaf->components),
        .flags = qualifiers.flags,
    };
    flattening->next_location = saturate((uint64_t)variable.location + variable.location_count);
    VEC_PUSH(reflector->arena, flattening->variables, variable);
    return true;
}

static bool flatten(Flattening *flattening, const SpirvType *type, Qualifiers qualifiers,
                    unsigned depth) {
    if (qualifiers.is_built_in) {
        return true;
    }
    if (depth > MAX_STRUCT_DEPTH || ++flattening->visited > MAX_VISITED) {
        return reflect_fail(flattening->reflector, "it has too many inputs or outputs");
    }
    if (qualifiers.location != NO_LOCATION) {
        flattening->next_location = qualifiers.location;
    }
    if (type->leaf->fields == NULL) {
        return add_leaf(flattening, type, qualifiers);
    }
    Buf *name = &flattening->name;
    size_t prefix = name->len;
    bool done = true;
    qualifiers.location = NO_LOCATION;
    for (uint32_t i = 0; done && i < type->length; i++) {
        name->len = prefix;
        buf_printf(name, "[%u]", (unsigned)i);
        done = flatten(flattening, type->element, qualifiers, depth + 1);
    }
    for (uint32_t i = 0; done && i < type->field_count; i++) {
        const SpirvField *field = &type->fields[i];
        name->len = prefix;
        buf_add_text(name, prefix != 0 && field->name[0] != 0 ? "." : "");
        buf_add_text(name, field->name);
        Qualifiers member =
            member_qualifiers(&flattening->reflector->module, type, i, qualifiers.flags);
        // On the way to the outermost struct, each step down is through an array.
        uint32_t dimensions = depth + (flattening->vertex_count != 0);
        if (type == flattening->global->type->leaf &&
            !member_is_used(&flattening->reflector->usage, flattening->global->id, dimensions, i)) {
            member.flags |= SPVGEN_VARIABLE_UNUSED;
        }
        done = flatten(flattening, field->type, member, depth + 1);
    }
    return done;
}

// Whether the variable is an array with an element for each vertex or primitive.
static bool is_arrayed(const Reflector *reflector, const GlobalVariable *global,
                       Qualifiers qualifiers) {
    // On a block, these qualifiers may stand on the members alone.
    Qualifiers first =
        member_qualifiers(&reflector->module, global->type->leaf, 0, qualifiers.flags);
    bool is_input = global->storage == SpvStorageClassInput;
    bool is_patch = (first.flags & SPVGEN_VARIABLE_PATCH) != 0;
    switch (reflector->result->stage) {
    case SPVGEN_STAGE_TESSELLATION_CONTROL:
        return !is_patch;
    case SPVGEN_STAGE_TESSELLATION_EVALUATION:
        return is_input && !is_patch;
    case SPVGEN_STAGE_GEOMETRY:
        return is_input;
    case SPVGEN_STAGE_MESH:
        return !is_input;
    default:
        return qualifiers.is_per_vertex || first.is_per_vertex;
    }
}

static bool add_global(Reflector *reflector, const GlobalVariable *global, Variables *variables) {
    Qualifiers qualifiers = variable_qualifiers(&reflector->module, global->id);
    Flattening flattening = {reflector, variables, global, .next_location = NO_LOCATION};
    const SpirvType *type = global->type;
    if (type_is_array(type) && is_arrayed(reflector, global, qualifiers)) {
        flattening.vertex_count = type->length != 0 ? type->length : SPVGEN_UNKNOWN_SIZE;
        type = type->element;
    }
    if (!global_is(reflector, global->id, USE_IN_CODE)) {
        qualifiers.flags |= SPVGEN_VARIABLE_UNUSED;
    }
    buf_add_text(&flattening.name, module_name(&reflector->module, global->id));
    bool done = flatten(&flattening, type, qualifiers, 0);
    buf_free(&flattening.name);
    return done;
}

static int compare_variables(const void *left, const void *right) {
    const spvgen_variable *a = left;
    const spvgen_variable *b = right;
    if (a->location != b->location) {
        return a->location < b->location ? -1 : 1;
    }
    if (a->component != b->component) {
        return a->component < b->component ? -1 : 1;
    }
    return a->flags != b->flags ? (a->flags < b->flags ? -1 : 1) : strcmp(a->name, b->name);
}

// Vulkan matches what two stages declare, used or not, and the optimiser removes only some of it.
static bool mark_kept(Reflector *shipped, uint32_t storage, Variables *variables) {
    Variables kept = {0};
    for (size_t i = 0; i < shipped->globals.count; i++) {
        const GlobalVariable *global = &shipped->globals.items[i];
        if (global->storage == storage && global_is(shipped, global->id, USE_STATIC) &&
            !add_global(shipped, global, &kept)) {
            return false;
        }
    }
    for (size_t i = 0; i < variables->count; i++) {
        spvgen_variable *variable = &variables->items[i];
        bool ships = false;
        for (size_t k = 0; !ships && k < kept.count; k++) {
            ships = kept.items[k].location == variable->location &&
                    kept.items[k].component == variable->component;
        }
        if (!ships) { // if it was used, then only by code that never runs
            variable->flags |= SPVGEN_VARIABLE_UNUSED;
        } else if (variable->flags & SPVGEN_VARIABLE_UNUSED) {
            variable->flags |= SPVGEN_VARIABLE_KEPT;
        }
    }
    return true;
}

static bool list_variables(Reflector *reflector, uint32_t storage, NumberKind kind,
                           Variables *variables) {
    for (size_t i = 0; i < reflector->globals.count; i++) {
        const GlobalVariable *global = &reflector->globals.items[i];
        if (global->storage == storage && !add_global(reflector, global, variables)) {
            return false;
        }
    }
    if (variables->count > 1) {
        qsort(variables->items, variables->count, sizeof *variables->items, compare_variables);
    }
    for (size_t i = 0; i < variables->count; i++) {
        reflect_name_number(reflector, kind, variables->items[i].name,
                            variables->items[i].location);
    }
    return mark_kept(reflector->shipped, storage, variables);
}

bool reflect_inputs_and_outputs(Reflector *reflector) {
    Reflection *result = reflector->result;
    return !stage_is_graphics(result->stage) ||
           (list_variables(reflector, SpvStorageClassInput, NUMBER_INPUT, &result->inputs) &&
            list_variables(reflector, SpvStorageClassOutput, NUMBER_OUTPUT, &result->outputs));
}
