#include "pipeline/build.h"

#include "pipeline/dependencies.h"
#include "pipeline/explain.h"
#include "pipeline/last_run.h"
#include "pipeline/save.h"
#include "pipeline/state.h"

static bool needs_compiler(const Options *options) {
    return outputs_needs(options->emit.outputs) > NEEDS_TEXT;
}

static void tally(Build *build) {
    const Project *project = &build->project;
    for (size_t i = 0; project->units && i < project->variants.count; i++) {
        const Unit *unit = &project->units[i];
        if (unit->variant->is_shader && !unit->shader.missing_extension) {
            build->shaders++;
            build->compiled += project->state->jobs && project->state->jobs[i].ran_front_end;
        }
        buf_add(&build->report, unit->expansion.printed);
    }
}

static bool generate(Build *build) {
    Project *project = &build->project;
    bool generated = project_advance(project, needs_compiler(project->options) ? PROJECT_COMPILED
                                                                               : PROJECT_EXPANDED);
    tally(build);
    if (!generated) {
        return false;
    }
    EmitRequest request = project_emit_request(project);
    request.write = output_add;
    request.write_context = &build->output;
    Span span = span_begin_for_all_threads(project->state->trace);
    bool emitted = outputs_write(&request, &project->diags);
    span_end(span, STAGE_EMIT, TRACE_MAIN_THREAD, NULL);
    return emitted;
}

bool build_prepare(Build *build, const Options *options) {
    *build = (Build){.project.options = options};
    Project *project = &build->project;
    // Locking before reading keeps a run that waited from publishing older sources than the last.
    if (!output_open(&build->output, options->output_directory, &project->diags) ||
        !stamp_prepare(options, &project->diags) || !project_advance(project, PROJECT_READ)) {
        return false;
    }
    build->first_own_diag = project->diags.list.count;
    Span span = span_begin_for_all_threads(project->state->trace);
    build->up_to_date = last_run_still_holds(build);
    span_end(span, STAGE_UP_TO_DATE, TRACE_MAIN_THREAD, NULL);
    return build->up_to_date || generate(build);
}

static bool publish(Build *build) {
    Project *project = &build->project;
    const Options *options = project->options;
    bool removes_old_files = !options->python_flags && needs_compiler(options);
    const char *list_name =
        str_format(&project->arena, ".%s.outputs", registry_name(&options->emit));
    Span span = span_begin(project->state->trace);
    bool published =
        output_publish(&build->output, removes_old_files ? list_name : NULL, &project->diags);
    span_end(span, STAGE_WRITE, TRACE_MAIN_THREAD, NULL);
    build->files_written = build->output.written;
    build->files_removed = build->output.removed;
    if (published) {
        last_run_record(build);
    }
    if (published && needs_compiler(options)) {
        if (options->explain) {
            explain_rebuilds(project, &build->report);
        }
        explain_remember(project);
    }
    return published;
}

static bool report_times(Build *build) {
    Project *project = &build->project;
    const char *path = project->options->trace_path;
    if (project->options->stats) {
        trace_print_totals(project->state->trace, &build->report);
    }
    if (!path) {
        return true;
    }
    Buf timeline = {0};
    trace_print_timeline(project->state->trace, &timeline);
    bool written = write_side_file(path, buf_str(&timeline), &project->diags);
    buf_free(&timeline);
    return written;
}

bool build_finish(Build *build, bool accepted) {
    Project *project = &build->project;
    bool succeeded =
        accepted && dependencies_write_depfile(project) && (build->up_to_date || publish(build));
    succeeded = stamp_settle(project->options, succeeded, &project->diags);
    output_close(&build->output);
    if (project->state) {
        project_close_cache(project);
        build->watched_directories = dependencies_directories(project);
        succeeded &= report_times(build);
    }
    return succeeded;
}

void build_free(Build *build) {
    project_close(&build->project);
    buf_free(&build->report);
}
