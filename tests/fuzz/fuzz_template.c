// The input is a template, in any encoding. Each word in capitals becomes a parameter, so that
// evaluation gets past the names.
#include "base/map.h"
#include "fuzz.h"
#include "reflect/reflect.h"
#include "source/source.h"
#include "template/template.h"

#include <string.h>

static Datum value_for(Str name) {
    static const Datum items[] = {
        {.kind = DATUM_INT, .integer = 4},
        {.kind = DATUM_STRING, .string = {"half", 4}},
    };
    static const Datum others[] = {
        {.kind = DATUM_BOOL, .boolean = true},    {.kind = DATUM_FLOAT, .real = 0.25},
        {.kind = DATUM_LIST, .list = {items, 2}}, {.kind = DATUM_TUPLE, .list = {items, 2}},
        {.kind = DATUM_DICT, .list = {items, 2}}, {.kind = DATUM_NULL},
    };
    if (str_contains(name, "TYPE")) {
        return items[1];
    }
    if (str_contains(name, "STORAGE")) {
        return (Datum){.kind = DATUM_STRING, .string = STR("buffer")};
    }
    size_t pick = (unsigned char)name.ptr[name.len - 1] % (2 * COUNT_OF(others));
    return pick < COUNT_OF(others) ? others[pick] : items[0];
}

static Parameters parameters_for(Arena *arena, Str text) {
    static const char *const predefined[] = {"B", "C", "IMAGE_T", "SAMPLER_T", "IMAGE_FORMAT"};
    Map seen = {0};
    for (size_t i = 0; i < COUNT_OF(predefined); i++) {
        map_put(arena, &seen, str_from(predefined[i]), predefined);
    }
    Parameters parameters = {0};
    for (const char *at = text.ptr; *at; at++) {
        Str name = {at, strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")};
        bool is_whole = name.len > 0 && (at[name.len] < 'a' || at[name.len] > 'z');
        if (is_whole && !map_get(&seen, name)) {
            map_put(arena, &seen, name, predefined);
            VEC_PUSH(arena, &parameters,
                     (Parameter){name, value_for(name), PARAMETER_DEFAULT, {0}});
        }
        at += name.len > 0 ? name.len - 1 : 0;
    }
    return parameters;
}

static bool expand(Arena *arena, const SourceFile *file, const Template *parsed, Diags *diags) {
    Parameters parameters = parameters_for(arena, file->text);
    Variant variant = {
        .name = "input",
        .file_name = "input.glsl",
        .source = file,
        .origin = FILE_LOC(file->path),
        .parameters = parameters.items,
        .parameter_count = parameters.count,
        .is_shader = true,
        .vulkan_version = "1.1",
    };
    Arena scratch = {0};
    Expansion expansion;
    bool expanded = template_expand(parsed, &variant, &(Environment){.library = &shader_library},
                                    arena, &scratch, &expansion, diags);
    arena_free(&scratch);
    if (!expanded) {
        return false;
    }
    REQUIRE(expansion.text.ptr[expansion.text.len] == '\0');
    REQUIRE(expansion.line_count == count_lines(expansion.text));
    size_t source_lines = count_lines(file->text);
    for (size_t i = 0; i < expansion.line_count; i++) {
        REQUIRE(expansion.source_lines[i] >= 1 && expansion.source_lines[i] <= source_lines);
    }
    return metadata_scan(arena, &variant, &expansion, true, diags) != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    SourceFile file = {.path = "input.glsl", .stem = "input", .extension = "glsl"};
    Str bytes = {str_copy(&arena, input_str(data, size)), size};
    if (source_decode(&arena, file.path, bytes, &file.text, &diags)) {
        source_check_continuations(file.path, file.text, &diags);
        (void)source_has_version(file.text);
        const Template *parsed = template_parse(&arena, &file, size % 2 == 1, &diags);
        bool expanded = parsed && expand(&arena, &file, parsed, &diags);
        require_explained(expanded, &diags, count_lines(file.text));
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
