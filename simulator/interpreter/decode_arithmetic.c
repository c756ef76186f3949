// SPIR-V's own arithmetic, with the inputs for which it leaves a result undefined.
#include "decoder.h"

Number sim_widen(Decoder *d, Scalar scalar, Number number, bool is_signed) {
    if (scalar.bits >= 32) {
        return number;
    }
    if (scalar.kind != SCALAR_FLOAT) {
        return is_signed ? binary(d, OP_EXTEND, number, integer(d, number, 1U << (scalar.bits - 1)))
                         : number;
    }
    return scalar.small == SMALL_NONE ? unary(d, OP_FROM_HALF, number)
           : scalar.small == SMALL_BFLOAT16
               ? binary(d, OP_SHL, number, integer(d, number, 16))
               : binary(d, OP_FROM_SMALL, number, integer(d, number, scalar.small));
}

Number sim_narrow(Decoder *d, Scalar scalar, Number number) {
    if (scalar.bits >= 32) {
        return number;
    }
    number = one_row(number.low);
    if (scalar.kind != SCALAR_FLOAT) {
        return binary(d, OP_AND, number, integer(d, number, low_bits(scalar.bits)));
    }
    return scalar.small == SMALL_NONE
               ? unary(d, OP_TO_HALF, number)
               : binary(d, OP_TO_SMALL, number, integer(d, number, scalar.small));
}

Number sim_widened(Decoder *d, Value value, uint32_t index, bool is_signed) {
    Number number = sim_component(d, value, index);
    return sim_widen(d, value.type->scalar, number, is_signed);
}

Number sim_resize(Decoder *d, Number number, bool is_wide, bool is_signed) {
    if (!is_wide || number.is_wide) {
        return is_wide ? number : one_row(number.low);
    }
    return (Number){number.low, is_signed ? with_constant(d, OP_SAR, number.low, 31) : 0, true};
}

// ---- One component at a time

enum { SIGNED = 1, SWAPPED = 2, NEGATED = 4 };

// An instruction that is one operation. Those with a code of OP_MARK are written out below.
typedef struct Rule {
    uint16_t opcode;
    uint8_t operands, code, flags;
} Rule;

