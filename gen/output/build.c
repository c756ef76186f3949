#include "output/build.h"

#include "base/path.h"
#include "base/record.h"
#include "output/depfile.h"
#include "output/explain.h"
#include "output/last_run.h"
#include "output/side_files.h"
#include "source/glsl.h"
#include "workspace/shards.h"

static bool needs_compiler(const Workspace *workspace) {
    return outputs_needs(workspace_outputs(workspace)) > NEEDS_TEXT &&
           !workspace->options->shard_count;
}

// The last run

static RunState run_state(Build *build) {
    Workspace *workspace = build->workspace;
    const Options *options = workspace->options;
    return (RunState){
        .key = last_run_key("last run", options->output_directory, registry_name(&options->emit)),
        .request = workspace_request_hash(workspace),
        .cache = workspace_toolchain(workspace)->cache,
        .sources = &workspace->sources,
        .toolchain = workspace_toolchain(workspace),
        .output = &build->output,
        .jobs = options->jobs,
    };
}

static RunReport run_report(Build *build) {
    return (RunReport){&build->shaders, &build->report, &build->workspace->diags,
                       build->first_own_diag};
}

static bool is_up_to_date(Build *build) {
    build->first_own_diag = build->workspace->diags.list.count;
    RunState run = run_state(build);
    RunReport report = run_report(build);
    Span span = span_begin_for_all_threads(run.toolchain->trace);
    build->up_to_date = last_run_still_holds(&run, &report);
    span_end(span, STAGE_UP_TO_DATE, TRACE_MAIN_THREAD, NULL);
    return build->up_to_date;
}

// A run that follows an edit will probably compile, and for the `#version` that the last one did.

static Hash warm_up_key(const Options *options) {
    return last_run_key("warm-up", options->output_directory, registry_name(&options->emit));
}

static void remember_warm_up(Workspace *workspace) {
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const CompileJob *job = &workspace->units[i].job;
        GlslDirective version;
        GlslLexer lexer = {.text = workspace->units[i].file.text};
        if (job->ran_front_end && glsl_find_directive(&lexer, "version", &version)) {
            Buf record = {0};
            record_add_str(&record, version.whole);
            record_add_int(&record, job->settings.vulkan_minor);
            cache_write_record(workspace_toolchain(workspace)->cache,
                               warm_up_key(workspace->options), buf_str(&record));
            buf_free(&record);
            return;
        }
    }
}

static void begin_warm_up(Workspace *workspace) {
    const Toolchain *toolchain = workspace_toolchain(workspace);
    RecordReader reader = {0};
    if (cache_read_record(toolchain->cache, &workspace->arena, warm_up_key(workspace->options),
                          &reader.rest)) {
        Str version_line = record_read_str(&reader);
        toolchain_begin_warm_up(toolchain, version_line, (unsigned)record_read_int(&reader));
    }
}

// Making the outputs, aside from the directory's own files

static void tally(Build *build) {
    const Workspace *workspace = build->workspace;
    buf_add(&build->report, prelude_printed(workspace->environment.prelude));
    for (size_t i = 0; workspace->units && i < workspace->variants.count; i++) {
        const Unit *unit = &workspace->units[i];
        if (unit->state == UNIT_FAILED) {
            build->failed += unit->variant->is_shader;
        } else if (unit->variant->is_shader && !unit->shader.missing_extension) {
            build->shaders++;
            build->compiled += unit->job.ran_front_end;
            build->fetched += unit->job.came_from_remote && !unit->job.ran_front_end;
        }
        buf_add(&build->report, unit->expansion.printed);
    }
}

static bool emit(Build *build) {
    Workspace *workspace = build->workspace;
    if (workspace->options->shard_count > 0) {
        return shards_split(workspace, output_add, &build->output);
    }
    shards_warn_of_misses(workspace);
    EmitRequest request = workspace_emit_request(workspace);
    request.printed = &build->report;
    request.write = output_add;
    request.keep = output_keep;
    request.program = workspace_toolchain(workspace)->identity.hash;
    request.write_context = &build->output;
    Span span = span_begin_for_all_threads(workspace_toolchain(workspace)->trace);
    Diags own = {0}; // an emitter judges by them, and a shader may have failed
    bool emitted = outputs_write(&request, &own);
    diags_append(&workspace->diags, &own);
    diags_free(&own);
    span_end(span, STAGE_EMIT, TRACE_MAIN_THREAD, NULL);
    return emitted;
}

