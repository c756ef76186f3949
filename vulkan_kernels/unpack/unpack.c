#include <spvgen/unpack.h>

#include <stdlib.h>

spvgen_unpack_result spvgen_unpack(const spvgen_shader *shader, spvgen_unpacked *code) {
    *code = (spvgen_unpacked){0};
    if (spvgen_shader_format(shader) != SPVGEN_NEWEST_FORMAT) {
        return SPVGEN_UNPACK_WRONG_VERSION;
    }
    if (shader->slot == SPVGEN_NO_SLOT) {
        return SPVGEN_UNPACK_LEFT_OUT;
    }
    const uint32_t *slot;
    const uint32_t *data = spvgen_shader_data(shader, &slot);
    if (shader->tables->compressed) {
        return spvgen_unpack_modules(data, slot[SPVGEN_SLOT_SIZE], slot[SPVGEN_SLOT_INDEX], 1,
                                     code);
    }
    *code = (spvgen_unpacked){.words = data, .size = slot[SPVGEN_SLOT_SIZE]};
    return SPVGEN_UNPACK_OK;
}

void spvgen_unpack_release(spvgen_unpacked *code) {
    free(code->memory);
    *code = (spvgen_unpacked){0};
}

const char *spvgen_unpack_message(spvgen_unpack_result result) {
    switch (result) {
    case SPVGEN_UNPACK_OK:
        return "no error";
    case SPVGEN_UNPACK_LEFT_OUT:
        return "the shader was left out, because its compiler lacked an extension";
    case SPVGEN_UNPACK_DAMAGED:
        return "the compressed shader data is damaged";
    case SPVGEN_UNPACK_WRONG_VERSION:
        return "the registry is from another version of spvgen than this library: generate it "
               "again";
    case SPVGEN_UNPACK_OUT_OF_MEMORY:
        return "out of memory while unpacking a shader";
    case SPVGEN_UNPACK_DISABLED:
        return "the shaders are compressed, but spvgen was built with SPVGEN_WITH_ZSTD=OFF";
    }
    return "unknown error";
}