// clang-format off
static const Rule rules[] = {
    {SpvOpIAdd, 2, OP_ADD, 0}, {SpvOpISub, 2, OP_SUB, 0}, {SpvOpIMul, 2, OP_MUL, 0},
    {SpvOpFAdd, 2, OP_FADD, 0}, {SpvOpFSub, 2, OP_FSUB, 0}, {SpvOpFMul, 2, OP_FMUL, 0},
    {SpvOpFDiv, 2, OP_FDIV, 0}, {SpvOpFNegate, 1, OP_FNEGATE, 0}, {SpvOpFmaKHR, 3, OP_FMA, 0},
    {SpvOpVectorTimesScalar, 2, OP_FMUL, 0}, {SpvOpSNegate, 1, OP_SUB, SWAPPED},
    {SpvOpBitwiseAnd, 2, OP_AND, 0}, {SpvOpBitwiseOr, 2, OP_OR, 0}, {SpvOpBitwiseXor, 2, OP_XOR, 0},
    {SpvOpLogicalAnd, 2, OP_AND, 0}, {SpvOpLogicalOr, 2, OP_EITHER, 0},
    {SpvOpLogicalNot, 1, OP_EQUAL, 0},
    {SpvOpLogicalEqual, 2, OP_EQUAL, 0}, {SpvOpLogicalNotEqual, 2, OP_UNEQUAL, 0},
    {SpvOpIEqual, 2, OP_EQUAL, 0}, {SpvOpINotEqual, 2, OP_UNEQUAL, 0},
    {SpvOpULessThan, 2, OP_ULESS, 0}, {SpvOpUGreaterThan, 2, OP_ULESS, SWAPPED},
    {SpvOpULessThanEqual, 2, OP_UAT_MOST, 0}, {SpvOpUGreaterThanEqual, 2, OP_UAT_MOST, SWAPPED},
    {SpvOpSLessThan, 2, OP_SLESS, SIGNED}, {SpvOpSGreaterThan, 2, OP_SLESS, SIGNED | SWAPPED},
    {SpvOpSLessThanEqual, 2, OP_SAT_MOST, SIGNED},
    {SpvOpSGreaterThanEqual, 2, OP_SAT_MOST, SIGNED | SWAPPED},
    {SpvOpFOrdEqual, 2, OP_FEQUAL, 0}, {SpvOpFUnordNotEqual, 2, OP_FEQUAL, NEGATED},
    {SpvOpFOrdNotEqual, 2, OP_FUNEQUAL, 0}, {SpvOpFUnordEqual, 2, OP_FUNEQUAL, NEGATED},
    {SpvOpFOrdLessThan, 2, OP_FLESS, 0}, {SpvOpFUnordGreaterThanEqual, 2, OP_FLESS, NEGATED},
    {SpvOpFOrdGreaterThan, 2, OP_FLESS, SWAPPED},
    {SpvOpFUnordLessThanEqual, 2, OP_FLESS, SWAPPED | NEGATED},
    {SpvOpFOrdLessThanEqual, 2, OP_FAT_MOST, 0}, {SpvOpFUnordGreaterThan, 2, OP_FAT_MOST, NEGATED},
    {SpvOpFOrdGreaterThanEqual, 2, OP_FAT_MOST, SWAPPED},
    {SpvOpFUnordLessThan, 2, OP_FAT_MOST, SWAPPED | NEGATED},

    {SpvOpUDiv, 2, OP_MARK, 0}, {SpvOpUMod, 2, OP_MARK, 0}, {SpvOpSDiv, 2, OP_MARK, SIGNED},
    {SpvOpSRem, 2, OP_MARK, SIGNED}, {SpvOpSMod, 2, OP_MARK, SIGNED},
    {SpvOpFRem, 2, OP_MARK, 0}, {SpvOpFMod, 2, OP_MARK, 0}, {SpvOpMatrixTimesScalar, 2, OP_MARK, 0},
    {SpvOpShiftLeftLogical, 2, OP_MARK, 0}, {SpvOpShiftRightLogical, 2, OP_MARK, 0},
    {SpvOpShiftRightArithmetic, 2, OP_MARK, SIGNED}, {SpvOpNot, 1, OP_MARK, 0},
    {SpvOpBitCount, 1, OP_MARK, 0}, {SpvOpBitReverse, 1, OP_MARK, 0},
    {SpvOpBitFieldInsert, 4, OP_MARK, 0}, {SpvOpBitFieldUExtract, 3, OP_MARK, 0},
    {SpvOpBitFieldSExtract, 3, OP_MARK, 0}, {SpvOpBitcastExtractEXT, 2, OP_MARK, 0},
    {SpvOpIsNan, 1, OP_MARK, 0}, {SpvOpIsInf, 1, OP_MARK, 0}, {SpvOpQuantizeToF16, 1, OP_MARK, 0},
    {SpvOpUConvert, 1, OP_MARK, 0}, {SpvOpSConvert, 1, OP_MARK, SIGNED},
    {SpvOpConvertUToPtr, 1, OP_MARK, 0}, {SpvOpConvertPtrToU, 1, OP_MARK, 0},
    {SpvOpFConvert, 1, OP_MARK, 0}, {SpvOpConvertUToF, 1, OP_MARK, 0},
    {SpvOpConvertSToF, 1, OP_MARK, SIGNED}, {SpvOpConvertFToU, 1, OP_MARK, 0},
    {SpvOpConvertFToS, 1, OP_MARK, 0},
};
// clang-format on

static Row compare(Decoder *d, OpCode code, Number a, uint64_t b) {
    return binary(d, code, a, integer(d, a, b)).low;
}

static Row at_least(Decoder *d, Number a, uint64_t b) {
    return binary(d, OP_UAT_MOST, integer(d, a, b), a).low;
}

