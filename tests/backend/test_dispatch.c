// Memory, bindings, constants and batches: mapped, staged, and without push descriptors.
#include "accumulate.h"
#include "disguise.h"

#include <string.h>

static uint64_t barriers(void) {
    return spvgen_device_get_stats(device).barriers;
}

static bool staging_forced;

static unsigned char *random_bytes(size_t size) {
    unsigned char *bytes = test_malloc(size + 4);
    for (size_t i = 0; i < size; i += 4) {
        memcpy(bytes + i, &(uint32_t){random_word()}, 4);
    }
    return bytes;
}

static void buffers_keep_their_bytes(void **state) {
    (void)state;
    const size_t size = (16 << 20) + 4099; // more than the staging buffer
    unsigned char *data = random_bytes(size);
    unsigned char *back = test_calloc(size, 1);
    uint64_t staged = spvgen_device_get_stats(device).bytes_staged;
    spvgen_buffer *buffer = new_buffer(data, size);
    OK(spvgen_buffer_write(buffer, 1001, memset(data + 1001, 7, 3), 3, &error));
    OK(spvgen_buffer_read(buffer, 5, back, size - 5, &error));
    assert_true(memcmp(back, data + 5, size - 5) == 0);
    bool maps = !staging_forced && spvgen_device_get_info(device)->type != SPVGEN_DEVICE_DISCRETE;
    assert_int_equal(spvgen_device_get_stats(device).bytes_staged - staged,
                     maps ? 0 : 2 * size - 2);
    spvgen_buffer_destroy(buffer);
    test_free(data);
    test_free(back);
}

static void small_buffers_share_memory_without_overlap(void **state) {
    (void)state;
    enum { COUNT = 60, MOST_WORDS = 5000 };
    static uint32_t words[MOST_WORDS];
    spvgen_buffer *buffers[COUNT] = {0};
    size_t lengths[COUNT] = {0};
    spvgen_buffer_destroy(new_word(0)); // the staging buffer stays
    uint64_t before = spvgen_device_get_stats(device).memory_allocated;
    for (uint32_t step = 0; step < 3 * COUNT; step++) {
        uint32_t i = step < COUNT ? step : random_word() % COUNT;
        spvgen_buffer_destroy(buffers[i]);
        lengths[i] = 1 + random_word() % MOST_WORDS;
        for (size_t j = 0; j < lengths[i]; j++) {
            words[j] = i;
        }
        buffers[i] = new_buffer(words, lengths[i] * 4);
    }
    assert_true(spvgen_device_get_stats(device).memory_allocated - before <= 16 << 20);
    for (uint32_t i = 0; i < COUNT; i++) {
        OK(spvgen_buffer_read(buffers[i], 0, words, lengths[i] * 4, &error));
        for (size_t j = 0; j < lengths[i]; j++) {
            assert_int_equal(words[j], i);
        }
        spvgen_buffer_destroy(buffers[i]);
    }
    assert_int_equal(spvgen_device_get_stats(device).memory_allocated, before);
}

static void check_image_round_trip(spvgen_image_desc desc, size_t texel_size) {
    size_t size = texel_size * desc.width * desc.height * (desc.depth > 0 ? desc.depth : 1);
    unsigned char *data = random_bytes(size);
    unsigned char *back = test_calloc(size, 1);
    spvgen_image *image = new_image(desc);
    OK(spvgen_image_write(image, data, size, &error));
    OK(spvgen_image_read(image, back, size, &error));
    assert_true(memcmp(back, data, size) == 0);
    spvgen_image_destroy(image);
    test_free(data);
    test_free(back);
}

static void images_keep_their_bytes(void **state) {
    (void)state;
    static const size_t texel_sizes[] = {16, 8, 16, 8, 4, 16, 8, 4, 4, 4, 4, 4};
    for (spvgen_image_format format = 0; format <= SPVGEN_R32UI; format++) {
        check_image_round_trip((spvgen_image_desc){format, 5, 3, format % 3}, texel_sizes[format]);
    }
    if (staging_forced) { // in pieces of rows, and of slices
        check_image_round_trip((spvgen_image_desc){SPVGEN_RGBA32UI, 1100, 1000, 2}, 16);
        check_image_round_trip((spvgen_image_desc){SPVGEN_RGBA32UI, 100, 101, 110}, 16);
    }
}

