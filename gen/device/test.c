#include "device/test.h"

#include "base/path.h"
#include "device/shaders.h"
#include "source/source.h"
#include "variants/selection.h"

#include <ctype.h>

// Files

// Whether the name is NAME.cases, or one that an editor or a slip makes of that.
static bool is_named_like_cases(const char *name) {
    static const char *const endings[] = {".cases", ".case", ".cases.txt", ".cases.yaml",
                                          ".cases.yml"};
    const size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t left = strlen(endings[i]);
        for (size_t at = length;
             left > 0 && at > 0 && tolower((unsigned char)name[at - 1]) == endings[i][left - 1];
             at--) {
            left--;
        }
        if (left == 0) {
            return true;
        }
    }
    return false;
}

bool is_file_of_cases(const char *path) {
    const char *name = path_file_name(path);
    if (!is_named_like_cases(name)) {
        return false;
    }
    Arena arena = {0};
    Diags ignored = {0};
    Str bytes;
    Str text;
    const bool is_meant =
        str_ends_with(str_from(name), CASES_EXTENSION) ||
        (os_read_file(&arena, path, UINT32_MAX, &bytes, NULL) &&
         source_decode(&arena, path, bytes, &text, &ignored) && str_contains(text, "spvgen_cases"));
    diags_free(&ignored);
    arena_free(&arena);
    return is_meant;
}

typedef struct CaseSearch {
    Workspace *workspace;
    Cases *cases;
    const char *root; // of the walk in progress
    Map seen;
} CaseSearch;

static void load_file(CaseSearch *search, const char *path) {
    Workspace *workspace = search->workspace;
    const StoredFile *file = source_store_read(&workspace->sources, path);
    const Str place = {(const char *)&file->place, sizeof file->place};
    Str text;
    if (!map_get(&search->seen, place)) {
        map_put(&workspace->arena, &search->seen, place, file);
        if (source_store_text(&workspace->sources, file->path, &text, &workspace->diags)) {
            cases_parse(&workspace->arena, file->path, text, search->cases, &workspace->diags);
        }
    }
}

// A project inside this one has cases of its own, for other shaders.
static bool wants_directory(void *context, const char *relative, WalkInterest *interest) {
    (void)interest;
    CaseSearch *search = context;
    Arena *arena = &search->workspace->arena;
    OsFileInfo info;
    return !relative[0] || !os_file_info(path_join(arena, path_join(arena, search->root, relative),
                                                   PROJECT_FILE_NAME),
                                         &info);
}

static bool wants_file(void *context, const char *path) {
    (void)context;
    return is_file_of_cases(path);
}

bool cases_load(Workspace *workspace, StringList named_files, Cases *cases) {
    Arena *arena = &workspace->arena;
    const SourceStore *store = &workspace->sources;
    CaseSearch search = {workspace, cases, .root = NULL};
    StringList directories = {0};
    for (size_t i = 0; i < store->directories.count; i++) {
        VEC_PUSH(arena, &directories, store->directories.items[i]->path);
    }
    // A file that is named directly, or by a rule, leaves its directory unlisted.
    for (size_t i = 0; i < store->files.count; i++) {
        VEC_PUSH(arena, &directories, path_directory(arena, store->files.items[i]->path));
    }
    Map listed = {0};
    for (size_t i = 0; i < directories.count; i++) {
        const char *path = directories.items[i];
        if (map_get(&listed, str_from(path))) {
            continue;
        }
        map_put(arena, &listed, str_from(path), path);
        const OsEntries entries =
            source_store_list(&workspace->sources, path[0] ? path : ".")->entries;
        for (size_t k = 0; k < entries.count; k++) {
            const char *file = path_join(arena, path, entries.items[k].name);
            if (entries.items[k].name[0] != '.' && is_file_of_cases(file)) {
                load_file(&search, file);
            }
        }
    }
    if (workspace->inputs.project) {
        search.root = workspace->inputs.project->directory;
        WalkedFiles found = walk_files(&workspace->inputs.walker, arena, search.root,
                                       &(WalkVisitor){&search, wants_directory, wants_file});
        for (size_t i = 0; i < found.count; i++) {
            load_file(&search, found.items[i].path);
        }
    }
    for (size_t i = 0; i < named_files.count; i++) {
        load_file(&search, named_files.items[i]);
    }
    return workspace->diags.error_count == 0;
}

