#include "runner/trials.h"

#include "base/path.h"
#include "variants/name_pattern.h"

// Files

static bool load_directory(Project *project, const char *path, Map *seen, Cases *cases) {
    Arena *arena = &project->arena;
    const StoredDirectory *directory = source_store_list(&project->sources, path[0] ? path : ".");
    bool ok = true;
    for (size_t i = 0; i < directory->entries.count; i++) {
        const char *name = directory->entries.items[i].name;
        if (name[0] == '.' || !str_ends_with(str_from(name), CASES_EXTENSION)) {
            continue;
        }
        const StoredFile *file = source_store_read(&project->sources, path_join(arena, path, name));
        const Str place = {(const char *)&file->place, sizeof file->place};
        if (!map_get(seen, place)) {
            Str text;
            map_put(arena, seen, place, file);
            ok &= source_store_text(&project->sources, file->path, &text, &project->diags) &&
                  cases_parse(arena, file->path, text, cases, &project->diags);
        }
    }
    return ok;
}

bool cases_load(Project *project, Cases *cases) {
    const SourceStore *store = &project->sources;
    StringList directories = {0};
    for (size_t i = 0; i < store->directories.count; i++) {
        VEC_PUSH(&project->arena, &directories, store->directories.items[i]->path);
    }
    // A file that is named directly, or by a rule, leaves its directory unlisted.
    for (size_t i = 0; i < store->files.count; i++) {
        VEC_PUSH(&project->arena, &directories,
                 path_directory(&project->arena, store->files.items[i]->path));
    }
    Map listed = {0};
    Map seen = {0};
    bool ok = true;
    for (size_t i = 0; i < directories.count; i++) {
        const char *path = directories.items[i];
        if (!map_get(&listed, str_from(path))) {
            map_put(&project->arena, &listed, str_from(path), path);
            ok &= load_directory(project, path, &seen, cases);
        }
    }
    return ok;
}

// Trials

// The step's `variant`, with each ${PARAMETER} of the variant under test filled in, or NULL.
static const char *fill_in_name(Project *project, const CaseStep *step, const Variant *tested) {
    Buf name = {0};
    const char *rest = step->variant;
    for (const char *open; (open = strstr(rest, "${")) != NULL;) {
        const Str key = {open + 2, strcspn(open + 2, "}")};
        const Parameter *parameter = variant_parameter(tested, key);
        if (!parameter || key.ptr[key.len] != '}') {
            diag_error(&project->diags, step->loc, "in '%s', ${%.*s} is no parameter of '%s'",
                       step->variant, STR_ARG(key), tested->name);
            buf_free(&name);
            return NULL;
        }
        buf_add_bytes(&name, rest, (size_t)(open - rest));
        datum_print(&name, &parameter->value);
        rest = key.ptr + key.len + 1;
    }
    buf_add_text(&name, rest);
    return buf_finish(&name, &project->arena).ptr;
}

static bool add_trial(Project *project, const Case *test, const Variant *tested, Trials *trials) {
    Trial trial = {.test = test, .variant = tested->name};
    for (size_t i = 0; i < test->steps.count; i++) {
        const CaseStep *step = &test->steps.items[i];
        const char *name = step->variant ? fill_in_name(project, step, tested) : tested->name;
        if (!name) {
            return false;
        }
        if (!project_unit(project, name)) {
            Diag *diag = diag_error(&project->diags, step->loc, "there is no variant '%s'", name);
            name_suggest_neighbours(str_from(name), &project->variants, &project->diags, diag);
            return false;
        }
        VEC_PUSH(&project->arena, &trial.step_variants, name);
    }
    VEC_PUSH(&project->arena, trials, trial);
    return true;
}

static bool add_trials(Project *project, bool is_part, const Case *test, Trials *trials) {
    const Variants *variants = &project->variants;
    bool *matched = ARENA_ARRAY(&project->arena, bool, variants->count);
    bool ok = true;
    for (size_t i = 0; i < test->variants.count; i++) {
        const VariantGlob *glob = &test->variants.items[i];
        const NamePattern pattern = {str_from(glob->text), PATTERN_GLOB, glob->loc, "the pattern"};
        Diags ignored = {0};
        ok &=
            name_pattern_mark(&pattern, variants, matched, is_part ? &ignored : &project->diags) ||
            is_part;
        diags_free(&ignored);
    }
    for (size_t i = 0; ok && i < variants->count; i++) {
        ok = !matched[i] || add_trial(project, test, &variants->items[i], trials);
    }
    return ok;
}

bool trials_list(Project *project, bool is_part, const Cases *cases, Trials *trials) {
    bool ok = true;
    for (size_t i = 0; i < cases->count; i++) {
        ok &= add_trials(project, is_part, &cases->items[i], trials);
    }
    return ok;
}
