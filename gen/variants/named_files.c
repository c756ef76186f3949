#include "variants/named_files.h"

#include "base/path.h"
#include "base/suggest.h"
#include "source/source.h"

#include <string.h>

static void refuse_missing_file(Arena *arena, SourceStore *store, const char *path, Loc named_at,
                                Diags *diags) {
    if (!source_store_list(store, path)->fault) {
        diag_error(diags, named_at, "'%s' is a directory; use a glob for its files, or 'tree'",
                   path);
        return;
    }
    Diag *diag = named_at.path ? diag_error(diags, named_at, "there is no file '%s'", path)
                               : diag_error(diags, FILE_LOC(path), "there is no such file");
    const char *directory = path_directory(arena, path);
    OsEntries entries = source_store_list(store, directory[0] ? directory : ".")->entries;
    Suggestion suggestion = {.wanted = str_from(path_file_name(path))};
    for (size_t i = 0; i < entries.count; i++) {
        suggest_offer(&suggestion, str_from(entries.items[i].name));
    }
    suggest_report(&suggestion, diags, diag);
}

const SourceFile *named_file_read(Arena *arena, SourceStore *store, const char *path,
                                  bool is_template, Loc named_at, Diags *diags) {
    const StoredFile *stored = source_store_read(store, path);
    bool is_spirv = source_is_spirv(path);
    if (stored->is_absent) {
        refuse_missing_file(arena, store, path, named_at, diags);
        return NULL;
    }
    if (stored->fault) {
        diags_append(diags, stored->fault);
        return NULL;
    }
    const char *name = path_file_name(stored->path);
    const char *dot = strrchr(name, '.');
    SourceFile *file = ARENA_NEW(arena, SourceFile);
    *file = (SourceFile){.path = stored->path,
                         .stem = str_copy(arena, (Str){name, strcspn(name, ".")}),
                         .extension = dot ? dot + 1 : "glsl",
                         .text = stored->text,
                         .is_plain = is_spirv || !is_template,
                         .is_spirv = is_spirv,
                         .stage = source_stage_of_name(name),
                         .stands_alone = true};
    if (!file->is_plain && file->stage == SPVGEN_STAGE_COUNT) {
        file->stage = SPVGEN_STAGE_COMPUTE; // as for any template
    }
    if (!is_spirv) {
        source_check_continuations(file->path, file->text, diags);
    }
    return file->is_plain || source_check_utf8(file->path, file->text, diags) ? file : NULL;
}

Variant named_file_variant(const SourceFile *source, const VariantList *list, Loc origin) {
    Variant variant = {
        .source = source, .origin = origin, .is_shader = true, .stage = source->stage};
    if (list->options->forced_stage > 0) { // the flag's other spellings come after the last stage
        variant.stage = (spvgen_stage)((list->options->forced_stage - 1) % SPVGEN_STAGE_COUNT);
        variant.stage_is_forced = true;
    }
    if (!source->is_spirv) {
        variant.vulkan_version = variants_default_vulkan(list->options);
        variant.macros = source->is_plain ? list->command_line_macros : (Defines){0};
    }
    return variant;
}

bool named_file_check_language(const Variant *variant, const VariantList *list) {
    const SourceFile *source = variant->source;
    if (source->is_spirv || variant->stage_is_forced || variant->preamble.len > 0 ||
        list->options->has_standard || compiler_option_last(variant->options, CO_STANDARD) ||
        !(source_is_hlsl_or_slang(source->path) || source_looks_like_hlsl(source->text))) {
        return true;
    }
    diag_error(list->diags, FILE_LOC(source->path), "this is no GLSL shader: " SOURCE_HLSL_ADVICE);
    return false;
}

// Files on the command line

// Absolute, and without "." or "..", so that two paths can be compared as text.
static const char *whole_path(Arena *arena, const char *path) {
    const char *absolute = os_absolute_path(arena, path);
    char *tidy = path_tidy(arena, absolute ? absolute : path);
    size_t length = 0;
    for (const char *at = tidy; *at;) {
        if (strncmp(at, "/..", 3) == 0 && (at[3] == '/' || at[3] == '\0')) {
            while (length > 0 && tidy[--length] != '/') {
            }
            at += 3;
        } else {
            tidy[length++] = *at++;
        }
    }
    tidy[length] = '\0';
    return tidy;
}

// The length of the directory that all the paths start with, its last / included.
static size_t common_directory_length(const char *const *paths, size_t count) {
    size_t length = (size_t)(path_file_name(paths[0]) - paths[0]);
    for (size_t i = 1; i < count; i++) {
        size_t shared = 0;
        for (size_t at = 0; at < length && paths[i][at] == paths[0][at]; at++) {
            shared = paths[0][at] == '/' ? at + 1 : shared;
        }
        length = shared;
    }
    return length;
}

void variant_list_add_files(VariantList *list, SourceStore *store, StringList paths,
                            const char *base) {
    if (paths.count == 0) {
        return;
    }
    Arena *arena = list->arena;
    const char **whole = ARENA_ARRAY(arena, const char *, paths.count);
    for (size_t i = 0; i < paths.count; i++) {
        whole[i] = whole_path(arena, paths.items[i]);
    }
    const char *prefix = base ? path_join(arena, whole_path(arena, base), "") : NULL;
    size_t prefix_length = base ? strlen(prefix) : common_directory_length(whole, paths.count);
    Map seen = {0};
    for (size_t i = 0; i < paths.count && variant_list_should_go_on(list); i++) {
        const char *path = paths.items[i];
        if (map_get(&seen, str_from(whole[i]))) {
            continue;
        }
        map_put(arena, &seen, str_from(whole[i]), path);
        if (base && !str_starts_with(str_from(whole[i]), prefix)) {
            diag_error(list->diags, FILE_LOC(path), "the file is not below the base directory '%s'",
                       base);
            continue;
        }
        const SourceFile *source = named_file_read(arena, store, path, false, NO_LOC, list->diags);
        Variant variant = source ? named_file_variant(source, list, FILE_LOC(path)) : (Variant){0};
        if (source && named_file_check_language(&variant, list) &&
            variant_list_reserve(list, FILE_LOC(path), 1, (Cost){0})) {
            variant_list_add(list, variant,
                             str_from(source_name_from_path(arena, whole[i] + prefix_length)));
        }
    }
}
