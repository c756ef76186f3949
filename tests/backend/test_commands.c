// Fills, indirect dispatches, texel buffers, mapping, waiting, printing and Vulkan's own handles.
#include "accumulate.h"

#include <volk.h>

#include <stdio.h>
#include <string.h>

static void expect_words(spvgen_buffer *buffer, const uint32_t *expected, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(read_word(buffer, i), expected[i]);
    }
}

#define EXPECT_WORDS(buffer, ...) \
    expect_words(buffer, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))

static void a_fill_takes_its_turn(void **state) {
    (void)state;
    spvgen_buffer *y = new_buffer((const uint32_t[]){1, 2, 3, 4}, 16);
    spvgen_buffer *x = new_word(0);
    spvgen_batch *batch = new_batch();
    OK(spvgen_batch_fill(batch, x, 0, 4, 5, &error) && accumulate(batch, y, 10, x, &error));
    OK(spvgen_batch_fill(batch, y, 4, 8, 9, &error) &&
       spvgen_batch_fill(batch, x, 0, 4, 6, &error));
    OK(spvgen_batch_fill(batch, y, 16, 0, 0, &error));
    REFUSED(spvgen_batch_fill(batch, y, 2, 4, 0, &error), INVALID, "multiples of 4");
    REFUSED(spvgen_batch_fill(batch, y, 0, 6, 0, &error), INVALID, "multiples of 4");
    REFUSED(spvgen_batch_fill(batch, y, 8, 12, 0, &error), INVALID, "cannot write 12 bytes");
    OK(spvgen_batch_run(batch, &error));
    EXPECT_WORDS(y, 15, 9, 9, 4);
    EXPECT_WORDS(x, 6);
}

static void groups_come_from_a_buffer(void **state) {
    (void)state;
    spvgen_buffer *groups = new_buffer((const uint32_t[]){1, 1, 1, 3, 1, 1}, 24);
    spvgen_buffer *y = new_buffer((const uint32_t[4]){0}, 16);
    spvgen_buffer *ones = new_buffer((const uint32_t[]){1, 1, 1, 1}, 16);
    const uint32_t factor = 1;
    spvgen_dispatch add = {PROBE(accumulate), SPVGEN_ARGUMENTS({.buffer = y}, {.buffer = ones}),
                           SPVGEN_PUSH_CONSTANTS(factor)};
    spvgen_batch *batch = new_batch();
    OK(spvgen_batch_dispatch_indirect(batch, &add, groups, 12, &error));
    OK(accumulate(batch, groups, 1, ones, &error)); // one more group on every run
    // An ordinary barrier in between does not cover the reading of group counts.
    OK(accumulate(batch, y, 1, ones, &error) && accumulate(batch, y, 1, ones, &error));
    OK(spvgen_batch_dispatch_indirect(batch, &add, groups, 0, &error));

    REFUSED(spvgen_batch_dispatch_indirect(batch, &add, groups, 16, &error), INVALID,
            "accumulate: a buffer of 24 bytes has no three whole words at offset 16");
    REFUSED(spvgen_batch_dispatch_indirect(batch, &add, groups, 2, &error), INVALID, "offset 2");
    REFUSED(spvgen_batch_dispatch_indirect(batch, &add, NULL, 0, &error), INVALID, "NULL");
    add.extent[0] = 1;
    REFUSED(spvgen_batch_dispatch_indirect(batch, &add, groups, 0, &error), INVALID,
            "both an indirect buffer and an extent");
    spvgen_buffer_destroy(groups);
    OK(spvgen_batch_run(batch, &error));
    EXPECT_WORDS(y, 4, 2, 1, 0);
    OK(spvgen_batch_run(batch, &error));
    EXPECT_WORDS(y, 8, 4, 3, 0);
}

static void texel_buffers_convert_their_bytes(void **state) {
    (void)state;
    const uint32_t words[] = {0x01020304, 0x0A141E28, 1, 2, 10, 20, 30, 40};
    spvgen_buffer *texels = new_buffer(words, sizeof words);
    spvgen_buffer *sums = new_buffer(NULL, 8);
    spvgen_argument arguments[] = {{.buffer = sums}, {.buffer = texels}};
    const spvgen_dispatch sum = {PROBE(read_texels), arguments, 2, .groups = {2}};
    OK(spvgen_run(device, &sum, &error));
    EXPECT_WORDS(sums, 0x0B16212C + 3, 100);
    OK(spvgen_buffer_set_texel_format(texels, SPVGEN_RGBA8UI, &error));
    spvgen_batch *batch = new_batch();
    OK(spvgen_batch_dispatch(batch, &sum, &error) && accumulate(batch, sums, 2, sums, &error));
    OK(spvgen_batch_run(batch, &error));
    EXPECT_WORDS(sums, 30, 100);

    arguments[1].size = 6;
    REFUSED(spvgen_run(device, &sum, &error), INVALID, "6 bytes are no whole number of rgba8ui");
    OK(spvgen_buffer_set_texel_format(texels, SPVGEN_R32F, &error));
    REFUSED(spvgen_run(device, &sum, &error), INVALID,
            "binding 1 (texels): has uint32 texels, but was given a buffer of r32f");
    REFUSED(spvgen_buffer_set_texel_format(texels, 99, &error), INVALID, "99 is no image format");
}

