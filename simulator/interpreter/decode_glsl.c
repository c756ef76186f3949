// The extended instructions of GLSL.std.450.
#include "decoder.h"

// clang-format off
typedef enum Function {
    ROUND = 1, ROUND_EVEN, TRUNC, FABS, SABS, FSIGN, SSIGN, FLOOR, CEIL, FRACT, RADIANS, DEGREES,
    SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH, ASINH, ACOSH, ATANH, ATAN2, POW, EXP, LOG,
    EXP2, LOG2, SQRT, INVERSE_SQRT, DETERMINANT, MATRIX_INVERSE, MODF, MODF_STRUCT, FMIN, UMIN, SMIN,
    FMAX, UMAX, SMAX, FCLAMP, UCLAMP, SCLAMP, FMIX, IMIX, STEP, SMOOTH_STEP, FMA, FREXP,
    FREXP_STRUCT, LDEXP, PACK_SNORM4, PACK_UNORM4, PACK_SNORM2, PACK_UNORM2, PACK_HALF2,
    PACK_DOUBLE, UNPACK_SNORM2, UNPACK_UNORM2, UNPACK_HALF2, UNPACK_SNORM4, UNPACK_UNORM4,
    UNPACK_DOUBLE, LENGTH, DISTANCE, CROSS, NORMALIZE, FACE_FORWARD, REFLECT, REFRACT, FIND_LSB,
    FIND_SMSB, FIND_UMSB, NMIN = 79, NMAX, NCLAMP, FUNCTION_COUNT,
} Function;

// The functions that are one operation. None is OP_ADD, which is 0.
static const uint8_t operations[FUNCTION_COUNT] = {
    [ROUND] = OP_ROUND, [ROUND_EVEN] = OP_ROUND, [TRUNC] = OP_TRUNC, [FABS] = OP_FABS,
    [FLOOR] = OP_FLOOR, [CEIL] = OP_CEIL, [SIN] = OP_SIN, [COS] = OP_COS, [TAN] = OP_TAN,
    [ASIN] = OP_ASIN, [ACOS] = OP_ACOS, [ATAN] = OP_ATAN, [SINH] = OP_SINH, [COSH] = OP_COSH,
    [TANH] = OP_TANH, [ASINH] = OP_ASINH, [ACOSH] = OP_ACOSH, [ATANH] = OP_ATANH,
    [ATAN2] = OP_ATAN2, [EXP] = OP_EXP, [LOG] = OP_LOG, [EXP2] = OP_EXP2, [LOG2] = OP_LOG2,
    [SQRT] = OP_SQRT, [FMIN] = OP_FMIN, [UMIN] = OP_UMIN, [SMIN] = OP_SMIN, [FMAX] = OP_FMAX,
    [UMAX] = OP_UMAX, [SMAX] = OP_SMAX, [NMIN] = OP_FMIN, [NMAX] = OP_FMAX, [FMA] = OP_FMA,
    [LDEXP] = OP_LDEXP, [FIND_UMSB] = OP_HIGHEST_BIT,
};
// clang-format on

enum { FIRST_ARGUMENT = 5 };

static Number times(Decoder *d, Number a, Number b) {
    return binary(d, OP_FMUL, a, b);
}

static Number minus(Decoder *d, Number a, Number b) {
    return binary(d, OP_FSUB, a, b);
}

static Row is_less(Decoder *d, Number a, Number b) {
    return binary(d, OP_FLESS, a, b).low;
}

static Number clamp_between(Decoder *d, Number a, double low, double high) {
    return binary(d, OP_FMIN, binary(d, OP_FMAX, a, real(d, a, low)), real(d, a, high));
}

static Number clamp(Decoder *d, OpCode min, OpCode max, OpCode less, const Number *x) {
    Number result = binary(d, min, binary(d, max, x[0], x[1]), x[2]);
    return sim_undefined_if(d, binary(d, less, x[2], x[1]).low, result,
                            "the lower bound of clamp() is above the upper one");
}

