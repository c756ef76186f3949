#include "output/depfile.h"

#include "base/path.h"
#include "emit/emit.h"
#include "output/side_files.h"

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
static StringList list_inputs(Arena *arena, const SourceStore *sources, bool files) {
    StringList paths = {0};
    for (size_t i = 0; i < sources->directories.count; i++) {
        const StoredDirectory *directory = sources->directories.items[i];
        (directory->fault ? add_directory_above : add_path)(arena, &paths, directory->path);
    }
    for (size_t i = 0; i < sources->files.count; i++) {
        const StoredFile *file = sources->files.items[i];
        (files && !file->is_absent ? add_path : add_directory_above)(arena, &paths, file->path);
    }
    return sorted_distinct(paths);
}

StringList dependency_directories(Arena *arena, const SourceStore *sources) {
    return list_inputs(arena, sources, false);
}

bool depfile_write(const Depfile *depfile, Diags *diags) {
    Arena arena = {0};
    StringList inputs = list_inputs(&arena, depfile->sources, true);
    if (depfile->compiler) {
        add_path(&arena, &inputs, depfile->compiler);
    }
    // Ninja takes the times of the inputs when the command has ended, and so would never build a
    // file that was saved meanwhile.
    if (depfile->may_be_outdated && source_store_is_outdated(depfile->sources)) {
        VEC_PUSH(&arena, &inputs, DEPFILE_ALWAYS);
    }
    Buf rule = {0};
    bool written = emit_depfile(&rule, depfile->target, &inputs, diags);
    Str text = buf_str(&rule);
    if (written &&
        (names_a_stream(depfile->path) || !file_has_hash(depfile->path, hash_str(text)))) {
        written = write_side_file(depfile->path, text, diags);
    }
    buf_free(&rule);
    arena_free(&arena);
    return written;
}