static float sample(const spvgen_shader *shader, spvgen_image *image, spvgen_sampler *how,
                    float u) {
    spvgen_buffer *y = new_word(0);
    spvgen_dispatch dispatch = {shader,
                                SPVGEN_ARGUMENTS({.buffer = y}, {.image = image, .sampler = how}),
                                SPVGEN_PUSH_CONSTANTS(u), .groups = {1}};
    const spvgen_argument separately[] = {{.buffer = y}, {.image = image}, {.sampler = how}};
    if (shader == PROBE(sample_separately)) {
        dispatch.arguments = separately;
        dispatch.argument_count = 3;
    }
    OK(spvgen_run(device, &dispatch, &error));
    float value = 0;
    OK(spvgen_buffer_read(y, 0, &value, sizeof value, &error));
    spvgen_buffer_destroy(y);
    return value;
}

static spvgen_sampler *sampler(bool linear, spvgen_address_mode mode) {
    spvgen_sampler *found =
        spvgen_sampler_get(device, &(spvgen_sampler_desc){linear, mode}, &error);
    OK(found);
    return found;
}

static void samplers_filter_and_wrap(void **state) {
    (void)state;
    spvgen_image *image = new_image((spvgen_image_desc){SPVGEN_R32F, 2, 1, 0});
    OK(spvgen_image_write(image, (const float[]){10, 20}, 8, &error));
    const spvgen_shader *shaders[] = {PROBE(sample_image), PROBE(sample_separately)};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        const spvgen_shader *shader = shaders[i];
        assert_float_equal(sample(shader, image, NULL, 0.45F), 10, 0);
        assert_float_equal(sample(shader, image, NULL, 1.8F), 20, 0);
        assert_float_equal(sample(shader, image, sampler(true, SPVGEN_CLAMP_TO_EDGE), 0.5F), 15,
                           0.1F);
        assert_float_equal(sample(shader, image, sampler(false, SPVGEN_CLAMP_TO_ZERO), 1.8F), 0, 0);
        assert_float_equal(sample(shader, image, sampler(false, SPVGEN_REPEAT), 1.2F), 10, 0);
        assert_float_equal(sample(shader, image, sampler(false, SPVGEN_MIRRORED_REPEAT), 1.8F), 10,
                           0);
    }
    spvgen_image *integers = new_image((spvgen_image_desc){SPVGEN_R32I, 1, 1, 0});
    OK(spvgen_image_write(integers, &(int32_t){-4}, 4, &error));
    spvgen_sampler *bordered = sampler(false, SPVGEN_CLAMP_TO_ZERO);
    assert_float_equal(sample(PROBE(sample_integers), integers, bordered, 0.5F), -4, 0);
    assert_float_equal(sample(PROBE(sample_integers), integers, bordered, 2), 0, 0);
}

static void uniforms_offsets_and_gaps_in_the_bindings(void **state) {
    (void)state;
    uint64_t offset = spvgen_device_get_info(device)->offset_alignment;
    spvgen_buffer *sizes = new_buffer(NULL, offset + 20);
    spvgen_buffer *y = new_buffer(NULL, offset + 4);
    OK(spvgen_buffer_write(sizes, offset, (const uint32_t[]){1, 2, 3, 40, 2}, 20, &error));
    const spvgen_dispatch dispatch = {
        PROBE(uniforms),
        SPVGEN_ARGUMENTS({y, .offset = offset}, {sizes, .offset = offset, .size = 20}),
        .groups = {1}};
    OK(spvgen_run(device, &dispatch, &error));
    assert_int_equal(read_word(y, offset / 4), 42);
}

