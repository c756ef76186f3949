// Times the quantised linear kernels of templates/ with their weights out of the GPU's cache, and
// prints a row of tab-separated microseconds for each case, as kernels.c does.
//
// Each dispatch reads the next of several copies of the weights, as the layers of a model do.
#include "kernels.h"
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>

#define USAGE "usage: spvgen_bench_linear SHADER,M,N,K[,WORKGROUP_SIZE]...\n"

// versus_pytorch.py has the same numbers.
enum { GROUP_SIZE = 128, ROTATED_BYTES = 512 << 20, CALLS = 1000, ROUNDS = 5 };
#define WARM_UP_SECONDS 0.2

typedef struct Case {
    spvgen_device *device;
    const spvgen_shader *shader;
    const spvgen_shader *quantize; // for a kernel with 8-bit activations, or NULL
    kernels_push_linear_int4_half size;
    uint32_t workgroup_size;            // 0 for the shader's own
    uint64_t weight_bytes, scale_bytes; // of one copy
    uint64_t copies;
    spvgen_buffer *y, *x, *x_levels, *x_scales, *weights, *scales;
} Case;

static uint32_t ceil_div(uint32_t a, uint32_t b) {
    return (a + b - 1) / b;
}

static void record_call(const Case *test, spvgen_batch *batch, uint64_t copy) {
    const spvgen_argument weights = {
        .buffer = test->weights, .offset = copy * test->weight_bytes, .size = test->weight_bytes};
    const spvgen_argument scales = {
        .buffer = test->scales, .offset = copy * test->scale_bytes, .size = test->scale_bytes};
    const spvgen_argument plain[] = {{.buffer = test->y}, {.buffer = test->x}, weights, scales};
    const spvgen_argument quantised[] = {{.buffer = test->y},
                                         {.buffer = test->x_levels},
                                         {.buffer = test->x_scales},
                                         weights,
                                         scales};
    spvgen_dispatch dispatch = {.shader = test->shader,
                                .arguments = test->quantize ? quantised : plain,
                                .argument_count = test->quantize ? 5 : 4,
                                SPVGEN_PUSH_CONSTANTS(test->size),
                                .workgroup_size = {test->workgroup_size}};
    if (strstr(test->shader->name, "cooperative") != NULL) {
        dispatch.extent[0] = test->size.n;
        dispatch.extent[1] = test->size.m;
    } else {
        dispatch.groups[0] = ceil_div(test->size.n, 4);
        dispatch.groups[1] = ceil_div(test->size.m, strstr(test->shader->name, "rows") ? 4 : 1);
    }
    if (test->quantize != NULL) {
        const uint32_t count = test->size.m * test->size.k;
        const spvgen_dispatch first = {test->quantize,
                                       SPVGEN_ARGUMENTS({.buffer = test->x_levels},
                                                        {.buffer = test->x_scales},
                                                        {.buffer = test->x}),
                                       SPVGEN_PUSH_CONSTANTS(count), .extent = {count}};
        MUST(spvgen_batch_dispatch(batch, &first, &error));
    }
    MUST(spvgen_batch_dispatch(batch, &dispatch, &error));
}

// All calls write y, so the backend puts a barrier between them and none overlaps the next.
static spvgen_batch *record(const Case *test) {
    spvgen_batch *batch = spvgen_batch_create(test->device, &error);
    MUST(batch);
    for (uint64_t i = 0; i < CALLS; i++) {
        record_call(test, batch, i % test->copies);
    }
    return batch;
}

static void time_case(const Case *test, const char *text) {
    double in_a_row = median_run(record(test), ROUNDS, WARM_UP_SECONDS) / CALLS;
    MUST(spvgen_profile_start(test->device, &error));
    (void)median_run(record(test), 1, 0);
    spvgen_profile_stop(test->device);
    double each = median_call(test->device, test->quantize ? 2 : 1);
    printf("%s\t%.2f\t%.2f\n", text, each * 1e6, in_a_row * 1e6);
    (void)fflush(stdout);
}

static void parse_case(Case *test, const char *text, char name[128]) {
    size_t length = strcspn(text, ",");
    (void)snprintf(name, 128, "%.*s", (int)length, text);
    uint32_t sizes[4] = {0};
    read_numbers(text + length, sizes, 4);
    test->workgroup_size = sizes[3];
    if (sizes[0] == 0 || sizes[1] == 0 || sizes[1] % 256 != 0 || sizes[2] == 0 ||
        sizes[2] % GROUP_SIZE != 0) {
        give_up("a case is SHADER,M,N,K, with N a multiple of 256 and K of 128");
    }
    test->size = (kernels_push_linear_int4_half){sizes[0], sizes[1], sizes[2], GROUP_SIZE};
    test->weight_bytes = (uint64_t)sizes[1] * sizes[2] / (strstr(name, "int4") ? 2 : 1);
    test->scale_bytes = (uint64_t)sizes[1] * sizes[2] / GROUP_SIZE * 2;
    test->copies = ROTATED_BYTES / test->weight_bytes + 1;
    if (test->copies < 2) {
        give_up("the weights may take at most 512 MiB");
    }
}

// `test` comes with the device and the buffers that all cases share.
static void run_case(Case test, const char *text) {
    spvgen_device *device = test.device;
    char name[128];
    parse_case(&test, text, name);
    test.shader = spvgen_select(device, &kernels, (const char *[]){name}, 1, &error);
    if (test.shader == NULL) {
        fprintf(stderr, "skipped: %s\n", error.message);
        return;
    }
    test.quantize = strstr(name, "_a8") ? spvgen_find(&kernels, "quantize_half") : NULL;
    const uint64_t x_count = (uint64_t)test.size.m * test.size.k;
    test.y = random_buffer(device, (uint64_t)test.size.m * test.size.n * 2, RANDOM_HALVES);
    test.x = random_buffer(device, x_count * 2, RANDOM_HALVES);
    test.x_levels = random_buffer(device, x_count, RANDOM_BITS);
    test.x_scales = random_buffer(device, x_count / 32 * 4, RANDOM_FLOATS);
    time_case(&test, text);
    spvgen_buffer *all[] = {test.y, test.x, test.x_levels, test.x_scales};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        spvgen_buffer_destroy(all[i]);
    }
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs(USAGE, stderr);
        return 2;
    }
    spvgen_device *device = NULL;
    MUST(device = spvgen_device_create(&(spvgen_device_desc){.registry = &kernels}, &error));
    const spvgen_device_info *info = spvgen_device_get_info(device);
    printf("# %s, %s\n", info->name, info->driver);
    const uint64_t most = (uint64_t)2 * ROTATED_BYTES;
    const Case shared = {.device = device,
                         .weights = random_buffer(device, most, RANDOM_BITS),
                         .scales = random_buffer(device, most / GROUP_SIZE * 4, RANDOM_HALVES)};
    for (int i = 1; i < argc; i++) {
        run_case(shared, argv[i]);
    }
    spvgen_device_destroy(device);
    return 0;
}
