#include "base/path.h"
#include "cli/arguments.h"
#include "cli/device/ranking.h"
#include "cli/device/request_flags.h"
#include "cli/flags.h"
#include "cli/progress.h"
#include "diff/sides.h"

enum { DEFAULT_BUDGET_MS = 200 };

static const Flag flag_sweep = {
    .name = "--sweep",
    .help = "try a range of workgroup sizes; repeating --workgroup tries just those",
};
static const Flag flag_vary = {
    .name = "--vary",
    .kind = ARGUMENT_TEXT,
    .value_name = "NAME=A,B,...",
    .help = "try each of these values of a constant; may be repeated",
};
static const Flag flag_against = {
    .name = "--against",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "OLD",
    .help = "compare each variant with its namesake in this older tree; may be repeated",
};
static const Flag flag_git = {
    .name = "--git",
    .kind = ARGUMENT_TEXT,
    .value_name = "REV",
    .help = "the same, against a git revision; also OLD..NEW",
};
static const Flag flag_time = {
    .name = "--time",
    .kind = ARGUMENT_INTEGER,
    .value_name = "MS",
    .help = "aim at MS milliseconds for each entry, in 5 to 1000 samples (default: 200)",
    .min = 1,
    .max = 600000,
};
static const Flag flag_repeat = {
    .name = "--repeat",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "take exactly N samples of each entry",
    .min = 1,
    .max = 1000000,
};
static const Flag flag_cold = {
    .name = "--cold",
    .help = "keep the input buffers out of the device's caches, as a large model's weights are",
};
static const Flag flag_no_compare = {
    .name = "--no-compare",
    .help = "do not compare outputs with the first variant's",
};
static const Flag flag_flops = {
    .name = "--flops",
    .kind = ARGUMENT_TEXT,
    .value_name = "N",
    .help = "the operations of one dispatch, such as '2*m*n*k', to show GFLOP/s",
};
static const Flag flag_bytes = {
    .name = "--bytes",
    .kind = ARGUMENT_TEXT,
    .value_name = "N",
    .help = "the bytes that one dispatch moves, to show GB/s",
};
static const Flag flag_winners = {
    .name = "--winners",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "write the winners as a keep-list, for --keep",
};
static const Flag flag_top = {
    .name = "--top",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "how many variants win among those with the same binding types (default: 1)",
    .min = 1,
    .max = INT32_MAX,
};

typedef struct Bench {
    Invocation *invocation;
    Options options;
    Project project;
    Contest contest;

    // Only when two trees are compared.
    DiffSides sides;
    Project old_project;
    Lineup old_lineup;
} Bench;

// Arguments

// A varied name is a setting too, so that it is checked and found like any other.
static void parse_varied(Contest *contest, Invocation *invocation) {
    Request *request = &contest->request;
    StringList words = argument_list(invocation, &flag_vary);
    for (size_t i = 0; i < words.count; i++) {
        Setting setting;
        if (!is_setting(words.items[i])) {
            usage_error(invocation, "--vary needs NAME=A,B,..., not '%s'", words.items[i]);
        } else if (setting_parse(&invocation->arena, words.items[i], &setting,
                                 &invocation->diags)) {
            VEC_PUSH(&invocation->arena, &contest->varied, setting);
            request_add(request, &request->values.settings, setting);
        }
    }
}

static const char *parse_expression(Bench *bench, const Flag *flag) {
    const char *text = argument_text(bench->invocation, flag);
    if (text) {
        VEC_PUSH(bench->contest.arena, &bench->contest.request.expressions, text);
    }
    return text;
}

static bool compares_trees(const Invocation *invocation) {
    return argument_given(invocation, &flag_against) || argument_given(invocation, &flag_git);
}

static bool parse_arguments(Bench *bench) {
    Invocation *invocation = bench->invocation;
    Contest *contest = &bench->contest;
    *contest = (Contest){
        .arena = &invocation->arena,
        .sweep = argument_given(invocation, &flag_sweep),
        .compare = !argument_given(invocation, &flag_no_compare),
        .cold = argument_given(invocation, &flag_cold),
        .budget_ns = 1e6 * (double)argument_number(invocation, &flag_time, DEFAULT_BUDGET_MS),
        .repeat = (size_t)argument_number(invocation, &flag_repeat, 0),
    };
    request_from_arguments(invocation, &contest->request, &bench->options, &bench->project.diags);
    parse_varied(contest, invocation);
    contest->flops = parse_expression(bench, &flag_flops);
    contest->bytes = parse_expression(bench, &flag_bytes);
    if (argument_given(invocation, &flag_against) && argument_given(invocation, &flag_git)) {
        usage_error(invocation, "give --against or --git, not both");
    }
    if (compares_trees(invocation) && argument_given(invocation, &flag_winners)) {
        usage_error(invocation, "nothing wins when two trees are compared: leave out --winners");
    }
    return invocation->diags.error_count == 0;
}

// The older tree

