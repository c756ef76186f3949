// The registry of templates/ through the backend: choosing a kernel, and a product on mapped and on
// staged memory. templates/*.cases test every kernel. SPVGEN_TEST_LARGE=1 adds a large size on a
// GPU, and the large matmul tiles on lavapipe.
#include "disguise.h"
#include "kernels.h"
#include "tensor.h"

#include <math.h>
#include <stdio.h>

static const spvgen_shader *find_kernel(const char *stem, Dtype dtype, const char *suffix) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s_%s%s", stem, dtype == DTYPE_HALF ? "half" : "float",
                   suffix);
    const spvgen_shader *shader =
        spvgen_select(device, &kernels, (const char *[]){name}, 1, &error);
    if (shader == NULL) {
        fail_msg("%s", error.message);
        abort(); // not reached, which cmocka does not declare
    }
    return shader;
}

static bool on_cpu(void) {
    return spvgen_device_get_info(device)->type == SPVGEN_DEVICE_CPU;
}

static bool tests_large_sizes(void) {
    return getenv("SPVGEN_TEST_LARGE") != NULL;
}

// In each table of sizes, the last is the large one.
static size_t sizes_to_test(size_t count) {
    return tests_large_sizes() && !on_cpu() ? count : count - 1;
}

static Tensor product(const Tensor *a, const double *b, size_t m, size_t n, size_t k) {
    Tensor y = output_tensor(a->dtype, m * n);
    for (size_t row = 0; row < m; row++) {
        for (size_t depth = 0; depth < k; depth++) {
            for (size_t column = 0; column < n; column++) {
                double term = a->values[row * k + depth] * b[depth * n + column];
                y.values[row * n + column] += term;
                y.magnitudes[row * n + column] += fabs(term);
            }
        }
    }
    return y;
}

static void check_matmul(const spvgen_shader *shader, Dtype dtype) {
    static const kernels_push_matmul_float sizes[] = {
        {1, 1, 1},      {5, 3, 0},       {0, 8, 8},     {3, 5, 7},
        {128, 128, 64}, {129, 264, 72},  {67, 131, 33}, {1, 260, 100},
        {1300, 8, 24},  {109, 200, 264}, {20, 12, 257}, {1200, 1032, 1096}};
    for (size_t i = 0; i < sizes_to_test(COUNT_OF(sizes)); i++) {
        const kernels_push_matmul_float size = sizes[i];
        Tensor a = random_tensor(dtype, (size_t)size.m * size.k, -1, 1);
        Tensor b = random_tensor(dtype, (size_t)size.k * size.n, -1, 1);
        Tensor y = product(&a, b.values, size.m, size.n, size.k);
        const spvgen_dispatch dispatch = {
            shader,
            SPVGEN_ARGUMENTS({.buffer = y.buffer}, {.buffer = a.buffer}, {.buffer = b.buffer}),
            SPVGEN_PUSH_CONSTANTS(size), .extent = {size.n, size.m}};
        OK(spvgen_run(device, &dispatch, &error));
        expect_tensor(&y, shader->name);
        free_tensor(&a);
        free_tensor(&b);
    }
}

static void matmul(void **state) {
    (void)state;
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        check_matmul(find_kernel("matmul", dtype, ""), dtype);
    }
}

static bool skips_large_tiles(void) {
    return on_cpu() && !tests_large_sizes();
}

static void matmul_with_large_tiles(void **state) {
    (void)state;
    if (skips_large_tiles()) {
        print_message("skipped: lavapipe is slow to compile these; set SPVGEN_TEST_LARGE=1\n");
        skip();
    }
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        check_matmul(find_kernel("matmul_large", dtype, ""), dtype);
    }
}

static void cooperative_matmul(void **state) {
    (void)state;
    const spvgen_shader *shader = spvgen_find_declared(&kernels, "matmul_cooperative_half");
    const spvgen_shader *chosen = spvgen_select_operator(device, &kernels, "matmul_half", &error);
    if (!spvgen_supports(device, shader, &error)) {
        assert_string_equal(spvgen_shader_info(chosen).template_name, "matmul");
        print_message("skipped: %s\n", error.message);
        skip();
    }
    assert_ptr_equal(chosen, shader);
    check_matmul(shader, DTYPE_HALF);
    check_matmul(find_kernel("matmul_cooperative_large", DTYPE_HALF, ""), DTYPE_HALF);
}

static void dot_products_are_chosen(void **state) {
    (void)state;
    const spvgen_shader *shader = spvgen_find_declared(&kernels, "linear_int4_a8_dot_half");
    if (!spvgen_supports(device, shader, &error)) {
        print_message("skipped: %s\n", error.message);
        skip();
    }
    assert_ptr_equal(spvgen_select_operator(device, &kernels, "linear_int4_a8_half", &error),
                     shader);
}

static void expect_linear_kernels(Disguise worn, const char *kind) {
    static const char *const operators[] = {"linear_int8", "linear_int4", "linear_int4_rows",
                                            "linear_int4_a8", "linear_int4_a8_rows"};
    spvgen_device *other = spvgen_device_create(
        &(spvgen_device_desc){&kernels, .get_instance_proc_addr = wear(worn)}, &error);
    OK(other);
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s%s_dot_float", operators[i], kind);
        if (spvgen_select(other, &kernels, (const char *[]){name}, 1, NULL) == NULL) {
            (void)snprintf(name, sizeof name, "%s%s_float", operators[i], kind);
        }
        char operator_name[64];
        (void)snprintf(operator_name, sizeof operator_name, "%s_float", operators[i]);
        const spvgen_shader *chosen =
            spvgen_select_operator(other, &kernels, operator_name, &error);
        OK(chosen);
        assert_string_equal(chosen->name, name);
    }
    spvgen_device_destroy(other);
}

static void phones_get_the_mobile_kernels(void **state) {
    (void)state;
    enum { QUALCOMM = 0x5143, NVIDIA = 0x10DE };
    expect_linear_kernels((Disguise){.vendor_id = NVIDIA}, "");
    expect_linear_kernels((Disguise){.vendor_id = QUALCOMM}, "_mobile");
    expect_linear_kernels((Disguise){.has_only_basic_operations = true}, "_mobile");
}

// This device enables only what the registry asks for; the second, everything.
static int open_for_kernels(void **state) {
    (void)state;
    device = open_validated((spvgen_device_desc){.registry = &kernels});
    print_message("on %s\n", spvgen_device_get_info(device)->name);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(matmul), TEST(matmul_with_large_tiles),
                                       TEST(cooperative_matmul), TEST(dot_products_are_chosen),
                                       TEST(phones_get_the_mobile_kernels)};
    return RUN_GROUP("kernels", tests, open_for_kernels) ||
           RUN_GROUP("kernels, staged", tests, open_staging_device);
}
