// What every part of the decoder builds with: memory, failure, rows and operations.
#include "decoder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void sim_fail(Decoder *d, SimStatus status, const char *format, ...) {
    *d->error = (SimError){.status = status, .place.word = d->word};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(d->error->message, sizeof d->error->message, format, arguments);
    va_end(arguments);
    longjmp(d->failure, 1);
}

void sim_damaged(Decoder *d, const char *what) {
    sim_fail(d, SIM_INVALID, "the module is damaged at word %u: %s", d->word, what);
}

void sim_lacks(Decoder *d, const char *what) {
    sim_fail(d, SIM_UNSUPPORTED, "the simulator lacks %s", what);
}

void sim_charge(Decoder *d, uint64_t work) {
    d->work += work;
    if (d->work > MAX_WORK) {
        sim_fail(d, SIM_TOO_LARGE,
                 "the shader is too large to simulate once its calls are inlined");
    }
}

// ---- Memory

typedef struct Chunk {
    struct Chunk *next;
    size_t used, size;
    uint64_t data[];
} Chunk;

static _Noreturn void out_of_memory(Decoder *d) {
    sim_fail(d, SIM_OUT_OF_MEMORY, "out of memory while decoding the shader");
}

static void *allocate(Decoder *d, Chunk **chunks, size_t size) {
    enum { CHUNK_SIZE = 32 << 10 };
    size = (size + 7) / 8 * 8;
    Chunk *chunk = *chunks;
    if (chunk == NULL || chunk->size - chunk->used < size) {
        size_t capacity = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        chunk = calloc(1, sizeof *chunk + capacity);
        if (chunk == NULL) {
            out_of_memory(d);
        }
        chunk->next = *chunks;
        chunk->size = capacity;
        *chunks = chunk;
    }
    chunk->used += size;
    return (char *)chunk->data + chunk->used - size;
}

void *sim_scratch(Decoder *d, size_t count, size_t size) {
    sim_charge(d, (uint64_t)count * size / 16);
    return allocate(d, &d->scratch, count * size);
}

void *sim_keep(Decoder *d, size_t size) {
    sim_charge(d, size / 4);
    return allocate(d, &d->program->kept, size);
}

