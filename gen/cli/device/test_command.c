#include "cli/arguments.h"
#include "cli/device/request_flags.h"
#include "cli/device/show.h"
#include "cli/flags.h"
#include "runner/trials.h"

#include "base/path.h"
#include "base/suggest.h"

static const Flag flag_case = {
    .name = "--case",
    .kind = ARGUMENT_TEXT,
    .value_name = "NAME",
    .help = "run only the case FILE/CASE, or those of FILE; may be repeated",
};
static const Flag flag_list = {
    .name = "--list",
    .help = "print each case with each variant that it tests, and run nothing",
};

typedef struct Test {
    Invocation *invocation;
    Options options;
    StringList case_names; // to run; all if there are none
    bool names_shader_files;
    Project whole; // listed with nothing deselected, since a case may name any variant
    Trials all;
    Trials chosen;
} Test;

// Choosing

// A file of cases stands for its directory and its own cases.
static void read_operands(Test *test) {
    Arena *arena = &test->invocation->arena;
    const StringList *operands = &test->invocation->operands;
    StringList sources = {0};
    Map directories = {0};
    test->case_names = argument_list(test->invocation, &flag_case);
    for (size_t i = 0; i < operands->count; i++) {
        const char *path = operands->items[i];
        Str name = str_from(path_file_name(path));
        OsFileInfo info;
        const bool is_file = os_file_info(path, &info) && info.kind == OS_FILE;
        if (is_file && str_ends_with(name, CASES_EXTENSION)) {
            name.len -= strlen(CASES_EXTENSION);
            VEC_PUSH(arena, &test->case_names, str_copy(arena, name));
            path = path_directory(arena, path);
            path = path[0] ? path : ".";
        } else {
            test->names_shader_files |= is_file && !str_ends_with(name, ".yaml");
        }
        if (!map_get(&directories, str_from(path))) {
            map_put(arena, &directories, str_from(path), path);
            VEC_PUSH(arena, &sources, path);
        }
    }
    test->options.source.directories = sources;
}

static bool case_has_name(const Case *test, const char *name) {
    const size_t length = strlen(name);
    return strncmp(test->name, name, length) == 0 && strchr("/", test->name[length]);
}

static bool check_case_names(Test *test, StringList names) {
    Diags *diags = &test->whole.diags;
    for (size_t i = 0; i < names.count; i++) {
        Suggestion suggestion = {.wanted = str_from(names.items[i])};
        bool found = false;
        for (size_t k = 0; k < test->all.count; k++) {
            found |= case_has_name(test->all.items[k].test, names.items[i]);
            suggest_offer(&suggestion, str_from(test->all.items[k].test->name));
        }
        if (!found) {
            suggest_report(&suggestion, diags,
                           diag_error(diags, NO_LOC, "there is no case '%s'; --list shows them",
                                      names.items[i]));
        }
    }
    return diags->error_count == 0;
}

static bool choose_trials(Test *test) {
    Invocation *invocation = test->invocation;
    const StringList names = test->case_names;
    if (!check_case_names(test, names)) {
        return false;
    }
    Project selected;
    const bool listed = stages_run(invocation, &test->options, &selected, PROJECT_LISTED);
    for (size_t i = 0; listed && i < test->all.count; i++) {
        const Trial *trial = &test->all.items[i];
        bool named = names.count == 0;
        for (size_t k = 0; k < names.count; k++) {
            named |= case_has_name(trial->test, names.items[k]);
        }
        if (named && project_unit(&selected, trial->variant)) {
            VEC_PUSH(&invocation->arena, &test->chosen, *trial);
        }
    }
    if (!listed) {
        diags_append(&test->whole.diags, &selected.diags);
    } else if (test->chosen.count == 0) {
        diag_error(&test->whole.diags, NO_LOC, "no chosen case tests a selected variant");
    }
    project_close(&selected);
    return test->chosen.count > 0;
}

static bool find_trials(Test *test, Options *everything, Cases *cases) {
    Project *whole = &test->whole;
    if (!stages_run(test->invocation, everything, whole, PROJECT_LISTED) ||
        !cases_load(whole, cases)) {
        return false;
    }
    if (cases->count == 0) {
        diag_error(&whole->diags, NO_LOC,
                   "there are no cases: they go in files named NAME" CASES_EXTENSION
                   " beside the shaders");
        return false;
    }
    return trials_list(whole, test->names_shader_files, cases, &test->all) && choose_trials(test);
}

// Running

static void print_trial(Page *page, const Trial *trial, Verdict verdict) {
    static const char *const words[] = {"ok     ", "FAILED ", "skipped"};
    static const Style styles[] = {STYLE_GREEN, STYLE_ERROR, STYLE_WARNING};
    page_styled(page, styles[verdict], "%s", words[verdict]);
    page_printf(page, " %s %s%s%s\n", trial->test->name, trial->variant,
                verdict == TRIAL_SKIPPED ? ": " : "",
                verdict == TRIAL_SKIPPED ? trial->skip_reason : "");
}

