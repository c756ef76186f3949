// Every kernel of templates/ against the CPU. SPVGEN_TEST_LARGE=1 adds the benchmarks' sizes on a
// GPU, and the large matmul tiles on lavapipe.
#include "kernels.h"
#include "tensor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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

// Elementwise

typedef double Function(double left, double right);

static double add(double left, double right) {
    return left + right;
}

static double subtract(double left, double right) {
    return left - right;
}

static double multiply(double left, double right) {
    return left * right;
}

static double divide(double left, double right) {
    return left / right;
}

static double relu(double x, double unused) {
    (void)unused;
    return x > 0 ? x : 0;
}

static double silu(double x, double unused) {
    (void)unused;
    return x / (1 + exp(-x));
}

static double gelu(double x, double unused) {
    (void)unused;
    return x / 2 * (1 + tanh(sqrt(2 / acos(-1.0)) * (x + 0.044715 * pow(x, 3))));
}

static const struct Operation {
    const char *name;
    Function *function;
    size_t inputs;
} operations[] = {{"add", add, 2},   {"sub", subtract, 2}, {"mul", multiply, 2}, {"div", divide, 2},
                  {"relu", relu, 1}, {"silu", silu, 1},    {"gelu", gelu, 1}};

static Tensor apply(const struct Operation *operation, const Tensor *left, const Tensor *right) {
    Tensor y = output_tensor(left->dtype, left->count);
    for (size_t i = 0; i < y.count; i++) {
        y.values[i] = operation->function(left->values[i], right->values[i]);
        y.magnitudes[i] = fabs(left->values[i]);
    }
    return y;
}

static void check_elementwise(const struct Operation *operation, Dtype dtype, uint32_t count,
                              uint32_t groups) {
    Tensor left = random_tensor(dtype, count, -12, 12);
    Tensor right = random_tensor(dtype, count, 0.25, 4);
    Tensor y = apply(operation, &left, &right);
    spvgen_dispatch dispatch = {
        .shader = find_kernel(operation->name, dtype, ""),
        SPVGEN_ARGUMENTS({.buffer = y.buffer}, {.buffer = left.buffer}, {.buffer = right.buffer}),
        SPVGEN_PUSH_CONSTANTS(count),
        .groups = {groups},
        .extent = {groups == 0 ? count : 0}};
    dispatch.argument_count = 1 + operation->inputs;
    OK(spvgen_run(device, &dispatch, &error));
    expect_tensor(&y, dispatch.shader->name);
    free_tensor(&left);
    free_tensor(&right);
}

static void elementwise(void **state) {
    (void)state;
    static const uint32_t counts[] = {0, 1, 3, 1024, 1029, 10007, 8192 * 8192};
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (size_t op = 0; op < COUNT_OF(operations); op++) {
            size_t count = op == 0 ? sizes_to_test(COUNT_OF(counts)) : COUNT_OF(counts) - 1;
            for (size_t i = 0; i < count; i++) {
                check_elementwise(&operations[op], dtype, counts[i], 0);
            }
            check_elementwise(&operations[op], dtype, 20010, 2);
        }
    }
}

static void check_texture(const struct Operation *operation, Dtype dtype, spvgen_image_desc desc) {
    desc.format = dtype == DTYPE_HALF ? SPVGEN_RGBA16F : SPVGEN_RGBA32F;
    size_t count = (size_t)4 * desc.width * desc.height * (desc.depth > 0 ? desc.depth : 1);
    Tensor x = random_tensor(dtype, count, -12, 12);
    Tensor y = apply(operation, &x, &x);
    spvgen_image *in = new_image(desc);
    spvgen_image *out = new_image(desc);
    copy_to_image(&x, in);
    copy_to_image(&y, out);
    const spvgen_dispatch dispatch = {
        .shader = find_kernel(operation->name, dtype, desc.depth > 0 ? "_texture3d" : "_texture2d"),
        SPVGEN_ARGUMENTS({.image = out}, {.image = in}),
        .extent = {desc.width, desc.height, desc.depth}};
    OK(spvgen_run(device, &dispatch, &error));
    expect_image(&y, out, dispatch.shader->name);
    free_tensor(&x);
    spvgen_image_destroy(in);
    spvgen_image_destroy(out);
}