// An -I inside the new tree stands for the same place in the old one. Otherwise both trees would
// get the new headers.
static const char *include_in_old_tree(Arena *arena, const char *include, StringList new,
                                       StringList old) {
    const char *path = str_format(arena, "%s/", path_tidy(arena, include));
    for (size_t i = 0; i < new.count &&new.count == old.count; i++) {
        const char *tidy = path_tidy(arena, new.items[i]);
        const bool is_here = tidy[0] == '\0' || strcmp(tidy, ".") == 0;
        const char *top = is_here ? "" : str_format(arena, "%s/", tidy);
        if (str_starts_with(str_from(path), top) && !path_is_absolute(path + strlen(top)) &&
            !str_starts_with(str_from(path + strlen(top)), "../")) {
            return path_tidy(arena, path_join(arena, old.items[i], path + strlen(top)));
        }
    }
    return include;
}

static bool find_sides(Bench *bench) {
    Invocation *invocation = bench->invocation;
    const char *revisions = argument_text(invocation, &flag_git);
    if (revisions) {
        return diff_sides_from_git(&bench->sides, &bench->options, revisions, &invocation->diags);
    }
    for (size_t i = 0; i < 2; i++) {
        DiffSide *side = &bench->sides.items[i];
        side->options = bench->options;
        side->options.selection.misses = &side->misses;
    }
    const SourceOptions *new = &bench->options.source;
    SourceOptions *old = &bench->sides.items[BEFORE].options.source;
    old->directories = argument_list(invocation, &flag_against);
    old->include_directories = (StringList){0};
    for (size_t i = 0; i < new->include_directories.count; i++) {
        VEC_PUSH(&invocation->arena, &old->include_directories,
                 include_in_old_tree(&invocation->arena, new->include_directories.items[i],
                                     new->directories, old->directories));
    }
    return true;
}

static bool line_up_side(Project *project, Lineup *lineup, const char *age) {
    if (project->diags.error_count == 0 && lineup_from_project(lineup, project)) {
        return true;
    }
    diag_remark(&project->diags, NO_LOC, "that is in the %s tree", age);
    return false;
}

static bool compile_both_trees(Bench *bench) {
    Invocation *invocation = bench->invocation;
    DiffSide *sides = bench->sides.items;
    bench->contest.old = &bench->old_lineup;
    bool compiled =
        stages_run(invocation, &sides[BEFORE].options, &bench->old_project, PROJECT_COMPILED);
    compiled &= stages_run(invocation, &sides[AFTER].options, &bench->project, PROJECT_COMPILED);
    return (!compiled || diff_sides_check_selection(&bench->sides, &bench->project.diags)) &&
           line_up_side(&bench->old_project, &bench->old_lineup, "old") &&
           line_up_side(&bench->project, &bench->contest.lineup, "new") && compiled;
}

// Measuring and telling

static bool measure_with_progress(Bench *bench) {
    Progress progress;
    Options attached = {0};
    progress_attach(&progress, bench->invocation, &attached);
    bench->contest.progress = attached.progress;
    bench->contest.progress_context = attached.progress_context;
    bool measured = contest_measure(&bench->contest);
    progress_erase(&progress);
    bench->contest.progress = NULL;
    bench->contest.progress_context = NULL;
    return measured;
}

static void write_winners(Bench *bench, const char *path) {
    const Contest *contest = &bench->contest;
    bool any = false;
    for (size_t i = 0; i < contest->ranking.count; i++) {
        any |= contest->ranking.items[i]->wins;
    }
    if (!any) {
        diag_error(contest->runner.diags, FILE_LOC(path), "not written, since nothing won");
        return;
    }
    Buf text = {0};
    contest_print_keep_list(contest, &text);
    Str whole = buf_str(&text);
    save_result(&bench->project, &contest->request.values, &flag_winners, path, &whole, 1);
    buf_free(&text);
}

static void remark_on_workgroups(const Contest *contest) {
    bool asked = contest->sweep || contest->request.workgroups.count > 0;
    bool any_open = false;
    bool any_single = false;
    for (size_t i = 0; i < contest->ranking.count; i++) {
        const Launch *launch = &contest->ranking.items[i]->launch;
        const uint32_t *ids = launch->shader->reflection->workgroup_spec_ids;
        const uint32_t *size = launch->workgroup_size;
        bool open = (ids[0] & ids[1] & ids[2]) != SPVGEN_NO_SPEC_ID;
        any_open |= open;
        any_single |= open && size[0] == 1 && size[1] == 1 && size[2] == 1;
    }
    if (asked && !any_open) {
        diag_remark(contest->runner.diags, NO_LOC,
                    "no workgroup size could change: that needs a local_size_x_id or its like");
    } else if (!asked && any_single) {
        diag_remark(contest->runner.diags, NO_LOC,
                    "a workgroup of 1 is seldom meant: try --sweep or --workgroup");
    }
}

