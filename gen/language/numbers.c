// Python's arithmetic. Where its integers would grow past 64 bits, this stops with an error.
#include "language/machine.h"

#include <inttypes.h>
#include <math.h>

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
