// Bounds-checked reading of SPIR-V instructions.
#ifndef SPVGEN_BASE_INSTRUCTION_H
#define SPVGEN_BASE_INSTRUCTION_H

#include "base/spirv.h"
#include "base/str.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

enum {
    SPIRV_VERSION_WORD = 1,
    SPIRV_BOUND_WORD = 3,
    SPIRV_MAX_BOUND = 0x3FFFFF, // the specification's universal limit
};

// All zeros is an OpNop.
typedef struct Instruction {
    const uint32_t *words;
    uint32_t count;
    uint32_t opcode;
} Instruction;

static inline bool spirv_has_header(Spirv module) {
    return module.count >= SPIRV_HEADER_WORDS && module.words[0] == SpvMagicNumber &&
           module.words[SPIRV_BOUND_WORD] <= SPIRV_MAX_BOUND;
}

// False at the end, and at an impossible length; only at the end does `*at` reach `module.count`.
static inline bool instruction_next(Spirv module, size_t *at, Instruction *instruction) {
    if (*at >= module.count) {
        return false;
    }
    const uint32_t *words = module.words + *at;
    uint32_t count = words[0] >> SpvWordCountShift;
    if (count == 0 || count > module.count - *at) {
        return false;
    }
    *instruction = (Instruction){words, count, words[0] & SpvOpCodeMask};
    *at += count;
    return true;
}

// Counts from 1. A missing operand reads as 0, which is no id.
static inline uint32_t operand(Instruction instruction, uint32_t index) {
    return index < instruction.count ? instruction.words[index] : 0;
}

static inline Str string_operand(Instruction instruction, uint32_t index) {
    if (index >= instruction.count) {
        return STR("");
    }
    const char *text = (const char *)(instruction.words + index);
    size_t room = (instruction.count - index) * sizeof(uint32_t);
    const char *end = memchr(text, 0, room);
    return (Str){text, end != NULL ? (size_t)(end - text) : room};
}

#endif
