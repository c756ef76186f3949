// A workspace's life, and its first two stages: reading the sources, and listing the variants.
#include "workspace/declarations.h"
#include "workspace/internal.h"

#include "base/diag.h"
#include "base/parallel.h"
#include "compile/children.h"

#include <stdlib.h>
#include <string.h>

// has_extension(name), for rules and templates. It compiles a shader that requires the extension,
// so the answer comes from whichever compiler would build such a shader, and through the cache.

static bool compiler_has_extension(Toolchain *toolchain, Arena *arena, const char *name) {
    SourceFile source = {.path = "has_extension.comp", .is_plain = true, .stands_alone = true};
    source.text = str_from(
        str_format(arena, "#version 460\n#extension %s : require\nvoid main() {}\n", name));
    Variant variant = {.name = name,
                       .file_name = source.path,
                       .source = &source,
                       .is_shader = true,
                       .optional = true,
                       .optimization = OPTIMIZE_NONE,
                       .vulkan_version = "1.2"};
    GlslFile file = glsl_file_make(source.path, source.text, NULL);
    // Any other error, such as that the extension is for another stage, shows that it is known.
    Diags ignored = {0};
    CompileJob job = {
        .variant = &variant, .file = &file, .diags = &ignored, .cannot_be_cancelled = true};
    CompileState state =
        compile_start(toolchain, &job, (CompileWorker){.lasting = arena, .scratch = arena});
    diags_free(&ignored);
    return state != COMPILE_LEFT_OUT;
}

static const char *has_extension(void *context, const Datum *arguments, Datum *result) {
    Workspace *workspace = context;
    Listing *listing = &workspace->lasting->listing;
    Toolchain *toolchain = &workspace->snapshot->toolchain;
    if (arguments[0].kind != DATUM_STRING || !str_is_identifier(arguments[0].string)) {
        return "has_extension() takes the name of a GLSL extension, such as 'GL_EXT_bfloat16'";
    }
    if ((!compiler_is_built_in() || toolchain->options.prefer_glslc) &&
        !toolchain_glslc(toolchain)) {
        return "has_extension() needs a compiler, and no glslc was found that works";
    }
    os_mutex_lock(listing->extensions.mutex);
    const bool *known = map_get(&listing->extensions.answers, arguments[0].string);
    if (!known) {
        Arena *arena = &listing->extensions.arena;
        const char *name = str_copy(arena, arguments[0].string);
        bool answer = compiler_has_extension(toolchain, arena, name);
        known = arena_copy(arena, &answer, sizeof answer);
        map_put(arena, &listing->extensions.answers, str_from(name), known);
    }
    os_mutex_unlock(listing->extensions.mutex);
    *result = (Datum){.kind = DATUM_BOOL, .boolean = *known};
    return NULL;
}

// Reading

static void describe_toolchain(Workspace *workspace) {
    const Options *options = workspace->options;
    Snapshot *snapshot = workspace->snapshot;
    snapshot->toolchain = (Toolchain){
        .options = options->compile,
        .debug_directory = options->debug_names_outputs
                               ? os_absolute_path(&workspace->arena, options->output_directory)
                               : NULL,
        .workers = parallel_worker_count(options->jobs),
        .includes = &snapshot->includes,
        .cache = cache_open(options->cache.directory, options->cache.max_bytes,
                            options->cache.force_rebuild),
        .remote =
            remote_open(&options->cache, parallel_worker_count(options->jobs), &workspace->diags),
        .wants_digests = options->is_shard || options->shard_results.count > 0,
        .children = workspace->lasting->children,
        .trace = options->stats || options->trace_path ? trace_create() : NULL,
    };
    if (options->emit.outputs == OUTPUT_GLSL && options->emit.renders.count == 0) {
        snapshot->toolchain.options.glslc = NULL; // nothing is compiled, so nothing is said of it
    }
}

static void read_keep_lists(Workspace *workspace) {
    const StringList *paths = &workspace->options->selection.keep;
    Str *texts = workspace->lasting->listing.keep_lists =
        ARENA_ARRAY(&workspace->arena, Str, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        source_store_text(&workspace->sources, paths->items[i], &texts[i], &workspace->diags);
    }
}

// Hashing the compiler's libraries takes about as long as reading a large tree, and a run with
// nothing to do has little else, so the two go side by side.
static void read_sources_or_compiler(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)scratch;
    Workspace *workspace = context;
    Span span = span_begin(workspace->snapshot->toolchain.trace);
    if (index == 1) {
        toolchain_open(&workspace->snapshot->toolchain);
    } else if (run_inputs_read(&workspace->inputs, &workspace->options->source)) {
        read_keep_lists(workspace);
    }
    span_end(span, STAGE_READ, (int)worker, NULL);
}

