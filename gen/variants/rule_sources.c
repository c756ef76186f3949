// Which files a rule names.
#include "base/path.h"
#include "source/glob.h"
#include "source/source.h"
#include "variants/bounds.h"
#include "variants/rules.h"

#include <string.h>

enum { STEPS_PER_GLOB = 1000 }; // a walk through the directories, towards the limit of work

bool rule_evaluate_paths(RuleRunner *runner, RuleKey key, StringList *paths) {
    Datum value;
    if (!rule_evaluate(runner, key, &value)) {
        return false;
    }
    if (value.kind == DATUM_NULL && key == RULE_EXCLUDE) {
        return true;
    }
    bool is_list = value.kind == DATUM_LIST || value.kind == DATUM_TUPLE;
    for (size_t i = 0; i < (is_list ? value.list.count : 1); i++) {
        const Datum *item = is_list ? &value.list.items[i] : &value;
        if (item->kind != DATUM_STRING || !project_file_is_path(item->string)) {
            return rule_refuse(runner, key, "a path or a list of paths", item);
        }
        VEC_PUSH(runner->scratch, paths, str_copy(runner->scratch, item->string));
    }
    runner->steps += paths->count;
    return true;
}

static bool parse_globs(RuleRunner *runner, RuleKey key, StringList patterns, Globs *globs) {
    for (size_t i = 0; i < patterns.count; i++) {
        Glob glob;
        const char *fault = glob_parse(runner->scratch, patterns.items[i], &glob);
        if (!fault && key == RULE_SOURCE && glob_wants_hidden(&glob)) {
            fault = "no name that starts with a dot can have a wildcard in it or before it";
        }
        if (fault) {
            diag_error(runner->list->diags, runner->rule->formulas[key]->loc,
                       "invalid glob '%.200s': %s", patterns.items[i], fault);
            return false;
        }
        VEC_PUSH(runner->scratch, globs, glob);
    }
    return true;
}

static RuleSource make_source(RuleRunner *runner, const Glob *glob, const char *below_fixed) {
    Arena *arena = runner->list->arena; // a template's variables point at these
    const char *written = path_join(arena, glob->fixed, below_fixed);
    const char *name = path_file_name(written);
    return (RuleSource){
        .written = written,
        .stem = {name, strcspn(name, ".")},
        .default_name = source_name_from_path(arena, below_fixed),
        .path = path_join(arena, runner->inputs->project->directory, written),
        .is_from_glob = glob->alternatives.count > 0,
    };
}

static StoredIncludes start_includes(RuleRunner *runner, Arena *arena) {
    return (StoredIncludes){arena, runner->inputs->walker.store,
                            runner->inputs->include_directories, .lines = &runner->include_lines};
}

static bool reaches_main(RuleRunner *runner, const StoredFile *file) {
    Arena arena = {0};
    StoredIncludes own = start_includes(runner, &arena);
    stored_includes_add(&own, file);
    bool found = false;
    for (size_t i = 0; !found && i < own.files.count; i++) {
        found = source_has_main(own.files.items[i]->text);
    }
    runner->steps += own.files.count;
    arena_free(&arena);
    return found;
}

// For a match without #version. It may still be a shader, if a preamble, the template language or
// -std gives it one.
static bool is_header(RuleRunner *runner, const StoredFile *file, bool is_included) {
    const Formula *const *formulas = runner->rule->formulas;
    bool may_get_version = formulas[RULE_PREAMBLE] || formulas[RULE_TEMPLATE] ||
                           formulas[RULE_OPTIONS] || runner->list->options->has_standard;
    bool names_stage = source_stage_of_name(file->path) != SPVGEN_STAGE_COUNT;
    if (!is_included &&
        (may_get_version || names_stage || !str_ends_with(str_from(file->path), ".glsl"))) {
        return false;
    }
    if ((is_included && !may_get_version) || !reaches_main(runner, file)) {
        return true;
    }
    // It has a main(), as has the body that several shaders share.
    if (!names_stage) {
        diag_warning(runner->list->diags, "ignored-file", FILE_LOC(file->path),
                     "this file has a main(), but a glob takes it for a header, since it has no "
                     "#version and no stage in its name; name it under 'source' or 'exclude'");
    }
    return !names_stage;
}

