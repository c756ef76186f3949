#include "pipeline/state.h"

#include "base/parallel.h"
#include "pipeline/conventions.h"

#include <string.h>

static void describe_toolchain(Project *project) {
    const Options *options = project->options;
    ProjectState *state = project->state;
    // The Python generator's -g names the expanded files by their absolute paths.
    bool absolute_names = options->python_flags && options->output_directory;
    state->toolchain = (Toolchain){
        .options = options->compile,
        .want_unoptimised =
            options->emit.outputs == 0 || outputs_needs(options->emit.outputs) == NEEDS_REFLECTION,
        .debug_directory =
            absolute_names ? os_absolute_path(&project->arena, options->output_directory) : NULL,
        .workers = parallel_worker_count(options->jobs),
        .includes = &state->includes,
        .cache = state->cache,
        .remote =
            remote_open(&options->cache, parallel_worker_count(options->jobs), &project->diags),
        .wants_digests = options->is_shard || options->shard_results.count > 0,
        .trace = state->trace,
    };
    if (options->emit.outputs == OUTPUT_GLSL && options->emit.renders.count == 0) {
        state->toolchain.options.glslc = NULL; // nothing is compiled, so nothing is said of it
    }
}

static void read_keep_lists(Project *project) {
    const StringList *paths = &project->options->selection.keep;
    Str *texts = project->state->keep_lists = ARENA_ARRAY(&project->arena, Str, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        source_store_text(&project->sources, paths->items[i], &texts[i], &project->diags);
    }
}

// Hashing the compiler's libraries takes about as long as reading a large tree, and a run with
// nothing to do has little else, so the two go side by side.
static void read_sources_or_compiler(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)scratch;
    Project *project = context;
    const Options *options = project->options;
    Span span = span_begin(project->state->trace);
    if (index == 1) {
        toolchain_open(&project->state->toolchain);
    } else if (run_inputs_read(&project->inputs, &options->source)) {
        read_keep_lists(project);
    }
    span_end(span, STAGE_READ, (int)worker, NULL);
}

static bool read_stage(Project *project) {
    const Options *options = project->options;
    ProjectState *state = project->state = ARENA_NEW(&project->arena, ProjectState);
    state->trace = options->stats || options->trace_path ? trace_create() : NULL;
    state->worker_arenas =
        ARENA_ARRAY(&project->arena, Arena, parallel_worker_count(options->jobs));
    state->cache = cache_open(options->cache.directory, options->cache.max_bytes,
                              options->cache.force_rebuild);
    source_store_open(&project->sources);
    WrittenDirectories written = {options->output_directory, options->cache.directory,
                                  !options->python_flags && options->emit.outputs != OUTPUT_GLSL};
    project->inputs = (RunInputs){
        .walker = {&project->arena, &project->sources, &project->diags, .written = written}};
    state->extensions.function = has_extension_function(state);
    state->extensions.mutex = os_mutex_create();
    project->environment = (Environment){
        .functions = &state->extensions.function, .function_count = 1, .library = &shader_library};

    describe_toolchain(project);
    parallel_for(options->jobs, 2, read_sources_or_compiler, project);
    include_search_init(&state->includes, &project->sources, project->inputs.include_directories);
    state->sources_hash = source_store_seal(&project->sources);
    diags_append(&project->diags, &state->toolchain.warnings);
    return project->diags.error_count == 0;
}

static bool list_variants(Project *project) {
    VariantOptions options = project->options->variants;
    options.prelude_defaults = project_prelude_defaults(project);
    return run_inputs_list_variants(&project->inputs, &options, &project->environment,
                                    &project->variants);
}

void project_make_units(Project *project) {
    project->units = ARENA_ARRAY(&project->arena, Unit, project->variants.count);
    for (size_t i = 0; i < project->variants.count; i++) {
        project->units[i].variant = &project->variants.items[i];
    }
}

static bool list_stage(Project *project) {
    const Options *options = project->options;
    Span span = span_begin(project->state->trace);
    bool listed = project_run_preludes(project) && list_variants(project) &&
                  project_parse_renders(project) &&
                  variants_select(&project->variants, &options->selection,
                                  project->state->keep_lists, &project->diags) &&
                  select_by_sources(project);
    project_make_units(project);
    span_end(span, STAGE_VARIANTS, TRACE_MAIN_THREAD, NULL);
    return listed;
}

// The order of the stages, each at the milestone that it leads to.
static bool (*const stages[])(Project *project) = {
    [PROJECT_READ] = read_stage,
    [PROJECT_LISTED] = list_stage,
    [PROJECT_EXPANDED] = expand_stage,
    [PROJECT_COMPILED] = compile_stage,
};

bool project_advance(Project *project, Milestone goal) {
    for (; project->reached < goal; project->reached++) {
        if (!stages[project->reached + 1](project)) {
            return false;
        }
    }
    return true;
}

// A plain shader may share its name with a header, and is then the one meant.
const Unit *project_unit(const Project *project, const char *name) {
    const Unit *found = NULL;
    for (size_t i = 0; project->units && i < project->variants.count; i++) {
        const Variant *variant = &project->variants.items[i];
        if (strcmp(variant->name, name) == 0 && (!found || variant->is_shader)) {
            found = &project->units[i];
        }
    }
    return found;
}

EmitRequest project_emit_request(Project *project) {
    size_t count = project->variants.count;
    Shader *shaders = ARENA_ARRAY(&project->arena, Shader, count);
    ExpandedFile *files = ARENA_ARRAY(&project->arena, ExpandedFile, count);
    EmitRequest request = {.options = project->options->emit,
                           .shaders = shaders,
                           .files = files,
                           .renders = project->renders,
                           .cache = project->state->cache,
                           .jobs = project->options->jobs};
    request.options.outputs = project_outputs(project);
    for (size_t i = 0; i < count; i++) {
        const Unit *unit = &project->units[i];
        if (unit->shader.variant) {
            shaders[request.shader_count] = unit->shader;
            shaders[request.shader_count++].expansion = &unit->expansion;
        }
        if (unit->variant->source->is_spirv) {
            continue; // it has no text
        }
        // A header that is no valid template is plain GLSL, in a tree that has some.
        bool is_plain = project->state->files[i].unusable;
        files[request.file_count++] =
            (ExpandedFile){unit->variant->file_name,
                           is_plain ? unit->variant->source->text : unit->expansion.text};
    }
    return request;
}

void project_close_cache(Project *project) {
    if (!project->state) {
        return;
    }
    remote_close(project->state->toolchain.remote, &project->diags);
    project->state->toolchain.remote = NULL;
    cache_close(project->state->cache, &project->diags);
    project->state->cache = project->state->toolchain.cache = NULL;
}

void project_close(Project *project) {
    ProjectState *state = project->state;
    if (state) {
        project_close_cache(project);
        for (size_t i = 0; project->units && i < project->variants.count; i++) {
            diags_free(&project->units[i].diags);
        }
        for (unsigned i = 0; i < parallel_worker_count(project->options->jobs); i++) {
            arena_free(&state->worker_arenas[i]);
        }
        toolchain_close(&state->toolchain);
        arena_free(&state->shard_results.arena);
        include_search_free(&state->includes);
        os_mutex_destroy(state->extensions.mutex);
        arena_free(&state->extensions.arena);
        source_store_close(&project->sources);
        trace_destroy(state->trace);
    }
    diags_free(&project->diags);
    arena_free(&project->arena);
    *project = (Project){0};
}