void sim_free_chunks(Chunk *chunk) {
    while (chunk != NULL) {
        Chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

void *sim_grow(Decoder *d, void *items, uint32_t count, uint32_t *capacity, size_t size) {
    if (count < *capacity) {
        return items;
    }
    uint32_t more = larger(64, *capacity * 2);
    sim_charge(d, (uint64_t)more * size / 32);
    items = realloc(items, more * size);
    if (items == NULL) {
        out_of_memory(d);
    }
    *capacity = more;
    return items;
}

// ---- Sites and rows

uint32_t sim_site(Decoder *d, Site site) {
    if (d->program->sites.count == MAX_SITES) {
        sim_charge(d, MAX_WORK);
    }
    site.word = d->word;
    return APPEND(d, d->program->sites, site);
}

uint32_t sim_plain_site(Decoder *d) {
    if (d->site == 0) {
        d->site = sim_site(d, (Site){.kind = SIM_OVERFLOW});
    }
    return d->site;
}

static Row new_row(Decoder *d, RowInfo info) {
    if (d->rows.count == MAX_ROWS) {
        sim_charge(d, MAX_WORK);
    }
    return APPEND(d, d->rows, info);
}

// Slots hold a row plus 1.
static Row *find_input(Decoder *d, RowInfo input) {
    uint32_t hash = (input.value + input.tag * 31 + (uint32_t)input.input * 977) * 0x9E3779B1U;
    for (hash ^= hash >> 15;; hash++) {
        Row *slot = &d->input_table[hash & (d->input_capacity - 1)];
        const RowInfo *other = *slot != 0 ? &d->rows.items[*slot - 1] : &input;
        if (other->input == input.input && other->value == input.value && other->tag == input.tag) {
            return slot;
        }
        sim_charge(d, 1);
    }
}

Row sim_input(Decoder *d, InputKind kind, uint32_t value, Tag tag) {
    if (d->input_count * 2 >= d->input_capacity) {
        d->input_capacity = larger(512, d->input_capacity * 4);
        d->input_table = sim_scratch(d, d->input_capacity, sizeof(Row));
        for (Row row = 0; row < d->rows.count; row++) {
            if (d->rows.items[row].kind == ROW_INPUT) {
                *find_input(d, d->rows.items[row]) = row + 1;
            }
        }
    }
    RowInfo input = {ROW_INPUT, kind, value, tag};
    Row *slot = find_input(d, input);
    if (*slot == 0) {
        *slot = new_row(d, input) + 1;
        d->input_count++;
    }
    return *slot - 1;
}

Row sim_temporary(Decoder *d) {
    return new_row(d, (RowInfo){.kind = ROW_TEMPORARY});
}

uint32_t sim_new_array(Decoder *d, uint32_t rows) {
    if (rows > MAX_VALUE_ROWS) {
        sim_fail(d, SIM_TOO_LARGE, "a variable has over %d components", MAX_VALUE_ROWS);
    }
    uint32_t array = APPEND(d, d->program->arrays, (Array){d->rows.count, rows});
    for (uint32_t i = 0; i < rows; i++) {
        new_row(d, (RowInfo){.kind = ROW_VARIABLE, .value = array});
    }
    return array;
}

bool sim_is_constant(const Decoder *d, Row row, uint32_t *value) {
    const RowInfo *info = &d->rows.items[row];
    *value = info->value;
    return info->kind == ROW_INPUT && info->input == INPUT_CONSTANT && info->tag == 0;
}

// ---- Folding

static bool fold_constants(Decoder *d, Op *op) {
    uint64_t operands[3] = {0};
    uint32_t rows = op->size / 4;
    for (uint32_t i = 0; i < op->in_count; i++) {
        uint32_t value;
        if (!sim_is_constant(d, op->in[i], &value)) {
            return false;
        }
        operands[i / rows] |= (uint64_t)value << (i % rows * 32);
    }
    uint64_t result = sim_evaluate(op->code, op->size, operands[0], operands[1], operands[2]);
    op->out[0] = constant(d, (uint32_t)result);
    op->out[1] = constant(d, (uint32_t)(result >> 32));
    return true;
}

static bool becomes(Op *op, Row row) {
    op->out[0] = row;
    return true;
}

// For an operation of 32 bits on `other` and a constant, which may be first only if they commute.
static bool fold_identity(Decoder *d, Op *op, Row other, uint32_t value) {
    switch (op->code) {
    case OP_ADD:
    case OP_UADD_SATURATED:
    case OP_SUB:
    case OP_OR:
    case OP_XOR:
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
        return value == 0 && becomes(op, other);
    case OP_EITHER:
        return becomes(op, value == 0 ? other : constant(d, 1));
    case OP_MUL:
        return value <= 1 && becomes(op, value == 1 ? other : 0);
    case OP_AND:
        return (value == 0 || value == UINT32_MAX) && becomes(op, value != 0 ? other : 0);
    case OP_UDIV:
        if (count_bits(value) == 1) {
            op->code = OP_SHR;
            op->in[1] = constant(d, highest_bit(value));
        }
        return value == 1 && becomes(op, other);
    default:
        return false;
    }
}

static bool commutes(uint32_t code) {
    return code == OP_ADD || code == OP_UADD_SATURATED || code == OP_MUL || code == OP_AND ||
           code == OP_OR || code == OP_XOR || code == OP_EITHER;
}

bool sim_fold(Decoder *d, Op *op) {
    uint32_t value;
    if (op->code == OP_MARK) {
        return op->in[1] == 0 && becomes(op, op->in[0]);
    }
    if (!is_arithmetic(op->code)) {
        return false;
    }
    if (fold_constants(d, op)) {
        return true;
    }
    if (op->code == OP_SELECT) {
        return sim_is_constant(d, op->in[0], &value) && becomes(op, op->in[value != 0 ? 1 : 2]);
    }
    if (op->size == 8) {
        return false;
    }
    if (sim_is_constant(d, op->in[1], &value)) {
        return fold_identity(d, op, op->in[0], value);
    }
    return commutes(op->code) && sim_is_constant(d, op->in[0], &value) &&
           fold_identity(d, op, op->in[1], value);
}

// ---- Operations

void sim_append(Decoder *d, Op *op) {
    if (d->program->ops.count == MAX_OPS) {
        sim_charge(d, MAX_WORK);
    }
    for (uint32_t i = 0; i < op->out_count && op->code != OP_COPY; i++) {
        op->out[i] = sim_temporary(d);
    }
    op->site = op->site != 0 ? op->site : sim_plain_site(d);
    APPEND(d, d->program->ops, *op);
}

void sim_emit(Decoder *d, Op *op) {
    sim_charge(d, 1);
    if (!sim_fold(d, op)) {
        sim_append(d, op);
    }
}

void sim_copy(Decoder *d, Row variable, Row value) {
    sim_append(
        d, &(Op){.code = OP_COPY, .out_count = 1, .in_count = 1, .out = {variable}, .in = {value}});
}

Number sim_calculate(Decoder *d, OpCode code, Number a, Number b, Number c) {
    Op op = {(uint8_t)code, 4, 1, 3, .in = {a.low, b.low, c.low}};
    if (a.is_wide) {
        if (code >= OP_MOVE) {
            sim_lacks(d, "this operation on numbers of 64 bits");
        }
        op = (Op){(uint8_t)code, 8, 2, 6, .in = {a.low, a.high, b.low, b.high, c.low, c.high}};
    }
    sim_emit(d, &op);
    bool gives_pair = code < OP_EXPONENT || code == OP_FLOAT_TO_DOUBLE;
    return a.is_wide && gives_pair ? (Number){op.out[0], op.out[1], true} : one_row(op.out[0]);
}

Number sim_select(Decoder *d, Row condition, Number if_true, Number if_false) {
    Number test = one_row(condition);
    Number result = sim_calculate(d, OP_SELECT, test, one_row(if_true.low), one_row(if_false.low));
    if (if_true.is_wide) {
        result.high =
            sim_calculate(d, OP_SELECT, test, one_row(if_true.high), one_row(if_false.high)).low;
        result.is_wide = true;
    }
    return result;
}

Number sim_undefined_if(Decoder *d, Row condition, Number value, const char *reason) {
    if (condition == 0) {
        return value;
    }
    uint32_t site = sim_site(d, (Site){.kind = SIM_UNDEFINED, .reason = reason});
    Row *rows[] = {&value.low, &value.high};
    for (int i = 0; i < (value.is_wide ? 2 : 1); i++) {
        Op op = {OP_MARK, 4, 1, 2, site, .in = {*rows[i], condition}};
        sim_emit(d, &op);
        *rows[i] = op.out[0];
    }
    return value;
}
