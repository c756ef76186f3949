// Getting the SPIR-V of a shader from any registry, compressed or not. Link spvgen::unpack.
//
// Nothing is unpacked until it is asked for, and nothing is kept between calls, so every function
// may be called from any thread.
#ifndef SPVGEN_UNPACK_H
#define SPVGEN_UNPACK_H

#include "export.h"
#include "registry.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum spvgen_unpack_result {
    SPVGEN_UNPACK_OK,
    SPVGEN_UNPACK_LEFT_OUT, // an optional variant that has no code
    SPVGEN_UNPACK_DAMAGED,
    SPVGEN_UNPACK_WRONG_VERSION, // the registry or the pack has another format
    SPVGEN_UNPACK_OUT_OF_MEMORY,
    SPVGEN_UNPACK_DISABLED // the library was built with SPVGEN_WITH_ZSTD off
} spvgen_unpack_result;

typedef struct spvgen_unpacked {
    const uint32_t *words;
    size_t size;  // in bytes
    void *memory; // NULL when `words` points into the registry
} spvgen_unpacked;

// A failure leaves `code` zeroed. Vulkan copies the words, so they can be released as soon as the
// shader module exists.
SPVGEN_API spvgen_unpack_result spvgen_unpack(const spvgen_shader *shader, spvgen_unpacked *code);
SPVGEN_API void spvgen_unpack_release(spvgen_unpacked *code); // accepts a zeroed one
SPVGEN_API const char *spvgen_unpack_message(spvgen_unpack_result result);

// A pack is a few similar modules, compressed together. This unpacks `count` of them, from number
// `first`, into `codes`. Generated code calls it; it accepts any bytes.
SPVGEN_API spvgen_unpack_result spvgen_unpack_modules(const void *pack, size_t pack_size,
                                                      uint32_t first, uint32_t count,
                                                      spvgen_unpacked *codes);

#ifdef __cplusplus
}
#endif

#endif
