// The last layer of a small language model: softmax(rms_norm(x) * projection), once for a prompt
// and then token by token. The results are checked against the CPU.
#include "kernels.h"

#include <spvgen/compute.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TOKENS = 96, WIDTH = 256, VOCABULARY = 1000, DECODE_STEPS = 8 };
#define EPSILON 1e-6F
#define TOLERANCE 1e-4

static float input[TOKENS][WIDTH];
static float gain[WIDTH];
static float projection[WIDTH][VOCABULARY];
static float output[TOKENS][VOCABULARY];

typedef struct Model {
    spvgen_device *device;
    const spvgen_shader *matmul; // the variant that suits the device
    spvgen_buffer *input, *gain, *projection, *normed, *logits, *output;
} Model;

static void randomise(float *values, size_t count, float scale) {
    static uint32_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = scale * ((float)(state >> 8) / (1 << 23) - 1);
    }
}

static bool upload(Model *model, spvgen_error *error) {
    spvgen_device *device = model->device;
    randomise(gain, WIDTH, 2);
    for (size_t i = 0; i < TOKENS; i++) {
        randomise(input[i], WIDTH, 3);
    }
    for (size_t i = 0; i < WIDTH; i++) {
        randomise(projection[i], VOCABULARY, 0.2F);
    }
    return (model->input = spvgen_buffer_create(device, sizeof input, input, error)) &&
           (model->gain = spvgen_buffer_create(device, sizeof gain, gain, error)) &&
           (model->projection =
                spvgen_buffer_create(device, sizeof projection, projection, error)) &&
           (model->normed = spvgen_buffer_create(device, sizeof input, NULL, error)) &&
           (model->logits = spvgen_buffer_create(device, sizeof output, NULL, error)) &&
           (model->output = spvgen_buffer_create(device, sizeof output, NULL, error));
}

// The barriers between the three steps follow from which buffers each reads and writes.
static spvgen_batch *record(const Model *model, const char *phase, uint32_t tokens,
                            spvgen_error *error) {
    const kernels_push_rms_norm_float norm = {.rows = tokens, .columns = WIDTH, .epsilon = EPSILON};
    const kernels_push_matmul_float product = {.m = tokens, .n = VOCABULARY, .k = WIDTH};
    const kernels_push_softmax_float rows = {.rows = tokens, .columns = VOCABULARY};
    const spvgen_dispatch steps[] = {
        {.shader = SPVGEN_SHADER(kernels, rms_norm_float),
         SPVGEN_ARGUMENTS({.buffer = model->normed}, {.buffer = model->input},
                          {.buffer = model->gain}),
         SPVGEN_PUSH_CONSTANTS(norm),
         .groups = {tokens}},
        {.shader = model->matmul,
         SPVGEN_ARGUMENTS({.buffer = model->logits}, {.buffer = model->normed},
                          {.buffer = model->projection}),
         SPVGEN_PUSH_CONSTANTS(product),
         .extent = {VOCABULARY, tokens}},
        {.shader = SPVGEN_SHADER(kernels, softmax_float),
         SPVGEN_ARGUMENTS({.buffer = model->output}, {.buffer = model->logits}),
         SPVGEN_PUSH_CONSTANTS(rows),
         .groups = {tokens}},
    };
    spvgen_batch *batch = spvgen_batch_create(model->device, error);
    bool recorded = batch != NULL && spvgen_profile_phase(model->device, phase, error);
    for (size_t i = 0; recorded && i < sizeof steps / sizeof *steps; i++) {
        recorded = spvgen_batch_dispatch(batch, &steps[i], error);
    }
    return recorded ? batch : NULL;
}

