#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/progress.h"
#include "pipeline/save.h"
#include "runner/contest.h"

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

// A varied name is a setting too, so that it is checked and found like any other.
static void parse_varied(Contest *contest) {
    Invocation *invocation = contest->invocation;
    Request *request = &contest->request;
    StringList words = argument_list(invocation, &flag_vary);
    for (size_t i = 0; i < words.count; i++) {
        Setting setting;
        if (!is_setting(words.items[i])) {
            usage_error(invocation, "--vary needs NAME=A,B,..., not '%s'", words.items[i]);
        } else if (setting_parse(&invocation->arena, words.items[i], &setting,
                                 &invocation->diags)) {
            VEC_PUSH(&invocation->arena, &contest->varied, setting);
            VEC_PUSH(&invocation->arena, &request->values.settings, setting);
            VEC_PUSH(&invocation->arena, &request->expressions, setting.value);
        }
    }
}

static const char *parse_expression(Contest *contest, const Flag *flag) {
    const char *text = argument_text(contest->invocation, flag);
    if (text) {
        VEC_PUSH(&contest->invocation->arena, &contest->request.expressions, text);
    }
    return text;
}

static bool parse_contest(Contest *contest, Invocation *invocation) {
    *contest = (Contest){
        .invocation = invocation,
        .sweep = argument_given(invocation, &flag_sweep),
        .compare = !argument_given(invocation, &flag_no_compare),
        .cold = argument_given(invocation, &flag_cold),
        .budget_ns = 1e6 * (double)argument_number(invocation, &flag_time, DEFAULT_BUDGET_MS),
        .repeat = (size_t)argument_number(invocation, &flag_repeat, 0),
    };
    request_parse(&contest->request, invocation);
    parse_varied(contest);
    contest->flops = parse_expression(contest, &flag_flops);
    contest->bytes = parse_expression(contest, &flag_bytes);
    return invocation->diags.error_count == 0;
}

static bool measure_with_progress(Contest *contest) {
    Options *options = &contest->request.options;
    Progress progress;
    progress_attach(&progress, contest->invocation, options);
    bool measured = contest_measure(contest);
    progress_erase(&progress);
    options->progress = NULL;
    options->progress_context = NULL;
    return measured;
}

static void write_winners(const Contest *contest, const char *path) {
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
    save_file(path, &whole, 1, contest->runner.diags);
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

static void tell_result(Contest *contest) {
    Invocation *invocation = contest->invocation;
    contest_rank(contest, (size_t)argument_number(invocation, &flag_top, 1));
    Page page = page_open(invocation, STANDARD_OUTPUT);
    if (argument_given(invocation, &flag_json)) {
        contest_print_json(contest, &page);
    } else {
        contest_print(contest, &page);
    }
    page_print(&page);
    if (contest->ranking.count == 0) {
        diag_error(contest->runner.diags, NO_LOC, "nothing could run on %s",
                   spvgen_device_get_info(contest->runner.device)->name);
        return;
    }
    remark_on_workgroups(contest);
    remark_on_noise(contest);
    if (argument_given(invocation, &flag_winners)) {
        write_winners(contest, argument_text(invocation, &flag_winners));
    }
}

static ExitStatus run_bench(Invocation *invocation) {
    Contest contest;
    if (!parse_contest(&contest, invocation)) {
        return EXIT_STATUS_USAGE;
    }
    bool ok = request_compile(&contest.request, invocation) && contest_list_entries(&contest) &&
              runner_open(&contest.runner, &contest.request) && measure_with_progress(&contest);
    if (ok) {
        tell_result(&contest);
    }
    runner_close(&contest.runner);
    return stages_finish(invocation, &contest.request.project, ok);
}

static const FlagGroup entry_flags = {
    "Entries", FLAGS(&flag_variant, &flag_sweep, &flag_vary, &flag_no_compare)};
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
        "the first entry's, is flagged, cannot win, and makes the status 1.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&entry_flags, &selection_flags, &problem_flags, &timing_flags, &result_flags,
                     &checking_flags, &device_flags, &source_flags, &optimization_flags,
                     &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"bench shaders --only matmul m=512 n=512 k=512 a=random:m,k "
                          "b=random:k,n y=zeros:m,n --size n,m --winners fast.txt",
                          "rank the variants, and keep the fastest of each type"},
                         {"bench shaders --variant relu_float count=1000000 x=random:count "
                          "y=zeros:count --size count --sweep",
                          "find the best workgroup size"}),
    .run = run_bench,
};
