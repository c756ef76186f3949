// Preparing many pipelines at once, and those that an earlier run used.
#include "accumulate.h"

#include <stdio.h>
#include <string.h>

#define FILE_NAME "startup-é.tmp"

static uint64_t created(void) {
    return spvgen_device_get_stats(device).pipelines_created;
}

static void start_afresh(void) {
    (void)close_device(NULL);
    device = open_validated((spvgen_device_desc){.registry = &probes});
}

static void many_are_prepared_on_threads(void **state) {
    (void)state;
    enum { SIZES = 24, COUNT = 2 * SIZES + 5 };
    start_afresh();
    spvgen_constant_value sizes[SIZES];
    spvgen_dispatch all[COUNT] = {{.shader = PROBE(too_much_shared)},
                                  {.shader = PROBE(accumulate)},
                                  {.shader = NULL},
                                  {.shader = PROBE(too_much_shared)},
                                  {.shader = PROBE(left_out)}};
    for (uint32_t i = 0; i < SIZES; i++) { // each in two spellings
        sizes[i] = (spvgen_constant_value){0, i + 1};
        all[5 + i] = (spvgen_dispatch){PROBE(constants), .workgroup_size = {i + 1}};
        all[5 + SIZES + i] = (spvgen_dispatch){PROBE(constants), .constants = &sizes[i], 1};
    }
    spvgen_error outcomes[COUNT];
    REFUSED(spvgen_prepare_many(device, all, COUNT, 4, outcomes, &error), LIMIT, "too_much_shared");
    const int codes[COUNT] = {SPVGEN_ERROR_LIMIT, 0, SPVGEN_ERROR_INVALID, SPVGEN_ERROR_LIMIT,
                              SPVGEN_ERROR_UNSUPPORTED};
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(outcomes[i].code, codes[i]);
    }
    assert_string_equal(outcomes[3].message, outcomes[0].message);
    assert_int_equal(created(), SIZES + 1);

    spvgen_buffer *y = new_buffer(NULL, 24);
    for (uint32_t size = 1; size <= SIZES; size += 11) {
        const spvgen_dispatch run = {PROBE(constants), SPVGEN_ARGUMENTS({.buffer = y}),
                                     .workgroup_size = {size}, .groups = {1}};
        OK(spvgen_run(device, &run, &error));
        assert_int_equal(read_word(y, 5), size);
    }
    OK(spvgen_prepare_many(device, all + 5, COUNT - 5, 0, NULL, &error));
    OK(spvgen_prepare_many(device, NULL, 0, 0, NULL, &error));
    assert_int_equal(created(), SIZES + 1);
    REFUSED(spvgen_prepare(device, &all[0], &error), LIMIT, "too_much_shared");
}

static void write_list(const char *text, size_t size) {
    FILE *file = fopen(FILE_NAME, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(text, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static bool prepare_text(const char *text) {
    write_list(text, strlen(text));
    return spvgen_prepare_from_list(device, &probes, FILE_NAME, 0, &error);
}

static void a_later_run_prepares_what_an_earlier_one_used(void **state) {
    (void)state;
    const spvgen_dispatch used[] = {{.shader = PROBE(paint)},
                                    {PROBE(constants),
                                     SPVGEN_CONSTANTS({9, 0x3F800000}, {3, (uint64_t)-1}, {4, 0}),
                                     .workgroup_size = {0, 16}},
                                    {PROBE(constants), .workgroup_size = {2}}};
    start_afresh();
    (void)remove(FILE_NAME);
    OK(spvgen_prepare_from_list(device, &probes, FILE_NAME, 0, &error));
    OK(spvgen_prepare_many(device, used, COUNT_OF(used), 1, NULL, &error));
    OK(spvgen_write_pipeline_list(device, FILE_NAME, &error));
    char text[256] = "";
    FILE *file = fopen(FILE_NAME, "rb");
    assert_true(file != NULL && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    assert_string_equal(text, "# spvgen pipeline-list 1\n"
                              "constants\n"
                              "constants\t1=0x10\t3=0xffffffff\t9=0x3f800000\n"
                              "paint\n");
    start_afresh();
    OK(spvgen_prepare_from_list(device, &probes, FILE_NAME, 2, &error));
    assert_int_equal(created(), 3);
    OK(spvgen_prepare_many(device, used, COUNT_OF(used), 1, NULL, &error));
    assert_int_equal(created(), 3);
}

static void a_list_may_be_stale_or_saved_by_an_editor(void **state) {
    (void)state;
    start_afresh();
    OK(prepare_text(
        "\xEF\xBB\xBF# spvgen pipeline-list 1\r\n\r\ngone\r\nleft_out\r\npaint\t77=1\r\n"
        "too_much_shared\r\nconstants\t0=8 \r\nnothing"));
    assert_int_equal(created(), 2);
    OK(prepare_text("# spvgen keep-list 1\naccumulate\n"));
    assert_int_equal(created(), 3);
    REFUSED(prepare_text("paint\r\nconstants\t3=\r\n"), DAMAGED,
            FILE_NAME ":2: expected constants");
    REFUSED(prepare_text("constants\t4294967296=1"), DAMAGED, ":1: expected");
    REFUSED(prepare_text("constants\t3"), DAMAGED, ":1: expected");
    REFUSED(prepare_text("# spvgen pipeline-list 2\npaint\n"), UNSUPPORTED, "a later version");
    write_list("p\0a\0", 4);
    REFUSED(spvgen_prepare_from_list(device, &probes, FILE_NAME, 0, &error), DAMAGED, "not UTF-8");
    REFUSED(spvgen_prepare_from_list(device, &probes, ".", 0, &error), FILE, "cannot read .");
    assert_int_equal(created(), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OWN(many_are_prepared_on_threads),
        OWN(a_later_run_prepares_what_an_earlier_one_used),
        OWN(a_list_may_be_stale_or_saved_by_an_editor),
    };
    int failed = RUN_GROUP("startup", tests, NULL);
    (void)remove(FILE_NAME);
    return failed;
}
