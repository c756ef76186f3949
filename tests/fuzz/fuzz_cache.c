// The input is the payload of a cache entry. Storing it gives it a valid checksum, and it is then
// read back as each kind of record: a compiled shader, the last run, and what --explain compares.
#include "base/path.h"
#include "compile/entries.h"
#include "fuzz.h"
#include "output/last_run.h"
#include "pipeline/build.h"
#include "pipeline/explain.h"
#include "pipeline/state.h"

// One small tree that has been built once, kept for the life of the process.
static Arena site_arena;
static const char *site;
static Options options;
static Build opened;     // its cache and tree serve every input
static Str request_hash; // starts a record of the last run that matches the tree

static void remove_tree(const char *path) {
    OsEntries entries = {0};
    if (!os_list_directory(&site_arena, path, &entries)) {
        (void)os_remove_file(path);
        return;
    }
    for (size_t i = 0; i < entries.count; i++) {
        remove_tree(path_join(&site_arena, path, entries.items[i].name));
    }
    (void)os_remove_directory(path);
}

static void remove_site(void) {
    build_free(&opened);
    remove_tree(site);
    arena_free(&site_arena);
}

static Hash record_key(const char *kind) {
    return last_run_key(kind, options.output_directory, registry_name(&options.emit));
}

static void create_site(void) {
    site = os_make_temporary_directory(&site_arena);
    REQUIRE(site && atexit(remove_site) == 0);
    const char *in = path_join(&site_arena, site, "in");
    REQUIRE(os_make_directory(in));
    REQUIRE(os_write_file(path_join(&site_arena, in, "a.h"), &STR("// a\n"), 1));
    VEC_PUSH(&site_arena, &options.source.directories, in);
    options.source.include_directories = options.source.directories;
    options.output_directory = path_join(&site_arena, site, "out");
    options.cache.directory = path_join(&site_arena, site, "cache");
    options.emit.outputs = OUTPUT_GLSL;
    options.compile.glslc =
        path_join(&site_arena, site, "absent"); // identifying a real one is slow
    options.jobs = 1;

    Build build;
    REQUIRE(build_finish(&build, build_prepare(&build, &options)));
    build_free(&build);
    Project *project = &opened.project;
    project->options = &options;
    REQUIRE(project_advance(project, PROJECT_READ));
    REQUIRE(cache_read_record(project->state->cache, &site_arena, record_key("last run"),
                              &request_hash));
    request_hash.len = sizeof(Hash);
}

static void read_as_shader(Project *project, Str payload) {
    Hash key = {1, 2};
    cache_put(project->state->cache, key, payload);
    GlslFile shader = glsl_file_make("shader.glsl", STR(""), NULL);
    shader.generated_name = "shader.glsl";
    IncludeLog log = {
        .search = &project->state->includes, .arena = &project->arena, .generated_prefix = ""};
    include_log_start(&log, &shader, "shader.glsl");
    StepResult result;
    if (entry_load_checking_includes(project->state->cache, &project->arena, &key, &log, &result)) {
        REQUIRE((result.unoptimised.count + result.shipped.count) * 4 < payload.len);
        if (result.unoptimised.count > 0) {
            (void)entry_optimiser_input(&(CompileSettings){0}, result.unoptimised, &project->arena);
        }
    }
}

static void read_as_last_run(Build *build, Str payload) {
    Project *project = &build->project;
    Buf record = {0};
    buf_add(&record, request_hash);
    buf_add(&record, payload);
    cache_write_record(project->state->cache, record_key("last run"), buf_str(&record));
    buf_free(&record);
    Output output = {.directory = options.output_directory};
    RunState run = {.key = record_key("last run"),
                    .request = record_read_hash(&(RecordReader){.rest = request_hash}),
                    .cache = project->state->cache,
                    .sources = &project->sources,
                    .toolchain = &project->state->toolchain,
                    .output = &output,
                    .jobs = 1};
    (void)last_run_still_holds(&run,
                               &(RunReport){&build->shaders, &build->report, &project->diags, 0});
    arena_free(&output.arena);
    REQUIRE(project->diags.error_count == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!site) {
        create_site();
    }
    Build build = {.project = {.options = &options, .state = opened.project.state}};
    Project *project = &build.project;
    source_store_open(&project->sources);
    // Records name files to read. Without separators, they cannot name any in other directories.
    char *bytes = arena_copy(&project->arena, data, size);
    for (size_t i = 0; i < size; i++) {
        if (path_is_separator(bytes[i])) {
            bytes[i] = '_';
        }
    }
    Str payload = {bytes, size};
    read_as_shader(project, payload);
    read_as_last_run(&build, payload);
    cache_write_record(project->state->cache, record_key("ingredients 1"), payload);
    explain_rebuilds(project, &build.report);

    source_store_close(&project->sources);
    toolchain_forget_glslc(&project->state->toolchain);
    project->state = NULL; // it outlives this input
    build_free(&build);
    return 0;
}
