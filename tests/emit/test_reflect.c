// Reflection of broken modules, a shader held in memory, and depfiles.
#include "emit/c_header.h"
#include "samples.h"

#include <setjmp.h>

#include <cmocka.h>

static const SourceFile source = {.path = "k.glsl", .stem = "k"};
static const Variant variant = {.name = "kernel", .source = &source};

static Spirv code_of(const spvgen_shader *shader) {
    spvgen_code code = spvgen_shader_code(shader);
    return (Spirv){code.words, code.size / sizeof(uint32_t)};
}

// Whatever reflection accepts must also survive being written out.
static bool reflects(Spirv module) {
    Arena arena = {0};
    Diags diags = {0};
    module.words = arena_copy(&arena, module.words, module.count * sizeof(uint32_t));
    Shader shader = {
        .variant = &variant, .module = module, .metadata = &(Metadata){.subgroup_size = 0}};
    shader.reflection = reflect_module(&arena, &arena, module, module, NO_LOC, &diags);
    assert_int_equal(diags.error_count, shader.reflection == NULL);
    if (shader.reflection != NULL) {
        Buf json = {0};
        emit_shader_json(&json, &shader);
        buf_free(&json);
        assert_int_equal(spvgen_shader_info(emit_shader_in_memory(&arena, &shader)).binding_count,
                         shader.reflection->bindings.count);
    }
    diags_free(&diags);
    arena_free(&arena);
    return shader.reflection != NULL;
}

static void a_cut_declaration_is_an_error(void **unused) {
    (void)unused;
    enum { OP_FUNCTION = 54 };
    Spirv module = code_of(SPVGEN_SHADER(samples, bytes));
    size_t boundary = SPIRV_HEADER_WORDS;
    for (size_t count = 0;
         boundary < module.count && (module.words[boundary] & 0xFFFF) != OP_FUNCTION; count++) {
        assert_int_equal(reflects((Spirv){module.words, count}), count == boundary);
        boundary += count == boundary ? module.words[count] >> 16 : 0;
    }
    assert_in_range(boundary, SPIRV_HEADER_WORDS + 1, module.count - 1);
}

static void any_changed_word_is_survived(void **unused) {
    (void)unused;
    Arena arena = {0};
    const Spirv modules[] = {code_of(SPVGEN_SHADER(samples, declarations)),
                             code_of(SPVGEN_SHADER(samples, long_vote))};
    for (size_t m = 0; m < COUNT_OF(modules); m++) {
        Spirv module = modules[m];
        uint32_t *words = arena_copy(&arena, module.words, module.count * sizeof *words);
        for (size_t i = 1; i < module.count; i++) {
            // A neighbour's id makes a type refer to itself.
            const uint32_t changes[] = {0, UINT32_MAX, words[i] + 1, words[i] - 0x10000,
                                        words[i - 1] & 0xFFFF};
            for (size_t k = 0; k < COUNT_OF(changes); k++) {
                words[i] = changes[k];
                reflects((Spirv){words, module.count});
            }
            words[i] = module.words[i];
        }
    }
    arena_free(&arena);
}

static void doubling_structs_are_refused(void **unused) {
    (void)unused;
    enum { DEPTH = 60, PUSH_CONSTANT = 9 };
    uint32_t words[DEPTH * 4 + 16] = {0x07230203, 0x10000, 0, 100, 0, 3 << 16 | 22, 1, 32};
    size_t count = 8;
    for (uint32_t id = 2; id <= DEPTH + 1; id++, count += 4) {
        memcpy(&words[count], (uint32_t[]){4 << 16 | 30, id, id - 1, id - 1}, 16);
    }
    const uint32_t variable[] = {4 << 16 | 32, 90, PUSH_CONSTANT, DEPTH + 1, 4 << 16 | 59,
                                 90,           91, PUSH_CONSTANT};
    memcpy(&words[count], variable, sizeof variable);
    assert_true(reflects((Spirv){words, count}));
    assert_false(reflects((Spirv){words, count + COUNT_OF(variable)}));
}

