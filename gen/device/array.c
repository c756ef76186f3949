#include "device/array.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Floats of 16 and 8 bits

typedef struct SmallFloat {
    int fraction_bits;
    int bias;
    unsigned sign;
    unsigned largest;  // the bits of the largest finite number
    bool has_infinity; // which comes next; all above that is NaN
} SmallFloat;

static const SmallFloat *small_float(spvgen_scalar scalar) {
    static const SmallFloat half = {10, 15, 0x8000, 0x7BFF, true};
    static const SmallFloat bfloat16 = {7, 127, 0x8000, 0x7F7F, true};
    static const SmallFloat e4m3 = {3, 7, 0x80, 0x7E, false};
    static const SmallFloat e5m2 = {2, 15, 0x80, 0x7B, true};
    return scalar == SPVGEN_SCALAR_FLOAT16       ? &half
           : scalar == SPVGEN_SCALAR_BFLOAT16    ? &bfloat16
           : scalar == SPVGEN_SCALAR_FLOAT8_E4M3 ? &e4m3
                                                 : &e5m2;
}

static double small_float_decode(const SmallFloat *format, unsigned bits) {
    const unsigned rest = bits & (format->sign - 1);
    const unsigned one = 1U << format->fraction_bits;
    const int exponent = (int)(rest >> format->fraction_bits);
    double magnitude = format->has_infinity && rest == format->largest + 1 ? INFINITY : NAN;
    if (rest <= format->largest) {
        magnitude = ldexp(exponent ? one + rest % one : 2 * rest,
                          exponent - format->bias - format->fraction_bits);
    }
    return bits & format->sign ? -magnitude : magnitude;
}

// Straight from a double, since going through a float would round twice. False if out of range.
static bool small_float_encode(const SmallFloat *format, double real, unsigned *bits) {
    const unsigned sign = signbit(real) ? format->sign : 0;
    if (!isfinite(real)) {
        *bits = sign | (isnan(real) ? format->sign - 1 : format->largest + 1);
        return isnan(real) || format->has_infinity;
    }
    const int least = 1 - format->bias;
    const int exponent = real != 0 && ilogb(real) > least ? ilogb(real) : least;
    // To the nearest, ties to even. A fraction that rounds up carries into the exponent.
    const unsigned rest = ((unsigned)(exponent - least) << format->fraction_bits) +
                          (unsigned)rint(ldexp(fabs(real), format->fraction_bits - exponent));
    *bits = sign | rest;
    return rest <= format->largest;
}

// Numbers

Number number_from_uint(uint64_t value) {
    return (Number){.is_integer = true, .magnitude = value, .real = (double)value};
}

Number number_from_int(int64_t value) {
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    return (Number){true, value < 0, magnitude, (double)value};
}

Number number_from_real(double value) {
    return (Number){.real = value};
}

spvgen_scalar scalar_as_bits(spvgen_scalar scalar) {
    const uint32_t size = spvgen_scalar_size(scalar);
    return size == 1   ? SPVGEN_SCALAR_UINT8
           : size == 2 ? SPVGEN_SCALAR_UINT16
           : size == 4 ? SPVGEN_SCALAR_UINT32
                       : SPVGEN_SCALAR_UINT64;
}

bool scalar_is_beyond_numpy(spvgen_scalar scalar) {
    return scalar > SPVGEN_SCALAR_FLOAT64;
}

bool scalar_is_float(spvgen_scalar scalar) {
    return scalar >= SPVGEN_SCALAR_FLOAT16;
}

bool scalar_is_signed(spvgen_scalar scalar) {
    return scalar_is_float(scalar) || scalar == SPVGEN_SCALAR_INT8 ||
           scalar == SPVGEN_SCALAR_INT16 || scalar == SPVGEN_SCALAR_INT32 ||
           scalar == SPVGEN_SCALAR_INT64;
}

typedef union Element {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} Element;

// Constant sizes let the compiler turn each copy into one move.
static void copy_element(void *to, const void *from, uint32_t size) {
    if (size == 4) {
        memcpy(to, from, 4);
    } else if (size == 2) {
        memcpy(to, from, 2);
    } else {
        memcpy(to, from, size);
    }
}

Number number_load(spvgen_scalar scalar, const void *from) {
    uint32_t size = spvgen_scalar_size(scalar);
    Element element = {.u64 = 0};
    copy_element(&element, from, size);
    if (scalar_is_float(scalar)) {
        return number_from_real(size <= 2   ? small_float_decode(small_float(scalar),
                                                               size == 1 ? element.u8 : element.u16)
                                : size == 4 ? element.f32
                                            : element.f64);
    }
    uint64_t bits = size == 1   ? element.u8
                    : size == 2 ? element.u16
                    : size == 4 ? element.u32
                                : element.u64;
    uint64_t sign = scalar_is_signed(scalar) ? UINT64_C(1) << (8 * size - 1) : 0;
    return sign ? number_from_int((int64_t)((bits ^ sign) - sign)) : number_from_uint(bits);
}