static void several_sets_and_arrays_of_descriptors(void **state) {
    (void)state;
    spvgen_buffer *y = new_word(0);
    const spvgen_argument arguments[] = {
        {.buffer = y}, {.buffer = new_word(4)}, {.buffer = new_word(5)}, {.buffer = new_word(6)}};
    OK(spvgen_run(device, &(spvgen_dispatch){PROBE(two_sets), arguments, 4, .groups = {1}},
                  &error));
    assert_int_equal(read_word(y, 0), 456);
    OK(spvgen_run(device, &(spvgen_dispatch){PROBE(nothing), .groups = {1}}, &error));
}

static void expect_constants(spvgen_dispatch dispatch, const uint32_t expected[6]) {
    uint32_t words[6] = {0};
    spvgen_buffer *y = new_buffer(words, sizeof words);
    dispatch.arguments = &(spvgen_argument){.buffer = y};
    dispatch.argument_count = 1;
    OK(spvgen_run(device, &dispatch, &error));
    OK(spvgen_buffer_read(y, 0, words, sizeof words, &error));
    assert_memory_equal(words, expected, sizeof words);
    spvgen_buffer_destroy(y);
}

static void constants_workgroup_sizes_and_extents(void **state) {
    (void)state;
    const uint32_t half = 0x3F000000;
    const uint32_t two = 0x40000000;
    const spvgen_shader *shaders[] = {PROBE(constants), PROBE(constants_1_3)};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        const spvgen_shader *shader = shaders[i];
        expect_constants((spvgen_dispatch){shader, .extent = {13}},
                         (const uint32_t[]){7, half, 0, 3, 1, 2});
        expect_constants((spvgen_dispatch){shader,
                                           SPVGEN_CONSTANTS({9, two}, {3, (uint64_t)-5}, {4, 1}),
                                           .workgroup_size = {5, 4, 1}, .extent = {30, 9}},
                         (const uint32_t[]){(uint32_t)-5, two, 1, 2, 3, 5});
        expect_constants((spvgen_dispatch){shader, SPVGEN_CONSTANTS({0, 4}), .extent = {13}},
                         (const uint32_t[]){7, half, 0, 2, 1, 4});
        expect_constants((spvgen_dispatch){shader, .groups = {0, 5}}, (const uint32_t[6]){0});
    }
}

static void equal_requests_share_a_pipeline(void **state) {
    (void)state;
    const spvgen_shader *shader = PROBE(constants);
    uint64_t before = spvgen_device_get_stats(device).pipelines_created;
    for (uint32_t i = 0; i < 80; i++) {
        const spvgen_dispatch ways[] = {
            {shader, SPVGEN_CONSTANTS({3, 100 + i % 40}), .workgroup_size = {6}},
            {shader, SPVGEN_CONSTANTS({0, 6}, {4, 0}, {3, 100 + i % 40})}};
        OK(spvgen_prepare(device, &ways[0], &error) && spvgen_prepare(device, &ways[1], &error));
    }
    assert_int_equal(spvgen_device_get_stats(device).pipelines_created - before, 40);
}

static void narrow_push_constants_and_wide_specialisation(void **state) {
    (void)state;
    spvgen_buffer *y = new_buffer(NULL, 8);
    const probes_push_short_push push = {.big = 100000, .small = 234};
    spvgen_dispatch dispatch = {PROBE(short_push), SPVGEN_ARGUMENTS({.buffer = y}),
                                SPVGEN_PUSH_CONSTANTS(push), .groups = {1}};
    OK(spvgen_run(device, &dispatch, &error));
    assert_int_equal(read_word(y, 0), 100234);
    dispatch.push_constants_size = 6;
    OK(spvgen_run(device, &dispatch, &error));

    const spvgen_dispatch wide = {PROBE(wide_constant), SPVGEN_ARGUMENTS({.buffer = y}),
                                  SPVGEN_CONSTANTS({0, UINT64_C(0x400921FB54442D18)}),
                                  .groups = {1}};
    OK(spvgen_run(device, &wide, &error));
    assert_int_equal(read_word(y, 0), 0x54442D18);
    assert_int_equal(read_word(y, 1), 0x400921FB);
}

