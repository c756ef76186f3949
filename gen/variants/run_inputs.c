#include "variants/run_inputs.h"
#include "base/diag.h"
#include "base/path.h"
#include "source/source.h"
#include "variants/rules.h"
#include "variants/variant_list.h"

#include <string.h>

// Files that are taken as glslc takes them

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

// Shaders that are named one by one. `base` may be NULL.
static void variant_list_add_files(VariantList *list, SourceStore *store, StringList paths,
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

// Operands

static bool is_yaml(const char *path) {
    return str_ends_with(str_from(path), ".yaml") || str_ends_with(str_from(path), ".yml");
}

// For a path that leads nowhere, this decides only how the error is worded.
static bool is_named_like_a_file(const char *path) {
    return is_yaml(path) || source_stage_of_name(path) != SPVGEN_STAGE_COUNT ||
           source_is_spirv(path) || str_ends_with(str_from(path), ".glsl");
}

static void read_project(RunInputs *inputs, const char *path) {
    Walker *walker = &inputs->walker;
    Str text;
    if (inputs->project) {
        const char *first = inputs->project->path;
        if (!hash_equal(source_store_read(walker->store, first)->place,
                        source_store_read(walker->store, path)->place)) {
            diag_error(walker->diags, FILE_LOC(path),
                       "a run takes one project file, and %s is one already", first);
        }
    } else if (source_store_text(walker->store, path, &text, walker->diags)) {
        if (project_file_is_meant(text)) {
            inputs->project = project_file_read(walker->arena, path, text, walker->diags);
        } else {
            diag_error(walker->diags, FILE_LOC(path),
                       "this is no project file, which has the line 'spvgen: 1'; for a variant "
                       "file, name the directory that holds it and its templates");
        }
    }
}

static bool is_blank_yaml(Str text) {
    for (Str line; str_next_line(&text, &line);) {
        if (str_trim(line).len > 0 && !str_starts_with(str_trim(line), "#")) {
            return false;
        }
    }
    return true;
}

static bool has_sibling(Walker *walker, const char *path, const char *extension) {
    const char *dot = strrchr(path_file_name(path), '.');
    OsFileInfo info;
    return dot &&
           os_file_info(str_format(walker->arena, "%.*s%s", (int)(dot - path), path, extension),
                        &info);
}

// A blank file may be a project file whose saving failed, so it needs its template beside it.
static bool is_variant_file(Walker *walker, const char *path, Str text) {
    return is_blank_yaml(text) ? has_sibling(walker, path, ".glsl") : !project_file_is_meant(text);
}

// A template, its variant file or a header. glslc could do nothing with it, so the author must mean
// the shaders that it makes within its directory.
static bool is_part_of_a_tree(Walker *walker, const char *path) {
    Str name = str_from(path);
    const StoredFile *file = source_store_read(walker->store, path);
    if (file->fault || source_stage_of_name(path) != SPVGEN_STAGE_COUNT) {
        return false;
    }
    if (is_yaml(path)) {
        return is_variant_file(walker, path, file->text) && has_sibling(walker, path, ".glsl");
    }
    bool is_template = str_ends_with(name, ".glsl") && (source_has_template_syntax(file->text) ||
                                                        has_sibling(walker, path, ".yaml"));
    return (is_template || str_ends_with(name, ".glslh") || str_ends_with(name, ".h")) &&
           source_pragma_stage(file->text) == SPVGEN_STAGE_COUNT;
}

static void take_operand(RunInputs *inputs, const char *path) {
    Walker *walker = &inputs->walker;
    OsFileInfo info;
    bool is_file =
        os_file_info(path, &info) ? info.kind != OS_DIRECTORY : is_named_like_a_file(path);
    if (is_file && is_part_of_a_tree(walker, path)) {
        VEC_PUSH(walker->arena, &inputs->selected_files, path);
        return;
    }
    if (is_file && is_yaml(path)) {
        read_project(inputs, path);
        return;
    }
    if (is_file) {
        source_store_read(walker->store, path);
        VEC_PUSH(walker->arena, &inputs->files, path);
        return;
    }
    const char *inner = path_join(walker->arena, path, PROJECT_FILE_NAME);
    const StoredFile *file = source_store_read(walker->store, inner);
    if (!file->is_absent && (file->fault || !is_variant_file(walker, inner, file->text))) {
        read_project(inputs, inner);
    } else {
        VEC_PUSH(walker->arena, &inputs->search.directories, path);
    }
}

static void append(Arena *arena, StringList *list, StringList more) {
    for (size_t i = 0; i < more.count; i++) {
        VEC_PUSH(arena, list, more.items[i]);
    }
}

static void complete_selected_files(RunInputs *inputs) {
    Arena *arena = inputs->walker.arena;
    StringList *selected = &inputs->selected_files;
    bool has_tree = inputs->project || inputs->search.directories.count > 0;
    for (size_t i = 0; !has_tree && i < selected->count; i++) {
        const char *directory = path_directory(arena, selected->items[i]);
        take_operand(inputs, directory[0] ? directory : ".");
    }
    if (selected->count > 0) {
        append(arena, selected, inputs->files); // or the selection would leave them out
    }
}

bool run_inputs_read(RunInputs *inputs, const SourceOptions *options) {
    Walker *walker = &inputs->walker;
    size_t earlier_errors = walker->diags->error_count;
    walk_check_written_directories(walker);
    inputs->base = options->base;
    for (size_t i = 0; i < options->response_files.count; i++) {
        source_store_read(walker->store, options->response_files.items[i]);
    }
    inputs->search.discovery = options->discovery;
    if (options->discovery.only_directories) {
        inputs->search.directories = options->directories;
    } else {
        for (size_t i = 0; i < options->directories.count; i++) {
            take_operand(inputs, options->directories.items[i]);
        }
        complete_selected_files(inputs);
    }
    append(walker->arena, &inputs->include_directories, options->include_directories);
    if (inputs->project) { // whose rules may add search directories
        append(walker->arena, &inputs->include_directories, inputs->project->include_directories);
    } else {
        source_tree_load(walker, &inputs->search, &inputs->tree);
    }
    return walker->diags->error_count == earlier_errors;
}

bool run_inputs_list_variants(RunInputs *inputs, const VariantOptions *options,
                              const Environment *environment, Variants *variants) {
    Walker *walker = &inputs->walker;
    VariantList list = variant_list_start(walker->arena, options, walker->diags);
    if (inputs->project) {
        variant_list_add_project(&list, inputs, environment);
    } else {
        variant_list_add_tree(&list, &inputs->tree);
    }
    variant_list_add_files(&list, walker->store, inputs->files, inputs->base);
    if (walker->diags->error_count == list.earlier_errors) {
        variant_list_add_other_stages(&list, walker->store, &inputs->tree);
    }
    return variant_list_finish(&list, variants);
}
