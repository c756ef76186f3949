// A module as it is executed: one function, of blocks of simple operations on rows.
//
// A row holds 32 bits for each invocation of a workgroup, its lanes. Narrower numbers are
// zero-extended, those of 64 bits take two rows, and a composite is just a list of rows. Blocks are
// in structured order, so that always running the first block at which a lane waits makes lanes
// meet again as soon as they can.
#ifndef SPVGEN_SIMULATOR_PROGRAM_H
#define SPVGEN_SIMULATOR_PROGRAM_H

#include "interpreter.h"
#include "numbers.h"
#include "operations.h"

#if defined(__MINGW32__) && !defined(__clang__)
#define SIM_PRINTF(at) __attribute__((format(gnu_printf, at, (at) + 1)))
#elif defined(__GNUC__) || defined(__clang__)
#define SIM_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#else
#define SIM_PRINTF(at)
#endif

typedef uint32_t Row; // row 0 is all zeros, and stands for every operand that is not used

#define NO_BLOCK UINT32_MAX
#define NO_OFFSET UINT32_MAX // a lane that makes no access

enum {
    LANE_CHUNK = 16, // lanes are counted in multiples of this, so that loops have no remainder
    MAX_SITES = 1 << 21,
    // A handle names a resource: its binding's index, above this many bits for the element.
    HANDLE_ELEMENT_BITS = 20,
    MAX_ELEMENT = (1 << HANDLE_ELEMENT_BITS) - 1,
    MAX_BINDINGS = 1 << (32 - HANDLE_ELEMENT_BITS),
};

// clang-format off
typedef enum OpCode {
#define X(name, kind, result) OP_##name,
    ARITHMETIC(X)
#undef X
    // out = in[0], which is undefined where in[1] is true.
    OP_MARK,
    // out = in[BASE] + in[INDEX] * stride, or NO_OFFSET unless the index is below `bound`.
    OP_ADDRESS,
    // in[0] of the lane in[1] of the subgroup.
    OP_SHUFFLE,
    OP_BALLOT,
    // Of in[0, 1] by the arithmetic `detail`, with the identity in[2, 3], in clusters of `bound`
    // lanes. `offset` is the SpvGroupOperation.
    OP_REDUCE,
    OP_BUFFER_SIZE,
    // Images take in[HANDLE], three coordinates, and then a level or a texel. `size` is the number
    // of dimensions, or 0 for a texel buffer, and with `bound` set the third coordinate is a layer.
    OP_IMAGE_SIZE, // the sides or layers, and then the levels
    OP_TEXEL_ADDRESS,

    // The rest have effects, and stay even if their results are not used.
    OP_IMAGE_READ,
    OP_IMAGE_SAMPLE, // also in[SAMPLER] and in[TEXEL_OFFSETS]; `detail` is 1 + a gather's component
    OP_IMAGE_WRITE,
    // To a variable: the only operation that leaves the inactive lanes of its result alone.
    OP_COPY,
    // These reach `offset` + OP_ADDRESS's result, for up to four adjacent parts of `size` bytes.
    OP_LOAD,
    OP_STORE,
    OP_ATOMIC, // `detail` is an arithmetic code, or one of AtomicKind
    // These four work on the rows of the array `detail`, the first two as if it were memory.
    OP_LOAD_LOCAL,
    OP_STORE_LOCAL,
    OP_MATRIX_PRODUCT, // A, B and C, which gets the result; M, N, K in `offset`, `stride`, `bound`
    OP_PRINT,          // two rows for each number; the site's `reason` is the format
    OP_WORKGROUP_BARRIER,
    OP_SUBGROUP_BARRIER,
    OP_FENCE,
} OpCode;
// clang-format on

typedef enum AtomicKind { ATOMIC_LOAD = 256, ATOMIC_EXCHANGE, ATOMIC_COMPARE } AtomicKind;
// The `size` of an OP_MATRIX_PRODUCT.
typedef enum ProductKind {
    PRODUCT_FLOAT,
    PRODUCT_WRAPPING,
    PRODUCT_SIGNED, // these two saturate
    PRODUCT_UNSIGNED,
} ProductKind;

enum { IN_HANDLE, IN_INDEX, IN_BASE, IN_VALUE, IN_COMPARATOR = IN_VALUE + 2 };
enum { IN_X = 1, IN_LEVEL = 4, IN_TEXEL = 4, IN_SAMPLER, IN_TEXEL_OFFSETS };

