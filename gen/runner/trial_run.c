// Running a trial. Each step is a request of its own, and what it writes is read back and becomes a
// value for the later ones.
#include "runner/trials.h"

#include "runner/lineup.h"

typedef struct Attempt {
    Trial *trial;
    Runner *runner;
    Arena arena;
    Settings written; // by the steps so far
} Attempt;

static const Unit *step_unit(const Trial *trial, size_t step, const Project *project) {
    return project_unit(project, trial->step_variants.items[step]);
}

// Names

static void add_texts(Arena *arena, const Settings *settings, StringList *texts) {
    for (size_t i = 0; i < settings->count; i++) {
        VEC_PUSH(arena, texts, settings->items[i].value);
    }
}

// A value need only suit one of the `count` trials, which are those of one case. So
// nothing can be said unless all their shaders were compiled.
static void check_case_names(const Trial *trials, size_t count, const Project *project,
                             Diags *diags) {
    const Case *test = trials->test;
    Arena arena = {0};
    ShaderList all = {0};
    StringList texts = {0};
    add_texts(&arena, &test->values, &texts);
    for (size_t step = 0; step < test->steps.count; step++) {
        const CaseStep *dispatch = &test->steps.items[step];
        add_texts(&arena, &dispatch->values, &texts);
        add_texts(&arena, &dispatch->expectations, &texts);
        VEC_PUSH(&arena, &texts, dispatch->size);
    }
    for (size_t step = 0; step < test->steps.count; step++) {
        ShaderList shaders = {0};
        for (size_t i = 0; i < count; i++) {
            const Unit *unit = step_unit(&trials[i], step, project);
            if (unit && unit->shader.reflection) {
                VEC_PUSH(&arena, &shaders, &unit->shader);
                VEC_PUSH(&arena, &all, &unit->shader);
            }
        }
        if (shaders.count == count) {
            inputs_check_unknown(&shaders, &test->steps.items[step].values, &texts, diags);
        }
    }
    if (all.count == count * test->steps.count) {
        inputs_check_unknown(&all, &test->values, &texts, diags);
    }
    arena_free(&arena);
}

bool trials_check_names(const Trials *trials, const Project *project, Diags *diags) {
    const size_t errors = diags->error_count;
    for (size_t first = 0, end = 0; first < trials->count; first = end) {
        while (end < trials->count && trials->items[end].test == trials->items[first].test) {
            end++;
        }
        check_case_names(&trials->items[first], end - first, project, diags);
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
                diag_error(attempt->runner->diags, setting.loc,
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

static bool prepare_step(Attempt *attempt, const CaseStep *step, const Shader *shader,
                         Launch *launch) {
    const Case *test = attempt->trial->test;
    Diags *diags = attempt->runner->diags;
    Request request = {.values = {.arena = &attempt->arena, .diags = diags, .seed = test->seed},
                       .is_from_case = true};
    Settings *settings = &request.values.settings;
    request_set_size(&request, step->size, step->size_counts_groups);
    return add_settings(attempt, &request, settings, &test->values) &&
           add_settings(attempt, &request, settings, &attempt->written) &&
           add_settings(attempt, &request, settings, &step->values) &&
           add_settings(attempt, &request, &request.expectations, &step->expectations) &&
           launch_prepare(launch, &request, shader) &&
           (step->workgroup.size[0] == 0 ||
            launch_require_workgroup(launch, step->workgroup, "'workgroup'", diags));
}

static bool collect_outputs(Attempt *attempt, const Launch *launch) {
    Runner *runner = attempt->runner;
    Arena *arena = &attempt->arena;
    bool matches = true;
    for (const Slot *slot = launch->slots; slot < launch->slots + launch->slot_count; slot++) {
        if (!slot_is_output(slot) && !slot->expected) {
            continue;
        }
        const char *name = slot->binding->name;
        Array *array = ARENA_NEW(arena, Array);
        if (!runner_read(runner, slot, arena, array)) {
            diag_error(runner->diags, NO_LOC, "%s", runner->error.message);
            return false;
        }
        VEC_PUSH(arena, &attempt->written,
                 (Setting){name, array->scalar, str_format(arena, "@%s", name), .array = array});
        if (!slot->expected) {
            continue;
        }
        Comparison comparison = compare_arrays(
            array, slot->expected, attempt->trial->test->tolerance, launch_precision(launch));
        if (comparison.mismatches) {
            const char *subject = str_format(arena, "'%s' differs from 'expect'", name);
            comparison_report(&comparison, subject, array, slot->expected, runner->diags);
            matches = false;
        }
    }
    return matches;
}

static Verdict run_step(Attempt *attempt, const CaseStep *step, const Unit *unit) {
    Runner *runner = attempt->runner;
    const Shader *shader = &unit->shader;
    if (shader->missing_extension) {
        attempt->trial->skip_reason =
            str_format(&runner->arena, "the compiler lacks %s", shader->missing_extension);
        return TRIAL_SKIPPED;
    }
    Launch launch;
    if (!unit_check_runnable(unit, runner->diags) ||
        !prepare_step(attempt, step, shader, &launch)) {
        return TRIAL_FAILED;
    }
    if (!runner_supports(runner, shader)) {
        attempt->trial->skip_reason = runner_reason(runner, attempt->trial->variant);
        return TRIAL_SKIPPED;
    }
    spvgen_dispatch dispatch;
    if (!runner_load(runner, &launch, &dispatch) ||
        !spvgen_run(runner->device, &dispatch, &runner->error)) {
        diag_error(runner->diags, NO_LOC, "%s", runner->error.message);
        return TRIAL_FAILED;
    }
    return collect_outputs(attempt, &launch) ? TRIAL_PASSED : TRIAL_FAILED;
}

Verdict trial_run(Trial *trial, const Project *project, Runner *runner) {
    Attempt attempt = {.trial = trial, .runner = runner};
    Diags *diags = runner->diags;
    const size_t errors = diags->error_count;
    Verdict verdict = TRIAL_PASSED;
    for (size_t i = 0; verdict == TRIAL_PASSED && i < trial->test->steps.count; i++) {
        const CaseStep *step = &trial->test->steps.items[i];
        const size_t first = diags->list.count;
        verdict = run_step(&attempt, step, step_unit(trial, i, project));
        diags_place_from(diags, first, step->loc);
        for (size_t added = first; added < diags->list.count; added++) {
            diags->list.items[added]->variant = str_copy(&diags->arena, str_from(trial->variant));
        }
    }
    runner_drop_resources(runner);
    arena_free(&attempt.arena);
    return diags->error_count > errors ? TRIAL_FAILED : verdict; // the validation layer's too
}
