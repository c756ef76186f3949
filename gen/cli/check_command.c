#include "base/json.h"
#include "base/warnings.h"
#include "check/check.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"

#include <string.h>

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

static void add_json(Printer *printer, const Workspace *workspace, const Findings *findings) {
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_count(&out, "shaders", count_shaders(workspace));
    json_count(&out, "errors", findings->errors);
    json_count(&out, "warnings", findings->warnings);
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
    Options options = options_from_arguments(invocation);
    options.compile.check_only = true;
    Session session = {invocation, .prints_errors_early = !argument_given(invocation, &flag_json)};
    Observer observer = session_observer(&session);
    Workspace *workspace = workspace_open(&options);
    bool compiled = workspace_update(workspace, GOAL_COMPILED, &observer);
    if (workspace->reached == GOAL_COMPILED) {
        check_parameters(workspace);
        check_resources(workspace);
    }
    workspace_flush(workspace);
    session_erase_bar(&session);

    Findings findings = findings_collect(&invocation->warnings, &workspace->diags, workspace);
    Printer results = printer_open(invocation, STANDARD_OUTPUT);
    if (argument_given(invocation, &flag_json)) {
        add_json(&results, workspace, &findings);
    } else {
        Printer diagnostics = printer_open(invocation, STANDARD_ERROR);
        report_add(&diagnostics, invocation, &findings, &workspace->sources, &session.printed);
        printer_flush(&diagnostics);
        if (!argument_given(invocation, &flag_quiet)) {
            add_summary(&results, workspace, &findings);
        }
    }
    printer_flush(&results);
    bool passed = compiled && findings.errors == 0;
    findings_free(&findings);
    session_end(&session);
    workspace_close(workspace);
    return passed ? EXIT_STATUS_OK : EXIT_STATUS_FAILED;
}

static const FlagGroup check_flags = {
    "Check", FLAGS(&flag_variant, &flag_keep_going, &flag_json, &flag_quiet)};

const Command check_command = {
    .name = "check",
    .summary = "compile and validate everything, and warn of likely mistakes",
    .usages = WORDS("DIR... [--json] [FLAGS]"),
    .description =
        "Compiles and validates every shader without optimising it or writing a file. "
        "Warns of parameters that nothing reads, clashing bindings, and push constants "
        "or shared memory past what Vulkan guarantees. 'spvgen help warnings' has their names.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&check_flags, &source_flags, &selection_flags, &compiler_option_flags,
                     &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"check shaders", "before a commit"},
                         {"check shaders -Werror -Wno-shared-memory-size",
                          "in CI, for devices that have more than the least"}),
    .run = run_check,
};