// Tests

// The step's `variant`, with each ${PARAMETER} of the variant under test filled in, or NULL.
static const char *fill_in_name(Workspace *workspace, const CaseStep *step, const Variant *tested) {
    Buf name = {0};
    const char *rest = step->variant;
    for (const char *open; (open = strstr(rest, "${")) != NULL;) {
        const Str key = {open + 2, strcspn(open + 2, "}")};
        const Parameter *parameter = variant_parameter(tested, key);
        if (!parameter || key.ptr[key.len] != '}') {
            diag_error(&workspace->diags, step->loc, "in '%s', ${%.*s} is no parameter of '%s'",
                       step->variant, STR_ARG(key), tested->name);
            buf_free(&name);
            return NULL;
        }
        buf_add_bytes(&name, rest, (size_t)(open - rest));
        datum_print(&name, &parameter->value);
        rest = key.ptr + key.len + 1;
    }
    buf_add_text(&name, rest);
    return buf_finish(&name, &workspace->arena).ptr;
}

static bool add_test(Workspace *workspace, const Case *definition, const Variant *tested,
                     Tests *tests) {
    Test test = {.definition = definition, .variant = tested->name};
    for (size_t i = 0; i < definition->steps.count; i++) {
        const CaseStep *step = &definition->steps.items[i];
        const char *name = step->variant ? fill_in_name(workspace, step, tested) : tested->name;
        if (!name) {
            return false;
        }
        if (!workspace_unit(workspace, name)) {
            Diag *diag = diag_error(&workspace->diags, step->loc, "there is no variant '%s'", name);
            name_suggest_neighbours(str_from(name), &workspace->variants, &workspace->diags, diag);
            return false;
        }
        VEC_PUSH(&workspace->arena, &test.step_variants, name);
    }
    VEC_PUSH(&workspace->arena, tests, test);
    return true;
}

static bool add_tests(Workspace *workspace, bool is_part, const Case *definition, Tests *tests) {
    const Variants *variants = &workspace->variants;
    bool *matched = ARENA_ARRAY(&workspace->arena, bool, variants->count);
    bool ok = true;
    for (size_t i = 0; i < definition->variants.count; i++) {
        const VariantGlob *glob = &definition->variants.items[i];
        const NamePattern pattern = {str_from(glob->text), PATTERN_GLOB, glob->loc, "the pattern"};
        Diags ignored = {0};
        ok &= name_pattern_mark(&pattern, variants, matched,
                                is_part ? &ignored : &workspace->diags) ||
              is_part;
        diags_free(&ignored);
    }
    for (size_t i = 0; ok && i < variants->count; i++) {
        ok = !matched[i] || add_test(workspace, definition, &variants->items[i], tests);
    }
    return ok;
}

bool tests_list(Workspace *workspace, bool is_part, const Cases *cases, Tests *tests) {
    bool ok = true;
    for (size_t i = 0; i < cases->count; i++) {
        ok &= add_tests(workspace, is_part, &cases->items[i], tests);
    }
    return ok;
}

// Running a test. Each step is a request of its own, and what it writes is read back and becomes a
// value for the later ones.

typedef struct Attempt {
    Test *test;
    Device *device;
    Arena arena;
    Settings written; // by the steps so far
    Settings before;  // what each of those outputs held until then
} Attempt;

static const Unit *step_unit(const Test *test, size_t step, const Workspace *workspace) {
    return workspace_unit(workspace, test->step_variants.items[step]);
}

// Names