static void textures(void **state) {
    (void)state;
    static const uint32_t sizes[][3] = {{1, 1, 0}, {37, 19, 0}, {1, 1, 1}, {17, 9, 5}};
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (size_t op = 0; op < COUNT_OF(operations); op++) {
            for (size_t i = 0; operations[op].inputs == 1 && i < COUNT_OF(sizes); i++) {
                check_texture(&operations[op], dtype,
                              (spvgen_image_desc){.width = sizes[i][0], sizes[i][1], sizes[i][2]});
            }
        }
    }
}

// Rows

typedef struct Rows {
    uint32_t rows, columns, groups, workgroup_size;
} Rows;

// Columns on both sides of what registers hold, aligned or not; too few groups; a ragged subgroup.
static const Rows row_sizes[] = {
    {1, 1, 1, 0},    {3, 7, 3, 0},     {7, 260, 2, 0},  {2, 1023, 2, 0},
    {2, 8192, 2, 0}, {2, 20004, 1, 0}, {2, 9001, 2, 0}, {8192, 8192, 8192, 0},
};
static const Rows odd_workgroup = {5, 3000, 5, 44};

static void for_each_row_size(void (*check)(Dtype dtype, Rows size)) {
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (size_t i = 0; i < sizes_to_test(COUNT_OF(row_sizes)); i++) {
            check(dtype, row_sizes[i]);
        }
    }
    check(DTYPE_FLOAT, odd_workgroup);
}

static void run_rows(const spvgen_shader *shader, Rows size, Tensor *y, const Tensor *x) {
    const kernels_push_softmax_float sizes = {size.rows, size.columns};
    const spvgen_dispatch dispatch = {
        shader, SPVGEN_ARGUMENTS({.buffer = y->buffer}, {.buffer = x->buffer}),
        SPVGEN_PUSH_CONSTANTS(sizes), .workgroup_size = {size.workgroup_size},
        .groups = {size.groups}};
    OK(spvgen_run(device, &dispatch, &error));
    expect_tensor(y, shader->name);
}

static void check_reductions(Dtype dtype, Rows size) {
    // All negative, so that a maximum which starts from zero is wrong.
    Tensor x = random_tensor(dtype, (size_t)size.rows * size.columns, -3, -0.5);
    Tensor sum = output_tensor(dtype, size.rows);
    Tensor mean = output_tensor(dtype, size.rows);
    Tensor max = output_tensor(dtype, size.rows);
    for (size_t row = 0; row < size.rows; row++) {
        max.values[row] = -INFINITY;
        for (size_t i = row * size.columns; i < (row + 1) * size.columns; i++) {
            sum.values[row] += x.values[i];
            max.values[row] = fmax(max.values[row], x.values[i]);
        }
        mean.values[row] = sum.values[row] / size.columns;
    }
    run_rows(find_kernel("row_sum", dtype, ""), size, &sum, &x);
    run_rows(find_kernel("row_mean", dtype, ""), size, &mean, &x);
    run_rows(find_kernel("row_max", dtype, ""), size, &max, &x);
    free_tensor(&x);
}

static void reductions(void **state) {
    (void)state;
    for_each_row_size(check_reductions);
}

static void check_softmax(Dtype dtype, Rows size) {
    // Without the maximum taken off, exp of these would overflow a float or underflow it.
    double centre = size.rows % 2 == 0 ? 200 : -200;
    Tensor x = random_tensor(dtype, (size_t)size.rows * size.columns, centre - 15, centre + 15);
    Tensor y = output_tensor(dtype, x.count);
    for (size_t start = 0; start < x.count; start += size.columns) {
        double total = 0;
        for (size_t i = start; i < start + size.columns; i++) {
            y.values[i] = exp(x.values[i]);
            total += y.values[i];
        }
        for (size_t i = start; i < start + size.columns; i++) {
            y.values[i] /= total;
        }
    }
    run_rows(find_kernel("softmax", dtype, ""), size, &y, &x);
    free_tensor(&x);
}