static unsigned output_named(ProjectWord word, Diags *diags) {
    static const char *const names[] = {OUTPUT_KINDS(OUTPUT_AS_NAME) NULL};
    Suggestion suggestion = {.wanted = str_from(word.text)};
    for (unsigned i = 0; names[i]; i++) {
        if (strcmp(names[i], word.text) == 0) {
            return 1U << i;
        }
        suggest_offer(&suggestion, str_from(names[i]));
    }
    Diag *diag = diag_error(diags, word.loc, "'%.60s' is nothing that --emit takes", word.text);
    suggest_report(&suggestion, diags, diag);
    return 0;
}

// The project file's keys stand in for flags that were not given.
static void add_project_options(Workspace *workspace) {
    const ProjectFile *file = workspace->inputs.project;
    Diags *diags = &workspace->diags;
    if (workspace->options->warnings) {
        warnings_set_project_rules(workspace->options->warnings,
                                   file ? file->warnings : (WarningRules){0});
    }
    if (!file) {
        return;
    }
    Options *options = arena_copy(&workspace->arena, workspace->options, sizeof *options);
    workspace->options = options;
    unsigned outputs = 0;
    for (size_t i = 0; i < file->emit.count; i++) {
        outputs |= output_named(file->emit.items[i], diags);
    }
    if (outputs != 0 && options->emit.project_may_choose) {
        options->emit.outputs = outputs;
    }
    if (!options->emit.name && file->name.text) {
        options->emit.name = file->name.text;
        if (!emit_check_name(&options->emit, diags)) {
            diags->list.items[diags->list.count - 1]->loc = file->name.loc;
        }
    }
    for (size_t i = 0; options->warnings && i < file->warnings.count; i++) {
        if (strcmp(file->warnings.items[i].name, "invalid-spirv") == 0) {
            options->compile.ships_invalid = workspace->snapshot->toolchain.options.ships_invalid =
                warning_level(options->warnings, "invalid-spirv") != WARNING_IS_ERROR;
        }
    }
}

static void read_inputs(Workspace *workspace) {
    const Options *options = workspace->options;
    Listing *listing = &workspace->lasting->listing;
    WrittenDirectories written = {options->output_directory, options->cache.directory,
                                  options->output_rule == OUTPUT_REGISTRY};
    workspace->inputs = (RunInputs){
        .walker = {&workspace->arena, &workspace->sources, &workspace->diags, .written = written}};
    listing->extensions.function = (HostFunction){
        .name = "has_extension", .argument_count = 1, .call = has_extension, .context = workspace};
    listing->extensions.mutex = os_mutex_create();
    workspace->environment = (Environment){.functions = &listing->extensions.function,
                                           .function_count = 1,
                                           .library = &shader_library};
    describe_toolchain(workspace);
    size_t first_diag = workspace->diags.list.count;
    parallel_for(options->jobs, 2, read_sources_or_compiler, workspace);
    add_project_options(workspace);
    listing_note_diags(workspace, GOAL_READ, first_diag);
}

static void read_stage(Workspace *workspace) {
    Snapshot *snapshot = workspace->snapshot;
    snapshot->worker_arenas =
        ARENA_ARRAY(&workspace->arena, Arena, parallel_worker_count(workspace->options->jobs));
    if (listing_recall(workspace, GOAL_READ)) {
        describe_toolchain(workspace);
        toolchain_open(&snapshot->toolchain);
    } else {
        read_inputs(workspace);
    }
    include_search_init(&snapshot->includes, &workspace->sources,
                        workspace->inputs.include_directories);
    snapshot->sources_hash = source_store_seal(&workspace->sources);
    diags_append(&workspace->diags, &snapshot->toolchain.warnings);
    snapshot->has_stopped = workspace->diags.error_count > 0;
}

// What a project says in its own Python: preludes and render templates

static bool run_preludes(Workspace *workspace, StringList paths) {
    Environment *environment = &workspace->environment;
    for (size_t i = 0; i < paths.count; i++) {
        Str text;
        if (!source_store_text(&workspace->sources, paths.items[i], &text, &workspace->diags)) {
            return false;
        }
        hash_add_text(&workspace->lasting->listing.preludes_hash, paths.items[i]);
        hash_add_str(&workspace->lasting->listing.preludes_hash, text);
        environment->prelude =
            prelude_add(&workspace->arena, environment, paths.items[i], text, &workspace->diags);
        if (!environment->prelude) {
            return false;
        }
    }
    return true;
}

