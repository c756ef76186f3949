// What `diff` found, as a comment on a pull request.
#include "cli/diff_report.h"

#include <string.h>

// GitHub takes 65,536 characters in a comment. What is cut is counted in the text.
enum { ROOM_FOR_TEMPLATES = 30000, ROOM_FOR_ALL = 60000 };

// Names come from users' files. As character references, no mark in them means anything.
static void add_escaped(Buf *out, const char *text) {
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
    add_escaped(out, name);
    buf_add_text(out, " | ");
    add_escaped(out, second);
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
    add_escaped(out, group->name);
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

void diff_report_markdown(Page *page, const Changes *changes) {
    Arena arena = {0};
    Buf out = {0};
    buf_printf(&out, "**Shaders:** %s\n", diff_summary(&arena, changes));
    if (changes_exist(changes)) {
        add_tables(&arena, &out, changes);
    }
    page_add(page, buf_finish(&out, &arena));
    arena_free(&arena);
}

void diff_report_unified_markdown(Page *page, Str diff) {
    if (diff.len == 0) {
        page_add(page, STR("No differences.\n"));
        return;
    }
    Buf fence = {0};
    buf_add_text(&fence, "```");
    while (str_find(diff, buf_str(&fence)) != STR_NOT_FOUND) {
        buf_add(&fence, STR("```"));
    }
    page_printf(page, "%.*sdiff\n", STR_ARG(buf_str(&fence)));
    page_add(page, diff);
    page_printf(page, "%.*s\n", STR_ARG(buf_str(&fence)));
    buf_free(&fence);
}