static Number on_one_component(Decoder *d, Function function, const Number *x) {
    const double pi = 3.14159265358979323846;
    Number a = x[0];
    Number zero = integer(d, a, 0);
    Number one = real(d, a, 1);
    switch (function) {
    case SABS:
        return binary(d, OP_SMAX, a, binary(d, OP_SUB, zero, a));
    case FSIGN:
        return sim_select(d, is_less(d, zero, a), one,
                          sim_select(d, is_less(d, a, zero), real(d, a, -1), zero));
    case SSIGN:
        return binary(d, OP_SMAX, binary(d, OP_SMIN, a, integer(d, a, 1)),
                      integer(d, a, UINT64_MAX));
    case FRACT:
        return minus(d, a, unary(d, OP_FLOOR, a));
    case RADIANS:
    case DEGREES:
        return times(d, a, real(d, a, function == RADIANS ? pi / 180 : 180 / pi));
    case POW: // some drivers multiply out a constant power, and others give a NaN
        return sim_undefined_if(d, is_less(d, a, zero), binary(d, OP_POW, a, x[1]),
                                "the base of pow() is negative");
    case INVERSE_SQRT:
        return binary(d, OP_FDIV, one, unary(d, OP_SQRT, a));
    case FCLAMP:
    case NCLAMP:
        return clamp(d, OP_FMIN, OP_FMAX, OP_FLESS, x);
    case UCLAMP:
        return clamp(d, OP_UMIN, OP_UMAX, OP_ULESS, x);
    case SCLAMP:
        return clamp(d, OP_SMIN, OP_SMAX, OP_SLESS, x);
    case FMIX:
        return binary(d, OP_FADD, times(d, a, minus(d, one, x[2])), times(d, x[1], x[2]));
    case STEP:
        return sim_select(d, is_less(d, x[1], a), zero, one);
    case SMOOTH_STEP: {
        Number t = clamp_between(d, binary(d, OP_FDIV, minus(d, x[2], a), minus(d, x[1], a)), 0, 1);
        return times(d, times(d, t, t), minus(d, real(d, a, 3), binary(d, OP_FADD, t, t)));
    }
    case FIND_LSB:
        return unary(d, OP_HIGHEST_BIT, binary(d, OP_AND, a, binary(d, OP_SUB, zero, a)));
    case FIND_SMSB:
        return unary(d, OP_HIGHEST_BIT,
                     binary(d, OP_XOR, a, binary(d, OP_SAR, a, integer(d, a, 31))));
    default:
        if (function >= FUNCTION_COUNT || operations[function] == 0) {
            sim_fail(d, SIM_UNSUPPORTED, "the simulator lacks instruction %u of GLSL.std.450",
                     word_at(d, 4));
        }
        return sim_calculate(d, (OpCode)operations[function], a, x[1], x[2]);
    }
}

static void on_each_component(Decoder *d, Function function) {
    bool is_signed = function == SABS || function == SSIGN || function == SMIN ||
                     function == SMAX || function == SCLAMP || function == FIND_SMSB ||
                     function == LDEXP;
    const Type *type = sim_result_type(d);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < type->components; i++) {
        Number x[3] = {{0}};
        for (uint32_t k = 0; k < 3 && FIRST_ARGUMENT + k < d->instruction.count; k++) {
            x[k] = sim_widened(d, sim_operand(d, FIRST_ARGUMENT + k), i, is_signed);
        }
        Number result = on_one_component(d, function, x);
        sim_set_component(d, type, rows, i, sim_narrow(d, type->scalar, result));
    }
}

// modf() and frexp() give their second part through a pointer, or both in a struct.
static void split(Decoder *d, bool is_modf, bool is_struct) {
    Value whole = sim_operand(d, FIRST_ARGUMENT);
    const Type *type = sim_result_type(d);
    if (is_struct && (type->members == NULL || type->count != 2)) {
        sim_damaged(d, "a result does not fit its type");
    }
    Pointer pointer = is_struct ? (Pointer){.type = type->members[1].type}
                                : sim_pointer(d, word_at(d, FIRST_ARGUMENT + 1));
    const Type *first = is_struct ? type->members[0].type : type;
    Row *rows = sim_result(d);
    Row *second_rows = is_struct ? rows + first->rows : sim_new_rows(d, pointer.type);
    for (uint32_t i = 0; i < first->components; i++) {
        Number a = sim_widened(d, whole, i, false);
        Number second = unary(d, is_modf ? OP_TRUNC : OP_EXPONENT, a);
        Number rest = is_modf ? minus(d, a, second)
                              : binary(d, OP_LDEXP, a, binary(d, OP_SUB, one_row(0), second));
        sim_set_component(d, first, rows, i, sim_narrow(d, first->scalar, rest));
        sim_set_component(d, pointer.type, second_rows, i,
                          sim_narrow(d, pointer.type->scalar, second));
    }
    if (!is_struct) {
        sim_store_to(d, pointer, (Value){.type = pointer.type, .rows = second_rows});
    }
}

