#include "cli/diff_report.h"

#include "base/json.h"
#include "cli/printer.h"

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

static void add_joined(Printer *printer, StringList items) {
    for (size_t i = 0; i < items.count; i++) {
        printer_printf(printer, "%s%s", i ? ", " : "", items.items[i]);
    }
    printer_printf(printer, "%s", items.count ? "" : "none");
}

static void add_missing_from(Printer *printer, StringList items, StringList others, char sign) {
    for (size_t i = 0; i < items.count; i++) {
        size_t k = 0;
        while (k < others.count && strcmp(others.items[k], items.items[i]) != 0) {
            k++;
        }
        if (k == others.count) {
            printer_styled(printer, sign == '-' ? STYLE_RED : STYLE_GREEN, "      %c %s", sign,
                           items.items[i]);
            printer_add(printer, STR("\n"));
        }
    }
}

static bool are_records(StringList items) {
    return items.count > 0 && strchr(items.items[0], ':') != NULL;
}

static void add_detail(Printer *printer, const Change *change, const char *key) {
    StringList before = manifest_items(change->sides[BEFORE], key);
    StringList after = manifest_items(change->sides[AFTER], key);
    printer_printf(printer, "    %s:", key);
    if (are_records(before) || are_records(after)) {
        printer_add(printer, STR("\n"));
        add_missing_from(printer, before, after, '-');
        add_missing_from(printer, after, before, '+');
    } else {
        printer_add(printer, STR(" "));
        add_joined(printer, before);
        printer_add(printer, STR(" -> "));
        add_joined(printer, after);
        printer_add(printer, STR("\n"));
    }
}

static void add_names(Printer *printer, ChangeList list, Style style) {
    for (size_t i = 0; i < list.count; i++) {
        printer_styled(printer, style, "%-8s", change_kind(list.items[i]));
        printer_printf(printer, "%s\n", list.items[i]->name);
    }
}

void diff_report_list(Printer *printer, const Changes *changes) {
    add_names(printer, changes->removed, STYLE_RED);
    add_names(printer, changes->added, STYLE_GREEN);
    for (size_t i = 0; i < changes->changed.count; i++) {
        const Change *change = changes->changed.items[i];
        printer_styled(printer, STYLE_CYAN, "changed ");
        printer_printf(printer, "%s: %s\n", change->name, change_kind(change));
        for (size_t k = 0; k < change->keys.count; k++) {
            add_detail(printer, change, change->keys.items[k]);
        }
    }
    Arena arena = {0};
    printer_printf(printer, "%s\n", diff_summary(&arena, changes));
    arena_free(&arena);
}

// --stat

static void add_stat_row(Table *table, const char *name, const Sizes *sizes, const char *change) {
    Arena *arena = &table->arena;
    table_row(table,
              WORDS(name, diff_size_text(arena, sizes->code), diff_growth_text(arena, sizes->code),
                    diff_size_text(arena, sizes->shared_memory), change));
}

void diff_report_stat(Printer *printer, const Changes *changes) {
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
        table_finish(&table, printer);
        printer_printf(printer, "%s\n", diff_total_text(&arena, changes));
    }
    printer_printf(printer, "%s\n", diff_summary(&arena, changes));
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

void diff_report_json(Printer *printer, const Changes *changes, const ProfileDiffs *profiles) {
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
    profile_diffs_add_json(&out, profiles);
    json_end_object(&out);
    buf_add_char(&out, '\n');
    printer_add_json(printer, buf_str(&out));
    buf_free(&out);
}

// Lines

void diff_report_unified(Printer *printer, Str diff) {
    for (Str line; str_next_line(&diff, &line);) {
        Style style = str_starts_with(line, "--- ") || str_starts_with(line, "+++ ") ? STYLE_BOLD
                      : str_starts_with(line, "@")                                   ? STYLE_CYAN
                      : str_starts_with(line, "-")                                   ? STYLE_RED
                      : str_starts_with(line, "+")                                   ? STYLE_GREEN
                                                                                     : STYLE_PLAIN;
        printer_styled(printer, style, "%.*s", STR_ARG(line));
        printer_add(printer, STR("\n"));
    }
}

// What `diff` found, as a comment on a pull request.

