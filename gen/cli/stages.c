#include "cli/stages.h"

#include "cli/arguments.h"
#include "cli/flags.h"
#include "compile/compiler.h"
#include "os/os.h"
#include "output/build.h"

enum { BAR_WIDTH = 24, REDRAW_NS = 50 * 1000 * 1000 };

static void draw_bar(void *context, size_t done, size_t total, const char *variant) {
    Session *session = context;
    uint64_t now = os_clock_ns();
    if (total == 0 || (session->drawn_at && now - session->drawn_at < REDRAW_NS)) {
        return;
    }
    session->drawn_at = now;

    Buf line = {0};
    buf_add_char(&line, '[');
    for (size_t i = 0; i < BAR_WIDTH; i++) {
        buf_add_char(&line, i < done * BAR_WIDTH / total ? '#' : '.');
    }
    buf_printf(&line, "] %zu/%zu %s", done, total, variant ? variant : "");

    // A line that wrapped could not be drawn over.
    size_t width = os_terminal_width(STANDARD_ERROR);
    Printer printer = printer_open(session->invocation, STANDARD_ERROR);
    buf_add_char(&printer.text, '\r');
    Str rest = buf_str(&line);
    for (size_t used = 0; rest.len;) {
        size_t fitting = printer.text.len;
        used += take_visible_character(&rest, &printer.text);
        if (used >= width) {
            printer.text.len = fitting;
            break;
        }
    }
    buf_add_text(&printer.text, "\033[K");
    printer_flush(&printer);
    buf_free(&line);
}

void session_erase_bar(Session *session) {
    if (session->drawn_at) {
        Printer printer = printer_open(session->invocation, STANDARD_ERROR);
        buf_add_text(&printer.text, "\r\033[K");
        printer_flush(&printer);
        session->drawn_at = 0;
    }
}

static void print_errors(void *context, Workspace *workspace, const Diags *errors) {
    Session *session = context;
    if (session->is_stale && session->is_stale(session, true)) {
        workspace->cancelled = true; // they may be those of a file that was half saved
        return;
    }
    session_erase_bar(session);
    Findings findings = findings_collect(&session->invocation->warnings, errors, workspace);
    Printer printer = printer_open(session->invocation, STANDARD_ERROR);
    session->printed.has_more_to_come = true;
    report_add(&printer, session->invocation, &findings, &workspace->sources, &session->printed);
    session->printed.has_more_to_come = false;
    printer_flush(&printer);
    findings_free(&findings);
}

static bool is_cancelled(void *context) {
    Session *session = context;
    return session->is_stale(session, false);
}

Observer session_observer(Session *session) {
    bool is_for_people = report_form(session->invocation) != REPORT_JSON;
    bool has_bar = is_for_people && stream_is_capable_terminal(STANDARD_ERROR) &&
                   !argument_given(session->invocation, &flag_quiet);
    return (Observer){.progress = has_bar ? draw_bar : NULL,
                      .errors_found =
                          is_for_people && session->prints_errors_early ? print_errors : NULL,
                      .is_cancelled = session->is_stale ? is_cancelled : NULL,
                      .context = session};
}

void session_end(Session *session) {
    session_erase_bar(session);
    arena_free(&session->printed.arena);
    session->printed = (Printed){0};
}

bool stages_run(Invocation *invocation, Options *options, Workspace **workspace, Goal goal) {
    Session session = {.invocation = invocation};
    Observer observer = session_observer(&session);
    *workspace = workspace_open(options);
    bool succeeded = workspace_update(*workspace, goal, &observer);
    session_end(&session);
    return succeeded;
}

ExitStatus stages_finish(Invocation *invocation, Workspace *workspace, bool succeeded) {
    workspace_flush(workspace);
    bool clean = report_diags(invocation, &workspace->diags, workspace);
    workspace_close(workspace);
    return succeeded && clean ? EXIT_STATUS_OK : EXIT_STATUS_FAILED;
}

static bool has_file_operand(const Options *options) {
    for (size_t i = 0; i < options->source.directories.count; i++) {
        OsFileInfo info;
        if (os_file_info(options->source.directories.items[i], &info) && info.kind == OS_FILE) {
            return true;
        }
    }
    return false;
}

ExitStatus stages_choose_one(Invocation *invocation, Options *options, const char *usage) {
    enum { NAMES_SHOWN = 8 };
    StringList *names = &options->selection.names;
    if (names->count == 1) {
        return EXIT_STATUS_OK;
    }
    if (names->count > 1 || (options->selection.sources.count == 0 && !has_file_operand(options))) {
        return usage_error(invocation, "%s", usage);
    }
    Workspace *workspace;
    if (!stages_run(invocation, options, &workspace, GOAL_LISTED)) {
        return stages_finish(invocation, workspace, false);
    }
    Buf shown = {0};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const char *name = workspace->variants.items[i].name;
        if (workspace->variants.items[i].is_shader) {
            VEC_PUSH(&invocation->arena, names, str_copy(&invocation->arena, str_from(name)));
            if (names->count <= NAMES_SHOWN) {
                buf_printf(&shown, ", %s", name);
            }
        }
    }
    workspace_close(workspace);
    ExitStatus status = EXIT_STATUS_OK;
    if (names->count == 0) {
        status = usage_error(invocation, "%s", usage);
    } else if (names->count > 1) {
        status = usage_error(invocation, "that is %zu shaders; choose one with --variant: %.*s%s",
                             names->count, STR_ARG(str_skip(buf_str(&shown), 2)),
                             names->count > NAMES_SHOWN ? ", ..." : "");
    }
    buf_free(&shown);
    return status;
}

