// Walking SPIR-V, instruction by instruction. No module can make these read out of bounds.
#ifndef SPVGEN_SPIRV_INSTRUCTION_H
#define SPVGEN_SPIRV_INSTRUCTION_H

#include "grammar.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// A view of a module, in the host's byte order.
typedef struct Spirv {
    const uint32_t *words;
    size_t count;
} Spirv;

enum {
    SPIRV_MAGIC = 0x07230203,
    SPIRV_VERSION_WORD = 1,
    SPIRV_BOUND_WORD = 3,
    SPIRV_HEADER_WORDS = 5,
    SPIRV_MAX_BOUND = 0x3FFFFF, // the specification's universal limit
};

// All zeros is an OpNop.
typedef struct Instruction {
    const uint32_t *words;
    uint32_t count;
    uint32_t opcode;
} Instruction;

static inline bool spirv_has_header(Spirv module) {
    return module.count >= SPIRV_HEADER_WORDS && module.words[0] == SPIRV_MAGIC &&
           module.words[SPIRV_BOUND_WORD] <= SPIRV_MAX_BOUND;
}

// `words` is NULL, or the start of an instruction that instruction_next() gave.
static inline Instruction instruction_at(const uint32_t *words) {
    return words != NULL ? (Instruction){words, words[0] >> 16, words[0] & 0xFFFF}
                         : (Instruction){0};
}

// False at the end, and at an impossible length; only at the end does `*at` reach `module.count`.
static inline bool instruction_next(Spirv module, size_t *at, Instruction *instruction) {
    if (*at >= module.count) {
        return false;
    }
    Instruction next = instruction_at(module.words + *at);
    if (next.count == 0 || next.count > module.count - *at) {
        return false;
    }
    *instruction = next;
    *at += next.count;
    return true;
}

// Counts from 1. A missing operand reads as 0, which is no id.
static inline uint32_t operand(Instruction instruction, uint32_t index) {
    return index < instruction.count ? instruction.words[index] : 0;
}

// Points into the module. A string that is missing or has no end reads as "".
static inline const char *string_operand(Instruction instruction, uint32_t index) {
    if (index >= instruction.count) {
        return "";
    }
    const char *text = (const char *)(instruction.words + index);
    return memchr(text, 0, (instruction.count - index) * sizeof(uint32_t)) != NULL ? text : "";
}

typedef enum ResultForm {
    RESULT_NONE,  // also for an opcode that is newer than grammar.h
    RESULT_TYPE,  // operand 1 is the new type
    RESULT_VALUE, // operand 1 is the type of operand 2, the new value
    RESULT_OTHER, // operand 1 is a new label, string or the like
} ResultForm;

ResultForm spvk_result_form(uint32_t opcode);

#endif
