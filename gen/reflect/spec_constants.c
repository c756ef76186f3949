// A shader's specialisation constants: one for each id, however many constants share it.
#include "reflect/internal.h"

#include <stdlib.h>

// By id. Among those that share one, a constant that the author named comes first.
static int compare_spec_constants(const void *left, const void *right) {
    const spvgen_spec_constant *a = left;
    const spvgen_spec_constant *b = right;
    if (a->id != b->id) {
        return a->id < b->id ? -1 : 1;
    }
    if ((a->name[0] == 0) != (b->name[0] == 0)) {
        return a->name[0] == 0 ? 1 : -1;
    }
    int order = strcmp(a->name, b->name);
    return order != 0 ? order
                      : (a->default_bits > b->default_bits) - (a->default_bits < b->default_bits);
}

static const char *unnamed_constant(const Reflection *reflection, uint32_t id) {
    static const char *const names[] = {"local_size_x", "local_size_y", "local_size_z"};
    for (size_t axis = 0; axis < 3; axis++) {
        if (reflection->workgroup_spec_ids[axis] == id) {
            return names[axis];
        }
    }
    return "";
}

void reflect_spec_constants(Reflector *reflector) {
    const SpirvModule *module = &reflector->module;
    Reflection *result = reflector->result;
    spvgen_spec_constant *all =
        ARENA_ARRAY(reflector->arena, spvgen_spec_constant, module->spec_constant_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < module->spec_constant_count; i++) {
        uint32_t id = module->spec_constants[i];
        if (module_decoration(module, id, SpvDecorationSpecId, &all[count].id)) {
            all[count].name = str_copy(reflector->arena, str_from(module_name(module, id)));
            all[count].scalar = module_type(module, id)->scalar;
            all[count++].default_bits = module_constant(module, id).bits;
        }
    }
    qsort(all, count, sizeof *all, compare_spec_constants);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        spvgen_spec_constant constant = all[i];
        if (constant.name[0] == 0) {
            constant.name = unnamed_constant(result, constant.id);
        }
        reflect_name_number(reflector, NUMBER_SPEC_ID, constant.name, constant.id);
        const spvgen_spec_constant *listed = &all[kept != 0 ? kept - 1 : 0];
        if (kept == 0 || listed->id != constant.id) {
            all[kept++] = constant;
        } else if (listed->default_bits != constant.default_bits ||
                   spvgen_scalar_size(listed->scalar) != spvgen_scalar_size(constant.scalar)) {
            VEC_PUSH(reflector->arena, &result->spec_clashes, (SpecClash){*listed, constant});
        }
    }
    result->spec_constants.items = all;
    result->spec_constants.count = result->spec_constants.capacity = kept;
}
