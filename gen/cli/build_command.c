// The commands that write an output directory.
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"
#include "output/side_files.h"
#include "workspace/shards.h"

static ExitStatus run_build(Invocation *invocation) {
    Options options;
    if (!registry_options(invocation, &options)) {
        return EXIT_STATUS_USAGE;
    }
    return stages_build_and_print(invocation, &options);
}

const Command build_command = {
    .name = "build",
    .summary = "compile shaders into a registry that a C program links",
    .usages = WORDS("DIR... -o OUT [FLAGS]", "FILE... -o OUT [FLAGS]"),
    .description =
        "Compiles shaders and writes the result to OUT. A directory gives its shaders, "
        "with each template expanded for each of its variants, or else what the rules of its "
        "spvgen.yaml say. A file is a shader as glslc takes it, ready SPIR-V or a project file, "
        "and @FILE is a list of arguments. Every command takes all these. Only what changed is "
        "compiled, a file whose bytes are unchanged is not touched, and a failed run leaves OUT "
        "as it was.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(BUILD_GROUPS),
    .examples =
        EXAMPLES({"build shaders -o out", "write out/shaders.h, its C files and a manifest"},
                 {"build sky.vert sky.frag -o out -DFOG", "in place of a loop over glslc"},
                 {"build shaders -o out --emit spv -O0 -g", "one .spv each, for a debugger"},
                 {"build shaders -o out --keep used.txt --compress",
                  "ship only what the application uses, packed"}),
    .run = run_build,
};

// Standard output holds the text alone, so what the template print()s goes beside the diagnostics.
static ExitStatus print_variant(Invocation *invocation, Options *options) {
    Workspace *workspace;
    bool expanded = stages_run(invocation, options, &workspace, GOAL_EXPANDED);
    const Unit *unit = workspace_unit(workspace, options->selection.names.items[0]);
    if (unit) {
        Printer asides = printer_open(invocation, STANDARD_ERROR);
        printer_add(&asides, unit->expansion.printed);
        printer_flush(&asides);
    }
    if (unit && expanded) {
        Printer text = printer_open(invocation, STANDARD_OUTPUT);
        printer_add(&text, unit->expansion.text);
        printer_flush(&text);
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

// split, shard and merge: one build in three kinds of step.

static const Flag flag_shards = {
    .name = "--shards",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "write N files of jobs, 0.jobs and so on",
    .min = 1,
    .max = 4096,
    .option = OPTION(shard_count),
};
static const Flag flag_inputs = {
    .name = "--inputs",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "fail if a source is read that FILE does not list, one path a line",
    .option = OPTION(declared_inputs),
};
static const FlagGroup split_flags = {"Split", FLAGS(&flag_shards, &flag_inputs)};

static ExitStatus run_split(Invocation *invocation) {
    Options options;
    if (!registry_options(invocation, &options)) {
        return EXIT_STATUS_USAGE;
    }
    if (options.shard_count == 0) {
        return usage_error(invocation, "'split' needs the number of shards: --shards N");
    }
    options.output_rule = OUTPUT_LOOSE_FILES;
    return stages_build_and_print(invocation, &options);
}

const Command split_command = {
    .name = "split",
    .summary = "divide a build's shaders into shards, to compile on many machines",
    .usages = WORDS("DIR... -o OUT --shards N [FLAGS]"),
    .description = "Expands the templates and writes N files of jobs for 'shard'. Each holds its "
                   "own shaders and their headers, so an edit changes few of them. Give it the "
                   "flags that 'merge' will get.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&split_flags, BUILD_GROUPS),
    .examples =
        EXAMPLES({"split shaders -o work --shards 16", "write work/0.jobs to work/15.jobs"}),
    .run = run_split,
};

static const Flag flag_results_file = {
    .name = "--output",
    .alias = "-o",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "where the compiled shaders go; name it N.shard",
};
static const FlagGroup shard_flags = {"Shard", FLAGS(&flag_results_file, &flag_quiet)};

static ExitStatus run_shard(Invocation *invocation) {
    const char *results = argument_text(invocation, &flag_results_file);
    if (invocation->operands.count != 1 || !results) {
        return usage_error(invocation, "'shard' needs one .jobs file from 'split', and -o FILE");
    }
    Options options = options_from_arguments(invocation);
    options.source = (SourceOptions){0};
    Session session = {.invocation = invocation};
    Observer observer = session_observer(&session);
    Workspace *workspace = workspace_open(&options);
    ReadFiles inputs = {.paths = invocation->operands};
    Str bytes;
    bool compiled =
        ownership_allows_side_file(results, "-o", &inputs, NULL, &workspace->diags) &&
        shards_compile(workspace, &options, invocation->operands.items[0], &observer, &bytes) &&
        write_side_file(results, bytes, &workspace->diags);
    read_files_free(&inputs);
    session_end(&session);
    return stages_finish(invocation, workspace, compiled);
}

const Command shard_command = {
    .name = "shard",
    .summary = "compile one file of jobs from 'split'",
    .usages = WORDS("FILE.jobs -o FILE.shard [FLAGS]"),
    .description = "Reads no source, and gives equal bytes for equal jobs. A shader that does not "
                   "compile is no failure here: 'merge' reports it.",
    .operand_kind = ARGUMENT_FILE,
    .groups = GROUPS(&shard_flags, &worker_flags, &diagnostic_flags),
    .examples = EXAMPLES({"shard work/0.jobs -o work/0.shard", "once for each file, anywhere"}),
    .run = run_shard,
};

static const Flag flag_from = {
    .name = "--from",
    .kind = ARGUMENT_FILE,
    .value_name = "PATH",
    .help = "a .shard file, or a directory of them; may be repeated",
    .option = OPTION(shard_results),
};
static const FlagGroup merge_flags = {"Merge", FLAGS(&flag_from, &flag_inputs)};

static ExitStatus run_merge(Invocation *invocation) {
    Options options;
    if (!registry_options(invocation, &options)) {
        return EXIT_STATUS_USAGE;
    }
    if (options.shard_results.count == 0) {
        return usage_error(invocation, "'merge' needs the results of 'shard': --from PATH");
    }
    return stages_build_and_print(invocation, &options);
}

const Command merge_command = {
    .name = "merge",
    .summary = "build, with the shaders that 'shard' has compiled",
    .usages = WORDS("DIR... -o OUT --from PATH [FLAGS]"),
    .description = "Writes exactly what 'build' would, and reports the shaders' errors and "
                   "warnings. What the shards lack is compiled here, with a warning.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&merge_flags, BUILD_GROUPS),
    .examples = EXAMPLES({"merge shaders -o out --from work", "take every work/*.shard"}),
    .run = run_merge,
};
