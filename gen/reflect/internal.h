// What the files of this folder share.
#ifndef SPVGEN_REFLECT_INTERNAL_H
#define SPVGEN_REFLECT_INTERNAL_H

#include "reflect/reflect.h"

enum { MAX_STRUCT_DEPTH = 255 }; // SPIR-V's own limit

// A variable outside the functions.
typedef struct GlobalVariable {
    uint32_t id;
    uint32_t storage; // an SpvStorageClass
    const SpirvType *type;
} GlobalVariable;

// What is done with a variable, or with what was made from it.
enum {
    USE_WHOLE = 1,
    USE_IN_PART = 2,
    USE_LISTED = 4, // in the entry point's interface
    USE_DEPTH_COMPARED = 8,
    USE_NON_UNIFORM = 16,
    USE_IN_CODE = USE_WHOLE | USE_IN_PART,
    USE_STATIC = USE_IN_CODE | USE_LISTED, // what Vulkan calls static use
};

// Fill in the first two. The functions are read at the first question.
typedef struct Usage {
    const SpirvModule *module;
    Arena *scratch;
    uint8_t *uses; // by id
    VEC(Instruction) access_chains;
} Usage;

// One entry point of a module, being described.
typedef struct Reflector {
    Arena *arena; // for the result
    Arena *scratch;
    SpirvModule module;
    VEC(GlobalVariable) globals;
    Usage usage;
    struct Reflector *shipped; // the same after optimisation
    Reflection *result;
    Loc loc;
    Diags *diags;
} Reflector;

// Reports why the shader cannot be described, and returns false.
bool reflect_fail(Reflector *reflector, const char *format, ...) PRINTF_LIKE(2, 3);
// Lists a name for the generated header, unless it is "". `name` must last as long as the result.
void reflect_name_number(Reflector *reflector, NumberKind kind, const char *name, uint32_t value);

static inline uint32_t type_id(const SpirvType *type) {
    return operand(type->declaration, 1);
}

// `size`, unless part of the type could not be measured.
static inline uint32_t size_if_known(const SpirvType *type, uint32_t size) {
    return type->size_unknown ? SPVGEN_UNKNOWN_SIZE : size;
}

// Each of these fills its part of the result. Those that can fail have reported why.
bool reflect_bindings(Reflector *reflector);
bool reflect_inputs_and_outputs(Reflector *reflector);
void reflect_structs(Reflector *reflector);
void reflect_needs(Reflector *reflector); // after the bindings

// usage.c
unsigned usage_of(Usage *usage, uint32_t id); // USE_ bits
// For a struct, or for an array of them with so many dimensions.
bool member_is_used(Usage *usage, uint32_t id, uint32_t dimensions, uint32_t member);

static inline bool global_is(Reflector *reflector, uint32_t id, unsigned uses) {
    return (usage_of(&reflector->usage, id) & uses) != 0;
}

// blocks.c
uint32_t type_element_count(const SpirvType *type); // over all dimensions; 1 if it is no array
spvgen_member field_as_member(const SpirvField *field, const char *name, uint64_t offset);
// Appends a block's members, flattened. False if they nest too deeply or are too many.
bool type_list_members(Arena *arena, const SpirvType *block, Members *members);

#endif