static bool encode_float(spvgen_scalar scalar, double real, Element *element) {
    const uint32_t size = spvgen_scalar_size(scalar);
    bool finite = isfinite(real);
    if (size <= 2) {
        unsigned bits = 0;
        const bool fits = small_float_encode(small_float(scalar), real, &bits);
        if (size == 1) {
            element->u8 = (uint8_t)bits;
        } else {
            element->u16 = (uint16_t)bits;
        }
        return fits;
    }
    if (size == 8) {
        element->f64 = real;
        return true;
    }
    if (finite && fabs(real) > FLT_MAX) {
        element->f32 = real < 0 ? -FLT_MAX : FLT_MAX;
        return fabs(real) < 0x1.ffffffp127; // half a step past the largest
    }
    element->f32 = (float)real;
    return true;
}

static bool encode_integer(spvgen_scalar scalar, Number number, Element *element) {
    if (!number.is_integer) {
        if (!(fabs(number.real) < 0x1p64) || number.real != floor(number.real)) {
            return false;
        }
        number.negative = number.real < 0;
        number.magnitude = (uint64_t)fabs(number.real);
    }
    uint32_t size = spvgen_scalar_size(scalar);
    bool is_signed = scalar_is_signed(scalar);
    uint64_t largest = scalar == SPVGEN_SCALAR_BOOL ? 1 : UINT64_MAX >> (64 - 8 * size + is_signed);
    uint64_t limit = !number.negative ? largest : is_signed ? largest + 1 : 0;
    uint64_t bits = number.negative ? 0 - number.magnitude : number.magnitude;
    if (size == 1) {
        element->u8 = (uint8_t)bits;
    } else if (size == 2) {
        element->u16 = (uint16_t)bits;
    } else if (size == 4) {
        element->u32 = (uint32_t)bits;
    } else {
        element->u64 = bits;
    }
    return number.magnitude <= limit;
}

bool number_store(spvgen_scalar scalar, void *to, Number number) {
    uint32_t size = spvgen_scalar_size(scalar);
    Element element = {.u64 = 0};
    bool fits = scalar_is_float(scalar) ? encode_float(scalar, number.real, &element)
                                        : encode_integer(scalar, number, &element);
    if (fits) {
        copy_element(to, &element, size);
    }
    return fits;
}

static bool reads_back(const char *text, spvgen_scalar scalar, double real) {
    Element element = {.u64 = 0};
    return number_store(scalar, &element, number_from_real(strtod(text, NULL))) &&
           number_load(scalar, &element).real == real;
}

const char *number_text(Arena *arena, spvgen_scalar scalar, Number number) {
    if (number.is_integer) {
        return str_format(arena, "%s%" PRIu64, number.negative ? "-" : "", number.magnitude);
    }
    if (!isfinite(number.real)) {
        return isnan(number.real) ? "nan" : number.real < 0 ? "-inf" : "inf";
    }
    if (number.real == floor(number.real) && fabs(number.real) < 1e7) {
        return str_format(arena, "%.0f", number.real);
    }
    char text[32];
    int digits = 1;
    do {
        snprintf(text, sizeof text, "%.*g", digits, number.real);
    } while (digits++ < DBL_DECIMAL_DIG && !reads_back(text, scalar, number.real));
    return str_copy(arena, str_from(text));
}

// Shapes

bool shape_count(const Shape *shape, spvgen_scalar scalar, size_t *count) {
    size_t limit = elements_in(ARRAY_MAX_BYTES, scalar);
    *count = 1;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        if (shape->sizes[axis] > 0 && *count > limit / shape->sizes[axis]) {
            return false;
        }
        *count *= shape->sizes[axis];
    }
    return true;
}

bool shape_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

const char *shape_text(Arena *arena, const Shape *shape) {
    Buf text = {0};
    buf_add_char(&text, '[');
    for (size_t axis = 0; axis < shape->rank; axis++) {
        buf_printf(&text, "%s%zu", axis ? ", " : "", shape->sizes[axis]);
    }
    buf_add_char(&text, ']');
    return buf_finish(&text, arena).ptr;
}

const char *shape_index_text(Arena *arena, const Shape *shape, size_t index) {
    Shape position = {.rank = shape->rank};
    for (size_t axis = shape->rank; axis-- > 0;) {
        position.sizes[axis] = index % shape->sizes[axis];
        index /= shape->sizes[axis];
    }
    return shape_text(arena, &position);
}

// Arrays

bool array_create(Arena *arena, spvgen_scalar scalar, const Shape *shape, Array *array) {
    *array = (Array){.scalar = scalar, .shape = *shape};
    if (!shape_count(shape, scalar, &array->count)) {
        return false;
    }
    array->data = arena_alloc(arena, array_bytes(array) + 1); // never NULL, even when empty
    return true;
}

Array *array_create_like(Arena *arena, const Array *model) {
    Array *array = arena_copy(arena, model, sizeof *model);
    array->data = arena_alloc(arena, array_bytes(array) + 1);
    return array;
}

size_t array_bytes(const Array *array) {
    return array->count * spvgen_scalar_size(array->scalar);
}

Number array_get(const Array *array, size_t index) {
    return number_load(array->scalar, array->data + index * spvgen_scalar_size(array->scalar));
}

bool array_set(Array *array, size_t index, Number number) {
    return number_store(array->scalar, array->data + index * spvgen_scalar_size(array->scalar),
                        number);
}
