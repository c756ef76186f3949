// A shader's descriptors: one for each set and binding number, however many variables share it.
#include "base/map.h"
#include "reflect/clashes.h"
#include "reflect/internal.h"
#include "reflect/search.h"
#include "spirv/formats.h"

#include <spvgen/layout.h>
#include <stdlib.h>

// The operands of OpTypeImage, and two of their values.
enum { IMAGE_DIM = 3, IMAGE_DEPTH, IMAGE_ARRAYED, IMAGE_MULTISAMPLED, IMAGE_SAMPLED, IMAGE_FORMAT };
enum { IMAGE_IS_STORAGE = 2, DEPTH_IS_UNSTATED = 2 };

// One variable, as if it had its binding number to itself.
typedef struct Alias {
    Binding binding;
    const GlobalVariable *global;
    bool is_used;
} Alias;

static spvgen_image_dimension image_dimension(uint32_t dim) {
    switch (dim) {
    case SpvDim1D:
        return SPVGEN_IMAGE_1D;
    case SpvDim2D:
    case SpvDimRect:
        return SPVGEN_IMAGE_2D;
    case SpvDim3D:
        return SPVGEN_IMAGE_3D;
    case SpvDimCube:
        return SPVGEN_IMAGE_CUBE;
    case SpvDimBuffer:
        return SPVGEN_IMAGE_BUFFER;
    case SpvDimSubpassData:
        return SPVGEN_IMAGE_SUBPASS;
    default:
        return SPVGEN_IMAGE_NONE;
    }
}

static spvgen_binding_type image_binding_type(const SpirvModule *module, uint32_t id,
                                              Instruction image, bool has_sampler) {
    bool is_storage = operand(image, IMAGE_SAMPLED) == IMAGE_IS_STORAGE;
    if (operand(image, IMAGE_DIM) == SpvDimSubpassData) {
        return SPVGEN_BINDING_INPUT_ATTACHMENT;
    }
    if (operand(image, IMAGE_DIM) == SpvDimBuffer) {
        return is_storage ? SPVGEN_BINDING_STORAGE_TEXEL_BUFFER
                          : SPVGEN_BINDING_UNIFORM_TEXEL_BUFFER;
    }
    if (is_storage) {
        return SPVGEN_BINDING_STORAGE_IMAGE;
    }
    if (has_sampler) {
        return SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER;
    }
    if (module_decoration(module, id, SpvDecorationWeightTextureQCOM, NULL)) {
        return SPVGEN_BINDING_SAMPLE_WEIGHT_IMAGE;
    }
    return module_decoration(module, id, SpvDecorationBlockMatchTextureQCOM, NULL)
               ? SPVGEN_BINDING_BLOCK_MATCH_IMAGE
               : SPVGEN_BINDING_SAMPLED_IMAGE;
}

static bool describe_image(Reflector *reflector, Binding *binding, const GlobalVariable *global) {
    const SpirvType *type = global->type->leaf;
    bool has_sampler = type->declaration.opcode == SpvOpTypeSampledImage;
    const SpirvType *image = has_sampler ? type->element : type;
    Instruction declaration = image->declaration;
    if (declaration.opcode != SpvOpTypeImage) {
        return false;
    }
    spvgen_binding *info = &binding->info;
    const ImageFormat *format = spvk_format_from_spirv(operand(declaration, IMAGE_FORMAT));
    info->type = image_binding_type(&reflector->module, global->id, declaration, has_sampler);
    info->scalar = image->element->scalar;
    info->image_dimension = image_dimension(operand(declaration, IMAGE_DIM));
    info->image_arrayed = operand(declaration, IMAGE_ARRAYED) != 0;
    info->image_format = format != NULL ? format->vulkan : 0;
    if (info->type == SPVGEN_BINDING_STORAGE_IMAGE ||
        info->type == SPVGEN_BINDING_STORAGE_TEXEL_BUFFER) {
        info->access = SPVGEN_ACCESS_READ_WRITE;
    }
    // GLSL says "shadow" in a combined sampler's type. Otherwise only its use can tell.
    uint32_t depth = operand(declaration, IMAGE_DEPTH);
    bool is_open =
        has_sampler ? depth == DEPTH_IS_UNSTATED : info->type == SPVGEN_BINDING_SAMPLED_IMAGE;
    binding->properties[SPVGEN_BINDING_SHADOW] =
        is_open ? global_is(reflector, global->id, USE_DEPTH_COMPARED) : depth == 1;
    binding->properties[SPVGEN_BINDING_MULTISAMPLED] =
        operand(declaration, IMAGE_MULTISAMPLED) != 0;
    module_decoration(&reflector->module, global->id, SpvDecorationInputAttachmentIndex,
                      &binding->properties[SPVGEN_BINDING_ATTACHMENT_INDEX]);
    return info->image_dimension != SPVGEN_IMAGE_NONE &&
           (format != NULL || operand(declaration, IMAGE_FORMAT) == 0);
}