static void a_required_subgroup_size_is_met_or_refused(void **state) {
    (void)state;
    const spvgen_shader *shader = spvgen_select(
        device, &probes, (const char *[]){"subgroup_256", "subgroup_32", "subgroup_8"}, 3, &error);
    OK(shader);
    spvgen_buffer *y = new_buffer(NULL, 256);
    OK(spvgen_run(device,
                  &(spvgen_dispatch){shader, SPVGEN_ARGUMENTS({.buffer = y}), .groups = {1}},
                  &error));
    assert_int_equal(read_word(y, 63), spvgen_shader_info(shader).subgroup_size);
    REFUSED(spvgen_supports(device, PROBE(subgroup_256), &error), UNSUPPORTED,
            "subgroup_256: the device lacks subgroups of size 256");
}

static void barriers_stand_only_between_conflicts(void **state) {
    (void)state;
    spvgen_buffer *a = new_word(1);
    spvgen_buffer *b = new_word(2);
    spvgen_buffer *c = new_word(3);
    spvgen_batch *batch = new_batch();
    uint64_t before = barriers();
    OK(accumulate(batch, b, 10, a, &error));
    OK(accumulate(batch, c, 10, a, &error));
    assert_int_equal(barriers() - before, 0); // both only read a
    OK(accumulate(batch, c, 10, a, &error));
    assert_int_equal(barriers() - before, 1); // writes what was written
    OK(accumulate(batch, a, 10, b, &error));
    assert_int_equal(barriers() - before, 2); // writes what was read
    OK(spvgen_batch_copy(batch, b, 0, c, 0, 4, &error));
    assert_int_equal(barriers() - before, 3);
    OK(accumulate(batch, a, 1000, b, &error));
    assert_int_equal(barriers() - before, 4); // reads what was written
    OK(spvgen_batch_run(batch, &error));
    assert_int_equal(read_word(a, 0), 31311);
}

static void images_get_barriers_too(void **state) {
    (void)state;
    spvgen_image *image = new_image((spvgen_image_desc){SPVGEN_RGBA32F, 1, 1, 0});
    spvgen_buffer *y = new_word(0);
    spvgen_batch *batch = new_batch();
    const float value = 0.25F;
    const spvgen_dispatch paint = {PROBE(paint), SPVGEN_ARGUMENTS({.image = image}),
                                   SPVGEN_PUSH_CONSTANTS(value), .groups = {1}};
    const spvgen_dispatch look = {PROBE(sample_image),
                                  SPVGEN_ARGUMENTS({.buffer = y}, {.image = image}),
                                  SPVGEN_PUSH_CONSTANTS(value), .groups = {1}};
    uint64_t before = barriers();
    OK(spvgen_batch_dispatch(batch, &paint, &error) && spvgen_batch_dispatch(batch, &look, &error));
    assert_int_equal(barriers() - before, 1);
    OK(spvgen_batch_run(batch, &error));
    assert_int_equal(read_word(y, 0), 0x3E800000);
}

// Long enough to fill several descriptor pools, and to be replayed and then recorded afresh.
static void random_batches_equal_running_in_order(void **state) {
    (void)state;
    enum { BUFFERS = 40, STEPS = 600 };
    spvgen_buffer *buffers[BUFFERS];
    uint32_t expected[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++) {
        expected[i] = random_word();
        buffers[i] = new_word(expected[i]);
    }
    spvgen_batch *batch = new_batch();
    for (size_t recording = 0; recording < 2; recording++) {
        uint32_t to[STEPS];
        uint32_t from[STEPS];
        OK(spvgen_batch_reset(batch, &error));
        for (size_t i = 0; i < STEPS; i++) {
            to[i] = random_word() % BUFFERS;
            from[i] = (to[i] + 1 + random_word() % (BUFFERS - 1)) % BUFFERS;
            OK(i % 16 == 0
                   ? spvgen_batch_copy(batch, buffers[to[i]], 0, buffers[from[i]], 0, 4, &error)
                   : accumulate(batch, buffers[to[i]], 3, buffers[from[i]], &error));
        }
        for (size_t run = 0; run < 2 - recording; run++) {
            OK(spvgen_batch_submit(batch, &error));
            for (size_t i = 0; i < STEPS; i++) {
                expected[to[i]] = expected[to[i]] * (i % 16 == 0 ? 0 : 3) + expected[from[i]];
            }
        }
    }
    for (size_t i = 0; i < BUFFERS; i++) {
        assert_int_equal(read_word(buffers[i], 0), expected[i]); // with no wait of our own
    }
}

