#include "pipeline/build.h"

#include "base/path.h"
#include "output/depfile.h"
#include "output/last_run.h"
#include "output/side_files.h"
#include "pipeline/conventions.h"
#include "pipeline/explain.h"
#include "pipeline/shards.h"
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

static RunState run_state(Build *build) {
    Project *project = &build->project;
    const Options *options = project->options;
    RunState run = {
        .key = last_run_key("last run", options->output_directory, registry_name(&options->emit)),
        .request = project->state->toolchain.identity.hash,
        .cache = project->state->cache,
        .sources = &project->sources,
        .toolchain = &project->state->toolchain,
        .output = &build->output,
        .jobs = options->jobs,
    };
    hash_add_options(&run.request, *options);
    hash_add(&run.request, project->state->sources_hash);
    return run;
}

static RunReport run_report(Build *build) {
    return (RunReport){&build->shaders, &build->report, &build->project.diags,
                       build->first_own_diag};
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
    RunState run = run_state(build);
    RunReport report = run_report(build);
    build->up_to_date = last_run_still_holds(&run, &report);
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
        RunState run = run_state(build);
        RunReport report = run_report(build);
        last_run_record(&run, &report);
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

StringList project_read_files(Project *project) {
    StringList paths = {0};
    for (size_t i = 0; i < project->sources.files.count; i++) {
        VEC_PUSH(&project->arena, &paths, project->sources.files.items[i]->path);
    }
    for (size_t i = 0; i < project->state->shard_paths.count; i++) {
        VEC_PUSH(&project->arena, &paths, project->state->shard_paths.items[i]);
    }
    if (project->state->toolchain.glslc.path) {
        VEC_PUSH(&project->arena, &paths, project->state->toolchain.glslc.path);
    }
    return paths;
}

static bool plan_outputs(Build *build, ReadFiles *inputs) {
    Project *project = &build->project;
    const Options *options = project->options;
    OutputOwner owner = {.rule = options->output_rule, .registry = registry_name(&options->emit)};
    for (size_t i = 0; i < options->source.directories.count; i++) {
        VEC_PUSH(&project->arena, &owner.sources, options->source.directories.items[i]);
    }
    for (size_t i = 0; i < project->variants.count; i++) {
        if (project->variants.items[i].is_shader) {
            VEC_PUSH(&project->arena, &owner.sources, project->variants.items[i].source->path);
        }
    }
    return output_plan(&build->output, &owner, inputs, &project->diags);
}

static bool write_depfile(Build *build) {
    Project *project = &build->project;
    const Options *options = project->options;
    const char *main_file = outputs_main_file(&project->arena, &options->emit);
    Depfile depfile = {
        .path = options->depfile,
        .target = options->stamp ? options->stamp
                                 : path_join(&project->arena, options->output_directory,
                                             main_file ? main_file : "."),
        .sources = &project->sources,
        .compiler = project->state->toolchain.glslc.path,
        .may_be_outdated = !build->up_to_date,
    };
    return !depfile.path || depfile_write(&depfile, &project->diags);
}

bool build_finish(Build *build, bool accepted) {
    Project *project = &build->project;
    const Options *options = project->options;
    const char *side[SIDE_FILE_COUNT] = {options->stamp, options->depfile, options->trace_path};
    ReadFiles inputs = {.paths = project->state ? project_read_files(project) : (StringList){0}};
    bool succeeded = side_files_check(side, &inputs, &build->output, &project->diags) && accepted &&
                     (build->up_to_date || plan_outputs(build, &inputs)) && write_depfile(build) &&
                     (build->up_to_date || publish(build));
    read_files_free(&inputs);
    succeeded = stamp_settle(options->stamp, succeeded, side[SIDE_STAMP] != NULL, &project->diags);
    if (project->state) {
        project_close_cache(project);
    }
    output_close(&build->output, &project->diags);
    if (project->state) {
        succeeded &= report_times(build, side[SIDE_TRACE]);
    }
    return succeeded;
}

void build_free(Build *build) {
    project_close(&build->project);
    buf_free(&build->report);
}