static bool describe_opaque(Reflector *reflector, Binding *binding, const GlobalVariable *global) {
    const SpirvType *type = global->type->leaf;
    switch (type->declaration.opcode) {
    case SpvOpTypeSampler:
        binding->info.type = SPVGEN_BINDING_SAMPLER;
        binding->properties[SPVGEN_BINDING_SHADOW] =
            global_is(reflector, global->id, USE_DEPTH_COMPARED);
        return true;
    case SpvOpTypeAccelerationStructureKHR:
        binding->info.type = SPVGEN_BINDING_ACCELERATION_STRUCTURE;
        return true;
    case SpvOpTypeTensorARM: {
        SpirvConstant rank = module_constant(&reflector->module, operand(type->declaration, 3));
        binding->info.type = SPVGEN_BINDING_TENSOR;
        binding->info.access = SPVGEN_ACCESS_READ_WRITE;
        binding->info.scalar = type->element->scalar;
        binding->properties[SPVGEN_BINDING_TENSOR_RANK] =
            rank.known ? saturate(rank.bits) : SPVGEN_UNKNOWN_SIZE;
        return true;
    }
    default:
        return describe_image(reflector, binding, global);
    }
}

static void describe_storage_buffer(Reflector *reflector, Binding *binding,
                                    const SpirvType *block) {
    spvgen_binding *info = &binding->info;
    info->type = SPVGEN_BINDING_STORAGE_BUFFER;
    unsigned access = block->field_count != 0 ? 0 : SPVGEN_ACCESS_READ_WRITE;
    for (uint32_t i = 0; i < block->field_count; i++) {
        access |= SPVGEN_ACCESS_READ_WRITE & ~block->fields[i].denied;
    }
    info->access = (spvgen_access)access;
    const SpirvType *last =
        block->field_count != 0 ? block->fields[block->field_count - 1].type : block;
    if (type_is_array(last)) {
        const SpirvType *leaf = last->leaf;
        info->scalar =
            leaf->size_unknown && leaf->fields == NULL ? SPVGEN_SCALAR_UNKNOWN : leaf->scalar;
        info->components = leaf->components * leaf->columns;
        info->stride = last->stride;
        binding->properties[SPVGEN_BINDING_COLUMNS] = leaf->columns > 1 ? leaf->columns : 0;
    }
    bool is_one_plain_array =
        block->field_count == 1 && last->element == last->leaf && last->leaf->columns == 1;
    if (!is_one_plain_array &&
        !type_list_members(reflector->arena, block, &binding->storage_members)) {
        binding->storage_members = (Members){0};
    }
}

static bool describe_block(Reflector *reflector, Binding *binding, const GlobalVariable *global) {
    const SpirvType *block = global->type->leaf;
    binding->info.min_size = size_if_known(block, block->block_size);
    if (global->storage == SpvStorageClassStorageBuffer ||
        module_decoration(&reflector->module, type_id(block), SpvDecorationBufferBlock, NULL)) {
        describe_storage_buffer(reflector, binding, block);
        return true;
    }
    Members members = {0};
    if (!type_list_members(reflector->arena, block, &members)) {
        return reflect_fail(reflector, "'%s' has too many nested members", binding->info.name);
    }
    binding->info.type = SPVGEN_BINDING_UNIFORM_BUFFER;
    binding->info.member_count = (uint32_t)members.count;
    binding->members = members.items;
    return true;
}

