// Turns a module into a SimProgram. The decode_*.c files translate instructions, inlining every
// call; simplify.c then folds and unrolls, and allocate.c drops what is dead and numbers the rows.
//
// No module is trusted, but only what keeps the interpreter safe is verified: an invalid module
// may run, and give any result. A failure leaves through longjmp(), so no caller checks for one.
#ifndef SPVGEN_SIMULATOR_DECODER_H
#define SPVGEN_SIMULATOR_DECODER_H

#include "program.h"

#include "spirv/module.h"

#include <setjmp.h>

enum {
    MAX_OPS = 1 << 20,
    MAX_ROWS = 1 << 22,
    MAX_VALUE_ROWS = 1 << 16,
    MAX_DEPTH = 64,     // of calls, and of types
    MAX_WORK = 1 << 26, // see sim_charge()
};

typedef enum ScalarKind { SCALAR_BOOL, SCALAR_UNSIGNED, SCALAR_SIGNED, SCALAR_FLOAT } ScalarKind;

typedef struct Scalar {
    ScalarKind kind;
    uint32_t bits;
    SmallFloat small;
} Scalar;

// Where the parts of a type lie: at four bytes a row, as close as is natural, or as decorated.
typedef enum Layout { LAYOUT_ROWS, LAYOUT_PACKED, LAYOUT_EXPLICIT } Layout;

typedef struct Member {
    const struct Type *type;
    uint32_t offsets[3]; // by Layout
} Member;

typedef struct Type {
    Instruction declaration;
    const SpirvType *source;
    Scalar scalar;       // of a number or pointer, or of those in a vector or matrix
    uint32_t components; // how many of those; a lane has its share of a cooperative matrix
    uint32_t count;      // of elements or members
    const struct Type *element;
    const Member *members;
    uint32_t rows, packed_size, packed_alignment, depth;
    uint32_t shape[2]; // of a cooperative matrix
} Type;

typedef struct Number {
    Row low, high;
    bool is_wide;
} Number;

// An index that is not known yet, or is out of bounds. It is checked when it is followed.
typedef struct Index {
    Row row;
    uint32_t stride, bound;
    bool is_unsized;
    uint32_t start; // the array's offset
    const char *name;
    const struct Index *outer;
} Index;

typedef enum Space {
    SPACE_LOCAL,
    SPACE_DESCRIPTORS, // not yet inside one buffer
    SPACE_MEMORY,
    SPACE_ADDRESSES,
} Space;

// With every call inlined, the decoder knows what each pointer points into.
typedef struct Pointer {
    const Type *type;
    Space space;
    Layout layout;
    uint32_t owner; // the array of a local variable, or else the binding
    Row handle, base;
    Number address;
    uint32_t offset;
    const Index *indices; // the last first
    uint32_t matrix_stride, component_stride;
    bool is_row_major;
    const char *name;
    bool is_named; // or `name` is only a description
} Pointer;

typedef struct Value {
    const Type *type;
    const Row *rows;
    const Pointer *pointer; // in place of the rows
    const char *name;       // of an image
} Value;

typedef struct Id {
    Value value;
    Type *type;
    uint32_t word; // where a label, function, string, import or DebugSource is defined
    // For the call that is being inlined:
    uint32_t call;  // which call last visited this label; of a function, 1 while inside it
    uint32_t label; // a label's number
    uint32_t phi;   // the array that a phi reads
    bool is_reached;
    // See sim_find_tables():
    uint32_t root, table, table_block, table_binding;
    bool is_changed;
} Id;

typedef enum RowKind { ROW_INPUT, ROW_TEMPORARY, ROW_VARIABLE } RowKind;

typedef struct RowInfo {
    RowKind kind;
    InputKind input;
    uint32_t value; // an input's; or a variable's array
    Tag tag;
} RowInfo;

