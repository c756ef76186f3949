#include "base/diag.h"
#include "base/json.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/record.h"
#include "os/os.h"
#include "os/posix/cgroup.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static void utf8_follows_the_standard(void **state) {
    (void)state;
    const char *const invalid[] = {"\x80",         "\xC0\xAF",         "\xE0\x9F\xBF",
                                   "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"};
    uint32_t decoded = 0;
    for (size_t i = 0; i < COUNT_OF(invalid); i++) {
        assert_int_equal(utf8_decode(str_from(invalid[i]), &decoded), 0);
    }
    assert_int_equal(utf8_decode(STR("\xE2\x82\xAC"), &decoded), 3);
    assert_int_equal(decoded, 0x20AC);
    Buf text = {0};
    buf_add_code_point(&text, 0x1F600);
    assert_true(str_is(buf_str(&text), "\xF0\x9F\x98\x80"));
    buf_free(&text);
}

static void numbers_and_json_strings_print_exactly(void **state) {
    (void)state;
    Buf text = {0};
    buf_add_int(&text, INT64_MIN);
    json_string(&text, NULL, STR("a\"\\\n\0\xFF\xC3\xA9"));
    assert_true(str_is(buf_str(&text),
                       "-9223372036854775808, \"a\\\"\\\\\\n\\u0000\xEF\xBF\xBD\xC3\xA9\""));
    buf_free(&text);
}

static void paths_are_tidied_and_split(void **state) {
    (void)state;
    Arena arena = {0};
    assert_string_equal(path_tidy(&arena, ".//a/./b/../c/"), "a/b/../c");
    assert_string_equal(path_tidy(&arena, "./"), ".");
    assert_string_equal(path_directory(&arena, "/a"), "/");
    assert_string_equal(path_directory(&arena, "a"), "");
    assert_string_equal(path_join(&arena, "a/", "b"), "a/b");
    assert_string_equal(path_join(&arena, "a", "/b"), "/b");
    arena_free(&arena);
}

static void a_map_keeps_every_key_as_it_grows(void **state) {
    (void)state;
    Arena arena = {0};
    Map map = {0};
    for (int i = 0; i < 1000; i++) {
        const char *key = str_format(&arena, "%d", i);
        map_put(&arena, &map, str_from(key), key);
    }
    for (int i = 0; i < 1000; i++) {
        const char *key = str_format(&arena, "%d", i);
        assert_string_equal(map_get(&map, str_from(key)), key);
    }
    assert_null(map_get(&map, STR("1000")));
    arena_free(&arena);
}

static void suggestions_are_the_nearest_names_only(void **state) {
    (void)state;
    const char *const names[] = {"RADIO", "RADIUS", "DEPTH"};
    Suggestion swapped = {.wanted = STR("raduis")};
    Suggestion unrelated = {.wanted = STR("WIDTH_X")};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        suggest_offer(&swapped, str_from(names[i]));
        suggest_offer(&unrelated, str_from(names[i]));
    }
    assert_int_equal(swapped.count, 1);
    assert_true(str_is(swapped.nearest[0], "RADIUS"));
    assert_int_equal(unrelated.count, 0);
}

static void every_truncation_of_a_record_is_damage(void **state) {
    (void)state;
    Buf record = {0};
    record_add_text(&record, "8 bytes!");
    record_add_int(&record, 7);
    for (size_t length = 0; length <= record.len; length++) {
        RecordReader reader = {.rest = {record.data, length}};
        const char *text = record_read_text(&reader);
        uint64_t number = record_read_int(&reader);
        assert_int_equal(reader.damaged, length < record.len);
        assert_true(reader.damaged || (strcmp(text, "8 bytes!") == 0 && number == 7));
    }
    buf_free(&record);
}

static void count_visit(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)worker, (void)scratch;
    ((unsigned *)context)[index]++;
}

static void each_job_runs_once(void **state) {
    (void)state;
    unsigned visits[500] = {0};
    parallel_for(7, COUNT_OF(visits), count_visit, visits);
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        assert_int_equal(visits[i], 1);
    }
}

// `files` alternates paths and contents, deepest first; "self" stands for /proc/self/cgroup.
static unsigned quota_with(const char *const *files, size_t count) {
    Arena arena = {0};
    const char *root = os_make_temporary_directory(&arena);
    for (size_t i = 0; i < count; i += 2) {
        const char *path = path_join(&arena, root, files[i]);
        Str content = str_from(files[i + 1]);
        assert_true(os_make_directories(path_directory(&arena, path)));
        assert_true(os_write_file(path, &content, 1));
    }
    unsigned quota = cgroup_cpu_limit(path_join(&arena, root, "self"), root);
    for (size_t i = 0; i < count; i += 2) {
        (void)os_remove_flat_directory(path_directory(&arena, path_join(&arena, root, files[i])));
    }
    arena_free(&arena);
    return quota;
}

static void the_tightest_cgroup_quota_counts(void **state) {
    (void)state;
    const char *const parent_is_tighter[] = {
        "a/b/cpu.max", "800000 100000\n", "a/cpu.max", "250000 100000\n", "self", "0::/a/b\n"};
    const char *const unlimited[] = {"cpu.max", "max 100000\n", "self", "0::/\n"};
    const char *const version_1[] = {"cpu/cpu.cfs_quota_us",
                                     "50000\n",
                                     "cpu/cpu.cfs_period_us",
                                     "100000\n",
                                     "self",
                                     "3:cpuset:/\n2:cpu,cpuacct:/outside\n"};
    assert_int_equal(quota_with(parent_is_tighter, COUNT_OF(parent_is_tighter)), 3);
    assert_int_equal(quota_with(unlimited, COUNT_OF(unlimited)), UINT_MAX);
    assert_int_equal(quota_with(version_1, COUNT_OF(version_1)), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_follows_the_standard),
        cmocka_unit_test(numbers_and_json_strings_print_exactly),
        cmocka_unit_test(paths_are_tidied_and_split),
        cmocka_unit_test(a_map_keeps_every_key_as_it_grows),
        cmocka_unit_test(suggestions_are_the_nearest_names_only),
        cmocka_unit_test(every_truncation_of_a_record_is_damage),
        cmocka_unit_test(each_job_runs_once),
        cmocka_unit_test(the_tightest_cgroup_quota_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
