#include "base/json.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"
#include "device/cost.h"

#include <inttypes.h>

static const Flag flag_real_device = {
    .name = "--device",
    .kind = ARGUMENT_TEXT,
    .value_name = "DEVICE",
    .help = "use the driver of a real device: its index, or part of its name",
};
static const Flag flag_code = {
    .name = "--code",
    .help = "also print each pipeline's machine code, and all of the driver's statistics",
};
static const Flag flag_install = {
    .name = "--install",
    .help = "fetch Mesa's compilers into $SPVGEN_DRIVERS, or else ~/.cache/spvgen-drivers",
};

static void add_json_pipeline(Buf *out, Arena *arena, const PipelineCost *cost) {
    json_next_line(out);
    json_begin_object(out, NULL);
    json_text(out, "name", cost->shader->variant->name);
    json_begin_value(out, "constants");
    buf_add_text(out, cost_constants_json(arena, cost));
    cost_add_json(out, cost);
    json_begin_object(out, "statistics");
    for (size_t i = 0; i < cost->statistics.count; i++) {
        json_key(out, str_from(cost->statistics.items[i].name));
        json_begin_value(out, NULL);
        buf_add_text(out, cost->statistics.items[i].value);
    }
    json_end_object(out);
    if (cost->code) {
        json_text(out, "code", cost->code);
    }
    json_end_object(out);
}

static void add_json(Printer *printer, Arena *arena, const GpuCompiler *compiler,
                     const Costs *costs) {
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_text(&out, "device", gpu_compiler_device(compiler));
    json_text(&out, "driver", gpu_compiler_driver(compiler));
    json_begin_list(&out, "pipelines");
    for (size_t i = 0; i < costs->count; i++) {
        add_json_pipeline(&out, arena, &costs->items[i]);
    }
    json_end_list_of_lines(&out);
    json_end_object(&out);
    buf_add_char(&out, '\n');
    printer_add_json(printer, buf_str(&out));
    buf_free(&out);
}

static void add_code(Printer *printer, Arena *arena, const PipelineCost *cost) {
    printer_styled(printer, STYLE_BOLD, "%s", cost_label(arena, cost));
    printer_add(printer, STR("\n"));
    Table table = {.alignment = "lr", .indent = 2};
    for (size_t i = 0; i < cost->statistics.count; i++) {
        table_row(&table, WORDS(cost->statistics.items[i].name, cost->statistics.items[i].value));
    }
    table_finish(&table, printer);
    printer_printf(printer, "\n%s\n",
                   cost->code ? cost->code : "This driver does not show its machine code.\n");
}

// The figures come first, so that one long name does not push them all away.
static void add_table(Printer *printer, const Costs *costs) {
    Table table = {.alignment = "rrrrl", .has_heading = true};
    table_row(&table, WORDS(figure_names[REGISTERS], figure_names[SPILLS],
                            figure_names[INSTRUCTIONS], figure_names[OCCUPANCY], "pipeline"));
    for (const PipelineCost *cost = costs->items; cost < costs->items + costs->count; cost++) {
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
            if (cost->figures[figure] == NO_FIGURE) {
                table_cell(&table, "-");
            } else {
                table_cell(&table, "%" PRId64, cost->figures[figure]);
            }
        }
        table_cell(&table, "%s%s%s", cost_label(&table.arena, cost), cost->reason ? ": " : "",
                   cost->reason ? cost->reason : "");
    }
    table_finish(&table, printer);
}

static size_t count_state(const Costs *costs, CostState state) {
    size_t count = 0;
    for (size_t i = 0; i < costs->count; i++) {
        count += costs->items[i].state == state;
    }
    return count;
}

static void add_text(Printer *printer, Arena *arena, GpuRequest request,
                     const GpuCompiler *compiler, const Costs *costs) {
    for (size_t i = 0; request.with_code && i < costs->count; i++) {
        if (costs->items[i].state == COST_COMPILED) {
            add_code(printer, arena, &costs->items[i]);
        }
    }
    add_table(printer, costs);
    printer_printf(printer, "%zu pipeline%s", costs->count, plural(costs->count));
    for (CostState state = COST_UNSUPPORTED; state <= COST_TIMED_OUT; state++) {
        if (count_state(costs, state) > 0) {
            printer_printf(printer, ", %zu %s", count_state(costs, state), cost_state_name(state));
        }
    }
    printer_printf(printer, "; %s, %s%s\n",
                   request.gpu ? request.gpu : gpu_compiler_device(compiler),
                   gpu_compiler_driver(compiler),
                   request.gpu ? ". This is Mesa's compiler, not the vendor's." : "");
}

// A driver budgets registers by the workgroup, and a size that is left to the program defaults
// to 1.
static void remark_on_workgroups(const Costs *costs, Diags *diags) {
    size_t count = 0;
    for (const PipelineCost *cost = costs->items; cost < costs->items + costs->count; cost++) {
        const Reflection *reflection = cost->shader->reflection;
        const uint32_t *size = reflection->workgroup_size;
        count += !cost->constants.loc.path &&
                 reflection->workgroup_spec_ids[0] != SPVGEN_NO_SPEC_ID && size[0] == 1 &&
                 size[1] == 1 && size[2] == 1;
    }
    if (count > 0) {
        diag_remark(diags, NO_LOC,
                    "the default workgroup of one invocation misleads in %zu pipeline%s; a rule's "
                    "'constants' or --constants gives the real one",
                    count, plural(count));
    }
}

