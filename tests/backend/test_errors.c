// Each mistake gets its message, and none reaches Vulkan, whose validation layer stays silent.
#include "accumulate.h"

#include <string.h>

static const uint32_t one = 1;

static bool try_arguments(const spvgen_shader *shader, const spvgen_argument *arguments,
                          size_t count) {
    const spvgen_dispatch dispatch = {
        shader,       arguments, count, &one, spvgen_shader_info(shader).push_constant_size,
        .groups = {1}};
    return spvgen_run(device, &dispatch, &error);
}

#define TRY(probe, ...)                                                 \
    try_arguments(PROBE(probe), (const spvgen_argument[]){__VA_ARGS__}, \
                  COUNT_OF(((const spvgen_argument[]){__VA_ARGS__})))

static void wrong_counts_and_kinds_of_argument(void **state) {
    (void)state;
    spvgen_buffer *word = new_word(0);
    const spvgen_argument y = {.buffer = word};
    spvgen_image *image = new_image((spvgen_image_desc){SPVGEN_RGBA32F, 1, 1, 0});
    spvgen_sampler *sampler = spvgen_sampler_get(device, &(spvgen_sampler_desc){0}, &error);
    REFUSED(TRY(accumulate, y), INVALID, "accumulate: was given 1 arguments, but takes 2 (y, x)");
    REFUSED(TRY(accumulate, y, y, y), INVALID, "was given 3 arguments");
    REFUSED(try_arguments(PROBE(accumulate), NULL, 2), INVALID, "was given 0 arguments");
    REFUSED(TRY(accumulate, y, {.image = image}), INVALID,
            "accumulate: binding 1 (x): is a storage_buffer, but was given an image");
    REFUSED(TRY(accumulate, {0}, y), INVALID,
            "binding 0 (y): is a storage_buffer, but was given nothing");
    REFUSED(TRY(accumulate, y, {word, .image = image}), INVALID, "given a buffer and an image");
    REFUSED(TRY(two_sets, y, y, {0}, y), INVALID, "two_sets: set 2, binding 1 (digits): is a");
    REFUSED(TRY(paint, y), INVALID,
            "paint: binding 0 (canvas): is a storage_image, but was given a buffer");
    REFUSED(TRY(paint, {.image = image, .sampler = sampler}), INVALID, "an image and a sampler");
    REFUSED(TRY(sample_image, y, {.sampler = sampler}), INVALID, "but was given a sampler");
    REFUSED(TRY(sample_separately, y, {.image = image}, {.image = image}), INVALID,
            "binding 2 (how): is a sampler, but was given an image");
}

static void wrong_images(void **state) {
    (void)state;
    const spvgen_argument y = {.buffer = new_word(0)};
    spvgen_image *volume = new_image((spvgen_image_desc){SPVGEN_RGBA32F, 1, 1, 1});
    spvgen_image *integers = new_image((spvgen_image_desc){SPVGEN_R32I, 1, 1, 0});
    spvgen_sampler *linear =
        spvgen_sampler_get(device, &(spvgen_sampler_desc){.linear = true}, &error);
    REFUSED(TRY(paint, {.image = volume}), INVALID, "(canvas): is 2D, but was given a 3D image");
    REFUSED(TRY(paint, {.image = integers}), INVALID, "is rgba32f, but was given an image of r32i");
    REFUSED(TRY(sample_image, y, {.image = integers}), INVALID,
            "(picture): has float32 texels, but was given an image of r32i");
    REFUSED(TRY(sample_integers, y, {.image = integers, .sampler = linear}), UNSUPPORTED,
            "cannot interpolate an image of r32i");

    REFUSED(spvgen_image_create(device, &(spvgen_image_desc){.width = 4}, &error), INVALID,
            "cannot be 0");
    REFUSED(spvgen_image_create(device, &(spvgen_image_desc){99, 1, 1, 0}, &error), INVALID,
            "99 is no image format");
    REFUSED(spvgen_image_create(device, &(spvgen_image_desc){.width = 1 << 20, 1}, &error), LIMIT,
            "maxImageDimension2D");
    REFUSED(spvgen_image_create(device, &(spvgen_image_desc){.width = 1, 1, 1 << 20}, &error),
            LIMIT, "maxImageDimension3D");
    REFUSED(spvgen_sampler_get(device, &(spvgen_sampler_desc){.address_mode = 4}, &error), INVALID,
            "4 is no address mode");
    char bytes[8] = {0};
    REFUSED(spvgen_image_write(integers, bytes, 8, &error), INVALID, "holds 4 bytes, not 8");
    REFUSED(spvgen_image_read(integers, bytes, 3, &error), INVALID, "holds 4 bytes, not 3");
}