static void describe_count(const SpirvModule *module, Binding *binding, const SpirvType *declared) {
    uint32_t *properties = binding->properties;
    binding->info.count = type_element_count(declared);
    for (const SpirvType *array = declared; type_is_array(array); array = array->element) {
        uint32_t length = operand(array->declaration, 3);
        if (module_is_specialisable(module, length)) {
            properties[SPVGEN_BINDING_SPECIALISED_COUNT] = 1;
            properties[SPVGEN_BINDING_COUNT_SPEC_ID] = SPVGEN_NO_SPEC_ID;
            if (declared->element == declared->leaf) {
                module_decoration(module, length, SpvDecorationSpecId,
                                  &properties[SPVGEN_BINDING_COUNT_SPEC_ID]);
            }
        }
    }
}

static const char *binding_name(const SpirvModule *module, const GlobalVariable *global) {
    const SpirvType *type = global->type->leaf;
    const char *name = module_name(module, global->id);
    if (name[0] == 0 && type->field_count == 1) {
        name = type->fields[0].name;
    }
    return name[0] != 0 ? name : module_name(module, type_id(type));
}

static bool describe_variable(Reflector *reflector, Binding *binding,
                              const GlobalVariable *global) {
    const SpirvModule *module = &reflector->module;
    spvgen_binding *info = &binding->info;
    info->name = str_copy(reflector->arena, str_from(binding_name(module, global)));
    info->access = SPVGEN_ACCESS_READ;
    module_decoration(module, global->id, SpvDecorationDescriptorSet, &info->set);
    if (!module_decoration(module, global->id, SpvDecorationBinding, &info->binding)) {
        return reflect_fail(reflector, "'%s' has no binding number", info->name);
    }
    describe_count(module, binding, global->type);
    if (global->storage == SpvStorageClassUniform ||
        global->storage == SpvStorageClassStorageBuffer) {
        if (!describe_block(reflector, binding, global)) {
            return false;
        }
    } else if (!describe_opaque(reflector, binding, global)) {
        return reflect_fail(reflector, "'%s' has no known descriptor type", info->name);
    }
    for (const SpirvAnnotation *at = module_node(module, global->id)->annotations; at != NULL;
         at = at->next) {
        if (at->instruction.opcode == SpvOpDecorate) {
            info->access &= ~access_denied_by(operand(at->instruction, 2));
        }
    }
    return true;
}

static bool is_descriptor(const SpirvModule *module, const GlobalVariable *global) {
    switch (global->storage) {
    case SpvStorageClassUniformConstant: // a descriptor heap is here too, as a built-in
        return !module_decoration(module, global->id, SpvDecorationBuiltIn, NULL);
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassTileAttachmentQCOM:
        return true;
    default:
        return false;
    }
}

// By place, with the alias that stands for the others first. The module's own order would not do:
// it is that of first use, which an edit to main() can change.
static int compare_aliases(const void *left, const void *right) {
    const spvgen_binding *a = &((const Alias *)left)->binding.info;
    const spvgen_binding *b = &((const Alias *)right)->binding.info;
    const uint64_t keys[][2] = {
        {spvgen_binding_place(*a), spvgen_binding_place(*b)},
        {a->type == SPVGEN_BINDING_SAMPLER, b->type == SPVGEN_BINDING_SAMPLER}, // it tells least
        {a->stride, b->stride},
        {strlen(a->name), strlen(b->name)},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (keys[i][0] != keys[i][1]) {
            return keys[i][0] < keys[i][1] ? -1 : 1;
        }
    }
    int order = strcmp(a->name, b->name);
    return order != 0                                                       ? order
           : ((const Alias *)left)->global < ((const Alias *)right)->global ? -1
                                                                            : 1;
}

static void add_alias(Binding *merged, const Binding *alias) {
    spvgen_binding *info = &merged->info;
    uint32_t *properties = merged->properties;
    const uint32_t *more = alias->properties;
    uint32_t most = spvgen_larger(spvgen_larger(info->count, alias->info.count),
                                  properties[SPVGEN_BINDING_MIN_COUNT]);
    info->count = info->count == 0 || alias->info.count == 0 ? 0 : most;
    properties[SPVGEN_BINDING_MIN_COUNT] = info->count == 0 ? most : 0;
    info->access |= alias->info.access;
    info->min_size = spvgen_larger(info->min_size, alias->info.min_size);
    properties[SPVGEN_BINDING_ALIASED] = 1;
    properties[SPVGEN_BINDING_SHADOW] |= more[SPVGEN_BINDING_SHADOW];
    if (properties[SPVGEN_BINDING_SPECIALISED_COUNT] != more[SPVGEN_BINDING_SPECIALISED_COUNT] ||
        properties[SPVGEN_BINDING_COUNT_SPEC_ID] != more[SPVGEN_BINDING_COUNT_SPEC_ID]) {
        properties[SPVGEN_BINDING_SPECIALISED_COUNT] = 1;
        properties[SPVGEN_BINDING_COUNT_SPEC_ID] = SPVGEN_NO_SPEC_ID;
    }
}

