// Arrays of numbers on the host, and single numbers on their way between types.
#ifndef SPVGEN_DEVICE_ARRAY_H
#define SPVGEN_DEVICE_ARRAY_H

#include "base/str.h"

#include <spvgen/registry.h>

enum { ARRAY_MAX_RANK = 16 };
// No Vulkan device binds more than 4 GiB at once.
#define ARRAY_MAX_BYTES ((size_t)UINT32_MAX - 4096)

typedef struct Shape {
    size_t rank;
    size_t sizes[ARRAY_MAX_RANK];
} Shape;

// Dense, with the last index varying fastest, in the host's byte order.
typedef struct Array {
    spvgen_scalar scalar;
    Shape shape;
    size_t count;
    unsigned char *data;
    bool is_opaque;  // bytes of a type that their file does not name
    bool has_fields; // the bytes of a buffer that was given field by field
} Array;

// How many whole numbers of that type fit in `bytes`; none, if the type has no size.
static inline size_t elements_in(size_t bytes, spvgen_scalar scalar) {
    size_t size = spvgen_scalar_size(scalar);
    return size > 0 ? bytes / size : 0;
}

// Holds any element exactly.
typedef struct Number {
    bool is_integer;
    bool negative;      // of an integer
    uint64_t magnitude; // likewise
    double real;        // always set; for a large integer, the nearest
} Number;

Number number_from_int(int64_t value);
Number number_from_uint(uint64_t value);
Number number_from_real(double value);
Number number_load(spvgen_scalar scalar, const void *from);
// Floats are rounded to the nearest. False if the number is out of range, or is not whole and
// `scalar` is an integer.
bool number_store(spvgen_scalar scalar, void *to, Number number);
// With the fewest digits that tell it from its neighbours in `scalar`.
const char *number_text(Arena *arena, spvgen_scalar scalar, Number number);

// The unsigned type of the same size, in which a number's bits can be given and stored.
spvgen_scalar scalar_as_bits(spvgen_scalar scalar);
bool scalar_is_beyond_numpy(spvgen_scalar scalar); // bfloat16 and the 8-bit floats
bool scalar_is_float(spvgen_scalar scalar);
bool scalar_is_signed(spvgen_scalar scalar); // floats are

// False if that many elements would pass ARRAY_MAX_BYTES.
bool shape_count(const Shape *shape, spvgen_scalar scalar, size_t *count);
bool shape_equal(const Shape *a, const Shape *b);
const char *shape_text(Arena *arena, const Shape *shape);                     // "[2, 3]"
const char *shape_index_text(Arena *arena, const Shape *shape, size_t index); // "[1, 2]"

// All zeros. False as for shape_count().
bool array_create(Arena *arena, spvgen_scalar scalar, const Shape *shape, Array *array);
Array *array_create_like(Arena *arena, const Array *model);
size_t array_bytes(const Array *array);
Number array_get(const Array *array, size_t index);
bool array_set(Array *array, size_t index, Number number); // as number_store()

#endif
