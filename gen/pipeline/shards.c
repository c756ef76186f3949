// Both kinds of file are a title line padded to 16 bytes, a record, and the hash of the two.
#include "pipeline/shards.h"

#include "base/parallel.h"
#include "base/path.h"
#include "compile/sealed.h"
#include "output/side_files.h"
#include "pipeline/state.h"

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
    record_add_int(record, toolchain->want_unoptimised);
    record_add_text(record, toolchain->options.glslc);
    record_add_int(record, toolchain->options.prefer_glslc);
    record_add_int(record, toolchain->options.memory_limit);
    record_add_int(record, toolchain->options.time_limit);
}

static void read_options(RecordReader *reader, Options *options) {
    options->emit.outputs = record_read_int(reader) ? OUTPUT_C : OUTPUT_SPV;
    const char *glslc = record_read_text(reader);
    options->compile.glslc = options->compile.glslc ? options->compile.glslc : glslc;
    options->compile.prefer_glslc = record_read_int(reader) != 0;
    options->compile.memory_limit = record_read_int(reader);
    options->compile.time_limit = (unsigned)record_read_int(reader);
    options->compile.ships_invalid = true; // the merge gives the verdict
}

// split

typedef struct Splitter {
    Project *project;
    Output *output;
    const unsigned *shard_of; // each unit
} Splitter;

static void write_jobs(void *context, size_t shard, unsigned worker, Arena *scratch) {
    (void)worker;
    const Splitter *splitter = context;
    const Project *project = splitter->project;
    Toolchain *toolchain = &project->state->toolchain;
    JobSealer sealer = {0};
    for (size_t i = 0; i < project->variants.count; i++) {
        const Variant *variant = &project->variants.items[i];
        if (variant->is_shader && !variant->source->is_spirv && splitter->shard_of[i] == shard) {
            project->units[i].diags.variant = variant->name;
            job_sealer_add(&sealer, toolchain, variant, &project->state->files[i],
                           &project->units[i].diags);
        }
    }
    Buf file = start_file(&jobs_kind);
    write_options(&file, toolchain);
    job_sealer_finish(&sealer, &file);
    output_add(splitter->output, str_format(scratch, "%zu.jobs", shard), finish_file(&file));
    buf_free(&file);
}

bool shards_split(Project *project, Output *output) {
    unsigned count = project->options->shard_count;
    Splitter splitter = {project, output, shards_deal(&project->arena, &project->variants, count)};
    parallel_for(project->options->jobs, count, write_jobs, &splitter);
    for (size_t i = 0; i < project->variants.count; i++) {
        if (project->variants.items[i].is_shader) {
            diags_append(&project->diags, &project->units[i].diags);
        }
    }
    return project->diags.error_count == 0;
}

// shard

// Takes the project to where expanding would have.
static void adopt_jobs(Project *project, CompileJob *jobs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(&project->arena, &project->variants, *jobs[i].variant);
    }
    project_make_units(project);
    for (size_t i = 0; i < count; i++) {
        project->units[i].expansion.text = STR("");
        jobs[i].diags = &project->units[i].diags;
        jobs[i].may_ask_remote = true;
    }
    project->state->jobs = jobs;
    project->reached = PROJECT_EXPANDED;
}

// The shaders' diagnostics are dropped. Only the merge knows the lines that the author wrote.
static void compile_quietly(Project *project) {
    Diags diags = project->diags;
    project->diags = (Diags){0};
    (void)project_advance(project, PROJECT_COMPILED);
    diags_free(&project->diags);
    project->diags = diags;
    diags_append(&project->diags, &project->state->toolchain.glslc_failure);
}

bool shards_compile(Project *project, Options *options, const char *jobs_path,
                    const char *results_path) {
    *project = (Project){.options = options};
    Diags *diags = &project->diags;
    ReadFiles inputs = {.paths = {&jobs_path, 1, 1}};
    RecordReader reader;
    bool opened = open_file(&project->arena, jobs_path, &jobs_kind, &reader, diags) &&
                  ownership_allows_side_file(results_path, "-o", &inputs, NULL, diags);
    read_files_free(&inputs);
    if (!opened) {
        return false;
    }
    read_options(&reader, options);
    options->is_shard = true;
    if (!project_advance(project, PROJECT_READ)) {
        return false;
    }
    ProjectState *state = project->state;
    size_t count = 0;
    CompileJob *jobs = sealed_jobs_read(&project->arena, &reader, &state->includes, &count);
    if (reader.damaged) {
        return report_damage(jobs_path, diags);
    }
    adopt_jobs(project, jobs, count);
    state->toolchain.results_to_give = &state->shard_results;
    compile_quietly(project);
    project_close_cache(project);

    Buf file = start_file(&results_kind);
    sealed_results_write(&state->shard_results, &file);
    bool written =
        diags->error_count == 0 && write_side_file(results_path, finish_file(&file), diags);
    buf_free(&file);
    return written;
}

// merge

static void read_results(Project *project, const char *path) {
    RecordReader reader;
    VEC_PUSH(&project->arena, &project->state->shard_paths, path);
    if (open_file(&project->arena, path, &results_kind, &reader, &project->diags)) {
        sealed_results_read(&project->state->shard_results, &reader);
        if (reader.damaged) {
            report_damage(path, &project->diags);
        }
    }
}

bool shards_read_results(Project *project) {
    const StringList *paths = &project->options->shard_results;
    for (size_t i = 0; i < paths->count; i++) {
        OsEntries entries = {0};
        if (!os_list_directory(&project->arena, paths->items[i], &entries)) {
            read_results(project, paths->items[i]);
        }
        for (size_t k = 0; k < entries.count; k++) {
            if (str_ends_with(str_from(entries.items[k].name), ".shard")) {
                read_results(project,
                             path_join(&project->arena, paths->items[i], entries.items[k].name));
            }
        }
    }
    project->state->toolchain.results_given =
        paths->count > 0 ? &project->state->shard_results : NULL;
    return project->diags.error_count == 0;
}

void shards_warn_of_misses(Project *project) {
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; project->state->jobs && i < project->variants.count; i++) {
        const CompileJob *job = &project->state->jobs[i];
        if (job->ran_front_end || job->ran_optimiser) {
            first = count++ ? first : job->variant->name;
        }
    }
    if (count > 0 && project->options->shard_results.count > 0) {
        Diag *diag =
            diag_warning(&project->diags, "shard-missed", NO_LOC,
                         "the shards lack %zu shader%s, which had to be compiled here, first '%s'",
                         count, count == 1 ? "" : "s", first);
        diag_note(&project->diags, diag, NO_LOC,
                  "is a .shard file missing, or did 'split' have other sources, other flags or "
                  "another spvgen?");
    }
}
