#include "source/glsl.h"

#include <setjmp.h>
#include <stddef.h>

#include <cmocka.h>

// `expected` has each #include as its line, then its name in its own brackets.
static void expect_includes(const char *text, const char *expected) {
    Arena arena = {0};
    Buf found = {0};
    GlslLexer lexer = {.text = str_from(text)};
    for (GlslInclude include; glsl_next_include(&lexer, &include);) {
        buf_printf(&found, include.quoted ? "%u'%.*s'" : "%u<%.*s>",
                   (unsigned)glsl_line(&lexer, include.name), STR_ARG(include.name));
    }
    assert_string_equal(buf_finish(&found, &arena).ptr, expected);
    arena_free(&arena);
}

static void includes_are_read_as_the_preprocessor_reads_them(void **state) {
    (void)state;
    expect_includes("#include \"a\"\n\n  #  include <b//c>", "1'a'3<b//c>");
    expect_includes("/* a */ /* b */ # /* c */ include /* d\n */ \"x\\y\"\n", "2'x\\y'");
    expect_includes("#include \\\n  <a>\n#include\n<b>\n#include \"\"\n#include <c", "2<a>");
    expect_includes("/*\n#include <a>\n*/\n// #include <b>\n// \\\n#include <c>\n", "");
    expect_includes("x; #include <a>\n#define X \\\n#include <b>\n#includes <c>\n", "");
    expect_includes("f(\"/*\");\n#include <a>\n$x = '/*'\n#include <b>\n/*/\n#include <c>",
                    "2<a>4<b>");
}

static void a_word_is_whole_and_outside_comments(void **state) {
    (void)state;
    assert_int_equal(glsl_find_word(STR("ab /* a */ a_ // a\na"), STR("a")), 19);
    assert_int_equal(glsl_find_word(STR("ba // a"), STR("a")), STR_NOT_FOUND);
}

static void an_open_end_is_noticed(void **state) {
    (void)state;
    assert_true(glsl_ends_open(STR("a /*/")));
    assert_true(glsl_ends_open(STR("// a \\\n")));
    assert_false(glsl_ends_open(STR("a /**/ \"/*\" // /*")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(includes_are_read_as_the_preprocessor_reads_them),
        cmocka_unit_test(a_word_is_whole_and_outside_comments),
        cmocka_unit_test(an_open_end_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