static void wrong_ranges(void **state) {
    (void)state;
    spvgen_buffer *small = new_buffer(NULL, 16);
    const spvgen_argument y = {.buffer = new_word(0)};
    REFUSED(TRY(accumulate, y, {small, .offset = 16}), INVALID,
            "(x): offset 16 and size 0 lie outside a buffer of 16 bytes");
    REFUSED(TRY(accumulate, y, {small, .size = 17}), INVALID, "lie outside");
    REFUSED(TRY(accumulate, y, {small, .offset = 4, .size = UINT64_MAX}), INVALID, "lie outside");
    REFUSED(TRY(accumulate, y, {small, .offset = 1}), LIMIT, "offset 1 is not a multiple");
    REFUSED(TRY(uniforms, y, {.buffer = small}), INVALID,
            "binding 5 (Sizes): needs 20 bytes, but was given 16");

    char bytes[32] = {0};
    REFUSED(spvgen_buffer_write(small, 0, bytes, 17, &error), INVALID,
            "cannot write 17 bytes at offset 0 of a buffer of 16");
    REFUSED(spvgen_buffer_read(small, UINT64_MAX, bytes, 2, &error), INVALID, "cannot read 2");
    OK(spvgen_buffer_read(small, 16, NULL, 0, &error));
    spvgen_batch *batch = new_batch();
    REFUSED(spvgen_batch_copy(batch, small, 8, y.buffer, 0, 8, &error), INVALID, "cannot read 8");
    REFUSED(spvgen_batch_copy(batch, small, 4, small, 0, 8, &error), INVALID, "overlapping");
    OK(spvgen_batch_copy(batch, small, 8, small, 0, 8, &error));
    OK(spvgen_batch_copy(batch, small, 0, small, 0, 0, &error));
}

static void buffers_past_the_limits(void **state) {
    (void)state;
    REFUSED(spvgen_buffer_create(device, 0, NULL, &error), INVALID, "cannot be empty");
    assert_null(spvgen_buffer_create(device, UINT64_MAX, NULL, &error));
    assert_true(error.code == SPVGEN_ERROR_LIMIT || error.code == SPVGEN_ERROR_OUT_OF_MEMORY);
    const spvgen_argument y = {.buffer = new_word(0)};
    uint64_t size = spvgen_device_get_info(device)->max_storage_range + 16;
    spvgen_buffer *large = spvgen_buffer_create(device, size, NULL, &error);
    if (large == NULL) {
        print_message("skipped in part: %s\n", error.message);
        skip();
    }
    REFUSED(TRY(accumulate, y, {.buffer = large}), LIMIT, "accumulate: binding 1 (x): ");
    REFUSED(TRY(accumulate, y, {.buffer = large}), LIMIT, "maxStorageBufferRange");
    REFUSED(TRY(uniforms, y, {.buffer = large}), LIMIT, "maxUniformBufferRange");
    OK(TRY(accumulate, y, {large, .size = 4}));
    spvgen_buffer_destroy(large);
}

static bool try_constants(spvgen_dispatch dispatch) {
    dispatch.shader = PROBE(constants);
    dispatch.arguments = &(spvgen_argument){.buffer = new_buffer(NULL, 24)};
    dispatch.argument_count = 1;
    return spvgen_run(device, &dispatch, &error);
}