typedef struct CostRun {
    Invocation *invocation;
    GpuRequest request;
    const Profile *profile; // or NULL
    ConstantsFiles constants;
    GpuCompiler *compiler;
} CostRun;

static bool measure_and_print(const CostRun *run, Workspace *workspace) {
    Invocation *invocation = run->invocation;
    Arena *arena = &workspace->arena;
    Costs costs = {0};
    size_t others = 0;
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Unit *unit = &workspace->units[i];
        costs_add_unit(arena, &costs, run->profile, &run->constants, unit, &workspace->diags);
        others += unit->shader.reflection && unit->shader.reflection->stage != SPVGEN_STAGE_COMPUTE;
    }
    if (workspace->diags.error_count > 0) {
        return false;
    }
    if (costs.count == 0) {
        diag_error(&workspace->diags, NO_LOC, "there is no compute shader to give the driver");
        return false;
    }
    if (others > 0) {
        diag_remark(&workspace->diags, NO_LOC,
                    "left out: %zu shader%s of other stages than compute", others, plural(others));
    }
    remark_on_workgroups(&costs, &workspace->diags);
    Session session = {.invocation = invocation};
    const Observer observer = session_observer(&session);
    costs_measure(arena, &costs, run->compiler, workspace, &observer);
    session_end(&session);
    costs_sort_worst_first(&costs);

    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    if (argument_given(invocation, &flag_json)) {
        add_json(&printer, arena, run->compiler, &costs);
    } else {
        add_text(&printer, arena, run->request, run->compiler, &costs);
    }
    printer_flush(&printer);
    return count_state(&costs, COST_COMPILED) + count_state(&costs, COST_UNSUPPORTED) ==
           costs.count;
}

static bool choose_gpu(CostRun *run, const char *name) {
    if (gpu_is_installed(name) && !profile_find_built_in(name)) {
        run->request.gpu = name;
        return true;
    }
    run->profile = profile_from_argument(run->invocation, name);
    run->request.gpu = run->profile ? gpu_of_profile(run->profile) : NULL;
    if (run->profile && !run->request.gpu) {
        Diags *diags = &run->invocation->diags;
        diag_note(diags,
                  diag_error(diags, NO_LOC, "'%s' is no GPU that Mesa has a compiler for", name),
                  NO_LOC, "name one such as adreno-740; 'spvgen profiles' lists them");
    }
    return run->request.gpu != NULL;
}

static ExitStatus run_cost(Invocation *invocation) {
    const StringList profiles = argument_list(invocation, &flag_profile);
    CostRun run = {.invocation = invocation,
                   .request = {.device = argument_text(invocation, &flag_real_device),
                               .with_code = argument_given(invocation, &flag_code)}};
    const size_t targets = profiles.count + (run.request.device != NULL);
    if (argument_given(invocation, &flag_install)) {
        if (invocation->operands.count + targets > 0) {
            return usage_error(invocation, "--install stands alone; $SPVGEN_DRIVERS says where");
        }
        cost_install_drivers(&invocation->arena, &invocation->diags);
        return EXIT_STATUS_FAILED;
    }
    if (invocation->operands.count == 0 || targets != 1) {
        return usage_error(invocation, "give the shaders, and one --profile or one --device");
    }
    Options options = options_from_arguments(invocation);
    if ((profiles.count > 0 && !choose_gpu(&run, profiles.items[0])) ||
        !constants_from_arguments(invocation, &run.constants)) {
        return EXIT_STATUS_FAILED;
    }
    run.compiler = gpu_compiler_open(run.request, &invocation->diags);
    if (!run.compiler) {
        return EXIT_STATUS_FAILED;
    }
    Workspace *workspace;
    const bool succeeded = stages_run(invocation, &options, &workspace, GOAL_COMPILED) &&
                           measure_and_print(&run, workspace);
    gpu_compiler_close(run.compiler);
    return stages_finish(invocation, workspace, succeeded);
}

static const FlagGroup cost_flags = {"Cost",
                                     FLAGS(&flag_profile, &flag_real_device, &flag_constants,
                                           &flag_variant, &flag_code, &flag_json, &flag_install)};

const Command cost_command = {
    .name = "cost",
    .summary = "show each pipeline's registers, spills and occupancy on a GPU that you lack",
    .usages = WORDS("DIR... --profile GPU [--code] [--json] [FLAGS]",
                    "DIR... --device DEVICE [--code] [--json] [FLAGS]", "--install"),
    .description =
        "Gives each compute pipeline to a driver's compiler, and lists what that made of "
        "it, the worst first. With --profile the compiler is Mesa's, not the vendor's, and "
        "no GPU is needed. Nothing is run. The status is 1 if the driver failed, crashed "
        "or passed --time-limit on any pipeline.",
    .operand_kind = ARGUMENT_FILE,
    .groups = GROUPS(&cost_flags, &source_flags, &selection_flags, &optimization_flags,
                     &compiler_option_flags, &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"cost shaders --profile adreno-740", "which kernels spill on a phone"},
                         {"cost shaders --profile amd-navi21 --variant add_float --code",
                          "one kernel's machine code"}),
    .run = run_cost,
};
