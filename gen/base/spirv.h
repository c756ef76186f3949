// A view of a SPIR-V module, in the host's byte order.
#ifndef SPVGEN_BASE_SPIRV_H
#define SPVGEN_BASE_SPIRV_H

#include <stddef.h>
#include <stdint.h>

typedef struct Spirv {
    const uint32_t *words;
    size_t count;
} Spirv;

enum { SPIRV_HEADER_WORDS = 5 };

#endif
