#include "pipeline/output.h"

#include "base/path.h"
#include "pipeline/ownership.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool file_has_hash(const char *path, Hash hash) {
    Hash found;
    errno = 0;
    return os_hash_file(path, &found) && hash_equal(found, hash);
}

bool output_open(Output *output, const char *directory, Diags *diags) {
    *output = (Output){.directory = directory, .mutex = os_mutex_create()};
    if (!os_make_directories(directory)) {
        diag_error(diags, FILE_LOC(directory), "cannot create the output directory: %s",
                   os_error_text());
        return false;
    }
    output->lock = os_lock_directory(directory);
    output->staging = path_join(&output->arena, directory, ".spvgen-staging");
    (void)os_remove_flat_directory(output->staging);
    OsFileInfo info;
    output->had_cache =
        os_file_info(path_join(&output->arena, directory, DEFAULT_CACHE_NAME), &info);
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

static bool write_staged(const Output *output, const char *path, Str content) {
    return os_write_file(path, &content, 1) ||
           (errno == ENOENT && os_make_directories(output->staging) &&
            os_write_file(path, &content, 1));
}

static OutputFile stage_if_changed(Output *output, const char *name, Str content) {
    Arena arena = {0};
    const char *path = path_join(&arena, output->directory, name);
    OutputFile file = {.hash = hash_str(content), .existed = true};
    if (!file_has_hash(path, file.hash)) {
        bool blocked = errno == EISDIR;
        file.existed = errno != ENOENT;
        file.staged =
            !blocked && write_staged(output, path_join(&arena, output->staging, name), content);
        if (!file.staged) {
            fail(output, path, "write it");
        }
    }
    arena_free(&arena);
    return file;
}

void output_add(void *context, const char *name, Str content) {
    Output *output = context;
    OutputFile file = stage_if_changed(output, name, content);
    os_mutex_lock(output->mutex);
    file.name = str_copy(&output->arena, str_from(name));
    if (map_get(&output->names, str_from(name))) {
        diag_error(&output->failures, FILE_LOC(output->directory),
                   "two outputs would both be called '%s'", name);
    }
    map_put(&output->arena, &output->names, str_from(file.name), file.name);
    VEC_PUSH(&output->arena, &output->files, file);
    os_mutex_unlock(output->mutex);
}

static int compare_by_name(const void *left, const void *right) {
    return strcmp(((const OutputFile *)left)->name, ((const OutputFile *)right)->name);
}

static Str print_list(Output *output, StringList also) {
    Buf list = {0};
    buf_add_text(&list, OUTPUT_LIST_HEADER);
    for (size_t i = 0; i < output->files.count + also.count; i++) {
        buf_add_text(&list, i < output->files.count ? output->files.items[i].name
                                                    : also.items[i - output->files.count]);
        buf_add_char(&list, '\n');
    }
    return buf_finish(&list, &output->arena);
}

static bool move_into_place(Output *output, const char *staged_name, const char *name) {
    const char *path = path_join(&output->arena, output->directory, name);
    bool moved = os_rename(path_join(&output->arena, output->staging, staged_name), path);
    if (!moved) {
        fail(output, path, "replace it");
    }
    return moved;
}

// A killed run must leave a list of all that is on disk. So while obsolete files remain, a list of
// both old and new files stands in.
static const char interim_list[] = ".interim-list";

static void stage_list(Output *output, const char *list_name, StringList obsolete) {
    Str interim = print_list(output, obsolete);
    output_add(output, list_name, print_list(output, (StringList){0}));
    if (output->files.items[output->files.count - 1].staged &&
        !write_staged(output, path_join(&output->arena, output->staging, interim_list), interim)) {
        fail(output, output->directory, "write to it");
    }
}

static bool move_files(Output *output, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const OutputFile *file = &output->files.items[i];
        if (file->staged && !move_into_place(output, file->name, file->name)) {
            return false;
        }
        output->written += file->staged;
    }
    return true;
}

static bool remove_files(Output *output, StringList names) {
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(&output->arena, output->directory, names.items[i]);
        if (os_remove_file(path)) {
            output->removed++;
        } else if (errno != ENOENT) {
            fail(output, path, "remove it");
            return false;
        }
    }
    return true;
}

bool output_plan(Output *output, const char *registry, ReadFiles *inputs, Diags *diags) {
    if (output->files.count > 0) {
        qsort(output->files.items, output->files.count, sizeof *output->files.items,
              compare_by_name);
    }
    size_t earlier_errors = diags->error_count;
    if (output->failures.error_count > 0) {
        diags_append(diags, &output->failures);
    } else if (registry) {
        Ownership ownership = ownership_read(output, registry);
        output->list_name = ownership.list_name;
        output->was_refused = !ownership_allows_outputs(&ownership, output, inputs, diags);
        if (!output->was_refused) {
            output->obsolete = ownership_obsolete(&ownership, output, inputs, diags);
        }
    }
    for (size_t i = 0; !registry && i < output->files.count; i++) {
        const OutputFile *file = &output->files.items[i];
        if (file->existed && file->staged) {
            read_files_allow_writing(inputs,
                                     path_join(&output->arena, output->directory, file->name),
                                     "an output", diags);
        }
    }
    return diags->error_count == earlier_errors;
}

bool output_publish(Output *output, Diags *diags) {
    size_t count = output->files.count;
    const char *list_name = output->list_name;
    StringList obsolete = output->obsolete;
    if (list_name) {
        stage_list(output, list_name, obsolete);
    }
    bool list_changed = list_name && output->files.items[count].staged;
    bool published = output->failures.error_count == 0 &&
                     (!list_changed || move_into_place(output, interim_list, list_name)) &&
                     move_files(output, count) && remove_files(output, obsolete) &&
                     (!list_changed || move_into_place(output, list_name, list_name));
    diags_append(diags, &output->failures);
    return published;
}

void output_close(Output *output) {
    if (output->staging) {
        (void)os_remove_flat_directory(output->staging);
    }
    if (output->was_refused && !output->had_cache) {
        os_remove_tree(path_join(&output->arena, output->directory, DEFAULT_CACHE_NAME));
    }
    os_unlock_directory(output->lock);
    os_mutex_destroy(output->mutex);
    diags_free(&output->failures);
    arena_free(&output->arena);
}
