#include "cli/device/test_report.h"

#include "cli/arguments.h"
#include "cli/device/show.h"
#include "cli/flags.h"

enum { USUAL_SHOWN_FAILURES = 20, SHOWN_VARIANTS = 6, SHOWN_FILES = 6 };

static size_t ended_count(const TestReport *report) {
    return report->counts[TEST_PASSED] + report->counts[TEST_FAILED] + report->counts[TEST_SKIPPED];
}

void test_report_start(TestReport *report, bool simulates, const char *device) {
    report->devices = str_format(&report->arena, "%s%s%s", simulates ? "the " SIMULATOR_NAME : "",
                                 simulates && device ? " and " : "", device ? device : "");
    report->progress.invocation = report->invocation;
}

// JUnit XML

static void add_xml(Buf *out, const char *text) {
    for (Str rest = str_from(text); rest.len > 0;) {
        Buf character = {0};
        if (rest.ptr[0] == '\n') {
            buf_add_char(&character, '\n');
            rest = str_skip(rest, 1);
        } else {
            take_visible_character(&rest, &character);
        }
        for (size_t i = 0; i < character.len; i++) {
            if (strchr("<>&\"", character.data[i])) {
                buf_printf(out, "&#%d;", character.data[i]);
            } else {
                buf_add_char(out, character.data[i]);
            }
        }
        buf_free(&character);
    }
}

static void add_diag_line(Buf *out, Loc loc, const char *message) {
    if (loc.path) {
        add_xml(out, loc.path);
        buf_printf(out, ":%u: ", (unsigned)loc.line);
    }
    add_xml(out, message);
    buf_add_char(out, '\n');
}

static void add_junit_case(Buf *out, const TestRun *run, const char *label, const Diag *cause,
                           const char *reasons, uint64_t ns) {
    const char *name = run->test->definition->name;
    buf_add_text(out, "    <testcase classname=\"");
    add_xml(out, name);
    buf_add_text(out, "\" name=\"");
    add_xml(out, label + strlen(name) + 1);
    buf_printf(out, "\" time=\"%.3f\">", (double)ns / 1e9);
    if (cause || run->verdict == TEST_SKIPPED) {
        buf_printf(out, "<%s message=\"", cause ? "failure" : "skipped");
        add_xml(out, cause ? cause->message : reasons);
        buf_add_text(out, "\">");
        for (size_t i = 0; i < run->diags.list.count; i++) {
            const Diag *diag = run->diags.list.items[i];
            add_diag_line(out, diag->loc, diag->message);
            for (size_t k = 0; k < diag->notes.count; k++) {
                add_diag_line(out, diag->notes.items[k].loc, diag->notes.items[k].message);
            }
        }
        buf_printf(out, "</%s>", cause ? "failure" : "skipped");
    }
    buf_add_text(out, "</testcase>\n");
}

Str test_report_junit(TestReport *report) {
    const size_t unfinished = ended_count(report) < report->total;
    Buf out = {0};
    buf_printf(&out,
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
               "  <testsuite name=\"spvgen\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
               "skipped=\"%zu\">\n",
               ended_count(report) + unfinished, report->counts[TEST_FAILED], unfinished,
               report->counts[TEST_SKIPPED]);
    buf_add(&out, buf_str(&report->junit));
    if (unfinished) {
        buf_add_text(&out, "    <testcase name=\"spvgen test\"><error message=\"it did not "
                           "finish\"/></testcase>\n");
    }
    buf_add_text(&out, "  </testsuite>\n</testsuites>\n");
    return buf_finish(&out, &report->arena);
}

// One test

// As a POSIX shell reads it.
static void add_word(Buf *out, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:";
    const bool is_plain = word[0] && word[strspn(word, plain)] == '\0';
    buf_add_text(out, is_plain ? " " : " '");
    for (; *word; word++) {
        buf_add(out, *word == '\'' ? STR("'\\''") : (Str){word, 1});
    }
    buf_add_text(out, is_plain ? "" : "'");
}

static void note_command(const TestReport *report, TestRun *run, Diag *cause) {
    const Test *test = run->test;
    Buf line = {0};
    for (size_t i = 0; i < report->words.count; i++) {
        add_word(&line, report->words.items[i]);
    }
    buf_add_text(&line, " --case");
    add_word(&line, test->definition->name);
    buf_add_text(&line, " --variant");
    add_word(&line, test->variant->name);
    for (size_t i = 0; i < test->loop.count; i++) {
        buf_add_text(&line, " --for");
        add_word(&line, str_format(&run->arena, "%s=%s", test->loop.items[i].name,
                                   test->loop.items[i].value));
    }
    diag_note(&run->diags, cause, NO_LOC, "to repeat it: spvgen test%.*s", STR_ARG(buf_str(&line)));
    buf_free(&line);
}

static Diag *cause_of_failure(const TestRun *run) {
    for (size_t i = 0; i < run->diags.list.count; i++) {
        Diag *diag = run->diags.list.items[i];
        if (diag->severity == SEVERITY_ERROR ||
            (diag->severity == SEVERITY_WARNING &&
             warning_level(run->warnings, diag->warning_name) == WARNING_IS_ERROR)) {
            return diag;
        }
    }
    return NULL;
}

// One fault of a shader, or mistake in a case, is shown once, however many tests meet it.
static bool is_new(TestReport *report, const TestRun *run, const Diag *diag) {
    const Loc other = diag->notes.count > 0 ? diag->notes.items[0].loc : NO_LOC;
    const Str key = str_from(str_format(
        &report->arena, "%s %s:%u %s:%u", diag->warning_name ? diag->warning_name : diag->message,
        diag->loc.path ? diag->loc.path : "", (unsigned)diag->loc.line,
        other.path ? other.path : "", (unsigned)other.line));
    const bool is_known =
        (diag->warning_name || run->has_mistake) && map_get(&report->findings, key);
    map_put(&report->arena, &report->findings, key, report);
    return !is_known;
}

