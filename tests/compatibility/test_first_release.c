// The packs that 0.1.0 stored still open, and the C that it generated is refused.
#include <spvgen/layout.h>
#include <spvgen/unpack.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

extern const spvgen_registry plain;
extern const uint32_t compressed_code_0[];
extern const uint32_t compressed_slots_0[];

static bool is_among_plain(spvgen_unpacked code) {
    bool found = false;
    for (size_t i = 0; i < plain.shader_count; i++) {
        spvgen_code other = spvgen_shader_code(&plain.shaders[i]);
        found |= other.words != NULL && other.size == code.size &&
                 memcmp(other.words, code.words, code.size) == 0;
    }
    return found;
}

static void its_packs_hold_the_modules_that_it_stored_plainly(void **state) {
    (void)state;
    enum { MODULES = 5 };
    for (size_t i = 0; i < MODULES; i++) {
        const uint32_t *slot = compressed_slots_0 + i * SPVGEN_SLOT_WORDS;
        spvgen_unpacked code;
        assert_int_equal(spvgen_unpack_modules(compressed_code_0 + slot[SPVGEN_SLOT_OFFSET] / 4,
                                               slot[SPVGEN_SLOT_SIZE], slot[SPVGEN_SLOT_INDEX], 1,
                                               &code),
                         SPVGEN_UNPACK_OK);
        assert_true(is_among_plain(code));
        spvgen_unpack_release(&code);
    }
}

static void a_registry_of_another_format_must_be_generated_again(void **state) {
    (void)state;
    const char strings[] = {SPVGEN_NEWEST_FORMAT};
    const spvgen_tables tables = {.records = (const unsigned char *)"", .strings = strings};
    const spvgen_shader later = {.name = "later", .tables = &tables};
    const spvgen_shader *const shaders[] = {&plain.shaders[1], &later};
    for (size_t i = 0; i < 2; i++) {
        spvgen_unpacked code;
        spvgen_layout layout;
        assert_int_equal(spvgen_unpack(shaders[i], &code), SPVGEN_UNPACK_WRONG_VERSION);
        assert_int_equal(spvgen_merge_layout(&shaders[i], 1, NULL, 0, &layout),
                         SPVGEN_LAYOUT_BAD_SHADER);
        assert_non_null(strstr(layout.message, "generate it again"));
    }
    assert_non_null(
        strstr(spvgen_unpack_message(SPVGEN_UNPACK_WRONG_VERSION), "generate it again"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_packs_hold_the_modules_that_it_stored_plainly),
        cmocka_unit_test(a_registry_of_another_format_must_be_generated_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
