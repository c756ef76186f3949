#include "cli/device/ranking.h"

#include "base/json.h"
#include "cli/table.h"

#include <math.h>

enum { BAR_WIDTH = 20 };

// Text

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
    for (long i = 0; i == 0 || i < lround(share * BAR_WIDTH); i++) {
        buf_add_text(&text, blocks ? "\xE2\x96\x87" : "#");
    }
    return buf_finish(&text, arena).ptr;
}

static void add_row(Table *table, const Contest *contest, const Entry *entry, bool blocks) {
    Arena *arena = &table->arena;
    double relative = divisor(entry) / divisor(contest->ranking.items[0]);
    table_cell(table, "%s", entry_label(arena, entry));
    table_cell(table, "%s", launch_workgroup_text(arena, &entry->launch));
    table_cell(table, "%s", time_text(arena, entry->median));
    table_cell(table, "%.1f%%",
               100 * (entry->upper_quartile - entry->lower_quartile) / divisor(entry));
    if (contest->flops) {
        table_cell(table, "%s", three_digits(arena, entry->flops / divisor(entry)));
    }
    if (contest->bytes) {
        table_cell(table, "%s", three_digits(arena, entry->bytes / divisor(entry)));
    }
    table_cell(table, "%sx", three_digits(arena, relative));
    table_cell(table, "%s", bar(arena, 1 / relative, blocks));
    table_cell(table, "%s", entry->disagrees ? "DISAGREES" : entry->wins ? "winner" : "");
}

static void add_table(const Contest *contest, Page *page) {
    const char *const headings[] = {"variant",
                                    "workgroup",
                                    "median",
                                    "spread",
                                    contest->flops ? "GFLOP/s" : NULL,
                                    contest->bytes ? "GB/s" : NULL,
                                    "time",
                                    "speed",
                                    ""};
    Table table = {.has_heading = true};
    table.alignment = str_format(&table.arena, "lrrr%s%srll", contest->flops ? "r" : "",
                                 contest->bytes ? "r" : "");
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        if (headings[i]) {
            table_cell(&table, "%s", headings[i]);
        }
    }
    bool blocks = stream_is_capable_terminal(page->stream);
    for (size_t i = 0; i < contest->ranking.count; i++) {
        add_row(&table, contest, contest->ranking.items[i], blocks);
    }
    table_finish(&table, page);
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

static void add_pair_table(const Contest *contest, Page *page) {
    Table table = {.alignment = "lrrrrrl", .has_heading = true};
    table_row(&table, WORDS("variant", "workgroup", "old", "new", "speed-up", "95% interval", ""));
    for (size_t i = 0; i < contest->pair_count; i++) {
        const Entry *old = &contest->entries.items[2 * i];
        if (was_timed(old, old + 1)) {
            add_pair_row(&table, old, old + 1);
        }
    }
    table_finish(&table, page);
}

static void add_method(const Contest *contest, Page *page) {
    Arena *arena = contest->arena;
    size_t fewest = SIZE_MAX;
    size_t most = 0;
    for (size_t i = 0; i < contest->ranking.count; i++) {
        size_t count = contest->ranking.items[i]->samples.count;
        fewest = count < fewest ? count : fewest;
        most = count > most ? count : most;
    }
    page_styled(page, STYLE_DIM, "%s%zu sample%s each on %s",
                fewest < most ? str_format(arena, "%zu to ", fewest) : "", most, plural(most),
                spvgen_device_get_info(contest->runner.device)->name);
    page_add(page, STR("\n"));
}

void contest_print(const Contest *contest, Page *page) {
    if (contest->ranking.count > 0) {
        (contest->old ? add_pair_table : add_table)(contest, page);
        add_method(contest, page);
    }
    for (size_t i = 0; i < contest->entries.count; i++) {
        const Entry *entry = &contest->entries.items[i];
        if (entry->reason) {
            page_styled(page, STYLE_WARNING, contest->old ? "cannot compare" : "cannot run");
            page_printf(page, " %s: %s\n", entry_subject(contest->arena, entry), entry->reason);
        }
    }
}

void contest_print_keep_list(const Contest *contest, Buf *out) {
    Arena arena = {0};
    buf_printf(out, "# spvgen keep-list 1\n# The fastest on %s\n",
               spvgen_device_get_info(contest->runner.device)->name);
    for (size_t i = 0; i < contest->ranking.count; i++) {
        const Entry *entry = contest->ranking.items[i];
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

static void add_pairs_json(Buf *out, const Contest *contest) {
    json_begin_list(out, "pairs");
    for (size_t i = 0; i < contest->pair_count; i++) {
        const Entry *pair = &contest->entries.items[2 * i];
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

static void add_ranking_json(Buf *out, const Contest *contest) {
    json_begin_list(out, "ranking");
    for (size_t i = 0; i < contest->ranking.count; i++) {
        begin_entry_json(out, NULL, contest->ranking.items[i]);
        add_result_json(out, contest->ranking.items[i]);
        json_end_object(out);
    }
    json_end_list_of_lines(out);
}

void contest_print_json(const Contest *contest, Page *page) {
    const spvgen_device_info *device = spvgen_device_get_info(contest->runner.device);
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_text(&out, "device", device->name);
    json_text(&out, "driver", device->driver);
    (contest->old ? add_pairs_json : add_ranking_json)(&out, contest);
    json_begin_list(&out, "cannot_run");
    for (size_t i = 0; i < contest->entries.count; i++) {
        const Entry *entry = &contest->entries.items[i];
        if (entry->reason) {
            begin_entry_json(&out, NULL, entry);
            if (contest->old) {
                json_text(&out, "tree", entry->is_old ? "old" : "new");
            }
            json_text(&out, "reason", entry->reason);
            json_end_object(&out);
        }
    }
    json_end_list_of_lines(&out);
    json_end_object(&out);
    buf_add_char(&out, '\n');
    page_add_json(page, buf_str(&out));
    buf_free(&out);
}