// A glob such as **/*.glsl also meets the shaders' headers.
static void drop_headers(RuleRunner *runner, RuleSources *sources) {
    SourceStore *store = runner->inputs->walker.store;
    StoredIncludes all = start_includes(runner, runner->scratch);
    size_t kept = 0;
    for (size_t i = 0; i < sources->count; i++) {
        RuleSource source = sources->items[i];
        const StoredFile *file = source.is_from_glob ? source_store_read(store, source.path) : NULL;
        if (file && !file->fault && !source_is_spirv(source.path) &&
            !source_has_version(file->text)) {
            for (size_t j = all.files.count > 0 ? sources->count : 0; j < sources->count; j++) {
                if (!source_is_spirv(sources->items[j].path)) {
                    stored_includes_add(&all, source_store_read(store, sources->items[j].path));
                }
            }
            // A header's unused namesake, as for another platform, is a header too.
            bool is_included =
                map_get(&all.included, hash_as_key(&file->place)) ||
                (included_names_may_have(&all.names, file->path) && !reaches_main(runner, file));
            if (is_header(runner, file, is_included)) {
                continue;
            }
        }
        sources->items[kept++] = source;
    }
    sources->count = kept;
}

// A file counts once. One that is named outright is no header, though a glob matches it too.
static void add_source(RuleRunner *runner, RuleSources *sources, Map *seen, RuleSource source) {
    const size_t *earlier = map_get(seen, str_from(source.written));
    if (earlier) {
        sources->items[*earlier].is_from_glob &= source.is_from_glob;
        return;
    }
    map_put(runner->scratch, seen, str_from(source.written),
            arena_copy(runner->scratch, &sources->count, sizeof sources->count));
    VEC_PUSH(&runner->tables, sources, source);
}

static bool match_globs(RuleRunner *runner, StringList patterns, StringList exclusions,
                        RuleSources *sources) {
    Globs globs = {0};
    Globs excluded = {0};
    if (!parse_globs(runner, RULE_SOURCE, patterns, &globs) ||
        !parse_globs(runner, RULE_EXCLUDE, exclusions, &excluded)) {
        return false;
    }
    Diags *diags = runner->list->diags;
    size_t earlier_errors = diags->error_count;
    const char *directory = runner->inputs->project->directory;
    Map seen = {0};
    GlobSearch search = {&runner->inputs->walker, runner->scratch, directory, .excluded = excluded};
    for (size_t i = 0; i < globs.count && runner->steps <= RULES_MAX_STEPS; i++) {
        const Glob *glob = &globs.items[i];
        if (glob->alternatives.count == 0) {
            RuleSource source = make_source(runner, glob, glob->rest);
            if (globs_cover(excluded, source.written)) {
                search.has_excluded = true;
            } else {
                add_source(runner, sources, &seen, source);
            }
            runner->steps += 1 + excluded.count;
            continue;
        }
        WalkedFiles found = glob_find(&search, glob);
        for (size_t j = 0; j < found.count; j++) {
            add_source(runner, sources, &seen, make_source(runner, glob, found.items[j].relative));
        }
        runner->steps += STEPS_PER_GLOB + found.count * (1 + excluded.count);
    }
    size_t included_count = sources->count;
    drop_headers(runner, sources);
    Loc loc = runner->rule->formulas[RULE_SOURCE]->loc;
    if (runner->steps > RULES_MAX_STEPS) {
        return formula_refuse_steps(loc, diags);
    }
    if (sources->count == 0 && globs.count > 0 && diags->error_count == earlier_errors) {
        diag_error(diags, loc, "no file matches '%s'%s%s",
                   path_join(runner->scratch, directory, patterns.items[0]),
                   globs.count > 1 ? " or the rule's other globs" : "",
                   included_count > 0    ? ", but for headers, which have no #version"
                   : search.has_excluded ? ", but for those that the rule excludes"
                                         : "");
    }
    return diags->error_count == earlier_errors;
}

