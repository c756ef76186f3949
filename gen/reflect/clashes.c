// The mistake is a line that was copied and kept its number. It differs from a deliberate alias in
// one of three ways: the two have one type, so that a second view gains nothing; one is an input
// and the other an output; or the number that was meant is missing from the sequence.
#include "reflect/clashes.h"

#include "base/map.h"
#include "reflect/internal.h"
#include "reflect/search.h"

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

static Resource describe(const SpirvModule *module, Instruction variable) {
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
            VEC_PUSH(arena, &place->used, describe(module, module->variables[i]));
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
