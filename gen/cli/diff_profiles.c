#include "cli/diff_profiles.h"

#include "base/json.h"
#include "cli/arguments.h"
#include "cli/diff_report.h"
#include "cli/flags.h"
#include "cli/stages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool profile_diffs_open(ProfileDiffs *diffs, Invocation *invocation, bool needs_costs) {
    *diffs = (ProfileDiffs){0};
    const StringList names = argument_list(invocation, &flag_profile);
    (void)constants_from_arguments(invocation, &diffs->constants);
    for (size_t i = 0; i < names.count && invocation->diags.error_count == 0; i++) {
        ProfileDiff diff = {.profile = profile_from_argument(invocation, names.items[i])};
        const char *gpu = diff.profile ? gpu_of_profile(diff.profile) : NULL;
        Diags trouble = {0};
        diff.compiler = gpu ? gpu_compiler_open((GpuRequest){.gpu = gpu}, &trouble) : NULL;
        if (needs_costs) {
            diags_append(&invocation->diags, &trouble);
        } else if (trouble.error_count > 0) {
            diag_remark(&invocation->diags, NO_LOC,
                        "costs on %s are not compared: '" COST_INSTALL_COMMAND
                        "' installs its compiler",
                        gpu);
        }
        diags_free(&trouble);
        VEC_PUSH(&invocation->arena, &diffs->list, diff);
    }
    return invocation->diags.error_count == 0;
}

void profile_diffs_close(ProfileDiffs *diffs) {
    for (size_t i = 0; i < diffs->list.count; i++) {
        gpu_compiler_close(diffs->list.items[i].compiler);
    }
}

// Comparing

// A variant on one side. All zeros if the side lacks it.
typedef struct Judged {
    const Shader *shader;
    ConstantsList pipelines;
    const char *misfit; // of the first pipeline that has one
} Judged;

typedef struct Comparer {
    Arena *arena; // for what is reported
    Arena scratch;
    ProfileDiff *diff;
    const ConstantsFiles *constants;
    Workspace *const *sides;
    Costs costs[2]; // the same pipeline has the same index
} Comparer;

static const char *copy_text(Arena *arena, const char *text) {
    return text ? str_copy(arena, str_from(text)) : NULL;
}

static Judged judge(Comparer *comparer, Side side, const Shader *shader) {
    if (!shader) {
        return (Judged){0};
    }
    Arena *scratch = &comparer->scratch;
    Judged judged = {shader, .pipelines = shader_constants(scratch, comparer->constants, shader,
                                                           &comparer->sides[side]->diags)};
    for (size_t i = 0; !judged.misfit && i < judged.pipelines.count; i++) {
        const PipelineCost cost =
            cost_of_pipeline(scratch, comparer->diff->profile, shader, judged.pipelines.items[i]);
        judged.misfit = cost.reason && cost.constants_text[0]
                            ? str_format(scratch, "%s, with %s", cost.reason, cost.constants_text)
                            : cost.reason;
    }
    return judged;
}

static void compare_fit(Comparer *comparer, const Judged sides[2]) {
    const char *before = sides[BEFORE].misfit;
    const char *after = sides[AFTER].misfit;
    if (!before != !after) {
        const FitChangeKind kind = before                 ? STARTED_FITTING
                                   : sides[BEFORE].shader ? STOPPED_FITTING
                                                          : ADDED_UNFIT;
        VEC_PUSH(comparer->arena, &comparer->diff->fits,
                 (FitChange){kind, copy_text(comparer->arena, sides[AFTER].shader->variant->name),
                             copy_text(comparer->arena, before ? before : after)});
        comparer->diff->worse += kind == STOPPED_FITTING;
    }
}

static void add_pair(Comparer *comparer, const PipelineCost *before, const PipelineCost *after) {
    if (before->state != COST_UNSUPPORTED && after->state != COST_UNSUPPORTED) {
        VEC_PUSH(&comparer->scratch, &comparer->costs[BEFORE], *before);
        VEC_PUSH(&comparer->scratch, &comparer->costs[AFTER], *after);
    }
}