static void add_texts(Arena *arena, const Settings *settings, StringList *texts) {
    for (size_t i = 0; i < settings->count; i++) {
        VEC_PUSH(arena, texts, settings->items[i].value);
    }
}

// A value need only suit one of the `count` tests, which are those of one case. So
// nothing can be said unless all their shaders were compiled.
static void check_case_names(const Test *tests, size_t count, const Workspace *workspace,
                             Diags *diags) {
    const Case *definition = tests->definition;
    Arena arena = {0};
    ShaderList all = {0};
    StringList texts = {0};
    add_texts(&arena, &definition->values, &texts);
    for (size_t step = 0; step < definition->steps.count; step++) {
        const CaseStep *dispatch = &definition->steps.items[step];
        add_texts(&arena, &dispatch->values, &texts);
        add_texts(&arena, &dispatch->expectations, &texts);
        VEC_PUSH(&arena, &texts, dispatch->size);
    }
    for (size_t step = 0; step < definition->steps.count; step++) {
        ShaderList shaders = {0};
        for (size_t i = 0; i < count; i++) {
            const Unit *unit = step_unit(&tests[i], step, workspace);
            if (unit && unit->shader.reflection) {
                VEC_PUSH(&arena, &shaders, &unit->shader);
                VEC_PUSH(&arena, &all, &unit->shader);
            }
        }
        if (shaders.count == count) {
            inputs_check_unknown(&shaders, &definition->steps.items[step].values, &texts, diags);
        }
    }
    if (all.count == count * definition->steps.count) {
        inputs_check_unknown(&all, &definition->values, &texts, diags);
    }
    arena_free(&arena);
}

bool tests_check_names(const Tests *tests, const Workspace *workspace, Diags *diags) {
    const size_t errors = diags->error_count;
    for (size_t first = 0, end = 0; first < tests->count; first = end) {
        while (end < tests->count &&
               tests->items[end].definition == tests->items[first].definition) {
            end++;
        }
        check_case_names(&tests->items[first], end - first, workspace, diags);
    }
    return diags->error_count == errors;
}

// Steps

// "@NAME" stands for what an earlier step wrote there.
static bool add_settings(Attempt *attempt, Request *request, Settings *list, const Settings *more) {
    for (size_t i = 0; i < more->count; i++) {
        Setting setting = more->items[i];
        if (setting.value[0] == '@' && !setting.array) {
            const Setting *earlier = settings_find(&attempt->written, str_from(setting.value + 1));
            if (!earlier || setting.type != SPVGEN_SCALAR_NONE) {
                diag_error(attempt->device->diags, setting.loc,
                           earlier ? "%s keeps the type in which it was written"
                                   : "%s: no earlier dispatch has an output of that name",
                           setting.value);
                return false;
            }
            setting.type = earlier->type;
            setting.array = earlier->array;
        }
        request_add(request, list, setting);
    }
    return true;
}

// An output would otherwise start with the answer that an earlier dispatch left there, and a shader
// that wrote nothing would pass. It starts as that dispatch found it, unless this one says how.
static void forget_answers(Attempt *attempt, const CaseStep *step, const Launch *launch) {
    for (Slot *slot = launch->slots; slot < launch->slots + launch->slot_count; slot++) {
        const Str name = str_from(slot->binding->name);
        if (!slot->expected || !slot_is_output(slot) || settings_find(&step->values, name)) {
            continue;
        }
        for (size_t i = attempt->before.count; i-- > 0;) {
            const Array *earlier = attempt->before.items[i].array;
            if (str_is(name, attempt->before.items[i].name) &&
                earlier->scalar == slot->content->scalar &&
                earlier->count == slot->content->count &&
                compare_arrays(slot->content, slot->expected, attempt->test->definition->tolerance,
                               SPVGEN_SCALAR_NONE)
                        .mismatches == 0) {
                slot->content = arena_copy(&attempt->arena, earlier, sizeof *earlier);
            }
        }
    }
}