static ExitStatus run_trials(Test *test, const Project *project, Runner *runner) {
    const bool quiet = argument_given(test->invocation, &flag_quiet);
    Page page = page_open(test->invocation, STANDARD_OUTPUT);
    size_t counts[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < test->chosen.count; i++) {
        Trial *trial = &test->chosen.items[i];
        const Verdict verdict = trial_run(trial, project, runner);
        counts[verdict]++;
        show_printed(&page, runner);
        if (!quiet || verdict != TRIAL_PASSED) {
            print_trial(&page, trial, verdict);
        }
        page_print(&page);
    }
    if (!quiet) {
        page_printf(&page, "%zu passed, %zu failed, %zu skipped on %s\n", counts[TRIAL_PASSED],
                    counts[TRIAL_FAILED], counts[TRIAL_SKIPPED],
                    spvgen_device_get_info(runner->device)->name);
    }
    page_print(&page);
    return counts[TRIAL_FAILED]   ? EXIT_STATUS_FAILED
           : counts[TRIAL_PASSED] ? EXIT_STATUS_OK
                                  : EXIT_STATUS_SKIPPED;
}

static ExitStatus open_device_and_run(Test *test, Project *project) {
    DeviceRequest device = device_from_arguments(test->invocation);
    for (size_t i = 0; i < project->variants.count; i++) {
        const Shader *shader = &project->units[i].shader;
        device.print |= shader->reflection && shader_prints(shader);
    }
    Runner runner;
    ExitStatus status = EXIT_STATUS_FAILED;
    if (runner_open(&runner, device, &project->diags)) {
        status = run_trials(test, project, &runner);
    } else if (runner.error.code == SPVGEN_ERROR_NO_DEVICE && !device.device) {
        status = EXIT_STATUS_SKIPPED;
    }
    runner_close(&runner);
    return status;
}

// Compiles the shaders that the chosen trials dispatch, and no others.
static ExitStatus compile_and_run(Test *test) {
    Invocation *invocation = test->invocation;
    Options options = test->options;
    options.selection = (Selection){.optional = options.selection.optional};
    Map seen = {0};
    for (size_t i = 0; i < test->chosen.count; i++) {
        const StringList *names = &test->chosen.items[i].step_variants;
        for (size_t k = 0; k < names->count; k++) {
            if (!map_get(&seen, str_from(names->items[k]))) {
                map_put(&invocation->arena, &seen, str_from(names->items[k]), names->items[k]);
                VEC_PUSH(&invocation->arena, &options.selection.names, names->items[k]);
            }
        }
    }
    Project project;
    ExitStatus status = EXIT_STATUS_FAILED;
    if (stages_run(invocation, &options, &project, PROJECT_COMPILED) &&
        trials_check_names(&test->all, &project, &project.diags)) {
        status = open_device_and_run(test, &project);
    }
    const bool clean = stages_finish(invocation, &project, true) == EXIT_STATUS_OK;
    return clean || status == EXIT_STATUS_SKIPPED ? status : EXIT_STATUS_FAILED;
}

static ExitStatus list_trials(const Test *test) {
    Page page = page_open(test->invocation, STANDARD_OUTPUT);
    for (size_t i = 0; i < test->chosen.count; i++) {
        page_printf(&page, "%s %s\n", test->chosen.items[i].test->name,
                    test->chosen.items[i].variant);
    }
    page_print(&page);
    return EXIT_STATUS_OK;
}

static ExitStatus run_test(Invocation *invocation) {
    Test test = {.invocation = invocation, .options = options_from_arguments(invocation)};
    read_operands(&test);
    Options everything = test.options;
    everything.selection = (Selection){0};
    Cases cases = {0};
    if (!find_trials(&test, &everything, &cases)) {
        return stages_finish(invocation, &test.whole, false);
    }
    // Any warnings come again when the shaders are compiled.
    const ExitStatus status =
        argument_given(invocation, &flag_list) ? list_trials(&test) : compile_and_run(&test);
    project_close(&test.whole);
    return status;
}

static const FlagGroup case_flags = {"Cases",
                                     FLAGS(&flag_case, &flag_variant, &flag_list, &flag_quiet)};

const Command test_command = {
    .name = "test",
    .summary = "run the cases beside the shaders on a Vulkan device",
    .usages = WORDS("DIR... [--case NAME] [FLAGS]", "FILE.cases... [FLAGS]"),
    .description =
        "Reads the files named *" CASES_EXTENSION " beside the shaders, and runs each case on each "
        "variant that it names. A case is one or more dispatches, with values as for 'spvgen run' "
        "and the outputs to expect. A variant that the compiler or the device cannot run is "
        "skipped. The status is 1 if a case failed, and 77 if there is no device or all were "
        "skipped.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&case_flags, &selection_flags, &device_flags, &source_flags,
                     &optimization_flags, &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"test shaders", "run every case"},
                         {"test shaders --case matmul/odd_sizes --only half",
                          "run one case on the half-precision variants"}),
    .run = run_test,
};
