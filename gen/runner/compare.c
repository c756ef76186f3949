#include "runner/compare.h"

#include "runner/statistics.h"

#include <math.h>

spvgen_scalar coarser_float(spvgen_scalar a, spvgen_scalar b) {
    if (!scalar_is_float(a)) {
        return scalar_is_float(b) ? b : SPVGEN_SCALAR_NONE;
    }
    return scalar_is_float(b) && b < a ? b : a;
}

bool shapes_are_comparable(const Array *a, const Array *b) {
    return a->count == b->count &&
           (a->shape.rank <= 1 || b->shape.rank <= 1 || shape_equal(&a->shape, &b->shape));
}

// A sum that nearly cancels is as far off as its neighbours, so the absolute tolerance follows the
// scale of the data. No fixed one would suit both a softmax and a matrix product.
static double typical_magnitude(const Array *array) {
    enum { SAMPLES = 1024, PRIME = 1000003 }; // a step that no row length is in tune with
    double magnitudes[SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < SAMPLES && i < array->count; i++) {
        size_t index = array->count <= SAMPLES ? i : i * PRIME % array->count;
        double magnitude = fabs(array_get(array, index).real);
        if (magnitude > 0 && isfinite(magnitude)) {
            magnitudes[count++] = magnitude;
        }
    }
    sort_reals(magnitudes, count);
    return count ? magnitudes[(count - 1) / 2] : 0;
}

static Tolerance with_defaults(Tolerance tolerance, const Array *got, const Array *expected,
                               spvgen_scalar precision) {
    precision = coarser_float(precision, coarser_float(got->scalar, expected->scalar));
    if (tolerance.relative < 0) {
        tolerance.relative = !scalar_is_float(got->scalar)        ? 0
                             : precision == SPVGEN_SCALAR_FLOAT16 ? 1e-2
                             : precision == SPVGEN_SCALAR_FLOAT32 ? 1e-4
                                                                  : 1e-10;
    }
    if (tolerance.absolute < 0) {
        tolerance.absolute = tolerance.relative * typical_magnitude(expected);
    }
    return tolerance;
}

// Exact for integers, which a double cannot all tell apart.
static double distance(Number a, Number b) {
    if (a.is_integer && b.is_integer && a.negative == b.negative) {
        return (double)(a.magnitude > b.magnitude ? a.magnitude - b.magnitude
                                                  : b.magnitude - a.magnitude);
    }
    return fabs(a.real - b.real);
}

Comparison compare_arrays(const Array *got, const Array *expected, Tolerance tolerance,
                          spvgen_scalar precision) {
    tolerance = with_defaults(tolerance, got, expected, precision);
    Comparison comparison = {.tolerance = tolerance};
    if (got->scalar == expected->scalar && !memcmp(got->data, expected->data, array_bytes(got))) {
        return comparison;
    }
    for (size_t i = 0; i < got->count; i++) {
        Number a = array_get(got, i);
        Number b = array_get(expected, i);
        bool matches = a.real == b.real || (isnan(a.real) && isnan(b.real));
        if (isfinite(a.real) && isfinite(b.real)) {
            double difference = distance(a, b);
            matches = difference <= tolerance.absolute + tolerance.relative * fabs(b.real);
            if (difference > comparison.largest_difference) {
                comparison.largest_difference = difference;
            }
        }
        if (!matches && comparison.mismatches++ < SHOWN_MISMATCHES) {
            comparison.first[comparison.mismatches - 1] = i;
        }
    }
    return comparison;
}

const char *tolerance_text(Arena *arena, Tolerance tolerance) {
    return str_format(arena, "rtol %.2g, atol %.2g", tolerance.relative, tolerance.absolute);
}

void comparison_report(const Comparison *comparison, const char *subject, const Array *got,
                       const Array *expected, Diags *diags) {
    Arena arena = {0};
    Diag *diag = diag_error(diags, NO_LOC, "%s in %zu of %zu elements", subject,
                            comparison->mismatches, got->count);
    for (size_t i = 0; i < comparison->mismatches && i < SHOWN_MISMATCHES; i++) {
        size_t index = comparison->first[i];
        diag_note(diags, diag, NO_LOC, "%s is %s, expected %s",
                  shape_index_text(&arena, &got->shape, index),
                  number_text(&arena, got->scalar, array_get(got, index)),
                  number_text(&arena, expected->scalar, array_get(expected, index)));
    }
    diag_note(diags, diag, NO_LOC, "the largest finite difference is %.3g (%s)",
              comparison->largest_difference, tolerance_text(&arena, comparison->tolerance));
    arena_free(&arena);
}
