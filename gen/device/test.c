#include "device/test.h"

#include "base/warnings.h"
#include "variants/selection.h"

#include <inttypes.h>

enum { MAX_TESTS = 100000 };

// Listing

// One case on one variant, on its way through the loops.
typedef struct Lister {
    const TestScope *scope;
    Map variants; // by name
    Tests *tests;
    Test test;
    Environment environment;
    uint64_t steps;
} Lister;

static void bind_name(Lister *lister, Str name, Datum value) {
    const NamedValue named = {name, value, lister->environment.values};
    lister->environment.values = arena_copy(lister->scope->arena, &named, sizeof named);
}

static bool add_test(Lister *lister) {
    const TestScope *scope = lister->scope;
    Arena *arena = scope->arena;
    Test test = lister->test;
    const Case *definition = test.definition;
    test.loop = (Settings){0};
    for (size_t i = 0; i < lister->test.loop.count; i++) {
        VEC_PUSH(arena, &test.loop, lister->test.loop.items[i]);
    }
    for (size_t i = 0; i < definition->steps.count; i++) {
        const CaseStep *step = &definition->steps.items[i];
        Datum name = {.kind = DATUM_STRING, .string = str_from(test.variant->name)};
        if (step->variant &&
            !formula_evaluate(step->variant, &lister->environment, arena, &name, scope->diags)) {
            return false;
        }
        const Str text = datum_text(arena, &name);
        if (!map_get(&lister->variants, text)) {
            Diag *diag = diag_error(scope->diags, step->loc, "there is no variant '%s'", text.ptr);
            name_suggest_neighbours(text, scope->variants, scope->diags, diag);
            return false;
        }
        VEC_PUSH(arena, &test.step_variants, text.ptr);
    }
    if (lister->tests->count == MAX_TESTS) {
        diag_error(scope->diags, definition->loc, "the cases exceed the limit of %d tests",
                   MAX_TESTS);
        return false;
    }
    VEC_PUSH(arena, lister->tests, test);
    return true;
}

static bool run_loops(Lister *lister, size_t level) {
    const Assignments *loops = &lister->test.definition->loops;
    Arena *arena = lister->scope->arena;
    Diags *diags = lister->scope->diags;
    if (level == loops->count) {
        return add_test(lister);
    }
    const Assignment *loop = &loops->items[level];
    const NamedValue *outer_names = lister->environment.values;
    const size_t outer_count = lister->test.loop.count;
    Datum list;
    size_t count = 0;
    bool ok = formula_evaluate(loop->value, &lister->environment, arena, &list, diags) &&
              loop_count_items(loop, &list, &count, diags);
    for (size_t i = 0; ok && i < count; i++) {
        const Datum item = loop_item(loop, &list, i);
        const Datum *parts = assignment_split(loop, arena_copy(arena, &item, sizeof item), diags);
        for (size_t k = 0; parts && k < loop->names.count; k++) {
            bind_name(lister, loop->names.items[k], parts[k]);
            VEC_PUSH(arena, &lister->test.loop,
                     (Setting){loop->names.items[k].ptr, .value = datum_brief(arena, &parts[k]).ptr,
                               .loc = loop->loc, .datum = &parts[k]});
        }
        ok = parts && run_loops(lister, level + 1);
        lister->environment.values = outer_names;
        lister->test.loop.count = outer_count;
    }
    return ok;
}