// Pipelines with equal constants go together, and then those that are left, in their order.
static void pair_pipelines(Comparer *comparer, const Judged sides[2], bool has_changed) {
    Arena *scratch = &comparer->scratch;
    Costs all[2] = {{0}, {0}};
    Map before = {0};
    for (Side side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < sides[side].pipelines.count; i++) {
            VEC_PUSH(scratch, &all[side],
                     cost_of_pipeline(scratch, comparer->diff->profile, sides[side].shader,
                                      sides[side].pipelines.items[i]));
        }
    }
    for (size_t i = 0; i < all[BEFORE].count; i++) {
        map_put(scratch, &before, str_from(all[BEFORE].items[i].constants_text),
                &all[BEFORE].items[i]);
    }
    Costs left = {0};
    for (size_t i = 0; i < all[AFTER].count; i++) {
        PipelineCost *twin = map_get(&before, str_from(all[AFTER].items[i].constants_text));
        if (!twin) {
            VEC_PUSH(scratch, &left, all[AFTER].items[i]);
            continue;
        }
        if (has_changed) {
            add_pair(comparer, twin, &all[AFTER].items[i]);
        }
        twin->shader = NULL;
    }
    for (size_t i = 0, next = 0; i < all[BEFORE].count && next < left.count; i++) {
        if (all[BEFORE].items[i].shader) {
            add_pair(comparer, &all[BEFORE].items[i], &left.items[next++]);
        }
    }
}

static bool has_moved(const PipelineCost *before, const PipelineCost *after) {
    return before->state != after->state ||
           (before->state != COST_COMPILED && before->state != COST_UNSUPPORTED) ||
           before->figures[REGISTERS] != after->figures[REGISTERS] ||
           before->figures[SPILLS] != after->figures[SPILLS] ||
           before->figures[OCCUPANCY] != after->figures[OCCUPANCY];
}

// More registers do no harm until they cost a spill or occupancy.
static bool is_worse(const PipelineCost *before, const PipelineCost *after) {
    return before->state == COST_COMPILED &&
           (after->state != COST_COMPILED || after->figures[SPILLS] > before->figures[SPILLS] ||
            after->figures[OCCUPANCY] < before->figures[OCCUPANCY]);
}

static void note_cost_change(Comparer *comparer, size_t index) {
    Arena *arena = comparer->arena;
    const PipelineCost *costs[2] = {&comparer->costs[BEFORE].items[index],
                                    &comparer->costs[AFTER].items[index]};
    if (!has_moved(costs[BEFORE], costs[AFTER])) {
        return;
    }
    CostChange change = {.name = copy_text(arena, costs[AFTER]->shader->variant->name),
                         .is_worse = is_worse(costs[BEFORE], costs[AFTER])};
    for (Side side = BEFORE; side <= AFTER; side++) {
        change.constants_json[side] = cost_constants_json(arena, costs[side]);
        change.sides[side] =
            (PipelineCost){.constants_text = copy_text(arena, costs[side]->constants_text),
                           .state = costs[side]->state,
                           .reason = copy_text(arena, costs[side]->reason)};
        memcpy(change.sides[side].figures, costs[side]->figures, sizeof costs[side]->figures);
    }
    VEC_PUSH(arena, &comparer->diff->costs, change);
    comparer->diff->worse += change.is_worse;
}

