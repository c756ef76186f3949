// Times kernels of templates/ on SIZE x SIZE random values, and prints a row of tab-separated
// microseconds for each case: the median GPU time of a dispatch, and the wall-clock time for each
// of many in a row. versus_pytorch.py reads it.
#include "kernels.h"
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>

#define USAGE                                                           \
    "usage: spvgen_bench_kernels SIZE CASE...\n"                        \
    "A case is 'copy' or SHADER[,WORKGROUP_SIZE[,CONSTANT[,GROUPS]]]; " \
    "0 keeps a default, and CONSTANT has id 3.\n"

enum { ROUNDS = 5, MOST_REPEATS = 200 };
#define ROUND_SECONDS 0.05
#define WARM_UP_SECONDS 1.0 // a GPU lowers its clocks while it waits for a pipeline to compile

typedef struct Bench {
    spvgen_device *device;
    uint32_t size;
    spvgen_buffer *output, *floats[2], *halves[2];
} Bench;

static void record_kernel(const Bench *bench, spvgen_batch *batch, const spvgen_shader *shader,
                          const uint32_t settings[3]) {
    const spvgen_info info = spvgen_shader_info(shader);
    const uint32_t size = bench->size;
    bool halves = spvgen_shader_binding(shader, 0).scalar == SPVGEN_SCALAR_FLOAT16;
    spvgen_buffer *const *inputs = halves ? bench->halves : bench->floats;
    const spvgen_argument arguments[] = {
        {.buffer = bench->output}, {.buffer = inputs[0]}, {.buffer = inputs[1]}};
    uint32_t sizes[3] = {size, size, size};
    spvgen_dispatch dispatch = {.shader = shader,
                                .arguments = arguments,
                                .argument_count = info.binding_count < 3 ? info.binding_count : 3,
                                .push_constants = sizes,
                                .push_constants_size = info.push_constant_size,
                                .constants = &(spvgen_constant_value){3, settings[1]},
                                .constant_count = settings[1] != 0,
                                .workgroup_size = {settings[0]}};
    // The first push constant tells the kinds of kernel apart.
    const char *kind =
        info.push_constant_count > 0 ? spvgen_shader_push_constant(shader, 0).name : NULL;
    kind = kind != NULL ? kind : "";
    if (strcmp(kind, "count") == 0) {
        sizes[0] = size * size;
        dispatch.groups[0] = settings[2];
        dispatch.extent[0] = settings[2] == 0 ? sizes[0] : 0;
    } else if (strcmp(kind, "rows") == 0) {
        memcpy(&sizes[2], &(float){1e-6F}, sizeof(float));
        dispatch.groups[0] = settings[2] != 0 ? settings[2] : size;
    } else if (strcmp(kind, "m") == 0 && info.binding_count == 3) {
        dispatch.extent[0] = size;
        dispatch.extent[1] = size;
    } else {
        give_up("only elementwise, row and matmul kernels on buffers can be timed");
    }
    MUST(spvgen_batch_dispatch(batch, &dispatch, &error));
}

static spvgen_batch *record(const Bench *bench, const spvgen_shader *shader,
                            const uint32_t settings[3], size_t repeats) {
    spvgen_batch *batch = spvgen_batch_create(bench->device, &error);
    MUST(batch);
    for (size_t i = 0; i < repeats; i++) {
        if (shader != NULL) {
            record_kernel(bench, batch, shader, settings);
        } else {
            MUST(spvgen_batch_copy(batch, bench->output, 0, bench->floats[0], 0,
                                   (uint64_t)bench->size * bench->size * 4, &error));
        }
    }
    return batch;
}

static void time_case(const Bench *bench, const char *text) {
    char name[128];
    size_t length = strcspn(text, ",");
    (void)snprintf(name, sizeof name, "%.*s", (int)length, text);
    uint32_t settings[3] = {0};
    read_numbers(text + length, settings, 3);
    const spvgen_shader *shader = NULL;
    if (strcmp(name, "copy") != 0) {
        shader = spvgen_select(bench->device, &kernels, (const char *[]){name}, 1, &error);
        if (shader == NULL) {
            fprintf(stderr, "skipped: %s\n", error.message);
            return;
        }
    }
    double fitting =
        ROUND_SECONDS / median_run(record(bench, shader, settings, 1), 1, WARM_UP_SECONDS);
    size_t repeats = fitting < MOST_REPEATS ? (size_t)fitting + 1 : MOST_REPEATS;
    double in_a_row =
        median_run(record(bench, shader, settings, repeats), ROUNDS, 0) / (double)repeats;
    MUST(spvgen_profile_start(bench->device, &error));
    (void)median_run(record(bench, shader, settings, repeats), 1, 0);
    spvgen_profile_stop(bench->device);
    printf("%s\t%.1f\t%.1f\n", text, median_call(bench->device, 1) * 1e6, in_a_row * 1e6);
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    Bench bench = {.size = argc > 2 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0};
    if (bench.size == 0 || bench.size > 32768) {
        fputs(USAGE, stderr);
        return 2;
    }
    MUST(bench.device = spvgen_device_create(&(spvgen_device_desc){.registry = &kernels}, &error));
    const spvgen_device_info *info = spvgen_device_get_info(bench.device);
    printf("# %s, %s\n", info->name, info->driver);
    const uint64_t bytes = (uint64_t)bench.size * bench.size * 4;
    bench.output = random_buffer(bench.device, bytes, RANDOM_FLOATS);
    for (size_t i = 0; i < 2; i++) {
        bench.floats[i] = random_buffer(bench.device, bytes, RANDOM_FLOATS);
        bench.halves[i] = random_buffer(bench.device, bytes, RANDOM_HALVES);
    }
    for (int i = 2; i < argc; i++) {
        time_case(&bench, argv[i]);
    }
    spvgen_device_destroy(bench.device);
    return 0;
}
