// What a variant carries beside its text: origins, and settings for the compiler.
#include "variants/variant_list.h"

#include <setjmp.h>
#include <stddef.h>

#include <cmocka.h>

static Variants load(Arena *arena, const char *yaml, const VariantOptions *options) {
    SourceTree tree = {0};
    VEC_PUSH(arena, &tree.templates,
             (SourceFile){.path = "t.glsl",
                          .stem = "t",
                          .extension = "glsl",
                          .text = STR(""),
                          .is_plain = false});
    VEC_PUSH(
        arena, &tree.variant_files,
        (SourceFile){.path = "t.yaml", .stem = "t", .extension = "yaml", .text = str_from(yaml)});
    Diags diags = {0};
    Variants variants;
    VariantList list = variant_list_start(arena, options, &diags);
    assert_true(variant_list_add_tree(&list, &tree));
    assert_true(variant_list_finish(&list, &variants));
    assert_int_equal(diags.list.count, 0);
    return variants;
}

static void expect_origin(const Variant *variant, const char *name, ParameterSource source,
                          uint32_t line, uint32_t column) {
    const Parameter *parameter = variant_parameter(variant, str_from(name));
    assert_non_null(parameter);
    assert_int_equal(parameter->source, source);
    assert_int_equal(parameter->origin.line, line);
    assert_int_equal(parameter->origin.column, column);
}

static void each_parameter_knows_where_it_was_set(void **state) {
    (void)state;
    Arena arena = {0};
    VariantOptions options = {0};
    VEC_PUSH(&arena, &options.defines, (Define){.name = STR("E"), .value = STR("1")});
    VEC_PUSH(&arena, &options.defines, (Define){.name = STR("D"), .value = STR("1")});
    Variants variants = load(&arena,
                             "t: # libyaml counts this as a line end: \xE2\x80\xA8\n"
                             "  parameter_names_with_default_values: {\xC3\xA9: 0, D: 1, I: 1}\n"
                             "  generate_variant_forall:\n"
                             "    A:\n"
                             "      - VALUE: x\n"
                             "      - RANGE: [1, 1]\n"
                             "  shader_variants:\n"
                             "    - NAME: v\n"
                             "      I: 2\n",
                             &options);
    assert_int_equal(variants.count, 2);
    const Variant *first = &variants.items[0];
    assert_int_equal(first->origin.line, 8);
    expect_origin(first, "PRECISION", PARAMETER_BUILT_IN, 0, 0);
    expect_origin(first, "E", PARAMETER_COMMAND_LINE, 0, 0);
    expect_origin(first, "D", PARAMETER_DEFAULT, 2, 48);
    expect_origin(first, "I", PARAMETER_ITEM, 9, 7);
    expect_origin(first, "A", PARAMETER_AXIS, 5, 16);
    expect_origin(&variants.items[1], "A", PARAMETER_AXIS, 6, 16);
    arena_free(&arena);
}

static void an_item_overrides_the_settings_of_its_entry(void **state) {
    (void)state;
    Arena arena = {0};
    Variants variants = load(&arena,
                             "t:\n"
                             "  optional: true\n"
                             "  optimization: size\n"
                             "  parameter_names_with_default_values: {VK_VERSION: 1.30}\n"
                             "  shader_variants:\n"
                             "    - {NAME: a}\n"
                             "    - {NAME: b, optional: no, optimization: none}\n"
                             "    - {NAME: c, optimization: speed}\n",
                             &(VariantOptions){0});
    assert_true(variants.items[0].optional);
    assert_false(variants.items[1].optional);
    assert_int_equal(variants.items[0].optimization, OPTIMIZE_SIZE);
    assert_int_equal(variants.items[1].optimization, OPTIMIZE_NONE);
    assert_int_equal(variants.items[2].optimization, OPTIMIZE_SPEED);
    assert_string_equal(variants.items[0].vulkan_version, "1.3");
    assert_null(variant_parameter(&variants.items[1], STR("optional")));
    arena_free(&arena);
}

static void a_declared_parameter_hides_a_reserved_key(void **state) {
    (void)state;
    Arena arena = {0};
    Variants variants = load(&arena,
                             "t:\n"
                             "  parameter_names_with_default_values: {optional: 0}\n"
                             "  generate_variant_forall: {optimization: [{VALUE: 1}]}\n"
                             "  shader_variants: [{NAME: a, optional: true, optimization: size}]\n",
                             &(VariantOptions){0});
    const Variant *variant = &variants.items[0];
    assert_string_equal(variant->name, "a");
    assert_false(variant->optional);
    assert_int_equal(variant->optimization, OPTIMIZE_INHERIT);
    assert_string_equal(variant->vulkan_version, "1.1");
    assert_true(datum_is_string(&variant_parameter(variant, STR("optimization"))->value, "size"));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_parameter_knows_where_it_was_set),
        cmocka_unit_test(an_item_overrides_the_settings_of_its_entry),
        cmocka_unit_test(a_declared_parameter_hides_a_reserved_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