static void wrong_constants_and_sizes(void **state) {
    (void)state;
    const spvgen_device_info *info = spvgen_device_get_info(device);
    REFUSED(try_constants((spvgen_dispatch){SPVGEN_CONSTANTS({5, 0})}), INVALID,
            "constants: has no specialisation constant with id 5");
    REFUSED(try_constants((spvgen_dispatch){SPVGEN_CONSTANTS({4, 2})}), INVALID,
            "constant 4 (FLAG): 0x2 does not fit its type, bool");
    REFUSED(try_constants((spvgen_dispatch){SPVGEN_CONSTANTS({9, UINT64_C(1) << 62})}), INVALID,
            "does not fit its type, float32");
    REFUSED(try_constants((spvgen_dispatch){SPVGEN_CONSTANTS({0, 0})}), LIMIT, "x is 0");
    REFUSED(try_constants((spvgen_dispatch){.workgroup_size = {1, 1, 2}}), INVALID,
            "z is fixed at 1 and cannot be 2");
    REFUSED(try_constants((spvgen_dispatch){.workgroup_size = {info->max_workgroup_size[0] + 1}}),
            LIMIT, "maxComputeWorkGroupSize");
    REFUSED(try_constants((spvgen_dispatch){.workgroup_size = {128, 128}}), LIMIT,
            "needs 16384 invocations");
    REFUSED(try_constants((spvgen_dispatch){.groups = {1, info->max_groups[1] + 1}}), LIMIT,
            "along y are past the device's maxComputeWorkGroupCount");
    REFUSED(try_constants((spvgen_dispatch){.extent = {1, UINT32_MAX}}), LIMIT,
            "4294967295 workgroups");
    REFUSED(try_constants((spvgen_dispatch){.groups = {1}, .extent = {1}}), INVALID,
            "both groups and an extent");
    REFUSED(try_constants((spvgen_dispatch){SPVGEN_PUSH_CONSTANTS(one)}), INVALID,
            "was given 4 bytes of push constants, but takes 0");
    spvgen_buffer *word = new_word(0);
    const spvgen_dispatch bare = {PROBE(accumulate),
                                  SPVGEN_ARGUMENTS({.buffer = word}, {.buffer = word})};
    REFUSED(spvgen_run(device, &bare, &error), INVALID,
            "accumulate: was given 0 bytes of push constants, but takes 4");
}

