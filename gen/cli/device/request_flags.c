#include "cli/device/request_flags.h"

#include "cli/arguments.h"
#include "cli/flags.h"
#include "output/side_files.h"

static const Flag flag_size = {
    .name = "--size",
    .kind = ARGUMENT_TEXT,
    .value_name = "X[,Y[,Z]]",
    .help = "the items to cover; each invocation takes the shader's TILE_SIZE of them",
};
static const Flag flag_groups = {
    .name = "--groups",
    .kind = ARGUMENT_TEXT,
    .value_name = "X[,Y[,Z]]",
    .help = "the number of workgroups, in place of --size",
};
static const Flag flag_workgroup = {
    .name = "--workgroup",
    .kind = ARGUMENT_TEXT,
    .value_name = "X[,Y[,Z]]",
    .help = "the workgroup size, on the axes that have a local_size_x_id or its like",
};
static const Flag flag_seed = {
    .name = "--seed",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "the seed of random data (default: 0)",
    .max = INT64_MAX,
};
const FlagGroup problem_flags = {"Problem",
                                 FLAGS(&flag_size, &flag_groups, &flag_workgroup, &flag_seed)};

static const Flag flag_expect = {
    .name = "--expect",
    .kind = ARGUMENT_FILE,
    .value_name = "[NAME=]VALUE",
    .help = "compare an output with a .npy file or another value; may be repeated",
};
static const Flag flag_rtol = {
    .name = "--rtol",
    .kind = ARGUMENT_TEXT,
    .value_name = "X",
    .help = "the relative tolerance (default: 1e-4; 1e-2 for an output of halves; 0 for integers)",
};
static const Flag flag_atol = {
    .name = "--atol",
    .kind = ARGUMENT_TEXT,
    .value_name = "X",
    .help = "the absolute tolerance (default: --rtol times a typical expected value)",
};
const FlagGroup checking_flags = {"Checking", FLAGS(&flag_expect, &flag_rtol, &flag_atol)};

static const Flag flag_device = {
    .name = "--device",
    .kind = ARGUMENT_TEXT,
    .value_name = "DEVICE",
    .help = "an index or part of a name (default: $SPVGEN_DEVICE, or else the best GPU)",
};
static const Flag flag_validate = {
    .name = "--validate",
    .help = "use the Khronos validation layer, and fail if it complains",
};
const FlagGroup device_flags = {"Device", FLAGS(&flag_device, &flag_validate)};

static void add_setting(Request *request, Invocation *invocation, Settings *settings,
                        const char *word) {
    Setting setting;
    if (setting_parse(&invocation->arena, word, &setting, &invocation->diags)) {
        request_add(request, settings, setting);
    }
}

// Returns those that name sources.
static StringList parse_operands(Request *request, Invocation *invocation) {
    StringList directories = {0};
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *word = invocation->operands.items[i];
        if (is_setting(word)) {
            add_setting(request, invocation, &request->values.settings, word);
        } else if (value_is_file(word)) {
            usage_error(invocation, "say which binding gets '%s': NAME=%s", word, word);
        } else {
            VEC_PUSH(&invocation->arena, &directories, word);
        }
    }
    if (directories.count == 0) {
        usage_error(invocation, "'%s' needs a directory of shaders", invocation->command->name);
    }
    return directories;
}

static double parse_tolerance(Invocation *invocation, const Flag *flag) {
    const char *text = argument_text(invocation, flag);
    double tolerance = TOLERANCE_DEFAULT;
    if (text) {
        tolerance_parse(flag->name, text, &tolerance, NO_LOC, &invocation->diags);
    }
    return tolerance;
}

bool request_from_arguments(Invocation *invocation, Request *request, Options *options,
                            Diags *diags) {
    *request = (Request){
        .values = {.arena = &invocation->arena,
                   .diags = diags,
                   .seed = (uint64_t)argument_number(invocation, &flag_seed, 0)},
        .tolerance = {.relative = parse_tolerance(invocation, &flag_rtol),
                      .absolute = parse_tolerance(invocation, &flag_atol)},
    };
    *options = options_from_arguments(invocation);
    options->source.directories = parse_operands(request, invocation);
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        const Argument *argument = &invocation->arguments.items[i];
        Workgroup workgroup;
        if (argument->flag == &flag_expect) {
            add_setting(request, invocation, &request->expectations, argument->value);
        } else if (argument->flag == &flag_size || argument->flag == &flag_groups) {
            request_set_size(request, argument->value, argument->flag == &flag_groups);
        } else if (argument->flag == &flag_workgroup &&
                   workgroup_parse(flag_workgroup.name, argument->value, &workgroup, NO_LOC,
                                   &invocation->diags)) {
            VEC_PUSH(&invocation->arena, &request->workgroups, workgroup);
        }
    }
    if (argument_given(invocation, &flag_groups) && argument_given(invocation, &flag_size)) {
        usage_error(invocation, "give --size or --groups, not both");
    }
    return invocation->diags.error_count == 0;
}

DeviceRequest device_from_arguments(const Invocation *invocation) {
    return (DeviceRequest){.device = argument_text(invocation, &flag_device),
                           .validate = argument_given(invocation, &flag_validate)};
}

bool save_result(Workspace *workspace, const Values *values, const Flag *flag, const char *path,
                 const Str *parts, size_t part_count) {
    ReadFiles sources = {.paths = workspace_read_files(workspace)};
    for (size_t i = 0; i < values->files.count; i++) {
        VEC_PUSH(&workspace->arena, &sources.paths, values->files.items[i]);
    }
    bool saved = ownership_allows_side_file(path, flag->name, &sources, NULL, &workspace->diags) &&
                 save_file(path, parts, part_count, &workspace->diags);
    read_files_free(&sources);
    return saved;
}
