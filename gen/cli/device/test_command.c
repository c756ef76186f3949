#include "cli/arguments.h"
#include "cli/device/request_flags.h"
#include "cli/device/test_report.h"
#include "cli/device/test_watch.h"
#include "cli/flags.h"
#include "device/test.h"

#include "base/diag.h"
#include "base/parallel.h"
#include "base/path.h"

static const Flag flag_case = {
    .name = "--case",
    .kind = ARGUMENT_TEXT,
    .value_name = "NAME",
    .help = "run only the case FILE/CASE, or those of FILE; may be repeated",
};
static const Flag flag_for = {
    .name = "--for",
    .kind = ARGUMENT_TEXT,
    .value_name = "NAME=VALUE",
    .help = "run only the tests in which that loop has that value; may be repeated",
};
static const Flag flag_coverage = {
    .name = "--coverage",
    .help = "name every variant that no case reaches and every line that never ran, not just a few",
};
static const Flag flag_junit = {
    .name = "--junit",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "write the verdicts as JUnit XML",
};
static const Flag flag_watch = {
    .name = "--watch",
    .help = "stay running, and after each save run the tests that it affects",
};
static const Flag flag_list = {
    .name = "--list",
    .help = "print each case with each variant that it tests, and run nothing",
};

typedef struct TestCommand {
    Invocation *invocation;
    Options options;
    StringList case_names; // to run; all if there are none
    StringList case_files; // among the operands
    // These operands are a part of what was read, and choose the tests that lie in them.
    StringList places;
    bool is_narrowed;
    bool names_shader_files;
    Workspace *whole; // listed with nothing deselected, since a case may name any variant
    Tests all;
    Tests chosen;
    StringList untested; // the selected shaders that no case dispatches
    DeviceChoice choice;
    Options compile_options;
    Compiled compiled; // the shaders that the chosen tests dispatch
    TestWatch *watch;  // or NULL
} TestCommand;

// Choosing

// Absolute, and with each ".." taken as the shell takes it.
static const char *plain_path(Arena *arena, const char *path) {
    const char *absolute = os_absolute_path(arena, path[0] ? path : ".");
    Str rest = str_from(path_tidy(arena, absolute ? absolute : path));
    Buf plain = {0};
    for (Str name; take_field(&rest, '/', &name);) {
        if (str_is(name, "..")) {
            plain.len -= plain.len > 1;
            while (plain.len > 1 && plain.data[plain.len - 1] != '/') {
                plain.len--;
            }
        } else if (name.len > 0 || plain.len == 0) {
            buf_printf(&plain, "%.*s/", STR_ARG(name));
        }
    }
    return buf_finish(&plain, arena).ptr;
}

// Whether `path` is the file or directory `place`, or lies below it.
static bool lies_in(Arena *arena, const char *path, const char *place) {
    return str_starts_with(str_from(plain_path(arena, path)), plain_path(arena, place));
}

// The nearest project file in or above the directory, or NULL.
static const char *project_above(Arena *arena, const char *directory) {
    directory = path_tidy(arena, directory);
    for (const char *last = "", *here; strcmp(here = plain_path(arena, directory), last) != 0;
         last = here) {
        const char *path = path_tidy(arena, path_join(arena, directory, PROJECT_FILE_NAME));
        Str text;
        if (os_read_file(arena, path, UINT32_MAX, &text, NULL) && project_file_is_meant(text)) {
            return path;
        }
        const char *name = path_file_name(directory);
        directory = name[0] && strcmp(name, ".") != 0 && strcmp(name, "..") != 0
                        ? path_directory(arena, directory)
                        : path_join(arena, directory, "..");
    }
    return NULL;
}