static void images_have_every_format_of_glsl(void **state) {
    (void)state;
    spvgen_buffer *y = new_word(0);
    spvgen_image *image = new_image((spvgen_image_desc){SPVGEN_RG16F, 1, 1, 0});
    const uint16_t three_and_one[] = {0x4200, 0x3C00};
    const float u = 0.5F;
    OK(spvgen_image_write(image, three_and_one, sizeof three_and_one, &error));
    OK(spvgen_run(device,
                  &(spvgen_dispatch){PROBE(sample_image),
                                     SPVGEN_ARGUMENTS({.buffer = y}, {.image = image}),
                                     SPVGEN_PUSH_CONSTANTS(u), .groups = {1}},
                  &error));
    EXPECT_WORDS(y, 0x40400000);
}

static void check_mapping(spvgen_buffer *y) {
    spvgen_batch *batch = new_batch();
    OK(accumulate(batch, y, 10, y, &error) && spvgen_batch_submit(batch, &error));
    uint32_t *words = spvgen_buffer_map(y, 0, 0, SPVGEN_ACCESS_READ_WRITE, &error);
    OK(words);
    assert_true(words[0] == 11 && words[1] == 2);
    words[0] = 3;
    REFUSED(spvgen_batch_submit(batch, &error), INVALID, "uses a buffer that is mapped");
    REFUSED(spvgen_buffer_map(y, 0, 4, SPVGEN_ACCESS_READ, &error), INVALID, "is mapped");
    REFUSED(spvgen_buffer_write(y, 0, "four", 4, &error), INVALID, "is mapped");
    OK(spvgen_buffer_unmap(y, &error) && spvgen_batch_submit(batch, &error));
    words = spvgen_buffer_map(y, 0, 0, SPVGEN_ACCESS_WRITE, &error);
    OK(words);
    words[1] = 8; // what is not written keeps its value
    OK(spvgen_buffer_unmap(y, &error));
    EXPECT_WORDS(y, 33, 8);
    REFUSED(spvgen_buffer_unmap(y, &error), INVALID, "is not mapped");
    REFUSED(spvgen_buffer_map(y, 4, 8, SPVGEN_ACCESS_READ, &error), INVALID, "cannot read 8 bytes");
    REFUSED(spvgen_buffer_map(y, 0, 4, SPVGEN_ACCESS_NONE, &error), INVALID, "to read, to write");
    OK(spvgen_buffer_map(y, 0, 0, SPVGEN_ACCESS_READ, &error)); // left for the device to clean up
}

static void mapping_works_on_any_buffer(void **state) {
    (void)state;
    const uint32_t words[] = {1, 2};
    check_mapping(new_buffer(words, sizeof words));
    const uint64_t staged = spvgen_device_get_stats(device).bytes_staged;
    spvgen_buffer *on_host = spvgen_buffer_create_on_host(device, sizeof words, words, &error);
    OK(on_host);
    check_mapping(on_host);
    assert_int_equal(spvgen_device_get_stats(device).bytes_staged, staged);
}

static void a_wait_may_run_out(void **state) {
    (void)state;
    spvgen_buffer *y = new_word(1);
    spvgen_batch *first = new_batch();
    spvgen_batch *second = new_batch();
    bool finished = false;
    OK(spvgen_batch_poll(first, &finished, &error) && finished);
    OK(accumulate(first, y, 1, y, &error) && accumulate(second, y, 10, y, &error));
    OK(spvgen_batch_submit(first, &error) && spvgen_batch_submit(second, &error));
    disguise.is_busy = true;
    OK(spvgen_batch_wait_for(second, 1234, &finished, &error));
    assert_true(!finished && disguise.time_limit == 1234);
    OK(spvgen_batch_poll(first, &finished, &error));
    assert_true(!finished && disguise.time_limit == 0);
    disguise.is_busy = false;
    while (!finished) {
        OK(spvgen_batch_poll(second, &finished, &error));
    }
    disguise.is_busy = true;
    OK(spvgen_batch_poll(first, &finished, &error) && finished);
    disguise.is_busy = false;
    EXPECT_WORDS(y, 22);
}

