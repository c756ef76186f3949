#include "base/json.h"
#include "base/warnings.h"
#include "check/check.h"
#include "check/fit.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"
#include "output/side_files.h"

#include <stdlib.h>
#include <string.h>

static const Flag flag_write_keep = {
    .name = "--write-keep",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "write a keep-list of the shaders that a profile's devices can run",
};

static size_t count_shaders(const Workspace *workspace) {
    size_t count = 0;
    for (size_t i = 0; i < workspace->variants.count; i++) {
        count += workspace->variants.items[i].is_shader;
    }
    return count;
}

// A merged warning counts once for each variant that has it.
static size_t count_cases(const Findings *findings, const char *warning_name) {
    size_t count = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const Finding *finding = findings->list.items[i];
        if (finding->diag->warning_name && strcmp(finding->diag->warning_name, warning_name) == 0) {
            count += finding->variants.count ? finding->variants.count : 1;
        }
    }
    return count;
}

static void add_summary(Printer *printer, const Workspace *workspace, const Findings *findings) {
    size_t shaders = count_shaders(workspace);
    printer_printf(printer, "spvgen: %zu shader%s, %zu error%s, %zu warning%s", shaders,
                   plural(shaders), findings->errors, plural(findings->errors), findings->warnings,
                   plural(findings->warnings));
    size_t named = 0;
    for (const Warning *warning = all_warnings; warning->name; warning++) {
        size_t cases = count_cases(findings, warning->name);
        if (cases) {
            printer_printf(printer, "%s%zu %s", named++ ? ", " : " (cases: ", cases, warning->name);
        }
    }
    printer_printf(printer, "%s\n", named ? ")" : "");
}

// Profiles

// Compiles as `options` say, for the sake of the modules alone. Errors go to `diags`.
static Workspace *compile_again(const Options *options, Session *session, Diags *diags) {
    Observer observer = session_observer(session);
    observer.errors_found = NULL;
    Workspace *workspace = workspace_open(options);
    (void)workspace_update(workspace, GOAL_COMPILED, &observer);
    workspace_flush(workspace);
    for (size_t i = 0; diags && i < workspace->diags.list.count; i++) {
        if (workspace->diags.list.items[i]->severity == SEVERITY_ERROR) {
            diags_add_copy(diags, workspace->diags.list.items[i]);
        }
    }
    return workspace;
}

// Only the shaders that have a fault's pattern are compiled with their lines.
static void report_faults(Options options, Session *session, const Targets *targets,
                          const Workspace *built, Diags *diags) {
    options.selection = (Selection){.names = targets->faulty};
    options.compile.debug_info = true;
    Workspace *traced = compile_again(&options, session, NULL);
    for (size_t i = 0; i < targets->faulty.count; i++) {
        const Unit *twin = workspace_unit(traced, targets->faulty.items[i]);
        if (!twin || !targets_report_faults(targets, twin, diags)) {
            (void)targets_report_faults(targets, workspace_unit(built, targets->faulty.items[i]),
                                        diags);
        }
    }
    workspace_close(traced);
}

static int compare_causes(const void *left, const void *right) {
    const Cause *a = left;
    const Cause *b = right;
    return a->shaders.count != b->shaders.count ? (a->shaders.count < b->shaders.count ? 1 : -1)
                                                : strcmp(a->name, b->name);
}

// A device gets the modules that a build makes, so those are judged. The verdicts point into the
// workspace that this returns.
static Workspace *judge(const Options *options, Session *session, Targets *targets, Diags *diags) {
    Workspace *built = compile_again(options, session, diags);
    for (size_t i = 0; built->units && i < built->variants.count; i++) {
        targets_judge(targets, &built->units[i], diags);
    }
    const Selection *chosen = &options->selection;
    if (chosen->only.count + chosen->keep.count + chosen->names.count + chosen->sources.count +
            built->inputs.selected_files.count ==
        0) {
        constants_files_check_names(&targets->constants, &built->variants, diags);
    }
    for (size_t i = 0; i < targets->list.count; i++) {
        Target *target = &targets->list.items[i];
        if (target->causes.count > 1) {
            qsort(target->causes.items, target->causes.count, sizeof(Cause), compare_causes);
        }
    }
    if (targets->faulty.count > 0 &&
        warning_level(options->warnings, "driver-fault") != WARNING_OFF) {
        report_faults(*options, session, targets, built, diags);
    }
    return built;
}