static Number divide(Decoder *d, uint32_t opcode, uint32_t bits, Number a, Number b) {
    bool is_signed = opcode != SpvOpUDiv && opcode != SpvOpUMod;
    uint32_t divisor;
    if (opcode != SpvOpSDiv && opcode != SpvOpUDiv && opcode != SpvOpSRem && !a.is_wide &&
        sim_is_constant(d, b.low, &divisor) && count_bits(divisor) == 1) {
        return binary(d, OP_AND, a, integer(d, a, divisor - 1));
    }
    Number result = binary(d, is_signed ? OP_SDIV : OP_UDIV, a, b);
    if (opcode == SpvOpSDiv) {
        Row overflows = on_rows(d, OP_AND, compare(d, OP_EQUAL, b, UINT64_MAX),
                                compare(d, OP_EQUAL, a, ~low_bits(bits - 1)));
        result = sim_undefined_if(d, overflows, result, "the least integer is divided by -1");
    } else if (opcode != SpvOpUDiv) {
        result = binary(d, OP_SUB, a, binary(d, OP_MUL, result, b));
    }
    return sim_undefined_if(d, compare(d, OP_EQUAL, b, 0), result, "an integer is divided by 0");
}

// Vulkan, like GLSL, gives no result for a negative operand, and GPUs do differ.
static Number signed_remainder(Decoder *d, uint32_t opcode, uint32_t bits, Number a, Number b) {
    Row is_negative = compare(d, OP_SLESS, binary(d, OP_OR, a, b), 0);
    return sim_undefined_if(d, is_negative, divide(d, opcode, bits, a, b),
                            "an operand of % is negative");
}

static Number shift(Decoder *d, OpCode code, uint32_t bits, Number a, Number count) {
    return sim_undefined_if(d, at_least(d, count, bits), binary(d, code, a, count),
                            "a shift is by the number's whole width or more, or is negative");
}

// `code` is OP_SHR or OP_SAR to extract a field, and OP_OR to insert one.
static Number bit_field(Decoder *d, OpCode code, uint32_t bits, const Number *x) {
    Row offset = x[code == OP_OR ? 2 : 1].low;
    Row count = x[code == OP_OR ? 3 : 2].low;
    Row unused = on_rows(d, OP_SUB, constant(d, x[0].is_wide ? 64 : 32), count);
    Row is_empty = with_constant(d, OP_EQUAL, count, 0);
    Number result;
    if (code == OP_OR) {
        Number ones = binary(d, OP_SHR, integer(d, x[0], UINT64_MAX), one_row(unused));
        Number field = binary(d, OP_SHL, ones, one_row(offset));
        Number rest = binary(d, OP_XOR, field, integer(d, x[0], UINT64_MAX));
        Number inserted = binary(d, OP_AND, binary(d, OP_SHL, x[1], one_row(offset)), field);
        result = binary(d, OP_OR, binary(d, OP_AND, x[0], rest), inserted);
        result = sim_select(d, is_empty, x[0], result);
    } else {
        Number raised = binary(d, OP_SHL, x[0], one_row(on_rows(d, OP_SUB, unused, offset)));
        result =
            sim_select(d, is_empty, integer(d, x[0], 0), binary(d, code, raised, one_row(unused)));
    }
    Row end = on_rows(d, OP_UADD_SATURATED, offset, count);
    return sim_undefined_if(d, at_least(d, one_row(end), bits + 1), result,
                            "a bit field reaches past the number's width");
}

static Number convert_float(Decoder *d, Number a, bool is_wide) {
    if (a.is_wide == is_wide) {
        return a;
    }
    a.is_wide = true;
    return unary(d, is_wide ? OP_FLOAT_TO_DOUBLE : OP_DOUBLE_TO_FLOAT, a);
}

static Number saturate_small(Decoder *d, Scalar to, Number a) {
    if (to.small == SMALL_NONE ||
        !module_decoration(&d->module, word_at(d, 2),
                           SpvDecorationSaturatedToLargestFloat8NormalConversionEXT, NULL)) {
        return a;
    }
    Number largest = real(d, a, sim_largest_small(to.small));
    Number clamped =
        binary(d, OP_FMAX, binary(d, OP_FMIN, a, largest), unary(d, OP_FNEGATE, largest));
    return sim_select(d, binary(d, OP_FEQUAL, a, a).low, clamped, a);
}

