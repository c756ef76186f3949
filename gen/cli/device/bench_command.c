#include "base/json.h"
#include "base/path.h"
#include "cli/arguments.h"
#include "cli/device/request_flags.h"
#include "cli/flags.h"
#include "cli/printer.h"
#include "device/bench.h"
#include "diff/sides.h"

#include <math.h>

enum { BAR_WIDTH = 20 };

// The results, as text

static const char *three_digits(Arena *arena, double amount) {
    return str_format(arena, "%.*f", amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0, amount);
}

static const char *time_text(Arena *arena, double ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(units) && ns >= 999.5; unit++) {
        ns /= 1000;
    }
    return str_format(arena, "%s %s", three_digits(arena, ns), units[unit]);
}

// A coarse clock can give zero.
static double divisor(const Entry *entry) {
    return fmax(entry->median, 1);
}

static const char *bar(Arena *arena, double share, bool blocks) {
    Buf text = {0};
    for (long i = 0; i == 0 || i < lround(share * (double)BAR_WIDTH); i++) {
        buf_add_text(&text, blocks ? "\xE2\x96\x87" : "#");
    }
    return buf_finish(&text, arena).ptr;
}

static void add_row(Table *table, const Benchmark *benchmark, const Entry *entry, bool blocks) {
    Arena *arena = &table->arena;
    double relative = divisor(entry) / divisor(benchmark->ranking.items[0]);
    table_cell(table, "%s", entry_label(arena, entry));
    table_cell(table, "%s", launch_workgroup_text(arena, &entry->launch));
    table_cell(table, "%s", time_text(arena, entry->median));
    table_cell(table, "%.1f%%",
               100 * (entry->upper_quartile - entry->lower_quartile) / divisor(entry));
    if (benchmark->flops) {
        table_cell(table, "%s", three_digits(arena, entry->flops / divisor(entry)));
    }
    if (benchmark->bytes) {
        table_cell(table, "%s", three_digits(arena, entry->bytes / divisor(entry)));
    }
    table_cell(table, "%sx", three_digits(arena, relative));
    table_cell(table, "%s", bar(arena, 1 / relative, blocks));
    table_cell(table, "%s", entry->disagrees ? "DISAGREES" : entry->wins ? "winner" : "");
}

static void add_table(const Benchmark *benchmark, Printer *printer) {
    const char *const headings[] = {"variant",
                                    "workgroup",
                                    "median",
                                    "spread",
                                    benchmark->flops ? "GFLOP/s" : NULL,
                                    benchmark->bytes ? "GB/s" : NULL,
                                    "time",
                                    "speed",
                                    ""};
    Table table = {.has_heading = true};
    table.alignment = str_format(&table.arena, "lrrr%s%srll", benchmark->flops ? "r" : "",
                                 benchmark->bytes ? "r" : "");
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        if (headings[i]) {
            table_cell(&table, "%s", headings[i]);
        }
    }
    bool blocks = stream_is_capable_terminal(printer->stream);
    for (size_t i = 0; i < benchmark->ranking.count; i++) {
        add_row(&table, benchmark, benchmark->ranking.items[i], blocks);
    }
    table_finish(&table, printer);
}

static bool was_timed(const Entry *old, const Entry *new) {
    return !old->reason && !new->reason;
}

static bool have_same_code(const Entry *old, const Entry *new) {
    const Hash *a = &old->launch.shader->module_hash;
    const Hash *b = &new->launch.shader->module_hash;
    return a->low == b->low && a->high == b->high;
}

static const char *pair_verdict(const Entry *old, const Entry *new, Speedup speedup) {
    if (old->disagrees || new->disagrees) {
        return "DISAGREES";
    }
    if (have_same_code(old, new)) {
        return "same code";
    }
    return speedup.low > 1 ? "faster" : speedup.high < 1 ? "slower" : "no clear change";
}

