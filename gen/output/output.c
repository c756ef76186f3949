#include "output/output.h"

#include "base/path.h"
#include "output/ownership.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool file_has_hash(const char *path, Hash hash) {
    Hash found;
    errno = 0;
    return os_hash_file(path, &found) && hash_equal(found, hash);
}

static const char *path_of(Output *output, const char *name) {
    return path_join(&output->arena, output->directory, name);
}

bool output_open(Output *output, const char *directory, Diags *diags) {
    *output = (Output){.directory = directory, .mutex = os_mutex_create()};
    if (!os_make_directories(directory)) {
        diag_error(diags, FILE_LOC(directory), "cannot create the output directory: %s",
                   os_error_text());
        return false;
    }
    output->lock = os_lock_directory(directory);
    output->staging = path_of(output, ".spvgen-staging");
    (void)os_remove_flat_directory(output->staging);
    OsFileInfo info;
    output->had_cache = os_file_info(path_of(output, DEFAULT_CACHE_NAME), &info);
    return true;
}

static void fail(Output *output, const char *path, const char *action) {
    const char *reason = os_error_text();
    os_mutex_lock(output->mutex);
    if (output->failures.error_count == 0) { // a full disk would say the same of every file
        diag_error(&output->failures, FILE_LOC(path), "cannot %s: %s", action, reason);
    }
    os_mutex_unlock(output->mutex);
}

// Staging

// The staging directory is flat, whatever folders the outputs have.
static const char *staged_path(Arena *arena, const Output *output, const char *name) {
    char hex[HASH_HEX_SIZE];
    hash_to_hex(hash_str(str_from(name)), hex);
    return path_join(arena, output->staging, hex);
}

static bool write_staged(const Output *output, const char *path, Str content) {
    return os_write_file(path, &content, 1) ||
           (errno == ENOENT && os_make_directories(output->staging) &&
            os_write_file(path, &content, 1));
}

static OutputFile stage_if_changed(Output *output, const char *name, Str content) {
    Arena arena = {0};
    const char *path = path_join(&arena, output->directory, name);
    OutputFile file = {.hash = hash_str(content)};
    errno = 0;
    if (!os_hash_file(path, &file.found)) {
        file.found = (Hash){0};
    }
    file.existed = errno != ENOENT;
    if (!hash_equal(file.found, file.hash)) {
        bool blocked = errno == EISDIR || errno == ENOTDIR;
        file.staged = !blocked && write_staged(output, staged_path(&arena, output, name), content);
        if (!file.staged) {
            fail(output, path, "write it");
        }
    }
    arena_free(&arena);
    return file;
}

static void list_file(Output *output, const char *name, bool is_valid, OutputFile file) {
    os_mutex_lock(output->mutex);
    file.name = str_copy(&output->arena, str_from(name));
    if (!is_valid) {
        diag_error(&output->failures, FILE_LOC(output->directory),
                   "'%s' cannot name an output: it must be one line, and stay within the directory",
                   name);
    } else if (map_get(&output->names, str_from(name))) {
        diag_error(&output->failures, FILE_LOC(output->directory),
                   "two outputs would both be called '%s'", name);
    }
    map_put(&output->arena, &output->names, str_from(file.name), file.name);
    VEC_PUSH(&output->arena, &output->files, file);
    os_mutex_unlock(output->mutex);
}

void output_add(void *context, const char *name, Str content) {
    bool is_valid = output_name_is_valid(str_from(name));
    list_file(context, name, is_valid,
              is_valid ? stage_if_changed(context, name, content) : (OutputFile){0});
}

bool output_keep(void *context, const char *name, Hash content) {
    Output *output = context;
    Arena arena = {0};
    bool is_there = output_name_is_valid(str_from(name)) &&
                    file_has_hash(path_join(&arena, output->directory, name), content);
    arena_free(&arena);
    if (is_there) {
        list_file(output, name, true,
                  (OutputFile){.hash = content, .found = content, .existed = true});
    }
    return is_there;
}