static bool add_tests(Lister *lister, const Case *definition) {
    const TestScope *scope = lister->scope;
    const Variants *variants = scope->variants;
    const size_t first = lister->tests->count;
    bool *matched = ARENA_ARRAY(scope->arena, bool, variants->count);
    bool ok = true;
    for (size_t i = 0; i < definition->variants.count; i++) {
        const VariantGlob *glob = &definition->variants.items[i];
        const NamePattern pattern = {str_from(glob->text), PATTERN_GLOB, glob->loc, "the pattern"};
        Diags ignored = {0};
        ok &= name_pattern_mark(&pattern, variants, matched,
                                scope->is_part ? &ignored : scope->diags) ||
              scope->is_part;
        diags_free(&ignored);
    }
    for (size_t i = 0; ok && i < variants->count; i++) {
        const Variant *variant = &variants->items[i];
        lister->test = (Test){definition, .variant = variant};
        lister->environment.values = NULL;
        for (size_t k = 0; matched[i] && k < variant->parameter_count; k++) {
            bind_name(lister, variant->parameters[k].name, variant->parameters[k].value);
        }
        ok = !matched[i] || run_loops(lister, 0);
    }
    if (ok && lister->tests->count == first && !scope->is_part) {
        diag_error(scope->diags, definition->loc, "the case tests nothing, since a loop is empty");
        return false;
    }
    return ok;
}

bool tests_list(const TestScope *scope, const Cases *cases, Tests *tests) {
    Lister lister = {scope, .tests = tests, .environment = *scope->environment};
    lister.environment.steps_taken = &lister.steps;
    for (size_t i = 0; i < scope->variants->count; i++) {
        const Variant *variant = &scope->variants->items[i];
        map_put(scope->arena, &lister.variants, str_from(variant->name), variant);
    }
    bool ok = true;
    for (size_t i = 0; i < cases->count && (ok || tests->count < MAX_TESTS); i++) {
        ok &= add_tests(&lister, &cases->items[i]);
    }
    return ok;
}

const char *test_label(Arena *arena, const Test *test) {
    Buf text = {0};
    buf_printf(&text, "%s %s", test->definition->name, test->variant->name);
    for (size_t i = 0; i < test->loop.count; i++) {
        buf_printf(&text, " %s=%s", test->loop.items[i].name, test->loop.items[i].value);
    }
    return buf_finish(&text, arena).ptr;
}

// Names

static const Kernel *step_kernel(const Test *test, size_t step, const KernelSet *set) {
    return map_get(&set->by_name, str_from(test->step_variants.items[step]));
}

static void add_texts(Arena *arena, const Setting *settings, size_t count, StringList *texts) {
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(arena, texts, settings[i].value ? settings[i].value : settings[i].name);
    }
}

// All in which a name may stand. A key that is left out names the loop that would stand in for it.
static StringList case_texts(Arena *arena, const Case *definition) {
    StringList texts = {0};
    for (size_t i = 0; i < definition->formulas.count; i++) {
        VEC_PUSH(arena, &texts, definition->formulas.items[i]);
    }
    add_texts(arena, definition->values.items, definition->values.count, &texts);
    add_texts(arena, definition->numbers, CASE_NUMBERS, &texts);
    for (size_t i = 0; i < definition->steps.count; i++) {
        const CaseStep *step = &definition->steps.items[i];
        add_texts(arena, step->values.items, step->values.count, &texts);
        add_texts(arena, step->expectations.items, step->expectations.count, &texts);
        add_texts(arena, step->unwritten.items, step->unwritten.count, &texts);
        add_texts(arena, step->places.items, step->places.count, &texts);
        add_texts(arena, &step->size, 1, &texts);
        add_texts(arena, &step->workgroup, 1, &texts);
    }
    return texts;
}

// A value need only suit one of the `count` tests, which are those of one case. So nothing can be
// said unless all their shaders were compiled.
static void check_case_names(const Test *tests, size_t count, const KernelSet *set, Diags *diags) {
    const Case *definition = tests->definition;
    Arena arena = {0};
    Kernels all = {0};
    bool are_all_known = true;
    const StringList texts = case_texts(&arena, definition);
    for (size_t step = 0; step < definition->steps.count; step++) {
        Kernels kernels = {0};
        Map seen = {0};
        bool are_known = true;
        for (size_t i = 0; i < count; i++) {
            const Kernel *kernel = step_kernel(&tests[i], step, set);
            are_known &= kernel && kernel->shader->reflection;
            if (are_known && !map_get(&seen, str_from(kernel->shader->variant->name))) {
                map_put(&arena, &seen, str_from(kernel->shader->variant->name), kernel);
                VEC_PUSH(&arena, &kernels, kernel);
                VEC_PUSH(&arena, &all, kernel);
            }
        }
        if (are_known) {
            inputs_check_unknown(&kernels, &definition->steps.items[step].values, &texts, diags);
        }
        are_all_known &= are_known;
    }
    if (are_all_known) {
        inputs_check_unknown(&all, &definition->values, &texts, diags);
        inputs_check_unknown(&all, &tests->loop, &texts, diags);
    }
    arena_free(&arena);
}

