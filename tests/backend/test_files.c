// The pipeline cache, the keep-list and the profile. Files go in the working directory.
#include "accumulate.h"
#include "disguise.h"

#include <stdio.h>
#include <string.h>

#define FILE_NAME "backend-é.tmp"

static char content[1 << 20];

static size_t read_content(void) {
    FILE *file = fopen(FILE_NAME, "rb");
    assert_non_null(file);
    size_t size = fread(content, 1, sizeof content - 1, file);
    content[size] = '\0';
    assert_int_equal(fclose(file), 0);
    return size;
}

static void write_content(size_t size) {
    FILE *file = fopen(FILE_NAME, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(content, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

// How many bytes of the cache file a new device gives its driver.
static size_t load_cache(Disguise look, bool add_pipeline) {
    spvgen_device *fresh = spvgen_device_create(
        &(spvgen_device_desc){.get_instance_proc_addr = wear(look), .pipeline_cache = FILE_NAME},
        &error);
    OK(fresh);
    assert_int_equal(spvgen_device_get_stats(fresh).cache_bytes_loaded,
                     disguise.pipeline_cache_size);
    OK(!add_pipeline ||
       spvgen_prepare(fresh, &(spvgen_dispatch){.shader = PROBE(accumulate)}, &error));
    spvgen_device_destroy(fresh);
    return disguise.pipeline_cache_size;
}

static void the_pipeline_cache_is_reloaded_unless_it_differs(void **state) {
    (void)state;
    enum { HEADER = 64 };
    const Disguise same = {0};
    (void)remove(FILE_NAME);
    assert_int_equal(load_cache(same, true), 0);
    const size_t size = read_content();
    assert_memory_equal(content, "spvgenPC\2\0\0\0", 12);
    assert_true(size > HEADER);
    assert_int_equal(content[56], sizeof(void *));
    assert_int_equal(load_cache(same, false), size - HEADER);
    assert_int_equal(load_cache((Disguise){.driver_version = 1}, false), 0);
    assert_int_equal(load_cache((Disguise){.vendor_id = 1}, false), 0);

    // A byte in each field of the header, and at each end of the data.
    const size_t positions[] = {0, 8, 12, 16, 20, 39, 40, 55, 56, HEADER, size - 1};
    for (size_t i = 0; i < COUNT_OF(positions); i++) {
        content[positions[i]] ^= 2;
        write_content(size);
        content[positions[i]] ^= 2;
        assert_int_equal(load_cache(same, false), 0);
    }
    const size_t lengths[] = {0, 9, HEADER, size + 1, size - 1};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        write_content(lengths[i]);
        assert_int_equal(load_cache(same, false), 0);
    }
    assert_int_equal(load_cache(same, true), 0);
    assert_true(load_cache(same, false) > 0); // mended by the run before
    assert_int_equal(load_cache((Disguise){.rejects_cache_data = true}, true), 0);
}

static void a_cache_that_cannot_be_written_costs_only_an_error(void **state) {
    (void)state;
    REFUSED(spvgen_save_pipeline_cache(device, &error), INVALID, "without a pipeline_cache");
    const char *const paths[] = {"absent/cache", "."};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        spvgen_device *fresh = open_validated((spvgen_device_desc){.pipeline_cache = paths[i]});
        OK(spvgen_prepare(fresh, &(spvgen_dispatch){.shader = PROBE(nothing)}, &error));
        REFUSED(spvgen_save_pipeline_cache(fresh, &error), FILE, paths[i]);
        spvgen_device_destroy(fresh);
    }
}

static void the_keep_list_names_what_was_used(void **state) {
    (void)state;
    spvgen_device *fresh = open_validated((spvgen_device_desc){0});
    spvgen_shader copy = *PROBE(nothing);
    const spvgen_dispatch used[] = {{.shader = PROBE(paint)},
                                    {.shader = &copy},
                                    {.shader = PROBE(nothing)},
                                    {.shader = PROBE(constants)},
                                    {PROBE(constants), SPVGEN_CONSTANTS({3, 1})}};
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        OK(spvgen_prepare(fresh, &used[i], &error));
    }
    spvgen_forget(fresh, &copy);
    OK(spvgen_supports(fresh, PROBE(uniforms), &error));
    assert_false(spvgen_prepare(fresh, &(spvgen_dispatch){.shader = PROBE(too_much_shared)}, NULL));
    OK(spvgen_write_keep_list(fresh, FILE_NAME, &error));
    (void)read_content();
    assert_string_equal(content, "# spvgen keep-list 1\nconstants\nnothing\npaint\n");
    REFUSED(spvgen_write_keep_list(fresh, "absent/keep", &error), FILE, "cannot write absent/keep");
    spvgen_device_destroy(fresh);
}