static void add_pair_row(Table *table, const Entry *old, const Entry *new) {
    Arena *arena = &table->arena;
    const Speedup speedup = pair_speedup(old, new);
    const char *before = launch_workgroup_text(arena, &old->launch);
    const char *after = launch_workgroup_text(arena, &new->launch);
    const bool resized = strcmp(before, after) != 0;
    table_cell(table, "%s", entry_label(arena, new));
    table_cell(table, "%s%s%s", resized ? before : "", resized ? " -> " : "", after);
    table_cell(table, "%s", time_text(arena, old->median));
    table_cell(table, "%s", time_text(arena, new->median));
    table_cell(table, "%.3fx", speedup.ratio);
    table_cell(table, "%.3f to %.3f", speedup.low, speedup.high);
    table_cell(table, "%s", pair_verdict(old, new, speedup));
}

static void add_pair_table(const Benchmark *benchmark, Printer *printer) {
    Table table = {.alignment = "lrrrrrl", .has_heading = true};
    table_row(&table, WORDS("variant", "workgroup", "old", "new", "speed-up", "95% interval", ""));
    for (size_t i = 0; i < benchmark->pair_count; i++) {
        const Entry *old = &benchmark->entries.items[2 * i];
        if (was_timed(old, old + 1)) {
            add_pair_row(&table, old, old + 1);
        }
    }
    table_finish(&table, printer);
}

static void add_method(const Benchmark *benchmark, Printer *printer) {
    Arena *arena = benchmark->arena;
    size_t fewest = SIZE_MAX;
    size_t most = 0;
    for (size_t i = 0; i < benchmark->ranking.count; i++) {
        size_t count = benchmark->ranking.items[i]->samples.count;
        fewest = count < fewest ? count : fewest;
        most = count > most ? count : most;
    }
    printer_styled(printer, STYLE_DIM, "%s%zu sample%s each on %s",
                   fewest < most ? str_format(arena, "%zu to ", fewest) : "", most, plural(most),
                   spvgen_device_get_info(benchmark->device.handle)->name);
    printer_add(printer, STR("\n"));
}

static void benchmark_print(const Benchmark *benchmark, Printer *printer) {
    if (benchmark->ranking.count > 0) {
        (benchmark->old ? add_pair_table : add_table)(benchmark, printer);
        add_method(benchmark, printer);
    }
    for (size_t i = 0; i < benchmark->entries.count; i++) {
        const Entry *entry = &benchmark->entries.items[i];
        if (entry->reason) {
            printer_styled(printer, STYLE_WARNING,
                           benchmark->old ? "cannot compare" : "cannot run");
            printer_printf(printer, " %s: %s\n", entry_subject(benchmark->arena, entry),
                           entry->reason);
        }
    }
}

static void benchmark_print_keep_list(const Benchmark *benchmark, Buf *out) {
    Arena arena = {0};
    buf_printf(out, "# spvgen keep-list 1\n# The fastest on %s\n",
               spvgen_device_get_info(benchmark->device.handle)->name);
    for (size_t i = 0; i < benchmark->ranking.count; i++) {
        const Entry *entry = benchmark->ranking.items[i];
        if (entry->wins) {
            buf_printf(out, "%s  # %s, workgroup %s%s\n", entry->variant,
                       time_text(&arena, entry->median),
                       launch_workgroup_text(&arena, &entry->launch),
                       entry_label(&arena, entry) + strlen(entry->variant));
        }
    }
    arena_free(&arena);
}

// JSON

static void begin_entry_json(Buf *out, const char *key, const Entry *entry) {
    if (!key) {
        json_next_line(out);
    }
    json_begin_object(out, key);
    json_text(out, "variant", entry->variant);
    json_begin_object(out, "varied");
    for (size_t i = 0; i < entry->varied.count; i++) {
        json_key(out, str_from(entry->varied.items[i].name));
        json_text(out, NULL, entry->varied.items[i].value);
    }
    json_end_object(out);
    if (!entry->launch.shader) {
        json_null(out, "workgroup");
        return;
    }
    json_begin_list(out, "workgroup");
    for (size_t axis = 0; axis < 3; axis++) {
        json_int(out, NULL, entry->launch.workgroup_size[axis]);
    }
    json_end_list(out);
}

