// The format of a pack, shared by the decoder and the generator's encoder.
//
// A pack is "SPK", a version byte, and one zstd frame with a checksum. In the frame, numbers are
// LEB128: the count of modules, a PackEntry for each, every module's ids, then every module's code.
//
// After optimisation, ids are scattered and differ between variants that are otherwise alike. So
// the code never holds one. It refers to a definition by its place in the module, and the ids are
// listed apart, in that order. Similar variants then have long runs of equal bytes.
//
// The code is the five header words, then the instructions. Each is its opcode in one byte, its
// word count if its shape repeats, and its operands. PACK_LONG_FORM in place of the opcode is
// followed by any opcode and word count; a count of 0 means that all the rest is plain numbers.
// Shapes only help compression: an operand that does not fit its kind is stored as it is.
#ifndef SPVGEN_SPIRV_PACK_FORMAT_H
#define SPVGEN_SPIRV_PACK_FORMAT_H

#include "instruction.h"

#define PACK_MAGIC "SPK"

enum {
    PACK_VERSION = 1, // covers everything in this file, the shapes included
    PACK_MAGIC_SIZE = 3,
    PACK_HEADER_SIZE = 4,
    PACK_MAX_CONTENT = 256 << 20,
    PACK_LONG_FORM = 255,
    PACK_ESCAPE = 0, // as a reference: the word itself follows
};

typedef struct PackEntry {
    uint32_t word_count;
    uint32_t id_count;
    uint32_t ids_size; // in bytes
    uint32_t code_size;
} PackEntry;

// How an operand is stored. Steps are zigzag numbers, and places count definitions from 0.
typedef enum PackKind {
    PACK_RESULT = 'R',  // nothing: it is the next of the ids
    PACK_TYPE = 'T',    // 1 + place
    PACK_VALUE = 'v',   // 1 + 2 * place, or 2 + 2 * the step back from the next definition
    PACK_TARGET = 'D',  // of a name or decoration: 1 + the step from the last one's place
    PACK_LABEL = 'L',   // 1 + the step from the latest label, counting only labels
    PACK_LITERAL = 'n', // the number
    PACK_TEXT = 's',    // four bytes, lowest first
} PackKind;

