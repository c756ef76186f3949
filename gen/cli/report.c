#include "cli/report.h"

#include "base/json.h"
#include "cli/arguments.h"
#include "cli/flags.h"

#include <string.h>

enum {
    TAB_WIDTH = 4,
    MAX_SHOWN_BYTES = 200, // of a longer line, the part around the caret is shown
};

typedef VEC(Str) Lines;

static const Lines *lines_of(QuotedFiles *files, const char *path) {
    Lines *lines = map_get(&files->by_path, str_from(path));
    if (lines) {
        return lines;
    }
    lines = ARENA_NEW(&files->arena, Lines);
    map_put(&files->arena, &files->by_path, str_from(str_copy(&files->arena, str_from(path))),
            lines);
    const StoredFile *file = files->sources ? source_store_find(files->sources, path) : NULL;
    SourceStore others; // for a file that is no source, such as a manifest
    source_store_open(&others);
    Str text = (file ? file : source_store_read(&others, path))->text;
    text.ptr = str_copy(&files->arena, text);
    source_store_close(&others);
    for (Str line; str_next_line(&text, &line);) {
        VEC_PUSH(&files->arena, lines, line);
    }
    return lines;
}

bool quoted_line(QuotedFiles *files, Loc loc, Str *line) {
    if (!loc.path || loc.line == 0) {
        return false;
    }
    const Lines *lines = lines_of(files, loc.path);
    if (loc.line > lines->count) {
        return false;
    }
    *line = lines->items[loc.line - 1];
    return true;
}

static size_t character_start(Str text, size_t offset) {
    while (offset > 0 && offset < text.len && ((unsigned char)text.ptr[offset] & 0xC0) == 0x80) {
        offset--;
    }
    return offset;
}

// Returns the columns taken, having started at `used`.
static size_t add_visible(Printer *printer, Str text, size_t used) {
    while (text.len) {
        if (text.ptr[0] == '\t') {
            size_t stop = (used / TAB_WIDTH + 1) * TAB_WIDTH;
            printer_pad(printer, used, stop);
            used = stop;
            text = str_skip(text, 1);
        } else {
            used += take_visible_character(&text, &printer->text);
        }
    }
    return used;
}

void excerpt_add(Printer *printer, const char *label, Str line, uint32_t column) {
    size_t caret = column ? column - 1 : 0;
    caret = character_start(line, caret < line.len ? caret : line.len);
    size_t from = 0;
    size_t to = line.len;
    if (line.len > MAX_SHOWN_BYTES) {
        from = character_start(line, caret > MAX_SHOWN_BYTES / 2 ? caret - MAX_SHOWN_BYTES / 2 : 0);
        to = from + MAX_SHOWN_BYTES < to ? character_start(line, from + MAX_SHOWN_BYTES) : to;
        to = to < caret ? caret : to;
    }
    printer_styled(printer, STYLE_DIM, "%9s | ", label);
    size_t used = add_visible(printer, from ? STR("...") : STR(""), 0);
    size_t before_caret = add_visible(printer, str_slice(line, from, caret), used);
    add_visible(printer, str_slice(line, caret, to), before_caret);
    printer_printf(printer, "%s\n", to < line.len ? "..." : "");
    if (column) {
        printer_styled(printer, STYLE_DIM, "%9s | ", "");
        printer_pad(printer, 0, before_caret);
        printer_styled(printer, STYLE_CARET, "^");
        printer_add(printer, STR("\n"));
    }
}

// Printing diagnostics, in the form that --diagnostics asks for.

enum {
    DEFAULT_MAX_ERRORS = 20,
    MAX_DISTINGUISHING_VALUES = 8,
    MAX_OTHER_VALUES = 3,
    MAX_SHOWN_VALUE_BYTES = 60,
    MAX_SHOWN_NOTES = 12, // an include chain can be a hundred deep
};

static const char *const severity_names[] = {
    [SEVERITY_ERROR] = "error", [SEVERITY_WARNING] = "warning", [SEVERITY_NOTE] = "note"};
static const Style severity_styles[] = {[SEVERITY_ERROR] = STYLE_ERROR,
                                        [SEVERITY_WARNING] = STYLE_WARNING,
                                        [SEVERITY_NOTE] = STYLE_NOTE};

// Text, for people and for the editors that read GCC's or MSVC's form

typedef struct Reporter {
    Printer *printer;
    ReportForm form;
    QuotedFiles files;
} Reporter;

// A name or a value, with even its line ends spelt out.
static const char *on_one_line(Arena *arena, Str text) {
    Buf visible = {0};
    while (text.len) {
        take_visible_character(&text, &visible);
    }
    return buf_finish(&visible, arena).ptr;
}

