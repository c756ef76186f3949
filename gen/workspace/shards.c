// Both kinds of file are a title line padded to 16 bytes, a record, and the hash of the two.
#include "workspace/shards.h"

#include "base/parallel.h"
#include "base/path.h"
#include "compile/records.h"
#include "workspace/internal.h"

#include <stdlib.h>
#include <string.h>

enum { TITLE_SIZE = 16 };

typedef struct FileKind {
    const char *name;    // as in "spvgen NAME VERSION"
    const char *command; // that writes it
    char title[TITLE_SIZE];
} FileKind;

static const FileKind jobs_kind = {"jobs", "split", "spvgen jobs 1\n"};
static const FileKind results_kind = {"shard", "shard", "spvgen shard 1\n"};

static Buf start_file(const FileKind *kind) {
    Buf file = {0};
    buf_add_bytes(&file, kind->title, TITLE_SIZE);
    return file;
}

static Str finish_file(Buf *file) {
    record_add_hash(file, hash_str(buf_str(file)));
    return buf_str(file);
}

static bool report_damage(const char *path, Diags *diags) {
    diag_error(diags, FILE_LOC(path), "the file is damaged or cut short");
    return false;
}

static bool open_file(Arena *arena, const char *path, const FileKind *kind, RecordReader *reader,
                      Diags *diags) {
    Str bytes;
    if (!os_read_file(arena, path, SIZE_MAX / 4, &bytes, NULL)) {
        diag_error(diags, FILE_LOC(path), "cannot read the file: %s", os_error_text());
        return false;
    }
    if (!str_starts_with(bytes, str_format(arena, "spvgen %s ", kind->name))) {
        diag_error(diags, FILE_LOC(path), "this is no .%s file, which 'spvgen %s' writes",
                   kind->name, kind->command);
        return false;
    }
    if (bytes.len < TITLE_SIZE + sizeof(Hash)) {
        return report_damage(path, diags);
    }
    if (memcmp(bytes.ptr, kind->title, TITLE_SIZE) != 0) {
        diag_error(diags, FILE_LOC(path),
                   "another version of spvgen wrote this; run 'spvgen %s' again", kind->command);
        return false;
    }
    Str hashed = str_slice(bytes, 0, bytes.len - sizeof(Hash));
    Hash hash = hash_str(hashed);
    *reader = (RecordReader){.rest = str_skip(hashed, TITLE_SIZE)};
    return str_equal(str_skip(bytes, hashed.len), hash_as_key(&hash)) || report_damage(path, diags);
}

// What a job's own settings do not say.

static void write_options(Buf *record, const Toolchain *toolchain) {
    record_add_text(record, toolchain->options.glslc);
    record_add_int(record, toolchain->options.prefer_glslc);
    record_add_int(record, toolchain->options.memory_limit);
    record_add_int(record, toolchain->options.time_limit);
}

static void read_options(RecordReader *reader, Options *options) {
    options->emit.outputs = OUTPUT_SPV; // so that nothing is reflected
    const char *glslc = record_read_text(reader);
    options->compile.glslc = options->compile.glslc ? options->compile.glslc : glslc;
    options->compile.prefer_glslc = record_read_int(reader) != 0;
    options->compile.memory_limit = record_read_int(reader);
    options->compile.time_limit = (unsigned)record_read_int(reader);
    options->compile.ships_invalid = true; // the merge gives the verdict
}

// Which shard gets which shader. The shards should be even, and yet an edit should change few of
// them, so the choice depends only on the names of the sources and the number of their variants.

enum {
    // The variants of a source change together, and often share a run of the optimiser.
    LARGEST_GROUP = 8,
    GROUPS_FOR_EACH_SHARD = 4, // at least, if the groups can be made small enough
};

typedef struct Group {
    Hash key;
    size_t size;
    size_t first_variant;
    unsigned shard;
} Group;

static int compare_groups(const void *left, const void *right) {
    const Group *a = *(Group *const *)left;
    const Group *b = *(Group *const *)right;
    if (a->key.low != b->key.low) {
        return a->key.low < b->key.low ? -1 : 1;
    }
    return (a->first_variant > b->first_variant) - (a->first_variant < b->first_variant);
}

