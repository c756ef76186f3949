#include "module.h"

#include "util.h"

typedef struct Block {
    struct Block *next;
    uint64_t data[];
} Block;

typedef struct Heap {
    Block *blocks;
    bool exhausted;
} Heap;

static void *allocate(void *allocator, size_t size) {
    Heap *heap = allocator;
    Block *block = calloc(1, sizeof *block + size);
    if (block == NULL) {
        heap->exhausted = true;
        return NULL;
    }
    block->next = heap->blocks;
    heap->blocks = block;
    return block->data;
}

bool spvk_shader_module_read(SpirvModule *module, const spvgen_shader *shader,
                             const spvgen_unpacked *code, const uint64_t *values,
                             spvgen_error *error) {
    Heap *heap = spvk_calloc(1, sizeof *heap, error);
    *module = (SpirvModule){.code = {code->words, code->size / sizeof *code->words},
                            .allocate = allocate,
                            .allocator = heap,
                            .kernel = spvgen_shader_entry_point(shader)};
    if (heap == NULL) {
        return false;
    }
    uint32_t count = values != NULL ? spvgen_shader_info(shader).spec_constant_count : 0;
    SpirvSpecialisation *given = allocate(heap, count * sizeof *given);
    for (uint32_t i = 0; given != NULL && i < count; i++) {
        given[i] = (SpirvSpecialisation){spvgen_shader_spec_constant(shader, i).id, values[i]};
    }
    module->specialisations = given;
    module->specialisation_count = count;
    if (given != NULL && spvk_module_read(module)) {
        return true;
    }
    return heap->exhausted ? FAIL(error, OUT_OF_MEMORY, "%s: out of memory", shader->name)
                           : FAIL(error, DAMAGED, "%s: its SPIR-V is malformed", shader->name);
}

void spvk_shader_module_free(SpirvModule *module) {
    Heap *heap = module->allocator;
    while (heap != NULL && heap->blocks != NULL) {
        Block *next = heap->blocks->next;
        free(heap->blocks);
        heap->blocks = next;
    }
    free(heap);
}