static void add_location(Reporter *reporter, Loc loc) {
    Printer *printer = reporter->printer;
    const char *path =
        loc.path ? on_one_line(&reporter->files.arena, str_from(loc.path)) : "spvgen";
    unsigned line = loc.path ? loc.line : 0;
    unsigned column = loc.column;
    bool msvc = reporter->form == REPORT_MSVC;
    if (line && column) {
        printer_styled(printer, STYLE_BOLD, msvc ? "%s(%u,%u): " : "%s:%u:%u: ", path, line,
                       column);
    } else if (line) {
        printer_styled(printer, STYLE_BOLD, msvc ? "%s(%u): " : "%s:%u: ", path, line);
    } else {
        printer_styled(printer, STYLE_BOLD, "%s: ", path);
    }
}

// Later lines are indented, so that none can pass for a diagnostic of its own.
static void add_message(Printer *printer, Style style, const char *message) {
    Str rest = str_from(message);
    const char *separator = "";
    for (Str line; str_next_line(&rest, &line); separator = "\n    ") {
        printer_printf(printer, "%s", separator);
        printer_styled(printer, style, "%.*s", STR_ARG(line));
    }
}

static void add_excerpt(Reporter *reporter, Loc loc, const char *expanded_line) {
    Str line = {0};
    if (quoted_line(&reporter->files, loc, &line)) {
        const char *number = str_format(&reporter->files.arena, "%u", (unsigned)loc.line);
        excerpt_add(reporter->printer, number, line, loc.column);
    }
    if (expanded_line && !str_equal(str_trim(line), str_trim(str_from(expanded_line)))) {
        excerpt_add(reporter->printer, "expanded", str_from(expanded_line), 0);
    }
}

static void add_note(Reporter *reporter, Loc loc, const char *message) {
    if (loc.path) {
        add_location(reporter, loc);
    } else {
        printer_add(reporter->printer, STR("  "));
    }
    printer_styled(reporter->printer, STYLE_NOTE, "note: ");
    add_message(reporter->printer, STYLE_PLAIN, message);
    printer_add(reporter->printer, STR("\n"));
    add_excerpt(reporter, loc, NULL);
}

// The start and the end of a long list say the most.
static void add_notes(Reporter *reporter, const Diag *diag) {
    size_t count = diag->notes.count;
    for (size_t i = 0; i < count; i++) {
        if (count > MAX_SHOWN_NOTES + 1 && i == MAX_SHOWN_NOTES / 2) {
            size_t skipped = count - MAX_SHOWN_NOTES;
            add_note(reporter, NO_LOC,
                     str_format(&reporter->files.arena, "%zu more notes are not shown", skipped));
            i += skipped;
        }
        add_note(reporter, diag->notes.items[i].loc, diag->notes.items[i].message);
    }
}

static void add_shared_values(Arena *arena, Buf *out, const Finding *finding) {
    size_t count =
        finding->distinguishing_count ? finding->distinguishing_count : finding->common.count;
    size_t limit = finding->distinguishing_count ? MAX_DISTINGUISHING_VALUES : MAX_OTHER_VALUES;
    for (size_t i = 0; i < count && i < limit; i++) {
        const Parameter *parameter = finding->common.items[i];
        Buf value = {0};
        datum_print(&value, &parameter->value);
        bool fits = value.len <= MAX_SHOWN_VALUE_BYTES;
        buf_printf(out, "%s%s=%s", i ? ", " : "; all have ", on_one_line(arena, parameter->name),
                   fits ? on_one_line(arena, buf_str(&value)) : "...");
        buf_free(&value);
    }
    buf_add_text(out, count > limit ? ", ..." : "");
}

static const char *variants_text(Reporter *reporter, const Finding *finding) {
    Arena *arena = &reporter->files.arena;
    size_t count = finding->variants.count;
    const char *first = on_one_line(arena, str_from(finding->variants.items[0]));
    Buf text = {0};
    if (count == 1) {
        buf_printf(&text, "in variant '%s'", first);
    } else if (finding->sibling_count == 2) {
        buf_printf(&text, "in both variants, first '%s'", first);
    } else if (finding->sibling_count == count) {
        buf_printf(&text, "in all %zu variants, first '%s'", count, first);
    } else if (finding->sibling_count) {
        buf_printf(&text, "in %zu of %zu variants, first '%s'", count, finding->sibling_count,
                   first);
    } else {
        buf_printf(&text, "in %zu variants, first '%s'", count, first);
    }
    add_shared_values(arena, &text, finding);
    return buf_finish(&text, arena).ptr;
}

static void add_finding(Reporter *reporter, const Finding *finding) {
    Printer *printer = reporter->printer;
    const Diag *diag = finding->diag;
    add_location(reporter, diag->loc);
    printer_styled(printer, severity_styles[finding->severity],
                   "%s: ", severity_names[finding->severity]);
    add_message(printer, finding->severity == SEVERITY_NOTE ? STYLE_PLAIN : STYLE_BOLD,
                diag->message);
    if (diag->warning_name) {
        printer_printf(printer, " [-W%s%s]", finding->severity == SEVERITY_ERROR ? "error=" : "",
                       diag->warning_name);
    }
    printer_add(printer, STR("\n"));
    add_excerpt(reporter, diag->loc, diag->expanded_line);
    add_notes(reporter, diag);
    if (finding->variants.count) {
        add_note(reporter, NO_LOC, variants_text(reporter, finding));
    }
}