static Number integer_to_float(Decoder *d, Number a, bool is_wide, bool is_signed) {
    if (a.is_wide && !is_wide) {
        return unary(d, is_signed ? OP_LONG_TO_FLOAT : OP_ULONG_TO_FLOAT, a);
    }
    return unary(d, is_signed ? OP_STOF : OP_UTOF, sim_resize(d, a, is_wide, is_signed));
}

static Number float_to_integer(Decoder *d, Number a, uint32_t bits, bool is_signed) {
    a = convert_float(d, a, a.is_wide || bits == 64);
    double limit = ldexp(1, (int)bits - is_signed);
    Number whole = unary(d, OP_TRUNC, a);
    Row fits = on_rows(d, OP_AND, binary(d, OP_FLESS, whole, real(d, a, limit)).low,
                       binary(d, OP_FAT_MOST, real(d, a, is_signed ? -limit : 0), whole).low);
    Number result =
        sim_resize(d, unary(d, is_signed ? OP_FTOS : OP_FTOU, a), bits == 64, is_signed);
    return sim_undefined_if(d, negation(d, fits), result,
                            "a float is converted to an integer that cannot hold it");
}

static Number quantize(Decoder *d, Number a) {
    Row half = unary(d, OP_TO_HALF, a).low;
    Row is_tiny = with_constant(d, OP_EQUAL, with_constant(d, OP_AND, half, 0x7C00), 0);
    half = select_row(d, is_tiny, with_constant(d, OP_AND, half, 0x8000), half);
    return unary(d, OP_FROM_HALF, one_row(half));
}

static Number written_out(Decoder *d, Scalar from, Scalar to, const Number *x, bool is_signed) {
    uint32_t opcode = d->instruction.opcode;
    Number a = x[0];
    Number b = x[1];
    switch (opcode) {
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
        return divide(d, opcode, from.bits, a, b);
    case SpvOpSRem:
    case SpvOpSMod:
        return signed_remainder(d, opcode, from.bits, a, b);
    case SpvOpFRem:
    case SpvOpFMod: {
        Number times =
            unary(d, opcode == SpvOpFMod ? OP_FLOOR : OP_TRUNC, binary(d, OP_FDIV, a, b));
        return binary(d, OP_FSUB, a, binary(d, OP_FMUL, b, times));
    }
    case SpvOpMatrixTimesScalar:
        return binary(d, from.kind == SCALAR_FLOAT ? OP_FMUL : OP_MUL, a, b);
    case SpvOpShiftLeftLogical:
        return shift(d, OP_SHL, from.bits, a, b);
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return shift(d, is_signed ? OP_SAR : OP_SHR, from.bits, a, b);
    case SpvOpNot:
        return binary(d, OP_XOR, a, integer(d, a, UINT64_MAX));
    case SpvOpBitCount:
        return one_row(on_rows(d, OP_ADD, on_rows(d, OP_COUNT_BITS, a.low, 0),
                               on_rows(d, OP_COUNT_BITS, a.high, 0)));
    case SpvOpBitReverse: {
        Number both = {on_rows(d, OP_REVERSE_BITS, a.high, 0),
                       on_rows(d, OP_REVERSE_BITS, a.low, 0), true};
        return a.is_wide ? both : one_row(with_constant(d, OP_SHR, both.high, 32 - from.bits));
    }
    case SpvOpBitFieldInsert:
        return bit_field(d, OP_OR, from.bits, x);
    case SpvOpBitFieldUExtract:
        return bit_field(d, OP_SHR, from.bits, x);
    case SpvOpBitFieldSExtract:
        return bit_field(d, OP_SAR, from.bits, x);
    case SpvOpBitcastExtractEXT:
        return bit_field(d, OP_SHR, from.bits, (Number[]){a, b, one_row(constant(d, to.bits)), b});
    case SpvOpIsNan:
        return one_row(negation(d, binary(d, OP_FEQUAL, a, a).low));
    case SpvOpIsInf:
        return binary(d, OP_FEQUAL, unary(d, OP_FABS, a), real(d, a, HUGE_VAL));
    case SpvOpQuantizeToF16:
        return quantize(d, a);
    case SpvOpFConvert:
        return saturate_small(d, to, convert_float(d, a, to.bits == 64));
    case SpvOpConvertUToF:
    case SpvOpConvertSToF:
        return saturate_small(d, to, integer_to_float(d, a, to.bits == 64, is_signed));
    case SpvOpConvertFToU:
    case SpvOpConvertFToS:
        return float_to_integer(d, a, to.bits, opcode == SpvOpConvertFToS);
    default:
        return sim_resize(d, a, to.bits == 64, is_signed);
    }
}