// Whether the operand `source` makes a variant of a file in `place`. A fault counts as `if_faulty`.
static bool has_source_in(TestCommand *command, const char *source, const char *place,
                          bool if_faulty) {
    Options options = command->options;
    options.selection = (Selection){0};
    options.source.directories = (StringList){&source, 1, 1};
    Workspace *workspace;
    const bool listed = stages_run(command->invocation, &options, &workspace, GOAL_LISTED);
    bool found = !listed && if_faulty;
    const SourceFile *last = NULL;
    for (size_t i = 0; listed && !found && i < workspace->variants.count; i++) {
        const SourceFile *file = workspace->variants.items[i].source;
        found = file != last && lies_in(&workspace->arena, file->path, place);
        last = file;
    }
    workspace_close(workspace);
    return found;
}

// A shader that a project builds must be tested as the project builds it, with its rule. So a part
// of a project stands for that project, as does a directory in it that has only cases.
static const char *source_of(TestCommand *command, const char *place, bool is_file) {
    Arena *arena = &command->invocation->arena;
    const char *project = project_above(arena, is_file ? path_directory(arena, place) : place);
    if (!project || lies_in(arena, project, place)) {
        return place;
    }
    const bool is_part = has_source_in(command, project, place, true) ||
                         (!is_file && !has_source_in(command, place, place, false));
    return is_part ? project : place;
}

static void read_operands(TestCommand *command) {
    Arena *arena = &command->invocation->arena;
    const StringList *operands = &command->invocation->operands;
    StringList sources = {0};
    StringList beside_cases = {0};
    Map known = {0}; // from a place to its source
    command->case_names = argument_list(command->invocation, &flag_case);
    for (size_t i = 0; i < operands->count; i++) {
        const char *operand = operands->items[i];
        OsFileInfo info;
        const bool exists = os_file_info(operand, &info);
        const bool is_file = exists && info.kind == OS_FILE;
        const bool is_cases = is_file && is_file_of_cases(operand);
        const char *directory = is_file ? path_directory(arena, operand) : operand;
        const char *place = !is_cases ? operand : directory[0] ? directory : ".";
        const char *source = map_get(&known, str_from(place));
        if (!source) {
            source = exists ? source_of(command, place, is_file && !is_cases) : place;
            map_put(arena, &known, str_from(place), source);
            VEC_PUSH(arena, is_cases && source == place ? &beside_cases : &sources, source);
        }
        const bool is_part = strcmp(source, place) != 0;
        if (is_cases) {
            VEC_PUSH(arena, &command->case_files, operand);
        } else if (is_file && is_part) {
            VEC_PUSH(arena, &command->options.selection.sources, operand);
        }
        command->names_shader_files |=
            is_file && !is_cases && !is_part && !str_ends_with(str_from(operand), ".yaml");
        command->is_narrowed |= is_cases || (is_part && !is_file);
        VEC_PUSH(arena, &command->places, is_cases ? operand : directory);
    }
    // Cases may lie apart from the shaders that another operand names, as recorded ones do.
    const bool has_others = sources.count > 0;
    for (size_t i = 0; i < beside_cases.count; i++) {
        if (!has_others ||
            has_source_in(command, beside_cases.items[i], beside_cases.items[i], false)) {
            VEC_PUSH(arena, &sources, beside_cases.items[i]);
        }
    }
    command->options.source.directories = sources;
}

static bool lies_in_an_operand(const TestCommand *command, const Test *test) {
    Arena arena = {0};
    bool found = !command->is_narrowed;
    for (size_t i = 0; !found && i < command->places.count; i++) {
        found = lies_in(&arena, test->definition->loc.path, command->places.items[i]) ||
                lies_in(&arena, test->variant->source->path, command->places.items[i]);
    }
    arena_free(&arena);
    return found;
}

static bool case_has_name(const Case *definition, const char *name) {
    const size_t length = strlen(name);
    return strncmp(definition->name, name, length) == 0 && strchr("/", definition->name[length]);
}

