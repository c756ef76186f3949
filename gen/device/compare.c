#include "device/compare.h"

#include <float.h>
#include <math.h>

// The relative difference that a few roundings to that type explain. The steps of an 8-bit float
// are too coarse to allow even one.
static double usual_tolerance(spvgen_scalar scalar) {
    return scalar == SPVGEN_SCALAR_BFLOAT16  ? 2e-2
           : scalar == SPVGEN_SCALAR_FLOAT16 ? 1e-2
           : scalar == SPVGEN_SCALAR_FLOAT32 ? 1e-4
           : scalar == SPVGEN_SCALAR_FLOAT64 ? 1e-10
                                             : 0;
}

spvgen_scalar coarser_float(spvgen_scalar a, spvgen_scalar b) {
    return usual_tolerance(b) > usual_tolerance(a) ? b
           : usual_tolerance(a) > 0                ? a
                                                   : SPVGEN_SCALAR_NONE;
}

bool shapes_are_comparable(const Array *a, const Array *b) {
    return a->count == b->count &&
           (a->shape.rank <= 1 || b->shape.rank <= 1 || shape_equal(&a->shape, &b->shape));
}

// The values whose magnitudes have one binary exponent.
typedef struct Octave {
    size_t count;
    double first;
    bool varies;
} Octave;

enum { LOWEST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG, OCTAVES = DBL_MAX_EXP - LOWEST_EXPONENT + 1 };

// One value many times over, such as a mask, counts once.
static size_t octave_weight(const Octave *octave) {
    return octave->varies ? octave->count : octave->count > 0;
}

// Of the octaves from `first` up to `end`.
static double median_magnitude(const Octave *octaves, size_t first, size_t end) {
    size_t total = 0;
    for (size_t i = first; i < end; i++) {
        total += octave_weight(&octaves[i]);
    }
    for (size_t i = first, below = 0; total > 0 && i < end; i++) {
        below += octave_weight(&octaves[i]);
        if (2 * below >= total) {
            return octaves[i].first;
        }
    }
    return 0;
}

// A sum that nearly cancels is as far off as its neighbours, so the absolute tolerance follows the
// scale of the data. No fixed one would suit both a softmax and a matrix product. Where the values
// fall into groups of very different sizes, as beside a mask, the smallest group gives the scale.
static double typical_magnitude(const Array *array) {
    enum { LEAST_GAP = 3, UNLIKELY_BITS = 20 };
    Arena arena = {0};
    Octave *octaves = ARENA_ARRAY(&arena, Octave, OCTAVES);
    for (size_t i = 0; i < array->count; i++) {
        const double magnitude = fabs(array_get(array, i).real);
        if (magnitude > 0 && isfinite(magnitude)) {
            Octave *octave = &octaves[ilogb(magnitude) - LOWEST_EXPONENT];
            octave->first = octave->count++ ? octave->first : magnitude;
            octave->varies |= octave->first != magnitude;
        }
    }
    // What a reference in doubles leaves of a zero is no group.
    const double residue = 1e-12 * fmin(median_magnitude(octaves, 0, OCTAVES), 1);
    const size_t first = residue > 0 ? (size_t)(ilogb(residue) - LOWEST_EXPONENT) : 0;
    size_t end = first;
    for (size_t below = 0, gap = 0; end < OCTAVES; end++) {
        // By chance, each of the values below falls short of an empty octave half of the time.
        if (below > 1 && gap >= LEAST_GAP && below * gap >= UNLIKELY_BITS) {
            break;
        }
        below += octaves[end].count;
        gap = octaves[end].count ? 0 : gap + 1;
    }
    const double typical = median_magnitude(octaves, first, end);
    arena_free(&arena);
    return typical;
}

static Tolerance with_defaults(Tolerance tolerance, const Array *got, const Array *expected,
                               spvgen_scalar precision) {
    precision = coarser_float(precision, coarser_float(got->scalar, expected->scalar));
    if (tolerance.relative < 0) {
        tolerance.relative = usual_tolerance(got->scalar) > 0 ? usual_tolerance(precision) : 0;
    }
    if (tolerance.absolute < 0) {
        tolerance.absolute =
            tolerance.relative > 0 ? tolerance.relative * typical_magnitude(expected) : 0;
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
        } else {
            comparison.not_finite += matches;
        }
        if (!matches && comparison.mismatches++ < SHOWN_MISMATCHES) {
            comparison.first[comparison.mismatches - 1] = i;
        }
    }
    return comparison;
}

bool reference_check_finite(const Array *expected, const char *subject, Diags *diags) {
    size_t not_finite = 0;
    for (size_t i = 0; i < expected->count; i++) {
        const double real = array_get(expected, i).real;
        if (isfinite(real) && real != 0) {
            return true;
        }
        not_finite += isfinite(real) ? 0U : 1U;
    }
    if (not_finite > 0) {
        Diag *diag =
            diag_error(diags, NO_LOC, "%s is all NaN%s, so it can prove nothing", subject,
                       not_finite < expected->count ? ", infinite or zero" : " or infinite");
        diag_note(diags, diag, NO_LOC,
                  "give finite inputs, as random bytes are not; or if NaN is the right answer, "
                  "expect fill:SHAPE:nan");
    }
    return not_finite == 0;
}

const char *tolerance_text(Arena *arena, Tolerance tolerance) {
    return str_format(arena, "rtol %.2g, atol %.2g", tolerance.relative, tolerance.absolute);
}

Diag *comparison_report(const Comparison *comparison, const char *subject, const Array *got,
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
    return diag;
}
