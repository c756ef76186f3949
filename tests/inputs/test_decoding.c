#include "source/source.h"

#include <setjmp.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static void expect_text(Str bytes, const char *expected) {
    Arena arena = {0};
    Diags diags = {0};
    Str text;
    assert_true(source_decode(&arena, "f", bytes, &text, &diags));
    assert_string_equal(text.ptr, expected);
    assert_int_equal(text.len, strlen(expected));
    arena_free(&arena);
}

static void expect_error(Str bytes, uint32_t line, uint32_t column, const char *cause) {
    Arena arena = {0};
    Diags diags = {0};
    Str text;
    assert_false(source_decode(&arena, "f", bytes, &text, &diags));
    assert_int_equal(diags.list.count, 1);
    const Diag *diag = diags.list.items[0];
    assert_non_null(strstr(diag->message, cause));
    assert_int_equal(diag->loc.line, line);
    assert_int_equal(diag->loc.column, column);
    diags_free(&diags);
    arena_free(&arena);
}

static void line_ends_become_lf(void **state) {
    (void)state;
    expect_text(STR(""), "");
    expect_text(STR("a\r\nb\rc\nd"), "a\nb\nc\nd");
    expect_text(STR("a\r\rb\r"), "a\n\nb\n");
    expect_text(STR("a\n\rb"), "a\n\nb");
}

static void cr_cr_lf_is_one_line_end_unless_cr_ends_other_lines(void **state) {
    (void)state;
    expect_text(STR("a\\\r\r\nb\r\r\n\r\r\n"), "a\\\nb\n\n");
    expect_text(STR("a\r\r\nb\r\nc\r\r\r\nd\n"), "a\nb\nc\nd\n");
    expect_text(STR("a\rb\r\r\nc"), "a\nb\n\nc");
}

static void byte_order_marks_choose_the_encoding(void **state) {
    (void)state;
    expect_text(STR("\xEF\xBB\xBF\xEF\xBB\xBFx"), "x");
    expect_text(STR("\xFF\xFE"), "");
    expect_text(STR("\xFF\xFEx\0\r\0\n\0\xE9\0"), "x\n\xC3\xA9");
    expect_text(STR("\xFE\xFF\xD8\x3D\xDE\x00\x0D\x0A"), "\xF0\x9F\x98\x80\xE0\xB4\x8A");
}

static void clean_text_is_not_copied(void **state) {
    (void)state;
    Arena arena = {0};
    Diags diags = {0};
    Str bytes = STR("caf\xC3\xA9\n");
    Str text;
    assert_true(source_decode(&arena, "f", bytes, &text, &diags));
    assert_ptr_equal(text.ptr, bytes.ptr);
}

static void other_encodings_are_named(void **state) {
    (void)state;
    expect_error(STR("a\r\nb\rcaf\xE9\n"), 3, 4, "0xE9 is not valid UTF-8");
    expect_error(STR("\xED\xA0\x80"), 1, 1, "Latin-1");
    expect_error(STR("x\xC3"), 1, 2, "UTF-8");
    expect_error(STR("one\ntwo\0three"), 2, 4, "NUL");
    expect_error(STR("a\0b\0\n\0"), 1, 2, "UTF-16 without a byte order mark");
    expect_error(STR("\0a\0b\0\n"), 1, 1, "UTF-16 without a byte order mark");
    expect_error(STR("\xFF\xFE\0\0a\0\0\0"), 1, 1, "UTF-32");
    expect_error(STR("\xFF\xFE\n\0x\0y"), 2, 2, "cut short");
    expect_error(STR("\xFF\xFE\n\0\x3D\xD8x\0"), 2, 1, "half a character");
}

static void a_bad_byte_is_found_at_every_offset(void **state) {
    (void)state;
    char line[100];
    for (uint32_t offset = 0; offset < sizeof line; offset++) {
        memset(line, 'x', sizeof line);
        line[offset] = '\xE9';
        expect_error((Str){line, sizeof line}, 1, offset + 1, "UTF-8");
    }
}

static void version_is_sought_outside_comments(void **state) {
    (void)state;
    assert_true(source_has_version(STR("/* a */ #  version 450")));
    assert_true(source_has_version(STR("// a\n$if X:\n  #version 450\n")));
    assert_false(source_has_version(STR("// #version 450\n/*\n#version 450\n*/\n$#version\n")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_ends_become_lf),
        cmocka_unit_test(cr_cr_lf_is_one_line_end_unless_cr_ends_other_lines),
        cmocka_unit_test(byte_order_marks_choose_the_encoding),
        cmocka_unit_test(clean_text_is_not_copied),
        cmocka_unit_test(other_encodings_are_named),
        cmocka_unit_test(a_bad_byte_is_found_at_every_offset),
        cmocka_unit_test(version_is_sought_outside_comments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