static bool check_case_names(TestCommand *command, StringList names) {
    Diags *diags = &command->whole->diags;
    for (size_t i = 0; i < names.count; i++) {
        Suggestion suggestion = {.wanted = str_from(names.items[i])};
        bool found = false;
        for (size_t k = 0; k < command->all.count; k++) {
            found |= case_has_name(command->all.items[k].definition, names.items[i]);
            suggest_offer(&suggestion, str_from(command->all.items[k].definition->name));
        }
        if (!found) {
            suggest_report(&suggestion, diags,
                           diag_error(diags, NO_LOC, "there is no case '%s'; --list shows them",
                                      names.items[i]));
        }
    }
    return diags->error_count == 0;
}

// Several values of one loop are alternatives.
static bool has_loop_values(const Test *test, StringList words) {
    for (size_t i = 0; i < words.count; i++) {
        const size_t length = strcspn(words.items[i], "=");
        const Setting *loop = settings_find(&test->loop, (Str){words.items[i], length});
        bool found = false;
        for (size_t k = 0; loop && k < words.count; k++) {
            const char *word = words.items[k];
            found |= strncmp(word, loop->name, length) == 0 && word[length] == '=' &&
                     strcmp(word + length + 1, loop->value) == 0;
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

static void choose_among(TestCommand *command, const Variants *selected) {
    Arena *arena = &command->whole->arena;
    const StringList names = command->case_names;
    const StringList loop_values = argument_list(command->invocation, &flag_for);
    Map is_selected = {0};
    Map is_reached = {0};
    for (size_t i = 0; i < selected->count; i++) {
        map_put(arena, &is_selected, str_from(selected->items[i].name), selected);
    }
    for (size_t i = 0; i < command->all.count; i++) {
        const Test *test = &command->all.items[i];
        bool named = names.count == 0;
        for (size_t k = 0; k < names.count; k++) {
            named |= case_has_name(test->definition, names.items[k]);
        }
        for (size_t k = 0; k < test->step_variants.count; k++) {
            map_put(arena, &is_reached, str_from(test->step_variants.items[k]), test);
        }
        if (named && map_get(&is_selected, str_from(test->variant->name)) &&
            has_loop_values(test, loop_values) && lies_in_an_operand(command, test)) {
            VEC_PUSH(arena, &command->chosen, *test);
        }
    }
    for (size_t i = 0; names.count == 0 && !command->is_narrowed && i < selected->count; i++) {
        const Variant *variant = &selected->items[i];
        if (variant->is_shader &&
            (variant->stage == SPVGEN_STAGE_COMPUTE || variant->stage == SPVGEN_STAGE_COUNT) &&
            !map_get(&is_reached, str_from(variant->name))) {
            VEC_PUSH(arena, &command->untested, str_copy(arena, str_from(variant->name)));
        }
    }
}

static bool choose_tests(TestCommand *command) {
    if (!check_case_names(command, command->case_names)) {
        return false;
    }
    Workspace *selected;
    if (!stages_run(command->invocation, &command->options, &selected, GOAL_LISTED)) {
        diags_append(&command->whole->diags, &selected->diags);
    } else {
        choose_among(command, &selected->variants);
        if (command->chosen.count == 0) {
            diag_error(&command->whole->diags, NO_LOC, "no chosen case tests a selected variant%s",
                       argument_given(command->invocation, &flag_for) ? " with those values" : "");
        }
    }
    workspace_close(selected);
    return command->chosen.count > 0;
}

static bool find_tests(TestCommand *command, Options *everything, Cases *cases) {
    const bool listed = stages_run(command->invocation, everything, &command->whole, GOAL_LISTED);
    Workspace *whole = command->whole;
    if (!listed || !cases_load(&whole->inputs, command->case_files, cases)) {
        return false;
    }
    if (cases->count == 0) {
        diag_error(&whole->diags, NO_LOC,
                   "there are no cases: they go in files named NAME" CASES_EXTENSION
                   " beside the shaders");
        return false;
    }
    const TestScope scope = {&whole->arena, &whole->diags, &whole->variants, &whole->environment,
                             command->names_shader_files};
    return tests_list(&scope, cases, &command->all) && choose_tests(command);
}

// Running

// The words that ran this command, less those that choose tests or say how to report them.
static StringList words_to_repeat(const TestCommand *command) {
    Invocation *invocation = command->invocation;
    const Flag *const dropped[] = {&flag_case,     &flag_for,   &flag_variant, &flag_junit,
                                   &flag_coverage, &flag_quiet, &flag_watch};
    StringList words = {0};
    for (size_t i = 0; i < invocation->operands.count; i++) {
        VEC_PUSH(&invocation->arena, &words, invocation->operands.items[i]);
    }
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        const Argument *argument = &invocation->arguments.items[i];
        const char *name = argument->flag->name;
        bool is_kept = true;
        for (size_t k = 0; k < COUNT_OF(dropped); k++) {
            is_kept &= argument->flag != dropped[k];
        }
        const bool is_joined =
            argument->flag->kind == ARGUMENT_WARNING || name[2] == '\0' || !argument->value;
        if (is_kept) {
            VEC_PUSH(&invocation->arena, &words,
                     str_format(&invocation->arena, "%s%s%s", name, is_joined ? "" : "=",
                                argument->value ? argument->value : ""));
        }
    }
    return words;
}

// Tests are prepared and simulated side by side. Then each waits for its turn to use the real
// device and to be reported, so that a crash of the driver finds all earlier verdicts printed.
typedef struct Queue {
    const Tests *tests;
    const Simulation *simulation; // or NULL
    Device *device;               // likewise
    TestReport *report;
    TestWatch *watch; // or NULL
    OsMutex *mutex;
    OsCondition *turn_ended;
    size_t turn;
} Queue;

static void run_one(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)worker;
    (void)scratch;
    Queue *queue = context;
    TestReport *report = queue->report;
    TestRun run = {&queue->tests->items[index], &report->compiled->set,
                   .warnings = &report->invocation->warnings};
    const uint64_t start = os_clock_ns();
    test_simulate(&run, queue->simulation);
    const uint64_t simulated = os_clock_ns() - start;
    os_mutex_lock(queue->mutex);
    while (queue->turn != index) {
        os_condition_wait(queue->turn_ended, queue->mutex, 1000);
    }
    const uint64_t resumed = os_clock_ns();
    if (queue->device) {
        test_run_on_device(&run, queue->device);
    }
    test_report_add(report, &run, simulated + os_clock_ns() - resumed);
    if (queue->watch) {
        test_watch_remember(queue->watch, &run);
    }
    queue->turn++;
    os_condition_wake_all(queue->turn_ended);
    os_mutex_unlock(queue->mutex);
    test_run_free(&run);
}

// False if the tests cannot go on. A machine with no device at all leaves them to the simulator.
static bool open_device(const TestCommand *command, Compiled *compiled, bool simulates,
                        Device *device) {
    DeviceRequest request = command->choice.request;
    for (size_t i = 0; !simulates && i < compiled->set.kernels.count; i++) {
        request.print |= shader_prints(compiled->set.kernels.items[i]->shader);
    }
    Diags diags = {0};
    const bool goes_on =
        device_open(device, request, &diags) ||
        (simulates && device->error.code == SPVGEN_ERROR_NO_DEVICE && !request.validate);
    if (device->handle || !goes_on) {
        diags_append(&compiled->diags, &diags);
    }
    diags_free(&diags);
    device->diags = &compiled->diags;
    return goes_on;
}

static void save_junit(const TestCommand *command, TestReport *report) {
    const char *path = argument_text(command->invocation, &flag_junit);
    if (path) {
        const Str text = test_report_junit(report);
        save_result(report->compiled, &report->files_read, &flag_junit, path, &text, 1);
    }
}

static ExitStatus run_tests(const TestCommand *command, Compiled *compiled, bool are_all) {
    const DeviceChoice *choice = &command->choice;
    const bool simulates = choice->is_simulator || (simulator_is_built && !choice->request.device);
    Device device = {0};
    if (!choice->is_simulator && !open_device(command, compiled, simulates, &device)) {
        const bool has_none =
            device.error.code == SPVGEN_ERROR_NO_DEVICE && !choice->request.device;
        device_close(&device);
        return has_none ? EXIT_STATUS_SKIPPED : EXIT_STATUS_FAILED;
    }
    const spvgen_device_info *info = device.handle ? spvgen_device_get_info(device.handle) : NULL;
    Simulation simulation = choice->simulation;
    simulation.is_brief = info != NULL;
    if (simulation.subgroup_size == 0) {
        simulation.subgroup_size =
            info ? simulated_subgroup_size(info) : SIMULATOR_USUAL_SUBGROUP_SIZE;
    }
    TestReport report = {command->invocation, compiled, words_to_repeat(command),
                         .total = command->chosen.count};
    test_report_start(&report, simulates, info ? info->name : NULL);
    save_junit(command, &report); // so that a crash leaves no verdicts of an earlier run
    Queue queue = {&command->chosen,      simulates ? &simulation : NULL,
                   info ? &device : NULL, &report,
                   command->watch,        os_mutex_create(),
                   os_condition_create(), 0};
    parallel_for(command->options.jobs, command->chosen.count, run_one, &queue);
    os_condition_destroy(queue.turn_ended);
    os_mutex_destroy(queue.mutex);
    device_close(&device);
    save_junit(command, &report);
    return test_report_finish(&report, are_all ? &command->untested : NULL,
                              argument_given(command->invocation, &flag_coverage));
}

static ExitStatus run_affected_tests(TestCommand *command) {
    Compiled *compiled = &command->compiled;
    const size_t all = command->chosen.count;
    const size_t failing = command->watch
                               ? test_watch_drop_unaffected(command->watch, command->whole,
                                                            &compiled->set, &command->chosen)
                               : 0;
    const size_t unaffected = all - command->chosen.count;
    const ExitStatus status =
        unaffected < all ? run_tests(command, compiled, unaffected == 0) : EXIT_STATUS_OK;
    if (unaffected > 0 && !argument_given(command->invocation, &flag_quiet)) {
        Printer printer = printer_open(command->invocation, STANDARD_OUTPUT);
        printer_printf(&printer, "%zu not affected, of which %zu failed\n", unaffected, failing);
        printer_flush(&printer);
    }
    return status;
}

// Compiles the shaders that the chosen tests dispatch, and no others.
static ExitStatus compile_and_run(TestCommand *command) {
    Invocation *invocation = command->invocation;
    Options *options = &command->compile_options;
    *options = command->options;
    options->selection = (Selection){.optional = options->selection.optional};
    options->compiles_apart = command->watch != NULL;
    Arena *arena = &command->whole->arena;
    Map seen = {0};
    for (size_t i = 0; i < command->chosen.count; i++) {
        const StringList *names = &command->chosen.items[i].step_variants;
        for (size_t k = 0; k < names->count; k++) {
            if (!map_get(&seen, str_from(names->items[k]))) {
                map_put(arena, &seen, str_from(names->items[k]), names->items[k]);
                VEC_PUSH(arena, &options->selection.names, names->items[k]);
            }
        }
    }
    Compiled *compiled = &command->compiled;
    ExitStatus status = EXIT_STATUS_FAILED;
    if (compiled_open(compiled, invocation, options) &&
        compiled_list_kernels(compiled, invocation) &&
        tests_check_names(&command->all, &compiled->set, &compiled->diags)) {
        status = run_affected_tests(command);
    }
    const bool clean = compiled_flush(compiled, invocation);
    return clean || status == EXIT_STATUS_SKIPPED ? status : EXIT_STATUS_FAILED;
}

static ExitStatus list_tests(const TestCommand *command) {
    Printer printer = printer_open(command->invocation, STANDARD_OUTPUT);
    for (size_t i = 0; i < command->chosen.count; i++) {
        printer_printf(&printer, "%s\n",
                       test_label(&command->invocation->arena, &command->chosen.items[i]));
    }
    printer_flush(&printer);
    return EXIT_STATUS_OK;
}

// With `watch`, it returns once a save has outdated what it read.
static ExitStatus test_once(TestCommand command) {
    Invocation *invocation = command.invocation;
    Options everything = command.options;
    everything.selection = (Selection){0};
    Cases cases = {0};
    ExitStatus status = EXIT_STATUS_FAILED;
    if (find_tests(&command, &everything, &cases)) {
        // Any warnings come again when the shaders are compiled.
        status = argument_given(invocation, &flag_list) ? list_tests(&command)
                                                        : compile_and_run(&command);
    } else {
        report_diags(invocation, &command.whole->diags, command.whole);
    }
    if (command.watch) {
        test_watch_wait(command.watch, command.whole, command.compiled.workspace);
    }
    compiled_close(&command.compiled, invocation, true);
    workspace_close(command.whole);
    return status;
}

static ExitStatus run_test(Invocation *invocation) {
    TestCommand command = {.invocation = invocation, .options = options_from_arguments(invocation)};
    if (!device_from_arguments(invocation, &command.choice)) {
        return EXIT_STATUS_USAGE;
    }
    const bool watches = argument_given(invocation, &flag_watch);
    if (watches &&
        (argument_given(invocation, &flag_list) || argument_given(invocation, &flag_junit))) {
        return usage_error(invocation, "--watch goes with neither --list nor --junit");
    }
    // It is first written before the tests have read their files, so these go by their names.
    const char *junit = argument_text(invocation, &flag_junit);
    if (junit && (is_file_of_cases(junit) || value_is_file(junit))) {
        return usage_error(invocation, "--junit would replace '%s', which tests may read", junit);
    }
    read_operands(&command);
    if (!watches) {
        return test_once(command);
    }
    command.watch = &(TestWatch){.events = os_watch_create()};
    for (;;) {
        test_once(command);
    }
}

static const FlagGroup case_flags = {
    "Cases", FLAGS(&flag_case, &flag_variant, &flag_for, &flag_list, &flag_watch)};
static const FlagGroup result_flags = {"Results", FLAGS(&flag_coverage, &flag_junit, &flag_quiet)};

void check_file_of_cases(Workspace *workspace, const char *path, Diags *diags) {
    Str text;
    Cases cases = {0};
    if (source_store_text(&workspace->sources, path, &text, diags)) {
        (void)cases_parse(&workspace->arena, path, text, &cases, diags);
    }
    bool *matched = ARENA_ARRAY(&workspace->arena, bool, workspace->variants.count);
    for (size_t i = 0; i < cases.count; i++) {
        for (size_t k = 0; k < cases.items[i].variants.count; k++) {
            const VariantGlob glob = cases.items[i].variants.items[k];
            const NamePattern pattern = {str_from(glob.text), PATTERN_GLOB, glob.loc,
                                         "the pattern"};
            (void)name_pattern_mark(&pattern, &workspace->variants, matched, diags);
        }
    }
}

const Command test_command = {
    .name = "test",
    .summary = "run the cases beside the shaders, on the simulator and a Vulkan device",
    .usages = WORDS("DIR... [--case NAME] [FLAGS]", "FILE.cases... [FLAGS]"),
    .description =
        "Reads the files named *" CASES_EXTENSION " beside the shaders, and runs each case on each "
        "variant that it names. A case is one or more dispatches, with values as for 'spvgen run' "
        "and the outputs to expect. With no --device, it runs on the simulator, which checks every "
        "access, and on the real device if there is one. The status is 1 if a case failed, and 77 "
        "if all were skipped.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&case_flags, &selection_flags, &result_flags, &device_flags, &simulator_flags,
                     &source_flags, &optimization_flags, &compiler_option_flags, &compiler_flags,
                     &diagnostic_flags),
    .examples = EXAMPLES({"test shaders", "run every case"},
                         {"test shaders --case matmul/odd_sizes --only half",
                          "run one case on the half-precision variants"}),
    .run = run_test,
};
