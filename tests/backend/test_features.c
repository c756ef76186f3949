// Shaders run with whatever features their reflection names. Debian's lavapipe lacks some of these,
// which `./dev full current-driver` covers.
#include "accumulate.h"

#include <string.h>

// Skips the test unless the shader runs, first on a device for the registry and then on one for
// all.
static void open_for(const char *name, int round) {
    reopen((Disguise){0}, round == 0 ? &probes : NULL);
    if (!spvgen_supports(device, spvgen_find_declared(&probes, name), &error)) {
        assert_non_null(strstr(error.message, " lack"));
        print_message("skipped: %s\n", error.message);
        skip();
    }
}

static void run_on(const spvgen_shader *shader, spvgen_buffer *y) {
    OK(spvgen_run(device,
                  &(spvgen_dispatch){shader, SPVGEN_ARGUMENTS({.buffer = y}), .groups = {1}},
                  &error));
}

static void scalar_block_layout(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        open_for("scalar_layout", round);
        spvgen_buffer *y = new_buffer((const uint32_t[]){1, 2, 3, 10, 20, 30}, 24);
        run_on(PROBE(scalar_layout), y);
        assert_true(read_word(y, 3) == 11 && read_word(y, 5) == 33);
    }
}

static void float_atomics(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        open_for("float_atomics", round);
        spvgen_buffer *y = new_word(0);
        run_on(PROBE(float_atomics), y);
        assert_int_equal(read_word(y, 0), 0x40800000); // 4.0
    }
}

static void a_cooperative_product(void **state) {
    (void)state;
    reopen((Disguise){0}, &probes);
    spvgen_buffer *y = new_buffer(NULL, sizeof(float[32][32]));
    bool any_ran = false;
    for (uint32_t side = 4; side <= 32; side *= 2) {
        const spvgen_dispatch product = {
            spvgen_find_declared(&probes, "cooperative_mixed"), SPVGEN_ARGUMENTS({.buffer = y}),
            SPVGEN_CONSTANTS({1, side}),
            .workgroup_size = {spvgen_device_get_info(device)->subgroup_size}, .groups = {1}};
        if (spvgen_run(device, &product, &error)) {
            float last = 0;
            OK(spvgen_buffer_read(y, sizeof last * (side * side - 1), &last, sizeof last, &error));
            assert_true(last == (float)(2 * 3 * side + 1));
            any_ran = true;
        } else {
            assert_int_equal(error.code, SPVGEN_ERROR_UNSUPPORTED);
        }
    }
    if (!any_ran) {
        print_message("skipped: the compiler or the device lacks cooperative matrices\n");
        skip();
    }
}

// to = to * 10 + from
static void follow(spvgen_batch *batch, spvgen_buffer *to, uint64_t offset, spvgen_buffer *from) {
    const uint64_t addresses[] = {spvgen_buffer_address(to, &error) + offset,
                                  spvgen_buffer_address(from, &error)};
    OK(addresses[1] != 0);
    const spvgen_dispatch dispatch = {PROBE(follow_address), SPVGEN_PUSH_CONSTANTS(addresses),
                                      .groups = {1}};
    OK(spvgen_batch_dispatch(batch, &dispatch, &error));
}

static void addresses_keep_order_and_lifetimes(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        open_for("follow_address", round);
        spvgen_buffer *y = new_buffer((const uint32_t[]){1, 7}, 8);
        spvgen_buffer *x = new_buffer(NULL, 5 << 20); // in memory of its own
        spvgen_batch *batch = new_batch();
        const uint64_t barriers = spvgen_device_get_stats(device).barriers;
        OK(spvgen_batch_fill(batch, x, 0, 4, 2, &error));
        follow(batch, y, 0, x);
        follow(batch, y, 4, y);
        OK(accumulate(batch, y, 1, y, &error));
        assert_int_equal(spvgen_device_get_stats(device).barriers - barriers, 3);
        OK(spvgen_batch_run(batch, &error) && spvgen_batch_reset(batch, &error));
        assert_true(read_word(y, 0) == 24 && read_word(y, 1) == 82);

        // The batch is told of neither buffer, yet keeps one alive and is waited for by the other.
        const uint64_t allocated = spvgen_device_get_stats(device).memory_allocated;
        follow(batch, y, 0, x);
        spvgen_buffer_destroy(x);
        assert_int_equal(spvgen_device_get_stats(device).memory_allocated, allocated);
        OK(spvgen_batch_submit(batch, &error));
        assert_int_equal(read_word(y, 0), 242);
        bool finished = false;
        disguise.is_busy = true;
        OK(spvgen_batch_poll(batch, &finished, &error) && finished);

        spvgen_buffer *later = new_buffer(NULL, 5 << 20);
        OK(spvgen_buffer_address(later, &error));
        spvgen_buffer_destroy(later);
        assert_int_equal(spvgen_device_get_stats(device).memory_allocated, allocated);

        // Once an address may be in a buffer, a replay may follow it.
        later = new_buffer(NULL, 5 << 20);
        const uint64_t address = spvgen_buffer_address(later, &error);
        OK(spvgen_buffer_write(y, 0, &address, sizeof address, &error));
        spvgen_buffer_destroy(later);
        assert_int_equal(spvgen_device_get_stats(device).memory_allocated, allocated + (5 << 20));
        OK(spvgen_buffer_map(y, 0, 0, SPVGEN_ACCESS_WRITE, &error));
        REFUSED(spvgen_batch_submit(batch, &error), INVALID, "uses a buffer that is mapped");
        spvgen_batch_destroy(batch);
        assert_int_equal(spvgen_device_get_stats(device).memory_allocated, allocated - (5 << 20));
    }
}

static void an_address_needs_its_feature(void **state) {
    (void)state;
    reopen((Disguise){0}, &(spvgen_registry){PROBE(accumulate), 1});
    REFUSED(spvgen_buffer_address(new_word(0), &error), UNSUPPORTED, "bufferDeviceAddress");
    REFUSED(spvgen_supports(device, PROBE(follow_address), &error), UNSUPPORTED,
            "bufferDeviceAddress");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OWN(scalar_block_layout),          OWN(float_atomics),
        OWN(a_cooperative_product),        OWN(addresses_keep_order_and_lifetimes),
        OWN(an_address_needs_its_feature),
    };
    return RUN_GROUP("features", tests, NULL);
}