static int order_fits(const void *left, const void *right) {
    const FitChange *a = left;
    const FitChange *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

static int order_costs(const void *left, const void *right) {
    const CostChange *a = left;
    const CostChange *b = right;
    const int by_name = strcmp(a->name, b->name);
    return a->is_worse != b->is_worse ? b->is_worse - a->is_worse
           : by_name != 0             ? by_name
                          : strcmp(a->sides[AFTER].constants_text, b->sides[AFTER].constants_text);
}

// Only what has changed goes to the driver.
static void compare_on(Comparer *comparer, Invocation *invocation, const Map *old_shaders,
                       const Map *changed) {
    ProfileDiff *diff = comparer->diff;
    const Workspace *after = comparer->sides[AFTER];
    for (size_t i = 0; after && i < after->variants.count; i++) {
        const Shader *shader = &after->units[i].shader;
        if (!shader->reflection) {
            continue;
        }
        const Str name = str_from(shader->variant->name);
        const Judged sides[2] = {judge(comparer, BEFORE, map_get(old_shaders, name)),
                                 judge(comparer, AFTER, shader)};
        compare_fit(comparer, sides);
        if (diff->compiler && sides[BEFORE].shader &&
            shader->reflection->stage == SPVGEN_STAGE_COMPUTE) {
            pair_pipelines(comparer, sides, map_get(changed, name) != NULL);
        }
    }
    for (Side side = BEFORE; side <= AFTER && comparer->costs[side].count > 0; side++) {
        Session session = {.invocation = invocation};
        const Observer observer = session_observer(&session);
        costs_measure(&comparer->scratch, &comparer->costs[side], diff->compiler,
                      comparer->sides[side], &observer);
        session_end(&session);
    }
    for (size_t i = 0; i < comparer->costs[AFTER].count; i++) {
        note_cost_change(comparer, i);
    }
    if (diff->fits.count > 0) {
        qsort(diff->fits.items, diff->fits.count, sizeof(FitChange), order_fits);
    }
    if (diff->costs.count > 0) {
        qsort(diff->costs.items, diff->costs.count, sizeof(CostChange), order_costs);
    }
}

void profile_diffs_compare(ProfileDiffs *diffs, Invocation *invocation, Workspace *const sides[2],
                           const Changes *changes) {
    Arena arena = {0};
    Map old_shaders = {0};
    for (size_t i = 0; sides[BEFORE] && i < sides[BEFORE]->variants.count; i++) {
        const Shader *shader = &sides[BEFORE]->units[i].shader;
        if (shader->reflection) {
            map_put(&arena, &old_shaders, str_from(shader->variant->name), shader);
        }
    }
    Map changed = {0};
    for (size_t i = 0; i < changes->changed.count; i++) {
        map_put(&arena, &changed, str_from(changes->changed.items[i]->name), changes);
    }
    for (size_t i = 0; i < diffs->list.count; i++) {
        Comparer comparer = {.arena = &invocation->arena,
                             .diff = &diffs->list.items[i],
                             .constants = &diffs->constants,
                             .sides = sides};
        compare_on(&comparer, invocation, &old_shaders, &changed);
        arena_free(&comparer.scratch);
    }
    arena_free(&arena);
}

bool profile_diffs_are_worse(const ProfileDiffs *diffs) {
    size_t worse = 0;
    for (size_t i = 0; i < diffs->list.count; i++) {
        worse += diffs->list.items[i].worse;
    }
    return worse > 0;
}

// Text and Markdown

static const char *const fit_words[] = {"stopped fitting", "is new, and does not fit", "now fits"};

static const char *summary(Arena *arena, const ProfileDiff *diff) {
    size_t stopped = 0;
    for (size_t i = 0; i < diff->fits.count; i++) {
        stopped += diff->fits.items[i].kind == STOPPED_FITTING;
    }
    return str_format(arena, "%zu stopped fitting%s", stopped,
                      diff->compiler
                          ? str_format(arena,
                                       "; %zu pipeline%s moved, %zu for the worse, under "
                                       "Mesa's compiler, not the vendor's",
                                       diff->costs.count, plural(diff->costs.count),
                                       diff->worse - stopped)
                          : "; costs were not compared");
}

static const char *fit_text(Arena *arena, const FitChange *change) {
    return change->kind == STARTED_FITTING
               ? str_format(arena, "%s %s", change->name, fit_words[change->kind])
               : str_format(arena, "%s %s: %s", change->name, fit_words[change->kind],
                            change->reason);
}

static const char *before_and_after(Arena *arena, const char *before, const char *after) {
    return strcmp(before, after) == 0 ? after : str_format(arena, "%s -> %s", before, after);
}

static const char *figure_text(Arena *arena, const CostChange *change, Figure figure) {
    const char *texts[2];
    for (Side side = BEFORE; side <= AFTER; side++) {
        const int64_t value = change->sides[side].figures[figure];
        texts[side] = value == NO_FIGURE ? "-" : str_format(arena, "%" PRId64, value);
    }
    return before_and_after(arena, texts[BEFORE], texts[AFTER]);
}

static const char *pipeline_text(Arena *arena, const CostChange *change) {
    const PipelineCost *before = &change->sides[BEFORE];
    const PipelineCost *after = &change->sides[AFTER];
    const char *text = change->name;
    if (before->constants_text[0] || after->constants_text[0]) {
        text = str_format(
            arena, "%s (%s)", text,
            before_and_after(arena, before->constants_text[0] ? before->constants_text : "defaults",
                             after->constants_text[0] ? after->constants_text : "defaults"));
    }
    return after->reason      ? str_format(arena, "%s: %s", text, after->reason)
           : change->is_worse ? str_format(arena, "%s: worse", text)
           : before->reason   ? str_format(arena, "%s: now compiles", text)
                              : text;
}

void profile_diffs_add_text(Printer *printer, const ProfileDiffs *diffs) {
    for (size_t at = 0; at < diffs->list.count; at++) {
        const ProfileDiff *diff = &diffs->list.items[at];
        Table table = {.alignment = "rrrrl", .has_heading = true, .indent = 2};
        Arena *arena = &table.arena;
        printer_styled(printer, STYLE_BOLD, "%s", diff->profile->name);
        printer_printf(printer, ": %s\n", summary(arena, diff));
        for (size_t i = 0; i < diff->fits.count; i++) {
            printer_printf(printer, "  %s\n", fit_text(arena, &diff->fits.items[i]));
        }
        if (diff->costs.count > 0) {
            table_row(&table,
                      WORDS(figure_names[REGISTERS], figure_names[SPILLS],
                            figure_names[INSTRUCTIONS], figure_names[OCCUPANCY], "pipeline"));
        }
        for (size_t i = 0; i < diff->costs.count; i++) {
            for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
                table_cell(&table, "%s", figure_text(arena, &diff->costs.items[i], figure));
            }
            table_cell(&table, "%s", pipeline_text(arena, &diff->costs.items[i]));
        }
        table_finish(&table, printer);
    }
}