static int compare_by_name(const void *left, const void *right) {
    return strcmp(((const OutputFile *)left)->name, ((const OutputFile *)right)->name);
}

bool output_plan(Output *output, const OutputOwner *owner, ReadFiles *inputs, Diags *diags) {
    if (output->files.count > 0) {
        qsort(output->files.items, output->files.count, sizeof *output->files.items,
              compare_by_name);
    }
    if (output->failures.error_count > 0) {
        diags_append(diags, &output->failures);
        return false;
    }
    output->was_refused = !ownership_plan(output, owner, inputs, diags);
    return !output->was_refused;
}

// Publishing

static bool move_file(Output *output, const char *from, const char *to) {
    bool moved = os_rename(from, to) ||
                 (errno == ENOENT && os_make_directories(path_directory(&output->arena, to)) &&
                  os_rename(from, to));
    if (!moved) {
        fail(output, to, "replace it");
    }
    return moved;
}

static bool move_into_place(Output *output, const char *staged_name, const char *name) {
    return move_file(output, staged_path(&output->arena, output, staged_name),
                     path_of(output, name));
}

// The change may be somebody's work, so it is kept under a name that no other content gets.
static bool set_aside(Output *output, const OutputFile *file) {
    char hex[HASH_HEX_SIZE];
    hash_to_hex(file->found, hex);
    const char *path = path_of(output, file->name);
    const char *kept = path_of(output, str_format(&output->arena, ".spvgen-kept/%.12s/%s", hex,
                                                  path_file_name(file->name)));
    if (!move_file(output, path, kept)) {
        return false;
    }
    diag_remark(&output->remarks, FILE_LOC(path),
                "this output had been changed and is restored; the changed file is now %s", kept);
    return true;
}

static bool move_files(Output *output, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const OutputFile *file = &output->files.items[i];
        if ((file->is_damaged && !set_aside(output, file)) ||
            (file->staged && !move_into_place(output, file->name, file->name))) {
            return false;
        }
        output->written += file->staged;
    }
    return true;
}

static bool remove_obsolete(Output *output) {
    for (size_t i = 0; i < output->obsolete.count; i++) {
        const char *name = output->obsolete.items[i];
        if (os_remove_file(path_of(output, name))) {
            output->removed++;
        } else if (errno != ENOENT) {
            fail(output, path_of(output, name), "remove it");
            return false;
        }
        do { // and the folders that this leaves empty
            name = path_directory(&output->arena, name);
        } while (name[0] && os_remove_directory(path_of(output, name)));
    }
    return true;
}

bool output_publish(Output *output, Diags *diags) {
    static const char interim[] = "/interim list"; // no output can be called this
    size_t count = output->files.count;
    const char *list_name = output->list_name;
    if (list_name) {
        output_add(output, list_name, output->list);
    }
    // A killed run must leave a list that vouches for all that is on disk.
    bool list_changed = list_name && output->files.items[count].staged;
    if (list_changed &&
        !write_staged(output, staged_path(&output->arena, output, interim), output->interim_list)) {
        fail(output, output->directory, "write to it");
    }
    bool published = output->failures.error_count == 0 &&
                     (!list_changed || move_into_place(output, interim, list_name)) &&
                     move_files(output, count) && remove_obsolete(output) &&
                     (!list_changed || move_into_place(output, list_name, list_name));
    diags_append(diags, &output->failures);
    return published;
}

void output_close(Output *output, Diags *diags) {
    if (output->staging) {
        (void)os_remove_flat_directory(output->staging);
    }
    if (output->was_refused && !output->had_cache) {
        os_remove_tree(path_of(output, DEFAULT_CACHE_NAME));
    }
    os_unlock_directory(output->lock);
    os_mutex_destroy(output->mutex);
    diags_append(diags, &output->remarks);
    diags_free(&output->remarks);
    diags_free(&output->failures);
    arena_free(&output->arena);
}
