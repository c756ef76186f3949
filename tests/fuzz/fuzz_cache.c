// The input is the payload of a cache entry. Storing it gives it a valid checksum, and it is then
// read back as each kind of record: a compiled shader, the last run, and what --explain compares.
#include "base/path.h"
#include "compile/records.h"
#include "fuzz.h"
#include "output/build.h"
#include "output/explain.h"
#include "output/last_run.h"
#include "workspace/internal.h"

// One small tree that has been built once, kept for the life of the process.
static Arena site_arena;
static const char *site;
static Options options;
static Workspace *opened; // its cache and tree serve every input
static Str request_hash;  // starts a record of the last run that matches the tree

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
    workspace_close(opened);
    remove_tree(site);
    arena_free(&site_arena);
}

static Hash record_key(const char *kind) {
    return last_run_key(kind, options.output_directory, registry_name(&options.emit));
}

static bool always(void *context, Workspace *workspace) {
    (void)context, (void)workspace;
    return true;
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

    Workspace *workspace = opened = workspace_open(&options);
    Build build = {workspace, .may_publish = always};
    REQUIRE(build_run(&build) && workspace_refresh(workspace, true));
    buf_free(&build.report);
    REQUIRE(workspace_update(workspace, GOAL_READ, NULL));
    REQUIRE(cache_read_record(workspace_toolchain(workspace)->cache, &site_arena,
                              record_key("last run"), &request_hash));
    request_hash.len = sizeof(Hash);
}

static void read_as_shader(Workspace *workspace, Str payload) {
    Hash key = {1, 2};
    cache_put(workspace_toolchain(workspace)->cache, key, payload);
    GlslFile shader = glsl_file_make("shader.glsl", STR(""), NULL);
    shader.generated_name = "shader.glsl";
    IncludeLog log = {.search = &workspace->snapshot->includes,
                      .arena = &workspace->arena,
                      .generated_prefix = ""};
    include_log_start(&log, &shader, "shader.glsl");
    StepResult result;
    if (entry_load_checking_includes(workspace_toolchain(workspace)->cache, &workspace->arena, &key,
                                     &log, &result)) {
        REQUIRE((result.unoptimised.count + result.shipped.count) * 4 < payload.len);
        if (result.unoptimised.count > 0) {
            (void)entry_optimiser_input(&(CompileSettings){0}, result.unoptimised,
                                        &workspace->arena);
        }
    }
}

static void read_as_last_run(Build *build, Str payload) {
    Workspace *workspace = build->workspace;
    Buf record = {0};
    buf_add(&record, request_hash);
    buf_add(&record, payload);
    cache_write_record(workspace_toolchain(workspace)->cache, record_key("last run"),
                       buf_str(&record));
    buf_free(&record);
    Output output = {.directory = options.output_directory};
    RunState run = {.key = record_key("last run"),
                    .request = record_read_hash(&(RecordReader){.rest = request_hash}),
                    .cache = workspace_toolchain(workspace)->cache,
                    .sources = &workspace->sources,
                    .toolchain = &workspace->snapshot->toolchain,
                    .output = &output,
                    .jobs = 1};
    (void)last_run_still_holds(&run,
                               &(RunReport){&build->shaders, &build->report, &workspace->diags, 0});
    arena_free(&output.arena);
    REQUIRE(workspace->diags.error_count == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!site) {
        create_site();
    }
    Workspace *workspace = &(Workspace){.options = &options, .snapshot = opened->snapshot};
    Build build = {.workspace = workspace};
    source_store_open(&workspace->sources);
    // Records name files to read. Without separators, they cannot name any in other directories.
    char *bytes = arena_copy(&workspace->arena, data, size);
    for (size_t i = 0; i < size; i++) {
        if (path_is_separator(bytes[i])) {
            bytes[i] = '_';
        }
    }
    Str payload = {bytes, size};
    read_as_shader(workspace, payload);
    read_as_last_run(&build, payload);
    cache_write_record(workspace_toolchain(workspace)->cache, record_key("ingredients 1"), payload);
    explain_rebuilds(workspace, &build.report);

    source_store_close(&workspace->sources);
    toolchain_forget_glslc(&workspace->snapshot->toolchain);
    diags_free(&workspace->diags);
    arena_free(&workspace->arena);
    buf_free(&build.report);
    return 0;
}
