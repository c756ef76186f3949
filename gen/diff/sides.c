#include "diff/sides.h"

#include "base/path.h"
#include "os/os.h"

#include <string.h>

#define WHOLE_REPOSITORY "."

static OsFileKind kind_of(const char *path) {
    OsFileInfo info;
    return os_file_info(path, &info) ? info.kind : OS_MISSING;
}

bool diff_is_manifest(const char *path) {
    return kind_of(path) != OS_DIRECTORY && !str_ends_with(str_from(path), ".yaml");
}

static bool list_has(StringList list, const char *wanted) {
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i], wanted) == 0) {
            return true;
        }
    }
    return false;
}

static void start_side(DiffSide *side, const Options *options, const char *label) {
    *side = (DiffSide){.label = label, .options = *options};
    side->options.selection.misses = &side->misses;
}

// A --source that leads into one of the two trees means the same file of the other.
static StringList sources_within(Arena *arena, StringList trees, StringList sources) {
    StringList within = {0};
    for (size_t i = 0; i < sources.count; i++) {
        const char *source = path_tidy(arena, sources.items[i]);
        for (size_t k = 0; k < trees.count; k++) {
            const char *tree = path_tidy(arena, trees.items[k]);
            tree = kind_of(tree) == OS_DIRECTORY ? tree : path_directory(arena, tree);
            const char *prefix = path_join(arena, tree, "");
            if (prefix[0] && str_starts_with(str_from(source), prefix)) {
                source += strlen(prefix);
                break;
            }
        }
        VEC_PUSH(arena, &within, source);
    }
    return within;
}

void diff_sides_from_paths(DiffSides *sides, const Options *options) {
    for (size_t i = 0; i < 2; i++) {
        const char **path = &options->source.directories.items[i];
        DiffSide *side = &sides->items[i];
        start_side(side, options, *path);
        side->options.source.directories = (StringList){path, 1, 1};
        side->options.selection.sources =
            sources_within(sides->arena, options->source.directories, options->selection.sources);
        side->manifest = diff_is_manifest(*path) ? *path : NULL;
    }
}

static const char *make_temporary_directory(DiffSides *sides) {
    const char *path = os_make_temporary_directory(sides->arena);
    if (path) {
        VEC_PUSH(sides->arena, &sides->temporary_directories, path);
    }
    return path;
}

// NULL if the revision lacks a path that git tracks today. One that git does not know, such as a
// directory of generated headers, is used as it is today.
static const char *path_in_copy(Repository *repository, const char *copy, const char *path) {
    const char *inside = path ? repository_path(repository, path) : NULL;
    const char *moved = inside ? path_join(repository->arena, copy, inside) : NULL;
    if (moved && kind_of(moved) != OS_MISSING) {
        return path_tidy(repository->arena, moved);
    }
    return inside && repository_tracks(repository, inside) ? NULL : path;
}

static StringList paths_in_copy(Repository *repository, const char *copy, StringList paths,
                                bool keeps_absent) {
    StringList moved = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = path_in_copy(repository, copy, paths.items[i]);
        if (path || keeps_absent) {
            VEC_PUSH(repository->arena, &moved, path ? path : paths.items[i]);
        }
    }
    return moved;
}

static void add_export(Repository *repository, DiffSide *side, const char *path) {
    const char *inside = repository_path(repository, path);
    if (inside && !list_has(side->exported, inside)) {
        VEC_PUSH(repository->arena, &side->exported, inside);
    }
}

static void choose_exports(Repository *repository, DiffSide *side) {
    const Options *options = &side->options;
    for (size_t i = 0; i < options->source.directories.count; i++) {
        const char *path = options->source.directories.items[i];
        // A file's headers are likely to be beside it.
        const char *directory =
            path_join(repository->arena, path_directory(repository->arena, path), ".");
        add_export(repository, side, kind_of(path) == OS_FILE ? directory : path);
    }
    for (size_t i = 0; i < options->source.include_directories.count; i++) {
        add_export(repository, side, options->source.include_directories.items[i]);
    }
    for (size_t i = 0; i < options->selection.sources.count; i++) {
        add_export(repository, side, options->selection.sources.items[i]);
    }
    for (size_t i = 0; i < options->templates.preludes.count; i++) {
        add_export(repository, side, options->templates.preludes.items[i]);
    }
}