static void add_verdict(Printer *printer, const Target *target) {
    const size_t judged = target->fitting.count + target->unfitting.count + target->excepted.count;
    printer_styled(printer, STYLE_BOLD, "%s", target->profile->name);
    printer_printf(printer, ": %zu of %zu shader%s can run", target->fitting.count, judged,
                   plural(judged));
    if (target->excepted.count > 0) {
        printer_printf(printer, ", and %zu need not", target->excepted.count);
    }
    if (target->unknown_shapes > 0) {
        printer_printf(printer,
                       " (%zu if it has their shapes of cooperative matrix, which it "
                       "does not list)",
                       target->unknown_shapes);
    }
    printer_printf(printer, "\n");
    if (target->causes.count == 0) {
        return;
    }
    Table table = {.alignment = "rll", .has_heading = true, .indent = 2};
    table_row(&table, WORDS("Shaders", "Cause", "Such as"));
    for (size_t i = 0; i < target->causes.count; i++) {
        const Cause *cause = &target->causes.items[i];
        table_cell(&table, "%zu", cause->shaders.count);
        table_row(&table, WORDS(cause->name, cause->shaders.items[0]));
    }
    table_finish(&table, printer);
}

static void add_verdicts(Printer *printer, const Targets *targets) {
    for (size_t i = 0; i < targets->list.count; i++) {
        add_verdict(printer, &targets->list.items[i]);
    }
    if (targets->at_defaults > 0) {
        printer_printf(printer,
                       "%zu shader%s judged at the defaults of %s specialisation constants\n",
                       targets->at_defaults, targets->at_defaults == 1 ? " was" : "s were",
                       targets->at_defaults == 1 ? "its" : "their");
    }
}

static void add_verdict_json(Buf *out, const Target *target) {
    json_begin_object(out, NULL);
    json_text(out, "name", target->profile->name);
    json_texts(out, "supported", target->fitting);
    json_texts(out, "unsupported", target->unfitting);
    json_texts(out, "excepted", target->excepted);
    json_count(out, "unknown_matrix_shapes", target->unknown_shapes);
    json_begin_list(out, "causes");
    for (size_t i = 0; i < target->causes.count; i++) {
        json_begin_object(out, NULL);
        json_text(out, "cause", target->causes.items[i].name);
        json_texts(out, "shaders", target->causes.items[i].shaders);
        json_end_object(out);
    }
    json_end_list(out);
    json_end_object(out);
}

static void write_keep_list(const char *path, Workspace *workspace, const Targets *targets) {
    Diags *diags = &workspace->diags;
    if (targets->list.count == 0) {
        diag_error(diags, NO_LOC,
                   "--write-keep needs --profile, or 'profiles' in the project file");
        return;
    }
    Buf text = {0};
    buf_add_text(&text, "# spvgen keep-list 1\n");
    for (size_t i = 0; i < targets->usable.count; i++) {
        buf_printf(&text, "%s\n", targets->usable.items[i]);
    }
    ReadFiles inputs = {.paths = workspace_read_files(workspace)};
    if (ownership_allows_side_file(path, flag_write_keep.name, &inputs, NULL, diags)) {
        (void)write_side_file(path, buf_str(&text), diags);
    }
    read_files_free(&inputs);
    buf_free(&text);
}

// The command

