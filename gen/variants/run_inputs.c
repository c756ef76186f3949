#include "variants/run_inputs.h"

#include "base/path.h"
#include "source/source.h"
#include "variants/rules.h"

#include <string.h>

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