static void remark_on_noise(const Contest *contest) {
    for (size_t i = 0; i < contest->ranking.count; i++) {
        const Entry *entry = contest->ranking.items[i];
        if (entry->wins && entry->upper_quartile - entry->lower_quartile > entry->median / 4) {
            diag_remark(contest->runner.diags, NO_LOC,
                        "a winner's spread is over 25%%, so the order may be chance: try a longer "
                        "--time, a larger problem or a quieter device");
            return;
        }
    }
}

static bool timed_a_pair(const Contest *contest) {
    bool any = false;
    for (size_t i = 0; i < contest->pair_count; i++) {
        any |= !contest->entries.items[2 * i].reason && !contest->entries.items[2 * i + 1].reason;
    }
    return any;
}

static void tell_result(Bench *bench) {
    Invocation *invocation = bench->invocation;
    Contest *contest = &bench->contest;
    contest_rank(contest, (size_t)argument_number(invocation, &flag_top, 1));
    Page page = page_open(invocation, STANDARD_OUTPUT);
    if (argument_given(invocation, &flag_json)) {
        contest_print_json(contest, &page);
    } else {
        contest_print(contest, &page);
    }
    page_print(&page);
    if (contest->old ? !timed_a_pair(contest) : contest->ranking.count == 0) {
        diag_error(contest->runner.diags, NO_LOC, "nothing%s could run on %s",
                   contest->old ? " that both trees have" : "",
                   spvgen_device_get_info(contest->runner.device)->name);
        return;
    }
    remark_on_workgroups(contest);
    remark_on_noise(contest);
    if (argument_given(invocation, &flag_winners)) {
        write_winners(bench, argument_text(invocation, &flag_winners));
    }
}

static ExitStatus compile_and_measure(Bench *bench) {
    Invocation *invocation = bench->invocation;
    Contest *contest = &bench->contest;
    bool ok = compares_trees(invocation)
                  ? compile_both_trees(bench)
                  : stages_run(invocation, &bench->options, &bench->project, PROJECT_COMPILED) &&
                        lineup_from_project(&contest->lineup, &bench->project);
    ok = ok && contest_list_entries(contest) &&
         runner_open(&contest->runner, device_from_arguments(invocation), &bench->project.diags) &&
         measure_with_progress(bench);
    if (ok) {
        tell_result(bench);
    }
    runner_close(&contest->runner);
    if (contest->old) {
        ok &= stages_finish(invocation, &bench->old_project, true) == EXIT_STATUS_OK;
    }
    return stages_finish(invocation, &bench->project, ok);
}

static ExitStatus run_bench(Invocation *invocation) {
    Bench bench = {.invocation = invocation, .sides.arena = &invocation->arena};
    if (!parse_arguments(&bench)) {
        return EXIT_STATUS_USAGE;
    }
    ExitStatus status = !compares_trees(invocation) || find_sides(&bench)
                            ? compile_and_measure(&bench)
                            : EXIT_STATUS_FAILED;
    diff_sides_close(&bench.sides);
    return status;
}

static const FlagGroup entry_flags = {
    "Entries", FLAGS(&flag_variant, &flag_sweep, &flag_vary, &flag_no_compare)};
static const FlagGroup tree_flags = {"Before and after", FLAGS(&flag_against, &flag_git)};
static const FlagGroup timing_flags = {"Timing", FLAGS(&flag_time, &flag_repeat, &flag_cold)};
static const FlagGroup result_flags = {
    "Results", FLAGS(&flag_flops, &flag_bytes, &flag_winners, &flag_top, &flag_json, &flag_quiet)};

const Command bench_command = {
    .name = "bench",
    .summary = "time variants and workgroup sizes on a Vulkan device, and rank them",
    .usages = WORDS("DIR... [--only REGEX] NAME=VALUE... --size X[,Y[,Z]] [FLAGS]"),
    .description =
        "Gives the chosen variants the same data, named as for 'spvgen run' and converted to "
        "each one's types, and times them with GPU timestamps. The spread is the range of the "
        "middle half of the samples. An entry whose output differs from --expect, or else from "
        "the first entry's, is flagged, cannot win, and makes the status 1. With --against or "
        "--git, each variant is instead checked and timed against its older self.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&entry_flags, &tree_flags, &selection_flags, &problem_flags, &timing_flags,
                     &result_flags, &checking_flags, &device_flags, &source_flags,
                     &optimization_flags, &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"bench shaders --only matmul m=512 n=512 k=512 a=random:m,k "
                          "b=random:k,n y=zeros:m,n --size n,m --winners fast.txt",
                          "rank the variants, and keep the fastest of each type"},
                         {"bench shaders --variant relu_float count=1000000 x=random:count "
                          "y=zeros:count --size count --sweep",
                          "find the best workgroup size"},
                         {"bench shaders --git HEAD --variant relu_float count=1000000 "
                          "x=random:count y=zeros:count --size count",
                          "see what the uncommitted changes did to its speed"}),
    .run = run_bench,
};