static Conflicting conflicting(Reflector *reflector, const Alias *alias) {
    const char *name =
        declared_name(&reflector->module, alias->global->id, alias->global->type->leaf);
    return (Conflicting){alias->binding.info, str_copy(reflector->arena, str_from(name))};
}

static Loc locate(const Conflicting *variable, const char *path, const Expansion *text) {
    Loc loc = search_declaration(path, text, (Search){variable->declared_name, "binding"});
    if (loc.path == NULL) {
        loc = search_declaration(path, text, (Search){variable->declared_name, NULL});
    }
    return loc.path != NULL ? loc : FILE_LOC(path);
}

void reflect_refuse_conflict(const Conflicting pair[2], const char *path, const Expansion *text,
                             Diags *diags) {
    const spvgen_binding *a = &pair[0].info;
    const spvgen_binding *b = &pair[1].info;
    Diag *diag =
        diag_error(diags, locate(&pair[0], path, text),
                   "'%s' (%s) and '%s' (%s) both have set %u, binding %u, and no "
                   "descriptor can serve both",
                   a->name, spvgen_binding_type_name(a->type), b->name,
                   spvgen_binding_type_name(b->type), (unsigned)a->set, (unsigned)a->binding);
    diag_note(diags, diag, locate(&pair[1], path, text), "give one of them another binding number");
}

// Whether one type of descriptor serves them all, or with `used_only` all that are used.
static bool have_one_type(const Alias *aliases, size_t count, bool used_only) {
    bool fits = true;
    bool is_first = true;
    spvgen_binding_type type = SPVGEN_BINDING_SAMPLER;
    for (const Alias *alias = aliases; alias < aliases + count; alias++) {
        if (alias->is_used || !used_only) {
            type = is_first ? alias->binding.info.type : type;
            fits = fits && spvgen_unite_binding_types(&type, alias->binding.info.type);
            is_first = false;
        }
    }
    return fits;
}

// Arrays of several types are views of one heap, unless their lengths suggest a mistake.
static bool form_heap(const Alias *aliases, size_t count) {
    bool any_unsized = false;
    bool one_length = true;
    for (size_t i = 0; i < count; i++) {
        const spvgen_binding *info = &aliases[i].binding.info;
        if (!type_is_array(aliases[i].global->type) || spvgen_binding_type_bit(info->type) == 0) {
            return false;
        }
        any_unsized |= info->count == 0;
        one_length &= info->count == aliases[0].binding.info.count;
    }
    return any_unsized || one_length;
}

static void make_mutable(Binding *merged, const Alias *aliases, size_t count) {
    const spvgen_binding info = merged->info;
    *merged = (Binding){.info = {info.name, info.set, info.binding, SPVGEN_BINDING_MUTABLE,
                                 info.access, .count = info.count}};
    memcpy(merged->properties, aliases[0].binding.properties, sizeof merged->properties);
    for (size_t i = 0; i < count; i++) {
        if (aliases[i].is_used) {
            add_alias(merged, &aliases[i].binding);
            merged->properties[SPVGEN_BINDING_MUTABLE_TYPES] |=
                spvgen_binding_type_bit(aliases[i].binding.info.type);
        }
    }
}

