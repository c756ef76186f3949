#include "device/array.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Halves

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00, HALF_NAN = 0x7E00, HALF_ONE_STEP = 0x400 };

static double half_to_real(uint16_t half) {
    uint32_t bits = half & (HALF_SIGN - 1U);
    float magnitude = 0;
    if (bits >= HALF_INFINITY) {
        magnitude = bits == HALF_INFINITY ? INFINITY : NAN;
    } else if (bits < HALF_ONE_STEP) {
        magnitude = (float)bits * 0x1p-24F;
    } else {
        bits = (bits << 13) + ((127U - 15U) << 23);
        memcpy(&magnitude, &bits, sizeof magnitude);
    }
    return half & HALF_SIGN ? -magnitude : magnitude;
}

// Straight from a double, since going through a float would round twice.
static uint16_t half_from_real(double real) {
    unsigned sign = signbit(real) ? HALF_SIGN : 0;
    double magnitude = fabs(real);
    if (!(magnitude < 65520.0)) {
        return (uint16_t)(sign | (isnan(real) ? HALF_NAN : HALF_INFINITY));
    }
    if (magnitude < 0x1p-14) {
        return (uint16_t)(sign | (unsigned)rint(magnitude * 0x1p24));
    }
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    bits += (UINT64_C(1) << 41) - 1 + (bits >> 42 & 1); // to the nearest, ties to even
    return (uint16_t)(sign | ((bits >> 42) - ((UINT64_C(1023) - 15) << 10)));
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

spvgen_scalar scalar_on_host(spvgen_scalar declared) {
    if (declared <= SPVGEN_SCALAR_FLOAT64) {
        return declared;
    }
    const uint32_t size = spvgen_scalar_size(declared);
    return size == 1 ? SPVGEN_SCALAR_UINT8 : size == 2 ? SPVGEN_SCALAR_UINT16 : SPVGEN_SCALAR_NONE;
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
        return number_from_real(size == 2   ? half_to_real(element.u16)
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

static bool encode_float(uint32_t size, double real, Element *element) {
    bool finite = isfinite(real);
    if (size == 2) {
        element->u16 = half_from_real(real);
        return !finite || (element->u16 & HALF_INFINITY) != HALF_INFINITY;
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
    bool fits = scalar_is_float(scalar) ? encode_float(size, number.real, &element)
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
