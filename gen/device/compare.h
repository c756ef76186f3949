// Comparing arrays within a tolerance: |got - expected| <= absolute + relative * |expected|.
// NaN matches only NaN, and an infinity only itself.
#ifndef SPVGEN_DEVICE_COMPARE_H
#define SPVGEN_DEVICE_COMPARE_H

#include "base/diag.h"
#include "device/array.h"

#define TOLERANCE_DEFAULT (-1.0)

typedef struct Tolerance {
    double relative;
    double absolute;
} Tolerance;

enum { SHOWN_MISMATCHES = 5 };

typedef struct Comparison {
    Tolerance tolerance; // as applied
    size_t mismatches;
    size_t first[SHOWN_MISMATCHES];
    double largest_difference; // among finite pairs
    size_t not_finite;         // matching NaNs and infinities
} Comparison;

// Of two types, the less precise float, or SPVGEN_SCALAR_NONE if neither is one.
spvgen_scalar coarser_float(spvgen_scalar a, spvgen_scalar b);
// Equal, or one of them is flat and as long as the other.
bool shapes_are_comparable(const Array *a, const Array *b);

// The default tolerance suits the least precise of the arrays' types and `precision`.
Comparison compare_arrays(const Array *got, const Array *expected, Tolerance tolerance,
                          spvgen_scalar precision);
// False, with an error about `subject`, if it has only NaNs or infinities, beside any zeros.
// Garbage gives those whatever the shader computes, so to match them proves nothing.
bool reference_check_finite(const Array *expected, const char *subject, Diags *diags);
const char *tolerance_text(Arena *arena, Tolerance tolerance); // "rtol 0.0001, atol 2e-05"
// An error that starts with `subject`, and shows the first mismatches.
Diag *comparison_report(const Comparison *comparison, const char *subject, const Array *got,
                        const Array *expected, Diags *diags);

#endif
