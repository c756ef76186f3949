// What Vulkan's specification allows a device to be, and what it forbids the backend to ask.
#include "accumulate.h"

#include <volk.h>

#include <string.h>

static bool prepare(spvgen_dispatch dispatch) {
    return spvgen_prepare(device, &dispatch, &error);
}

static void need_cooperative_shaders(void) {
    if (spvgen_find(&probes, "cooperative_mixed") == NULL) {
        print_message("skipped: this compiler lacks GL_KHR_cooperative_matrix\n");
        skip();
    }
}

static void a_cooperative_product_must_be_offered_whole(void **state) {
    (void)state;
    need_cooperative_shaders();
    reopen((Disguise){.cooperative_side = 16}, &probes);
    OK(spvgen_supports(device, PROBE(cooperative_mixed), &error));
    reopen((Disguise){.cooperative_side = 16, .multiplies_only_like_types = true}, &probes);
    OK(spvgen_supports(device, PROBE(cooperative_halves), &error));
    REFUSED(spvgen_supports(device, PROBE(cooperative_mixed), &error), UNSUPPORTED,
            "cooperative_mixed: the device lacks a cooperative product float16 * float16 + float32 "
            "to float32 with m, n, k of 16, 16, 16");
    REFUSED(prepare((spvgen_dispatch){PROBE(cooperative_halves), SPVGEN_CONSTANTS({1, 3}),
                                      .workgroup_size = {64}}),
            UNSUPPORTED, "matrix of 3 x 3 float16");
}

static void full_subgroups_are_not_assumed(void **state) {
    (void)state;
    need_cooperative_shaders();
    reopen((Disguise){.cooperative_side = 16, .lacks_full_subgroups = true}, &probes);
    REFUSED(spvgen_supports(device, PROBE(cooperative_mixed), &error), UNSUPPORTED,
            "cooperative_mixed: the device lacks computeFullSubgroups");
    OK(spvgen_supports(device, PROBE(cooperative_mixed_1_3), &error));
    REFUSED(prepare((spvgen_dispatch){PROBE(cooperative_mixed_1_3), .workgroup_size = {3}}),
            INVALID, "x is 3, but cooperative matrices need a multiple of the subgroup size");
}

static void the_own_subgroup_size_needs_no_asking(void **state) {
    (void)state;
    reopen((Disguise){.fixes_subgroup_size = true}, &probes);
    OK(prepare((spvgen_dispatch){.shader = PROBE(subgroup_8)}));
    assert_int_equal(disguise.requested_subgroup_size, 0);
    REFUSED(spvgen_supports(device, PROBE(subgroup_32), &error), UNSUPPORTED,
            "lacks subgroupSizeControl, for subgroups of size 32");
    // From SPIR-V 1.6 on, the driver may choose any of its sizes.
    REFUSED(spvgen_supports(device, PROBE(subgroup_8_1_3), &error), UNSUPPORTED,
            "lacks subgroupSizeControl, for subgroups of size 8");
}