typedef struct Op {
    uint8_t code;
    uint8_t size; // arithmetic of size 8 takes and gives pairs of rows, the low one first
    uint8_t out_count, in_count;
    uint32_t site;
    Row out[4], in[8];
    uint32_t offset, stride, bound, detail;
    bool has_one_handle; // in[HANDLE] is a constant
} Op;

// What a finding needs to know of an instruction.
typedef struct Site {
    uint32_t word;
    SimFindingKind kind; // of using a bad value that comes from here
    const char *variable;
    const char *reason;
    bool is_declaration;
    bool is_unsized;      // it indexes an array that is as long as its buffer allows...
    uint32_t array_start; // ...and starts at this byte
} Site;

// Beside each lane of each row: 0, or what is wrong with the value and which site made it so.
// Garbage outranks overflow, so the larger of two tags is the one to keep.
typedef uint32_t Tag;
#define TAG_GARBAGE 0x80000000U // unwritten or undefined; without this, the result of an overflow
#define TAG_OUTSIDE 2U          // read from outside an image or buffer
#define TAG_PRISTINE 1U         // read from an unwritten buffer, and so far only copied
// A bit for each four of the value's that are sound all the same, as in a word partly packed.
#define TAG_SOUND_SHIFT 23
#define TAG_SOUND (0xFFU << TAG_SOUND_SHIFT)

// The tag of what is computed from a value, rather than copied.
static inline Tag computed_from(Tag tag) {
    return tag & ~(TAG_PRISTINE | TAG_SOUND);
}

static inline Tag garbage_from(uint32_t site) {
    return TAG_GARBAGE | site << 2;
}

static inline Tag overflow_from(uint32_t site) {
    return site << 2;
}

static inline uint32_t site_of_tag(Tag tag) {
    return (tag & ~(TAG_GARBAGE | TAG_SOUND)) >> 2;
}

typedef struct Block {
    uint32_t first_op, op_count;
    Row condition;
    uint32_t targets[2]; // for false and for true; NO_BLOCK ends the invocation
    uint32_t site;
    uint32_t first_span, span_count;
    uint32_t cost; // in steps for each lane
} Block;

typedef struct Span {
    uint32_t first, end; // words of the module
} Span;

typedef struct Array {
    Row first;
    uint32_t count;
} Array;

// A row that is filled before a workgroup starts.
typedef enum InputKind {
    INPUT_CONSTANT,
    INPUT_PUSH_CONSTANT, // `value` is the offset times 8, plus the size
    INPUT_LOCAL_INDEX,
    INPUT_LOCAL_ID, // `value` is the axis, as in the next two
    INPUT_GROUP_ID,
    INPUT_GROUP_COUNT,
} InputKind;

typedef struct Input {
    Row row;
    InputKind kind;
    uint32_t value;
    Tag tag;
} Input;

typedef enum BindingKind {
    BINDING_ADDRESSES, // always binding 0, with an element for each addressable buffer
    BINDING_BUFFER,
    BINDING_IMAGE, // or a sampler, or both
    BINDING_PUSH_CONSTANTS,
    BINDING_SHARED,
    BINDING_TABLE, // a constant array
} BindingKind;

typedef struct Binding {
    BindingKind kind;
    uint32_t set, binding;
    uint32_t size; // of shared memory or a table
    uint8_t *table;
    bool is_used, is_written, starts_zeroed;
} Binding;

typedef struct Line {
    uint32_t word; // it holds from here to the next one's
    uint32_t line;
    const char *file;
} Line;

#define LIST(type)                \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

typedef LIST(Op) Ops;
typedef LIST(Block) Blocks;
typedef LIST(Span) Spans;

struct SimProgram {
    uint32_t *words;
    uint32_t word_count;
    uint32_t size[3], invocations, lanes, subgroup_size;
    uint32_t row_count;
    uint32_t push_constant_site; // for those that a dispatch does not give
    // The order of workgroups would show in the results, so they must run one after another.
    bool is_serial;
    Ops ops;
    Blocks blocks;
    Spans spans;
    LIST(Site) sites; // 0 is none
    LIST(Array) arrays;
    LIST(Input) inputs;
    LIST(Binding) bindings;
    LIST(Line) lines;
    struct Chunk *kept; // names and tables
};

static inline bool is_arithmetic(uint32_t code) {
    return code < OP_MARK;
}

ArithmeticKind sim_arithmetic_kind(uint32_t code);
// One lane of arithmetic.
uint64_t sim_evaluate(uint32_t code, uint32_t size, uint64_t a, uint64_t b, uint64_t c);

#endif
