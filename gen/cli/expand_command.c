#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"

// Standard output holds the text alone, so what the template print()s goes beside the diagnostics.
static ExitStatus print_variant(Invocation *invocation, Options *options) {
    Workspace *workspace;
    bool expanded = stages_run(invocation, options, &workspace, GOAL_EXPANDED);
    const Unit *unit = workspace_unit(workspace, options->selection.names.items[0]);
    if (unit) {
        Page asides = page_open(invocation, STANDARD_ERROR);
        page_add(&asides, unit->expansion.printed);
        page_print(&asides);
    }
    if (unit && expanded) {
        Page text = page_open(invocation, STANDARD_OUTPUT);
        page_add(&text, unit->expansion.text);
        page_print(&text);
    }
    return stages_finish(invocation, workspace, expanded);
}

static ExitStatus run_expand(Invocation *invocation) {
    Options options = options_from_arguments(invocation);
    options.emit.outputs = OUTPUT_GLSL;
    options.output_rule = OUTPUT_LOOSE_FILES;
    if (options.output_directory) {
        return stages_build_and_print(invocation, &options);
    }
    ExitStatus status = stages_choose_one(invocation, &options,
                                          "'expand' needs -o OUT, or one --variant NAME to print");
    return status == EXIT_STATUS_OK ? print_variant(invocation, &options) : status;
}

static const FlagGroup expand_flags = {"Output",
                                       FLAGS(&flag_output, &flag_variant, &flag_jobs, &flag_quiet)};

const Command expand_command = {
    .name = "expand",
    .summary = "write or print the GLSL that the templates produce",
    .usages = WORDS("DIR... -o OUT [FLAGS]", "DIR... --variant NAME [FLAGS]"),
    .description = "Runs the template language and stops before the compiler. With -o, every "
                   "shader and header is written to OUT; without it, one variant is printed.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&expand_flags, &source_flags, &selection_flags, &diagnostic_flags),
    .examples = EXAMPLES({"expand shaders --variant add_float", "print one variant"},
                         {"expand shaders -o glsl", "write them all"}),
    .run = run_expand,
};
