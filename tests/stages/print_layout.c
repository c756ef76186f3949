// Prints what spvgen_merge_layout() makes of the shaders that are named after a capacity.
#include "drawing.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST = 16 };

int main(int argc, char **argv) {
    if (argc < 2 || argc > MOST) {
        return 2;
    }
    const spvgen_shader *shaders[MOST];
    for (int i = 2; i < argc; i++) {
        shaders[i - 2] = spvgen_find_declared(&drawing, argv[i]);
    }
    size_t capacity = strtoul(argv[1], NULL, 10) % MOST;
    spvgen_layout_binding bindings[MOST] = {0};
    spvgen_layout layout;
    spvgen_layout_result result =
        spvgen_merge_layout(shaders, (size_t)argc - 2, bindings, capacity, &layout);
    printf("%d\n%s\n%u sets, %u bindings, push %u+%u %#x\n", (int)result, layout.message,
           layout.set_count, layout.binding_count, layout.push_constant_offset,
           layout.push_constant_size, layout.push_constant_stage_flags);
    for (size_t i = 0; i < layout.binding_count && i < capacity; i++) {
        const spvgen_layout_binding *binding = &bindings[i];
        printf("%u.%u %s %s x%u (%u) %u bytes %#x\n", binding->set, binding->binding, binding->name,
               spvgen_binding_type_name(binding->type), binding->count, binding->min_count,
               binding->min_size, binding->stage_flags);
    }
    return 0;
}