static bool move_to_copy(DiffSide *side, Repository *repository) {
    const char *copy = side->revision.copy;
    SourceOptions *source = &side->options.source;
    StringList operands = {0};
    for (size_t i = 0; i < source->directories.count; i++) {
        const char *path = source->directories.items[i];
        if (!repository_path(repository, path)) {
            diag_error(repository->diags, FILE_LOC(path), "this is not in the repository %s",
                       repository->top);
            return false;
        }
        const char *moved = path_in_copy(repository, copy, path);
        if (moved && moved != path) {
            VEC_PUSH(repository->arena, &operands, moved);
        }
    }
    side->is_empty = operands.count == 0;
    source->directories = operands;
    const char *base = path_in_copy(repository, copy, source->base);
    source->base = base ? base : source->base;
    source->include_directories =
        paths_in_copy(repository, copy, source->include_directories, false);
    Selection *selection = &side->options.selection;
    selection->sources = paths_in_copy(repository, copy, selection->sources, true);
    TemplateOptions *templates = &side->options.templates;
    templates->preludes = paths_in_copy(repository, copy, templates->preludes, false);
    return true;
}

bool diff_sides_from_git(DiffSides *sides, const Options *options, const char *range,
                         Diags *diags) {
    Repository *repository = &sides->repository;
    Revision revisions[2];
    const char *first = options->source.directories.items[0];
    if (!repository_open(repository, first, sides->arena, diags) ||
        !repository_resolve(repository, range, revisions)) {
        return false;
    }
    for (size_t i = 0; i < 2; i++) {
        start_side(&sides->items[i], options,
                   revisions[i].commit ? revisions[i].name : "work tree");
        Revision *revision = &sides->items[i].revision;
        *revision = revisions[i];
        const char *copy = revision->commit ? make_temporary_directory(sides) : NULL;
        revision->copy = copy ? os_real_path(sides->arena, copy) : NULL;
        if (revision->commit && !revision->copy) {
            diag_error(diags, NO_LOC, "cannot make a temporary directory: %s", os_error_text());
            return false;
        }
    }
    return true;
}

const char *diff_side_fetch(DiffSides *sides, DiffSide *side, const char *path) {
    Repository *repository = &sides->repository;
    const char *inside = repository_path(repository, path);
    if (!inside || !repository_export(repository, &side->revision, (StringList){&inside, 1, 1})) {
        return path;
    }
    const char *moved = path_in_copy(repository, side->revision.copy, path);
    return moved ? moved : path;
}

bool diff_side_move_to_revision(DiffSides *sides, DiffSide *side, const Options *options) {
    Repository *repository = &sides->repository;
    side->options = *options;
    side->options.selection.misses = &side->misses;
    choose_exports(repository, side);
    return repository_export(repository, &side->revision, side->exported) &&
           move_to_copy(side, repository);
}

// Whether the path is in the copy, but in a part of it that may not have been exported.
static bool may_be_missing_from_copy(Arena *arena, const DiffSide *side, const char *path) {
    const Revision *revision = &side->revision;
    path = path_tidy(arena, path);
    if (!path_is_within(path, revision->copy)) {
        return false;
    }
    if (list_has(side->exported, WHOLE_REPOSITORY)) { // then only submodules are left
        const char *real = NULL;
        for (; !real && path_file_name(path)[0]; path = path_directory(arena, path)) {
            real = os_real_path(arena, path);
        }
        for (size_t i = 0; real && i < revision->submodules.count; i++) {
            const Submodule *submodule = &revision->submodules.items[i];
            if (!submodule->is_exported &&
                path_is_within(real, path_join(arena, revision->copy, submodule->path))) {
                return true;
            }
        }
        return false;
    }
    bool missing = true;
    for (size_t i = 0; missing && !strstr(path, "/..") && i < side->exported.count; i++) {
        missing = !path_is_within(path, path_join(arena, revision->copy, side->exported.items[i]));
    }
    return missing;
}

static bool looked_beyond_copy(Arena *arena, const DiffSide *side, const SourceStore *store) {
    bool beyond = false;
    for (size_t i = 0; !beyond && i < store->files.count; i++) {
        const StoredFile *file = store->files.items[i];
        beyond = file->is_absent && may_be_missing_from_copy(arena, side, file->path);
    }
    for (size_t i = 0; !beyond && i < store->directories.count; i++) {
        beyond = may_be_missing_from_copy(arena, side, store->directories.items[i]->path);
    }
    return beyond;
}

