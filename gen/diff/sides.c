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

// What the revision lacks, such as a directory of generated headers, is used as it is today.
static const char *path_in_copy(Repository *repository, const char *copy, const char *path) {
    const char *inside = path ? repository_path(repository, path) : NULL;
    const char *moved = inside ? path_join(repository->arena, copy, inside) : NULL;
    return moved && kind_of(moved) != OS_MISSING ? path_tidy(repository->arena, moved) : path;
}

static StringList paths_in_copy(Repository *repository, const char *copy, StringList paths) {
    StringList moved = {0};
    for (size_t i = 0; i < paths.count; i++) {
        VEC_PUSH(repository->arena, &moved, path_in_copy(repository, copy, paths.items[i]));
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
        add_export(repository, side,
                   kind_of(path) == OS_FILE ? path_directory(repository->arena, path) : path);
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
    const char *copy = side->copy;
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
        if (moved != path) {
            VEC_PUSH(repository->arena, &operands, moved);
        }
    }
    side->is_empty = operands.count == 0;
    source->directories = operands;
    source->base = path_in_copy(repository, copy, source->base);
    source->include_directories = paths_in_copy(repository, copy, source->include_directories);
    Selection *selection = &side->options.selection;
    selection->sources = paths_in_copy(repository, copy, selection->sources);
    TemplateOptions *templates = &side->options.templates;
    templates->preludes = paths_in_copy(repository, copy, templates->preludes);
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
        if (!revisions[i].commit) {
            continue;
        }
        DiffSide *side = &sides->items[i];
        side->commit = revisions[i].commit;
        side->copy = make_temporary_directory(sides);
        if (!side->copy) {
            diag_error(diags, NO_LOC, "cannot make a temporary directory: %s", os_error_text());
            return false;
        }
        side->copy = path_tidy(sides->arena, side->copy);
        choose_exports(repository, side);
        if (!repository_export(repository, side->commit, side->exported, side->copy) ||
            !move_to_copy(side, repository)) {
            return false;
        }
    }
    if (sides->items[BEFORE].is_empty && sides->items[AFTER].is_empty) {
        diag_error(diags, FILE_LOC(first), "neither revision has this");
        return false;
    }
    return true;
}

static bool starts_with_directory(const char *path, const char *directory) {
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == 0 || path[length] == '/');
}

static bool may_be_missing_from_copy(Arena *arena, const DiffSide *side, const char *path) {
    path = path_tidy(arena, path);
    bool missing = starts_with_directory(path, side->copy);
    for (size_t i = 0; missing && !strstr(path, "/..") && i < side->exported.count; i++) {
        missing =
            !starts_with_directory(path, path_join(arena, side->copy, side->exported.items[i]));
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
        const StoredDirectory *directory = store->directories.items[i];
        beyond = may_be_missing_from_copy(arena, side, directory->path);
        for (size_t k = 0; k < directory->entries.count; k++) {
            beyond |= directory->entries.items[k].kind == OS_MISSING; // a link to elsewhere
        }
    }
    return beyond;
}

bool diff_side_widen(DiffSides *sides, DiffSide *side, const Project *project, bool loaded) {
    if (!side->commit || list_has(side->exported, WHOLE_REPOSITORY) ||
        (loaded && !looked_beyond_copy(sides->arena, side, &project->sources))) {
        return false;
    }
    side->exported = (StringList){0};
    VEC_PUSH(sides->arena, &side->exported, WHOLE_REPOSITORY);
    // A partial clone may be unable to give some large file that no shader reads.
    Repository repository = sides->repository;
    Diags faults = {0};
    repository.diags = &faults;
    if (!repository_export(&repository, side->commit, side->exported, side->copy)) {
        faults.list.items[0]->severity = SEVERITY_NOTE;
        faults.list.items[0]->message = "going on without some files of the revision";
        diags_add_copy(sides->repository.diags, faults.list.items[0]);
    }
    diags_free(&faults);
    diags_free(&side->misses);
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
    diags_free(&sides->items[BEFORE].misses);
    diags_free(&sides->items[AFTER].misses);
}
