// The input is a variant file, in any encoding. Each word that starts a line gets a template.
#include "base/map.h"
#include "fuzz.h"
#include "source/source.h"
#include "variants/bounds.h"
#include "variants/variant_list.h"

#include <string.h>

enum { VARIANTS_PRINTED = 16 };

static void add_templates(Arena *arena, Str text, SourceTree *tree) {
    Map seen = {0};
    for (Str line; str_next_line(&text, &line);) {
        size_t colon = str_find(line, STR(":"));
        if (colon == STR_NOT_FOUND) {
            continue;
        }
        Str stem = str_slice(line, 0, colon);
        if (str_is_identifier(stem) && !map_get(&seen, stem)) {
            map_put(arena, &seen, stem, tree);
            bool is_plain = stem.ptr[0] == 'p';
            SourceFile file = {.path = "template",
                               .stem = str_copy(arena, stem),
                               .extension = is_plain ? "comp" : "glsl",
                               .text = STR("#version 450\n"),
                               .is_plain = is_plain};
            VEC_PUSH(arena, &tree->templates, file);
        }
    }
}

static void check_variant(const Variant *variant) {
    const char *name = variant->name;
    REQUIRE(name[0] != '\0' && name[0] != '.' && strlen(name) <= VARIANT_MAX_NAME_BYTES);
    REQUIRE(!strpbrk(variant->file_name, "/\\:\"\n"));
}

static void print_parameters(const Variant *variant) {
    Buf out = {0};
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        REQUIRE(variant_parameter(variant, parameter->name) == parameter);
        REQUIRE(parameter->source < PARAMETER_DEFAULT || parameter->origin.line > 0);
        datum_print(&out, &parameter->value);
        datum_print_json(&out, &parameter->value);
    }
    buf_free(&out);
}

static void load(Arena *arena, SourceFile file, Diags *diags) {
    SourceTree tree = {0};
    add_templates(arena, file.text, &tree);
    VEC_PUSH(arena, &tree.variant_files, file);
    VariantOptions options = {.auto_mediump = true};
    Variants variants;
    VariantList list = variant_list_start(arena, &options, diags);
    variant_list_add_tree(&list, &tree);
    bool loaded = variant_list_finish(&list, &variants);
    require_explained(loaded, diags, count_lines(file.text));
    for (size_t i = 0; loaded && i < variants.count; i++) {
        check_variant(&variants.items[i]);
        if (i < VARIANTS_PRINTED) {
            print_parameters(&variants.items[i]);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    SourceFile file = {.path = "input.yaml", .stem = "input", .extension = "yaml"};
    if (source_decode(&arena, file.path, input_str(data, size), &file.text, &diags)) {
        REQUIRE(!str_contains(file.text, "\r"));
        load(&arena, file, &diags);
    } else {
        require_explained(false, &diags, size);
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
