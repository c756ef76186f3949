// The input is a SPIR-V module. What is reflected also goes into a manifest and a registry.
#include "emit/c_header.h"
#include "fuzz.h"

static void describe(Arena *arena, Spirv module, const Reflection *reflection) {
    SourceFile source = {.path = "input.comp",
                         .stem = "input",
                         .extension = "comp",
                         .text = STR(""),
                         .is_plain = true};
    Variant variant = {.name = "input",
                       .file_name = "input.comp",
                       .source = &source,
                       .is_shader = true,
                       .vulkan_version = "1.1"};
    Shader shader = {.variant = &variant,
                     .module = module,
                     .reflection = reflection,
                     .metadata = &(Metadata){.tile_size = {1, 1, 1}}};
    Buf json = {0};
    emit_shader_json(&json, &shader);
    REQUIRE(!str_contains(buf_str(&json), "\n"));
    buf_free(&json);

    Buf header = {0};
    c_header_render(&header, arena, "shaders", &(const Shader *){&shader}, 1);
    buf_free(&header);

    const spvgen_shader *stored = emit_shader_in_memory(arena, &shader);
    REQUIRE(spvgen_shader_info(stored).binding_count == reflection->bindings.count);
    for (uint32_t i = 0; i < reflection->bindings.count; i++) {
        const spvgen_binding *expected = &reflection->bindings.items[i].info;
        spvgen_binding binding = spvgen_shader_binding(stored, i);
        REQUIRE(binding.set == expected->set && binding.binding == expected->binding);
        REQUIRE(str_is(str_from(binding.name), expected->name));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Arena scratch = {0};
    Diags diags = {0};
    size_t count = size / sizeof(uint32_t);
    Spirv module = {arena_copy(&arena, data, count * sizeof(uint32_t)), count};
    const Reflection *reflection =
        reflect_module(&arena, &scratch, module, module, FILE_LOC("input.comp"), &diags);
    arena_free(&scratch);
    require_explained(reflection != NULL, &diags, 0);
    if (reflection) {
        describe(&arena, module, reflection);
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