static void add_result_json(Buf *out, const Entry *entry) {
    json_count(out, "samples", entry->samples.count);
    json_real(out, "min_ns", "%.1f", entry->samples.items[0]);
    json_real(out, "lower_quartile_ns", "%.1f", entry->lower_quartile);
    json_real(out, "median_ns", "%.1f", entry->median);
    json_real(out, "upper_quartile_ns", "%.1f", entry->upper_quartile);
    if (entry->flops > 0) {
        json_real(out, "gflop_per_s", "%.6g", entry->flops / divisor(entry));
    }
    if (entry->bytes > 0) {
        json_real(out, "gb_per_s", "%.6g", entry->bytes / divisor(entry));
    }
    json_bool(out, "disagrees", entry->disagrees);
    json_bool(out, "winner", entry->wins);
}

static void add_pairs_json(Buf *out, const Benchmark *benchmark) {
    json_begin_list(out, "pairs");
    for (size_t i = 0; i < benchmark->pair_count; i++) {
        const Entry *pair = &benchmark->entries.items[2 * i];
        if (!was_timed(pair, pair + 1)) {
            continue;
        }
        const Speedup speedup = pair_speedup(pair, pair + 1);
        json_next_line(out);
        json_begin_object(out, NULL);
        for (size_t side = 0; side < 2; side++) {
            begin_entry_json(out, side ? "new" : "old", &pair[side]);
            add_result_json(out, &pair[side]);
            json_end_object(out);
        }
        json_real(out, "speedup", "%.6g", speedup.ratio);
        json_real(out, "speedup_low", "%.6g", speedup.low);
        json_real(out, "speedup_high", "%.6g", speedup.high);
        json_bool(out, "same_code", have_same_code(pair, pair + 1));
        json_end_object(out);
    }
    json_end_list_of_lines(out);
}

static void add_ranking_json(Buf *out, const Benchmark *benchmark) {
    json_begin_list(out, "ranking");
    for (size_t i = 0; i < benchmark->ranking.count; i++) {
        begin_entry_json(out, NULL, benchmark->ranking.items[i]);
        add_result_json(out, benchmark->ranking.items[i]);
        json_end_object(out);
    }
    json_end_list_of_lines(out);
}

static void benchmark_print_json(const Benchmark *benchmark, Printer *printer) {
    const spvgen_device_info *device = spvgen_device_get_info(benchmark->device.handle);
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_text(&out, "device", device->name);
    json_text(&out, "driver", device->driver);
    (benchmark->old ? add_pairs_json : add_ranking_json)(&out, benchmark);
    json_begin_list(&out, "cannot_run");
    for (size_t i = 0; i < benchmark->entries.count; i++) {
        const Entry *entry = &benchmark->entries.items[i];
        if (entry->reason) {
            begin_entry_json(&out, NULL, entry);
            if (benchmark->old) {
                json_text(&out, "tree", entry->is_old ? "old" : "new");
            }
            json_text(&out, "reason", entry->reason);
            json_end_object(&out);
        }
    }
    json_end_list_of_lines(&out);
    json_end_object(&out);
    buf_add_char(&out, '\n');
    printer_add_json(printer, buf_str(&out));
    buf_free(&out);
}

// Flags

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
    Compiled compiled;
    DeviceChoice device;
    Benchmark benchmark;

    // Only when two trees are compared.
    DiffSides sides;
    Compiled old;
} Bench;

// Arguments

// A varied name is a setting too, so that it is checked and found like any other.
static void parse_varied(Benchmark *benchmark, Invocation *invocation) {
    Request *request = &benchmark->request;
    StringList words = argument_list(invocation, &flag_vary);
    for (size_t i = 0; i < words.count; i++) {
        Setting setting;
        if (!is_setting(words.items[i])) {
            usage_error(invocation, "--vary needs NAME=A,B,..., not '%s'", words.items[i]);
        } else if (setting_parse(&invocation->arena, words.items[i], &setting,
                                 &invocation->diags)) {
            VEC_PUSH(&invocation->arena, &benchmark->varied, setting);
            request_add(request, &request->values.settings, setting);
        }
    }
}

static const char *parse_expression(Bench *bench, const Flag *flag) {
    const char *text = argument_text(bench->invocation, flag);
    if (text) {
        VEC_PUSH(bench->benchmark.arena, &bench->benchmark.request.expressions, text);
    }
    return text;
}