typedef struct Decoder {
    SimProgram *program;
    SpirvModule module;
    SimError *error;
    jmp_buf failure;
    struct Chunk *scratch;
    uint64_t work;

    Id *ids;
    Instruction instruction; // the one being translated
    uint32_t word, site;     // its place; the site is 0 until an operation needs it
    Line last_line;
    LIST(RowInfo) rows;
    Row *input_table; // a hash table, so that equal inputs are one row
    uint32_t input_capacity, input_count;
    LIST(uint32_t) labels; // the block of each, once it has begun
    uint32_t call_count, call_depth;
    uint32_t shared_size, shared_blocks; // the binding that all shared blocks alias, or 0
    Ops old_ops;                         // what a pass is rewriting
    Blocks old_blocks;
    Spans old_spans;
} Decoder;

// ---- build.c: memory, failure, rows and operations

_Noreturn void sim_fail(Decoder *d, SimStatus status, const char *format, ...) SIM_PRINTF(3);
_Noreturn void sim_damaged(Decoder *d, const char *what);
_Noreturn void sim_lacks(Decoder *d, const char *what);
// Counts work that inlining or large types multiply, so that no module takes long.
void sim_charge(Decoder *d, uint64_t work);
void *sim_scratch(Decoder *d, size_t count, size_t size); // zeroed; lasts while decoding
void *sim_keep(Decoder *d, size_t size);                  // lasts as long as the program
void sim_free_chunks(struct Chunk *chunk);
void *sim_grow(Decoder *d, void *items, uint32_t count, uint32_t *capacity, size_t size);
#define APPEND(d, list, ...)                                                              \
    ((list).items =                                                                       \
         sim_grow(d, (list).items, (list).count, &(list).capacity, sizeof *(list).items), \
     (list).items[(list).count] = (__VA_ARGS__), (list).count++)

uint32_t sim_site(Decoder *d, Site site); // at the current instruction
uint32_t sim_plain_site(Decoder *d);
Row sim_input(Decoder *d, InputKind kind, uint32_t value, Tag tag);
Row sim_temporary(Decoder *d);
uint32_t sim_new_array(Decoder *d, uint32_t rows);
bool sim_is_constant(const Decoder *d, Row row, uint32_t *value);
bool sim_fold(Decoder *d, Op *op);   // true if that gave op->out; it may also make `op` cheaper
void sim_append(Decoder *d, Op *op); // gives it new rows for its results
void sim_emit(Decoder *d, Op *op);   // either
void sim_copy(Decoder *d, Row variable, Row value);
Number sim_calculate(Decoder *d, OpCode code, Number a, Number b, Number c);
Number sim_select(Decoder *d, Row condition, Number if_true, Number if_false);
Number sim_undefined_if(Decoder *d, Row condition, Number value, const char *reason);

static inline Row constant(Decoder *d, uint32_t value) {
    return sim_input(d, INPUT_CONSTANT, value, 0);
}

static inline Number one_row(Row row) {
    return (Number){row, 0, false};
}

// A constant as wide as `like`.
static inline Number integer(Decoder *d, Number like, uint64_t value) {
    return (Number){constant(d, (uint32_t)value),
                    like.is_wide ? constant(d, (uint32_t)(value >> 32)) : 0, like.is_wide};
}

static inline Number real(Decoder *d, Number like, double value) {
    return integer(d, like, like.is_wide ? double_bits(value) : float_bits((float)value));
}

static inline Number unary(Decoder *d, OpCode code, Number a) {
    return sim_calculate(d, code, a, one_row(0), one_row(0));
}

static inline Number binary(Decoder *d, OpCode code, Number a, Number b) {
    return sim_calculate(d, code, a, b, one_row(0));
}

static inline Row on_rows(Decoder *d, OpCode code, Row a, Row b) {
    return binary(d, code, one_row(a), one_row(b)).low;
}

static inline Row with_constant(Decoder *d, OpCode code, Row a, uint32_t b) {
    return on_rows(d, code, a, constant(d, b));
}