// What the preludes give to the parameters that spvgen itself reads.
static const NamedValue *prelude_defaults(Workspace *workspace) {
    // A constant that happens to have one of the last two names must not change every shader.
    static const struct {
        const char *name;
        const char *only_in;
    } parameters[] = {
        {"PRECISION", NULL}, {"VK_VERSION", "DEFAULT_ENV"}, {"SUBGROUP_SIZE", "DEFAULT_ENV"}};
    const NamedValue *defaults = NULL;
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        NamedValue found = {.name = str_from(parameters[i].name), .outer = defaults};
        if (prelude_find_scalar(workspace->environment.prelude, parameters[i].only_in, found.name,
                                &found.value)) {
            defaults = arena_copy(&workspace->arena, &found, sizeof found);
        }
    }
    return defaults;
}

// CMake's RENDER may name a template that the project file names too.
static bool is_rendered(Workspace *workspace, const char *path) {
    Hash place = source_store_read(&workspace->sources, path)->place;
    for (size_t i = 0; i < workspace->renders.count; i++) {
        const Render *other = &workspace->renders.items[i];
        if (!other->each &&
            hash_equal(place, source_store_read(&workspace->sources, other->path)->place)) {
            return true;
        }
    }
    return false;
}

static bool parse_render(Workspace *workspace, RenderEntry entry) {
    if (!entry.each && is_rendered(workspace, entry.path)) {
        return true;
    }
    Str text;
    Render render = {
        .each = entry.each, .each_loc = entry.loc, .environment = workspace->environment};
    render.environment.values = workspace->inputs.shared_values;
    if (!source_store_text(&workspace->sources, entry.path, &text, &workspace->diags) ||
        !render_parse(&workspace->arena, entry.path, text, &render, &workspace->diags)) {
        return false;
    }
    VEC_PUSH(&workspace->arena, &workspace->renders, render);
    return true;
}

// Done before compiling, so that a mistake in one shows at once.
static bool parse_renders(Workspace *workspace) {
    const Options *options = workspace->options;
    const ProjectFile *file = workspace->inputs.project;
    if (options->output_rule != OUTPUT_REGISTRY && options->emit.outputs == OUTPUT_GLSL) {
        return true; // it only expands
    }
    bool parsed = true;
    for (size_t i = 0; parsed && file && i < file->renders.count; i++) {
        parsed = parse_render(workspace, file->renders.items[i]);
    }
    for (size_t i = 0; parsed && i < options->emit.renders.count; i++) {
        parsed = parse_render(workspace, (RenderEntry){.path = options->emit.renders.items[i]});
    }
    return parsed;
}

// Listing

static bool list_variants(Workspace *workspace) {
    VariantOptions options = workspace->options->variants;
    options.prelude_defaults = prelude_defaults(workspace);
    return run_inputs_list_variants(&workspace->inputs, &options, &workspace->environment,
                                    &workspace->variants);
}

void make_units(Workspace *workspace) {
    workspace->units = ARENA_ARRAY(&workspace->arena, Unit, workspace->variants.count);
    for (size_t i = 0; i < workspace->variants.count; i++) {
        workspace->units[i].variant = &workspace->variants.items[i];
    }
}

// The project file's preludes and render templates come before those of the flags.
static void list_stage(Workspace *workspace) {
    const Options *options = workspace->options;
    const ProjectFile *file = workspace->inputs.project;
    Snapshot *snapshot = workspace->snapshot;
    Span span = span_begin(snapshot->toolchain.trace);
    size_t first_diag = workspace->diags.list.count;
    if (!listing_recall(workspace, GOAL_LISTED)) {
        bool listed = (!file || run_preludes(workspace, file->preludes)) &&
                      run_preludes(workspace, options->templates.preludes) &&
                      list_variants(workspace) && parse_renders(workspace) &&
                      pipelines_check_names(workspace) &&
                      variants_select(&workspace->variants, &options->selection,
                                      workspace->lasting->listing.keep_lists, &workspace->diags) &&
                      select_by_sources(workspace);
        snapshot->has_stopped = !listed;
        listing_note_diags(workspace, GOAL_LISTED, first_diag);
        listing_keep(workspace);
    }
    make_units(workspace);
    span_end(span, STAGE_VARIANTS, TRACE_MAIN_THREAD, NULL);
}

// Compiling

static void check_release(Workspace *workspace, const char *compiler, unsigned release) {
    ProjectWord wanted = workspace->inputs.project->compiler;
    const char *found = compiler_release_text(&workspace->arena, release);
    if (strcmp(found, str_format(&workspace->arena, "shaderc %s", wanted.text)) != 0) {
        diag_error(&workspace->diags, wanted.loc,
                   "the project asks for shaderc %.20s, but %s is %s", wanted.text, compiler,
                   found);
        workspace->snapshot->has_stopped = true;
    }
}

