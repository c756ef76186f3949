#include "cli/diff_report.h"

#include "base/json.h"
#include "cli/table.h"

#include <inttypes.h>
#include <string.h>

const char *diff_summary(Arena *arena, const Changes *changes) {
    if (!changes_exist(changes)) {
        return str_format(arena, "no differences in %zu shader%s", changes->unchanged,
                          plural(changes->unchanged));
    }
    size_t interfaces = changes->interfaces_changed;
    return str_format(arena, "%zu added, %zu removed, %zu changed%s, %zu the same",
                      changes->added.count, changes->removed.count, changes->changed.count,
                      interfaces ? str_format(arena, " (%zu in interface)", interfaces) : "",
                      changes->unchanged);
}

const char *diff_size_text(Arena *arena, const uint64_t sizes[2]) {
    return sizes[BEFORE] == sizes[AFTER]
               ? str_format(arena, "%" PRIu64, sizes[AFTER])
               : str_format(arena, "%" PRIu64 " -> %" PRIu64, sizes[BEFORE], sizes[AFTER]);
}

const char *diff_growth_text(Arena *arena, const uint64_t sizes[2]) {
    if (sizes[BEFORE] == sizes[AFTER] || sizes[BEFORE] == 0 || sizes[AFTER] == 0) {
        return "";
    }
    return str_format(arena, "%+.1f%%", ((double)sizes[AFTER] / (double)sizes[BEFORE] - 1) * 100);
}

const char *diff_total_text(Arena *arena, const Changes *changes) {
    const char *growth = diff_growth_text(arena, changes->all_code);
    return str_format(arena, "All code: %s bytes%s", diff_size_text(arena, changes->all_code),
                      growth[0] ? str_format(arena, " (%s)", growth) : "");
}

const char *diff_change_text(Arena *arena, const Change *change) {
    Buf text = {0};
    buf_add_text(&text, change_kind(change));
    size_t listed = 0;
    for (size_t i = 0; i < change->keys.count; i++) {
        if (key_is_interface(change->keys.items[i])) {
            buf_printf(&text, "%s%s", listed++ ? ", " : " (", change->keys.items[i]);
        }
    }
    buf_add_text(&text, listed ? ")" : "");
    return buf_finish(&text, arena).ptr;
}

// The list

static void add_joined(Page *page, StringList items) {
    for (size_t i = 0; i < items.count; i++) {
        page_printf(page, "%s%s", i ? ", " : "", items.items[i]);
    }
    page_printf(page, "%s", items.count ? "" : "none");
}

static void add_missing_from(Page *page, StringList items, StringList others, char sign) {
    for (size_t i = 0; i < items.count; i++) {
        size_t k = 0;
        while (k < others.count && strcmp(others.items[k], items.items[i]) != 0) {
            k++;
        }
        if (k == others.count) {
            page_styled(page, sign == '-' ? STYLE_RED : STYLE_GREEN, "      %c %s", sign,
                        items.items[i]);
            page_add(page, STR("\n"));
        }
    }
}

static bool are_records(StringList items) {
    return items.count > 0 && strchr(items.items[0], ':') != NULL;
}

static void add_detail(Page *page, const Change *change, const char *key) {
    StringList before = manifest_items(change->sides[BEFORE], key);
    StringList after = manifest_items(change->sides[AFTER], key);
    page_printf(page, "    %s:", key);
    if (are_records(before) || are_records(after)) {
        page_add(page, STR("\n"));
        add_missing_from(page, before, after, '-');
        add_missing_from(page, after, before, '+');
    } else {
        page_add(page, STR(" "));
        add_joined(page, before);
        page_add(page, STR(" -> "));
        add_joined(page, after);
        page_add(page, STR("\n"));
    }
}

static void add_names(Page *page, ChangeList list, Style style) {
    for (size_t i = 0; i < list.count; i++) {
        page_styled(page, style, "%-8s", change_kind(list.items[i]));
        page_printf(page, "%s\n", list.items[i]->name);
    }
}

void diff_report_list(Page *page, const Changes *changes) {
    add_names(page, changes->removed, STYLE_RED);
    add_names(page, changes->added, STYLE_GREEN);
    for (size_t i = 0; i < changes->changed.count; i++) {
        const Change *change = changes->changed.items[i];
        page_styled(page, STYLE_CYAN, "changed ");
        page_printf(page, "%s: %s\n", change->name, change_kind(change));
        for (size_t k = 0; k < change->keys.count; k++) {
            add_detail(page, change, change->keys.items[k]);
        }
    }
    Arena arena = {0};
    page_printf(page, "%s\n", diff_summary(&arena, changes));
    arena_free(&arena);
}

