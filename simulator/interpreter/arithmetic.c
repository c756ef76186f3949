// Runs the operations of a block, and is itself the loops of the arithmetic ones. Those compute
// every lane in range, active or not, since nothing reads the results of the others.
#include "machine.h"

static inline int exponent_of(double value) {
    int exponent = 0;
    (void)frexp(value, &exponent);
    return isfinite(value) ? exponent : 0;
}

#define TOP ((U)1 << (WIDTH - 1))
#define SIGNED_AS(sign, number) ((S)(sign) < 0 ? 0 - (number) : (number))
#define IS_NAN(bits) (F(bits) != F(bits))

#define U uint64_t
#define S int64_t
#define REAL double
#define WIDTH 64
#define F as_double
#define BITS double_bits
#define M(name) name
#define HIGH_PRODUCT sim_high_product
#define QUOTIENT(a, b) ((a) / (b))

#define X(name, kind, result)                           \
    static IN_LANE_LOOPS U wide_##name(U a, U b, U c) { \
        (void)b, (void)c;                               \
        return (U)(result);                             \
    }
ARITHMETIC_OF_BOTH_WIDTHS(X)
ARITHMETIC_OF_64_BITS(X)
#undef X
#undef U
#undef S
#undef REAL
#undef WIDTH
#undef F
#undef BITS
#undef M
#undef HIGH_PRODUCT
#undef QUOTIENT

// Processors have no vector division of integers, and doubles do it exactly. Going through signed
// integers keeps to the conversions that they do have.
static IN_LANE_LOOPS uint32_t quotient(uint32_t a, uint32_t b) {
    const uint32_t top = 0x80000000U;
    double whole = floor(((double)(int32_t)(a ^ top) + top) / ((double)(int32_t)(b ^ top) + top));
    return (uint32_t)(int32_t)(whole - top) ^ top;
}

#define U uint32_t
#define S int32_t
#define REAL float
#define WIDTH 32
#define F as_float
#define BITS float_bits
#define M(name) name##f
#define HIGH_PRODUCT(a, b) (U)((uint64_t)(a) * (b) >> 32)
#define QUOTIENT quotient

// The top bit is set if the result may be an infinity or NaN.
#define SPECIAL_INTEGER(bits) 0
#define SPECIAL_BITS(bits) 0
#define SPECIAL_FLOAT(bits) (((bits)&0x7F800000) + 0x00800000)
#define SPECIAL_TO_HALF(bits) ((((bits)&0x7C00) + 0x0400) << 16)
#define SPECIAL_TO_SMALL(bits) TOP

#define X(name, kind, result)                                                                     \
    static IN_LANE_LOOPS U narrow_##name(U a, U b, U c) {                                         \
        (void)b, (void)c;                                                                         \
        return (U)(result);                                                                       \
    }                                                                                             \
    static IN_LANE_LOOPS U loop_##name(U *restrict out, const U *restrict a, const U *restrict b, \
                                       const U *restrict c, size_t count) {                       \
        U special = 0;                                                                            \
        for (size_t i = 0; i < count; i++) {                                                      \
            U bits = narrow_##name(a[i], b[i], c[i]);                                             \
            out[i] = bits;                                                                        \
            special |= SPECIAL_##kind(bits);                                                      \
        }                                                                                         \
        return special >> 31;                                                                     \
    }
ARITHMETIC_OF_BOTH_WIDTHS(X)
ARITHMETIC_OF_32_BITS(X)
#undef X

ArithmeticKind sim_arithmetic_kind(uint32_t code) {
#define X(name, kind, result) KIND_##kind,
    static const uint8_t kinds[] = {ARITHMETIC(X)};
#undef X
    return is_arithmetic(code) ? (ArithmeticKind)kinds[code] : KIND_BITS;
}

uint64_t sim_evaluate(uint32_t code, uint32_t size, uint64_t a, uint64_t b, uint64_t c) {
#define WIDE(name, kind, result) \
    case OP_##name * 2 + 1:      \
        return wide_##name(a, b, c);
#define NARROW(name, kind, result) \
    case OP_##name * 2:            \
        return narrow_##name((U)a, (U)b, (U)c);
    switch (code * 2 + (size == 8)) {
        ARITHMETIC_OF_BOTH_WIDTHS(WIDE)
        ARITHMETIC_OF_64_BITS(WIDE)
        ARITHMETIC_OF_BOTH_WIDTHS(NARROW)
        ARITHMETIC_OF_32_BITS(NARROW)
    default:
        return 0;
    }
}