bool diff_side_widen(DiffSides *sides, DiffSide *side, const SourceStore *store, bool loaded) {
    bool is_whole = list_has(side->exported, WHOLE_REPOSITORY);
    if (!side->revision.commit ||
        (is_whole && (side->has_submodules || side->revision.submodules.count == 0)) ||
        (loaded && !looked_beyond_copy(sides->arena, side, store))) {
        return false;
    }
    // Submodules are often large and seldom hold shaders, so they come last.
    side->has_submodules = is_whole;
    VEC_PUSH(sides->arena, &side->exported, WHOLE_REPOSITORY);
    // A partial clone may be unable to give some large file that no shader reads.
    Repository repository = sides->repository;
    Diags faults = {0};
    repository.diags = &faults;
    (void)repository_export_all(&repository, &side->revision, side->has_submodules);
    for (size_t i = 0; i < faults.list.count; i++) {
        Diag *fault = faults.list.items[i];
        if (fault->severity == SEVERITY_ERROR) {
            fault->severity = SEVERITY_NOTE;
            fault->message = "going on without some files of the revision";
        }
        diags_add_copy(sides->repository.diags, fault);
    }
    diags_free(&faults);
    diags_free(&side->misses);
    return true;
}

// Whether the revision has other bytes at a path that git knows, or lacks it.
static bool differs_in_revision(DiffSides *sides, DiffSide *side, const char *inside,
                                const char *today) {
    Hash then = {0};
    Hash now = {0};
    (void)repository_export(&sides->repository, &side->revision, (StringList){&inside, 1, 1});
    (void)os_hash_file(path_join(sides->arena, side->revision.copy, inside), &then);
    (void)os_hash_file(today, &now);
    return !hash_equal(then, now);
}

bool diff_side_check_reads(DiffSides *sides, DiffSide *side, const SourceStore *store,
                           Diags *diags) {
    Repository *repository = &sides->repository;
    const char *first_untracked = NULL;
    size_t untracked = 0;
    for (size_t i = 0; side->revision.commit && i < store->files.count; i++) {
        const StoredFile *file = store->files.items[i];
        const char *real = os_real_path(sides->arena, file->path);
        real = real ? real : os_absolute_path(sides->arena, file->path);
        if (!real || path_is_within(real, side->revision.copy) ||
            list_has(side->options.selection.keep, file->path)) {
            continue;
        }
        const char *inside = repository_path(repository, real);
        if (!inside || !(map_get(&side->revision.paths, str_from(inside)) ||
                         repository_tracks(repository, inside))) {
            first_untracked = first_untracked || file->is_absent ? first_untracked : file->path;
            untracked += !file->is_absent;
        } else if (differs_in_revision(sides, side, inside, real)) {
            Diag *diag = diag_error(diags, FILE_LOC(real),
                                    "the revision '%s' would be built with today's version of this "
                                    "file, which is not its own",
                                    side->label);
            diag_note(diags, diag, NO_LOC,
                      "reach it by a relative path or link, or compare two checkouts");
            return false;
        }
    }
    if (untracked > 0) {
        diag_remark(diags, FILE_LOC(first_untracked),
                    "'%s' is built with this file%s as it is today, since git does not track it",
                    side->label,
                    untracked > 1 ? str_format(sides->arena, " (and %zu more)", untracked - 1)
                                  : "");
    }
    return true;
}

void diff_sides_share_cache(DiffSides *sides) {
    DiffSide *items = sides->items;
    if (!items[BEFORE].options.cache.directory && !items[BEFORE].manifest &&
        !items[AFTER].manifest) {
        items[BEFORE].options.cache.directory = items[AFTER].options.cache.directory =
            make_temporary_directory(sides);
    }
}

static bool has_miss(const DiffSide *side, const Diag *miss) {
    for (size_t i = 0; i < side->misses.list.count; i++) {
        if (strcmp(side->misses.list.items[i]->message, miss->message) == 0) {
            return true;
        }
    }
    return side->is_empty;
}

bool diff_sides_check_selection(const DiffSides *sides, Diags *diags) {
    size_t earlier = diags->error_count;
    bool by_after = !sides->items[AFTER].is_empty;
    const Diags *misses = &sides->items[by_after ? AFTER : BEFORE].misses;
    for (size_t i = 0; i < misses->list.count; i++) {
        if (has_miss(&sides->items[by_after ? BEFORE : AFTER], misses->list.items[i])) {
            diags_add_copy(diags, misses->list.items[i]);
        }
    }
    return diags->error_count == earlier;
}

void diff_sides_close(DiffSides *sides) {
    for (size_t i = 0; i < sides->temporary_directories.count; i++) {
        os_remove_tree(sides->temporary_directories.items[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        diags_free(&sides->items[i].misses);
        arena_free(&sides->items[i].options_arena);
    }
}
