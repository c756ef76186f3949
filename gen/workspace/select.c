// --source: narrowing the shaders to those that are made from certain files, or include them.
#include "workspace/internal.h"

#include "base/diag.h"
#include "base/path.h"
#include "source/source.h"

#include <string.h>

// A file that the user named, by a path from here or by the end of its path.
typedef struct Wanted {
    const char *word;
    bool was_found;
    struct Wanted *next[2]; // with the same ending; with the same real path
} Wanted;

typedef struct Narrower {
    Workspace *workspace;
    Arena arena;
    Wanted *wanted;
    size_t wanted_count;
    Map by_ending;
    Map by_real_path;
    Map sizes;    // of the files in `by_real_path`, since asking for a real path is slow
    Map verdicts; // by the path of a source: a pointer to bool
    bool *picked; // for each variant
} Narrower;

static bool mark_found(Wanted *first, size_t chain) {
    for (Wanted *wanted = first; wanted; wanted = wanted->next[chain]) {
        wanted->was_found = true;
    }
    return first != NULL;
}

static bool find_wanted(Narrower *narrower, const char *path) {
    Str whole = str_from(path_tidy(&narrower->arena, path));
    const char *dot = strrchr(path_file_name(whole.ptr), '.');
    size_t stem_end = dot ? (size_t)(dot - whole.ptr) : 0;
    bool found = false;
    for (size_t start = 0; start < whole.len; start++) {
        if (start == 0 || path_is_separator(whole.ptr[start - 1])) {
            found |= mark_found(map_get(&narrower->by_ending, str_skip(whole, start)), 0);
            found |=
                start < stem_end &&
                mark_found(map_get(&narrower->by_ending, str_slice(whole, start, stem_end)), 0);
        }
    }
    OsFileInfo info;
    if (narrower->sizes.count > 0 && os_file_info(path, &info) &&
        map_get(&narrower->sizes, (Str){(const char *)&info.size, sizeof info.size})) {
        const char *real = os_real_path(&narrower->arena, path);
        found |= real && mark_found(map_get(&narrower->by_real_path, str_from(real)), 1);
    }
    return found;
}

static bool is_wanted(Narrower *narrower, const char *path) {
    bool *verdict = path ? map_get(&narrower->verdicts, str_from(path)) : NULL;
    if (path && !verdict) {
        verdict = ARENA_NEW(&narrower->arena, bool);
        *verdict = find_wanted(narrower, path);
        map_put(&narrower->arena, &narrower->verdicts,
                str_from(str_copy(&narrower->arena, str_from(path))), verdict);
    }
    return verdict && *verdict;
}

// Its source, or the variant file or project file that lists it.
static bool is_made_from_wanted(Narrower *narrower, const Variant *variant) {
    bool by_source = is_wanted(narrower, variant->source->path);
    return is_wanted(narrower, variant->origin.path) || by_source;
}

static bool all_were_found(const Narrower *narrower) {
    for (size_t i = 0; i < narrower->wanted_count; i++) {
        if (!narrower->wanted[i].was_found) {
            return false;
        }
    }
    return true;
}

// Whether a file that makes shaders may be a header too. This reads the sources as they are
// written, which is far quicker than expanding them.
static bool may_be_included(Narrower *narrower) {
    Workspace *workspace = narrower->workspace;
    Arena *arena = &narrower->arena;
    IncludeLines lines = {0};
    StoredIncludes all = {arena, &workspace->sources, workspace->inputs.include_directories,
                          .lines = &lines};
    Map roots = {0};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const SourceFile *source = workspace->variants.items[i].source;
        if (!source->is_spirv && !map_get(&roots, str_from(source->path))) {
            map_put(arena, &roots, str_from(source->path), source);
            stored_includes_add(&all, source_store_read(&workspace->sources, source->path));
        }
    }
    arena_free(&lines.arena);
    bool may = false;
    for (size_t i = 0; !may && i < workspace->variants.count; i++) {
        const Variant *variant = &workspace->variants.items[i];
        may = (included_names_may_have(&all.names, variant->file_name) ||
               included_names_may_have(&all.names, variant->source->path)) &&
              is_made_from_wanted(narrower, variant);
    }
    return may;
}

// `generated` has the variant of each file of the tree, by the name of its expanded file.
static bool includes_wanted(Narrower *narrower, const GlslFile *shader, const Map *generated,
                            Arena *scratch) {
    IncludeLog log = {.search = &narrower->workspace->snapshot->includes,
                      .arena = scratch,
                      .generated_prefix = ""};
    // A template with a fault has no text. If it is a user, the real expansion will say so.
    GlslFile root = *shader;
    if (root.text.len == 0) {
        root.text = root.authored;
        root.hash = hash_str(root.text);
    }
    include_log_start(&log, &root, "");
    include_log_walk(&log);
    bool found = false;
    for (size_t i = 1; i < log.list.count; i++) {
        const GlslFile *file = log.list.items[i].file;
        if (include_log_is_first_use(&log, i)) {
            const Variant *header =
                file->generated_name ? map_get(generated, str_from(file->generated_name)) : NULL;
            found |=
                header ? is_made_from_wanted(narrower, header) : is_wanted(narrower, file->path);
        }
    }
    return found;
}