// Vulkan asks nothing of a variable that is never used, so one of another type is passed over.
// `shipped` is how many variables of the optimised module use this binding.
static void merge_aliases(Reflector *reflector, Alias *aliases, size_t count, size_t shipped) {
    bool all_fit = have_one_type(aliases, count, false);
    size_t first = count;
    for (size_t i = count; i-- > 0;) {
        aliases[i].is_used =
            all_fit || shipped >= count || global_is(reflector, aliases[i].global->id, USE_IN_CODE);
        first = aliases[i].is_used ? i : first;
    }
    first %= count;
    bool is_heap = !all_fit && form_heap(aliases, count);
    Binding merged = aliases[first].binding;
    if (is_heap && !have_one_type(aliases, count, true)) {
        make_mutable(&merged, aliases + first, count - first);
    }
    Reflection *result = reflector->result;
    for (size_t i = 0; i < count; i++) {
        const spvgen_binding *info = &aliases[i].binding.info;
        if (i != first && spvgen_unite_binding_types(&merged.info.type, info->type)) {
            add_alias(&merged, &aliases[i].binding);
        } else if (i != first && !is_heap) {
            const Conflicting pair[] = {conflicting(reflector, &aliases[first]),
                                        conflicting(reflector, &aliases[i])};
            *(aliases[i].is_used ? &result->conflict : &result->unused_conflict) =
                arena_copy(reflector->arena, pair, sizeof pair);
        }
        reflect_name_number(reflector, NUMBER_SET, info->name, info->set);
        reflect_name_number(reflector, NUMBER_BINDING, info->name, info->binding);
    }
    merged.properties[SPVGEN_BINDING_UNUSED] = shipped == 0;
    result->bindings.items[result->bindings.count++] = merged;
}

static int compare_places(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

// The place of each variable that is in use, in order, and then UINT64_MAX.
static const uint64_t *list_used_places(Reflector *shipped) {
    uint64_t *places = ARENA_ARRAY(shipped->scratch, uint64_t, shipped->globals.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < shipped->globals.count; i++) {
        uint32_t id = shipped->globals.items[i].id;
        spvgen_binding binding = {0};
        module_decoration(&shipped->module, id, SpvDecorationDescriptorSet, &binding.set);
        if (module_decoration(&shipped->module, id, SpvDecorationBinding, &binding.binding) &&
            global_is(shipped, id, USE_STATIC)) {
            places[count++] = spvgen_binding_place(binding);
        }
    }
    qsort(places, count, sizeof *places, compare_places);
    places[count] = UINT64_MAX;
    return places;
}

bool reflect_bindings(Reflector *reflector) {
    Alias *aliases = ARENA_ARRAY(reflector->scratch, Alias, reflector->globals.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < reflector->globals.count; i++) {
        const GlobalVariable *global = &reflector->globals.items[i];
        if (is_descriptor(&reflector->module, global)) {
            aliases[count].global = global;
            if (!describe_variable(reflector, &aliases[count++].binding, global)) {
                return false;
            }
        }
    }
    qsort(aliases, count, sizeof *aliases, compare_aliases);
    reflector->result->bindings.items = ARENA_ARRAY(reflector->arena, Binding, count);
    reflector->result->bindings.capacity = count;
    const uint64_t *used = list_used_places(reflector->shipped);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t place = spvgen_binding_place(aliases[first].binding.info);
        while (end < count && spvgen_binding_place(aliases[end].binding.info) == place) {
            end++;
        }
        size_t shipped = 0;
        for (; *used <= place && *used != UINT64_MAX; used++) {
            shipped += *used == place;
        }
        merge_aliases(reflector, &aliases[first], end - first, shipped);
    }
    return true;
}

// Clashes
//
// The mistake is a line that was copied and kept its number. It differs from a deliberate alias in
// one of three ways: the two have one type, so that a second view gains nothing; one is an input
// and the other an output; or the number that was meant is missing from the sequence.

enum { MAX_COMPARED_ALIASES = 64 }; // with each later one, which bounds the work

typedef struct Resource {
    const char *name;
    bool can_be_viewed;    // a storage buffer, or an array of descriptors as in a bindless table
    const SpirvType *data; // an image's type, or that of a block's first member without its arrays
    unsigned denied;       // spvgen_access bits
} Resource;

typedef struct Place {
    uint32_t numbers[2]; // set and binding
    VEC(Resource) used;
} Place;

typedef struct Places {
    VEC(Place *) list;
    Map by_numbers;
} Places;

static Place *find_place(const Places *places, uint32_t set, uint32_t binding) {
    const uint32_t numbers[2] = {set, binding};
    return map_get(&places->by_numbers, (Str){(const char *)numbers, sizeof numbers});
}