// --stat

static void add_stat_row(Table *table, const char *name, const Sizes *sizes, const char *change) {
    Arena *arena = &table->arena;
    table_row(table,
              WORDS(name, diff_size_text(arena, sizes->code), diff_growth_text(arena, sizes->code),
                    diff_size_text(arena, sizes->shared_memory), change));
}

void diff_report_stat(Page *page, const Changes *changes) {
    Arena arena = {0};
    if (changes_exist(changes)) {
        Table table = {.alignment = "lrrrl", .has_heading = true};
        table_row(&table, WORDS("template", "code bytes", "", "shared bytes", "change"));
        for (size_t i = 0; i < changes->templates.count; i++) {
            const TemplateChanges *group = changes->templates.items[i];
            size_t all = group->changes.count + group->unchanged;
            add_stat_row(
                &table, group->name, &group->sizes,
                str_format(&arena, "%zu of %zu variant%s", group->changes.count, all, plural(all)));
            for (size_t k = 0; k < group->changes.count; k++) {
                const Change *change = group->changes.items[k];
                add_stat_row(&table, str_format(&arena, "  %s", change->name), &change->sizes,
                             diff_change_text(&arena, change));
            }
        }
        table_finish(&table, page);
        page_printf(page, "%s\n", diff_total_text(&arena, changes));
    }
    page_printf(page, "%s\n", diff_summary(&arena, changes));
    arena_free(&arena);
}

// JSON

static void add_json_names(Buf *out, const char *key, ChangeList list) {
    json_begin_list(out, key);
    for (size_t i = 0; i < list.count; i++) {
        json_text(out, NULL, list.items[i]->name);
    }
    json_end_list(out);
}

static void add_json_pair(Buf *out, const char *key, const uint64_t sizes[2]) {
    json_begin_list(out, key);
    json_int(out, NULL, (int64_t)sizes[BEFORE]);
    json_int(out, NULL, (int64_t)sizes[AFTER]);
    json_end_list(out);
}

static void add_json_template(Buf *out, const TemplateChanges *group) {
    json_next_line(out);
    json_begin_object(out, NULL);
    json_text(out, "name", group->name);
    json_count(out, "unchanged", group->unchanged);
    json_begin_list(out, "variants");
    for (size_t i = 0; i < group->changes.count; i++) {
        const Change *change = group->changes.items[i];
        json_begin_object(out, NULL);
        json_text(out, "name", change->name);
        add_json_pair(out, "size", change->sizes.code);
        add_json_pair(out, "shared_memory_size", change->sizes.shared_memory);
        json_end_object(out);
    }
    json_end_list(out);
    json_end_object(out);
}

void diff_report_json(Page *page, const Changes *changes) {
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_count(&out, "unchanged", changes->unchanged);
    add_json_names(&out, "added", changes->added);
    add_json_names(&out, "removed", changes->removed);
    json_begin_list(&out, "changed");
    for (size_t i = 0; i < changes->changed.count; i++) {
        const Change *change = changes->changed.items[i];
        json_next_line(&out);
        json_begin_object(&out, NULL);
        json_text(&out, "name", change->name);
        json_bool(&out, "code", change->of_code);
        json_bool(&out, "interface", change->of_interface);
        json_texts(&out, "fields", change->keys);
        json_end_object(&out);
    }
    json_end_list_of_lines(&out);
    json_begin_list(&out, "templates");
    for (size_t i = 0; i < changes->templates.count; i++) {
        add_json_template(&out, changes->templates.items[i]);
    }
    json_end_list_of_lines(&out);
    json_end_object(&out);
    buf_add_char(&out, '\n');
    page_add_json(page, buf_str(&out));
    buf_free(&out);
}

// Lines

void diff_report_unified(Page *page, Str diff) {
    for (Str line; str_next_line(&diff, &line);) {
        Style style = str_starts_with(line, "--- ") || str_starts_with(line, "+++ ") ? STYLE_BOLD
                      : str_starts_with(line, "@")                                   ? STYLE_CYAN
                      : str_starts_with(line, "-")                                   ? STYLE_RED
                      : str_starts_with(line, "+")                                   ? STYLE_GREEN
                                                                                     : STYLE_PLAIN;
        page_styled(page, style, "%.*s", STR_ARG(line));
        page_add(page, STR("\n"));
    }
}
