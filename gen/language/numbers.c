// Numbers.
#include "language/builtins.h"
#include "language/machine.h"

#include <inttypes.h>
#include <math.h>

// Python's arithmetic. Where its integers would grow past 64 bits, this stops with an error.

uint64_t integer_magnitude(int64_t integer) {
    return integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
}

double number_as_float(Value number) {
    return number.kind == VALUE_FLOAT ? number.real : (double)number.integer;
}

int64_t integer_from_float(Machine *m, double real) {
    if (!isfinite(real)) {
        machine_raise(m, isnan(real) ? VALUE_ERROR : OVERFLOW_ERROR, "%s cannot become an integer",
                      value_describe(m, value_float(real)));
    }
    if (real < -0x1p63 || real >= 0x1p63) {
        machine_fail_overflow(m);
    }
    return (int64_t)real;
}

static int64_t add(Machine *m, int64_t a, int64_t b) {
    if (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) {
        machine_fail_overflow(m);
    }
    return a + b;
}

static int64_t subtract(Machine *m, int64_t a, int64_t b) {
    if (b < 0 ? a > INT64_MAX + b : a < INT64_MIN + b) {
        machine_fail_overflow(m);
    }
    return a - b;
}

static int64_t multiply(Machine *m, int64_t a, int64_t b) {
    uint64_t largest = (uint64_t)INT64_MAX + ((a < 0) != (b < 0));
    if (a != 0 && integer_magnitude(b) > largest / integer_magnitude(a)) {
        machine_fail_overflow(m);
    }
    return a * b;
}

static int64_t power(Machine *m, int64_t base, int64_t exponent) {
    int64_t result = 1;
    for (; exponent > 0; exponent /= 2) {
        machine_spend(m, 1);
        result = exponent % 2 != 0 ? multiply(m, result, base) : result;
        base = exponent > 1 ? multiply(m, base, base) : base;
    }
    return result;
}

// Correctly rounded, which converting the operands to doubles first is not beyond 2**53.
static double true_divide(Machine *m, int64_t a, int64_t b) {
    uint64_t divisor = integer_magnitude(b);
    uint64_t dividend = integer_magnitude(a);
    if (a == 0 || (dividend | divisor) >> 53 == 0) {
        return (double)a / (double)b;
    }
    uint64_t quotient = dividend / divisor;
    uint64_t remainder = dividend % divisor;
    int exponent = 0;
    for (; quotient >> 55 == 0; exponent--) {
        machine_spend(m, 1);
        bool bit = remainder * 2 >= divisor;
        remainder = remainder * 2 - (bit ? divisor : 0);
        quotient = quotient * 2 + bit;
    }
    double result = ldexp((double)(quotient | (remainder != 0)), exponent);
    return (a < 0) != (b < 0) ? -result : result;
}

static Value divide(Machine *m, Operator operation, int64_t a, int64_t b) {
    if (b == 0) {
        machine_raise(m, ZERO_DIVISION_ERROR, "division by zero");
    }
    if (operation == OP_DIVIDE) {
        return value_float(true_divide(m, a, b));
    }
    if (b == -1) {
        return value_int(operation == OP_MODULO ? 0 : subtract(m, 0, a));
    }
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    return value_int(operation == OP_MODULO ? a % b + (rounded_up ? b : 0) : a / b - rounded_up);
}

static int64_t shift(Machine *m, Operator operation, int64_t a, int64_t count) {
    if (count < 0) {
        machine_raise(m, VALUE_ERROR, "the shift count %" PRId64 " is negative", count);
    }
    if (operation == OP_SHIFT_RIGHT) {
        count = count < 63 ? count : 63;
        return a < 0 ? ~(~a >> count) : a >> count;
    }
    if (a == 0 || count == 0) {
        return a;
    }
    if (count > 63) {
        machine_fail_overflow(m);
    }
    return multiply(m, multiply(m, a, INT64_C(1) << (count - 1)), 2);
}