static void replay_sees_new_input_and_outlives_its_buffers(void **state) {
    (void)state;
    spvgen_buffer *y = new_word(0);
    spvgen_buffer *x = new_word(1);
    spvgen_batch *first = new_batch();
    spvgen_batch *second = new_batch();
    OK(accumulate(first, y, 10, x, &error) && accumulate(second, y, 100, x, &error));
    OK(spvgen_batch_submit(first, &error) && spvgen_batch_submit(second, &error));
    OK(spvgen_buffer_write(x, 0, &(uint32_t){7}, 4, &error));
    spvgen_buffer_destroy(x);
    (void)new_word(9); // would take the same memory
    OK(spvgen_batch_submit(first, &error));
    spvgen_batch_destroy(first);
    assert_int_equal(read_word(y, 0), 1017);
    OK(spvgen_batch_submit(second, &error)); // left running for the device's destructor
    OK(spvgen_batch_run(new_batch(), &error));
}

static void a_forgotten_address_may_hold_another_shader(void **state) {
    (void)state;
    spvgen_shader slot = *PROBE(accumulate);
    spvgen_buffer *y = new_buffer((const uint32_t[6]){5}, 24);
    const spvgen_argument arguments[] = {{.buffer = y}, {.buffer = new_word(2)}};
    const uint32_t factor = 10;
    spvgen_batch *batch = new_batch();
    OK(spvgen_batch_dispatch(
        batch,
        &(spvgen_dispatch){&slot, arguments, 2, SPVGEN_PUSH_CONSTANTS(factor), .groups = {1}},
        &error));
    spvgen_forget(device, &slot);
    slot = *PROBE(constants);
    OK(spvgen_run(device, &(spvgen_dispatch){&slot, arguments, 1, .groups = {1}}, &error));
    spvgen_forget(device, &slot);
    OK(spvgen_batch_run(batch, &error));
    assert_int_equal(read_word(y, 0), 72);
}

// Staging and descriptor sets, where the first group maps memory and pushes descriptors.
static int open_plain_device(void **state) {
    (void)state;
    staging_forced = true;
    device = open_validated((spvgen_device_desc){
        .get_instance_proc_addr = wear((Disguise){.hidden_extension = "VK_KHR_push_descriptor"}),
        .force_staging = true});
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(buffers_keep_their_bytes),
        TEST(small_buffers_share_memory_without_overlap),
        TEST(images_keep_their_bytes),
        TEST(samplers_filter_and_wrap),
        TEST(uniforms_offsets_and_gaps_in_the_bindings),
        TEST(several_sets_and_arrays_of_descriptors),
        TEST(constants_workgroup_sizes_and_extents),
        TEST(equal_requests_share_a_pipeline),
        TEST(narrow_push_constants_and_wide_specialisation),
        TEST(a_required_subgroup_size_is_met_or_refused),
        TEST(barriers_stand_only_between_conflicts),
        TEST(images_get_barriers_too),
        TEST(random_batches_equal_running_in_order),
        TEST(replay_sees_new_input_and_outlives_its_buffers),
        TEST(a_forgotten_address_may_hold_another_shader),
    };
    return RUN_GROUP("dispatch", tests, open_device) ||
           RUN_GROUP("dispatch, staged, with descriptor sets", tests, open_plain_device);
}