static inline Row select_row(Decoder *d, Row condition, Row if_true, Row if_false) {
    return sim_select(d, condition, one_row(if_true), one_row(if_false)).low;
}

static inline Row negation(Decoder *d, Row condition) {
    return with_constant(d, OP_XOR, condition, 1);
}

// ---- decode_values.c: types, constants and composites

static inline uint32_t word_at(const Decoder *d, uint32_t index) {
    return operand(d->instruction, index);
}

static inline uint32_t scalar_rows(Scalar scalar) {
    return scalar.bits == 64 ? 2 : 1;
}

Id *sim_id(Decoder *d, uint32_t id);
const Type *sim_type(Decoder *d, uint32_t id);
const Type *sim_result_type(Decoder *d);
Value sim_value(Decoder *d, uint32_t id); // with rows
Value sim_operand(Decoder *d, uint32_t index);
uint32_t sim_constant_operand(Decoder *d, uint32_t index);
Row *sim_new_rows(Decoder *d, const Type *type);
Row *sim_result(Decoder *d); // defines the instruction's result, and gives its rows to fill
void sim_set_result(Decoder *d, Value value);
// As it is stored. A scalar gives itself for every index.
Number sim_component(Decoder *d, Value value, uint32_t index);
void sim_set_component(Decoder *d, const Type *type, Row *rows, uint32_t index, Number number);
void sim_declare_type(Decoder *d);

// Each of these translates the current instruction, or returns false if it is not of its kind.
bool sim_decode_value(Decoder *d);
bool sim_decode_arithmetic(Decoder *d);
bool sim_decode_memory(Decoder *d);
bool sim_decode_image(Decoder *d);
bool sim_decode_subgroup(Decoder *d);

// ---- decode_arithmetic.c and decode_glsl.c

// Arithmetic is on 32 or 64 bits. These go to that from the stored form, and back.
Number sim_widen(Decoder *d, Scalar scalar, Number number, bool is_signed);
Number sim_narrow(Decoder *d, Scalar scalar, Number number);
Number sim_widened(Decoder *d, Value value, uint32_t index, bool is_signed); // a component
Number sim_resize(Decoder *d, Number number, bool is_wide, bool is_signed);  // an integer
Number sim_dot(Decoder *d, Value a, Value b);
void sim_decode_glsl(Decoder *d);

// ---- decode_memory.c

void sim_find_tables(Decoder *d);
Pointer sim_pointer(Decoder *d, uint32_t id);
void sim_set_pointer(Decoder *d, Pointer pointer);
Value sim_address_of(Decoder *d, Value value);
Row sim_index_row(Decoder *d, Value index);
void sim_load_from(Decoder *d, Pointer pointer, Row *rows);
void sim_store_to(Decoder *d, Pointer pointer, Value value);
uint32_t sim_stride_of(const Type *element, Layout layout); // were it packed in an array

// ---- decode_subgroup.c

Row sim_subgroup_lane(Decoder *d);
Row sim_lanes_below(Decoder *d, Row lane, uint32_t word); // a word of a ballot

// ---- decode_flow.c, and the passes

void sim_begin_program(Decoder *d);
void sim_decode_instruction(Decoder *d); // any but control flow
void sim_decode_entry_point(Decoder *d, uint32_t function);
void sim_simplify(Decoder *d);
void sim_allocate(Decoder *d);

static inline bool uses_array(const Op *op) {
    return op->code >= OP_LOAD_LOCAL && op->code <= OP_PRINT;
}

static inline bool changes_array(const Op *op) {
    return op->code == OP_STORE_LOCAL || op->code == OP_MATRIX_PRODUCT;
}

static inline bool has_effects(const Op *op) {
    return op->code >= OP_IMAGE_READ;
}

// For each block, the last one that branches back to it, or NO_BLOCK.
uint32_t *sim_loop_ends(Decoder *d, const Blocks *blocks);

#endif