// ---- Packing

static void pack(Decoder *d, Function function) {
    Value vector = sim_operand(d, FIRST_ARGUMENT);
    uint32_t bits = function == PACK_SNORM4 || function == PACK_UNORM4 ? 8 : 16;
    bool is_signed = function == PACK_SNORM4 || function == PACK_SNORM2;
    Row packed = 0;
    for (uint32_t i = 0; i < 32 / bits; i++) {
        Number part = sim_component(d, vector, i);
        if (function == PACK_HALF2) {
            part = unary(d, OP_TO_HALF, part);
        } else {
            part = times(d, clamp_between(d, part, is_signed ? -1 : 0, 1),
                         real(d, part, (double)low_bits(bits - is_signed)));
            part = unary(d, OP_FTOS, unary(d, OP_ROUND, part));
        }
        part = binary(d, OP_AND, part, integer(d, part, low_bits(bits)));
        packed = on_rows(d, OP_OR, packed, with_constant(d, OP_SHL, part.low, i * bits));
    }
    sim_set_component(d, sim_result_type(d), sim_result(d), 0, one_row(packed));
}

static void unpack(Decoder *d, Function function) {
    Row packed = sim_component(d, sim_operand(d, FIRST_ARGUMENT), 0).low;
    uint32_t bits = function == UNPACK_SNORM4 || function == UNPACK_UNORM4 ? 8 : 16;
    bool is_signed = function == UNPACK_SNORM4 || function == UNPACK_SNORM2;
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < 32 / bits; i++) {
        Number part = one_row(with_constant(d, OP_SHR, packed, i * bits));
        Scalar field = {SCALAR_SIGNED, bits, SMALL_NONE};
        part = sim_narrow(d, field, part);
        if (function == UNPACK_HALF2) {
            part = unary(d, OP_FROM_HALF, part);
        } else {
            part = unary(d, OP_STOF, sim_widen(d, field, part, is_signed));
            part = binary(d, OP_FDIV, part, real(d, part, (double)low_bits(bits - is_signed)));
            part = is_signed ? binary(d, OP_FMAX, part, real(d, part, -1)) : part;
        }
        sim_set_component(d, sim_result_type(d), rows, i, part);
    }
}

// ---- Geometry and matrices

static Number distance(Decoder *d, Value a, Value b) {
    Number sum = integer(d, sim_widened(d, a, 0, false), 0);
    for (uint32_t i = 0; i < a.type->components; i++) {
        Number side = minus(d, sim_widened(d, a, i, false), sim_widened(d, b, i, false));
        sum = sim_calculate(d, OP_FMA, side, side, sum);
    }
    return unary(d, OP_SQRT, sum);
}

static Number refract(Decoder *d, Value incident, Value normal, uint32_t i) {
    Number cosine = sim_dot(d, normal, incident);
    Number ratio = sim_widened(d, sim_operand(d, FIRST_ARGUMENT + 2), 0, false);
    if (ratio.is_wide != cosine.is_wide) {
        ratio.is_wide = true;
        ratio = unary(d, cosine.is_wide ? OP_FLOAT_TO_DOUBLE : OP_DOUBLE_TO_FLOAT, ratio);
    }
    Number one = real(d, cosine, 1);
    Number zero = real(d, cosine, 0);
    Number k =
        minus(d, one, times(d, times(d, ratio, ratio), minus(d, one, times(d, cosine, cosine))));
    Number along = binary(d, OP_FADD, times(d, ratio, cosine), unary(d, OP_SQRT, k));
    Number result = minus(d, times(d, ratio, sim_widened(d, incident, i, false)),
                          times(d, along, sim_widened(d, normal, i, false)));
    return sim_select(d, is_less(d, k, zero), zero, result);
}

