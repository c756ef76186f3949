// Stands in for decode.c in a build without zstd.
#include <spvgen/unpack.h>

spvgen_unpack_result spvgen_unpack_modules(const void *pack, size_t pack_size, uint32_t first,
                                           uint32_t count, spvgen_unpacked *codes) {
    (void)pack;
    (void)pack_size;
    (void)first;
    for (uint32_t i = 0; i < count; i++) {
        codes[i] = (spvgen_unpacked){0};
    }
    return SPVGEN_UNPACK_DISABLED;
}