// An error that was printed early may since have been met in more variants.
static void add_later_variants(Reporter *reporter, const Finding *finding) {
    add_location(reporter, finding->diag->loc);
    printer_styled(reporter->printer, STYLE_NOTE, "note: ");
    printer_printf(reporter->printer, "the error above is %s\n", variants_text(reporter, finding));
}

static void add_text_report(Printer *printer, const Invocation *invocation,
                            const Findings *findings, SourceStore *sources, Printed *printed) {
    Reporter reporter = {
        .printer = printer, .form = report_form(invocation), .files.sources = sources};
    size_t limit = (size_t)argument_number(invocation, &flag_max_errors, DEFAULT_MAX_ERRORS);
    for (size_t i = 0; i < findings->list.count; i++) {
        const Finding *finding = findings->list.items[i];
        bool is_error = finding->severity == SEVERITY_ERROR;
        const size_t *count = map_get(&printed->variant_counts, finding->key);
        if (count && !printed->has_more_to_come && *count < finding->variants.count) {
            add_later_variants(&reporter, finding);
        }
        if (count || (is_error ? limit && printed->errors >= limit : printed->has_more_to_come)) {
            continue;
        }
        add_finding(&reporter, finding);
        printed->errors += is_error;
        map_put(&printed->arena, &printed->variant_counts,
                (Str){str_copy(&printed->arena, finding->key), finding->key.len},
                arena_copy(&printed->arena, &finding->variants.count, sizeof(size_t)));
    }
    size_t errors = findings->errors;
    if (limit && errors > limit && !printed->has_more_to_come) {
        add_location(&reporter, NO_LOC);
        printer_styled(printer, STYLE_NOTE, "note: ");
        printer_printf(printer, "%zu more error%s not shown; --max-errors 0 shows all\n",
                       errors - limit, plural(errors - limit));
    }
    arena_free(&reporter.files.arena);
}

// JSON

static void add_json_position(Buf *out, const char *key, uint32_t position) {
    if (position) {
        json_int(out, key, position);
    } else {
        json_null(out, key);
    }
}

static void add_json_message(Buf *out, Loc loc, const char *message) {
    json_text(out, "path", loc.path);
    add_json_position(out, "line", loc.line);
    add_json_position(out, "column", loc.column);
    json_text(out, "message", message);
}

static void add_json_values(Buf *out, const char *key, const Finding *finding, size_t count) {
    json_begin_object(out, key);
    for (size_t i = 0; i < count; i++) {
        json_key(out, finding->common.items[i]->name);
        datum_print_json(out, &finding->common.items[i]->value);
    }
    json_end_object(out);
}

void finding_print_json(Buf *out, const Finding *finding) {
    const Diag *diag = finding->diag;
    json_begin_object(out, NULL);
    json_int(out, "format", 1);
    json_text(out, "severity", severity_names[finding->severity]);
    add_json_message(out, diag->loc, diag->message);
    json_text(out, "warning", diag->warning_name);
    json_text(out, "expanded_line", diag->expanded_line);
    json_begin_list(out, "notes");
    for (size_t i = 0; i < diag->notes.count; i++) {
        json_begin_object(out, NULL);
        add_json_message(out, diag->notes.items[i].loc, diag->notes.items[i].message);
        json_end_object(out);
    }
    json_end_list(out);
    json_texts(out, "variants", finding->variants);
    add_json_values(out, "common_parameters", finding, finding->common.count);
    add_json_values(out, "telling_parameters", finding, finding->distinguishing_count);
    json_end_object(out);
}

ReportForm report_form(const Invocation *invocation) {
    return (ReportForm)argument_number(invocation, &flag_diagnostics, REPORT_GCC);
}

void report_add(Printer *printer, const Invocation *invocation, const Findings *findings,
                SourceStore *sources, Printed *printed) {
    if (report_form(invocation) != REPORT_JSON) {
        Printed none = {0};
        add_text_report(printer, invocation, findings, sources, printed ? printed : &none);
        arena_free(&none.arena);
        return;
    }
    Buf lines = {0};
    for (size_t i = 0; i < findings->list.count; i++) {
        finding_print_json(&lines, findings->list.items[i]);
        buf_add_char(&lines, '\n');
    }
    printer_add_json(printer, buf_str(&lines));
    buf_free(&lines);
}

bool report_diags(const Invocation *invocation, const Diags *diags, Workspace *workspace) {
    Findings findings = findings_collect(&invocation->warnings, diags, workspace);
    Printer printer = printer_open(invocation, STANDARD_ERROR);
    report_add(&printer, invocation, &findings, workspace ? &workspace->sources : NULL, NULL);
    printer_flush(&printer);
    bool clean = findings.errors == 0;
    findings_free(&findings);
    return clean;
}