Value integer_binary(Machine *m, Operator operation, int64_t a, int64_t b) {
    switch (operation) {
    case OP_ADD:
        return value_int(add(m, a, b));
    case OP_SUBTRACT:
        return value_int(subtract(m, a, b));
    case OP_MULTIPLY:
        return value_int(multiply(m, a, b));
    case OP_POWER:
        return b < 0 ? float_binary(m, OP_POWER, (double)a, (double)b) : value_int(power(m, a, b));
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return value_int(shift(m, operation, a, b));
    case OP_BIT_AND:
        return value_int(a & b);
    case OP_BIT_OR:
        return value_int(a | b);
    case OP_BIT_XOR:
        return value_int(a ^ b);
    default:
        return divide(m, operation, a, b);
    }
}

static double float_power(Machine *m, double base, double exponent) {
    double result = pow(base, exponent);
    if (!isfinite(result) && isfinite(base) && isfinite(exponent)) {
        machine_raise(m,
                      base == 0       ? ZERO_DIVISION_ERROR
                      : isnan(result) ? NOT_SUPPORTED
                                      : OVERFLOW_ERROR,
                      "%s to the power of %s %s", value_describe(m, value_float(base)),
                      value_describe(m, value_float(exponent)),
                      base == 0       ? "is a division by zero"
                      : isnan(result) ? "is not a real number"
                                      : "is too large for a float");
    }
    return result;
}

static double float_divide(Machine *m, Operator operation, double a, double b) {
    if (b == 0) {
        machine_raise(m, ZERO_DIVISION_ERROR, "division by zero");
    }
    if (operation == OP_DIVIDE) {
        return a / b;
    }
    machine_spend(m, 16); // fmod() takes a step for each bit between the exponents
    double remainder = fmod(a, b);
    double quotient = (a - remainder) / b;
    if (remainder != 0 && (remainder < 0) != (b < 0)) {
        remainder += b;
        quotient -= 1;
    }
    if (operation == OP_MODULO) {
        return remainder != 0 ? remainder : copysign(0, b);
    }
    if (quotient == 0) {
        return copysign(0, a / b);
    }
    // The quotient is whole but for rounding.
    double whole = floor(quotient);
    return quotient - whole > 0.5 ? whole + 1 : whole;
}

Value float_binary(Machine *m, Operator operation, double a, double b) {
    switch (operation) {
    case OP_ADD:
        return value_float(a + b);
    case OP_SUBTRACT:
        return value_float(a - b);
    case OP_MULTIPLY:
        return value_float(a * b);
    case OP_POWER:
        return value_float(float_power(m, a, b));
    default:
        return value_float(float_divide(m, operation, a, b));
    }
}

// Built-ins for numbers, and the math module.

enum { MOST_FLOAT_DECIMALS = 323, MOST_INTEGER_DIGITS = 19 };

static Value run_abs(Machine *m, const Call *call) {
    double real = argument_float(m, call, 0);
    if (call->values[0].kind == VALUE_FLOAT) {
        return value_float(fabs(real));
    }
    return value_unary(m, real < 0 ? OP_SUBTRACT : OP_ADD, call->values[0]);
}

static Value run_divmod(Machine *m, const Call *call) {
    Value quotient = value_binary(m, OP_FLOOR_DIVIDE, call->values[0], call->values[1]);
    return pair_new(m, quotient, value_binary(m, OP_MODULO, call->values[0], call->values[1]));
}

// By doubling, since the plain product may need 126 bits.
static uint64_t multiply_modulo(Machine *m, uint64_t a, uint64_t b, uint64_t modulus) {
    uint64_t product = 0;
    for (; b > 0; b /= 2) {
        machine_spend(m, 1);
        product = b % 2 != 0 ? (product + a) % modulus : product;
        a = a * 2 % modulus;
    }
    return product;
}

static Value run_pow(Machine *m, const Call *call) {
    if (!value_is_given(call->values[2])) {
        return value_binary(m, OP_POWER, call->values[0], call->values[1]);
    }
    int64_t exponent = argument_integer(m, call, 1);
    int64_t modulus = argument_integer(m, call, 2);
    if (exponent < 0 || modulus <= 0) {
        machine_raise(m, modulus == 0 ? VALUE_ERROR : NOT_SUPPORTED,
                      "pow() with a modulus supports only exponents from 0 and moduli from 1");
    }
    int64_t reduced = integer_binary(m, OP_MODULO, argument_integer(m, call, 0), modulus).integer;
    uint64_t base = (uint64_t)reduced;
    uint64_t result = modulus > 1;
    for (; exponent > 0; exponent /= 2) {
        result = exponent % 2 != 0 ? multiply_modulo(m, result, base, (uint64_t)modulus) : result;
        base = multiply_modulo(m, base, base, (uint64_t)modulus);
    }
    return value_int((int64_t)result);
}