// Only the expanded text tells what a variant includes. So this expands them all, and then forgets
// that it did, with the errors of templates that may not be chosen at all.
static void pick_users(Narrower *narrower) {
    Workspace *workspace = narrower->workspace;
    Snapshot *snapshot = workspace->snapshot;
    Diags diags = workspace->diags;
    workspace->diags = (Diags){0};
    make_units(workspace);
    expand_stage(workspace);

    Map generated = {0};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Variant *variant = &workspace->variants.items[i];
        map_put(&narrower->arena, &generated, str_from(variant->file_name), variant);
    }
    Arena scratch = {0};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        if (workspace->variants.items[i].is_shader) {
            narrower->picked[i] |=
                includes_wanted(narrower, &workspace->units[i].file, &generated, &scratch);
            arena_reset(&scratch);
        }
    }
    arena_free(&scratch);

    for (size_t i = 0; i < workspace->variants.count; i++) {
        diags_free(&workspace->units[i].diags);
    }
    include_search_free(&snapshot->includes);
    include_search_init(&snapshot->includes, &workspace->sources,
                        workspace->inputs.include_directories);
    diags_free(&workspace->diags);
    workspace->diags = diags;
    snapshot->has_stopped = false;
}

static void report_miss(const Workspace *workspace, const Wanted *wanted, Diags *diags) {
    Diag *diag = diag_error(diags, NO_LOC, "no chosen shader is made from '%s' or includes it",
                            path_file_name(wanted->word));
    Suggestion suggestion = {.wanted = str_from(path_file_name(wanted->word))};
    for (size_t i = 0; i < workspace->sources.files.count; i++) {
        const StoredFile *file = workspace->sources.files.items[i];
        Str name = str_from(path_file_name(file->path));
        if (!file->is_absent && !str_equal(name, suggestion.wanted)) {
            suggest_offer(&suggestion, name);
        }
    }
    suggest_report(&suggestion, diags, diag);
}

static void add_to_chain(Narrower *narrower, Map *map, const char *key, Wanted *wanted,
                         size_t chain) {
    wanted->next[chain] = map_get(map, str_from(key));
    map_put(&narrower->arena, map, str_from(key), wanted);
}

static void add_wanted(Narrower *narrower, StringList words) {
    Arena *arena = &narrower->arena;
    for (size_t i = 0; i < words.count; i++) {
        Wanted *wanted = &narrower->wanted[narrower->wanted_count++];
        wanted->word = words.items[i];
        add_to_chain(narrower, &narrower->by_ending, path_tidy(arena, wanted->word), wanted, 0);
        OsFileInfo *info = ARENA_NEW(arena, OsFileInfo);
        const char *real = os_real_path(arena, wanted->word);
        if (real && os_file_info(real, info) && info->kind == OS_FILE) {
            add_to_chain(narrower, &narrower->by_real_path, real, wanted, 1);
            map_put(arena, &narrower->sizes, (Str){(const char *)&info->size, sizeof info->size},
                    info);
        }
    }
}

static bool is_named(const Selection *selection, const Variant *variant) {
    for (size_t i = 0; i < selection->names.count; i++) {
        if (strcmp(selection->names.items[i], variant->name) == 0) {
            return true;
        }
    }
    return false;
}

bool select_by_sources(Workspace *workspace) {
    const Selection *selection = &workspace->options->selection;
    Diags *misses = selection->misses ? selection->misses : &workspace->diags;
    StringList by_flag = selection->sources;
    StringList operands = workspace->inputs.selected_files;
    if (by_flag.count + operands.count == 0) {
        return true;
    }
    Variants *variants = &workspace->variants;
    Narrower narrower = {.workspace = workspace};
    narrower.wanted = ARENA_ARRAY(&narrower.arena, Wanted, by_flag.count + operands.count);
    narrower.picked = ARENA_ARRAY(&narrower.arena, bool, variants->count);
    add_wanted(&narrower, by_flag);
    add_wanted(&narrower, operands);
    for (size_t i = 0; i < variants->count; i++) {
        const Variant *variant = &variants->items[i];
        narrower.picked[i] = !variant->is_shader || is_made_from_wanted(&narrower, variant);
    }
    if (!all_were_found(&narrower) || may_be_included(&narrower)) {
        pick_users(&narrower);
    }
    for (size_t i = 0; i < narrower.wanted_count; i++) {
        if (!narrower.wanted[i].was_found) {
            report_miss(workspace, &narrower.wanted[i], misses);
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < variants->count; i++) {
        if (narrower.picked[i] || is_named(selection, &variants->items[i])) {
            variants->items[kept++] = variants->items[i];
        }
    }
    variants->count = kept;
    arena_free(&narrower.arena);
    return workspace->diags.error_count == 0;
}
