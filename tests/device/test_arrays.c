#include "base/arena.h"
#include "device/bench.h"
#include "device/compare.h"
#include "device/npy.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static uint16_t to_half(double real) {
    uint16_t half = 0;
    assert_true(number_store(SPVGEN_SCALAR_FLOAT16, &half, number_from_real(real)));
    return half;
}

// By IEEE 754's definition.
static double half_value(unsigned bits) {
    unsigned exponent = bits >> 10;
    unsigned fraction = bits & 1023;
    return exponent ? ldexp(1024 + fraction, (int)exponent - 25) : ldexp(fraction, -24);
}

static void every_half_and_every_tie(void **state) {
    (void)state;
    for (uint16_t bits = 0; bits < 0x7C00; bits++) {
        double value = half_value(bits);
        assert_true(number_load(SPVGEN_SCALAR_FLOAT16, &bits).real == value);
        assert_int_equal(to_half(value), bits);
        assert_int_equal(to_half(-value), bits | 0x8000);
        double tie = (value + half_value(bits + 1U)) / 2;
        assert_int_equal(to_half(nextafter(tie, 0)), bits);
        if (bits < 0x7BFF) {
            assert_int_equal(to_half(tie), bits + (bits & 1));
            assert_int_equal(to_half(nextafter(tie, INFINITY)), bits + 1);
        }
    }
    assert_int_equal(to_half(-INFINITY), 0xFC00);
    assert_true((to_half(NAN) & 0x7FFF) > 0x7C00);
}

static bool fits(spvgen_scalar scalar, Number number) {
    uint64_t room = 0;
    return number_store(scalar, &room, number);
}

static void numbers_out_of_range_are_refused(void **state) {
    (void)state;
    static const struct {
        spvgen_scalar scalar;
        int64_t least;
        int64_t greatest;
    } ranges[] = {
        {SPVGEN_SCALAR_BOOL, 0, 1},
        {SPVGEN_SCALAR_INT8, INT8_MIN, INT8_MAX},
        {SPVGEN_SCALAR_UINT8, 0, UINT8_MAX},
        {SPVGEN_SCALAR_INT16, INT16_MIN, INT16_MAX},
        {SPVGEN_SCALAR_UINT16, 0, UINT16_MAX},
        {SPVGEN_SCALAR_INT32, INT32_MIN, INT32_MAX},
        {SPVGEN_SCALAR_UINT32, 0, UINT32_MAX},
        {SPVGEN_SCALAR_FLOAT16, -65519, 65519},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        assert_true(fits(ranges[i].scalar, number_from_int(ranges[i].least)));
        assert_true(fits(ranges[i].scalar, number_from_real((double)ranges[i].greatest)));
        assert_false(fits(ranges[i].scalar, number_from_real((double)ranges[i].least - 1)));
        assert_false(fits(ranges[i].scalar, number_from_int(ranges[i].greatest + 1)));
    }
    assert_true(fits(SPVGEN_SCALAR_INT64, number_from_int(INT64_MIN)));
    assert_true(fits(SPVGEN_SCALAR_UINT64, number_from_uint(UINT64_MAX)));
    assert_false(fits(SPVGEN_SCALAR_INT64, number_from_uint((uint64_t)INT64_MAX + 1)));
    assert_false(fits(SPVGEN_SCALAR_UINT64, number_from_real(0x1p64)));
    assert_false(fits(SPVGEN_SCALAR_INT32, number_from_real(0.5)));
    assert_false(fits(SPVGEN_SCALAR_INT32, number_from_real(NAN)));
    assert_false(fits(SPVGEN_SCALAR_FLOAT32, number_from_real(1e39)));
}

static size_t mismatches(spvgen_scalar scalar, Number got, Number expected, Tolerance tolerance) {
    Arena arena = {0};
    Array arrays[2];
    for (int i = 0; i < 2; i++) {
        assert_true(array_create(&arena, scalar, &(Shape){1, {1}}, &arrays[i]));
        assert_true(array_set(&arrays[i], 0, i ? expected : got));
    }
    size_t count = compare_arrays(&arrays[0], &arrays[1], tolerance, SPVGEN_SCALAR_NONE).mismatches;
    arena_free(&arena);
    return count;
}

static void comparing_special_values(void **state) {
    (void)state;
    static const double cases[][3] = {
        {NAN, -NAN, 0},   {NAN, 1, 1},      {1, NAN, 1},  {INFINITY, -INFINITY, 1},
        {INFINITY, 1, 1}, {1, INFINITY, 1}, {0, -0.0, 0}, {13, 8, 0},
        {13.5, 8, 1},     {3, 8, 0},        {2.5, 8, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(mismatches(SPVGEN_SCALAR_FLOAT32, number_from_real(cases[i][0]),
                                    number_from_real(cases[i][1]), (Tolerance){0.5, 1}),
                         (size_t)cases[i][2]);
    }
    Tolerance defaults = {TOLERANCE_DEFAULT, TOLERANCE_DEFAULT};
    assert_int_equal(mismatches(SPVGEN_SCALAR_INT64, number_from_int(INT64_MAX),
                                number_from_int(INT64_MAX - 1), defaults),
                     1);
    assert_int_equal(
        mismatches(SPVGEN_SCALAR_FLOAT32, number_from_real(0), number_from_real(1e-20), defaults),
        1);
}

static void quartiles(void **state) {
    (void)state;
    double samples[] = {1, 3, 7, 1000};
    assert_true(quantile(samples, 4, 0.25) == 2.5);
    assert_true(quantile(samples, 4, 0.5) == 5);
    assert_true(quantile(samples, 4, 0.75) == 255.25);
    assert_true(quantile(samples, 1, 0.75) == 1);
    // From tables of the sign test: the 3rd to 10th of 12, 6th to 15th of 20, 40th to 61st of 100.
    assert_int_equal(median_interval_margin(6), 0);
    assert_int_equal(median_interval_margin(12), 2);
    assert_int_equal(median_interval_margin(20), 5);
    assert_int_equal(median_interval_margin(100), 39);
}

// On a heap block of just that size, so that a sanitizer sees any read past it.
static bool parses(const char *bytes, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    Array array;
    char *copy = memcpy(heap_resize(NULL, size ? size : 1), bytes, size);
    bool parsed = npy_parse(&arena, (Str){copy, size}, "a.npy", &array, &diags);
    assert_int_equal(diags.error_count, !parsed);
    assert_true(!parsed || array_bytes(&array) < size);
    free(copy);
    diags_free(&diags);
    arena_free(&arena);
    return parsed;
}

static void damaged_npy_files(void **state) {
    (void)state;
    char file[] = "\x93NUMPY\x02\x00\x37\x00\x00\x00"
                  "{'descr': '>i2', 'fortran_order': True, 'shape': (2,3)}aabbccddeeff";
    size_t size = sizeof file - 1;
    assert_true(parses(file, size));
    assert_false(parses(file, size + 1));
    for (size_t i = 0; i < size; i++) {
        assert_false(parses(file, i));
        char original = file[i];
        for (int byte = 0; byte < 256; byte++) {
            file[i] = (char)byte;
            parses(file, size);
        }
        file[i] = original;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_and_every_tie),
        cmocka_unit_test(numbers_out_of_range_are_refused),
        cmocka_unit_test(comparing_special_values),
        cmocka_unit_test(quartiles),
        cmocka_unit_test(damaged_npy_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