static bool prepare_step(Attempt *attempt, const CaseStep *step, const Shader *shader,
                         Launch *launch) {
    const Case *definition = attempt->test->definition;
    Diags *diags = attempt->device->diags;
    Request request = {
        .values = {.arena = &attempt->arena, .diags = diags, .seed = definition->seed},
        .is_from_case = true};
    Settings *settings = &request.values.settings;
    request_set_size(&request, step->size, step->size_counts_groups);
    return add_settings(attempt, &request, settings, &definition->values) &&
           add_settings(attempt, &request, settings, &attempt->written) &&
           add_settings(attempt, &request, settings, &step->values) &&
           add_settings(attempt, &request, &request.expectations, &step->expectations) &&
           launch_prepare(launch, &request, shader) &&
           (step->workgroup.size[0] == 0 ||
            launch_set_workgroup(launch, step->workgroup, true, "'workgroup'", diags));
}

static bool collect_outputs(Attempt *attempt, const Launch *launch) {
    Device *device = attempt->device;
    Arena *arena = &attempt->arena;
    bool matches = true;
    for (const Slot *slot = launch->slots; slot < launch->slots + launch->slot_count; slot++) {
        if (!slot_is_output(slot) && !slot->expected) {
            continue;
        }
        const char *name = slot->binding->name;
        Array *array = ARENA_NEW(arena, Array);
        if (!device_read(device, slot, arena, array)) {
            diag_error(device->diags, NO_LOC, "%s", device->error.message);
            return false;
        }
        VEC_PUSH(arena, &attempt->written,
                 (Setting){name, array->scalar, str_format(arena, "@%s", name), .array = array});
        VEC_PUSH(arena, &attempt->before, (Setting){name, .array = slot->content});
        if (!slot->expected) {
            continue;
        }
        const char *subject = str_format(arena, "'%s' differs from 'expect'", name);
        matches &= launch_compare(launch, slot, array, attempt->test->definition->tolerance,
                                  subject, device->diags)
                       .mismatches == 0;
    }
    return matches;
}

static Verdict run_step(Attempt *attempt, const CaseStep *step, const Unit *unit) {
    Device *device = attempt->device;
    const Shader *shader = &unit->shader;
    if (shader->missing_extension) {
        attempt->test->skip_reason =
            str_format(&device->arena, "the compiler lacks %s", shader->missing_extension);
        return TEST_SKIPPED;
    }
    Launch launch;
    if (!unit_check_runnable(unit, device->diags) ||
        !prepare_step(attempt, step, shader, &launch)) {
        return TEST_FAILED;
    }
    if (!device_supports(device, shader)) {
        attempt->test->skip_reason = device_reason(device, attempt->test->variant);
        return TEST_SKIPPED;
    }
    forget_answers(attempt, step, &launch);
    spvgen_dispatch dispatch;
    if (!device_load(device, &launch, &dispatch) ||
        !spvgen_run(device->handle, &dispatch, &device->error)) {
        diag_error(device->diags, NO_LOC, "%s", device->error.message);
        return TEST_FAILED;
    }
    return collect_outputs(attempt, &launch) ? TEST_PASSED : TEST_FAILED;
}

Verdict test_run(Test *test, const Workspace *workspace, Device *device) {
    Attempt attempt = {.test = test, .device = device};
    Diags *diags = device->diags;
    const size_t errors = diags->error_count;
    Verdict verdict = TEST_PASSED;
    for (size_t i = 0; verdict == TEST_PASSED && i < test->definition->steps.count; i++) {
        const CaseStep *step = &test->definition->steps.items[i];
        const size_t first = diags->list.count;
        verdict = run_step(&attempt, step, step_unit(test, i, workspace));
        diags_place_from(diags, first, step->loc);
        for (size_t added = first; added < diags->list.count; added++) {
            diags->list.items[added]->variant = str_copy(&diags->arena, str_from(test->variant));
        }
    }
    device_drop_resources(device);
    arena_free(&attempt.arena);
    return diags->error_count > errors ? TEST_FAILED : verdict; // the validation layer's too
}