// The largest relative difference from the same computation in double precision, or NaN.
static double difference(const float *token, const float *probabilities, double worst) {
    double squares = 0;
    for (size_t i = 0; i < WIDTH; i++) {
        squares += (double)token[i] * token[i];
    }
    const double scale = 1 / sqrt(squares / WIDTH + EPSILON);
    double weights[VOCABULARY];
    double total = 0;
    for (size_t word = 0; word < VOCABULARY; word++) {
        double logit = 0;
        for (size_t i = 0; i < WIDTH; i++) {
            logit += token[i] * scale * gain[i] * projection[i][word];
        }
        weights[word] = exp(logit);
        total += weights[word];
    }
    for (size_t word = 0; word < VOCABULARY; word++) {
        double relative = fabs(probabilities[word] * total / weights[word] - 1);
        worst = relative > worst || isnan(relative) ? relative : worst;
    }
    return worst;
}

static bool run_model(const Model *model, double *worst, spvgen_error *error) {
    spvgen_batch *prefill = record(model, "prefill", TOKENS, error);
    spvgen_batch *decode = prefill != NULL ? record(model, "decode", 1, error) : NULL;
    // Some drivers compile a shader when it first runs, so that run is not reported.
    if (decode == NULL || !spvgen_batch_run(decode, error)) {
        return false;
    }
    spvgen_profile_clear(model->device);

    if (!spvgen_batch_run(prefill, error) ||
        !spvgen_buffer_read(model->output, 0, output, sizeof output, error)) {
        return false;
    }
    for (size_t token = 0; token < TOKENS; token++) {
        *worst = difference(input[token], output[token], *worst);
    }
    // One recording serves every step: only the input changes.
    for (size_t step = 1; step <= DECODE_STEPS; step++) {
        if (!spvgen_buffer_write(model->input, 0, input[step], sizeof input[0], error) ||
            !spvgen_batch_run(decode, error) ||
            !spvgen_buffer_read(model->output, 0, output[0], sizeof output[0], error)) {
            return false;
        }
        *worst = difference(input[step], output[0], *worst);
    }
    return true;
}

typedef struct Options {
    const char *trace;
    const char *keep_list;
} Options;

static bool demonstrate(Model *model, Options options, double *worst, spvgen_error *error) {
    spvgen_device *device = model->device;
    const spvgen_device_info *info = spvgen_device_get_info(device);
    printf("Device: %s, Vulkan %u.%u\n\n", info->name, info->vulkan_major, info->vulkan_minor);
    bool timed = spvgen_profile_start(device, error);
    if (!timed) {
        printf("No GPU times: %s\n\n", error->message);
    }
    model->matmul = spvgen_select_operator(device, &kernels, "matmul_float", error);
    if (model->matmul == NULL || !upload(model, error) || !run_model(model, worst, error)) {
        return false;
    }
    if (timed) {
        const char *table = spvgen_profile_table(device, error);
        if (table == NULL) {
            return false;
        }
        printf("%s\n", table);
    }
    return (options.trace == NULL || spvgen_profile_write_trace(device, options.trace, error)) &&
           (options.keep_list == NULL || spvgen_write_keep_list(device, options.keep_list, error));
}

int main(int argc, char **argv) {
    Options options = {0};
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 < argc && strcmp(argv[i], "--trace") == 0) {
            options.trace = argv[i + 1];
        } else if (i + 1 < argc && strcmp(argv[i], "--keep-list") == 0) {
            options.keep_list = argv[i + 1];
        } else {
            fprintf(stderr, "usage: spvgen_demo [--trace FILE] [--keep-list FILE]\n");
            return 2;
        }
    }
    spvgen_error error;
    Model model = {.device =
                       spvgen_device_create(&(spvgen_device_desc){.registry = &kernels}, &error)};
    double worst = 0;
    bool ran = model.device != NULL && demonstrate(&model, options, &worst, &error);
    spvgen_device_destroy(model.device);
    if (!ran) {
        fprintf(stderr, "error: %s\n", error.message);
        return 1;
    }
    bool right = worst < TOLERANCE;
    printf("The results %s the CPU's: the largest relative difference is %.1e.\n",
           right ? "match" : "DIFFER FROM", worst);
    return right ? 0 : 1;
}
