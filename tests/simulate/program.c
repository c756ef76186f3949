// A program for `spvgen simulate` to run, with a fault of the kind that its argument names.
#include "harness.h"
#include "simulated.h"

#include <stdio.h>
#include <string.h>

// Prints y[0], which is x[shift] plus the subgroup size. x has room for eight words.
static bool gather(spvgen_buffer *y, spvgen_buffer *x, uint32_t shift) {
    const spvgen_dispatch dispatch = {SPVGEN_SHADER(simulated, gather),
                                      SPVGEN_ARGUMENTS({.buffer = y}, {.buffer = x}),
                                      SPVGEN_PUSH_CONSTANTS(shift), .groups = {1}};
    for (int i = 0; i < 2; i++) {
        if (!spvgen_run(device, &dispatch, &error)) {
            return false;
        }
    }
    return printf("%u\n", read_word(y, 0)) > 0;
}

static bool follow_a_dangling_address(void) {
    spvgen_buffer *gone = new_buffer(NULL, 4);
    const uint64_t address = spvgen_buffer_address(gone, &error);
    spvgen_buffer_destroy(gone);
    (void)spvgen_buffer_address(new_buffer(NULL, 4), &error);
    const spvgen_dispatch dispatch = {SPVGEN_SHADER(simulated, follow),
                                      SPVGEN_PUSH_CONSTANTS(address), .groups = {1}};
    return spvgen_run(device, &dispatch, &error);
}

static bool run(const char *fault) {
    static const uint32_t words[8] = {100, 200, 300, 400};
    if (strcmp(fault, "dangling") == 0) {
        return follow_a_dangling_address();
    }
    spvgen_buffer *y = new_buffer(NULL, sizeof(uint32_t[4]));
    if (strcmp(fault, "overrun") == 0) {
        return gather(y, new_buffer(words, sizeof words), 5);
    }
    if (strcmp(fault, "aliased") == 0) {
        y = new_buffer(words, sizeof words);
        return gather(y, y, 1);
    }
    // Only half is written: through the staging buffer, or else straight through a mapping.
    spvgen_buffer *x = strstr(fault, "mapped") != NULL
                           ? spvgen_buffer_create_on_host(device, sizeof words, NULL, &error)
                           : new_buffer(NULL, sizeof words);
    return spvgen_buffer_write(x, 0, words, sizeof words / 2, &error) &&
           gather(y, x, strstr(fault, "unwritten") != NULL ? 1 : 0);
}

int main(int argc, char **argv) {
    device = spvgen_device_create(&(spvgen_device_desc){.registry = &simulated}, &error);
    const bool ran = device != NULL && run(argc > 1 ? argv[1] : "");
    if (!ran) {
        (void)fprintf(stderr, "%s\n", error.message);
    }
    spvgen_device_destroy(device);
    return ran ? 0 : 3;
}