static void apply_rule(Decoder *d, Rule rule) {
    Scalar from = sim_operand(d, 3).type->scalar;
    const Type *type = sim_result_type(d);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < type->components; i++) {
        Number x[4] = {{0}};
        for (uint32_t k = 0; k < rule.operands; k++) {
            x[k] = sim_widened(d, sim_operand(d, 3 + k), i, rule.flags & SIGNED);
        }
        x[1].is_wide |= rule.operands == 1 && x[0].is_wide;
        Number result =
            rule.code == OP_MARK   ? written_out(d, from, type->scalar, x, rule.flags & SIGNED)
            : rule.flags & SWAPPED ? binary(d, (OpCode)rule.code, x[1], x[0])
                                   : sim_calculate(d, (OpCode)rule.code, x[0], x[1], x[2]);
        result.low = rule.flags & NEGATED ? negation(d, result.low) : result.low;
        result =
            rule.opcode == SpvOpBitcastExtractEXT ? result : sim_narrow(d, type->scalar, result);
        sim_set_component(d, type, rows, i, result);
    }
}

// ---- Across components

static void any_or_all(Decoder *d, OpCode code) {
    Value vector = sim_operand(d, 3);
    Number result = sim_component(d, vector, 0);
    for (uint32_t i = 1; i < vector.type->components; i++) {
        result = binary(d, code, result, sim_component(d, vector, i));
    }
    sim_set_component(d, sim_result_type(d), sim_result(d), 0, result);
}

// Components of a matrix or vector, some way apart.
typedef struct Run {
    Value value;
    uint32_t first, step;
} Run;

static Number sum_of_products(Decoder *d, Run a, Run b, uint32_t count) {
    Number sum = one_row(0);
    for (uint32_t i = 0; i < count; i++) {
        Number x = sim_widened(d, a.value, a.first + i * a.step, false);
        Number y = sim_widened(d, b.value, b.first + i * b.step, false);
        sum = i == 0 ? binary(d, OP_FMUL, x, y) : sim_calculate(d, OP_FMA, x, y, sum);
    }
    return sum;
}

Number sim_dot(Decoder *d, Value a, Value b) {
    return sum_of_products(d, (Run){a, 0, 1}, (Run){b, 0, 1}, a.type->components);
}

// Every product of vectors and matrices is one of two matrices, which are stored by columns.
static void multiply(Decoder *d) {
    Value a = sim_operand(d, 3);
    Value b = sim_operand(d, 4);
    uint32_t opcode = d->instruction.opcode;
    uint32_t depth = opcode == SpvOpOuterProduct ? 1 : larger(a.type->count, 1);
    uint32_t height = larger(a.type->components / depth, 1);
    const Type *type = sim_result_type(d);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < type->components; i++) {
        Number sum = sum_of_products(d, (Run){a, i % height, height},
                                     (Run){b, i / height * depth, 1}, depth);
        sim_set_component(d, type, rows, i, sim_narrow(d, type->scalar, sum));
    }
}

static Number high_part(Decoder *d, uint32_t bits, Number a, Number b, Number low) {
    switch (d->instruction.opcode) {
    case SpvOpIAddCarry:
        return binary(d, OP_ULESS, low, a);
    case SpvOpISubBorrow:
        return binary(d, OP_ULESS, a, b);
    default:
        if (bits < 32) {
            return binary(d, OP_SHR, binary(d, OP_MUL, a, b), integer(d, a, bits));
        }
        return binary(d, d->instruction.opcode == SpvOpSMulExtended ? OP_SMUL_HIGH : OP_UMUL_HIGH,
                      a, b);
    }
}