static void follow_tags(Machine *m, const Op *op) {
    sim_propagate_tags(m, op);
    if (sim_arithmetic_kind(op->code) >= KIND_FLOAT) {
        sim_check_overflow(m, op);
    }
}

static void run_wide(Machine *m, const Op *op) {
    uint32_t *low = values_of(m, op->out[0]);
    uint32_t *high = values_of(m, op->out[1]);
    for (uint32_t i = m->first; i < m->end; i++) {
        uint64_t result = sim_evaluate(op->code, 8, wide_value(m, op->in, i),
                                       wide_value(m, op->in + 2, i), wide_value(m, op->in + 4, i));
        low[i] = (uint32_t)result;
        high[i] = (uint32_t)(result >> 32);
    }
    follow_tags(m, op);
}

static IN_LANE_LOOPS U loop_MARK(U *restrict out, const U *restrict value,
                                 const U *restrict condition, size_t count) {
    U any = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = value[i];
        any |= condition[i];
    }
    return any;
}

static IN_LANE_LOOPS void blend(U *restrict to, const U *restrict from, const U *restrict mask,
                                size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = (from[i] & mask[i]) | (to[i] & ~mask[i]);
    }
}

static IN_LANE_LOOPS void copy_row(Machine *m, Row to, Row from) {
    size_t count = lane_count(m);
    const U *mask = m->mask + m->first;
    blend(values_of(m, to) + m->first, values_of(m, from) + m->first, mask, count);
    if (!m->is_tagged[from] && (!m->is_tagged[to] || m->next_waiting == NO_BLOCK)) {
        m->is_tagged[to] = false;
    } else {
        blend(tags_to_change(m, to) + m->first, tags_of(m, from) + m->first, mask, count);
    }
}

LANE_LOOPS void sim_copy_row(Machine *m, Row to, Row from) {
    if (to != from) {
        copy_row(m, to, from);
    }
}

static void run_other(Machine *m, const Op *op) {
    switch (op->code) {
    case OP_ADDRESS:
        sim_run_address(m, op);
        break;
    case OP_SHUFFLE:
        sim_run_shuffle(m, op);
        break;
    case OP_BALLOT:
        sim_run_ballot(m, op);
        break;
    case OP_REDUCE:
        sim_run_reduce(m, op);
        break;
    case OP_BUFFER_SIZE:
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
        sim_run_memory(m, op);
        break;
    case OP_LOAD_LOCAL:
    case OP_STORE_LOCAL:
        sim_run_local(m, op);
        break;
    case OP_MATRIX_PRODUCT:
        sim_run_matrix_product(m, op);
        break;
    case OP_PRINT:
        sim_run_print(m, op);
        break;
    case OP_WORKGROUP_BARRIER:
        sim_check_barrier(m, op);
        sim_races_barrier(m, OP_WORKGROUP_BARRIER);
        break;
    case OP_SUBGROUP_BARRIER:
    case OP_FENCE:
        sim_races_barrier(m, (OpCode)op->code);
        break;
    default:
        sim_run_image(m, op);
        break;
    }
}

LANE_LOOPS void sim_run_ops(Machine *m, const Op *op, const Op *end) {
    U *const values = m->values + m->first;
    uint8_t *const is_tagged = m->is_tagged;
    const size_t lanes = m->lanes;
    const size_t count = lane_count(m);
    for (; op < end; op++) {
        if (op->size == 8 && is_arithmetic(op->code)) {
            run_wide(m, op);
            continue;
        }
        U *out = values + op->out[0] * lanes;
        const U *a = values + op->in[0] * lanes;
        const U *b = values + op->in[1] * lanes;
        const U *c = values + op->in[2] * lanes;
        U special;
        switch (op->code) {
#define X(name, kind, result)                       \
    case OP_##name:                                 \
        special = loop_##name(out, a, b, c, count); \
        break;
            ARITHMETIC_OF_BOTH_WIDTHS(X)
            ARITHMETIC_OF_32_BITS(X)
        case OP_MARK:
            special = loop_MARK(out, a, b, count);
            break;
        case OP_COPY:
            copy_row(m, op->out[0], op->in[0]);
            continue;
        default:
            run_other(m, op);
            if (m->is_stopped) {
                return;
            }
            continue;
        }
        is_tagged[op->out[0]] = false;
        if (special | is_tagged[op->in[0]] | is_tagged[op->in[1]] | is_tagged[op->in[2]]) {
            follow_tags(m, op);
        }
    }
}