static int64_t round_integer(Machine *m, int64_t integer, int64_t decimals) {
    if (decimals < -MOST_INTEGER_DIGITS) {
        return 0;
    }
    uint64_t unit = 1;
    for (; decimals < 0; decimals++) {
        unit *= 10;
    }
    uint64_t units = integer_magnitude(integer) / unit;
    uint64_t excess = integer_magnitude(integer) % unit;
    units += excess > unit - excess || (excess == unit - excess && units % 2 != 0);
    uint64_t rounded = units * unit;
    if (rounded > (uint64_t)INT64_MAX + (integer < 0)) {
        machine_fail_overflow(m);
    }
    return (int64_t)(integer < 0 ? 0 - rounded : rounded);
}

// printf rounds the exact value, with ties to even, and so does Python.
static double round_float(Machine *m, double real, int64_t decimals) {
    if (!isfinite(real) || decimals > MOST_FLOAT_DECIMALS) {
        return real;
    }
    if (decimals < 0) {
        machine_fail(m, "round() of a float to a negative number of digits is not supported");
    }
    size_t start = m->text.len;
    buf_printf(&m->text, "%.*f", (int)decimals, real);
    machine_spend(m, 32 + 4 * (m->text.len - start));
    chars_to_float(text_since(m, start), &real);
    m->text.len = start;
    return real;
}

static Value run_round(Machine *m, const Call *call) {
    double real = argument_float(m, call, 0);
    bool has_decimals = value_is_given(call->values[1]);
    int64_t decimals = has_decimals ? argument_integer(m, call, 1) : 0;
    if (value_is_integer(call->values[0])) {
        return value_int(round_integer(m, call->values[0].integer, decimals));
    }
    return has_decimals ? value_float(round_float(m, real, decimals))
                        : value_int(integer_from_float(m, rint(real)));
}

const Builtin builtin_numeric[] = {
    {"abs", run_abs, BY_POSITION, 1, {""}},
    {"divmod", run_divmod, BY_POSITION, 2, {"", ""}},
    {"pow", run_pow, BY_NAME_TOO, 2, {"base", "exp", "mod"}},
    {"round", run_round, BY_NAME_TOO, 1, {"number", "ndigits"}},
    {0},
};

static Value run_bit_length(Machine *m, const Call *call) {
    int64_t length = 0;
    for (uint64_t bits = integer_magnitude(call->self.integer); bits > 0; bits /= 2) {
        length++;
    }
    machine_spend(m, (size_t)length / 8);
    return value_int(length);
}

const Builtin builtin_int_methods[] = {
    {"bit_length", run_bit_length, BY_POSITION, 0, {NULL}},
    {0},
};

// The math module

static Value to_whole(Machine *m, const Call *call, double (*direction)(double)) {
    if (value_is_integer(call->values[0])) {
        return value_int(call->values[0].integer);
    }
    return value_int(integer_from_float(m, direction(argument_float(m, call, 0))));
}

static Value run_ceil(Machine *m, const Call *call) {
    return to_whole(m, call, ceil);
}

static Value run_floor(Machine *m, const Call *call) {
    return to_whole(m, call, floor);
}

static Value run_sqrt(Machine *m, const Call *call) {
    double real = argument_float(m, call, 0);
    if (real < 0) {
        argument_fail_value(m, call, 0, "zero or more");
    }
    return value_float(sqrt(real));
}

static Value logarithm(Machine *m, const Call *call, double (*function)(double)) {
    double real = argument_float(m, call, 0);
    if (real <= 0) {
        argument_fail_value(m, call, 0, "above zero");
    }
    return value_float(function(real));
}

static Value run_log2(Machine *m, const Call *call) {
    return logarithm(m, call, log2);
}