static void softmax(void **state) {
    (void)state;
    for_each_row_size(check_softmax);
}

static void check_rms_norm(Dtype dtype, Rows size) {
    const kernels_push_rms_norm_float sizes = {size.rows, size.columns, .epsilon = 0.25F};
    Tensor x = random_tensor(dtype, (size_t)size.rows * size.columns, -4, 4);
    Tensor weight = random_tensor(dtype, size.columns, -2, 2);
    Tensor y = output_tensor(dtype, x.count);
    for (size_t start = 0; start < x.count; start += size.columns) {
        double squares = 0;
        for (size_t i = 0; i < size.columns; i++) {
            squares += x.values[start + i] * x.values[start + i];
        }
        double rms = sqrt(squares / size.columns + sizes.epsilon);
        for (size_t i = 0; i < size.columns; i++) {
            y.values[start + i] = x.values[start + i] / rms * weight.values[i];
        }
    }
    const spvgen_dispatch dispatch = {
        find_kernel("rms_norm", dtype, ""),
        SPVGEN_ARGUMENTS({.buffer = y.buffer}, {.buffer = x.buffer}, {.buffer = weight.buffer}),
        SPVGEN_PUSH_CONSTANTS(sizes), .workgroup_size = {size.workgroup_size},
        .groups = {size.groups}};
    OK(spvgen_run(device, &dispatch, &error));
    expect_tensor(&y, dispatch.shader->name);
    free_tensor(&x);
    free_tensor(&weight);
}

static void rms_norm(void **state) {
    (void)state;
    for_each_row_size(check_rms_norm);
}

// Products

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

// Quantised products

typedef kernels_push_linear_int8_float LinearSize;

typedef struct Weights {
    spvgen_buffer *packed;
    Tensor scales;
    double *values; // the k x n matrix that they stand for
} Weights;

static Weights random_weights(Dtype dtype, uint32_t bits, LinearSize size, bool exact_halves) {
    const size_t words_per_row = (size.k * bits + 31) / 32;
    const size_t groups = (size.k + size.group_size - 1) / size.group_size;
    uint32_t *words = test_calloc(size.n * words_per_row + 4, sizeof *words);
    Weights weights = {.scales = random_tensor(dtype, size.n * groups, 0.01, 0.1),
                       .values = test_calloc((size_t)size.k * size.n + 1, sizeof(double))};
    if (exact_halves) {
        keep_leading_bits(&weights.scales, 11 - bits);
    }
    for (size_t i = 0; i < size.n * words_per_row; i++) {
        words[i] = random_word();
    }
    for (size_t column = 0; column < size.n; column++) {
        for (size_t i = 0; i < size.k; i++) {
            uint32_t word = words[column * words_per_row + i * bits / 32];
            double level = word >> (i * bits % 32) & ((1U << bits) - 1);
            level -= level >= (1 << (bits - 1)) ? (1 << bits) : 0;
            weights.values[i * size.n + column] =
                level * weights.scales.values[column * groups + i / size.group_size];
        }
    }
    weights.packed = new_buffer(words, (size.n * words_per_row + 4) * sizeof *words);
    test_free(words);
    return weights;
}