// Each group tries the shards in an order of its own, and takes the first that is not full. A new
// group then displaces few others.
static void place(Group *group, size_t *loads, unsigned shard_count, size_t capacity) {
    Hash choice = group->key;
    while (loads[choice.high % shard_count] >= capacity) {
        hash_add_int(&choice, 0);
    }
    group->shard = (unsigned)(choice.high % shard_count);
    loads[group->shard] += group->size;
}

// For each variant, which shard compiles it.
static unsigned *assign_shards(Arena *arena, const Variants *variants, unsigned shard_count) {
    size_t shaders = 0;
    for (size_t i = 0; i < variants->count; i++) {
        shaders += variants->items[i].is_shader;
    }
    size_t group_size = LARGEST_GROUP;
    while (group_size > 1 && group_size * GROUPS_FOR_EACH_SHARD * shard_count > shaders) {
        group_size /= 2;
    }

    VEC(Group *) groups = {0};
    Group **group_of = ARENA_ARRAY(arena, Group *, variants->count);
    Map last_groups = {0}; // by the source's path
    for (size_t i = 0; i < variants->count; i++) {
        const char *path = variants->items[i].source->path;
        Group *group = map_get(&last_groups, str_from(path));
        if (!variants->items[i].is_shader) {
            continue;
        }
        if (!group || group->size == group_size) {
            Group next = {.key = group ? group->key : (Hash){0}, .first_variant = i};
            hash_add_text(&next.key, path_file_name(path));
            group = arena_copy(arena, &next, sizeof next);
            map_put(arena, &last_groups, str_from(path), group);
            VEC_PUSH(arena, &groups, group);
        }
        group->size++;
        group_of[i] = group;
    }

    if (groups.count > 0) {
        qsort(groups.items, groups.count, sizeof(Group *), compare_groups);
    }
    size_t *loads = ARENA_ARRAY(arena, size_t, shard_count);
    for (size_t i = 0; i < groups.count; i++) {
        place(groups.items[i], loads, shard_count, shaders / shard_count + 1);
    }
    unsigned *shards = ARENA_ARRAY(arena, unsigned, variants->count);
    for (size_t i = 0; i < variants->count; i++) {
        shards[i] = group_of[i] ? group_of[i]->shard : 0;
    }
    return shards;
}

// split

typedef struct Splitter {
    Workspace *workspace;
    EmitWrite *write;
    void *write_context;
    const unsigned *shard_of; // each unit
} Splitter;

static void write_jobs(void *context, size_t shard, unsigned worker, Arena *scratch) {
    (void)worker;
    const Splitter *splitter = context;
    const Workspace *workspace = splitter->workspace;
    Toolchain *toolchain = &workspace->snapshot->toolchain;
    JobSealer sealer = {0};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Variant *variant = &workspace->variants.items[i];
        if (variant->is_shader && workspace->units[i].state == UNIT_EXPANDED &&
            !variant->source->is_spirv && splitter->shard_of[i] == shard) {
            workspace->units[i].diags.variant = variant->name;
            job_sealer_add(&sealer, toolchain, variant, &workspace->units[i].file,
                           &workspace->units[i].diags);
        }
    }
    Buf file = start_file(&jobs_kind);
    write_options(&file, toolchain);
    job_sealer_finish(&sealer, &file);
    splitter->write(splitter->write_context, str_format(scratch, "%zu.jobs", shard),
                    finish_file(&file));
    buf_free(&file);
}

bool shards_split(Workspace *workspace, EmitWrite *write, void *write_context) {
    unsigned count = workspace->options->shard_count;
    Splitter splitter = {workspace, write, write_context,
                         assign_shards(&workspace->arena, &workspace->variants, count)};
    parallel_for(workspace->options->jobs, count, write_jobs, &splitter);
    for (size_t i = 0; i < workspace->variants.count; i++) {
        if (workspace->variants.items[i].is_shader && workspace->units[i].state != UNIT_FAILED) {
            diags_append(&workspace->diags, &workspace->units[i].diags);
        }
    }
    return workspace->diags.error_count == 0;
}

