// Arrays of floats or halves that exist both on the device and, in double precision, on the CPU.
#ifndef SPVGEN_TESTS_BACKEND_TENSOR_H
#define SPVGEN_TESTS_BACKEND_TENSOR_H

#include "harness.h"

typedef enum Dtype { DTYPE_FLOAT, DTYPE_HALF, DTYPE_COUNT } Dtype;

typedef struct Tensor {
    Dtype dtype;
    size_t count;
    double *values; // of an input, exactly what the device has; of an output, what it should get
    // Of an output: the size of the terms that made each value, which bounds its rounding error.
    double *magnitudes;
    double term_error;     // the share of that size which rounding may add
    spvgen_buffer *buffer; // followed by NaNs, which show a read or write past the end
} Tensor;

Tensor random_tensor(Dtype dtype, size_t count, double low, double high);
Tensor output_tensor(Dtype dtype, size_t count); // all NaN on the device
// Compares, then frees the tensor. `what` names the case.
void expect_tensor(Tensor *tensor, const char *what);
void free_tensor(Tensor *tensor);

#endif
