// The stage that compiles: every front end first, then the optimiser.
//
// The break between them costs little, since front ends are short. In return errors come early,
// like modules are optimised once, and the largest can start first so that no core ends late.
#include "pipeline/state.h"

#include "base/parallel.h"
#include "pipeline/conventions.h"
#include "pipeline/remarks.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_SIZE = 2048, // bounds the unoptimised modules held at once
    // For the progress bar: the optimiser takes about three times as long as the front end.
    FRONT_END_STEPS = 1,
    OPTIMISER_STEPS = 3,
};

// A shader of the batch in hand. Those whose modules can share a run of the optimiser form a
// family.
typedef struct PendingShader {
    size_t unit;
    bool is_started; // and not waiting for the remote cache
    uint32_t *words; // its unoptimised module, on the heap; NULL unless it needs the optimiser
    size_t word_count;
    struct PendingShader *next_in_family;
} PendingShader;

typedef struct CompileStage {
    Project *project;
    PendingShader *batch;
    PendingShader **families;
    size_t shader_count;
    OsMutex *mutex;
    size_t steps_done;
} CompileStage;

static void advance(CompileStage *stage, size_t steps, const Variant *variant) {
    const Options *options = stage->project->options;
    if (options->progress) {
        os_mutex_lock(stage->mutex);
        stage->steps_done += steps;
        options->progress(options->progress_context,
                          stage->steps_done / (FRONT_END_STEPS + OPTIMISER_STEPS),
                          stage->shader_count, variant->name);
        os_mutex_unlock(stage->mutex);
    }
}

static void list_includes(Unit *unit, const IncludeLog *log, Arena *arena) {
    for (size_t i = 1; i < log->list.count; i++) {
        if (include_log_is_first_use(log, i)) {
            VEC_PUSH(arena, &unit->includes, log->list.items[i].file->path);
        }
    }
}

static void finish_shader(const Project *project, size_t index, CompileWorker worker) {
    Unit *unit = &project->units[index];
    const CompileJob *job = &project->state->jobs[index];
    Span span = span_begin(project->state->trace);
    Spirv shipped = job->result.shipped;
    size_t size = shipped.count * sizeof *shipped.words;
    Shader shader = {.variant = unit->variant,
                     .module = {arena_copy(worker.lasting, shipped.words, size), shipped.count},
                     .module_hash = hash_bytes(shipped.words, size)};
    if (project->state->toolchain.want_unoptimised) {
        shader.reflection = reflect_module(worker.lasting, worker.scratch, job->result.unoptimised,
                                           shipped, FILE_LOC(job->file->path), &unit->diags);
    }
    // `check` has a warning of its own for this.
    if (shader.reflection && shader.reflection->conflict && !project->options->compile.check_only) {
        reflect_refuse_conflict(shader.reflection->conflict, job->file->path, &unit->expansion,
                                &unit->diags);
    }
    shader.metadata = metadata_scan(worker.lasting, unit->variant, &unit->expansion,
                                    project_outputs(project) & OUTPUT_EXECUTORCH, &unit->diags);
    if (unit->diags.error_count == 0) {
        unit->shader = shader;
    }
    unit->compile_ns = job->result.cpu_ns;
    list_includes(unit, &job->includes, worker.lasting);
    span_end(span, STAGE_REFLECT, worker.number, unit->variant->name);
}

static CompileWorker make_worker(const Project *project, unsigned number, Arena *scratch) {
    return (CompileWorker){(int)number, &project->state->worker_arenas[number], scratch};
}

static void start_shader(void *context, size_t position, unsigned number, Arena *scratch) {
    CompileStage *stage = context;
    const Project *project = stage->project;
    PendingShader *pending = &stage->batch[position];
    Unit *unit = &project->units[pending->unit];
    CompileJob *job = &project->state->jobs[pending->unit];
    CompileWorker worker = make_worker(project, number, scratch);
    if (pending->is_started) {
        return;
    }
    if (!job->variant) {
        unit->diags.variant = unit->variant->name;
        *job = (CompileJob){.variant = unit->variant,
                            .file = &project->state->files[pending->unit],
                            .diags = &unit->diags,
                            .may_ask_remote = true};
    }
    CompileState state = compile_start(&project->state->toolchain, job, worker);
    if (state == COMPILE_ASKED_REMOTE) {
        return;
    }
    pending->is_started = true;
    if (state == COMPILE_DONE) {
        finish_shader(project, pending->unit, worker);
    } else if (state == COMPILE_LEFT_OUT) {
        unit->shader = (Shader){.variant = unit->variant, .missing_extension = job->lacking};
    } else if (state == COMPILE_NEEDS_OPTIMISER) {
        Spirv *module = &job->result.unoptimised;
        size_t size = module->count * sizeof *module->words;
        module->words = pending->words = memcpy(heap_resize(NULL, size), module->words, size);
        pending->word_count = module->count;
    }
    advance(stage, FRONT_END_STEPS + (pending->words ? 0 : OPTIMISER_STEPS), unit->variant);
}