// The result is a struct of the low parts and the high ones.
static void extended(Decoder *d, OpCode code) {
    Value a = sim_operand(d, 3);
    Value b = sim_operand(d, 4);
    if (sim_result_type(d)->rows != 2 * a.type->rows) {
        sim_damaged(d, "a result does not fit its type");
    }
    Scalar scalar = a.type->scalar;
    bool is_signed = d->instruction.opcode == SpvOpSMulExtended;
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < a.type->components; i++) {
        Number x = sim_widened(d, a, i, is_signed);
        Number y = sim_widened(d, b, i, is_signed);
        Number low = sim_narrow(d, scalar, binary(d, code, x, y));
        Number high = sim_narrow(d, scalar, high_part(d, scalar.bits, x, y, low));
        sim_set_component(d, a.type, rows, i, low);
        sim_set_component(d, a.type, rows + a.type->rows, i, high);
    }
}

static Number add_saturated(Decoder *d, Scalar scalar, Number a, Number b, bool is_signed) {
    Number sum = binary(d, is_signed ? OP_SADD_SATURATED : OP_UADD_SATURATED, a, b);
    if (scalar.bits >= 32) {
        return sum;
    }
    uint64_t largest = low_bits(scalar.bits - is_signed);
    sum = binary(d, OP_SMIN, sum, integer(d, sum, largest));
    return binary(d, OP_SMAX, sum, integer(d, sum, ~largest));
}

static void integer_dot(Decoder *d, bool a_signed, bool b_signed, bool accumulates) {
    Value a = sim_operand(d, 3);
    Value b = sim_operand(d, 4);
    const Type *type = sim_result_type(d);
    bool is_wide = type->scalar.bits == 64;
    Number sum = {.is_wide = is_wide};
    if (a.type->components == 1) {
        Number signs = one_row(constant(d, (a_signed ? 0x80U : 0) | (b_signed ? 0x8000U : 0)));
        sum = sim_calculate(d, OP_DOT_BYTES, sim_component(d, a, 0), sim_component(d, b, 0), signs);
        sum = sim_resize(d, sum, is_wide, a_signed);
    }
    for (uint32_t i = 0; i < a.type->components && a.type->components > 1; i++) {
        Number x = sim_resize(d, sim_widened(d, a, i, a_signed), is_wide, a_signed);
        Number y = sim_resize(d, sim_widened(d, b, i, b_signed), is_wide, b_signed);
        sum = binary(d, OP_ADD, sum, binary(d, OP_MUL, x, y));
    }
    if (accumulates) {
        sum = add_saturated(d, type->scalar, sum, sim_widened(d, sim_operand(d, 5), 0, a_signed),
                            a_signed);
    }
    sim_set_component(d, type, sim_result(d), 0, sim_narrow(d, type->scalar, sum));
}

bool sim_decode_arithmetic(Decoder *d) {
    uint32_t opcode = d->instruction.opcode;
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (rules[i].opcode == opcode) {
            apply_rule(d, rules[i]);
            return true;
        }
    }
    switch (opcode) {
    case SpvOpAny:
    case SpvOpAll:
        any_or_all(d, opcode == SpvOpAny ? OP_EITHER : OP_AND);
        return true;
    case SpvOpDot:
    case SpvOpOuterProduct:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
        multiply(d);
        return true;
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
        extended(d, opcode == SpvOpIAddCarry ? OP_ADD : OP_SUB);
        return true;
    case SpvOpUMulExtended:
    case SpvOpSMulExtended:
        extended(d, OP_MUL);
        return true;
    case SpvOpSDot:
    case SpvOpUDot:
    case SpvOpSUDot:
        integer_dot(d, opcode != SpvOpUDot, opcode == SpvOpSDot, false);
        return true;
    case SpvOpSDotAccSat:
    case SpvOpUDotAccSat:
    case SpvOpSUDotAccSat:
        integer_dot(d, opcode != SpvOpUDotAccSat, opcode == SpvOpSDotAccSat, true);
        return true;
    default:
        return false;
    }
}