bool tests_check_names(const Tests *tests, const KernelSet *set, Diags *diags) {
    const size_t errors = diags->error_count;
    for (size_t first = 0, end = 0; first < tests->count; first = end) {
        while (end < tests->count &&
               tests->items[end].definition == tests->items[first].definition) {
            end++;
        }
        check_case_names(&tests->items[first], end - first, set, diags);
    }
    return diags->error_count == errors;
}

// Running. Each step is a request of its own, and what it writes is read back and becomes a value
// for the later ones.

// A test on one device.
typedef struct Attempt {
    TestRun *run;
    const Simulation *simulation; // one of these two
    Device *device;
    Settings written; // by the steps so far
    Settings before;  // what each of those outputs held until then
    Settings inputs;  // the case's values, as the steps so far got them
} Attempt;

// "@NAME" stands for what an earlier step wrote there.
static bool add_settings(const Attempt *attempt, Request *request, Settings *list,
                         const Settings *more) {
    for (size_t i = 0; i < more->count; i++) {
        Setting setting = more->items[i];
        if (setting.value[0] == '@' && !setting.array) {
            const Setting *earlier = settings_find(&attempt->written, str_from(setting.value + 1));
            if (!earlier || setting.type != SPVGEN_SCALAR_NONE) {
                diag_error(&attempt->run->diags, setting.loc,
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

// The text of a key, or of the loop that stands in for it. `text` stays NULL if there is neither.
static bool key_text(const Test *test, Values *values, const Setting *key, const char **text) {
    const Setting *setting = key->value ? key : settings_find(&test->loop, str_from(key->name));
    const Setting *loop = setting ? settings_find(&test->loop, str_from(setting->value)) : NULL;
    *text = setting ? values_text(values, loop ? loop : setting) : NULL;
    return *text || !setting;
}

static bool read_numbers(TestRun *run, Values *values) {
    const Setting *keys = run->test->definition->numbers;
    const char *texts[CASE_NUMBERS];
    Diags *diags = &run->diags;
    for (size_t i = 0; i < CASE_NUMBERS; i++) {
        if (!key_text(run->test, values, &keys[i], &texts[i])) {
            return false;
        }
    }
    const char *strict = texts[CASE_STRICT_RACES];
    run->strict_races = strict && strcmp(strict, "true") == 0;
    if (strict && !run->strict_races && strcmp(strict, "false") != 0) {
        diag_error(diags, keys[CASE_STRICT_RACES].value_start,
                   "'strict_races' needs true or false, not '%s'", strict);
        return false;
    }
    run->tolerance = (Tolerance){TOLERANCE_DEFAULT, TOLERANCE_DEFAULT};
    return (!texts[CASE_RTOL] ||
            tolerance_parse("'rtol'", texts[CASE_RTOL], &run->tolerance.relative,
                            keys[CASE_RTOL].value_start, diags)) &&
           (!texts[CASE_ATOL] ||
            tolerance_parse("'atol'", texts[CASE_ATOL], &run->tolerance.absolute,
                            keys[CASE_ATOL].value_start, diags)) &&
           (!texts[CASE_SEED] ||
            seed_parse(texts[CASE_SEED], &run->seed, keys[CASE_SEED].value_start, diags)) &&
           (!texts[CASE_SUBGROUP_SIZE] ||
            subgroup_size_parse("'subgroup_size'", texts[CASE_SUBGROUP_SIZE], &run->subgroup_size,
                                keys[CASE_SUBGROUP_SIZE].value_start, diags));
}

static bool set_workgroup(const TestRun *run, Values *values, const CaseStep *step,
                          Launch *launch) {
    const Setting *key = step->workgroup.value ? &step->workgroup
                                               : settings_find(&run->test->loop, STR("workgroup"));
    Shape shape = {0};
    if (key && !values_shape(values, key, &shape)) {
        return false;
    }
    if (shape.rank > 3) {
        diag_error(values->diags, key->loc, "'workgroup' needs up to three sizes, not %zu",
                   shape.rank);
        return false;
    }
    const Workgroup workgroup = {
        {(uint32_t)shape.sizes[0], (uint32_t)shape.sizes[1], (uint32_t)shape.sizes[2]}};
    return !key || launch_set_workgroup(launch, workgroup, true, "'workgroup'", values->diags);
}

static bool set_ranges(Values *values, const Setting *setting, bool is_place, Launch *launch) {
    Slot *slot = launch->slots;
    const Slot *end = slot + launch->slot_count;
    while (slot < end && (!slot->content || strcmp(slot->binding->name, setting->name) != 0)) {
        slot++;
    }
    if (slot == end) {
        diag_error(values->diags, setting->loc, "no buffer or image is given as '%s'",
                   setting->name);
        return false;
    }
    const Array *edges = values_array(values, setting, SPVGEN_SCALAR_UINT32, NULL);
    if (!edges) {
        return false;
    }
    const size_t size = slot_memory_size(slot);
    bool ok = is_place ? edges->count == 2 : edges->count % 2 == 0;
    for (size_t i = 0; ok && i < edges->count; i += 2) {
        const uint64_t from = array_get(edges, i).magnitude;
        const uint64_t to = array_get(edges, i + 1).magnitude;
        ok = from <= to && to - (is_place ? from : 0) <= size;
    }
    if (!ok) {
        diag_error(values->diags, setting->loc,
                   is_place ? "%s: a place is a start and an end, at most its %zu bytes apart"
                            : "%s: 'unwritten' takes starts and ends within its %zu bytes",
                   setting->name, size);
    }
    *(is_place ? &slot->place : &slot->unwritten) = edges;
    return ok;
}

static bool arrange_memory(Values *values, const CaseStep *step, Launch *launch) {
    bool ok = true;
    for (size_t i = 0; ok && i < step->unwritten.count; i++) {
        ok = set_ranges(values, &step->unwritten.items[i], false, launch);
    }
    for (size_t i = 0; ok && i < step->places.count; i++) {
        ok = set_ranges(values, &step->places.items[i], true, launch);
    }
    Str rest = step->robustness.value ? str_from(step->robustness.value) : (Str){0};
    for (Str word; ok && take_field(&rest, ',', &word);) {
        size_t feature = 0;
        while (feature < ROBUST_FEATURES && !str_is(word, robust_feature_names[feature])) {
            feature++;
        }
        if (feature == ROBUST_FEATURES) {
            diag_error(values->diags, step->robustness.loc,
                       "'robustness' takes %s, %s and %s, not '%.*s'", robust_feature_names[0],
                       robust_feature_names[1], robust_feature_names[2], STR_ARG(word));
            return false;
        }
        launch->is_robust[feature] = true;
    }
    return ok;
}

static bool prepare_step(const Attempt *attempt, size_t index, Launch *launch) {
    TestRun *run = attempt->run;
    const Case *definition = run->test->definition;
    const CaseStep *step = &definition->steps.items[index];
    const Kernel *kernel = step_kernel(run->test, index, run->set);
    Request request = {.values = {.arena = &run->arena,
                                  .diags = &run->diags,
                                  .environment = kernel->environment,
                                  .variant = run->test->variant,
                                  .tested = run->test->variant,
                                  .earlier = attempt->inputs},
                       .size = step->size,
                       .size_counts_groups = step->size_counts_groups,
                       .is_from_case = true};
    Values *values = &request.values;
    bool ok = add_settings(attempt, &request, &values->settings, &run->test->loop) &&
              add_settings(attempt, &request, &values->settings, &definition->values) &&
              (index > 0 || read_numbers(run, values));
    values->seed = run->seed;
    ok = ok && add_settings(attempt, &request, &values->settings, &attempt->written) &&
         add_settings(attempt, &request, &values->settings, &step->values) &&
         add_settings(attempt, &request, &request.expectations, &step->expectations) &&
         launch_prepare(launch, &request, kernel) && set_workgroup(run, values, step, launch) &&
         arrange_memory(values, step, launch);
    for (size_t i = 0; i < values->files.count; i++) {
        VEC_PUSH(&run->arena, &run->files, values->files.items[i]);
    }
    return ok;
}

static bool holds_the_answer(TestRun *run, const Slot *slot) {
    bool holds = slot->expected.count > 0;
    for (size_t i = 0; holds && i < slot->expected.count; i++) {
        const SlotPart *part = &slot->expected.items[i];
        holds = compare_arrays(slot_extract(&run->arena, slot, part->field, slot->content),
                               part->array, run->tolerance, SPVGEN_SCALAR_NONE)
                    .mismatches == 0;
    }
    return holds;
}

// An output would otherwise start with the answer that an earlier dispatch left there, and a shader
// that wrote nothing would pass. It starts as that dispatch found it, unless this one says how.
static void forget_answers(const Attempt *attempt, const CaseStep *step, const Launch *launch) {
    for (Slot *slot = launch->slots; slot < launch->slots + launch->slot_count; slot++) {
        const Str name = str_from(slot->binding->name);
        if (!slot_is_output(slot) || settings_find(&step->values, name)) {
            continue;
        }
        for (size_t i = attempt->before.count; i-- > 0;) {
            const Array *earlier = attempt->before.items[i].array;
            if (str_is(name, attempt->before.items[i].name) &&
                earlier->scalar == slot->content->scalar &&
                earlier->count == slot->content->count && holds_the_answer(attempt->run, slot)) {
                slot->content = arena_copy(&attempt->run->arena, earlier, sizeof *earlier);
            }
        }
    }
}

static void collect_outputs(Attempt *attempt, const CaseStep *step, const Launch *launch,
                            const Results *results) {
    TestRun *run = attempt->run;
    Arena *arena = &run->arena;
    for (size_t index = 0; index < launch->slot_count; index++) {
        const Slot *slot = &launch->slots[index];
        const char *name = slot->binding->name;
        const Array *array = results->arrays[index];
        const Setting *given = settings_find(&run->test->definition->values, str_from(name));
        if (slot_is_output(slot) || slot->expected.count > 0) {
            VEC_PUSH(
                arena, &attempt->written,
                (Setting){name, array->scalar, str_format(arena, "@%s", name), .array = array});
            VEC_PUSH(arena, &attempt->before, (Setting){name, .array = slot->content});
        } else if (given && slot_is_array(slot) && !settings_find(&step->values, str_from(name))) {
            VEC_PUSH(arena, &attempt->inputs,
                     (Setting){name, .value = given->value, .array = array});
        }
        for (size_t i = 0; i < slot->expected.count; i++) {
            const SlotPart *part = &slot->expected.items[i];
            launch_compare(
                launch, slot_extract(arena, slot, part->field, array), part, run->tolerance,
                str_format(arena, "'%s' differs from 'expect'", part->name), &run->diags);
        }
    }
}

static bool has_failed(const TestRun *run) {
    return run->diags.error_count > 0 || !warnings_are_accepted(run->warnings, &run->diags);
}

static Verdict run_step(Attempt *attempt, size_t index) {
    TestRun *run = attempt->run;
    const CaseStep *step = &run->test->definition->steps.items[index];
    Launch launch = run->first;
    if (index > 0 && !prepare_step(attempt, index, &launch)) {
        return TEST_FAILED;
    }
    forget_answers(attempt, step, &launch);
    Results results;
    const DispatchStatus status =
        attempt->device
            ? device_run(attempt->device, &launch, test_label(&run->arena, run->test), &run->arena,
                         &results)
            : simulate_launch(&launch, attempt->simulation, &run->arena, &results, &run->diags);
    for (size_t i = 0; i < results.printed.count; i++) {
        VEC_PUSH(&run->arena, &run->printed, results.printed.items[i]);
    }
    if (status == DISPATCH_RAN && results.words_run) {
        VEC_PUSH(&run->arena, &run->coverage, (StepCoverage){launch.kernel, results.words_run});
    }
    if (status == DISPATCH_CANNOT_RUN) {
        VEC_PUSH(&run->arena, &run->skip_reasons, results.reason);
    } else if (status == DISPATCH_RAN && !has_failed(run)) {
        collect_outputs(attempt, step, &launch, &results);
    }
    return has_failed(run) ? TEST_FAILED : status == DISPATCH_RAN ? TEST_PASSED : TEST_SKIPPED;
}

static void run_steps(Attempt *attempt) {
    TestRun *run = attempt->run;
    const Case *definition = run->test->definition;
    Verdict verdict = TEST_PASSED;
    for (size_t i = 0; verdict == TEST_PASSED && i < definition->steps.count; i++) {
        const size_t first = run->diags.list.count;
        verdict = run_step(attempt, i);
        diags_place_from(&run->diags, first, definition->steps.items[i].loc);
    }
    run->verdict = verdict > run->verdict ? verdict : run->verdict;
}

static bool needs_the_simulator(const Case *definition) {
    for (size_t i = 0; i < definition->steps.count; i++) {
        const CaseStep *step = &definition->steps.items[i];
        if (step->places.count > 0 || step->robustness.value) {
            return true;
        }
    }
    return false;
}

void test_simulate(TestRun *run, const Simulation *simulation) {
    const Case *definition = run->test->definition;
    run->diags.variant = run->test->variant->name;
    for (size_t i = 0; i < definition->steps.count; i++) {
        const char *lacking = step_kernel(run->test, i, run->set)->shader->missing_extension;
        if (lacking) {
            VEC_PUSH(&run->arena, &run->skip_reasons,
                     str_format(&run->arena, "the compiler lacks %s", lacking));
            return;
        }
    }
    if (!prepare_step(&(Attempt){.run = run}, 0, &run->first)) {
        diags_place_from(&run->diags, 0, definition->steps.items[0].loc);
        run->verdict = TEST_FAILED;
        run->has_mistake = true;
    } else if (simulation) {
        Simulation own = *simulation;
        own.subgroup_size = run->subgroup_size ? run->subgroup_size : own.subgroup_size;
        own.strict_races |= run->strict_races;
        own.is_brief &= definition->expects && !needs_the_simulator(definition);
        run_steps(&(Attempt){run, .simulation = &own});
    }
}

void test_run_on_device(TestRun *run, Device *device) {
    const spvgen_device_info *info = spvgen_device_get_info(device->handle);
    const char *obstacle =
        !run->test->definition->expects ? "with no 'expect', only the simulator can test it"
        : needs_the_simulator(run->test->definition)
            ? "only the simulator has 'places' and 'robustness'"
        : run->subgroup_size && run->subgroup_size != info->subgroup_size
            ? str_format(&run->arena, "the device has subgroups of %" PRIu32, info->subgroup_size)
            : NULL;
    if (!run->first.kernel || run->verdict == TEST_FAILED ||
        (obstacle && run->verdict == TEST_PASSED)) {
        return;
    }
    if (obstacle) {
        VEC_PUSH(&run->arena, &run->skip_reasons, obstacle);
        return;
    }
    const bool was_simulated = run->verdict == TEST_PASSED;
    const size_t printed = run->printed.count;
    const size_t first = run->diags.list.count;
    Diags *usual = device->diags;
    device->diags = &run->diags;
    run_steps(&(Attempt){run, .device = device});
    device->diags = usual;
    run->printed.count = was_simulated ? printed : run->printed.count;
    if (was_simulated && first < run->diags.list.count) {
        diag_note(&run->diags, run->diags.list.items[first], NO_LOC,
                  "this is on %s; it passes on the simulator", info->name);
    }
}

void test_run_free(TestRun *run) {
    diags_free(&run->diags);
    arena_free(&run->arena);
}