static Value run_log(Machine *m, const Call *call) {
    return logarithm(m, call, log);
}

// Python raises where C would make a NaN or an infinity.
static Value real_function(Machine *m, const Call *call, double (*function)(double)) {
    double real = argument_float(m, call, 0);
    double result = function(real);
    if (isnan(result) && !isnan(real)) {
        machine_raise(m, VALUE_ERROR, "math domain error");
    }
    if (isinf(result) && isfinite(real)) {
        machine_raise(m, OVERFLOW_ERROR, "math range error");
    }
    return value_float(result);
}

#define REAL_FUNCTION(name)                                 \
    static Value run_##name(Machine *m, const Call *call) { \
        return real_function(m, call, name);                \
    }
REAL_FUNCTION(exp)
REAL_FUNCTION(expm1)
REAL_FUNCTION(sin)
REAL_FUNCTION(cos)
REAL_FUNCTION(tan)
REAL_FUNCTION(atan)
REAL_FUNCTION(tanh)
REAL_FUNCTION(erf)
REAL_FUNCTION(fabs)

static Value run_copysign(Machine *m, const Call *call) {
    double magnitude = argument_float(m, call, 0);
    return value_float(copysign(magnitude, argument_float(m, call, 1)));
}

static Value run_isnan(Machine *m, const Call *call) {
    return value_bool(isnan(argument_float(m, call, 0)));
}

static Value run_isinf(Machine *m, const Call *call) {
    return value_bool(isinf(argument_float(m, call, 0)));
}

static Value run_float_pow(Machine *m, const Call *call) {
    double base = argument_float(m, call, 0);
    double exponent = argument_float(m, call, 1);
    // Unlike **, this never gives a complex number or divides by zero.
    if (isfinite(base) && isfinite(exponent) &&
        (base == 0 ? exponent < 0 : base < 0 && exponent != floor(exponent))) {
        argument_fail_value(m, call, 0, "above zero for this exponent");
    }
    return float_binary(m, OP_POWER, base, exponent);
}

static Value run_gcd(Machine *m, const Call *call) {
    uint64_t divisor = 0;
    for (size_t i = 0; i < call->rest_count; i++) {
        Value value = call->rest[i].value;
        if (!value_is_integer(value)) {
            machine_raise(m, TYPE_ERROR, "gcd() takes integers, not %s", value_describe(m, value));
        }
        for (uint64_t other = integer_magnitude(value.integer); other != 0;) {
            machine_spend(m, 1);
            uint64_t remainder = divisor % other;
            divisor = other;
            other = remainder;
        }
    }
    if (divisor > INT64_MAX) {
        machine_fail_overflow(m);
    }
    return value_int((int64_t)divisor);
}

const Builtin builtin_math[] = {
    {"ceil", run_ceil, BY_POSITION, 1, {""}},
    {"floor", run_floor, BY_POSITION, 1, {""}},
    {"sqrt", run_sqrt, BY_POSITION, 1, {""}},
    {"log2", run_log2, BY_POSITION, 1, {""}},
    {"pow", run_float_pow, BY_POSITION, 2, {"", ""}},
    {"log", run_log, BY_POSITION, 1, {""}},
    {"exp", run_exp, BY_POSITION, 1, {""}},
    {"expm1", run_expm1, BY_POSITION, 1, {""}},
    {"sin", run_sin, BY_POSITION, 1, {""}},
    {"cos", run_cos, BY_POSITION, 1, {""}},
    {"tan", run_tan, BY_POSITION, 1, {""}},
    {"atan", run_atan, BY_POSITION, 1, {""}},
    {"tanh", run_tanh, BY_POSITION, 1, {""}},
    {"erf", run_erf, BY_POSITION, 1, {""}},
    {"fabs", run_fabs, BY_POSITION, 1, {""}},
    {"isnan", run_isnan, BY_POSITION, 1, {""}},
    {"isinf", run_isinf, BY_POSITION, 1, {""}},
    {"copysign", run_copysign, BY_POSITION, 2, {"", ""}},
    {"gcd", run_gcd, THEN_REST, 0, {NULL}},
    {0},
};