// Of the rows and columns whose bits are set, by expanding along the first of those columns.
static Number determinant(Decoder *d, Value matrix, uint32_t rows, uint32_t columns) {
    uint32_t column = highest_bit(columns & (0 - columns));
    Number sum = real(d, sim_widened(d, matrix, 0, false), columns == 0);
    OpCode code = OP_FADD;
    for (uint32_t row = 0; row < 4 && columns != 0; row++) {
        if (rows >> row & 1) {
            Number minor = determinant(d, matrix, rows & ~(1U << row), columns & (columns - 1));
            Number element = sim_widened(d, matrix, column * matrix.type->count + row, false);
            sum = binary(d, code, sum, times(d, element, minor));
            code = code == OP_FADD ? OP_FSUB : OP_FADD;
        }
    }
    return sum;
}

// Component `i` of the result. What the components share is computed once, after simplifying.
static Number geometry(Decoder *d, Function function, uint32_t i) {
    Value a = sim_operand(d, FIRST_ARGUMENT);
    Value b = d->instruction.count > FIRST_ARGUMENT + 1 ? sim_operand(d, FIRST_ARGUMENT + 1) : a;
    Number own = sim_widened(d, a, i, false);
    uint32_t side = larger(smaller(a.type->count, 4), 1);
    uint32_t all = (1U << side) - 1;
    switch (function) {
    case LENGTH:
        return a.type->components == 1 ? unary(d, OP_FABS, own)
                                       : unary(d, OP_SQRT, sim_dot(d, a, a));
    case DISTANCE:
        return distance(d, a, b);
    case NORMALIZE:
        return binary(d, OP_FDIV, own, unary(d, OP_SQRT, sim_dot(d, a, a)));
    case CROSS:
        return minus(
            d,
            times(d, sim_widened(d, a, (i + 1) % 3, false), sim_widened(d, b, (i + 2) % 3, false)),
            times(d, sim_widened(d, b, (i + 1) % 3, false), sim_widened(d, a, (i + 2) % 3, false)));
    case FACE_FORWARD: {
        Number facing = sim_dot(d, sim_operand(d, FIRST_ARGUMENT + 2), b);
        return sim_select(d, is_less(d, facing, real(d, own, 0)), own, unary(d, OP_FNEGATE, own));
    }
    case REFLECT:
        return minus(
            d, own,
            times(d, times(d, real(d, own, 2), sim_dot(d, b, a)), sim_widened(d, b, i, false)));
    case REFRACT:
        return refract(d, a, b, i);
    case DETERMINANT:
        return determinant(d, a, all, all);
    default: { // the inverse, as the transposed cofactors over the determinant
        uint32_t column = i / side % side;
        uint32_t row = i % side;
        Number minor = determinant(d, a, all & ~(1U << column), all & ~(1U << row));
        minor = (row + column) % 2 != 0 ? unary(d, OP_FNEGATE, minor) : minor;
        return binary(d, OP_FDIV, minor, determinant(d, a, all, all));
    }
    }
}

void sim_decode_glsl(Decoder *d) {
    Function function = (Function)smaller(word_at(d, 4), FUNCTION_COUNT);
    if (function == MODF || function == MODF_STRUCT || function == FREXP ||
        function == FREXP_STRUCT) {
        split(d, function <= MODF_STRUCT, function == MODF_STRUCT || function == FREXP_STRUCT);
    } else if (function == PACK_DOUBLE || function == UNPACK_DOUBLE) {
        sim_set_result(d, sim_operand(d, FIRST_ARGUMENT));
    } else if (function >= PACK_SNORM4 && function <= PACK_HALF2) {
        pack(d, function);
    } else if (function >= UNPACK_SNORM2 && function <= UNPACK_UNORM4) {
        unpack(d, function);
    } else if ((function >= LENGTH && function <= REFRACT) || function == DETERMINANT ||
               function == MATRIX_INVERSE) {
        const Type *type = sim_result_type(d);
        Row *rows = sim_result(d);
        for (uint32_t i = 0; i < type->components; i++) {
            sim_set_component(d, type, rows, i,
                              sim_narrow(d, type->scalar, geometry(d, function, i)));
        }
    } else {
        on_each_component(d, function);
    }
}
