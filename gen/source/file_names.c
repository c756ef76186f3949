// What the name of a source file tells.
#include "base/path.h"
#include "source/source.h"

#include <string.h>

static Str without_ending(Str name, const char *ending) {
    return str_ends_with(name, ending) ? str_slice(name, 0, name.len - strlen(ending)) : name;
}

spvgen_stage source_stage_of_name(const char *path) {
    Str name = without_ending(str_from(path_file_name(path)), ".glsl");
    for (int stage = 0; stage < SPVGEN_STAGE_COUNT; stage++) {
        Str rest = without_ending(name, spvgen_stage_suffix((spvgen_stage)stage));
        if (rest.len < name.len && str_ends_with(rest, ".")) {
            return (spvgen_stage)stage;
        }
    }
    return SPVGEN_STAGE_COUNT;
}

bool source_is_spirv(const char *path) {
    return str_ends_with(str_from(path), ".spv");
}

bool source_is_hlsl_or_slang(const char *path) {
    return str_ends_with(str_from(path), ".hlsl") || str_ends_with(str_from(path), ".slang");
}

static bool is_allowed_in_c(char c) {
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static char *name_for_c(Arena *arena, Str text) {
    char *name = arena_alloc(arena, text.len + 1);
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (is_allowed_in_c(text.ptr[i])) {
            name[length++] = text.ptr[i];
        } else if (i == 0 || is_allowed_in_c(text.ptr[i - 1])) {
            name[length++] = '_';
        }
    }
    return name;
}

char *source_name_from_path(Arena *arena, const char *path) {
    return name_for_c(arena,
                      without_ending(str_from(path), source_is_spirv(path) ? ".spv" : ".glsl"));
}

char *source_header_name(Arena *arena, const char *path) {
    return name_for_c(arena, str_from(path));
}

Str source_fold_case(Arena *arena, Str name) {
    char *lower = str_copy(arena, name);
    for (size_t i = 0; i < name.len; i++) {
        if (lower[i] >= 'A' && lower[i] <= 'Z') {
            lower[i] = (char)(lower[i] - 'A' + 'a');
        }
    }
    return (Str){lower, name.len};
}
