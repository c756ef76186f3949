#include "pipeline/build.h"

#include "base/parallel.h"
#include "pipeline/dependencies.h"
#include "pipeline/explain.h"
#include "pipeline/last_run.h"
#include "pipeline/save.h"
#include "pipeline/state.h"

typedef struct Writer {
    const Project *project;
    Output *output;
} Writer;

static bool needs_compiler(const Options *options) {
    return options->outputs != OUTPUT_GLSL;
}

static void write_unit(void *context, size_t index, unsigned worker, Arena *scratch) {
    const Writer *writer = context;
    const Project *project = writer->project;
    const Unit *unit = &project->units[index];
    Span span = span_begin(project->state->trace);
    if (project->options->outputs & OUTPUT_GLSL) {
        // A header that is no valid template is plain GLSL, in a tree that has some.
        bool is_plain = project->state->files[index].unusable;
        output_add(writer->output, unit->variant->file_name,
                   is_plain ? unit->variant->source->text : unit->expansion.text);
    }
    Spirv module = unit->shader.module;
    if ((project->options->outputs & OUTPUT_SPV) && module.count > 0) {
        output_add(writer->output, str_format(scratch, "%s.spv", unit->variant->name),
                   (Str){(const char *)module.words, module.count * sizeof *module.words});
    }
    span_end(span, STAGE_WRITE, (int)worker, unit->variant->name);
}

static bool write_registries(Project *project, Output *output) {
    const Options *options = project->options;
    Shader *shaders = ARENA_ARRAY(&project->arena, Shader, project->variants.count);
    EmitRequest request = {.shaders = shaders,
                           .name = registry_name(options),
                           .embedding = options->embedding,
                           .parts = options->parts,
                           .compress = options->compress,
                           .cache = project->state->cache,
                           .jobs = options->jobs,
                           .write = output_add,
                           .write_context = output};
    for (size_t i = 0; i < project->variants.count; i++) {
        if (project->units[i].shader.variant) {
            shaders[request.shader_count++] = project->units[i].shader;
        }
    }
    Span span = span_begin_for_all_threads(project->state->trace);
    bool emitted =
        (!(options->outputs & OUTPUT_C) || emit_c_registry(&request, &project->diags)) &&
        (!(options->outputs & OUTPUT_EXECUTORCH) || emit_executorch(&request, &project->diags));
    span_end(span, STAGE_EMIT, TRACE_MAIN_THREAD, NULL);
    return emitted;
}

static bool write_outputs(Project *project, Output *output) {
    if (project->options->outputs & (OUTPUT_GLSL | OUTPUT_SPV)) {
        parallel_for(project->options->jobs, project->variants.count, write_unit,
                     &(Writer){project, output});
    }
    return write_registries(project, output);
}

static bool publish(Project *project, Output *output) {
    const Options *options = project->options;
    bool removes_old_files = !options->python_flags && needs_compiler(options);
    const char *list_name = str_format(&project->arena, ".%s.outputs", registry_name(options));
    Span span = span_begin(project->state->trace);
    bool published = output_publish(output, removes_old_files ? list_name : NULL, &project->diags);
    span_end(span, STAGE_WRITE, TRACE_MAIN_THREAD, NULL);
    return published;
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

static bool passes_review(Project *project) {
    const Options *options = project->options;
    return !options->review || options->review(options->review_context, &project->diags);
}

static bool regenerate(Build *build, Output *output) {
    Project *project = &build->project;
    const Options *options = project->options;
    size_t first_diag = project->diags.list.count;
    bool generated = project_list_variants(project) && project_expand(project) &&
                     (!needs_compiler(options) || project_compile(project));
    tally(build);
    if (!generated || !write_outputs(project, output)) {
        return false;
    }
    // The record must hold the diagnostics as they were before the review silenced any.
    Diags unreviewed = {0};
    for (size_t i = first_diag; i < project->diags.list.count; i++) {
        diags_add_copy(&unreviewed, project->diags.list.items[i]);
    }
    bool published =
        passes_review(project) && dependencies_write_depfile(project) && publish(project, output);
    build->files_written = output->written;
    build->files_removed = output->removed;
    if (published) {
        last_run_record(build, output, &unreviewed);
    }
    if (published && needs_compiler(options)) {
        if (options->explain) {
            explain_rebuilds(project, &build->report);
        }
        explain_remember(project);
    }
    diags_free(&unreviewed);
    return published;
}

static bool bring_up_to_date(Build *build, Output *output) {
    Project *project = &build->project;
    Span span = span_begin_for_all_threads(project->state->trace);
    build->up_to_date = last_run_still_holds(build);
    span_end(span, STAGE_UP_TO_DATE, TRACE_MAIN_THREAD, NULL);
    return build->up_to_date ? passes_review(project) && dependencies_write_depfile(project)
                             : regenerate(build, output);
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

bool build_run(Build *build, const Options *options) {
    *build = (Build){.project.options = options};
    Project *project = &build->project;
    if (options->name && !emit_check_name(options->name, &project->diags)) {
        return false;
    }
    Output output;
    // Locking before reading keeps a run that waited from publishing older sources than the last.
    bool succeeded = output_open(&output, options->output_directory, &project->diags) &&
                     stamp_prepare(options, &project->diags) && project_read(project, options) &&
                     bring_up_to_date(build, &output);
    succeeded = stamp_settle(options, succeeded, &project->diags);
    output_close(&output);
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