static bool compares_trees(const Invocation *invocation) {
    return argument_given(invocation, &flag_against) || argument_given(invocation, &flag_git);
}

static bool parse_arguments(Bench *bench) {
    Invocation *invocation = bench->invocation;
    Benchmark *benchmark = &bench->benchmark;
    *benchmark = (Benchmark){
        .arena = &invocation->arena,
        .set = &bench->compiled.set,
        .sweep = argument_given(invocation, &flag_sweep),
        .compare = !argument_given(invocation, &flag_no_compare),
        .cold = argument_given(invocation, &flag_cold),
        .budget_ns = 1e6 * (double)argument_number(invocation, &flag_time, DEFAULT_BUDGET_MS),
        .repeat = (size_t)argument_number(invocation, &flag_repeat, 0),
    };
    request_from_arguments(invocation, &benchmark->request, &bench->options,
                           &bench->compiled.diags);
    if (device_from_arguments(invocation, &bench->device) && bench->device.is_simulator) {
        usage_error(invocation,
                    "the simulator's times say nothing of a GPU's: choose another device");
    }
    parse_varied(benchmark, invocation);
    benchmark->flops = parse_expression(bench, &flag_flops);
    benchmark->bytes = parse_expression(bench, &flag_bytes);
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
    for (size_t i = 0; new.count == old.count &&i < new.count; i++) {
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
        bool found =
            diff_sides_from_git(&bench->sides, &bench->options, revisions, &invocation->diags);
        for (DiffSide *side = bench->sides.items; found && side < bench->sides.items + 2; side++) {
            found = !side->revision.commit ||
                    diff_side_move_to_revision(&bench->sides, side, &bench->options);
        }
        return found;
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

static bool list_kernels(Compiled *compiled, Invocation *invocation) {
    return compiled_list_kernels(compiled, invocation) &&
           kernel_set_check_any(&compiled->set, &compiled->diags);
}

static bool list_side(Compiled *compiled, Invocation *invocation, bool is_open, const char *age) {
    if (is_open && list_kernels(compiled, invocation)) {
        return true;
    }
    diag_remark(&compiled->diags, NO_LOC, "that is in the %s tree", age);
    return false;
}

static bool compile_side(Bench *bench, DiffSide *side, Compiled *compiled) {
    const bool is_open = compiled_open(compiled, bench->invocation, &side->options);
    Workspace *workspace = compiled->workspace;
    if (diff_side_widen(&bench->sides, side, &workspace->sources, is_open)) {
        workspace_close(workspace);
        return compile_side(bench, side, compiled);
    }
    return is_open &&
           diff_side_check_reads(&bench->sides, side, &workspace->sources, &workspace->diags);
}

static bool compile_both_trees(Bench *bench) {
    Invocation *invocation = bench->invocation;
    DiffSide *sides = bench->sides.items;
    bench->benchmark.old = &bench->old.set;
    const bool has_old = compile_side(bench, &sides[BEFORE], &bench->old);
    const bool has_new = compile_side(bench, &sides[AFTER], &bench->compiled);
    return (!has_old || !has_new ||
            diff_sides_check_selection(&bench->sides, &bench->compiled.diags)) &&
           list_side(&bench->old, invocation, has_old, "old") &&
           list_side(&bench->compiled, invocation, has_new, "new");
}

// Measuring and telling

static bool measure_with_progress(Bench *bench) {
    Session session = {.invocation = bench->invocation};
    bench->benchmark.observer = session_observer(&session);
    bool measured = benchmark_measure(&bench->benchmark);
    session_end(&session);
    bench->benchmark.observer = (Observer){0};
    return measured;
}

static void write_winners(Bench *bench, const char *path) {
    const Benchmark *benchmark = &bench->benchmark;
    bool any = false;
    for (size_t i = 0; i < benchmark->ranking.count; i++) {
        any |= benchmark->ranking.items[i]->wins;
    }
    if (!any) {
        diag_error(benchmark->device.diags, FILE_LOC(path), "not written, since nothing won");
        return;
    }
    Buf text = {0};
    benchmark_print_keep_list(benchmark, &text);
    Str whole = buf_str(&text);
    save_result(&bench->compiled, &benchmark->request.values.files, &flag_winners, path, &whole, 1);
    buf_free(&text);
}

static void remark_on_workgroups(const Benchmark *benchmark) {
    bool asked = benchmark->sweep || benchmark->request.workgroups.count > 0;
    bool any_open = false;
    bool any_single = false;
    for (size_t i = 0; i < benchmark->ranking.count; i++) {
        const Launch *launch = &benchmark->ranking.items[i]->launch;
        const uint32_t *ids = launch->shader->reflection->workgroup_spec_ids;
        const uint32_t *size = launch->workgroup_size;
        bool open = (ids[0] & ids[1] & ids[2]) != SPVGEN_NO_SPEC_ID;
        any_open |= open;
        any_single |= open && size[0] == 1 && size[1] == 1 && size[2] == 1;
    }
    if (asked && !any_open) {
        diag_remark(benchmark->device.diags, NO_LOC,
                    "no workgroup size could change: that needs a local_size_x_id or its like");
    } else if (!asked && any_single) {
        diag_remark(benchmark->device.diags, NO_LOC,
                    "a workgroup of 1 is seldom meant: try --sweep or --workgroup");
    }
}

static void remark_on_noise(const Benchmark *benchmark) {
    for (size_t i = 0; i < benchmark->ranking.count; i++) {
        const Entry *entry = benchmark->ranking.items[i];
        if (entry->wins && entry->upper_quartile - entry->lower_quartile > entry->median / 4) {
            diag_remark(benchmark->device.diags, NO_LOC,
                        "a winner's spread is over 25%%, so the order may be chance: try a longer "
                        "--time, a larger problem or a quieter device");
            return;
        }
    }
}

static bool timed_a_pair(const Benchmark *benchmark) {
    bool any = false;
    for (size_t i = 0; i < benchmark->pair_count; i++) {
        any |=
            !benchmark->entries.items[2 * i].reason && !benchmark->entries.items[2 * i + 1].reason;
    }
    return any;
}

static void tell_result(Bench *bench) {
    Invocation *invocation = bench->invocation;
    Benchmark *benchmark = &bench->benchmark;
    benchmark_rank(benchmark, (size_t)argument_number(invocation, &flag_top, 1));
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    if (argument_given(invocation, &flag_json)) {
        benchmark_print_json(benchmark, &printer);
    } else {
        benchmark_print(benchmark, &printer);
    }
    printer_flush(&printer);
    if (benchmark->old ? !timed_a_pair(benchmark) : benchmark->ranking.count == 0) {
        diag_error(benchmark->device.diags, NO_LOC, "nothing%s could run on %s",
                   benchmark->old ? " that both trees have" : "",
                   spvgen_device_get_info(benchmark->device.handle)->name);
        return;
    }
    remark_on_workgroups(benchmark);
    remark_on_noise(benchmark);
    if (argument_given(invocation, &flag_winners)) {
        write_winners(bench, argument_text(invocation, &flag_winners));
    }
}

static ExitStatus compile_and_measure(Bench *bench) {
    Invocation *invocation = bench->invocation;
    Benchmark *benchmark = &bench->benchmark;
    bool ok = compares_trees(invocation)
                  ? compile_both_trees(bench)
                  : compiled_open(&bench->compiled, invocation, &bench->options) &&
                        list_kernels(&bench->compiled, invocation);
    ok = ok && benchmark_list_entries(benchmark) &&
         device_open(&benchmark->device, bench->device.request, &bench->compiled.diags) &&
         measure_with_progress(bench);
    if (ok) {
        tell_result(bench);
    }
    device_close(&benchmark->device);
    if (benchmark->old) {
        ok &= compiled_close(&bench->old, invocation, true) == EXIT_STATUS_OK;
    }
    return compiled_close(&bench->compiled, invocation, ok);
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
    .groups =
        GROUPS(&entry_flags, &tree_flags, &selection_flags, &problem_flags, &timing_flags,
               &result_flags, &checking_flags, &device_flags, &source_flags, &optimization_flags,
               &compiler_option_flags, &compiler_flags, &diagnostic_flags),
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
