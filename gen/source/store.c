#include "source/store.h"

#include "base/path.h"
#include "source/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// `position` is where it was last put in the store's list. A rewind may have dropped it since.
typedef struct FileSlot {
    StoredFile file;
    size_t position;
    bool is_unsaved;
    bool is_fixed;  // source_store_text() gave its text to someone who may keep it
    Arena replaced; // holds its text, if that is not the first
} FileSlot;

typedef struct DirectorySlot {
    StoredDirectory directory;
    size_t position;
} DirectorySlot;

void source_store_open(SourceStore *store) {
    *store = (SourceStore){.mutex = os_mutex_create()};
}

void source_store_close(SourceStore *store) {
    for (size_t i = 0; i < store->faults.count; i++) {
        diags_free(store->faults.items[i]);
    }
    for (size_t i = 0; i < store->all_files.count; i++) {
        arena_free(&store->all_files.items[i]->replaced);
    }
    if (store->mutex) {
        os_mutex_destroy(store->mutex);
    }
    arena_free(&store->arena);
    *store = (SourceStore){0};
}

// Unsaved text

typedef struct UnsavedFile {
    Arena arena; // of all the rest
    const char *name;
    Hash place;
    Str text;
    struct UnsavedFile *next;
} UnsavedFile;

// The directory counts, and not the file, since a header's own includes start from there.
static Hash place_of(Arena *arena, Map *real_directories, const char *path) {
    const char *directory = path_directory(arena, path);
    const char *real = map_get(real_directories, str_from(directory));
    if (!real) {
        real = os_real_path(arena, directory[0] ? directory : ".");
        real = real ? real : directory;
        map_put(arena, real_directories, str_from(directory), real);
    }
    Hash place = hash_str(str_from(real));
    hash_add_text(&place, path_file_name(path));
    return place;
}

Hash source_place(const char *path) {
    Arena arena = {0};
    Hash place = place_of(&arena, &(Map){0}, path);
    arena_free(&arena);
    return place;
}

static void remove_unsaved(UnsavedFile **link) {
    Arena arena = (*link)->arena;
    *link = (*link)->next;
    arena_free(&arena);
}

void unsaved_files_set(UnsavedFiles *files, const char *path, Str text) {
    Hash place = source_place(path);
    UnsavedFile **link = &files->first;
    while (*link && !hash_equal((*link)->place, place)) {
        link = &(*link)->next;
    }
    if (*link) {
        remove_unsaved(link);
    }
    if (text.ptr) {
        Arena arena = {0};
        const char *name = str_copy(&arena, str_from(path_file_name(path)));
        text.ptr = str_copy(&arena, text);
        UnsavedFile *file = ARENA_NEW(&arena, UnsavedFile);
        *file = (UnsavedFile){arena, name, place, text, files->first};
        files->first = file;
    }
}

void unsaved_files_free(UnsavedFiles *files) {
    while (files->first) {
        remove_unsaved(&files->first);
    }
}

static const UnsavedFile *find_unsaved(SourceStore *store, const char *path) {
    const UnsavedFile *unsaved = store->unsaved ? store->unsaved->first : NULL;
    const char *name = unsaved ? path_file_name(path) : NULL;
    while (unsaved &&
           (strcmp(unsaved->name, name) != 0 ||
            !hash_equal(unsaved->place, place_of(&store->arena, &store->real_directories, path)))) {
        unsaved = unsaved->next;
    }
    return unsaved;
}

static void list_unsaved(SourceStore *store, StoredDirectory *directory) {
    for (const UnsavedFile *file = store->unsaved ? store->unsaved->first : NULL; file;
         file = file->next) {
        bool is_new =
            find_unsaved(store, path_join(&store->arena, directory->path, file->name)) == file;
        for (size_t i = 0; is_new && i < directory->entries.count; i++) {
            is_new = strcmp(directory->entries.items[i].name, file->name) != 0;
        }
        if (is_new) {
            OsEntry entry = {str_copy(&store->arena, str_from(file->name)), OS_FILE, false};
            VEC_PUSH(&store->arena, &directory->entries, entry);
        }
    }
}

// Files

// Call it while errno holds the reason.
static void explain_failed_read(StoredFile *file, Diags *diags) {
    int error = errno;
    const char *reason = os_error_text();
    if (error == EFBIG) {
        source_refuse_size(file->path, diags);
        return;
    }
    OsFileInfo info;
    bool exists = os_file_info(file->path, &info);
    if (exists && info.kind == OS_OTHER) {
        reason = "it is a pipe or a device; save its text in an ordinary file";
    }
    file->is_absent = exists ? info.kind == OS_DIRECTORY : error == ENOENT || error == ENOTDIR;
    diag_error(diags, FILE_LOC(file->path), "cannot read the file: %s", reason);
}

