// A registry's data file. Its checksum is mended first, so that damage reaches the later checks.
// Whatever loads is then read through every function of registry.h.
#include "fuzz.h"
#include "spirv/data_format.h"

#include <spvgen/load.h>
#include <spvgen/unpack.h>

static volatile size_t sink;

static void read_text(const char *text) {
    REQUIRE(text != NULL);
    sink += strlen(text);
}

static void read_optional_text(const char *text) {
    read_text(text != NULL ? text : "");
}

static void read_member(spvgen_member member) {
    read_text(member.name);
    read_text(spvgen_scalar_name(member.scalar));
}

static void read_bindings(const spvgen_shader *shader, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const spvgen_binding binding = spvgen_shader_binding(shader, i);
        read_text(binding.name);
        read_text(spvgen_binding_type_name(binding.type));
        for (uint32_t j = 0; j < binding.member_count; j++) {
            read_member(spvgen_binding_member(shader, i, j));
        }
        for (enum spvgen_property at = 0; at < SPVGEN_BINDING_PROPERTY_COUNT; at++) {
            sink += spvgen_binding_property(shader, i, at);
        }
    }
}

#define EACH(count) for (uint32_t i = 0; i < (count); i++)

static void read_shader(const spvgen_shader *shader) {
    const spvgen_info info = spvgen_shader_info(shader);
    read_text(info.template_name);
    read_optional_text(info.missing_extension);
    read_optional_text(info.operation);
    read_text(spvgen_stage_name(spvgen_shader_stage(shader)));
    read_text(spvgen_shader_entry_point(shader));
    read_bindings(shader, info.binding_count);
    EACH(info.push_constant_count) {
        read_member(spvgen_shader_push_constant(shader, i));
    }
    EACH(info.spec_constant_count) {
        read_text(spvgen_shader_spec_constant(shader, i).name);
    }
    EACH(info.extension_count) {
        read_text(spvgen_shader_extension(shader, i).name);
    }
    EACH(info.dispatch_key_count) {
        read_text(spvgen_shader_dispatch_key(shader, i));
    }
    EACH(spvgen_shader_need_count(shader)) {
        read_text(spvgen_shader_need(shader, i));
    }
    EACH(spvgen_shader_input_count(shader)) {
        read_text(spvgen_shader_input(shader, i).name);
    }
    EACH(spvgen_shader_output_count(shader)) {
        read_text(spvgen_shader_output(shader, i).name);
    }
    spvgen_unpacked code;
    if (spvgen_unpack(shader, &code) == SPVGEN_UNPACK_OK && code.size > 0) {
        sink += code.words[0] + code.words[code.size / sizeof *code.words - 1];
    }
    spvgen_unpack_release(&code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    DataHeader *file = calloc(1, size + sizeof *file);
    REQUIRE(file != NULL);
    memcpy(file, data, size);
    data_checksum(file, size, file->checksum);
    spvgen_loaded *loaded = NULL;
    spvgen_load_result result = spvgen_load_memory(file, size, &loaded);
    free(file);
    REQUIRE((result == SPVGEN_LOAD_OK) == (loaded != NULL));
    const spvgen_registry *registry = spvgen_loaded_registry(loaded);
    for (size_t i = 0; registry != NULL && i < registry->shader_count; i++) {
        REQUIRE(spvgen_find_declared(registry, registry->shaders[i].name) == &registry->shaders[i]);
        read_shader(&registry->shaders[i]);
    }
    spvgen_loaded_free(loaded);
    return 0;
}