// A kind for each operand. What follows a '*' repeats to the end of the instruction.
static inline const char *pack_shape(uint32_t opcode) {
    // Each row holds from its opcode up to the next row's.
    static const struct {
        uint16_t first;
        char shape[10];
    } rows[] = {
        // clang-format off
        {0, ""}, {1, "TR"}, {2, "*s"}, {3, "nnv*s"}, {4, "*s"},      // Nop .. SourceExtension
        {5, "D*s"}, {6, "Dn*s"}, {7, "R*s"}, {8, "vnn"}, {9, "*s"},  // Name .. Extension
        {11, "R*s"}, {12, "TRvn*v"}, {13, "*n"}, {14, "nn"},         // ExtInstImport .. MemoryModel
        {15, "nvss*v"}, {16, "v*n"}, {17, "n"}, {19, "R"},           // EntryPoint .. TypeBool
        {21, "Rnn"}, {22, "Rn"}, {23, "Rvn"}, {25, "Rv*n"},          // TypeInt .. TypeImage
        {26, "R"}, {27, "Rv"}, {28, "Rvv"}, {29, "Rv"},              // TypeSampler .. RuntimeArray
        {30, "R*v"}, {31, "R*s"}, {32, "Rnv"}, {33, "R*v"},          // TypeStruct .. TypeFunction
        {34, "*n"}, {41, "TR"}, {43, "TR*n"}, {44, "TR*v"},          // .. ConstantComposite
        {45, "TR*n"}, {46, "TR"}, {50, "TR*n"}, {51, "TR*v"},        // .. SpecConstantComposite
        {52, "TRn*v"}, {54, "TRnv"}, {55, "TR"}, {56, ""},           // SpecConstantOp .. FunctionEnd
        {57, "TR*v"}, {59, "TRn"}, {60, "TRvvv"}, {61, "TRv"},       // FunctionCall .. Load
        {62, "vv"}, {65, "TR*v"}, {68, "TRvn"}, {71, "D*n"},         // Store .. MemberDecorate
        {73, "R"}, {74, "*v"}, {77, "TRvv"}, {78, "TRvvv"},          // .. VectorInsertDynamic
        {79, "TRvv*n"}, {80, "TR*v"}, {81, "TRv*n"}, {82, "TRvv*n"}, // Shuffle .. CompositeInsert
        {83, "TRv"}, {86, "TRvv"}, {87, "TRvvn*v"}, {99, "vvvn*v"},  // CopyObject .. ImageWrite
        {100, "TRv"}, {103, "TRvv"}, {104, "TRv"}, {105, "TRvv"},    // image queries
        {106, "TRv"}, {128, "TRvv"}, {154, "TRv"}, {161, "TRvv"},    // conversions, arithmetic
        {168, "TRv"}, {169, "TRvvv"}, {170, "TRvv"}, {200, "TRv"},   // LogicalNot .. Not
        {201, "TRvvvv"}, {202, "TRvvv"}, {204, "TRv"}, {216, "*v"},  // bit fields .. barriers
        {227, "TR*v"}, {228, "*v"}, {229, "TR*v"}, {245, "TR*vL"},   // atomics, Phi
        {246, "LLn"}, {247, "Ln"}, {248, "R"}, {249, "L"},           // LoopMerge .. Branch
        {250, "vLL"}, {251, "vL*nL"}, {252, ""}, {254, "v"},         // .. ReturnValue
        {255, "*n"}, {331, "vn*v"}, {333, "TR*v"}, {342, "TRvn*v"},  // subgroup operations
        {343, "TR*v"}, {349, "TRvn*v"}, {365, "TR*v"}, {367, "*n"},
        {400, "TR*v"}, {404, "*n"}, {4450, "TRvv*n"},                // CopyLogical, dot products
        {4453, "TRvvv*n"}, {4456, "R*v"}, {4457, "TRvvv*n"},         // cooperative matrices
        {4458, "vvvv*n"}, {4459, "TRvvv*n"}, {4461, "*n"},
        // clang-format on
    };
    size_t low = 0;
    for (size_t count = sizeof rows / sizeof rows[0]; count > 1; count -= count / 2) {
        low += rows[low + count / 2].first <= opcode ? count / 2 : 0;
    }
    return rows[low].shape;
}

// The word count that a shape implies, or 0 if it repeats.
static inline uint32_t pack_shape_words(const char *shape) {
    uint32_t count = 1;
    for (; *shape != 0; shape++, count++) {
        if (*shape == '*') {
            return 0;
        }
    }
    return count;
}

typedef struct PackOperands {
    const char *next;
    const char *repeated;
} PackOperands;

static inline PackOperands pack_operands(const char *shape) {
    return (PackOperands){shape, "n"};
}

static inline PackKind pack_next_kind(PackOperands *operands) {
    if (*operands->next == '*') {
        operands->repeated = ++operands->next;
    } else if (*operands->next == 0) {
        operands->next = operands->repeated;
    }
    return (PackKind)*operands->next++;
}

// Steps wrap around at 32 bits. Zigzag makes small ones in either direction small numbers.
static inline uint32_t pack_zigzag(uint32_t step) {
    return step << 1 ^ (0U - (step >> 31));
}

static inline uint32_t pack_unzigzag(uint32_t number) {
    return number >> 1 ^ (0U - (number & 1));
}

// Inlining interleaves several rising runs of ids. A cursor is the last id of a recent run, and an
// id is stored as PACK_CURSORS * its step from a cursor + the cursor's number.
enum { PACK_CURSORS = 4, PACK_LONGEST_STEP_IN_RUN = 128 };

// Takes the step, moves its run to the front, and returns the id.
static inline uint32_t pack_advance(uint32_t cursors[PACK_CURSORS], uint32_t cursor,
                                    uint32_t step) {
    uint32_t id = cursors[cursor] + pack_unzigzag(step);
    for (uint32_t i = step > PACK_LONGEST_STEP_IN_RUN ? PACK_CURSORS - 1 : cursor; i > 0; i--) {
        cursors[i] = cursors[i - 1];
    }
    cursors[0] = id;
    return id;
}

#endif
