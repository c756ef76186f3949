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

// Between -2 and 2, and not near zero: real data costs more power than zeros do.
static spvgen_buffer *random_buffer(const Bench *bench, bool halves) {
    static uint64_t state = 1;
    size_t count = (size_t)bench->size * bench->size;
    uint32_t *words = allocate(count, sizeof *words);
    for (size_t i = 0; i < count; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        uint32_t bits = (uint32_t)(state >> 32);
        words[i] = halves ? (bits & 0x8FFF8FFF) | 0x30003000 : (bits & 0x81FFFFFF) | 0x3E000000;
    }
    spvgen_buffer *buffer = spvgen_buffer_create(bench->device, count * 4, words, &error);
    MUST(buffer);
    free(words);
    return buffer;
}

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

// Destroys the batch.
static double median_run(spvgen_batch *batch, size_t rounds, double warm_up) {
    double times[ROUNDS];
    double warm = wall_seconds() + warm_up;
    do {
        MUST(spvgen_batch_run(batch, &error));
    } while (wall_seconds() < warm);
    for (size_t i = 0; i < rounds; i++) {
        double start = wall_seconds();
        MUST(spvgen_batch_run(batch, &error));
        times[i] = wall_seconds() - start;
    }
    spvgen_batch_destroy(batch);
    return median(times, rounds);
}

static double median_event(spvgen_device *device) {
    size_t count = 0;
    const spvgen_profile_event *events = spvgen_profile_events(device, &count);
    double *times = allocate(count, sizeof *times);
    for (size_t i = 0; i < count; i++) {
        times[i] = events[i].duration_ns * 1e-9;
    }
    double middle = median(times, count);
    free(times);
    spvgen_profile_clear(device);
    return middle;
}

static void time_case(const Bench *bench, const char *text) {
    char name[128];
    size_t length = strcspn(text, ",");
    (void)snprintf(name, sizeof name, "%.*s", (int)length, text);
    uint32_t settings[3] = {0};
    const char *at = text + length;
    for (size_t i = 0; i < 3 && *at == ','; i++) {
        char *end = NULL;
        settings[i] = (uint32_t)strtoul(at + 1, &end, 10);
        at = end;
    }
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
    printf("%s\t%.1f\t%.1f\n", text, median_event(bench->device) * 1e6, in_a_row * 1e6);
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
    bench.output = random_buffer(&bench, false);
    for (size_t i = 0; i < 2; i++) {
        bench.floats[i] = random_buffer(&bench, false);
        bench.halves[i] = random_buffer(&bench, true);
    }
    for (int i = 2; i < argc; i++) {
        time_case(&bench, argv[i]);
    }
    spvgen_device_destroy(bench.device);
    return 0;
}
