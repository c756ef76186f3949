// Stands in for pack.c in a build without zstd.
#include "emit/pack.h"

bool pack_is_available(Diags *diags) {
    diag_error(diags, NO_LOC, "--compress needs a spvgen that was built with SPVGEN_WITH_ZSTD=ON");
    return false;
}

Str pack_modules(Arena *arena, const Spirv *modules, size_t count) {
    (void)arena;
    (void)modules;
    (void)count;
    return STR("");
}

Str pack_shaders(Arena *arena, const Shader *const *shaders, size_t count, Cache *cache) {
    (void)shaders;
    (void)cache;
    return pack_modules(arena, NULL, count);
}
