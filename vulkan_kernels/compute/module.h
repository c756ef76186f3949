// Reading from SPIR-V the few facts that depend on specialisation constants, and that the
// registry therefore cannot hold.
#ifndef SPVGEN_COMPUTE_MODULE_H
#define SPVGEN_COMPUTE_MODULE_H

#include <spvgen/compute.h>
#include <spvgen/unpack.h>

// From the SPIR-V specification.
enum { OP_TYPE_FLOAT = 22, OP_TYPE_COOPERATIVE_MATRIX = 4456 };

// What one id stands for.
typedef struct Definition {
    const uint32_t *instruction; // NULL unless it is a type or a constant
    bool has_value;              // false when it is beyond our arithmetic
    uint32_t value;              // of a constant
    uint64_t size;               // of a type or of what it points to, without padding; 0 if unknown
} Definition;

typedef struct Module {
    Definition *definitions; // by id; to be freed
    uint32_t bound;
    uint64_t shared_memory; // at least this many bytes
} Module;

// `values` has one for each of the shader's specialisation constants, or is NULL for the defaults.
bool spvk_module_read(Module *module, const spvgen_shader *shader, const spvgen_unpacked *code,
                      const uint64_t *values, spvgen_error *error);

// Word number `index` of an instruction, or 0 past its end.
static inline uint32_t spvk_word(const uint32_t *instruction, uint32_t index) {
    return instruction != NULL && index < instruction[0] >> 16 ? instruction[index] : 0;
}

static inline uint32_t spvk_opcode(const uint32_t *instruction) {
    return spvk_word(instruction, 0) & 0xFFFF;
}

// What the id in that word stands for. Id 0 stands for nothing.
static inline const Definition *spvk_operand(const Module *module, const uint32_t *instruction,
                                             uint32_t index) {
    uint32_t id = spvk_word(instruction, index);
    return &module->definitions[id < module->bound ? id : 0];
}

#endif
