#include "cli/stages.h"

#include "check/check.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "os/os.h"
#include "output/depfile.h"

bool stages_run(Invocation *invocation, Options *options, Project *project, Milestone stage) {
    Progress progress;
    progress_attach(&progress, invocation, options);
    *project = (Project){.options = options};
    bool succeeded = project_advance(project, stage);
    progress_erase(&progress);
    options->progress = NULL;
    options->progress_context = NULL;
    return succeeded;
}

ExitStatus stages_finish(Invocation *invocation, Project *project, bool succeeded) {
    project_close_cache(project);
    bool clean = report_diags(invocation, &project->diags, project);
    project_close(project);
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
    Project project;
    if (!stages_run(invocation, options, &project, PROJECT_LISTED)) {
        return stages_finish(invocation, &project, false);
    }
    Buf shown = {0};
    for (size_t i = 0; i < project.variants.count; i++) {
        const char *name = project.variants.items[i].name;
        if (project.variants.items[i].is_shader) {
            VEC_PUSH(&invocation->arena, names, str_copy(&invocation->arena, str_from(name)));
            if (names->count <= NAMES_SHOWN) {
                buf_printf(&shown, ", %s", name);
            }
        }
    }
    project_close(&project);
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

static void add_summary(Page *page, const Build *build, const Options *options, uint64_t ns) {
    Arena arena = {0};
    page_printf(page, "spvgen: %zu shader%s", build->shaders, plural(build->shaders));
    if (build->up_to_date) {
        page_printf(page, ", up to date");
    } else {
        bool compiles = outputs_needs(options->emit.outputs) > NEEDS_TEXT && !options->shard_count;
        if (compiles) {
            page_printf(page, ", %zu compiled", build->compiled);
        }
        if (compiles && options->cache.remote_url) {
            size_t local = build->shaders - build->compiled - build->fetched;
            page_printf(page, ", %zu local hit%s, %zu remote hit%s", local, plural(local),
                        build->fetched, plural(build->fetched));
        }
        page_printf(page, ", %zu file%s written", build->files_written,
                    plural(build->files_written));
    }
    if (build->files_removed) {
        page_printf(page, ", %zu removed", build->files_removed);
    }
    page_printf(page, " (%s)\n", format_duration(&arena, ns));
    arena_free(&arena);
}

BuildOutcome stages_build(Invocation *invocation, Options *options, Arena *arena,
                          StringList *watched) {
    uint64_t start = os_clock_ns();
    Progress progress;
    progress_attach(&progress, invocation, options);
    Build build = {0};
    bool built = checked_build(&build, options, &invocation->warnings);
    progress_erase(&progress);
    options->progress = NULL;
    options->progress_context = NULL;

    Findings findings =
        findings_collect(&invocation->warnings, &build.project.diags, &build.project.variants);
    BuildOutcome outcome = {
        .succeeded = built && findings.errors == 0,
        .changed_output = build.files_written + build.files_removed > 0,
        .sources_changed = options->cache.directory && !build.up_to_date,
        .diagnostics = page_open(invocation, STANDARD_ERROR),
        .results = page_open(invocation, STANDARD_OUTPUT),
    };
    report_add(&outcome.diagnostics, invocation, &findings, &build.project.sources);
    // Templates print() into this, and a build tool passes it on to a terminal.
    outcome.results.escape = true;
    page_add(&outcome.results, buf_str(&build.report));
    if (outcome.succeeded && !argument_given(invocation, &flag_quiet)) {
        add_summary(&outcome.results, &build, options, os_clock_ns() - start);
    }
    if (watched && build.project.state) {
        StringList directories =
            dependency_directories(&build.project.arena, &build.project.sources);
        for (size_t i = 0; i < directories.count; i++) {
            VEC_PUSH(arena, watched, str_copy(arena, str_from(directories.items[i])));
        }
    }
    findings_free(&findings);
    build_free(&build);
    return outcome;
}

ExitStatus stages_build_and_print(Invocation *invocation, Options *options) {
    BuildOutcome outcome = stages_build(invocation, options, NULL, NULL);
    page_print(&outcome.diagnostics);
    page_print(&outcome.results);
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