static Resource describe_resource(const SpirvModule *module, Instruction variable) {
    uint32_t id = operand(variable, 2);
    const SpirvType *declared = module_variable_type(module, variable);
    const SpirvType *type = declared->leaf;
    Resource resource = {
        declared_name(module, id, type),
        type_is_array(declared) || operand(variable, 3) == SpvStorageClassStorageBuffer ||
            module_decoration(module, type_id(type), SpvDecorationBufferBlock, NULL),
        type, 0};
    if (type->field_count != 0) {
        resource.data = type->fields[0].type->leaf;
        resource.denied = type->fields[0].denied;
    }
    return resource;
}

// A variable that is never used does no harm. Shared headers declare many.
static Places list_places(Reflector *reflector) {
    const SpirvModule *module = &reflector->module;
    Arena *arena = reflector->arena;
    Places places = {0};
    for (size_t i = 0; i < module->variable_count; i++) {
        uint32_t id = operand(module->variables[i], 2);
        uint32_t set = 0;
        uint32_t binding = 0;
        if (!module_decoration(module, id, SpvDecorationBinding, &binding)) {
            continue;
        }
        module_decoration(module, id, SpvDecorationDescriptorSet, &set);
        Place *place = find_place(&places, set, binding);
        if (!place) {
            place = arena_copy(arena, &(Place){.numbers = {set, binding}}, sizeof *place);
            map_put(arena, &places.by_numbers,
                    (Str){(const char *)place->numbers, sizeof place->numbers}, place);
            VEC_PUSH(arena, &places.list, place);
        }
        if (global_is(reflector, id, USE_IN_CODE)) {
            VEC_PUSH(arena, &place->used, describe_resource(module, module->variables[i]));
        }
    }
    return places;
}

static bool looks_mistaken(const Resource *a, const Resource *b, bool leaves_gap) {
    bool input_and_output = a->denied != 0 && b->denied != 0 && a->denied != b->denied;
    return a->data == b->data || input_and_output || leaves_gap || !a->can_be_viewed ||
           !b->can_be_viewed;
}

BindingClashes reflect_binding_clashes(Arena *arena, Spirv unoptimised,
                                       const Reflection *reflection) {
    BindingClashes clashes = {0};
    Reflector reflector = {.arena = arena, .scratch = arena};
    if (!reflect_read_module(&reflector.module, arena, unoptimised)) {
        return clashes;
    }
    reflector.usage = (Usage){&reflector.module, .scratch = arena};
    Places places = list_places(&reflector);
    // No descriptor serves both, which is suspect even if the code uses only one.
    const Conflicting *const pairs[] = {reflection->conflict, reflection->unused_conflict};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const Conflicting *pair = pairs[i];
        if (pair && find_place(&places, pair->info.set, pair->info.binding) &&
            find_place(&places, pair->info.set, pair->info.binding)->used.count < 2) {
            BindingClash clash = {{pair[0].declared_name, pair[1].declared_name},
                                  pair->info.set,
                                  pair->info.binding,
                                  false};
            VEC_PUSH(arena, &clashes, clash);
        }
    }
    size_t shared_numbers = 0;
    for (size_t i = 0; i < places.list.count; i++) {
        shared_numbers += places.list.items[i]->used.count > 1;
    }
    for (size_t i = 0; i < places.list.count; i++) {
        const Place *place = places.list.items[i];
        uint32_t set = place->numbers[0];
        uint32_t binding = place->numbers[1];
        const Conflicting *conflict = reflection->conflict;
        bool is_conflict =
            conflict && conflict->info.set == set && conflict->info.binding == binding;
        // A shader that shares three numbers or more does so on purpose.
        if (shared_numbers > 2 && !is_conflict) {
            continue;
        }
        bool leaves_gap = place->used.count == 2 && !find_place(&places, set, binding + 1) &&
                          find_place(&places, set, binding + 2);
        const Resource *used = place->used.items;
        for (size_t later = 1; later < place->used.count; later++) {
            size_t first = 0;
            while (first < later && first < MAX_COMPARED_ALIASES && !is_conflict &&
                   !looks_mistaken(&used[first], &used[later], leaves_gap)) {
                first++;
            }
            if (first < later && first < MAX_COMPARED_ALIASES) {
                BindingClash clash = {
                    {used[first].name, used[later].name}, set, binding, is_conflict};
                VEC_PUSH(arena, &clashes, clash);
            }
        }
    }
    return clashes;
}