// GitHub takes 65,536 characters in a comment. What is cut is counted in the text.
enum { ROOM_FOR_TEMPLATES = 30000, ROOM_FOR_ALL = 60000 };

// Names come from users' files. As character references, no mark in them means anything.
void diff_add_escaped(Buf *out, const char *text) {
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        bool inner_underscore = c == '_' && out->len > 0 && str_is_identifier((Str){text + 1, 1}) &&
                                text[1] != '_' && strchr(" >_;", out->data[out->len - 1]) == NULL;
        if (c < ' ' || (strchr("\\`*_[]<>|&~$@#:", c) && !inner_underscore)) {
            buf_printf(out, "&#%d;", c);
        } else {
            buf_add_char(out, *text);
        }
    }
}

static void add_row(Buf *out, const char *name, const char *second, const Sizes *sizes) {
    Arena arena = {0};
    buf_add_text(out, "| ");
    diff_add_escaped(out, name);
    buf_add_text(out, " | ");
    diff_add_escaped(out, second);
    buf_printf(out, " | %s | %s | %s |\n", diff_size_text(&arena, sizes->code),
               diff_growth_text(&arena, sizes->code), diff_size_text(&arena, sizes->shared_memory));
    arena_free(&arena);
}

static void add_heading(Buf *out, const char *first, const char *second) {
    buf_printf(out, "| %s | %s | Code (bytes) | Growth | Shared memory (bytes) |\n", first, second);
    buf_add_text(out, "|---|---|--:|--:|--:|\n");
}

static void add_variants(Arena *arena, Buf *out, const TemplateChanges *group) {
    buf_add_text(out, "\n<details><summary>");
    diff_add_escaped(out, group->name);
    buf_add_text(out, "</summary>\n\n");
    add_heading(out, "Variant", "Change");
    for (size_t i = 0; i < group->changes.count; i++) {
        const Change *change = group->changes.items[i];
        add_row(out, change->name, diff_change_text(arena, change), &change->sizes);
    }
    buf_add_text(out, "\n</details>\n");
}

static void add_tables(Arena *arena, Buf *out, const Changes *changes) {
    buf_printf(out, "\n%s\n\n", diff_total_text(arena, changes));
    add_heading(out, "Template", "Variants changed");
    size_t count = changes->templates.count;
    size_t listed = 0;
    for (; listed < count && out->len < ROOM_FOR_TEMPLATES; listed++) {
        const TemplateChanges *group = changes->templates.items[listed];
        add_row(out, group->name,
                str_format(arena, "%zu of %zu", group->changes.count,
                           group->changes.count + group->unchanged),
                &group->sizes);
    }
    if (listed < count) {
        buf_printf(out, "\nAnd %zu more template%s.\n", count - listed, plural(count - listed));
    }
    size_t left_out = 0;
    for (size_t i = 0; i < count; i++) {
        size_t start = out->len;
        add_variants(arena, out, changes->templates.items[i]);
        if (out->len > ROOM_FOR_ALL) {
            out->len = start;
            left_out++;
        }
    }
    if (left_out > 0) {
        buf_printf(out,
                   "\nThe variants of %zu template%s do not fit here; `spvgen diff --stat` lists "
                   "them all.\n",
                   left_out, plural(left_out));
    }
}

void diff_report_markdown(Printer *printer, const Changes *changes, const ProfileDiffs *profiles) {
    Arena arena = {0};
    Buf out = {0};
    buf_printf(&out, "**Shaders:** %s\n", diff_summary(&arena, changes));
    profile_diffs_add_markdown(&out, profiles);
    if (changes_exist(changes)) {
        add_tables(&arena, &out, changes);
    }
    printer_add(printer, buf_finish(&out, &arena));
    arena_free(&arena);
}

void diff_report_unified_markdown(Printer *printer, Str diff) {
    if (diff.len == 0) {
        printer_add(printer, STR("No differences.\n"));
        return;
    }
    Buf fence = {0};
    buf_add_text(&fence, "```");
    while (str_find(diff, buf_str(&fence)) != STR_NOT_FOUND) {
        buf_add(&fence, STR("```"));
    }
    printer_printf(printer, "%.*sdiff\n", STR_ARG(buf_str(&fence)));
    printer_add(printer, diff);
    printer_printf(printer, "%.*s\n", STR_ARG(buf_str(&fence)));
    buf_free(&fence);
}
