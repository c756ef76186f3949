#include "tensor.h"

#include <math.h>
#include <string.h>

enum { GUARD_BYTES = 64 };

static size_t byte_size(const Tensor *tensor) {
    return tensor->count * (tensor->dtype == DTYPE_HALF ? 2 : 4);
}

static double load(Dtype dtype, const void *data, size_t index) {
    if (dtype == DTYPE_FLOAT) {
        return ((const float *)data)[index];
    }
    unsigned half = ((const uint16_t *)data)[index];
    int exponent = (int)(half >> 10 & 31);
    double magnitude = exponent == 31  ? NAN
                       : exponent == 0 ? ldexp(half & 1023, -24)
                                       : ldexp(1024 + (half & 1023), exponent - 25);
    return half >> 15 ? -magnitude : magnitude;
}

// A half is rounded towards zero, and is zero rather than subnormal.
static void store(Dtype dtype, void *data, size_t index, double value) {
    if (dtype == DTYPE_FLOAT) {
        ((float *)data)[index] = (float)value;
        return;
    }
    int exponent = 0;
    unsigned fraction = (unsigned)(frexp(fabs(value), &exponent) * 2048) & 1023;
    unsigned sign = value < 0 ? 0x8000 : 0;
    ((uint16_t *)data)[index] =
        fabs(value) < 0x1p-14 ? 0 : (uint16_t)(sign | (unsigned)(exponent + 14) << 10 | fraction);
}

static void *allocate(size_t size) {
    void *memory = calloc(size + 1, 1);
    if (memory == NULL) {
        abort();
    }
    return memory;
}

static unsigned char *all_nan(const Tensor *tensor) {
    size_t size = byte_size(tensor) + GUARD_BYTES;
    return memset(allocate(size), 0xFF, size);
}

Tensor random_tensor(Dtype dtype, size_t count, double low, double high) {
    Tensor tensor = {dtype, count, .values = allocate(count * sizeof(double))};
    unsigned char *data = all_nan(&tensor);
    for (size_t i = 0; i < count; i++) {
        store(dtype, data, i, low + (high - low) * random_word() / 0x1p32);
        tensor.values[i] = load(dtype, data, i);
    }
    tensor.buffer = new_buffer(data, byte_size(&tensor) + GUARD_BYTES);
    free(data);
    return tensor;
}

Tensor output_tensor(Dtype dtype, size_t count) {
    Tensor tensor = {dtype, count, .values = allocate(count * sizeof(double)),
                     .magnitudes = allocate(count * sizeof(double)), .term_error = 2e-6};
    unsigned char *data = all_nan(&tensor);
    tensor.buffer = new_buffer(data, byte_size(&tensor) + GUARD_BYTES);
    free(data);
    return tensor;
}

static void compare(const Tensor *tensor, const void *data, const char *what) {
    // Kernels compute in float. A half then loses up to one place, and may be flushed to zero.
    const double relative = tensor->dtype == DTYPE_HALF ? 1e-3 : 2e-5;
    const double absolute = tensor->dtype == DTYPE_HALF ? 0x1p-14 : 1e-30;
    for (size_t i = 0; i < tensor->count; i++) {
        double actual = load(tensor->dtype, data, i);
        double expected = tensor->values[i];
        double allowed =
            relative * fabs(expected) + tensor->term_error * tensor->magnitudes[i] + absolute;
        if (!(fabs(actual - expected) <= allowed)) {
            fail_msg("%s: element %zu of %zu is %.9g, not %.9g", what, i, tensor->count, actual,
                     expected);
        }
    }
}

void expect_tensor(Tensor *tensor, const char *what) {
    size_t size = byte_size(tensor);
    unsigned char *data = allocate(size + GUARD_BYTES);
    OK(spvgen_buffer_read(tensor->buffer, 0, data, size + GUARD_BYTES, &error));
    compare(tensor, data, what);
    for (size_t i = 0; i < GUARD_BYTES; i++) {
        if (data[size + i] != 0xFF) {
            fail_msg("%s: wrote %zu bytes past the end of %zu elements", what, i, tensor->count);
        }
    }
    free(data);
    free_tensor(tensor);
}

void free_tensor(Tensor *tensor) {
    spvgen_buffer_destroy(tensor->buffer);
    free(tensor->values);
    free(tensor->magnitudes);
    *tensor = (Tensor){0};
}
