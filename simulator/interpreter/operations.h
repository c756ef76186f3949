// The arithmetic of a decoded program: X(name, kind, result from the bits a, b and c). Each has a
// result for all inputs. Where SPIR-V has none, the decoder adds an OP_MARK.
//
// arithmetic.c defines what the results are written with, once for each width: U and S are the
// integers, F() and BITS() go between bits and floats, and M() names a function of math.h.
#ifndef SPVGEN_SIMULATOR_OPERATIONS_H
#define SPVGEN_SIMULATOR_OPERATIONS_H

// What becomes of an infinity or NaN.
typedef enum ArithmeticKind {
    KIND_INTEGER, // the result is no longer one
    KIND_BITS,    // it may be passed on
    KIND_FLOAT,   // it may also arise here, as in the next three, which give a narrower float
    KIND_TO_FLOAT,
    KIND_TO_HALF,
    KIND_TO_SMALL,
} ArithmeticKind;

// clang-format off
#define ARITHMETIC_OF_BOTH_WIDTHS(X)                                                               \
    X(ADD, INTEGER, a + b)                                                                         \
    X(SUB, INTEGER, a - b)                                                                         \
    X(MUL, INTEGER, a * b)                                                                         \
    X(UMUL_HIGH, INTEGER, HIGH_PRODUCT(a, b))                                                      \
    X(SMUL_HIGH, INTEGER, HIGH_PRODUCT(a, b) - ((S)a < 0 ? b : 0) - ((S)b < 0 ? a : 0))            \
    X(UDIV, INTEGER, QUOTIENT(a, b + (b == 0)))                                                    \
    X(SDIV, INTEGER, SIGNED_AS(a ^ b, QUOTIENT(SIGNED_AS(a, a), SIGNED_AS(b, b) + (b == 0))))      \
    X(UADD_SATURATED, INTEGER, a + b < a ? ~(U)0 : a + b)                                          \
    X(SADD_SATURATED, INTEGER, (S)(~(a ^ b) & (a ^ (a + b))) < 0 ? TOP - ((S)a >= 0) : a + b)      \
    X(UMIN, INTEGER, a < b ? a : b)                                                                \
    X(UMAX, INTEGER, a > b ? a : b)                                                                \
    X(SMIN, INTEGER, (S)a < (S)b ? a : b)                                                          \
    X(SMAX, INTEGER, (S)a > (S)b ? a : b)                                                          \
    X(AND, BITS, a & b)                                                                            \
    X(OR, BITS, a | b)                                                                             \
    X(XOR, BITS, a ^ b)                                                                            \
    X(SHL, BITS, a << (b & (WIDTH - 1)))                                                           \
    X(SHR, BITS, a >> (b & (WIDTH - 1)))                                                           \
    X(SAR, INTEGER, (S)a >> (b & (WIDTH - 1)))                                                     \
    X(UTOF, INTEGER, BITS((REAL)a))                                                                \
    X(STOF, INTEGER, BITS((REAL)(S)a))                                                             \
    X(FTOU, INTEGER, F(a) >= 2 * (REAL)TOP ? ~(U)0 : (U)(F(a) > 0 ? F(a) : 0))                     \
    X(FTOS, INTEGER, F(a) >= (REAL)TOP ? TOP - 1 : F(a) > -(REAL)TOP ? (U)(S)F(a) : TOP)           \
    X(FADD, FLOAT, BITS(F(a) + F(b)))                                                              \
    X(FSUB, FLOAT, BITS(F(a) - F(b)))                                                              \
    X(FMUL, FLOAT, BITS(F(a) * F(b)))                                                              \
    X(FDIV, FLOAT, BITS(F(a) / F(b)))                                                              \
    X(FMA, FLOAT, BITS(M(fma)(F(a), F(b), F(c))))                                                  \
    X(FMIN, FLOAT, F(b) < F(a) || IS_NAN(a) ? b : a)                                                \
    X(FMAX, FLOAT, F(b) > F(a) || IS_NAN(a) ? b : a)                                                \
    X(FNEGATE, BITS, a ^ TOP)                                                                      \
    X(FABS, BITS, a & ~TOP)                                                                        \
    X(FLOOR, BITS, BITS(M(floor)(F(a))))                                                           \
    X(CEIL, BITS, BITS(M(ceil)(F(a))))                                                             \
    X(TRUNC, BITS, BITS(M(trunc)(F(a))))                                                           \
    X(ROUND, BITS, BITS(M(rint)(F(a))))                                                            \
    X(SQRT, FLOAT, BITS(M(sqrt)(F(a))))                                                            \
    X(LDEXP, FLOAT, BITS(M(ldexp)(F(a), (int32_t)b)))                                              \
    X(EXPONENT, INTEGER, (uint32_t)exponent_of(F(a)))                                              \
    /* The comparisons, from here to the end, give one row. */                                     \
    X(EQUAL, INTEGER, a == b)                                                                      \
    X(UNEQUAL, INTEGER, a != b)                                                                    \
    X(ULESS, INTEGER, a < b)                                                                       \
    X(UAT_MOST, INTEGER, a <= b)                                                                   \
    X(SLESS, INTEGER, (S)a < (S)b)                                                                 \
    X(SAT_MOST, INTEGER, (S)a <= (S)b)                                                             \
    X(FEQUAL, INTEGER, F(a) == F(b))                                                               \
    X(FUNEQUAL, INTEGER, (F(a) < F(b)) + (F(a) > F(b)))                                            \
    X(FLESS, INTEGER, F(a) < F(b))                                                                 \
    X(FAT_MOST, INTEGER, F(a) <= F(b))