static void read_from_disk(SourceStore *store, FileSlot *slot) {
    Arena *arena = &store->arena;
    StoredFile *file = &slot->file;
    Diags diags = {0};
    const UnsavedFile *unsaved = find_unsaved(store, file->path);
    slot->is_unsaved = unsaved != NULL;
    if (unsaved && unsaved->text.len > SOURCE_MAX_BYTES) {
        source_refuse_size(file->path, &diags);
    } else if (unsaved) {
        Str text = {str_copy(arena, unsaved->text), unsaved->text.len};
        source_decode_plain(arena, file->path, text, &file->text, &diags);
    } else if (!os_read_file(arena, file->path, SOURCE_MAX_BYTES, &file->text, NULL)) {
        explain_failed_read(file, &diags);
    } else if (!source_is_spirv(file->path)) {
        source_decode_plain(arena, file->path, file->text, &file->text, &diags);
    }
    if (diags.error_count > 0) {
        Diags *fault = arena_copy(arena, &diags, sizeof diags);
        VEC_PUSH(arena, &store->faults, fault);
        file->fault = fault;
        file->text = STR("");
    }
    file->hash = hash_str(file->text);
    file->place =
        file->is_absent ? (Hash){0} : place_of(arena, &store->real_directories, file->path);
}

const StoredFile *source_store_read(SourceStore *store, const char *path) {
    os_mutex_lock(store->mutex);
    FileSlot *slot = map_get(&store->files_by_path, str_from(path));
    if (!slot) {
        slot = ARENA_NEW(&store->arena, FileSlot);
        slot->file.path = str_copy(&store->arena, str_from(path));
        read_from_disk(store, slot);
        VEC_PUSH(&store->arena, &store->all_files, slot);
        map_put(&store->arena, &store->files_by_path, str_from(slot->file.path), slot);
    }
    if (slot->position >= store->files.count || store->files.items[slot->position] != &slot->file) {
        slot->position = store->files.count;
        VEC_PUSH(&store->arena, &store->files, &slot->file);
    }
    os_mutex_unlock(store->mutex);
    return &slot->file;
}

bool source_store_text(SourceStore *store, const char *path, Str *text, Diags *diags) {
    const StoredFile *file = source_store_read(store, path);
    os_mutex_lock(store->mutex);
    ((FileSlot *)map_get(&store->files_by_path, str_from(path)))->is_fixed = true;
    os_mutex_unlock(store->mutex);
    if (file->fault) {
        diags_append(diags, file->fault);
    }
    bool usable = !file->fault && source_check_utf8(path, file->text, diags);
    *text = usable ? file->text : STR("");
    return usable;
}

const StoredFile *source_store_find(SourceStore *store, const char *path) {
    if (!store->mutex) {
        return NULL; // it was never opened
    }
    os_mutex_lock(store->mutex);
    const FileSlot *slot = map_get(&store->files_by_path, str_from(path));
    os_mutex_unlock(store->mutex);
    return slot ? &slot->file : NULL;
}

bool source_store_has(SourceStore *store, Hash place) {
    bool has = false;
    os_mutex_lock(store->mutex);
    for (size_t i = 0; !has && i < store->all_files.count; i++) {
        has = hash_equal(store->all_files.items[i]->file.place, place);
    }
    os_mutex_unlock(store->mutex);
    return has;
}

// Directories

// Orders a directory as its name plus '/', so that a walk meets whole paths in bytewise order.
static int compare_entries(const void *left, const void *right) {
    const OsEntry *a = left;
    const OsEntry *b = right;
    size_t at = 0;
    while (a->name[at] != '\0' && a->name[at] == b->name[at]) {
        at++;
    }
    int next_a = !a->name[at] && a->kind == OS_DIRECTORY ? '/' : (unsigned char)a->name[at];
    int next_b = !b->name[at] && b->kind == OS_DIRECTORY ? '/' : (unsigned char)b->name[at];
    return next_a - next_b;
}

static void list_from_disk(SourceStore *store, StoredDirectory *directory) {
    Arena *arena = &store->arena;
    OsEntries *entries = &directory->entries;
    if (!os_list_directory(arena, directory->path, entries)) {
        directory->fault = str_copy(arena, str_from(os_error_text()));
        *entries = (OsEntries){0};
        return;
    }
    list_unsaved(store, directory);
    if (entries->count > 1) {
        qsort(entries->items, entries->count, sizeof *entries->items, compare_entries);
    }
}

const StoredDirectory *source_store_list(SourceStore *store, const char *path) {
    os_mutex_lock(store->mutex);
    DirectorySlot *slot = map_get(&store->directories_by_path, str_from(path));
    if (!slot) {
        slot = ARENA_NEW(&store->arena, DirectorySlot);
        slot->directory.path = str_copy(&store->arena, str_from(path));
        list_from_disk(store, &slot->directory);
        VEC_PUSH(&store->arena, &store->all_directories, &slot->directory);
        map_put(&store->arena, &store->directories_by_path, str_from(slot->directory.path), slot);
    }
    if (slot->position >= store->directories.count ||
        store->directories.items[slot->position] != &slot->directory) {
        slot->position = store->directories.count;
        VEC_PUSH(&store->arena, &store->directories, &slot->directory);
    }
    os_mutex_unlock(store->mutex);
    return &slot->directory;
}