static void start_profiling(void) {
    if (!SPVGEN_WITH_PROFILING) {
        REFUSED(spvgen_profile_start(device, &error), UNSUPPORTED, "SPVGEN_WITH_PROFILING is off");
        print_message("skipped: SPVGEN_WITH_PROFILING is off\n");
        skip();
    }
    OK(spvgen_profile_start(device, &error));
    spvgen_profile_clear(device);
}

static void every_run_of_every_command_is_an_event(void **state) {
    (void)state;
    enum { STEPS = 300 }; // more than one pool of queries
    spvgen_buffer *y = new_word(0);
    spvgen_buffer *x = new_word(1);
    spvgen_batch *untimed = new_batch();
    spvgen_batch *prefill = new_batch();
    spvgen_batch *decode = new_batch();
    OK(accumulate(untimed, y, 1, x, &error));
    start_profiling();
    OK(spvgen_profile_phase(device, "prefill", &error));
    for (size_t i = 0; i < STEPS; i++) {
        OK(accumulate(prefill, y, 1, x, &error));
    }
    OK(spvgen_profile_phase(device, "decode", &error));
    OK(spvgen_batch_copy(decode, x, 0, y, 0, 4, &error));
    spvgen_profile_stop(device);
    OK(accumulate(decode, y, 1, x, &error));
    OK(spvgen_batch_submit(prefill, &error) && spvgen_batch_submit(untimed, &error));
    OK(spvgen_batch_run(decode, &error) && spvgen_batch_run(decode, &error));
    assert_int_equal(read_word(y, 0), 4 * (STEPS + 1));

    size_t count = 0;
    const spvgen_profile_event *events = spvgen_profile_events(device, &count);
    assert_int_equal(count, STEPS + 2);
    double end = 0;
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(events[i].name, i < STEPS ? "accumulate" : "(copy)");
        assert_string_equal(events[i].phase, i < STEPS ? "prefill" : "decode");
        assert_int_equal(events[i].groups[2], i < STEPS);
        assert_true(events[i].start_ns >= end - 1 && events[i].duration_ns >= 0);
        end = events[i].start_ns + events[i].duration_ns;
    }
    assert_true(end > 0 && end < 600e9);

    const char *table = spvgen_profile_table(device, &error);
    OK(table);
    assert_memory_equal(table, "prefill: ", 9);
    assert_non_null(strstr(table, "\n  accumulate     300 "));
    assert_non_null(strstr(strstr(table, "\n\ndecode: "), "\n  (copy)       2 "));
    spvgen_profile_clear(device);
    assert_string_equal(spvgen_profile_table(device, &error), "");
}

static void a_label_stays_text_in_the_trace(void **state) {
    (void)state;
    start_profiling();
    OK(spvgen_profile_phase(device, "say \"é\"\\\n%s", &error));
    OK(spvgen_run(device, &(spvgen_dispatch){PROBE(nothing), .groups = {2, 3}}, &error));
    OK(spvgen_profile_write_trace(device, FILE_NAME, &error));
    (void)read_content();
    assert_non_null(strstr(content, "\"name\":\"say \\u0022é\\u0022\\u005c\\u000a%s\""));
    assert_non_null(strstr(content, "\"groups\":[2,3,1]"));
    REFUSED(spvgen_profile_write_trace(device, "absent/trace", &error), FILE, "absent/trace");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_pipeline_cache_is_reloaded_unless_it_differs),
        TEST(a_cache_that_cannot_be_written_costs_only_an_error),
        TEST(the_keep_list_names_what_was_used),
        TEST(every_run_of_every_command_is_an_event),
        TEST(a_label_stays_text_in_the_trace),
    };
    int failed = RUN_GROUP("files", tests, open_device);
    (void)remove(FILE_NAME);
    return failed;
}
