// The declarations of a SPIR-V module, by id: its types with their sizes, its constants with their
// values, and its variables. Function bodies are not read.
//
// The generator reads a module with its default constants. The backend reads it again with the
// values of a dispatch, which can change array lengths and sizes.
#ifndef SPVGEN_SPIRV_MODULE_H
#define SPVGEN_SPIRV_MODULE_H

#include "instruction.h"

#include <spvgen/registry.h>

typedef struct SpirvField {
    const struct SpirvType *type;
    const char *name; // "" if it has none
    uint32_t offset;
    uint32_t matrix_stride;
    bool row_major;
    unsigned denied; // spvgen_access bits
} SpirvField;

// A type refers only to types declared before it, so following them always ends.
typedef struct SpirvType {
    Instruction declaration;
    spvgen_scalar scalar; // of a number, vector or matrix
    uint32_t components;  // likewise
    uint32_t columns;     // likewise
    // Of an array, pointer, image, sampled image, tensor or cooperative matrix.
    const struct SpirvType *element;
    const struct SpirvType *leaf; // itself, or what is left inside all dimensions of an array
    uint32_t length;              // of an array; 0 if it has no size
    uint32_t leaf_count;          // the product of the lengths
    uint32_t stride;              // of an array
    uint32_t leaf_stride;         // of its innermost dimension
    const SpirvField *fields;
    uint32_t field_count;
    uint32_t block_size;  // of a struct, by its members' offsets
    uint32_t std430_size; // for types that have no offsets, as in shared memory
    uint32_t std430_alignment;
    uint32_t unpadded_size;
    // It is or holds an opaque type, or a length that cannot be worked out. Its sizes then leave
    // that part out.
    bool size_unknown;
    bool size_specialisable; // a length in it depends on a specialisation constant
} SpirvType;

typedef struct SpirvConstant {
    bool known;    // false for what is no constant, or is undefined as a division by zero is
    bool is_null;  // a composite whose parts are all zero and are not listed
    uint64_t bits; // of a scalar, zero-extended; 0 unless `known`
    const struct SpirvConstant *parts; // of a composite
    uint32_t part_count;
} SpirvConstant;

typedef struct SpirvAnnotation {
    Instruction instruction; // OpName, OpMemberName, OpDecorate or OpMemberDecorate
    const struct SpirvAnnotation *next;
} SpirvAnnotation;

typedef struct SpirvNode {
    const SpirvAnnotation *annotations;
    const SpirvType *type;         // the type itself, or a constant's or variable's type
    const uint32_t *definition;    // the instruction of a type, constant or variable
    const SpirvConstant *constant; // NULL unless it is one
} SpirvNode;

typedef struct SpirvSpecialisation {
    uint32_t id; // a constant_id
    uint64_t bits;
} SpirvSpecialisation;

// The caller fills in the first part, and spvk_module_read() the rest.
typedef struct SpirvModule {
    Spirv code;
    // Gives zeroed memory, which must last as long as the module and is never handed back; or NULL.
    void *(*allocate)(void *allocator, size_t size);
    void *allocator;
    const SpirvSpecialisation *specialisations;
    size_t specialisation_count;
    const char *kernel; // the name of a compute entry point, or NULL for the first of any stage

    SpirvNode *nodes;
    uint32_t bound;
    Instruction *variables; // in the module's order, as are the next
    size_t variable_count;
    uint32_t *spec_constants; // the ids of the scalar ones
    size_t spec_constant_count;
    Instruction entry_point;         // see `kernel`
    Instruction local_size;          // the execution mode, with literals or ids
    uint32_t workgroup_size_builtin; // the id of the constant that overrides it, or 0
    size_t functions;                // the word at which the declarations end
} SpirvModule;

bool spvk_module_read(SpirvModule *module); // false if it is malformed, or memory runs out