static void a_shader_in_memory_outlives_its_reflection(void **unused) {
    (void)unused;
    Arena arena = {0};
    Arena temporary = {0};
    Diags diags = {0};
    Spirv module = code_of(SPVGEN_SHADER(samples, declarations));
    Shader shader = {
        .variant = &variant, .module = module, .metadata = &(Metadata){.subgroup_size = 0}};
    shader.reflection = reflect_module(&temporary, &temporary, module, module, NO_LOC, &diags);
    const spvgen_shader *held = emit_shader_in_memory(&arena, &shader);
    arena_free(&temporary);

    assert_ptr_equal(spvgen_shader_code(held).words, module.words);
    assert_int_equal(spvgen_shader_code(held).size, module.count * 4);
    spvgen_binding volume = spvgen_shader_binding(held, 3);
    assert_string_equal(volume.name, "volume");
    assert_int_equal(volume.image_dimension, SPVGEN_IMAGE_3D);
    assert_int_equal(volume.image_format, 97); // VK_FORMAT_R16G16B16A16_SFLOAT
    spvgen_member transform = spvgen_binding_member(held, 9, 2);
    assert_int_equal(transform.scalar, SPVGEN_SCALAR_FLOAT32);
    assert_int_equal(transform.columns, 2);
    assert_int_equal(transform.components, 3);
    assert_int_equal(spvgen_binding_member(held, 9, 7).array_count, 100);
    assert_int_equal(spvgen_shader_spec_constant(held, 2).default_bits, 0xBFC00000); // -1.5f
    assert_int_equal(spvgen_shader_spec_constant(held, 4).default_bits, 0xFFFFFFFE);
    assert_int_equal(spvgen_shader_spec_constant(held, 4).scalar, SPVGEN_SCALAR_INT32);
    arena_free(&arena);
}

static void a_record_gives_back_the_same_description(void **unused) {
    (void)unused;
    Diags diags = {0};
    Arena *arena = &diags.arena;
    Spirv module = code_of(SPVGEN_SHADER(samples, declarations));
    Metadata metadata = {{4, 2, 1}, 64, "conv", {(const char *[]){"adreno"}, 1, 1}};
    Shader shaders[2] = {{.variant = &variant, .module = module, .metadata = &metadata}};
    shaders[0].reflection = reflect_module(arena, arena, module, module, NO_LOC, &diags);
    shaders[1] = shaders[0];
    Buf record = {0};
    reflect_write(&record, shaders[0].reflection, shaders[0].metadata);
    RecordReader reader = {buf_finish(&record, arena), false};
    assert_true(reflect_read(arena, &reader, &shaders[1].reflection, &shaders[1].metadata));
    assert_ptr_not_equal(shaders[0].reflection, shaders[1].reflection);

    const char *texts[2];
    for (size_t i = 0; i < 2; i++) {
        Buf text = {0};
        emit_shader_json(&text, &shaders[i]);
        c_header_render(&text, arena, "name", (const Shader *[]){&shaders[i]}, 1);
        texts[i] = buf_finish(&text, arena).ptr;
    }
    assert_string_equal(texts[0], texts[1]);
    diags_free(&diags);
}

static void check_depfile(const char *input, const char *expected) {
    Buf out = {0};
    Diags diags = {0};
    assert_true(emit_depfile(&out, "my out", &(StringList){&input, 1, 1}, &diags));
    buf_add_char(&out, 0);
    assert_string_equal(out.data, str_format(&diags.arena, "my\\ out: \\\n  %s\n", expected));
    buf_free(&out);
    diags_free(&diags);
}

// As an input, such a path makes the rule always run. As the target, it is refused.
static void check_unwritable_path(const char *path) {
    check_depfile(path, ".spvgen-always\n.spvgen-always:");
    Buf out = {0};
    Diags diags = {0};
    assert_false(emit_depfile(&out, path, &(StringList){0}, &diags));
    assert_int_equal(diags.error_count, 1);
    buf_free(&out);
    diags_free(&diags);
}

static void depfiles_are_escaped(void **unused) {
    (void)unused;
    check_depfile("/a b/#1 (é)/$x.glsl", "/a\\ b/\\#1\\ (é)/$$x.glsl");
    check_depfile("C:/a: b", "C:/a\\:\\ b");
    check_depfile("a\\ b\\c", "a\\\\\\ b\\c");
    check_unwritable_path("a\nother: rule");
    check_unwritable_path("a\tb");
    check_unwritable_path("a;recipe");
    check_unwritable_path("a|b");
    check_unwritable_path("a\\");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_declaration_is_an_error),
        cmocka_unit_test(any_changed_word_is_survived),
        cmocka_unit_test(doubling_structs_are_refused),
        cmocka_unit_test(a_shader_in_memory_outlives_its_reflection),
        cmocka_unit_test(a_record_gives_back_the_same_description),
        cmocka_unit_test(depfiles_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