// The project file may pin the release, and that holds for each compiler which may be used.
static void compile_with_right_release(Workspace *workspace) {
    const ProjectFile *file = workspace->inputs.project;
    Toolchain *toolchain = &workspace->snapshot->toolchain;
    if (file && file->compiler.text) {
        const Glslc *glslc = toolchain_glslc(toolchain);
        if (!toolchain->options.prefer_glslc) {
            check_release(workspace, "the built-in compiler", compiler_release());
        }
        if (glslc) {
            check_release(workspace, glslc->path, glslc->release);
        }
    }
    if (!workspace->snapshot->has_stopped) {
        compile_stage(workspace);
    }
}

// The workspace's life

static SourceStore open_store(Workspace *workspace) {
    SourceStore store;
    source_store_open(&store);
    store.unsaved = &workspace->lasting->unsaved;
    return store;
}

static void begin_snapshot(Workspace *workspace, SourceStore sources) {
    *workspace = (Workspace){
        .options = workspace->lasting->options, .lasting = workspace->lasting, .sources = sources};
    workspace->snapshot = ARENA_NEW(&workspace->arena, Snapshot);
}

static void end_snapshot(Workspace *workspace) {
    Snapshot *snapshot = workspace->snapshot;
    workspace_flush(workspace);
    for (size_t i = 0; workspace->units && i < workspace->variants.count; i++) {
        diags_free(&workspace->units[i].diags);
    }
    if (snapshot->worker_arenas) {
        for (unsigned i = 0; i < snapshot->toolchain.workers; i++) {
            arena_free(&snapshot->worker_arenas[i]);
        }
        trace_destroy(snapshot->toolchain.trace);
        toolchain_close(&snapshot->toolchain);
        include_search_free(&snapshot->includes);
    }
    // A snapshot that stopped early has not shown which results are still of use.
    if (snapshot->is_trial) {
        results_end_trial(workspace->lasting->results);
    } else if (workspace->reached >= GOAL_EXPANDED) {
        results_sweep(workspace->lasting->results);
    }
    arena_free(&snapshot->shard_results.arena);
    diags_free(&workspace->diags);
    arena_free(&workspace->arena);
}

Workspace *workspace_open(const Options *options) {
    Workspace *workspace = heap_resize(NULL, sizeof *workspace);
    Lasting *lasting = heap_resize(NULL, sizeof *lasting);
    *lasting = (Lasting){.options = options,
                         .results = results_create(parallel_worker_count(options->jobs)),
                         .children = options->compiles_apart ? children_create() : NULL};
    *workspace = (Workspace){.options = options, .lasting = lasting};
    begin_snapshot(workspace, open_store(workspace));
    return workspace;
}

void workspace_close(Workspace *workspace) {
    if (!workspace) {
        return;
    }
    Lasting *lasting = workspace->lasting;
    end_snapshot(workspace);
    listing_free(&lasting->listing);
    source_store_close(&workspace->sources);
    results_destroy(lasting->results);
    children_destroy(lasting->children);
    unsaved_files_free(&lasting->unsaved);
    free(lasting);
    free(workspace);
}

void workspace_set_text(Workspace *workspace, const char *path, Str text) {
    unsaved_files_set(&workspace->lasting->unsaved, path, text);
}

// `now` may have read some of the sources. The listing stays, with its store, if it can.
static void renew_snapshot(Workspace *workspace, SourceStore now, bool only_unsaved) {
    end_snapshot(workspace);
    SourceStore then = workspace->sources;
    bool keeps = listing_take_edits(&workspace->lasting->listing, &then, &now, only_unsaved);
    if (!keeps) {
        listing_free(&workspace->lasting->listing);
    }
    source_store_close(keeps ? &now : &then);
    begin_snapshot(workspace, keeps ? then : now);
}

bool workspace_refresh(Workspace *workspace, bool always) {
    SourceStore now = open_store(workspace);
    bool is_new = !source_store_reread(&workspace->sources, &now) || always ||
                  workspace->cancelled || workspace->reached == GOAL_NONE;
    if (is_new) {
        renew_snapshot(workspace, now, false);
    } else {
        source_store_close(&now);
    }
    return is_new;
}

void workspace_begin_trial(Workspace *workspace) {
    renew_snapshot(workspace, open_store(workspace), true);
    workspace->snapshot->is_trial = true;
    results_begin_trial(workspace->lasting->results);
}