// The profiles share a third of a comment, and the rest of the report fits itself around them.
void profile_diffs_add_markdown(Buf *out, const ProfileDiffs *diffs) {
    enum { ROOM = 20000 };
    Arena arena = {0};
    for (size_t at = 0; at < diffs->list.count; at++) {
        const ProfileDiff *diff = &diffs->list.items[at];
        const size_t end = out->len + ROOM / diffs->list.count;
        size_t left_out = diff->fits.count + diff->costs.count;
        buf_add_text(out, "\n**");
        diff_add_escaped(out, diff->profile->name);
        buf_printf(out, ":** %s\n", summary(&arena, diff));
        for (size_t i = 0; i < diff->fits.count && out->len < end; i++, left_out--) {
            buf_add_text(out, i == 0 ? "\n- " : "- ");
            diff_add_escaped(out, fit_text(&arena, &diff->fits.items[i]));
            buf_add_char(out, '\n');
        }
        for (size_t i = 0; i < diff->costs.count && out->len < end; i++, left_out--) {
            if (i == 0) {
                buf_add_text(out, "\n| Pipeline | Registers | Spills | Instructions | Occupancy |\n"
                                  "|---|--:|--:|--:|--:|\n");
            }
            buf_add_text(out, "| ");
            diff_add_escaped(out, pipeline_text(&arena, &diff->costs.items[i]));
            for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
                buf_printf(out, " | %s", figure_text(&arena, &diff->costs.items[i], figure));
            }
            buf_add_text(out, " |\n");
        }
        if (left_out > 0) {
            buf_printf(out, "\nAnd %zu more, which `spvgen diff --profile` lists.\n", left_out);
        }
    }
    arena_free(&arena);
}

// JSON

static void add_json_cost_change(Buf *out, const CostChange *change) {
    json_next_line(out);
    json_begin_object(out, NULL);
    json_text(out, "name", change->name);
    json_bool(out, "worse", change->is_worse);
    for (Side side = BEFORE; side <= AFTER; side++) {
        json_begin_object(out, side == BEFORE ? "before" : "after");
        json_begin_value(out, "constants");
        buf_add_text(out, change->constants_json[side]);
        cost_add_json(out, &change->sides[side]);
        json_end_object(out);
    }
    json_end_object(out);
}

static void add_json_profile(Buf *out, const ProfileDiff *diff) {
    static const char *const keys[] = {"stopped_fitting", "added_unsupported", "started_fitting"};
    json_begin_object(out, NULL);
    json_text(out, "name", diff->profile->name);
    json_text(out, "driver", diff->compiler ? gpu_compiler_driver(diff->compiler) : NULL);
    json_count(out, "worse", diff->worse);
    for (FitChangeKind kind = STOPPED_FITTING; kind <= STARTED_FITTING; kind++) {
        json_begin_list(out, keys[kind]);
        for (size_t i = 0; i < diff->fits.count; i++) {
            if (diff->fits.items[i].kind == kind) {
                json_begin_object(out, NULL);
                json_text(out, "name", diff->fits.items[i].name);
                json_text(out, "reason", diff->fits.items[i].reason);
                json_end_object(out);
            }
        }
        json_end_list(out);
    }
    json_begin_list(out, "pipelines");
    for (size_t i = 0; i < diff->costs.count; i++) {
        add_json_cost_change(out, &diff->costs.items[i]);
    }
    json_end_list_of_lines(out);
    json_end_object(out);
}

void profile_diffs_add_json(Buf *out, const ProfileDiffs *diffs) {
    if (diffs->list.count > 0) {
        json_begin_list(out, "profiles");
        for (size_t i = 0; i < diffs->list.count; i++) {
            add_json_profile(out, &diffs->list.items[i]);
        }
        json_end_list(out);
    }
}
