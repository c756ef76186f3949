// The input is a keep-list, in any encoding.
#include "fuzz.h"
#include "source/source.h"
#include "variants/selection.h"

static void select_by(Arena *arena, const char *path, Str text, Diags *diags) {
    static const char *const shaders[] = {
        "add_float", "add_half", "matmul_4x4", "tile_[1, 2]", "fl\xC3\xBCssig",
    };
    static const SourceFile source = {.path = "kernel.glsl", .stem = "kernel", .extension = "glsl"};
    Variants variants = {0};
    VEC_PUSH(arena, &variants, (Variant){.name = "common", .source = &source});
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        VEC_PUSH(arena, &variants,
                 (Variant){.name = shaders[i], .source = &source, .is_shader = true});
    }
    Selection selection = {0};
    VEC_PUSH(arena, &selection.keep, path);
    bool selected = variants_select(&variants, &selection, &text, diags);
    require_explained(selected, diags, count_lines(text));
    REQUIRE(!variants.items[0].is_shader);
    REQUIRE(selected ? variants.count > 1 : variants.count == 1 + COUNT_OF(shaders));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    Str text;
    if (source_decode(&arena, "keep.txt", input_str(data, size), &text, &diags)) {
        select_by(&arena, "keep.txt", text, &diags);
    } else {
        require_explained(false, &diags, size);
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