// Comparing with an earlier run

// The place is part of it, since a link on the way may lead elsewhere now.
static Hash file_answer(const StoredFile *file) {
    Hash answer = file->hash;
    hash_add(&answer, file->place);
    hash_add_text(&answer, file->fault ? file->fault->list.items[0]->message : NULL);
    return answer;
}

// Hidden names are no sources, and editors make and remove them all the time.
static Hash directory_answer(const StoredDirectory *directory) {
    Hash answer = {0};
    hash_add_text(&answer, directory->fault);
    for (size_t i = 0; i < directory->entries.count; i++) {
        const OsEntry *entry = &directory->entries.items[i];
        if (entry->name[0] != '.') {
            hash_add_text(&answer, entry->name);
            hash_add_int(&answer, entry->kind);
        }
    }
    return answer;
}

Hash source_store_seal(SourceStore *store) {
    store->sealed_files = store->files.count;
    store->sealed_directories = store->directories.count;
    Hash hash = {0};
    for (size_t i = 0; i < store->files.count; i++) {
        hash_add_text(&hash, store->files.items[i]->path);
        hash_add(&hash, file_answer(store->files.items[i]));
    }
    return hash;
}

void source_store_record(const SourceStore *store, Buf *record) {
    record_add_int(record, store->directories.count - store->sealed_directories);
    for (size_t i = store->sealed_directories; i < store->directories.count; i++) {
        record_add_str(record, str_from(store->directories.items[i]->path));
        record_add_hash(record, directory_answer(store->directories.items[i]));
    }
    record_add_int(record, store->files.count - store->sealed_files);
    for (size_t i = store->sealed_files; i < store->files.count; i++) {
        record_add_str(record, str_from(store->files.items[i]->path));
        record_add_hash(record, file_answer(store->files.items[i]));
    }
}

bool source_store_replay(SourceStore *store, RecordReader *record) {
    for (size_t left = record_read_count(record); left > 0; left--) {
        const StoredDirectory *directory = source_store_list(store, record_read_str(record).ptr);
        if (!hash_equal(record_read_hash(record), directory_answer(directory))) {
            return false;
        }
    }
    for (size_t left = record_read_count(record); left > 0; left--) {
        const StoredFile *file = source_store_read(store, record_read_str(record).ptr);
        if (!hash_equal(record_read_hash(record), file_answer(file))) {
            return false;
        }
    }
    return true;
}

bool source_store_reread(const SourceStore *then, SourceStore *now) {
    bool same = true;
    os_mutex_lock(then->mutex);
    for (size_t i = 0; same && i < then->directories.count; i++) {
        const StoredDirectory *directory = then->directories.items[i];
        same = hash_equal(directory_answer(directory),
                          directory_answer(source_store_list(now, directory->path)));
    }
    for (size_t i = 0; same && i < then->files.count; i++) {
        const StoredFile *file = then->files.items[i];
        same = hash_equal(file_answer(file), file_answer(source_store_read(now, file->path)));
    }
    os_mutex_unlock(then->mutex);
    source_store_rewind(now);
    return same;
}

bool source_store_replace(SourceStore *store, SourceStore *now, bool only_unsaved,
                          TextJudge *may_replace) {
    bool can = true;
    for (size_t i = 0; can && !only_unsaved && i < store->all_directories.count; i++) {
        const StoredDirectory *directory = store->all_directories.items[i];
        can = hash_equal(directory_answer(directory),
                         directory_answer(source_store_list(now, directory->path)));
    }
    VEC(FileSlot *) changed = {0};
    for (size_t i = 0; can && i < store->all_files.count; i++) {
        FileSlot *slot = store->all_files.items[i];
        const StoredFile *then = &slot->file;
        if (only_unsaved && !slot->is_unsaved && !find_unsaved(now, then->path)) {
            continue;
        }
        const StoredFile *file = source_store_read(now, then->path);
        slot->is_unsaved |= ((const FileSlot *)file)->is_unsaved;
        if (!hash_equal(file_answer(then), file_answer(file))) {
            can = !slot->is_fixed && !then->fault && !file->fault &&
                  hash_equal(then->place, file->place) && may_replace(then, file);
            VEC_PUSH(&now->arena, &changed, slot);
        }
    }
    for (size_t i = 0; can && i < changed.count; i++) {
        FileSlot *slot = changed.items[i];
        const StoredFile *file = source_store_read(now, slot->file.path);
        arena_free(&slot->replaced);
        slot->file.text = (Str){str_copy(&slot->replaced, file->text), file->text.len};
        slot->file.hash = file->hash;
    }
    source_store_rewind(now);
    return can;
}

bool source_store_is_outdated(const SourceStore *store) {
    SourceStore now;
    source_store_open(&now);
    now.unsaved = store->unsaved;
    bool same = source_store_reread(store, &now);
    source_store_close(&now);
    return !same;
}

void source_store_rewind(SourceStore *store) {
    store->files.count = store->sealed_files;
    store->directories.count = store->sealed_directories;
}
