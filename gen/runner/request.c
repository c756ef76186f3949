#include "runner/request.h"

#include "check/check.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "runner/inputs.h"

#include <math.h>
#include <stdlib.h>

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
    .help = "the relative tolerance (default: 1e-4; 1e-2 with halves; 0 for integers)",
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
        VEC_PUSH(&invocation->arena, settings, setting);
        VEC_PUSH(&invocation->arena, &request->expressions, setting.value);
    }
}

static void parse_operands(Request *request, Invocation *invocation) {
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
    request->options.source.directories = directories;
}

static void parse_workgroup(Request *request, Invocation *invocation, const char *text) {
    Workgroup workgroup = {{0}};
    const char *next = text;
    for (size_t axis = 0; axis < 3 && *next >= '1' && *next <= '9'; axis++) {
        char *end = NULL;
        unsigned long long size = strtoull(next, &end, 10);
        workgroup.size[axis] = (uint32_t)size;
        if (size <= UINT32_MAX && *end == '\0') {
            VEC_PUSH(&invocation->arena, &request->workgroups, workgroup);
            return;
        }
        if (size > UINT32_MAX || *end != ',') {
            break;
        }
        next = end + 1;
    }
    usage_error(invocation, "--workgroup needs up to three sizes, such as 64 or 16,16, not '%s'",
                text);
}

static double parse_tolerance(Invocation *invocation, const Flag *flag) {
    const char *text = argument_text(invocation, flag);
    if (!text) {
        return TOLERANCE_DEFAULT;
    }
    char *end = NULL;
    double tolerance = strtod(text, &end);
    if (*end != '\0' || !isfinite(tolerance) || tolerance < 0) {
        usage_error(invocation, "%s needs a number such as 1e-3 or 0, not '%s'", flag->name, text);
    }
    return tolerance;
}

bool request_parse(Request *request, Invocation *invocation) {
    *request = (Request){
        .options = options_from_arguments(invocation),
        .values = {.arena = &invocation->arena,
                   .diags = &request->project.diags,
                   .seed = (uint64_t)argument_number(invocation, &flag_seed, 0)},
        .size_counts_groups = argument_given(invocation, &flag_groups),
        .tolerance = {.relative = parse_tolerance(invocation, &flag_rtol),
                      .absolute = parse_tolerance(invocation, &flag_atol)},
        .device = argument_text(invocation, &flag_device),
        .validate = argument_given(invocation, &flag_validate),
    };
    parse_operands(request, invocation);
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        const Argument *argument = &invocation->arguments.items[i];
        if (argument->flag == &flag_expect) {
            add_setting(request, invocation, &request->expectations, argument->value);
        } else if (argument->flag == &flag_workgroup) {
            parse_workgroup(request, invocation, argument->value);
        } else if (argument->flag == &flag_size || argument->flag == &flag_groups) {
            request->size = argument->value;
            VEC_PUSH(&invocation->arena, &request->expressions, argument->value);
        }
    }
    if (request->size_counts_groups && argument_given(invocation, &flag_size)) {
        usage_error(invocation, "give --size or --groups, not both");
    }
    return invocation->diags.error_count == 0;
}

static void choose(Request *request, const Unit *unit, bool *chosen) {
    Arena *arena = request->values.arena;
    size_t index = (size_t)(unit - request->project.units);
    if (chosen[index] || !unit->shader.variant) {
        return;
    }
    chosen[index] = true;
    if (unit->shader.missing_extension) {
        VEC_PUSH(arena, &request->left_out, &unit->shader);
    } else {
        VEC_PUSH(arena, &request->shaders, &unit->shader);
    }
}

static void choose_shaders(Request *request) {
    Project *project = &request->project;
    const StringList *names = &request->options.selection.names;
    bool *chosen = ARENA_ARRAY(request->values.arena, bool, project->variants.count);
    for (size_t i = 0; i < names->count; i++) {
        const Unit *unit = project_unit(project, names->items[i]);
        if (!unit->variant->is_shader) {
            diag_error(&project->diags, NO_LOC, "'%s' is a header, not a shader", names->items[i]);
        }
        choose(request, unit, chosen);
    }
    for (size_t i = 0; i < project->variants.count; i++) {
        choose(request, &project->units[i], chosen);
    }
}

bool request_compile(Request *request, Invocation *invocation) {
    Diags *diags = &request->project.diags;
    if (!stages_run(invocation, &request->options, &request->project, PROJECT_COMPILED)) {
        return false;
    }
    choose_shaders(request);
    for (size_t i = 0; i < request->shaders.count; i++) {
        // With a tile size that goes unread, --size would quietly dispatch too much.
        diags->variant = request->shaders.items[i]->variant->name;
        check_tile_size(project_unit(&request->project, diags->variant), diags);
        diags->variant = NULL;
    }
    for (size_t i = 0; request->shaders.count == 0 && i < request->left_out.count; i++) {
        const Shader *shader = request->left_out.items[i];
        diag_error(diags, NO_LOC, "'%s' cannot be compiled: the compiler lacks %s",
                   shader->variant->name, shader->missing_extension);
    }
    if (request->shaders.count == 0 && diags->error_count == 0) {
        diag_error(diags, NO_LOC, "there is no shader to run");
    }
    return diags->error_count == 0 &&
           inputs_check_unknown(request->shaders.items, request->shaders.count,
                                &request->values.settings, &request->expressions, diags);
}
