// Compressing modules. The format is described in vulkan_kernels/spirv/pack_format.h.
#ifndef SPVGEN_EMIT_PACK_H
#define SPVGEN_EMIT_PACK_H

#include "emit/emit.h"

bool pack_is_available(Diags *diags); // if not, the error names the build option
// Any words round-trip, SPIR-V or not. Empty if they are too many, or if zstd runs out of memory.
Str pack_modules(Arena *arena, const Spirv *modules, size_t count);
Str pack_shaders(Arena *arena, const Shader *const *shaders, size_t count, Cache *cache);

#endif