// shard

// Takes the workspace to where expanding would have.
static void adopt_jobs(Workspace *workspace, CompileJob *jobs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(&workspace->arena, &workspace->variants, *jobs[i].variant);
    }
    make_units(workspace);
    for (size_t i = 0; i < count; i++) {
        Unit *unit = &workspace->units[i];
        unit->state = UNIT_EXPANDED;
        unit->expansion.text = STR("");
        unit->job = jobs[i];
    }
    workspace->reached = GOAL_EXPANDED;
}

// The shaders' diagnostics are dropped. Only the merge knows the lines that the author wrote.
static void compile_quietly(Workspace *workspace, const Observer *observer) {
    Diags diags = workspace->diags;
    workspace->diags = (Diags){0};
    (void)workspace_update(workspace, GOAL_COMPILED, observer);
    diags_free(&workspace->diags);
    workspace->diags = diags;
    diags_append(&workspace->diags, &workspace->snapshot->toolchain.glslc_failure);
}

bool shards_compile(Workspace *workspace, Options *options, const char *jobs_path,
                    const Observer *observer, Str *results) {
    Diags *diags = &workspace->diags;
    RecordReader reader;
    if (!open_file(&workspace->arena, jobs_path, &jobs_kind, &reader, diags)) {
        return false;
    }
    read_options(&reader, options);
    options->is_shard = true;
    if (!workspace_update(workspace, GOAL_READ, NULL)) {
        return false;
    }
    Snapshot *snapshot = workspace->snapshot;
    size_t count = 0;
    CompileJob *jobs = sealed_jobs_read(&workspace->arena, &reader, &snapshot->includes, &count);
    if (reader.damaged) {
        return report_damage(jobs_path, diags);
    }
    adopt_jobs(workspace, jobs, count);
    snapshot->toolchain.results_to_give = &snapshot->shard_results;
    compile_quietly(workspace, observer);
    workspace_flush(workspace);

    Buf file = start_file(&results_kind);
    sealed_results_write(&snapshot->shard_results, &file);
    (void)finish_file(&file);
    *results = buf_finish(&file, &workspace->arena);
    return diags->error_count == 0;
}

// merge

static void read_results(Workspace *workspace, const char *path) {
    RecordReader reader;
    VEC_PUSH(&workspace->arena, &workspace->snapshot->shard_paths, path);
    if (open_file(&workspace->arena, path, &results_kind, &reader, &workspace->diags)) {
        sealed_results_read(&workspace->snapshot->shard_results, &reader);
        if (reader.damaged) {
            report_damage(path, &workspace->diags);
        }
    }
}

bool shards_read_results(Workspace *workspace) {
    const StringList *paths = &workspace->options->shard_results;
    for (size_t i = 0; i < paths->count; i++) {
        OsEntries entries = {0};
        if (!os_list_directory(&workspace->arena, paths->items[i], &entries)) {
            read_results(workspace, paths->items[i]);
        }
        for (size_t k = 0; k < entries.count; k++) {
            if (str_ends_with(str_from(entries.items[k].name), ".shard")) {
                read_results(workspace,
                             path_join(&workspace->arena, paths->items[i], entries.items[k].name));
            }
        }
    }
    workspace->snapshot->toolchain.results_given =
        paths->count > 0 ? &workspace->snapshot->shard_results : NULL;
    return workspace->diags.error_count == 0;
}

void shards_warn_of_misses(Workspace *workspace) {
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const CompileJob *job = &workspace->units[i].job;
        if (job->ran_front_end || job->ran_optimiser) {
            first = count++ ? first : job->variant->name;
        }
    }
    if (count > 0 && workspace->options->shard_results.count > 0) {
        Diag *diag =
            diag_warning(&workspace->diags, "shard-missed", NO_LOC,
                         "the shards lack %zu shader%s, which had to be compiled here, first '%s'",
                         count, count == 1 ? "" : "s", first);
        diag_note(&workspace->diags, diag, NO_LOC,
                  "is a .shard file missing, or did 'split' have other sources, other flags or "
                  "another spvgen?");
    }
}
