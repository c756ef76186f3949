// Callers and registries from earlier and later releases than the library, and other stages.
#include "accumulate.h"
#include "not_compute.h"

static void a_later_caller_may_leave_new_fields_zero(void **state) {
    (void)state;
    spvgen_buffer *y = new_word(4);
    const uint32_t factor = 10;
    struct {
        spvgen_argument known;
        uint64_t added;
    } arguments[] = {{{.buffer = y}, 0}, {{.buffer = new_word(2)}, 0}};
    struct {
        spvgen_dispatch known;
        uint64_t added;
    } dispatch = {
        {PROBE(accumulate), &arguments[0].known, 2, SPVGEN_PUSH_CONSTANTS(factor), .groups = {1}},
        0};
#define RUN() spvgen_run_sized(device, &dispatch.known, sizeof dispatch, sizeof *arguments, &error)
    OK(RUN());
    assert_int_equal(read_word(y, 0), 42);
    arguments[1].added = 1;
    REFUSED(RUN(), UNSUPPORTED, "the spvgen_argument sets a field from a later release");
    dispatch.added = 1;
    REFUSED(RUN(), UNSUPPORTED, "the spvgen_dispatch sets a field from a later release");

    struct {
        spvgen_device_stats known;
        uint64_t added;
    } stats = {.added = 1};
    spvgen_device_get_stats_sized(device, &stats.known, sizeof stats);
    assert_true(stats.known.pipelines_created > 0 && stats.added == 0);
}

static void nothing_past_an_earlier_callers_size_is_touched(void **state) {
    (void)state;
    const spvgen_image_desc desc = {SPVGEN_R32F, 1, 1, .depth = UINT32_MAX};
    OK(spvgen_image_create_sized(device, &desc, offsetof(spvgen_image_desc, depth), &error));

    spvgen_device_info info = {.subgroup_size = 12345};
    size_t count = 0;
    OK(spvgen_list_devices_sized(&info, offsetof(spvgen_device_info, subgroup_size), 1, &count,
                                 &error));
    assert_true(info.vulkan_major == 1 && info.subgroup_size == 12345);
}

static void a_later_registry_is_named_as_such(void **state) {
    (void)state;
    // All that a later format promises is a shader's name and the first byte of the strings.
    const char strings[] = {SPVGEN_NEWEST_FORMAT, 0};
    const spvgen_tables tables = {.strings = strings};
    const spvgen_shader shader = {"future", &tables, 0, 0};
    const spvgen_registry registry = {&shader, 1};
    const char *const message = "future: its registry has format 3, from another version";
    REFUSED(spvgen_device_create(&(spvgen_device_desc){.registry = &registry}, &error), UNSUPPORTED,
            message);
    REFUSED(spvgen_supports(device, &shader, &error), UNSUPPORTED, message);
    REFUSED(spvgen_run(device, &(spvgen_dispatch){.shader = &shader}, &error), UNSUPPORTED,
            message);
    REFUSED(spvgen_select(device, &registry, &shader.name, 1, &error), UNSUPPORTED, message);
    REFUSED(spvgen_select_operator(device, &registry, "any", &error), UNSUPPORTED, message);
}

static void another_stage_is_refused_by_name(void **state) {
    (void)state;
    const spvgen_dispatch dispatch = {.shader = SPVGEN_SHADER(not_compute, white_frag)};
    const char *const message =
        "white_frag: is a fragment shader, and the backend runs only compute";
    REFUSED(spvgen_supports(device, dispatch.shader, &error), UNSUPPORTED, message);
    REFUSED(spvgen_run(device, &dispatch, &error), UNSUPPORTED, message);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_later_caller_may_leave_new_fields_zero),
        TEST(nothing_past_an_earlier_callers_size_is_touched),
        TEST(a_later_registry_is_named_as_such),
        TEST(another_stage_is_refused_by_name),
    };
    return RUN_GROUP("versions", tests, open_device);
}