static void add_summary(Printer *printer, const Build *build, const Options *options, uint64_t ns) {
    Arena arena = {0};
    printer_printf(printer, "spvgen: %zu shader%s", build->shaders, plural(build->shaders));
    if (build->up_to_date) {
        printer_printf(printer, ", up to date");
    } else {
        bool compiles = outputs_needs(options->emit.outputs) > NEEDS_TEXT && !options->shard_count;
        if (compiles) {
            printer_printf(printer, ", %zu compiled", build->compiled);
        }
        if (compiles && options->cache.remote_url) {
            size_t local = build->shaders - build->compiled - build->fetched;
            printer_printf(printer, ", %zu local hit%s, %zu remote hit%s", local, plural(local),
                           build->fetched, plural(build->fetched));
        }
        printer_printf(printer, ", %zu file%s written", build->output.written,
                       plural(build->output.written));
    }
    if (build->failed) {
        printer_printf(printer, "; %zu more failed and %s left out", build->failed,
                       build->failed == 1 ? "was" : "were");
    }
    if (build->output.removed) {
        printer_printf(printer, ", %zu removed", build->output.removed);
    }
    printer_printf(printer, " (%s)\n", format_duration(&arena, ns));
    arena_free(&arena);
}

// A warning that the policy makes an error leaves the output as it was.
static bool may_publish(void *context, Workspace *workspace) {
    Session *session = context;
    workspace->cancelled |= session->is_stale && session->is_stale(session, true);
    return !workspace->cancelled &&
           warnings_are_accepted(&session->invocation->warnings, &workspace->diags);
}

BuildOutcome stages_build(Session *session, Workspace *workspace) {
    uint64_t start = os_clock_ns();
    Invocation *invocation = session->invocation;
    session->prints_errors_early = true;
    Build build = {workspace, session_observer(session), .may_publish = may_publish};
    bool built = build_run(&build);

    Findings findings = findings_collect(&invocation->warnings, &workspace->diags, workspace);
    BuildOutcome outcome = {
        .succeeded = built && findings.errors == 0,
        .changed_output = build.output.written + build.output.removed > 0,
        .published = build.published,
        .diagnostics = printer_open(invocation, STANDARD_ERROR),
        .results = printer_open(invocation, STANDARD_OUTPUT),
    };
    report_add(&outcome.diagnostics, invocation, &findings, &workspace->sources, &session->printed);
    session_end(session);
    // Templates print() into this, and a build tool passes it on to a terminal.
    outcome.results.escape = true;
    printer_add(&outcome.results, buf_str(&build.report));
    if ((outcome.succeeded || build.failed) && (build.published || build.up_to_date) &&
        !argument_given(invocation, &flag_quiet)) {
        add_summary(&outcome.results, &build, workspace->options, os_clock_ns() - start);
    }
    findings_free(&findings);
    buf_free(&build.report);
    return outcome;
}

ExitStatus stages_build_and_print(Invocation *invocation, Options *options) {
    Workspace *workspace = workspace_open(options);
    BuildOutcome outcome = stages_build(&(Session){.invocation = invocation}, workspace);
    workspace_close(workspace);
    printer_flush(&outcome.diagnostics);
    printer_flush(&outcome.results);
    return outcome.succeeded ? EXIT_STATUS_OK : EXIT_STATUS_FAILED;
}

// As in "sky.frag -o sky.spv", which a hand that is used to glslc types.
static bool output_is_named_as_a_file(const Options *options) {
    Str name = str_from(options->output_directory);
    OsFileInfo info;
    return (str_ends_with(name, ".spv") || str_ends_with(name, ".spirv") ||
            str_ends_with(name, ".h") || str_ends_with(name, ".inc")) &&
           has_file_operand(options) && !os_file_info(options->output_directory, &info);
}

bool registry_options(Invocation *invocation, Options *options) {
    *options = options_from_arguments(invocation);
    options->emit.project_may_choose = !argument_given(invocation, &flag_emit);
    if (!options->output_directory) {
        usage_error(invocation, "'%s' needs an output directory: -o OUT",
                    invocation->command->name);
        return false;
    }
    if (output_is_named_as_a_file(options)) {
        usage_error(invocation,
                    "-o names a directory: use 'spvgen glslc' to write the file '%s', or end it "
                    "with '/' if a directory is meant",
                    options->output_directory);
        return false;
    }
    return emit_check_name(&options->emit, &invocation->diags);
}

// A compiled variant as text, for `inspect` and `diff`. Errors go to the workspace's diagnostics.

bool variant_is_shader(Workspace *workspace, const Unit *unit) {
    if (!unit->variant->is_shader) {
        diag_error(&workspace->diags, FILE_LOC(unit->variant->source->path),
                   "'%s' is a header, which is not compiled by itself", unit->variant->name);
    }
    return unit->variant->is_shader;
}

bool variant_disassembly(Workspace *workspace, const Unit *unit, Str *text) {
    Loc loc = FILE_LOC(unit->variant->source->path);
    if (!variant_is_shader(workspace, unit)) {
        return false;
    }
    if (unit->shader.missing_extension) {
        diag_error(&workspace->diags, loc, "'%s' has no SPIR-V, because the compiler lacks %s",
                   unit->variant->name, unit->shader.missing_extension);
        return false;
    }
    Buf disassembly = {0};
    Buf messages = {0};
    bool done = compiler_disassemble(unit->shader.module, &disassembly, &messages);
    if (!done) {
        diag_error(&workspace->diags, loc, "cannot disassemble '%s': %.*s", unit->variant->name,
                   STR_ARG(str_trim(buf_str(&messages))));
    }
    buf_free(&messages);
    *text = buf_finish(&disassembly, &workspace->arena);
    return done;
}
