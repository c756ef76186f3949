#include "cli/device/test_watch.h"

#include "base/path.h"
#include "output/depfile.h"

// An editor saves in several steps, and some changes send no event.
enum { QUIET_MS = 20, MAX_QUIET_WAITS = 20, LOOK_ANYWAY_MS = 1000 };

typedef struct LastRun {
    Hash sources; // all that decides the verdict, but for the files of values
    StringList files;
    Hash files_hash;
    bool has_run;
    bool has_failed;
} LastRun;

static Hash hash_file(const char *path) {
    Hash hash = {0};
    return os_hash_file(path, &hash) ? hash : (Hash){0};
}

static Hash hash_files(const StringList *paths) {
    Hash hash = {0};
    for (size_t i = 0; i < paths->count; i++) {
        hash_add(&hash, hash_file(paths->items[i]));
    }
    return hash;
}

static void hash_add_variant(Hash *key, Arena *arena, const Variant *variant) {
    for (size_t i = 0; i < variant->parameter_count; i++) {
        hash_add_str(key, variant->parameters[i].name);
        hash_add_str(key, datum_text(arena, &variant->parameters[i].value));
    }
}

// The traced module has the sources' text in it, and so the lines of any finding.
static Hash hash_test(Workspace *workspace, const KernelSet *set, const Test *test, Hash preludes) {
    Arena arena = {0};
    Hash key = preludes;
    hash_add(&key, source_store_read(&workspace->sources, test->definition->loc.path)->hash);
    for (size_t i = 0; i < test->step_variants.count; i++) {
        const Kernel *kernel = map_get(&set->by_name, str_from(test->step_variants.items[i]));
        hash_add(&key, kernel->shader->module_hash);
        if (kernel->traced.count > 0) {
            hash_add(&key,
                     hash_bytes(kernel->traced.words, kernel->traced.count * sizeof(uint32_t)));
        }
        hash_add_variant(&key, &arena, kernel->shader->variant);
    }
    arena_free(&arena);
    return key;
}

static LastRun *find_last_run(TestWatch *watch, const Test *test) {
    Arena scratch = {0};
    const Str label = str_from(
        str_format(&scratch, "%s %s", test->definition->loc.path, test_label(&scratch, test)));
    LastRun *last = map_get(&watch->verdicts, label);
    if (!last) {
        last = ARENA_NEW(&watch->arena, LastRun);
        map_put(&watch->arena, &watch->verdicts, str_from(str_copy(&watch->arena, label)), last);
    }
    arena_free(&scratch);
    return last;
}

size_t test_watch_drop_unaffected(TestWatch *watch, Workspace *workspace, const KernelSet *set,
                                  Tests *tests) {
    Hash preludes = {0};
    for (size_t i = 0; i < workspace->sources.files.count; i++) {
        const StoredFile *file = workspace->sources.files.items[i];
        if (str_ends_with(str_from(file->path), ".py")) {
            hash_add(&preludes, file->hash);
        }
    }
    size_t kept = 0;
    size_t failures = 0;
    for (size_t i = 0; i < tests->count; i++) {
        LastRun *last = find_last_run(watch, &tests->items[i]);
        const Hash sources = hash_test(workspace, set, &tests->items[i], preludes);
        if (last->has_run && hash_equal(sources, last->sources) &&
            hash_equal(hash_files(&last->files), last->files_hash)) {
            failures += last->has_failed;
        } else {
            last->sources = sources;
            last->has_run = false;
            tests->items[kept++] = tests->items[i];
        }
    }
    tests->count = kept;
    return failures;
}

void test_watch_remember(TestWatch *watch, const TestRun *run) {
    LastRun *last = find_last_run(watch, run->test);
    last->has_run = true;
    last->has_failed = run->verdict == TEST_FAILED;
    last->files.count = 0;
    last->files_hash = (Hash){0};
    for (size_t i = 0; i < run->files.count; i++) {
        const char *path = str_copy(&watch->arena, str_from(run->files.items[i]));
        const Hash hash = hash_file(path);
        if (!map_get(&watch->files, str_from(path))) {
            map_put(&watch->arena, &watch->files, str_from(path),
                    arena_copy(&watch->arena, &hash, sizeof hash));
            VEC_PUSH(&watch->arena, &watch->file_paths, path);
        }
        VEC_PUSH(&watch->arena, &last->files, path);
        hash_add(&last->files_hash, hash);
    }
}

static bool take_change_of_values(TestWatch *watch) {
    bool changed = false;
    for (size_t i = 0; i < watch->file_paths.count; i++) {
        Hash *known = map_get(&watch->files, str_from(watch->file_paths.items[i]));
        const Hash now = hash_file(watch->file_paths.items[i]);
        changed |= !hash_equal(*known, now);
        *known = now;
    }
    return changed;
}

void test_watch_wait(TestWatch *watch, const Workspace *listed, const Workspace *compiled) {
    const Workspace *const both[] = {listed, compiled ? compiled : listed};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const StringList directories = dependency_directories(&arena, &both[i]->sources);
        for (size_t k = 0; k < directories.count; k++) {
            os_watch_add(watch->events, directories.items[k]);
        }
    }
    for (size_t i = 0; i < watch->file_paths.count; i++) {
        const char *directory = path_directory(&arena, watch->file_paths.items[i]);
        os_watch_add(watch->events, directory[0] ? directory : ".");
    }
    arena_free(&arena);
    while (!take_change_of_values(watch) && !source_store_is_outdated(&both[0]->sources) &&
           !source_store_is_outdated(&both[1]->sources)) {
        bool is_busy = os_watch_wait(watch->events, LOOK_ANYWAY_MS);
        for (int waits = 0; is_busy && waits < MAX_QUIET_WAITS; waits++) {
            is_busy = os_watch_wait(watch->events, QUIET_MS);
        }
    }
}