static void mesas_drivers_are_told_apart(void **state) {
    (void)state;
    const struct {
        uint32_t driver_id;
        const char *key;
    } cases[] = {{VK_DRIVER_ID_MESA_LLVMPIPE, "lavapipe"},
                 {26 /* Honeykrisp */, "apple"},
                 {VK_DRIVER_ID_MESA_VENUS, ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        reopen((Disguise){.vendor_id = VK_VENDOR_ID_MESA, .driver_id = cases[i].driver_id},
               &probes);
        assert_string_equal(spvgen_device_get_info(device)->vendor_key, cases[i].key);
    }
}

static void a_lost_device_stays_lost(void **state) {
    (void)state;
    for (int in_submit = 0; in_submit < 2; in_submit++) {
        reopen((Disguise){0}, &probes);
        spvgen_buffer *y = new_word(1);
        spvgen_buffer *untouched = new_word(2);
        spvgen_batch *batch = new_batch();
        OK(accumulate(batch, y, 10, y, &error));
        assert_false(spvgen_device_is_lost(device));
        disguise.loses_device_in_submit = in_submit;
        disguise.loses_device_in_wait = !in_submit;
        REFUSED(spvgen_batch_run(batch, &error), VULKAN, "VK_ERROR_DEVICE_LOST");
        disguise.loses_device_in_submit = disguise.loses_device_in_wait = false;

        assert_true(spvgen_device_is_lost(device));
        uint32_t word = 0;
        bool finished = true;
        REFUSED(spvgen_buffer_read(y, 0, &word, 4, &error), VULKAN, "VK_ERROR_DEVICE_LOST");
        REFUSED(spvgen_buffer_write(untouched, 0, &word, 4, &error), VULKAN, "was lost");
        REFUSED(spvgen_buffer_map(y, 0, 0, SPVGEN_ACCESS_READ, &error), VULKAN, "was lost");
        REFUSED(spvgen_batch_wait(batch, &error), VULKAN, "was lost");
        REFUSED(spvgen_batch_poll(batch, &finished, &error), VULKAN, "was lost");
        REFUSED(spvgen_batch_submit(batch, &error), VULKAN, "was lost");
        assert_false(finished);
    }
}

static void timestamps_are_compared_only_within_a_submission(void **state) {
    (void)state;
    if (!SPVGEN_WITH_PROFILING) {
        print_message("skipped: SPVGEN_WITH_PROFILING is off\n");
        skip();
    }
    reopen((Disguise){.restarts_timestamps = true}, &probes);
    spvgen_buffer *y = new_word(1);
    spvgen_batch *batch = new_batch();
    OK(spvgen_profile_start(device, &error));
    OK(accumulate(batch, y, 1, y, &error) && spvgen_batch_fill(batch, y, 0, 4, 0, &error));
    OK(spvgen_batch_run(batch, &error) && spvgen_batch_run(batch, &error));
    size_t count = 0;
    const spvgen_profile_event *events = spvgen_profile_events(device, &count);
    assert_int_equal(count, 4);
    assert_string_equal(events[1].name, "(fill)");
    const double step = events[0].duration_ns; // of 100 ticks
    assert_true(step > 0 && events[0].start_ns == 0 && events[1].start_ns == 2 * step);
    assert_true(events[2].start_ns >= 3 * step && events[2].start_ns < 600e9);
    const double gap = events[3].start_ns - events[2].start_ns;
    assert_true(gap > 2 * step - 1 && gap < 2 * step + 1);
}

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    UNCACHED = LOCAL | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    INCOHERENT = LOCAL | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

static void use_neighbouring_buffers(void) {
    spvgen_buffer *y = new_buffer((const uint32_t[]){4, 5}, 8);
    spvgen_buffer *x = new_word(2);
    spvgen_batch *batch = new_batch();
    OK(accumulate(batch, y, 10, x, &error) && spvgen_batch_run(batch, &error));
    OK(spvgen_buffer_write(y, 4, &(uint32_t){6}, 4, &error)); // must not bring back the old y[0]
    assert_int_equal(read_word(y, 0), 42);
    uint32_t *mapped = spvgen_buffer_map(x, 0, 0, SPVGEN_ACCESS_WRITE, &error);
    OK(mapped);
    *mapped = 3;
    OK(spvgen_buffer_unmap(x, &error) && spvgen_batch_run(batch, &error));
    mapped = spvgen_buffer_map(y, 0, 0, SPVGEN_ACCESS_READ, &error);
    OK(mapped);
    assert_memory_equal(mapped, ((const uint32_t[]){423, 6}), 8);

    spvgen_image *image = new_image((spvgen_image_desc){SPVGEN_R32UI, 1, 1, 0});
    uint32_t texel = 7;
    OK(spvgen_image_write(image, &texel, 4, &error));
    OK(spvgen_image_write(new_image((spvgen_image_desc){SPVGEN_R32UI, 1, 1, 0}), "else", 4,
                          &error));
    OK(spvgen_image_read(image, &texel, 4, &error));
    assert_int_equal(texel, 7);
}

static void mapped_buffers_take_cached_memory(void **state) {
    (void)state;
    reopen((Disguise){0}, &probes);
    if (spvgen_device_get_info(device)->type != SPVGEN_DEVICE_CPU) {
        print_message("skipped: the types of memory are imitated only on lavapipe\n");
        skip();
    }
    const struct {
        Disguise look;
        uint32_t type;
    } cases[] = {{{.memory_types = {LOCAL, UNCACHED, INCOHERENT, UNCACHED | INCOHERENT}}, 3},
                 {{.memory_types = {LOCAL, UNCACHED, INCOHERENT}}, 2},
                 {{.memory_types = {LOCAL, UNCACHED}}, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        reopen(cases[i].look, &probes);
        (void)new_word(0);
        assert_int_equal(disguise.memory_type, cases[i].type);
        use_neighbouring_buffers();
    }
}

static void a_buffer_stays_within_max_buffer_size(void **state) {
    (void)state;
    reopen((Disguise){.max_buffer_size = 1000}, &probes);
    (void)new_buffer(NULL, 1000);
    REFUSED(spvgen_buffer_create(device, 1001, NULL, &error), LIMIT,
            "a buffer of 1001 bytes is past the device's maxBufferSize of 1000");
}

static void constants_resize_a_descriptor_array(void **state) {
    (void)state;
    reopen((Disguise){0}, &probes);
    spvgen_buffer *y = new_word(0);
    spvgen_argument arguments[5] = {{.buffer = y}};
    for (uint32_t i = 1; i < 5; i++) {
        arguments[i].buffer = new_word(i);
    }
    spvgen_dispatch dispatch = {PROBE(resized_array), arguments, 3, .groups = {1}};
    OK(spvgen_run(device, &dispatch, &error));
    assert_int_equal(read_word(y, 0), 12);
    spvgen_constant_value half = {0, 2};
    dispatch.constants = &half;
    dispatch.constant_count = 1;
    REFUSED(spvgen_run(device, &dispatch, &error), INVALID, "was given 3 arguments, but takes 5");
    dispatch.argument_count = 5;
    OK(spvgen_run(device, &dispatch, &error));
    assert_int_equal(read_word(y, 0), 14);
    half.bits = 0;
    REFUSED(prepare(dispatch), INVALID, "give an array the length 0");
    half.bits = 1 << 28;
    REFUSED(prepare(dispatch), LIMIT, "needs 536870913 storage buffers");
}

static void shared_memory_is_counted_however_it_is_spelt(void **state) {
    (void)state;
    reopen((Disguise){0}, &probes);
    OK(prepare((spvgen_dispatch){.shader = PROBE(chosen_shared)}));
    REFUSED(prepare((spvgen_dispatch){PROBE(chosen_shared), SPVGEN_CONSTANTS({0, 100000})}), LIMIT,
            "needs 800000 bytes of shared memory");
    REFUSED(prepare((spvgen_dispatch){PROBE(chosen_shared), SPVGEN_CONSTANTS({0, UINT32_MAX})}),
            LIMIT, "needs 4194308 bytes of shared memory");
}

static void multisampled_and_shadow_samplers_are_refused(void **state) {
    (void)state;
    reopen((Disguise){0}, &probes);
    const spvgen_shader *const shaders[] = {PROBE(multisampled), PROBE(shadow)};
    const char *const lacks[] = {"the backend has no multisampled images",
                                 "the backend has no shadow samplers"};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        REFUSED(spvgen_supports(device, shaders[i], &error), UNSUPPORTED, lacks[i]);
        REFUSED(prepare((spvgen_dispatch){.shader = shaders[i]}), UNSUPPORTED, lacks[i]);
    }
}

static void a_separate_sampler_must_suit_its_image(void **state) {
    (void)state;
    reopen((Disguise){0}, &probes);
    spvgen_buffer *y = new_buffer(NULL, 12);
    spvgen_image *floats = new_image((spvgen_image_desc){SPVGEN_RGBA8, 2, 1, 0});
    spvgen_image *integers = new_image((spvgen_image_desc){SPVGEN_R32I, 1, 1, 0});
    OK(spvgen_image_write(floats, (const uint8_t[8]){0, 0, 0, 0, 255}, 8, &error));
    OK(spvgen_image_write(integers, &(int32_t){7}, 4, &error));
    spvgen_sampler *linear =
        spvgen_sampler_get(device, &(spvgen_sampler_desc){.linear = true}, &error);
    spvgen_argument arguments[] = {
        {.buffer = y}, {.image = floats}, {.image = integers}, {.sampler = linear}, {0}};
    const spvgen_dispatch dispatch = {PROBE(two_samplers), arguments, 5, .groups = {1}};
    OK(spvgen_run(device, &dispatch, &error));
    float results[2];
    OK(spvgen_buffer_read(y, 0, results, sizeof results, &error));
    assert_float_equal(results[0], 0.5, 0.01);
    assert_true(results[1] == 7);
    arguments[4].sampler = linear;
    REFUSED(spvgen_run(device, &dispatch, &error), UNSUPPORTED,
            "binding 2 (integers): the device cannot interpolate an image of r32i");
}

static void a_forgotten_pipeline_goes_with_its_last_batch(void **state) {
    (void)state;
    reopen((Disguise){0}, &probes);
    spvgen_buffer *y = new_word(1);
    spvgen_batch *batch = new_batch();
    OK(accumulate(batch, y, 1, y, &error) && prepare((spvgen_dispatch){.shader = PROBE(nothing)}));
    assert_int_equal(disguise.live_pipelines, 2);
    spvgen_forget(device, PROBE(nothing));
    spvgen_forget(device, PROBE(accumulate));
    assert_int_equal(disguise.live_pipelines, 1);
    OK(spvgen_batch_run(batch, &error) && spvgen_batch_reset(batch, &error));
    assert_int_equal(disguise.live_pipelines, 0);
    assert_int_equal(read_word(y, 0), 2);
}

static void freed_memory_is_used_again(void **state) {
    (void)state;
    enum { COUNT = 64, SIZE = 256 << 10 }; // one block
    reopen((Disguise){0}, &probes);
    spvgen_buffer *buffers[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        buffers[i] = new_buffer(NULL, SIZE);
    }
    const uint64_t allocated = spvgen_device_get_stats(device).memory_allocated;
    assert_int_equal(allocated, COUNT * SIZE);
    // Three neighbours, freed out of order, make room for one of three times the size.
    const size_t freed[] = {10, 12, 11};
    for (size_t i = 0; i < COUNT_OF(freed); i++) {
        spvgen_buffer_destroy(buffers[freed[i]]);
        buffers[freed[i]] = NULL;
    }
    buffers[10] = new_buffer(NULL, (size_t)3 * SIZE);
    assert_int_equal(spvgen_device_get_stats(device).memory_allocated, allocated);
    for (size_t i = 0; i < COUNT; i++) {
        spvgen_buffer_destroy(buffers[i * 7 % COUNT]);
    }
    assert_int_equal(spvgen_device_get_stats(device).memory_allocated, 0);
}

static void constants_that_contradict_the_shader_are_refused(void **state) {
    (void)state;
    reopen((Disguise){0}, NULL);
    spvgen_buffer *y = new_buffer(NULL, 64);
    for (uint32_t bins = 3; bins <= 5; bins++) {
        const spvgen_dispatch count = {PROBE(histogram), SPVGEN_ARGUMENTS({.buffer = y}),
                                       SPVGEN_CONSTANTS({0, bins}), .groups = {1}};
        if (bins <= 4) {
            OK(spvgen_run(device, &count, &error));
            assert_true(read_word(y, bins - 1) == 1 && read_word(y, 4) == 77);
        } else {
            REFUSED(spvgen_run(device, &count, &error), INVALID, "overlap what follows it");
        }
    }
    spvgen_dispatch twice = {PROBE(constants), SPVGEN_CONSTANTS({0, 16}), .workgroup_size = {4}};
    REFUSED(spvgen_prepare(device, &twice, &error), INVALID, "cannot be both 16 and 4");
    twice.workgroup_size[0] = 16;
    OK(spvgen_prepare(device, &twice, &error));
}

static void a_texel_view_has_only_the_usage_of_its_format(void **state) {
    (void)state;
    reopen((Disguise){.stores_only_r32ui_texels = true}, NULL);
    spvgen_buffer *texels = new_word(0x01020304);
    spvgen_buffer *sum = new_word(0);
    OK(spvgen_buffer_set_texel_format(texels, SPVGEN_RGBA8UI, &error));
    const spvgen_dispatch add = {
        PROBE(read_texels), SPVGEN_ARGUMENTS({.buffer = sum}, {.buffer = texels}), .groups = {1}};
    OK(spvgen_run(device, &add, &error));
    assert_int_equal(read_word(sum, 0), 10);
    assert_int_equal(disguise.viewed_usage, 0x4); // VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OWN(a_cooperative_product_must_be_offered_whole),
        OWN(full_subgroups_are_not_assumed),
        OWN(the_own_subgroup_size_needs_no_asking),
        OWN(mesas_drivers_are_told_apart),
        OWN(a_lost_device_stays_lost),
        OWN(timestamps_are_compared_only_within_a_submission),
        OWN(mapped_buffers_take_cached_memory),
        OWN(a_buffer_stays_within_max_buffer_size),
        OWN(constants_resize_a_descriptor_array),
        OWN(shared_memory_is_counted_however_it_is_spelt),
        OWN(multisampled_and_shadow_samplers_are_refused),
        OWN(a_separate_sampler_must_suit_its_image),
        OWN(a_forgotten_pipeline_goes_with_its_last_batch),
        OWN(freed_memory_is_used_again),
        OWN(constants_that_contradict_the_shader_are_refused),
        OWN(a_texel_view_has_only_the_usage_of_its_format),
    };
    // Keeps the driver loaded: NVIDIA's stops loading after some dozens of unloads.
    spvgen_device *anchor = spvgen_device_create(NULL, NULL);
    int failed = RUN_GROUP("specification", tests, NULL);
    spvgen_device_destroy(anchor);
    return failed;
}
