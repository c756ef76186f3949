// split, shard and merge: one build in three kinds of step.
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"
#include "output/side_files.h"
#include "workspace/shards.h"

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