bool is_wanted_by_observer(const Workspace *workspace, const Variant *variant) {
    const Observer *observer = &workspace->snapshot->observer;
    return !variant->is_shader || !observer->wants || observer->wants(observer->context, variant);
}

bool workspace_update(Workspace *workspace, Goal goal, const Observer *observer) {
    static void (*const stages[])(Workspace *) = {
        [GOAL_READ] = read_stage,
        [GOAL_LISTED] = list_stage,
        [GOAL_EXPANDED] = expand_stage,
        [GOAL_COMPILED] = compile_with_right_release,
    };
    Snapshot *snapshot = workspace->snapshot;
    snapshot->observer = observer ? *observer : (Observer){0};
    while (workspace->reached < goal && !snapshot->has_stopped) {
        stages[workspace->reached + 1](workspace);
        workspace->reached += !snapshot->has_stopped;
    }
    snapshot->observer = (Observer){0};
    return workspace->diags.error_count == 0 && !snapshot->has_stopped && !workspace->cancelled;
}

void workspace_flush(Workspace *workspace) {
    Toolchain *toolchain = &workspace->snapshot->toolchain;
    remote_close(toolchain->remote, &workspace->diags);
    toolchain->remote = NULL;
    cache_close(toolchain->cache, &workspace->diags);
    toolchain->cache = NULL;
}

// Questions

// A plain shader may share its name with a header, and is then the one meant.
const Unit *workspace_unit(const Workspace *workspace, const char *name) {
    const Unit *found = NULL;
    for (size_t i = 0; workspace->units && i < workspace->variants.count; i++) {
        const Variant *variant = &workspace->variants.items[i];
        if (strcmp(variant->name, name) == 0 && (!found || variant->is_shader)) {
            found = &workspace->units[i];
        }
    }
    return found;
}

unsigned workspace_outputs(const Workspace *workspace) {
    unsigned outputs = workspace->options->emit.outputs;
    for (size_t i = 0; i < workspace->renders.count; i++) {
        outputs |= OUTPUT_RENDERS;
        if (workspace->options->may_render_spv_cpp &&
            strcmp(workspace->renders.items[i].file_name, "spv.cpp") == 0) {
            outputs &= ~(unsigned)OUTPUT_EXECUTORCH;
        }
    }
    return outputs;
}

EmitRequest workspace_emit_request(Workspace *workspace) {
    size_t count = workspace->variants.count;
    Shader *shaders = ARENA_ARRAY(&workspace->arena, Shader, count);
    ExpandedFile *files = ARENA_ARRAY(&workspace->arena, ExpandedFile, count);
    EmitRequest request = {.options = workspace->options->emit,
                           .shaders = shaders,
                           .files = files,
                           .renders = workspace->renders,
                           .cache = workspace->snapshot->toolchain.cache,
                           .jobs = workspace->options->jobs};
    request.options.outputs = workspace_outputs(workspace);
    for (size_t i = 0; i < count; i++) {
        const Unit *unit = &workspace->units[i];
        const SourceFile *source = unit->variant->source;
        if (unit->shader.variant) {
            shaders[request.shader_count] = unit->shader;
            shaders[request.shader_count++].expansion = &unit->expansion;
        }
        if (!source->is_spirv && unit->state != UNIT_FAILED) {
            // A header that is no valid template is plain GLSL, in a tree that has some.
            files[request.file_count++] =
                (ExpandedFile){unit->variant->file_name,
                               unit->file.unusable ? source->text : unit->expansion.text};
        }
    }
    return request;
}

StringList workspace_read_files(Workspace *workspace) {
    const Snapshot *snapshot = workspace->snapshot;
    StringList paths = {0};
    for (size_t i = 0; i < workspace->sources.files.count; i++) {
        VEC_PUSH(&workspace->arena, &paths, workspace->sources.files.items[i]->path);
    }
    for (size_t i = 0; i < snapshot->shard_paths.count; i++) {
        VEC_PUSH(&workspace->arena, &paths, snapshot->shard_paths.items[i]);
    }
    if (snapshot->toolchain.glslc.path) {
        VEC_PUSH(&workspace->arena, &paths, snapshot->toolchain.glslc.path);
    }
    return paths;
}

Toolchain *workspace_toolchain(const Workspace *workspace) {
    return &workspace->snapshot->toolchain;
}

Hash workspace_request_hash(const Workspace *workspace) {
    Hash hash = workspace->snapshot->toolchain.identity.hash;
    hash_add_options(&hash, *workspace->options);
    hash_add(&hash, workspace->snapshot->sources_hash);
    return hash;
}
