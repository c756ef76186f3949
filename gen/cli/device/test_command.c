#include "cli/arguments.h"
#include "cli/device/request_flags.h"
#include "cli/device/show.h"
#include "cli/flags.h"
#include "device/test.h"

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

typedef struct TestRun {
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
} TestRun;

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
static bool has_source_in(TestRun *run, const char *source, const char *place, bool if_faulty) {
    Options options = run->options;
    options.selection = (Selection){0};
    options.source.directories = (StringList){&source, 1, 1};
    Workspace *workspace;
    const bool listed = stages_run(run->invocation, &options, &workspace, GOAL_LISTED);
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
static const char *source_of(TestRun *run, const char *place, bool is_file) {
    Arena *arena = &run->invocation->arena;
    const char *project = project_above(arena, is_file ? path_directory(arena, place) : place);
    if (!project || lies_in(arena, project, place)) {
        return place;
    }
    const bool is_part = has_source_in(run, project, place, true) ||
                         (!is_file && !has_source_in(run, place, place, false));
    return is_part ? project : place;
}

static void read_operands(TestRun *run) {
    Arena *arena = &run->invocation->arena;
    const StringList *operands = &run->invocation->operands;
    StringList sources = {0};
    Map known = {0}; // from a place to its source
    run->case_names = argument_list(run->invocation, &flag_case);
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
            source = exists ? source_of(run, place, is_file && !is_cases) : place;
            map_put(arena, &known, str_from(place), source);
            VEC_PUSH(arena, &sources, source);
        }
        const bool is_part = strcmp(source, place) != 0;
        if (is_cases) {
            VEC_PUSH(arena, &run->case_files, operand);
        } else if (is_file && is_part) {
            VEC_PUSH(arena, &run->options.selection.sources, operand);
        }
        run->names_shader_files |=
            is_file && !is_cases && !is_part && !str_ends_with(str_from(operand), ".yaml");
        run->is_narrowed |= is_cases || (is_part && !is_file);
        VEC_PUSH(arena, &run->places, is_cases ? operand : directory);
    }
    run->options.source.directories = sources;
}

static bool lies_in_an_operand(const TestRun *run, const Test *test, const Variant *variant) {
    Arena arena = {0};
    bool found = !run->is_narrowed;
    for (size_t i = 0; !found && i < run->places.count; i++) {
        found = lies_in(&arena, test->definition->loc.path, run->places.items[i]) ||
                lies_in(&arena, variant->source->path, run->places.items[i]);
    }
    arena_free(&arena);
    return found;
}

static bool case_has_name(const Case *definition, const char *name) {
    const size_t length = strlen(name);
    return strncmp(definition->name, name, length) == 0 && strchr("/", definition->name[length]);
}

static bool check_case_names(TestRun *run, StringList names) {
    Diags *diags = &run->whole->diags;
    for (size_t i = 0; i < names.count; i++) {
        Suggestion suggestion = {.wanted = str_from(names.items[i])};
        bool found = false;
        for (size_t k = 0; k < run->all.count; k++) {
            found |= case_has_name(run->all.items[k].definition, names.items[i]);
            suggest_offer(&suggestion, str_from(run->all.items[k].definition->name));
        }
        if (!found) {
            suggest_report(&suggestion, diags,
                           diag_error(diags, NO_LOC, "there is no case '%s'; --list shows them",
                                      names.items[i]));
        }
    }
    return diags->error_count == 0;
}

static bool choose_tests(TestRun *run) {
    Invocation *invocation = run->invocation;
    const StringList names = run->case_names;
    if (!check_case_names(run, names)) {
        return false;
    }
    Workspace *selected;
    const bool listed = stages_run(invocation, &run->options, &selected, GOAL_LISTED);
    for (size_t i = 0; listed && i < run->all.count; i++) {
        const Test *test = &run->all.items[i];
        bool named = names.count == 0;
        for (size_t k = 0; k < names.count; k++) {
            named |= case_has_name(test->definition, names.items[k]);
        }
        const Unit *unit = workspace_unit(selected, test->variant);
        if (named && unit && lies_in_an_operand(run, test, unit->variant)) {
            VEC_PUSH(&invocation->arena, &run->chosen, *test);
        }
    }
    if (!listed) {
        diags_append(&run->whole->diags, &selected->diags);
    } else if (run->chosen.count == 0) {
        diag_error(&run->whole->diags, NO_LOC, "no chosen case tests a selected variant");
    }
    workspace_close(selected);
    return run->chosen.count > 0;
}

static bool find_tests(TestRun *run, Options *everything, Cases *cases) {
    const bool listed = stages_run(run->invocation, everything, &run->whole, GOAL_LISTED);
    Workspace *whole = run->whole;
    if (!listed || !cases_load(whole, run->case_files, cases)) {
        return false;
    }
    if (cases->count == 0) {
        diag_error(&whole->diags, NO_LOC,
                   "there are no cases: they go in files named NAME" CASES_EXTENSION
                   " beside the shaders");
        return false;
    }
    return tests_list(whole, run->names_shader_files, cases, &run->all) && choose_tests(run);
}

