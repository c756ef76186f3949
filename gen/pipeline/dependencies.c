#include "pipeline/dependencies.h"

#include "base/path.h"
#include "pipeline/output.h"
#include "pipeline/save.h"
#include "pipeline/state.h"

#include <stdlib.h>
#include <string.h>

static void add_path(Arena *arena, StringList *paths, const char *path) {
    const char *absolute = os_absolute_path(arena, path);
    VEC_PUSH(arena, paths, absolute ? absolute : path);
}

// A header that was missed would appear in the nearest directory above it that exists.
static void add_directory_above(Arena *arena, StringList *paths, const char *path) {
    OsFileInfo info;
    const char *parent = path_directory(arena, path);
    while (parent[0] && strcmp(parent, path) != 0 &&
           !(os_file_info(parent, &info) && info.kind == OS_DIRECTORY)) {
        path = parent;
        parent = path_directory(arena, path);
    }
    add_path(arena, paths, parent[0] ? parent : ".");
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static StringList sorted_distinct(StringList paths) {
    size_t count = paths.count;
    if (count > 0) {
        qsort(paths.items, count, sizeof *paths.items, compare_paths);
    }
    paths.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(paths.items[i], paths.items[paths.count - 1]) != 0) {
            paths.items[paths.count++] = paths.items[i];
        }
    }
    return paths;
}

// With `files`, a file that exists is listed itself. Without, its directory stands for it.
static StringList list_inputs(Project *project, bool files) {
    Arena *arena = &project->arena;
    const SourceStore *sources = &project->sources;
    StringList paths = {0};
    for (size_t i = 0; i < sources->directories.count; i++) {
        const StoredDirectory *directory = sources->directories.items[i];
        (directory->fault ? add_directory_above : add_path)(arena, &paths, directory->path);
    }
    for (size_t i = 0; i < sources->files.count; i++) {
        const StoredFile *file = sources->files.items[i];
        (files && !file->is_absent ? add_path : add_directory_above)(arena, &paths, file->path);
    }
    if (files && project->state->toolchain.glslc.path) {
        add_path(arena, &paths, project->state->toolchain.glslc.path);
    }
    return sorted_distinct(paths);
}

StringList dependencies_directories(Project *project) {
    return list_inputs(project, false);
}

StringList dependencies_files(Project *project) {
    StringList paths = {0};
    for (size_t i = 0; i < project->sources.files.count; i++) {
        VEC_PUSH(&project->arena, &paths, project->sources.files.items[i]->path);
    }
    for (size_t i = 0; i < project->state->shard_paths.count; i++) {
        VEC_PUSH(&project->arena, &paths, project->state->shard_paths.items[i]);
    }
    if (project->state->toolchain.glslc.path) {
        VEC_PUSH(&project->arena, &paths, project->state->toolchain.glslc.path);
    }
    return paths;
}

// Spelt as it was given: to Make and Ninja, another spelling is another file.
static const char *depfile_target(Arena *arena, const Options *options) {
    if (options->stamp) {
        return options->stamp;
    }
    const char *file = outputs_main_file(arena, &options->emit);
    return path_join(arena, options->output_directory, file ? file : ".");
}

bool dependencies_write_depfile(Project *project) {
    const char *path = project->options->depfile;
    if (!path) {
        return true;
    }
    const char *target = depfile_target(&project->arena, project->options);
    StringList inputs = list_inputs(project, true);
    // Ninja takes the times of the inputs when the command has ended, and so would never build a
    // file that was saved meanwhile.
    if (project->reached > PROJECT_READ && source_store_is_outdated(&project->sources)) {
        VEC_PUSH(&project->arena, &inputs, DEPFILE_ALWAYS);
    }
    Buf rule = {0};
    bool written = emit_depfile(&rule, target, &inputs, &project->diags);
    Str text = buf_str(&rule);
    if (written && (names_a_stream(path) || !file_has_hash(path, hash_str(text)))) {
        written = write_side_file(path, text, &project->diags);
    }
    buf_free(&rule);
    return written;
}
