// --source: narrowing the shaders to those that are made from certain files, or include them.
#include "pipeline/state.h"

#include "base/path.h"
#include "base/suggest.h"
#include "source/source.h"

#include <string.h>

// One file that the user named.
typedef struct Wanted {
    const char *word;
    OsFileInfo info; // if the word is a path from here
    Map verdicts;    // by the path of a source: a pointer to bool
    bool was_found;
} Wanted;

typedef struct Narrower {
    Project *project;
    Arena arena;
    Wanted *wanted;
    size_t wanted_count;
    bool *picked; // for each variant
} Narrower;

// Whether `ending` is the whole path, or its last components.
static bool path_ends_with(Str path, const char *ending) {
    size_t length = strlen(ending);
    return str_ends_with(path, ending) &&
           (path.len == length || path_is_separator(path.ptr[path.len - length - 1]));
}

static bool names_the_file(Arena *arena, const Wanted *wanted, const char *path) {
    const char *ending = path_tidy(arena, wanted->word);
    Str whole = str_from(path_tidy(arena, path));
    const char *dot = strrchr(path_file_name(whole.ptr), '.');
    OsFileInfo info;
    return path_ends_with(whole, ending) ||
           (dot && path_ends_with(str_slice(whole, 0, (size_t)(dot - whole.ptr)), ending)) ||
           (wanted->info.kind == OS_FILE && os_file_info(path, &info) &&
            info.device == wanted->info.device && info.inode == wanted->info.inode);
}

static bool is_wanted(Narrower *narrower, const char *path) {
    bool any = false;
    for (size_t i = 0; path && i < narrower->wanted_count; i++) {
        Wanted *wanted = &narrower->wanted[i];
        bool *verdict = map_get(&wanted->verdicts, str_from(path));
        if (!verdict) {
            verdict = ARENA_NEW(&narrower->arena, bool);
            *verdict = names_the_file(&narrower->arena, wanted, path);
            map_put(&narrower->arena, &wanted->verdicts,
                    str_from(str_copy(&narrower->arena, str_from(path))), verdict);
        }
        wanted->was_found |= *verdict;
        any |= *verdict;
    }
    return any;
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

// Follows every #include line, whatever #if it stands under. `headers` has the variant of each
// header of the tree, by the name of its expanded file.
static bool includes_wanted(Narrower *narrower, const GlslFile *shader, const Map *headers,
                            Arena *scratch) {
    IncludeLog log = {
        .search = &narrower->project->state->includes, .arena = scratch, .generated_prefix = ""};
    include_log_start(&log, shader, "");
    bool found = false;
    for (size_t i = 0; i < log.list.count && i < INCLUDE_COUNT_LIMIT; i++) {
        if (!include_log_is_first_use(&log, i)) {
            continue;
        }
        const GlslFile *file = log.list.items[i].file;
        const Variant *header =
            i > 0 && file->generated_name ? map_get(headers, str_from(file->generated_name)) : NULL;
        found |= header ? is_made_from_wanted(narrower, header) : is_wanted(narrower, file->path);
        // A template with a fault has no text. If it is a user, the real expansion will say so.
        Str rest = file->text.len > 0 ? file->text : file->authored;
        Str requested;
        bool quoted;
        for (Str line; str_next_line(&rest, &line);) {
            if (source_parse_include(line, &requested, &quoted)) {
                include_log_resolve(&log, i, str_copy(scratch, requested), quoted);
            }
        }
    }
    return found;
}

// Only the expanded text tells what a variant includes. So this expands them all, and then forgets
// that it did, with the errors of templates that may not be chosen at all.
static void pick_users(Narrower *narrower) {
    Project *project = narrower->project;
    ProjectState *state = project->state;
    Diags diags = project->diags;
    project->diags = (Diags){0};
    project_make_units(project);
    (void)expand_stage(project);

    Map headers = {0};
    for (size_t i = 0; i < project->variants.count; i++) {
        const Variant *variant = &project->variants.items[i];
        if (!variant->is_shader) {
            map_put(&narrower->arena, &headers, str_from(variant->file_name), variant);
        }
    }
    Arena scratch = {0};
    for (size_t i = 0; i < project->variants.count; i++) {
        if (project->variants.items[i].is_shader) {
            narrower->picked[i] |= includes_wanted(narrower, &state->files[i], &headers, &scratch);
            arena_reset(&scratch);
        }
    }
    arena_free(&scratch);

    for (size_t i = 0; i < project->variants.count; i++) {
        diags_free(&project->units[i].diags);
    }
    include_search_free(&state->includes);
    include_search_init(&state->includes, &project->sources, project->inputs.include_directories);
    diags_free(&project->diags);
    project->diags = diags;
}

static void report_miss(const Project *project, const Wanted *wanted, Diags *diags) {
    Diag *diag = diag_error(diags, NO_LOC, "no chosen shader is made from '%s' or includes it",
                            path_file_name(wanted->word));
    Suggestion suggestion = {.wanted = str_from(path_file_name(wanted->word))};
    for (size_t i = 0; i < project->sources.files.count; i++) {
        const StoredFile *file = project->sources.files.items[i];
        Str name = str_from(path_file_name(file->path));
        if (!file->is_absent && !str_equal(name, suggestion.wanted)) {
            suggest_offer(&suggestion, name);
        }
    }
    suggest_report(&suggestion, diags, diag);
}

static void add_wanted(Narrower *narrower, StringList words) {
    for (size_t i = 0; i < words.count; i++) {
        Wanted *wanted = &narrower->wanted[narrower->wanted_count++];
        wanted->word = words.items[i];
        (void)os_file_info(wanted->word, &wanted->info);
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

bool select_by_sources(Project *project) {
    const Selection *selection = &project->options->selection;
    Diags *misses = selection->misses ? selection->misses : &project->diags;
    StringList by_flag = selection->sources;
    StringList operands = project->inputs.selected_files;
    if (by_flag.count + operands.count == 0) {
        return true;
    }
    Variants *variants = &project->variants;
    Narrower narrower = {.project = project};
    narrower.wanted = ARENA_ARRAY(&narrower.arena, Wanted, by_flag.count + operands.count);
    narrower.picked = ARENA_ARRAY(&narrower.arena, bool, variants->count);
    add_wanted(&narrower, by_flag);
    add_wanted(&narrower, operands);
    for (size_t i = 0; i < variants->count; i++) {
        const Variant *variant = &variants->items[i];
        narrower.picked[i] = !variant->is_shader || is_made_from_wanted(&narrower, variant);
    }
    if (!all_were_found(&narrower)) {
        pick_users(&narrower);
    }
    for (size_t i = 0; i < narrower.wanted_count; i++) {
        if (!narrower.wanted[i].was_found) {
            report_miss(project, &narrower.wanted[i], misses);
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
    return project->diags.error_count == 0;
}