static bool make_outputs(Build *build) {
    Workspace *workspace = build->workspace;
    begin_warm_up(workspace);
    (void)workspace_update(workspace, GOAL_LISTED, NULL); // which tells what is rendered
    Goal goal = needs_compiler(workspace) ? GOAL_COMPILED : GOAL_EXPANDED;
    bool is_whole = workspace_update(workspace, goal, &build->observer);
    bool goes_on =
        workspace->options->keep_going && workspace->reached == goal && !workspace->cancelled;
    tally(build);
    return (is_whole || goes_on) && emit(build);
}

// Putting them in place

static bool plan(Build *build, ReadFiles *inputs) {
    Workspace *workspace = build->workspace;
    const Options *options = workspace->options;
    OutputOwner owner = {.rule = options->output_rule, .registry = registry_name(&options->emit)};
    for (size_t i = 0; i < options->source.directories.count; i++) {
        VEC_PUSH(&workspace->arena, &owner.sources, options->source.directories.items[i]);
    }
    for (size_t i = 0; i < workspace->variants.count; i++) {
        if (workspace->variants.items[i].is_shader) {
            VEC_PUSH(&workspace->arena, &owner.sources, workspace->variants.items[i].source->path);
        }
    }
    return output_plan(&build->output, &owner, inputs, &workspace->diags);
}

static bool write_depfile(Build *build) {
    Workspace *workspace = build->workspace;
    const Options *options = workspace->options;
    const char *main_file = outputs_main_file(&workspace->arena, &options->emit);
    Depfile depfile = {
        .path = options->depfile,
        .target = options->stamp ? options->stamp
                                 : path_join(&workspace->arena, options->output_directory,
                                             main_file ? main_file : "."),
        .sources = &workspace->sources,
        .compiler = workspace_toolchain(workspace)->glslc.path,
        .may_be_outdated = !build->up_to_date,
    };
    return !depfile.path || depfile_write(&depfile, &workspace->diags);
}

static bool publish(Build *build) {
    Workspace *workspace = build->workspace;
    Span span = span_begin(workspace_toolchain(workspace)->trace);
    build->published = output_publish(&build->output, &workspace->diags);
    if (build->published && workspace->diags.error_count == 0) {
        RunState run = run_state(build);
        RunReport report = run_report(build);
        last_run_record(&run, &report);
    }
    if (build->published && needs_compiler(workspace)) {
        if (workspace->options->explain) {
            explain_rebuilds(workspace, &build->report);
        }
        explain_remember(workspace);
        remember_warm_up(workspace);
    }
    span_end(span, STAGE_WRITE, TRACE_MAIN_THREAD, NULL);
    return build->published;
}

static bool report_times(Build *build, const char *path) {
    Workspace *workspace = build->workspace;
    const Trace *trace = workspace_toolchain(workspace)->trace;
    if (trace && workspace->options->stats) {
        trace_print_totals(trace, &build->report);
    }
    if (!trace || !path) {
        return true;
    }
    Buf timeline = {0};
    trace_print_timeline(trace, &timeline);
    bool written = write_side_file(path, buf_str(&timeline), &workspace->diags);
    buf_free(&timeline);
    return written;
}

bool build_run(Build *build) {
    Workspace *workspace = build->workspace;
    const Options *options = workspace->options;
    Diags *diags = &workspace->diags;
    // Locking before reading keeps a run that waited from publishing older sources than the last.
    bool ok = output_open(&build->output, options->output_directory, diags) &&
              stamp_prepare(options->stamp, diags) &&
              workspace_update(workspace, GOAL_READ, NULL) && shards_read_results(workspace) &&
              (is_up_to_date(build) || make_outputs(build));
    ok = ok && (!options->declared_inputs ||
                sources_are_declared(&workspace->sources, options->declared_inputs, diags));
    ok &= build->may_publish(build->observer.context, workspace);

    const char *side[SIDE_FILE_COUNT] = {options->stamp, options->depfile, options->trace_path};
    ReadFiles inputs = {.paths = workspace_read_files(workspace)};
    ok = side_files_check(side, &inputs, &build->output, diags) && ok &&
         (build->up_to_date || plan(build, &inputs)) && write_depfile(build) &&
         (build->up_to_date || publish(build)) && diags->error_count == 0;
    read_files_free(&inputs);
    ok = stamp_settle(options->stamp, ok, side[SIDE_STAMP] != NULL, diags);
    workspace_flush(workspace);
    output_close(&build->output, diags);
    return report_times(build, side[SIDE_TRACE]) && ok;
}