static void update_buffer(void *buffer, VkCommandBuffer commands) {
    const spvgen_vulkan_handles *handles = spvgen_device_get_handles(device);
    PFN_vkGetInstanceProcAddr load = (PFN_vkGetInstanceProcAddr)handles->get_instance_proc_addr;
    PFN_vkCmdUpdateBuffer update =
        (PFN_vkCmdUpdateBuffer)load(handles->instance, "vkCmdUpdateBuffer");
    const uint64_t handle = spvgen_buffer_get_handle(buffer);
    VkBuffer target;
    memcpy(&target, &handle, sizeof handle);
    update(commands, target, 0, 4, &(uint32_t){7});
}

static void callers_record_their_own_commands(void **state) {
    (void)state;
    spvgen_buffer *y = new_word(1);
    spvgen_buffer *x = new_word(2);
    spvgen_batch *batch = new_batch();
    OK(accumulate(batch, y, 10, x, &error) && spvgen_batch_record(batch, update_buffer, x, &error));
    OK(accumulate(batch, y, 10, x, &error) && spvgen_batch_submit(batch, &error));
    EXPECT_WORDS(y, 127);

    const spvgen_vulkan_handles *handles = spvgen_device_get_handles(device);
    VkQueue queue = VK_NULL_HANDLE;
    vkGetDeviceQueue(handles->device, handles->queue_family, 0, &queue);
    assert_ptr_equal(queue, handles->queue);
    spvgen_image *image = new_image((spvgen_image_desc){SPVGEN_R32F, 64, 64, 0});
    const uint64_t handle = spvgen_image_get_handle(image);
    VkImage own;
    memcpy(&own, &handle, sizeof handle);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(handles->device, own, &needs);
    assert_true(needs.size >= (VkDeviceSize)64 * 64 * 4 && spvgen_image_get_view(image) != 0);
}

static void one_vulkan_buffer_under_two_names_keeps_its_order(void **state) {
    (void)state;
    spvgen_buffer *y = new_word(1);
    spvgen_buffer *x = new_word(2);
    spvgen_buffer *names[2];
    for (size_t i = 0; i < 2; i++) {
        names[i] = spvgen_buffer_adopt(device, spvgen_buffer_get_handle(y), 4,
                                       VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, &error);
        OK(names[i]);
    }
    spvgen_batch *batch = new_batch();
    const uint64_t barriers = spvgen_device_get_stats(device).barriers;
    OK(accumulate(batch, names[0], 10, x, &error) && accumulate(batch, names[1], 10, x, &error));
    OK(accumulate(batch, x, 1, y, &error));
    assert_int_equal(spvgen_device_get_stats(device).barriers - barriers, 2);
    spvgen_buffer_destroy(y); // the batch keeps it
    OK(spvgen_batch_run(batch, &error));
    EXPECT_WORDS(x, 124);
}

static void keep_text(void *context, const char *text) {
    char *all = context;
    (void)snprintf(all + strlen(all), 64 - strlen(all), "[%s]", text);
}

static void ignore_message(void *context, const char *message) {
    (void)context;
    (void)message;
}

static void shaders_print(void **state) {
    (void)state;
    char printed[64] = "";
    const spvgen_device_desc desc = {&probes, .debug_printf = true, .on_print = keep_text,
                                     .on_message = ignore_message, .message_context = printed};
    spvgen_device *printing = spvgen_device_create(&desc, &error);
    OK(printing);
    spvgen_buffer *x = spvgen_buffer_create(printing, 4, &(uint32_t){42}, &error);
    const spvgen_dispatch dispatch = {PROBE(print), SPVGEN_ARGUMENTS({.buffer = x}), .groups = {2}};
    OK(spvgen_run(printing, &dispatch, &error));
    assert_string_equal(printed, "[x | is 42][x | is 42]");
    spvgen_device_destroy(printing);
}

static int open_mapping_device(void **state) {
    (void)state;
    reopen((Disguise){0}, NULL);
    return 0;
}

static int open_plain_device(void **state) {
    (void)state;
    device = open_validated((spvgen_device_desc){
        .get_instance_proc_addr = wear((Disguise){.hidden_extension = "VK_KHR_push_descriptor"}),
        .force_staging = true});
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_fill_takes_its_turn),
        TEST(groups_come_from_a_buffer),
        TEST(texel_buffers_convert_their_bytes),
        TEST(images_have_every_format_of_glsl),
        TEST(mapping_works_on_any_buffer),
        TEST(a_wait_may_run_out),
        TEST(callers_record_their_own_commands),
        TEST(one_vulkan_buffer_under_two_names_keeps_its_order),
    };
    const struct CMUnitTest printing[] = {TEST(shaders_print)};
    return RUN_GROUP("commands", tests, open_mapping_device) ||
           RUN_GROUP("commands, staged, with descriptor sets", tests, open_plain_device) ||
           RUN_GROUP("printing", printing, NULL);
}
