#include "cli/device/request_flags.h"

#include "cli/arguments.h"
#include "cli/flags.h"
#include "device/cases.h"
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
    .help =
        "an index, part of a name, or 'simulator' (default: $SPVGEN_DEVICE, or else the best GPU)",
};
static const Flag flag_validate = {
    .name = "--validate",
    .help = "use the Khronos validation layer, and in 'run' the simulator; fail if they complain",
};
const FlagGroup device_flags = {"Device", FLAGS(&flag_device, &flag_validate)};

const Flag flag_subgroup_size = {
    .name = "--subgroup-size",
    .kind = ARGUMENT_TEXT,
    .value_name = "N",
    .help = "the simulator's subgroup size, from 4 to 128 (default: the real device's, or else 32)",
};
const Flag flag_strict_races = {
    .name = "--strict-races",
    .help = "report invocations that write one place unordered, even if their values are equal",
};
const FlagGroup simulator_flags = {"Simulator",
                                   FLAGS(&flag_profile, &flag_subgroup_size, &flag_strict_races)};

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
            request->size = (Setting){argument->flag->name, .value = argument->value};
            request->size_counts_groups = argument->flag == &flag_groups;
            VEC_PUSH(&invocation->arena, &request->expressions, argument->value);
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

const Profile *present_profile(Invocation *invocation, const char *name, uint32_t subgroup_size) {
    const Profile *loaded = profile_from_argument(invocation, name);
    if (!loaded || subgroup_size == 0) {
        return loaded;
    }
    Profile *profile = arena_copy(&invocation->arena, loaded, sizeof *loaded);
    DeviceProfile *device = &profile->device;
    device->subgroupSize = device->minSubgroupSize = device->maxSubgroupSize = subgroup_size;
    return profile;
}

bool device_from_arguments(Invocation *invocation, DeviceChoice *choice) {
    const char *given = argument_text(invocation, &flag_device);
    const char *name = given ? given : os_environment("SPVGEN_DEVICE");
    const char *size = argument_text(invocation, &flag_subgroup_size);
    *choice = (DeviceChoice){{given, argument_given(invocation, &flag_validate), false},
                             name && strcmp(name, SIMULATOR_NAME) == 0,
                             {.threads = (unsigned)argument_number(invocation, &flag_jobs, 0)}};
    if (size) {
        subgroup_size_parse(flag_subgroup_size.name, size, &choice->simulation.subgroup_size,
                            NO_LOC, &invocation->diags);
    }
    choice->simulation.strict_races = argument_given(invocation, &flag_strict_races);
    const char *profile = argument_text(invocation, &flag_profile);
    Simulation *simulation = &choice->simulation;
    if (profile) {
        choice->is_simulator |= !given; // no real device stands for the profile's
        simulation->profile = present_profile(invocation, profile, simulation->subgroup_size);
    }
    if (simulation->profile && simulation->profile->device.subgroupSize >= 4) {
        simulation->subgroup_size = simulation->profile->device.subgroupSize;
    }
    const Flag *flag = profile                           ? &flag_profile
                       : size                            ? &flag_subgroup_size
                       : choice->simulation.strict_races ? &flag_strict_races
                                                         : NULL;
    if (flag && given && !choice->is_simulator) {
        usage_error(invocation, "%s is for the simulator, and --device names another", flag->name);
    }
    if ((flag || choice->is_simulator) && !simulator_is_built) {
        usage_error(invocation, "this spvgen was built without the simulator "
                                "(SPVGEN_WITH_SIMULATOR=OFF)");
    }
    return invocation->diags.error_count == 0;
}

bool compiled_open(Compiled *compiled, Invocation *invocation, Options *options) {
    return stages_run(invocation, options, &compiled->workspace, GOAL_COMPILED);
}

// Whatever the second compilation has to say, the first has said.
bool compiled_list_kernels(Compiled *compiled, Invocation *invocation) {
    Diags misses = {0};
    compiled->traced_options = options_for_tracing(compiled->workspace->options);
    compiled->traced_options.selection.misses = &misses;
    (void)stages_run(invocation, &compiled->traced_options, &compiled->traced, GOAL_COMPILED);
    compiled->traced_options.selection.misses = NULL;
    diags_free(&misses);
    return kernel_set_make(&compiled->set, compiled->workspace, compiled->traced);
}

bool compiled_report(Compiled *compiled, const Invocation *invocation, const Diags *diags) {
    return report_diags(invocation, diags, compiled->workspace);
}

bool compiled_flush(Compiled *compiled, const Invocation *invocation) {
    Diags *diags = &compiled->workspace->diags;
    workspace_flush(compiled->workspace);
    diags_append(diags, &compiled->diags);
    const bool clean = compiled_report(compiled, invocation, diags);
    diags_free(&compiled->diags);
    diags_free(diags);
    return clean;
}

ExitStatus compiled_close(Compiled *compiled, Invocation *invocation, bool succeeded) {
    const bool clean = !compiled->workspace || compiled_flush(compiled, invocation);
    workspace_close(compiled->traced);
    workspace_close(compiled->workspace);
    return succeeded && clean ? EXIT_STATUS_OK : EXIT_STATUS_FAILED;
}

bool save_result(Compiled *compiled, const StringList *files_read, const Flag *flag,
                 const char *path, const Str *parts, size_t part_count) {
    Workspace *workspace = compiled->workspace;
    ReadFiles sources = {.paths = workspace_read_files(workspace)};
    for (size_t i = 0; i < files_read->count; i++) {
        VEC_PUSH(&workspace->arena, &sources.paths, files_read->items[i]);
    }
    bool saved = ownership_allows_side_file(path, flag->name, &sources, NULL, &compiled->diags) &&
                 save_file(path, parts, part_count, &compiled->diags);
    read_files_free(&sources);
    return saved;
}