static void add_to_key(Buf *key, StringList strings) {
    for (size_t i = 0; i < strings.count; i++) {
        buf_add_bytes(key, strings.items[i], strlen(strings.items[i]) + 1);
    }
    buf_add_char(key, '\0');
}

// A `source` with ${...} is evaluated for every combination, and mostly gives the same few answers.
const RuleSources *rule_find_sources(RuleRunner *runner) {
    StringList patterns = {0};
    StringList exclusions = {0};
    if (!rule_evaluate_paths(runner, RULE_SOURCE, &patterns) ||
        !rule_evaluate_paths(runner, RULE_EXCLUDE, &exclusions)) {
        return NULL;
    }
    Buf buf = {0};
    buf_add_int(&buf, runner->rule - runner->inputs->project->rules.items);
    buf_add_char(&buf, '\0');
    add_to_key(&buf, patterns);
    add_to_key(&buf, exclusions);
    Str key = buf_finish(&buf, runner->scratch);
    RuleSources *sources = map_get(&runner->sources_by_globs, key);
    if (!sources) {
        sources = ARENA_NEW(&runner->tables, RuleSources);
        if (!match_globs(runner, patterns, exclusions, sources)) {
            return NULL;
        }
        key.ptr = str_copy(&runner->tables, key);
        map_put(&runner->tables, &runner->sources_by_globs, key, sources);
    }
    return sources;
}

// The headers of a rule's template may use the template language too. No search directory lists
// them, so they are found by following the #include lines, and each becomes a variant.

// It is expanded once for all shaders, so it sees the file's `let` and nothing of a rule.
static bool add_header(RuleRunner *runner, const StoredFile *file) {
    VariantList *list = runner->list;
    const char *file_name = path_file_name(file->path);
    const char *dot = strrchr(file_name, '.');
    SourceFile *source = ARENA_NEW(list->arena, SourceFile);
    *source = (SourceFile){.path = file->path,
                           .stem = str_copy(list->arena, (Str){file_name, strcspn(file_name, ".")}),
                           .extension = dot ? dot + 1 : "glsl",
                           .text = file->text,
                           .is_header = true,
                           .stands_alone = true};
    const NamedValue *scope = runner->environment.values;
    runner->environment.values = runner->inputs->shared_values;
    Parameters parameters = rule_parameters(runner, list->arena, true);
    runner->environment.values = scope;
    Variant variant = {.source = source,
                       .origin = FILE_LOC(source->path),
                       .parameters = parameters.items,
                       .parameter_count = parameters.count};
    const char *name = source_header_name(list->arena, file_name);
    for (size_t copy = 2; map_get(&list->names.exact, str_from(name)); copy++) {
        name =
            str_format(list->arena, "%s_%zu", source_header_name(runner->scratch, file_name), copy);
    }
    return variant_list_reserve(list, variant.origin, 1, (Cost){.settings = parameters.count}) &&
           variant_list_add(list, variant, str_from(name));
}

bool rule_add_template_headers(RuleRunner *runner, const SourceFile *template) {
    StoredIncludes *headers = &runner->template_headers;
    size_t first_new = headers->files.count + 1;
    stored_includes_add(headers, source_store_read(headers->store, template->path));
    for (size_t i = first_new; i < headers->files.count; i++) {
        const StoredFile *header = headers->files.items[i];
        if (source_has_template_syntax(header->text) && !add_header(runner, header)) {
            return false;
        }
    }
    return true;
}