// Runs the quantiser, checks it, and makes `x` what its levels and scales stand for.
static void quantize(Tensor *x, spvgen_buffer **levels, spvgen_buffer **scales) {
    const uint32_t count = (uint32_t)x->count;
    const size_t blocks = (count + 31) / 32;
    const size_t byte_count = (size_t)(count + 7) / 8 * 8;
    // A spare element keeps each buffer from being empty.
    int8_t *bytes = test_calloc(byte_count + 8, 1);
    float *factors = test_calloc(blocks + 1, sizeof *factors);
    *levels = new_buffer(bytes, byte_count + 8);
    *scales = new_buffer(factors, (blocks + 1) * sizeof *factors);
    const spvgen_dispatch dispatch = {
        find_kernel("quantize", x->dtype, ""),
        SPVGEN_ARGUMENTS({.buffer = *levels}, {.buffer = *scales}, {.buffer = x->buffer}),
        SPVGEN_PUSH_CONSTANTS(count), .extent = {count}};
    OK(spvgen_run(device, &dispatch, &error));
    OK(spvgen_buffer_read(*levels, 0, bytes, byte_count, &error));
    OK(spvgen_buffer_read(*scales, 0, factors, blocks * sizeof *factors, &error));
    for (size_t block = 0; block < blocks; block++) {
        const size_t length = block + 1 < blocks ? 32 : count - block * 32;
        double *values = &x->values[block * 32];
        double peak = 0;
        for (size_t i = 0; i < length; i++) {
            peak = fmax(peak, fabs(values[i]));
        }
        assert_true(fabs(factors[block] * 127.0 - peak) <= 1e-6 * peak);
        for (size_t i = 0; i < length; i++) {
            size_t place = block * 32 + i / 8 * 8 + i % 2 * 4 + i % 8 / 2;
            double rounded = bytes[place] * (double)factors[block];
            assert_true(fabs(rounded - values[i]) <= 0.501 * factors[block]);
            values[i] = rounded;
        }
    }
    test_free(bytes);
    test_free(factors);
}

static void check_linear(const spvgen_shader *shader, Dtype dtype, LinearSize size) {
    // The cooperative kernels round each weight to a half, so they get weights that are halves.
    const bool is_cooperative = strstr(shader->name, "cooperative") != NULL;
    Weights weights =
        random_weights(dtype, strstr(shader->name, "int8") ? 8 : 4, size, is_cooperative);
    Tensor x = random_tensor(dtype, (size_t)size.m * size.k, -1, 1);
    spvgen_buffer *levels = NULL;
    spvgen_buffer *x_scales = NULL;
    if (strstr(shader->name, "_a8") != NULL) {
        quantize(&x, &levels, &x_scales);
    }
    Tensor y = product(&x, weights.values, size.m, size.n, size.k);
    if (strstr(shader->name, "fast") != NULL) {
        y.term_error = 1e-3; // runs of 16 products are added as halves
    }
    spvgen_argument arguments[5] = {{.buffer = y.buffer}, {.buffer = levels ? levels : x.buffer}};
    size_t count = 2;
    if (x_scales != NULL) {
        arguments[count++].buffer = x_scales;
    }
    arguments[count++].buffer = weights.packed;
    arguments[count++].buffer = weights.scales.buffer;
    spvgen_dispatch dispatch = {shader, arguments, count, SPVGEN_PUSH_CONSTANTS(size)};
    if (is_cooperative) {
        memcpy(dispatch.extent, (uint32_t[]){size.n, size.m}, 2 * sizeof(uint32_t));
    } else { // too many workgroups for the small sizes, and too few for the others
        memcpy(dispatch.groups, (uint32_t[]){5, 2}, 2 * sizeof(uint32_t));
    }
    OK(spvgen_run(device, &dispatch, &error));
    expect_tensor(&y, shader->name);
    free_tensor(&x);
    free_tensor(&weights.scales);
    test_free(weights.values);
    spvgen_buffer_destroy(weights.packed);
    spvgen_buffer_destroy(levels);
    spvgen_buffer_destroy(x_scales);
}

