#include "pipeline/build.h"

#include "base/path.h"
#include "pipeline/conventions.h"
#include "pipeline/dependencies.h"
#include "pipeline/explain.h"
#include "pipeline/last_run.h"
#include "pipeline/save.h"
#include "pipeline/shards.h"
#include "pipeline/stamp.h"
#include "pipeline/state.h"

static bool needs_compiler(const Project *project) {
    return outputs_needs(project_outputs(project)) > NEEDS_TEXT && !project->options->shard_count;
}

static void tally(Build *build) {
    const Project *project = &build->project;
    buf_add(&build->report, prelude_printed(project->environment.prelude));
    for (size_t i = 0; project->units && i < project->variants.count; i++) {
        const Unit *unit = &project->units[i];
        if (unit->variant->is_shader && !unit->shader.missing_extension) {
            build->shaders++;
            const CompileJob *job = project->state->jobs ? &project->state->jobs[i] : NULL;
            build->compiled += job && job->ran_front_end;
            build->fetched += job && job->came_from_remote && !job->ran_front_end;
        }
        buf_add(&build->report, unit->expansion.printed);
    }
}

static bool generate(Build *build) {
    Project *project = &build->project;
    bool generated = project_advance(project, PROJECT_EXPANDED) &&
                     (!needs_compiler(project) || project_advance(project, PROJECT_COMPILED));
    tally(build);
    if (!generated) {
        return false;
    }
    if (project->options->shard_count > 0) {
        return shards_split(project, &build->output);
    }
    shards_warn_of_misses(project);
    EmitRequest request = project_emit_request(project);
    request.printed = &build->report;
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
        !stamp_prepare(options->stamp, &project->diags) ||
        !project_advance(project, PROJECT_READ) || !shards_read_results(project)) {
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
    Span span = span_begin(project->state->trace);
    bool published = output_publish(&build->output, &project->diags);
    span_end(span, STAGE_WRITE, TRACE_MAIN_THREAD, NULL);
    build->files_written = build->output.written;
    build->files_removed = build->output.removed;
    if (published) {
        last_run_record(build);
    }
    if (published && needs_compiler(project)) {
        if (options->explain) {
            explain_rebuilds(project, &build->report);
        }
        explain_remember(project);
    }
    return published;
}

static bool report_times(Build *build, const char *path) {
    Project *project = &build->project;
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

// The flags that name a file outside the registry.
typedef enum SideFile { SIDE_STAMP, SIDE_DEPFILE, SIDE_TRACE, SIDE_FILE_COUNT } SideFile;

static bool is_an_output(Build *build, const char *path) {
    Arena *arena = &build->project.arena;
    const char *directory = path_directory(arena, path);
    OsFileInfo a;
    OsFileInfo b;
    return map_get(&build->output.names, str_from(path_file_name(path))) &&
           os_file_info(directory[0] ? directory : ".", &a) &&
           os_file_info(build->output.directory, &b) && a.device == b.device && a.inode == b.inode;
}

// Sets each path that would cost an input or an output to NULL, with an error.
static bool vet_side_files(Build *build, ReadFiles *inputs, const char *paths[SIDE_FILE_COUNT]) {
    static const char *const flags[SIDE_FILE_COUNT] = {"--stamp", "--depfile", "--trace"};
    Diags *diags = &build->project.diags;
    size_t earlier_errors = diags->error_count;
    for (size_t i = 0; i < SIDE_FILE_COUNT; i++) {
        if (paths[i] && is_an_output(build, paths[i])) {
            diag_error(diags, FILE_LOC(paths[i]), "%s would replace this file, which is an output",
                       flags[i]);
            paths[i] = NULL;
        } else if (paths[i] && !read_files_allow_writing(inputs, paths[i], flags[i], diags)) {
            paths[i] = NULL;
        }
    }
    return diags->error_count == earlier_errors;
}

static bool plan_outputs(Build *build, ReadFiles *inputs) {
    const Options *options = build->project.options;
    build->output.holds_only_glsl = options->emit.outputs == OUTPUT_GLSL;
    return output_plan(&build->output,
                       options->unlisted_outputs ? NULL : registry_name(&options->emit), inputs,
                       &build->project.diags);
}

bool build_finish(Build *build, bool accepted) {
    Project *project = &build->project;
    const Options *options = project->options;
    const char *side[SIDE_FILE_COUNT] = {options->stamp, options->depfile, options->trace_path};
    ReadFiles inputs = {.paths = project->state ? dependencies_files(project) : (StringList){0}};
    bool succeeded = vet_side_files(build, &inputs, side) && accepted &&
                     (build->up_to_date || plan_outputs(build, &inputs)) &&
                     dependencies_write_depfile(project) && (build->up_to_date || publish(build));
    read_files_free(&inputs);
    succeeded = stamp_settle(options->stamp, succeeded, side[SIDE_STAMP] != NULL, &project->diags);
    if (project->state) {
        project_close_cache(project);
    }
    output_close(&build->output);
    if (project->state) {
        succeeded &= report_times(build, side[SIDE_TRACE]);
    }
    return succeeded;
}

void build_free(Build *build) {
    project_close(&build->project);
    buf_free(&build->report);
}