#define ARITHMETIC_OF_64_BITS(X)                                                                   \
    X(FLOAT_TO_DOUBLE, BITS, BITS((double)as_float((uint32_t)a)))                                  \
    X(DOUBLE_TO_FLOAT, TO_FLOAT, float_bits((float)F(a)))                                          \
    X(ULONG_TO_FLOAT, INTEGER, float_bits((float)a))                                               \
    X(LONG_TO_FLOAT, INTEGER, float_bits((float)(S)a))

#define ARITHMETIC_OF_32_BITS(X)                                                                   \
    X(MOVE, BITS, a)                                                                               \
    X(SELECT, BITS, a != 0 ? b : c)                                                                \
    X(EITHER, INTEGER, a | b) /* of booleans, where one true operand settles the result */         \
    X(EXTEND, INTEGER, (a ^ b) - b) /* b is the sign bit */                                        \
    X(COUNT_BITS, INTEGER, count_bits(a))                                                          \
    X(HIGHEST_BIT, INTEGER, highest_bit(a))                                                        \
    X(REVERSE_BITS, INTEGER, reverse_bits(a))                                                      \
    X(DOT_BYTES, INTEGER, dot_bytes(a, c & 0xFF, b, c >> 8))                                       \
    X(FROM_HALF, BITS, half_to_float(a))                                                           \
    X(TO_HALF, TO_HALF, float_to_half(a))                                                          \
    X(FROM_SMALL, BITS, sim_small_to_float(a, b))                                                  \
    X(TO_SMALL, TO_SMALL, sim_float_to_small(a, b))                                                \
    X(EXP, FLOAT, BITS(exponential(F(a))))                                                         \
    X(EXP2, FLOAT, BITS(exp2f(F(a))))                                                              \
    X(LOG, FLOAT, BITS(logf(F(a))))                                                                \
    X(LOG2, FLOAT, BITS(log2f(F(a))))                                                              \
    X(POW, FLOAT, BITS(powf(F(a), F(b))))                                                          \
    X(SIN, FLOAT, BITS(sinf(F(a))))                                                                \
    X(COS, FLOAT, BITS(cosf(F(a))))                                                                \
    X(TAN, FLOAT, BITS(tanf(F(a))))                                                                \
    X(ASIN, FLOAT, BITS(asinf(F(a))))                                                              \
    X(ACOS, FLOAT, BITS(acosf(F(a))))                                                              \
    X(ATAN, FLOAT, BITS(atanf(F(a))))                                                              \
    X(ATAN2, FLOAT, BITS(atan2f(F(a), F(b))))                                                      \
    X(SINH, FLOAT, BITS(sinhf(F(a))))                                                              \
    X(COSH, FLOAT, BITS(coshf(F(a))))                                                              \
    X(TANH, FLOAT, BITS(tanhf(F(a))))                                                              \
    X(ASINH, FLOAT, BITS(asinhf(F(a))))                                                            \
    X(ACOSH, FLOAT, BITS(acoshf(F(a))))                                                            \
    X(ATANH, FLOAT, BITS(atanhf(F(a))))
// clang-format on

#define ARITHMETIC(X) ARITHMETIC_OF_BOTH_WIDTHS(X) ARITHMETIC_OF_64_BITS(X) ARITHMETIC_OF_32_BITS(X)

#endif