static void check_linear_at_each_size(const spvgen_shader *shader, Dtype dtype) {
    static const LinearSize sizes[] = {{1, 1, 1, 8},        {2, 3, 0, 32},     {5, 9, 77, 32},
                                       {2, 3, 1100, 2048},  {2, 7, 96, 24},    {1, 6, 48, 16},
                                       {3, 5, 64, 7},       {1, 1, 32, 32},    {1, 31, 1024, 128},
                                       {9, 22, 2208, 96},   {3, 5, 160, 2048}, {130, 72, 352, 64},
                                       {40, 520, 8192, 128}};
    for (size_t i = 0; i < sizes_to_test(COUNT_OF(sizes)); i++) {
        check_linear(shader, dtype, sizes[i]);
    }
}

static void quantised_linear(void **state) {
    (void)state;
    static const char *const stems[] = {"linear_int8", "linear_int4", "linear_int4_rows"};
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (size_t stem = 0; stem < COUNT_OF(stems); stem++) {
            check_linear_at_each_size(find_kernel(stems[stem], dtype, ""), dtype);
        }
    }
}

static void linear_in_halves(void **state) {
    (void)state;
    check_linear_at_each_size(find_kernel("linear_int4_fast", DTYPE_HALF, ""), DTYPE_HALF);
}

static void linear_with_8_bit_activations(void **state) {
    (void)state;
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        check_linear_at_each_size(find_kernel("linear_int4_a8", dtype, ""), dtype);
        check_linear_at_each_size(find_kernel("linear_int4_a8_rows", dtype, ""), dtype);
    }
}

// Skips the test if the compiler or the device lacks what the kernel needs.
static const spvgen_shader *find_optional_kernel(const char *name) {
    const spvgen_shader *shader = spvgen_find_declared(&kernels, name);
    if (!spvgen_supports(device, shader, &error)) {
        print_message("skipped: %s\n", error.message);
        skip();
    }
    return shader;
}

static void linear_with_dot_products(void **state) {
    (void)state;
    const spvgen_shader *shader = find_optional_kernel("linear_int4_a8_dot_half");
    assert_ptr_equal(spvgen_select_operator(device, &kernels, "linear_int4_a8_half", &error),
                     shader);
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        check_linear_at_each_size(find_kernel("linear_int4_a8_dot", dtype, ""), dtype);
        check_linear_at_each_size(find_kernel("linear_int4_a8_rows_dot", dtype, ""), dtype);
    }
}

static void cooperative_linear(void **state) {
    (void)state;
    check_linear_at_each_size(find_optional_kernel("linear_int4_cooperative_half"), DTYPE_HALF);
    check_linear_at_each_size(find_optional_kernel("linear_int4_cooperative_large_half"),
                              DTYPE_HALF);
    check_linear_at_each_size(find_optional_kernel("linear_int8_cooperative_half"), DTYPE_HALF);
}

static void no_kernel_is_left_untested(void **state) {
    (void)state;
    size_t supported = 0;
    for (size_t i = 0; i < kernels.shader_count; i++) {
        supported += spvgen_supports(device, &kernels.shaders[i], NULL) ? 1 : 0;
    }
    // The odd workgroup size made one more pipeline for each of the five row kernels.
    assert_int_equal(spvgen_device_get_stats(device).pipelines_created,
                     supported + 5 - (skips_large_tiles() ? 2 : 0));
}

// This device enables only what the registry asks for; the second, everything.
static int open_for_kernels(void **state) {
    (void)state;
    device = open_validated((spvgen_device_desc){.registry = &kernels});
    print_message("on %s\n", spvgen_device_get_info(device)->name);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(elementwise),
                                       TEST(textures),
                                       TEST(reductions),
                                       TEST(softmax),
                                       TEST(rms_norm),
                                       TEST(matmul),
                                       TEST(matmul_with_large_tiles),
                                       TEST(cooperative_matmul),
                                       TEST(quantised_linear),
                                       TEST(linear_in_halves),
                                       TEST(linear_with_8_bit_activations),
                                       TEST(linear_with_dot_products),
                                       TEST(cooperative_linear),
                                       TEST(no_kernel_is_left_untested)};
    return RUN_GROUP("kernels", tests, open_for_kernels) ||
           RUN_GROUP("kernels, staged", tests, open_staging_device);
}