static void shaders_that_cannot_run(void **state) {
    (void)state;
    const struct {
        const char *name;
        spvgen_error_code code;
        const char *text;
    } cases[] = {
        {"too_much_shared", SPVGEN_ERROR_LIMIT,
         "too_much_shared: needs 4041076 bytes of shared memory"},
        {"too_much_push", SPVGEN_ERROR_LIMIT, "maxPushConstantsSize"},
        {"left_out", SPVGEN_ERROR_UNSUPPORTED, "compiler lacked GL_EXT_that_no_compiler_has"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const spvgen_dispatch dispatch = {.shader = spvgen_find_declared(&probes, cases[i].name)};
        expect_error(spvgen_supports(device, dispatch.shader, &error), cases[i].code, cases[i].text,
                     __FILE__, __LINE__);
        expect_error(spvgen_prepare(device, &dispatch, &error), cases[i].code, cases[i].text,
                     __FILE__, __LINE__);
    }
    OK(spvgen_prepare(device, &(spvgen_dispatch){PROBE(too_much_shared), SPVGEN_CONSTANTS({0, 2})},
                      &error));
    // 8192 words, and (128 * 3 + 1) * 5 structures of 12 bytes.
    const spvgen_dispatch grown = {PROBE(too_much_shared), SPVGEN_CONSTANTS({0, 8192}),
                                   .workgroup_size = {128}};
    REFUSED(spvgen_prepare(device, &grown, &error), LIMIT, "needs 55868 bytes of shared memory");

    const char *const names[] = {"misspelt", "subgroup_256", "accumulate"};
    assert_ptr_equal(spvgen_select(device, &probes, names, 3, &error), PROBE(accumulate));
    REFUSED(spvgen_select(device, &probes, names, 2, &error), UNSUPPORTED,
            "misspelt: not in the registry; subgroup_256: the device lacks subgroups of size 256");
    REFUSED(spvgen_select_operator(device, &probes, "absent", &error), UNSUPPORTED,
            "no shader for operator 'absent'");
}

static void a_damaged_registry(void **state) {
    (void)state;
    spvgen_shader shader = *PROBE(accumulate);
    if (!shader.tables->compressed) {
        print_message("skipped: SPVGEN_WITH_ZSTD is off\n");
        skip();
    }
    const uint32_t *slot = NULL;
    const uint32_t *pack = spvgen_shader_data(&shader, &slot);
    const uint32_t size = slot[SPVGEN_SLOT_SIZE];
    uint32_t *copy = memcpy(test_malloc(size), pack, size);
    copy[size / 8] ^= 1;
    const spvgen_part part = {copy, (const uint32_t[]){0, size, slot[SPVGEN_SLOT_INDEX]}, 1};
    spvgen_tables tables = *shader.tables;
    tables.parts = &part;
    shader.tables = &tables;
    shader.slot = 0;
    REFUSED(spvgen_prepare(device, &(spvgen_dispatch){.shader = &shader}, &error), DAMAGED,
            "accumulate: ");
    spvgen_forget(device, &shader);
    test_free(copy);
}

static void objects_of_another_device(void **state) {
    (void)state;
    spvgen_device *other = open_validated((spvgen_device_desc){0});
    spvgen_buffer *buffer = spvgen_buffer_create(other, 4, NULL, &error);
    const spvgen_image_desc desc = {SPVGEN_RGBA32F, 1, 1, 0};
    spvgen_image *image = spvgen_image_create(other, &desc, &error);
    spvgen_sampler *sampler = spvgen_sampler_get(other, &(spvgen_sampler_desc){0}, &error);
    const spvgen_argument y = {.buffer = new_word(0)};
    REFUSED(TRY(accumulate, y, {.buffer = buffer}), INVALID, "buffer belongs to another device");
    REFUSED(TRY(paint, {.image = image}), INVALID, "image belongs to another device");
    REFUSED(TRY(sample_image, y, {.image = new_image(desc), .sampler = sampler}), INVALID,
            "sampler belongs to another device");
    REFUSED(spvgen_batch_copy(new_batch(), y.buffer, 0, buffer, 0, 4, &error), INVALID,
            "another device");
    spvgen_device_destroy(other);
}

static void a_batch_survives_refusals(void **state) {
    (void)state;
    spvgen_buffer *y = new_word(1);
    spvgen_buffer *x = new_word(2);
    spvgen_batch *batch = new_batch();
    OK(accumulate(batch, y, 10, x, &error));
    assert_false(accumulate(batch, y, 10, NULL, NULL));
    OK(accumulate(batch, y, 10, x, &error) && spvgen_batch_run(batch, &error));
    REFUSED(accumulate(batch, y, 10, x, &error), INVALID, "reset it before recording again");
    assert_int_equal(read_word(y, 0), 122);
}

static void null_is_refused_or_ignored(void **state) {
    (void)state;
    const spvgen_dispatch missing = {.shader = spvgen_find(&probes, "misspelt")};
    char byte = 0;
    REFUSED(spvgen_run(device, &missing, &error), INVALID, "the dispatch's shader is NULL");
    REFUSED(spvgen_run(device, NULL, &error), INVALID, "the dispatch is NULL");
    REFUSED(spvgen_run(NULL, &missing, &error), INVALID, "the device is NULL");
    REFUSED(
        spvgen_prepare(device, &(spvgen_dispatch){PROBE(constants), .constant_count = 1}, &error),
        INVALID, "constants is NULL");
    REFUSED(spvgen_supports(device, NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_select(device, NULL, NULL, 0, &error), INVALID, "NULL");
    REFUSED(spvgen_select_operator(device, &probes, NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_list_devices(NULL, 0, NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_buffer_create(NULL, 4, NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_buffer_read(NULL, 0, &byte, 1, &error), INVALID, "NULL");
    REFUSED(spvgen_buffer_write(new_word(0), 0, NULL, 1, &error), INVALID, "NULL");
    REFUSED(spvgen_image_create(device, NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_image_read(NULL, &byte, 1, &error), INVALID, "NULL");
    REFUSED(spvgen_sampler_get(device, NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_batch_create(NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_batch_dispatch(NULL, &missing, &error), INVALID, "NULL");
    REFUSED(spvgen_batch_copy(new_batch(), NULL, 0, NULL, 0, 0, &error), INVALID, "NULL");
    REFUSED(spvgen_batch_run(NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_batch_reset(NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_write_keep_list(device, NULL, &error), INVALID, "NULL");
    REFUSED(spvgen_profile_phase(device, NULL, &error), INVALID, "NULL");
    assert_null(spvgen_device_get_info(NULL));
    spvgen_device_destroy(NULL);
    spvgen_buffer_destroy(NULL);
    spvgen_image_destroy(NULL);
    spvgen_batch_destroy(NULL);
    spvgen_forget(device, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(wrong_counts_and_kinds_of_argument),
        TEST(wrong_images),
        TEST(wrong_ranges),
        TEST(buffers_past_the_limits),
        TEST(wrong_constants_and_sizes),
        TEST(shaders_that_cannot_run),
        TEST(a_damaged_registry),
        TEST(objects_of_another_device),
        TEST(a_batch_survives_refusals),
        TEST(null_is_refused_or_ignored),
    };
    return RUN_GROUP("errors", tests, open_device);
}