// Running

static void print_test(Page *page, const Test *test, Verdict verdict) {
    static const char *const words[] = {"ok     ", "FAILED ", "skipped"};
    static const Style styles[] = {STYLE_GREEN, STYLE_ERROR, STYLE_WARNING};
    page_styled(page, styles[verdict], "%s", words[verdict]);
    page_printf(page, " %s %s%s%s\n", test->definition->name, test->variant,
                verdict == TEST_SKIPPED ? ": " : "",
                verdict == TEST_SKIPPED ? test->skip_reason : "");
}

static ExitStatus run_tests(TestRun *run, const Workspace *workspace, Device *device) {
    const bool quiet = argument_given(run->invocation, &flag_quiet);
    Page page = page_open(run->invocation, STANDARD_OUTPUT);
    size_t counts[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < run->chosen.count; i++) {
        Test *test = &run->chosen.items[i];
        const Verdict verdict = test_run(test, workspace, device);
        counts[verdict]++;
        show_printed(&page, device);
        if (!quiet || verdict != TEST_PASSED) {
            print_test(&page, test, verdict);
        }
        page_print(&page);
    }
    if (!quiet) {
        page_printf(&page, "%zu passed, %zu failed, %zu skipped on %s\n", counts[TEST_PASSED],
                    counts[TEST_FAILED], counts[TEST_SKIPPED],
                    spvgen_device_get_info(device->handle)->name);
    }
    page_print(&page);
    return counts[TEST_FAILED]   ? EXIT_STATUS_FAILED
           : counts[TEST_PASSED] ? EXIT_STATUS_OK
                                 : EXIT_STATUS_SKIPPED;
}

static ExitStatus open_device_and_run(TestRun *run, Workspace *workspace) {
    DeviceRequest request = device_from_arguments(run->invocation);
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Shader *shader = &workspace->units[i].shader;
        request.print |= shader->reflection && shader_prints(shader);
    }
    Device device;
    ExitStatus status = EXIT_STATUS_FAILED;
    if (device_open(&device, request, &workspace->diags)) {
        status = run_tests(run, workspace, &device);
    } else if (device.error.code == SPVGEN_ERROR_NO_DEVICE && !request.device) {
        status = EXIT_STATUS_SKIPPED;
    }
    device_close(&device);
    return status;
}

// Compiles the shaders that the chosen tests dispatch, and no others.
static ExitStatus compile_and_run(TestRun *run) {
    Invocation *invocation = run->invocation;
    Options options = run->options;
    options.selection = (Selection){.optional = options.selection.optional};
    Map seen = {0};
    for (size_t i = 0; i < run->chosen.count; i++) {
        const StringList *names = &run->chosen.items[i].step_variants;
        for (size_t k = 0; k < names->count; k++) {
            if (!map_get(&seen, str_from(names->items[k]))) {
                map_put(&invocation->arena, &seen, str_from(names->items[k]), names->items[k]);
                VEC_PUSH(&invocation->arena, &options.selection.names, names->items[k]);
            }
        }
    }
    Workspace *workspace;
    ExitStatus status = EXIT_STATUS_FAILED;
    if (stages_run(invocation, &options, &workspace, GOAL_COMPILED) &&
        tests_check_names(&run->all, workspace, &workspace->diags)) {
        status = open_device_and_run(run, workspace);
    }
    const bool clean = stages_finish(invocation, workspace, true) == EXIT_STATUS_OK;
    return clean || status == EXIT_STATUS_SKIPPED ? status : EXIT_STATUS_FAILED;
}

static ExitStatus list_tests(const TestRun *run) {
    Page page = page_open(run->invocation, STANDARD_OUTPUT);
    for (size_t i = 0; i < run->chosen.count; i++) {
        page_printf(&page, "%s %s\n", run->chosen.items[i].definition->name,
                    run->chosen.items[i].variant);
    }
    page_print(&page);
    return EXIT_STATUS_OK;
}

static ExitStatus run_test(Invocation *invocation) {
    TestRun run = {.invocation = invocation, .options = options_from_arguments(invocation)};
    read_operands(&run);
    Options everything = run.options;
    everything.selection = (Selection){0};
    Cases cases = {0};
    if (!find_tests(&run, &everything, &cases)) {
        return stages_finish(invocation, run.whole, false);
    }
    // Any warnings come again when the shaders are compiled.
    const ExitStatus status =
        argument_given(invocation, &flag_list) ? list_tests(&run) : compile_and_run(&run);
    workspace_close(run.whole);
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
    .groups =
        GROUPS(&case_flags, &selection_flags, &device_flags, &source_flags, &optimization_flags,
               &compiler_option_flags, &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"test shaders", "run every case"},
                         {"test shaders --case matmul/odd_sizes --only half",
                          "run one case on the half-precision variants"}),
    .run = run_test,
};