// Finds one by its index, and returns how many the module has.
size_t spvk_find_entry_point(Spirv code, size_t index, Instruction *entry_point);
// SPVGEN_STAGE_COUNT, whose name is "unknown", if it is none of ours.
spvgen_stage spvk_entry_point_stage(Instruction entry_point);

// The next functions accept any id, and never return NULL.

static inline const SpirvNode *module_node(const SpirvModule *module, uint32_t id) {
    static const SpirvNode none = {0};
    return id < module->bound ? &module->nodes[id] : &none;
}

static inline const SpirvType *module_type(const SpirvModule *module, uint32_t id) {
    static const SpirvType unknown = {
        .leaf = &unknown, .leaf_count = 1, .std430_alignment = 1, .size_unknown = true};
    const SpirvType *type = module_node(module, id)->type;
    return type != NULL ? type : &unknown;
}

// What a variable's pointer points to.
static inline const SpirvType *module_variable_type(const SpirvModule *module,
                                                    Instruction variable) {
    const SpirvType *pointer = module_type(module, operand(variable, 1));
    return pointer->element != NULL ? pointer->element : pointer;
}

static inline Instruction module_definition(const SpirvModule *module, uint32_t id) {
    return instruction_at(module_node(module, id)->definition);
}

static inline SpirvConstant module_constant(const SpirvModule *module, uint32_t id) {
    const SpirvConstant *constant = module_node(module, id)->constant;
    return constant != NULL ? *constant : (SpirvConstant){0};
}

static inline bool module_is_specialisable(const SpirvModule *module, uint32_t id) {
    uint32_t opcode = module_definition(module, id).opcode;
    return (opcode >= SpvOpSpecConstantTrue && opcode <= SpvOpSpecConstantOp) ||
           opcode == SpvOpSpecConstantCompositeReplicateEXT;
}

static inline const char *module_name(const SpirvModule *module, uint32_t id) {
    for (const SpirvAnnotation *at = module_node(module, id)->annotations; at; at = at->next) {
        if (at->instruction.opcode == SpvOpName) {
            return string_operand(at->instruction, 2);
        }
    }
    return "";
}

// `value` may be NULL.
static inline bool module_decoration(const SpirvModule *module, uint32_t id,
                                     SpvDecoration decoration, uint32_t *value) {
    for (const SpirvAnnotation *at = module_node(module, id)->annotations; at; at = at->next) {
        if (at->instruction.opcode == SpvOpDecorate &&
            operand(at->instruction, 2) == (uint32_t)decoration) {
            if (value != NULL) {
                *value = operand(at->instruction, 3);
            }
            return true;
        }
    }
    return false;
}

// The access that a decoration takes away.
static inline unsigned access_denied_by(uint32_t decoration) {
    return decoration == SpvDecorationNonWritable   ? SPVGEN_ACCESS_WRITE
           : decoration == SpvDecorationNonReadable ? SPVGEN_ACCESS_READ
                                                    : 0;
}

static inline bool type_is_array(const SpirvType *type) {
    return type->leaf != type;
}

static inline uint32_t saturate(uint64_t size) {
    return size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
}

static inline uint64_t align_up(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

uint32_t spvk_field_size(const SpirvField *field);

// A driver may order and pad shared variables as it likes, so their size lies in a range.
typedef struct SharedMemory {
    uint32_t least; // without padding
    uint32_t most;  // by the std430 rules, in the module's order
} SharedMemory;

SharedMemory spvk_shared_memory(const SpirvModule *module);

// For a stage that has workgroups. A size may be SPVGEN_UNKNOWN_SIZE. `spec_ids` get the constants
// that set each directly, or SPVGEN_NO_SPEC_ID.
void spvk_workgroup_size(const SpirvModule *module, uint32_t size[3], uint32_t spec_ids[3]);

// For module.c, which calls these on each declaration in turn. They return NULL without memory.
const SpirvType *spvk_declare_type(const SpirvModule *module, Instruction declaration);
const SpirvConstant *spvk_fold_constant(const SpirvModule *module, Instruction declaration);

#endif
