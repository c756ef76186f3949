// What a shader takes from the program, and whether a reload has moved any of it. The program was
// compiled for the first shader of each name, so every later one is held to that.
#include "pipeline.h"

// The members of uniform block n are of the kind UNIFORM + n.
enum { BINDING, CONSTANT, PUSH_CONSTANT, UNIFORM };

typedef struct Item {
    uint32_t kind;
    uint32_t place;      // an argument's position, a constant's id or a member's offset
    uint64_t name, type; // as hashes, since the registry's strings go with it
} Item;

typedef struct Interface {
    size_t count;
    Item items[];
} Interface;

typedef bool Visit(void *context, Item item, const char *name);

static uint64_t hash_name(const char *name) {
    uint64_t hash = 0;
    while (name != NULL && *name != '\0') {
        hash = spvk_mix(hash, (unsigned char)*name++);
    }
    return hash;
}

static bool visit_member(Visit *visit, void *context, uint32_t kind, spvgen_member member) {
    const uint32_t type[] = {member.scalar,      member.components,  member.columns,
                             member.row_major,   member.array_count, member.matrix_stride,
                             member.array_stride};
    Item item = {kind, member.offset, hash_name(member.name), 0};
    for (size_t i = 0; i < COUNT_OF(type); i++) {
        item.type = spvk_mix(item.type, type[i]);
    }
    return visit(context, item, member.name);
}

// Stops at the first item for which `visit` is false.
static bool visit_items(const spvgen_shader *shader, Visit *visit, void *context) {
    const spvgen_info info = spvgen_shader_info(shader);
    bool go_on = true;
    for (uint32_t i = 0; go_on && i < info.push_constant_count; i++) {
        go_on = visit_member(visit, context, PUSH_CONSTANT, spvgen_shader_push_constant(shader, i));
    }
    for (uint32_t i = 0; go_on && i < info.binding_count; i++) {
        const spvgen_binding binding = spvgen_shader_binding(shader, i);
        go_on = visit(context, (Item){BINDING, i, hash_name(binding.name), 0}, binding.name);
        for (uint32_t j = 0; go_on && j < binding.member_count; j++) {
            go_on = visit_member(visit, context, UNIFORM + i, spvgen_binding_member(shader, i, j));
        }
    }
    for (uint32_t i = 0; go_on && i < info.spec_constant_count; i++) {
        const spvgen_spec_constant constant = spvgen_shader_spec_constant(shader, i);
        const Item item = {CONSTANT, constant.id, hash_name(constant.name), constant.scalar};
        go_on = visit(context, item, constant.name);
    }
    return go_on;
}

static bool count_item(void *count, Item item, const char *name) {
    (void)item;
    (void)name;
    ++*(size_t *)count;
    return true;
}

static bool add_item(void *context, Item item, const char *name) {
    (void)name;
    Interface *all = context;
    all->items[all->count++] = item;
    return true;
}

static Interface *interface_of(const spvgen_shader *shader) {
    size_t count = 0;
    (void)visit_items(shader, count_item, &count);
    Interface *all = spvk_calloc(1, sizeof *all + count * sizeof(Item), NULL);
    if (all != NULL) {
        (void)visit_items(shader, add_item, all);
    }
    return all;
}

void spvk_hand_over_interfaces(spvgen_device *device, const spvgen_registry *old,
                               const spvgen_registry *replacement) {
    for (const spvgen_shader *shader = old->shaders; shader < old->shaders + old->shader_count;
         shader++) {
        ShaderName *name = spvk_shader_name(device, shader->name, NULL);
        if (name == NULL || (replacement == NULL && name->successor != shader)) {
            continue;
        }
        if (replacement == NULL || name->successor != shader) {
            free(name->expected);
            bool readable = replacement != NULL && spvk_check_format(shader, NULL) &&
                            spvgen_shader_info(shader).missing_extension == NULL;
            name->expected = readable ? interface_of(shader) : NULL;
        }
        name->successor = NULL;
    }
    // This also finds a shader that one reload left out and the next brings back.
    for (size_t i = 0; replacement != NULL && i < replacement->shader_count; i++) {
        ShaderName *name = spvk_shader_name(device, replacement->shaders[i].name, NULL);
        if (name != NULL && name->expected != NULL && name->successor == NULL) {
            name->successor = &replacement->shaders[i];
        }
    }
}

typedef struct Check {
    const ShaderName *shader;
    spvgen_error *error;
} Check;

// A new name is fine where an item of that type was. So is a new constant, which has a default, and
// a new binding, since a dispatch counts its arguments.
static bool check_item(void *context, Item item, const char *name) {
    const Check *check = context;
    const Interface *expected = check->shader->expected;
    bool has_place = item.kind < PUSH_CONSTANT;
    bool was_elsewhere = false;
    for (const Item *was = expected->items; was < expected->items + expected->count; was++) {
        if (was->kind != item.kind) {
            continue;
        }
        bool alike = was->place == item.place && was->type == item.type;
        if (alike && was->name == item.name) {
            return true;
        }
        has_place |= alike;
        was_elsewhere |= was->name == item.name;
    }
    static const char *const kinds[] = {"binding", "constant", "push constant", "uniform"};
    return (has_place && !was_elsewhere) ||
           FAIL(check->error, INVALID,
                "%s: since a reload, the %s '%s' is not where the program puts it; undo the edit, "
                "or compile the program again",
                check->shader->text, kinds[item.kind < UNIFORM ? item.kind : UNIFORM], name);
}

bool spvk_check_interface(const ShaderName *name, const spvgen_shader *shader,
                          spvgen_error *error) {
    return name->successor != shader || visit_items(shader, check_item, &(Check){name, error});
}
