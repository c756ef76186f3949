#include "runner/contest.h"

#include "base/json.h"
#include "cli/table.h"
#include "runner/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BAR_WIDTH = 20 };

// Ranking

// Equal times keep the order of the entries.
static int by_median(const void *left, const void *right) {
    const Entry *a = *(const Entry *const *)left;
    const Entry *b = *(const Entry *const *)right;
    if (a->median != b->median) {
        return a->median < b->median ? -1 : 1;
    }
    return (a > b) - (a < b);
}

// A half kernel cannot stand in for a float one, however fast it is.
static bool have_same_types(const Launch *a, const Launch *b) {
    bool same = a->slot_count == b->slot_count;
    for (size_t i = 0; same && i < a->slot_count; i++) {
        const spvgen_binding *left = a->slots[i].binding;
        const spvgen_binding *right = b->slots[i].binding;
        same = left->type == right->type && left->scalar == right->scalar &&
               left->image_dimension == right->image_dimension &&
               left->image_format == right->image_format;
    }
    return same;
}

static bool wins(const Contest *contest, size_t place, size_t top) {
    const Entry *entry = contest->ranking.items[place];
    size_t ahead = 0;
    for (size_t i = 0; i < place; i++) {
        const Entry *faster = contest->ranking.items[i];
        if (faster->wins && faster->launch.shader == entry->launch.shader) {
            return false;
        }
        ahead += faster->wins && have_same_types(&faster->launch, &entry->launch);
    }
    return !entry->disagrees && ahead < top;
}

void contest_rank(Contest *contest, size_t top) {
    for (size_t i = 0; i < contest->entries.count; i++) {
        Entry *entry = &contest->entries.items[i];
        size_t count = entry->samples.count;
        if (count > 0) {
            sort_reals(entry->samples.items, count);
            entry->median = quantile(entry->samples.items, count, 0.5);
            entry->lower_quartile = quantile(entry->samples.items, count, 0.25);
            entry->upper_quartile = quantile(entry->samples.items, count, 0.75);
            VEC_PUSH(&contest->invocation->arena, &contest->ranking, entry);
        }
    }
    if (contest->ranking.count > 1) {
        qsort(contest->ranking.items, contest->ranking.count, sizeof(Entry *), by_median);
    }
    for (size_t place = 0; place < contest->ranking.count; place++) {
        contest->ranking.items[place]->wins = wins(contest, place, top);
    }
}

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

static void add_method(const Contest *contest, Page *page) {
    Arena *arena = &contest->invocation->arena;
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
        add_table(contest, page);
        add_method(contest, page);
    }
    for (size_t i = 0; i < contest->entries.count; i++) {
        const Entry *entry = &contest->entries.items[i];
        if (entry->reason) {
            page_styled(page, STYLE_WARNING, "cannot run");
            page_printf(page, " %s: %s\n", entry_subject(&contest->invocation->arena, entry),
                        entry->reason);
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

static void begin_entry_json(Buf *out, const Entry *entry) {
    json_next_line(out);
    json_begin_object(out, NULL);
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

void contest_print_json(const Contest *contest, Page *page) {
    const spvgen_device_info *device = spvgen_device_get_info(contest->runner.device);
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_text(&out, "device", device->name);
    json_text(&out, "driver", device->driver);
    json_begin_list(&out, "ranking");
    for (size_t i = 0; i < contest->ranking.count; i++) {
        begin_entry_json(&out, contest->ranking.items[i]);
        add_result_json(&out, contest->ranking.items[i]);
        json_end_object(&out);
    }
    json_end_list_of_lines(&out);
    json_begin_list(&out, "cannot_run");
    for (size_t i = 0; i < contest->entries.count; i++) {
        const Entry *entry = &contest->entries.items[i];
        if (entry->reason) {
            begin_entry_json(&out, entry);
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