static void show_diags(TestReport *report, const TestRun *run) {
    const size_t limit =
        (size_t)argument_number(report->invocation, &flag_max_errors, USUAL_SHOWN_FAILURES);
    Diags shown = {0};
    for (size_t i = 0; i < run->diags.list.count; i++) {
        if (is_new(report, run, run->diags.list.items[i])) {
            diags_add_copy(&shown, run->diags.list.items[i]);
        }
    }
    const bool counts = shown.list.count > 0 && run->verdict == TEST_FAILED;
    if (counts && limit > 0 && ++report->shown_failures > limit) {
        diags_free(&shown);
        if (report->shown_failures == limit + 1) {
            diag_remark(&shown, NO_LOC,
                        "later failures are not explained; --max-errors 0 shows all");
        }
    }
    compiled_report(report->compiled, report->invocation, &shown);
    diags_free(&shown);
}

static const char *joined(Arena *arena, const StringList *texts, size_t count,
                          const char *separator) {
    Buf text = {0};
    for (size_t i = 0; i < texts->count && i < count; i++) {
        buf_printf(&text, "%s%s", i ? separator : "", texts->items[i]);
    }
    return buf_finish(&text, arena).ptr;
}

void test_report_add(TestReport *report, TestRun *run, uint64_t ns) {
    static const char *const words[] = {"skipped", "ok     ", "FAILED "};
    static const Style styles[] = {STYLE_WARNING, STYLE_GREEN, STYLE_ERROR};
    const Verdict verdict = run->verdict;
    const char *label = test_label(&run->arena, run->test);
    const char *reasons = joined(&run->arena, &run->skip_reasons, SIZE_MAX, "; ");
    Diag *cause = cause_of_failure(run);
    if (cause) {
        note_command(report, run, cause);
    }
    report->counts[verdict]++;
    add_junit_case(&report->junit, run, label, cause, reasons, ns);
    for (size_t i = 0; i < run->coverage.count; i++) {
        coverage_add(&report->coverage, run->coverage.items[i].kernel,
                     run->coverage.items[i].words_run);
    }
    for (size_t i = 0; i < run->files.count; i++) {
        VEC_PUSH(&report->arena, &report->files_read,
                 str_copy(&report->arena, str_from(run->files.items[i])));
    }

    session_erase_bar(&report->progress);
    Printer printer = printer_open(report->invocation, STANDARD_OUTPUT);
    show_printed(&printer, &run->printed);
    if (verdict != TEST_PASSED || !argument_given(report->invocation, &flag_quiet)) {
        printer_styled(&printer, styles[verdict], "%s", words[verdict]);
        printer_printf(&printer, " %s", label);
        if (cause && cause->warning_name && cause->loc.path) {
            printer_printf(&printer, ": %s at %s:%u", cause->warning_name, cause->loc.path,
                           (unsigned)cause->loc.line);
        } else if (!cause && reasons[0]) {
            printer_printf(&printer, verdict == TEST_PASSED ? " (on one device only: %s)" : ": %s",
                           reasons);
        }
        printer_add(&printer, STR("\n"));
    }
    printer_flush(&printer);
    show_diags(report, run);
    const Observer observer = session_observer(&report->progress);
    if (observer.progress) {
        observer.progress(observer.context, ended_count(report), report->total, NULL);
    }
}

// The end

static void add_gaps(TestReport *report, Printer *printer, const StringList *untested,
                     bool is_in_full) {
    const size_t variants = is_in_full ? SIZE_MAX : SHOWN_VARIANTS;
    if (untested->count > 0) {
        printer_printf(printer, "no case reaches %zu variant%s: %s%s\n", untested->count,
                       plural(untested->count), joined(&report->arena, untested, variants, ", "),
                       untested->count > variants ? ", ..." : "");
    }
    const FileCoverages files = coverage_by_file(&report->coverage);
    size_t gaps = 0;
    for (const FileCoverage *file = files.items; file < files.items + files.count; file++) {
        if (file->missed_count > 0 && (gaps++ < SHOWN_FILES || is_in_full)) {
            printer_printf(printer, "%s: %zu of %zu lines never ran: %s\n", file->path,
                           file->missed_count, file->line_count, file->missed);
        }
    }
    if (!is_in_full && (gaps > SHOWN_FILES || untested->count > variants)) {
        printer_printf(printer, "--coverage names the rest\n");
    }
}

ExitStatus test_report_finish(TestReport *report, const StringList *untested, bool is_in_full) {
    const size_t *counts = report->counts;
    const bool quiet = argument_given(report->invocation, &flag_quiet);
    session_erase_bar(&report->progress);
    Printer printer = printer_open(report->invocation, STANDARD_OUTPUT);
    if (!quiet) {
        printer_printf(&printer, "%zu passed, %zu failed, %zu skipped on %s\n", counts[TEST_PASSED],
                       counts[TEST_FAILED], counts[TEST_SKIPPED], report->devices);
    }
    if (untested && (!quiet || is_in_full)) {
        add_gaps(report, &printer, untested, is_in_full);
    }
    printer_flush(&printer);
    buf_free(&report->junit);
    arena_free(&report->coverage.arena);
    arena_free(&report->arena);
    return counts[TEST_FAILED]   ? EXIT_STATUS_FAILED
           : counts[TEST_PASSED] ? EXIT_STATUS_OK
                                 : EXIT_STATUS_SKIPPED;
}
