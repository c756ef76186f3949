// The declarations of a SPIR-V module, by id. Function bodies are not read.
#ifndef SPVGEN_REFLECT_MODULE_H
#define SPVGEN_REFLECT_MODULE_H

#include "base/instruction.h"
#include "reflect/reflect.h"

typedef struct Field {
    const struct Type *type;
    Str name;
    uint32_t offset;
    uint32_t matrix_stride;
    bool row_major;
    unsigned denied; // spvgen_access bits
} Field;

// A type refers only to types declared before it, so following them always ends.
typedef struct Type {
    Instruction declaration;
    spvgen_scalar scalar;       // of a number, vector or matrix
    uint32_t components;        // likewise
    uint32_t columns;           // likewise
    const struct Type *element; // of an array, pointer, image or sampled image
    const struct Type *leaf;    // itself, or what is left inside all dimensions of an array
    uint32_t length;            // of an array; 0 if it has no size
    uint32_t leaf_count;        // the product of the lengths
    uint32_t stride;            // of an array
    uint32_t leaf_stride;       // of its innermost dimension
    const Field *fields;
    uint32_t field_count;
    uint32_t block_size;  // of a struct, by its members' offsets
    uint32_t std430_size; // for types that have no offsets, as in shared memory
    uint32_t std430_alignment;
} Type;

typedef struct Annotation {
    Instruction instruction; // OpName, OpMemberName, OpDecorate or OpMemberDecorate
    const struct Annotation *next;
} Annotation;

typedef struct Node {
    const Annotation *annotations;
    const Type *type;         // the type itself, or a constant's or variable's type
    const uint32_t *constant; // the instruction, if it is one
    uint64_t value;           // a scalar constant's bits
} Node;

typedef struct Module {
    Arena *arena;
    Node *nodes;
    uint32_t bound;
    VEC(Instruction) variables;
    VEC(uint32_t) spec_constants;
    Instruction local_size;          // the execution mode, with literals or ids
    uint32_t workgroup_size_builtin; // the id of the constant that overrides it, or 0
} Module;

bool module_read(Module *module, Arena *arena, Spirv spirv); // false if it is malformed

// These accept any id, and never return NULL.
const Node *module_node(const Module *module, uint32_t id);
const Type *module_type(const Module *module, uint32_t id);
Str module_name(const Module *module, uint32_t id);
Instruction module_constant(const Module *module, uint32_t id);
// `value` may be NULL.
bool module_decoration(const Module *module, uint32_t id, SpvDecoration decoration,
                       uint32_t *value);
// The access that a decoration takes away.
unsigned access_denied_by(uint32_t decoration);

// types.c
const Type *type_declare(const Module *module, Instruction declaration); // NULL if it is no type
bool type_is_array(const Type *type);
uint32_t field_size(const Field *field);
// Appends a block's members, flattened. False if they nest too deeply or are too many.
bool type_list_members(Arena *arena, const Type *block, Members *members);
uint32_t saturate(uint64_t size);
uint64_t align_up(uint64_t size, uint32_t alignment);

// constants.c: the value at the specialisation constants' defaults; 0 if it cannot be known.
uint64_t constant_evaluate(const Module *module, Instruction constant);

// needs.c
bool reflect_needs(Arena *arena, Arena *scratch, Spirv shipped, Reflection *reflection);

// names.c
uint32_t image_format_from_spirv(uint32_t format);

#endif
