// The input is a manifest, as `spvgen diff` reads it.
#include "diff/changes.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    Manifest manifest;
    bool parsed = manifest_parse(&arena, "input.json", input_str(data, size), &manifest, &diags);
    require_explained(parsed, &diags, size);
    for (size_t i = 0; parsed && i < manifest.shaders.count; i++) {
        REQUIRE(map_get(&manifest.by_name, str_from(manifest.shaders.items[i]->name)) != NULL);
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
