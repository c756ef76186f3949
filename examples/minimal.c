#include "kernels.h"
#include <spvgen/compute.h>
#include <stdio.h>

int main(void) {
    const float a[] = {1, 2, 3}, b[] = {10, 20, 30};
    const uint32_t count = 3;
    float sum[3];

    spvgen_error error;
    spvgen_device *gpu = spvgen_device_create(&(spvgen_device_desc){.registry = &kernels}, &error);
    spvgen_buffer *left = gpu ? spvgen_buffer_create(gpu, sizeof a, a, &error) : NULL;
    spvgen_buffer *right = left ? spvgen_buffer_create(gpu, sizeof b, b, &error) : NULL;
    spvgen_buffer *out = right ? spvgen_buffer_create(gpu, sizeof sum, NULL, &error) : NULL;
    const spvgen_dispatch add = {
        .shader = SPVGEN_SHADER(kernels, add_float),
        SPVGEN_ARGUMENTS({.buffer = out}, {.buffer = left}, {.buffer = right}),
        SPVGEN_PUSH_CONSTANTS(count),
        .extent = {count},
    };
    bool done =
        out && spvgen_run(gpu, &add, &error) && spvgen_buffer_read(out, 0, sum, sizeof sum, &error);
    if (done) {
        printf("%g %g %g\n", sum[0], sum[1], sum[2]);
    } else {
        fprintf(stderr, "error: %s\n", error.message);
    }
    spvgen_device_destroy(gpu); // and its buffers
    return done ? 0 : 1;
}