static void optimise_family(void *context, size_t position, unsigned number, Arena *scratch) {
    CompileStage *stage = context;
    const Project *project = stage->project;
    CompileJob *jobs = project->state->jobs;
    CompileWorker worker = make_worker(project, number, scratch);
    Toolchain *toolchain = &project->state->toolchain;
    const PendingShader *first = stage->families[position];
    StepResult shared = compile_optimise(toolchain, &jobs[first->unit], worker);
    for (const PendingShader *pending = first; pending; pending = pending->next_in_family) {
        CompileJob *job = &jobs[pending->unit];
        StepResult own = compile_optimise_like(toolchain, job, &jobs[first->unit], &shared, worker);
        job->ran_optimiser = true;
        if (compile_finish(toolchain, job, &own) == COMPILE_DONE) {
            finish_shader(project, pending->unit, worker);
        }
        advance(stage, OPTIMISER_STEPS, job->variant);
    }
}

static int largest_first(const void *left, const void *right) {
    const PendingShader *a = *(PendingShader *const *)left;
    const PendingShader *b = *(PendingShader *const *)right;
    return (a->word_count < b->word_count) - (a->word_count > b->word_count);
}

static void optimise_batch(CompileStage *stage, size_t count) {
    ProjectState *state = stage->project->state;
    Arena arena = {0};
    Map by_key = {0};
    size_t family_count = 0;
    stage->families = ARENA_ARRAY(&arena, PendingShader *, count);
    for (PendingShader *pending = stage->batch; pending < stage->batch + count; pending++) {
        Str key = hash_as_key(&state->jobs[pending->unit].family_key);
        PendingShader *first = pending->words ? map_get(&by_key, key) : NULL;
        if (first) {
            pending->next_in_family = first->next_in_family;
            first->next_in_family = pending;
        } else if (pending->words) {
            map_put(&arena, &by_key, key, pending);
            stage->families[family_count++] = pending;
        }
    }
    qsort(stage->families, family_count, sizeof *stage->families, largest_first);
    parallel_for(stage->project->options->jobs, family_count, optimise_family, stage);
    arena_free(&arena);
}

// After a failure only the front ends go on, to find the other errors.
static bool compile_batch(CompileStage *stage, size_t count, bool failed) {
    const Project *project = stage->project;
    // With a remote cache, a first round only asks, so that all the questions are on their way
    // before any answer is needed.
    for (size_t i = 0; i < count; i++) {
        while (!stage->batch[i].is_started) {
            parallel_for(project->options->jobs, count, start_shader, stage);
        }
    }
    for (size_t i = 0; i < count; i++) {
        failed |= project->units[stage->batch[i].unit].diags.error_count > 0;
    }
    if (!failed) {
        optimise_batch(stage, count);
    }
    for (size_t i = 0; i < count; i++) {
        free(stage->batch[i].words);
    }
    return !failed;
}

bool compile_stage(Project *project) {
    size_t count = project->variants.count;
    if (!project->state->jobs) { // a shard brings its own
        project->state->jobs = ARENA_ARRAY(&project->arena, CompileJob, count);
    }
    PendingShader *shaders = ARENA_ARRAY(&project->arena, PendingShader, count);
    CompileStage stage = {.project = project, .mutex = os_mutex_create()};
    for (size_t i = 0; i < count; i++) {
        if (project->variants.items[i].is_shader) {
            shaders[stage.shader_count++].unit = i;
        }
    }
    bool succeeded = true;
    for (size_t first = 0; first < stage.shader_count; first += BATCH_SIZE) {
        size_t left = stage.shader_count - first;
        stage.batch = shaders + first;
        succeeded = compile_batch(&stage, left < BATCH_SIZE ? left : BATCH_SIZE, !succeeded);
    }
    os_mutex_destroy(stage.mutex);

    for (size_t i = 0; i < stage.shader_count; i++) {
        Diags *diags = &project->units[shaders[i].unit].diags;
        diags_append(&project->diags, diags);
        diags_free(diags);
    }
    if (project->diags.error_count == 0) {
        remark_on_compilers(project);
    }
    return project->diags.error_count == 0;
}