static void add_json(Printer *printer, const Workspace *workspace, const Findings *findings,
                     const Targets *targets) {
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_count(&out, "shaders", count_shaders(workspace));
    json_count(&out, "errors", findings->errors);
    json_count(&out, "warnings", findings->warnings);
    if (targets->list.count > 0) {
        json_count(&out, "at_default_constants", targets->at_defaults);
        json_begin_list(&out, "profiles");
        for (size_t i = 0; i < targets->list.count; i++) {
            json_next_line(&out);
            add_verdict_json(&out, &targets->list.items[i]);
        }
        json_end_list_of_lines(&out);
    }
    json_begin_list(&out, "diagnostics");
    for (size_t i = 0; i < findings->list.count; i++) {
        json_next_line(&out);
        finding_print_json(&out, findings->list.items[i]);
    }
    json_end_list_of_lines(&out);
    json_end_object(&out);
    buf_add_char(&out, '\n');
    printer_add_json(printer, buf_str(&out));
    buf_free(&out);
}

static ExitStatus run_check(Invocation *invocation) {
    const Options of_build = options_from_arguments(invocation);
    Options options = of_build;
    options.compile.check_only = true;
    Session session = {invocation, .prints_errors_early = !argument_given(invocation, &flag_json)};
    Observer observer = session_observer(&session);
    Workspace *workspace = workspace_open(&options);
    Targets targets = {0};
    bool compiled = workspace_update(workspace, GOAL_READ, &observer) &&
                    targets_load(workspace, argument_list(invocation, &flag_profile),
                                 argument_list(invocation, &flag_constants), &targets) &&
                    workspace_update(workspace, GOAL_COMPILED, &observer);
    if (workspace->reached == GOAL_COMPILED) {
        check_parameters(workspace);
        check_resources(workspace);
    }
    workspace_flush(workspace);
    targets.list.count = compiled ? targets.list.count : 0;
    Workspace *built =
        targets.list.count > 0 ? judge(&of_build, &session, &targets, &workspace->diags) : NULL;
    if (argument_given(invocation, &flag_write_keep) && compiled &&
        workspace->diags.error_count == 0) {
        write_keep_list(argument_text(invocation, &flag_write_keep), workspace, &targets);
    }
    session_erase_bar(&session);

    Findings findings = findings_collect(&invocation->warnings, &workspace->diags, workspace);
    Printer results = printer_open(invocation, STANDARD_OUTPUT);
    if (argument_given(invocation, &flag_json)) {
        add_json(&results, workspace, &findings, &targets);
    } else {
        Printer diagnostics = printer_open(invocation, STANDARD_ERROR);
        report_add(&diagnostics, invocation, &findings, &workspace->sources, &session.printed);
        printer_flush(&diagnostics);
        if (!argument_given(invocation, &flag_quiet)) {
            add_verdicts(&results, &targets);
            add_summary(&results, workspace, &findings);
        }
    }
    printer_flush(&results);
    bool passed = compiled && findings.errors == 0;
    findings_free(&findings);
    session_end(&session);
    workspace_close(built);
    workspace_close(workspace);
    return passed ? EXIT_STATUS_OK : EXIT_STATUS_FAILED;
}

static const FlagGroup check_flags = {
    "Check", FLAGS(&flag_variant, &flag_keep_going, &flag_json, &flag_quiet)};

static const FlagGroup device_flags = {"Devices",
                                       FLAGS(&flag_profile, &flag_constants, &flag_write_keep)};

const Command check_command = {
    .name = "check",
    .summary = "compile and validate everything, and warn of likely mistakes",
    .usages = WORDS("DIR... [--json] [FLAGS]"),
    .description =
        "Compiles and validates every shader without optimising it or writing a file. "
        "Warns of parameters that nothing reads, clashing bindings, and push constants "
        "or shared memory past what Vulkan guarantees. 'spvgen help warnings' has their names. "
        "With profiles, it also compiles as a build does, and says which shaders cannot run on "
        "each, and why.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups =
        GROUPS(&check_flags, &device_flags, &source_flags, &selection_flags, &optimization_flags,
               &compiler_option_flags, &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"check shaders", "before a commit"},
                         {"check shaders --profile android-2022", "what some phones cannot run"},
                         {"check shaders -Werror -Wno-shared-memory-size",
                          "in CI, for devices that have more than the least"}),
    .run = run_check,
};
