#include "pipeline/state.h"

#include "base/parallel.h"
#include "source/source.h"

const char *registry_name(const Options *options) {
    return options->name ? options->name : "shaders";
}

static void describe_toolchain(Project *project) {
    const Options *options = project->options;
    ProjectState *state = project->state;
    // The Python generator's -g names the expanded files by their absolute paths.
    bool absolute_names = options->python_flags && options->output_directory;
    state->toolchain = (Toolchain){
        .defaults = {.optimization = options->optimization, .debug_info = options->debug_info},
        .check_only = options->check_only,
        .want_unoptimised = options->outputs == 0 || (options->outputs & OUTPUT_C),
        .debug_directory =
            absolute_names ? os_absolute_path(&project->arena, options->output_directory) : NULL,
        .glslc_name = options->glslc,
        .prefer_glslc = options->prefer_glslc,
        .workers = parallel_worker_count(options->jobs),
        .includes = &state->includes,
        .cache = state->cache,
        .trace = state->trace,
    };
}

static void read_keep_lists(Project *project) {
    const StringList *paths = &project->options->selection.keep;
    Str *texts = project->state->keep_lists = ARENA_ARRAY(&project->arena, Str, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        source_read(&project->arena, paths->items[i], &texts[i], &project->diags);
    }
}

// Hashing the compiler's libraries takes about as long as reading a large tree, and a run with
// nothing to do has little else, so the two go side by side.
static void read_sources_or_compiler(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)scratch;
    Project *project = context;
    const Options *options = project->options;
    SourceSearch search = {.directories = options->directories,
                           .output_directory = options->output_directory,
                           .cache_directory = options->cache_directory,
                           .plain_glsl = !options->python_flags};
    Span span = span_begin(project->state->trace);
    if (index == 1) {
        toolchain_open(&project->state->toolchain);
    } else if (source_tree_load(&project->arena, &search, &project->tree, &project->diags)) {
        read_keep_lists(project);
    }
    span_end(span, STAGE_READ, (int)worker, NULL);
}

bool project_read(Project *project, const Options *options) {
    *project = (Project){.options = options};
    ProjectState *state = project->state = ARENA_NEW(&project->arena, ProjectState);
    state->trace = options->stats || options->trace_path ? trace_create() : NULL;
    state->worker_arenas =
        ARENA_ARRAY(&project->arena, Arena, parallel_worker_count(options->jobs));
    state->cache =
        cache_open(options->cache_directory, options->cache_max_bytes, options->force_rebuild);
    include_search_init(&state->includes, options->include_directories);

    describe_toolchain(project);
    parallel_for(options->jobs, 2, read_sources_or_compiler, project);
    return project->diags.error_count == 0;
}

bool project_list_variants(Project *project) {
    const Options *options = project->options;
    Span span = span_begin(project->state->trace);
    VariantOptions variant_options = {.defines = options->defines,
                                      .auto_mediump = options->auto_mediump,
                                      .plain_glsl = !options->python_flags};
    bool listed = variants_load(&project->arena, &project->tree, &variant_options,
                                &project->variants, &project->diags) &&
                  variants_select(&project->variants, &options->selection,
                                  project->state->keep_lists, &project->diags);
    project->units = ARENA_ARRAY(&project->arena, Unit, project->variants.count);
    for (size_t i = 0; i < project->variants.count; i++) {
        project->units[i].variant = &project->variants.items[i];
    }
    span_end(span, STAGE_VARIANTS, TRACE_MAIN_THREAD, NULL);
    return listed;
}

bool project_open(Project *project, const Options *options) {
    return project_read(project, options) && project_list_variants(project);
}

void project_close_cache(Project *project) {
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
        include_search_free(&state->includes);
        trace_destroy(state->trace);
    }
    diags_free(&project->diags);
    arena_free(&project->arena);
    *project = (Project){0};
}
