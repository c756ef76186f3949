// The stage that compiles. It recalls the shaders that nothing has changed, runs the front end on
// the others, and then the optimiser.
//
// The break between those two costs little, since front ends are short. In return errors come
// early, like modules are optimised once, and the largest can start first so that no core ends
// late.
#include "workspace/declarations.h"
#include "workspace/internal.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_SIZE = 2048, // bounds the unoptimised modules held at once
    // Front ends run in waves, each twice the last. What is decided between waves, unlike what is
    // decided between jobs, is the same on any number of threads.
    FIRST_WAVE = 32,
    // One shader can be to blame for an error in a header, say by leaving out a macro.
    FAILURES_THAT_BLAME_A_HEADER = 4,
    // For the progress bar: the optimiser takes about three times as long as the front end.
    FRONT_END_STEPS = 1,
    OPTIMISER_STEPS = 3,
    NAMES_SHOWN = 3,
};

// The work on one shader. Those whose modules can share a run of the optimiser form a family.
typedef struct Task {
    Unit *unit;
    Hash key;            // of its result
    bool text_is_known;  // it has compiled before, with other headers
    bool leads_a_source; // it is the first task of its template or plain file
    bool is_passed_over; // it would only meet a known fault again
    uint64_t place;      // in the queue
    uint32_t *words;     // its unoptimised module, on the heap; NULL unless it needs the optimiser
    size_t word_count;
    struct Task *next_in_family;
} Task;

typedef struct FaultyHeader {
    const char *path;
    size_t failures;
    const Unit *last_failed;
    size_t passed_over;
} FaultyHeader;

typedef struct CompileStage {
    Workspace *workspace;
    Toolchain *toolchain;
    Arena arena;
    Hash context; // what all keys share
    Task *tasks;  // one for each shader
    size_t task_count;
    Task **in_hand; // what the workers are going through
    bool has_failed;
    Diags errors; // so far, for the observer
    size_t errors_told;
    VEC(FaultyHeader *) headers;
    Map headers_by_path;

    OsMutex *mutex; // for the observer
    size_t steps_done;
} CompileStage;

static CompileWorker make_worker(const CompileStage *stage, unsigned number, Arena *scratch) {
    return (CompileWorker){(int)number, &stage->workspace->snapshot->worker_arenas[number],
                           scratch};
}

static void run_on_workers(CompileStage *stage, Task **tasks, size_t count, ParallelJob *job) {
    stage->in_hand = tasks;
    parallel_for(stage->workspace->options->jobs, count, job, stage);
}

// The observer

static void advance(CompileStage *stage, size_t steps, const Unit *unit) {
    const Observer *observer = &stage->workspace->snapshot->observer;
    if (observer->progress) {
        os_mutex_lock(stage->mutex);
        stage->steps_done += steps;
        observer->progress(observer->context,
                           stage->steps_done / (FRONT_END_STEPS + OPTIMISER_STEPS),
                           stage->task_count, unit->variant->name);
        os_mutex_unlock(stage->mutex);
    }
}

static bool is_cancelled(void *context) {
    CompileStage *stage = context;
    Workspace *workspace = stage->workspace;
    const Observer *observer = &workspace->snapshot->observer;
    os_mutex_lock(stage->mutex);
    bool cancelled = workspace->cancelled =
        workspace->cancelled ||
        (observer->is_cancelled && observer->is_cancelled(observer->context));
    os_mutex_unlock(stage->mutex);
    return cancelled;
}

static void tell_of_errors(CompileStage *stage) {
    const Observer *observer = &stage->workspace->snapshot->observer;
    if (observer->errors_found && stage->errors.error_count > stage->errors_told &&
        !stage->workspace->cancelled) {
        observer->errors_found(observer->context, stage->workspace, &stage->errors);
        stage->errors_told = stage->errors.error_count;
    }
}

// A shader's result. It is always read from its record, so a new one and a recalled one cannot
// differ.

static bool needs_reflection(const Workspace *workspace) {
    return workspace->options->emit.outputs == 0 || pipelines_of(workspace).count > 0 ||
           outputs_needs(workspace_outputs(workspace)) == NEEDS_REFLECTION;
}

static Hash context_of(const Workspace *workspace) {
    const Toolchain *toolchain = &workspace->snapshot->toolchain;
    Hash context = {0};
    hash_add_text(&context, "shader");
    hash_add_int(&context, needs_reflection(workspace));
    hash_add_int(&context, workspace_outputs(workspace) & OUTPUT_EXECUTORCH);
    // What a server gave must not reach a build that does not ask that server.
    hash_add(&context, toolchain->remote ? remote_identity(toolchain->remote) : (Hash){0});
    return context;
}

static bool read_result(Unit *unit, RecordReader *reader, Arena *arena) {
    CompileJob *job = &unit->job;
    Hash compiler_hash = record_read_hash(reader);
    bool by_glslc = record_read_int(reader) != 0;
    const char *lacking = record_read_text(reader);
    uint64_t compile_ns = record_read_int(reader);
    Shader shader = {.variant = unit->variant, .module_hash = record_read_hash(reader)};
    Str code = record_read_str(reader);
    if (code.len == 0) {
        shader.missing_extension = lacking;
    } else {
        shader.module = (Spirv){(const uint32_t *)(const void *)code.ptr, code.len / 4};
        reader->damaged |= !reflect_read(arena, reader, &shader.reflection, &shader.metadata);
    }
    if (reader->damaged) {
        return false;
    }
    job->compiler_hash = compiler_hash;
    job->by_glslc = by_glslc;
    job->lacking = lacking;
    unit->compile_ns = compile_ns;
    unit->shader = shader;
    unit->state = UNIT_COMPILED;
    return true;
}

// `shader` has no module if it was left out.
static void keep_result(CompileStage *stage, Task *task, const Shader *shader, Arena *arena) {
    Unit *unit = task->unit;
    const CompileJob *job = &unit->job;
    Str code = {(const char *)shader->module.words, shader->module.count * sizeof(uint32_t)};
    Buf record = results_begin(stage->toolchain);
    size_t start = record.len;
    entry_write_includes(&record, &job->includes);
    size_t includes_size = record.len - start;
    record_add_hash(&record, job->compiler_hash);
    record_add_int(&record, job->by_glslc);
    record_add_text(&record, job->lacking);
    record_add_int(&record, job->result.cpu_ns);
    record_add_hash(&record, hash_str(code));
    record_add_str(&record, code);
    if (code.len > 0) {
        reflect_write(&record, shader->reflection, shader->metadata);
    }
    // A warning's place depends on more than the key holds, so its shader is put together afresh
    // each time, from the compiler's own entries. A shard must do that too, to pass them on.
    bool can_recall = unit->diags.list.count == 0 && !stage->toolchain->results_to_give;
    RecordReader reader = results_keep(stage->workspace->lasting->results, stage->toolchain,
                                       can_recall ? &task->key : NULL, &record);
    reader.rest = str_skip(reader.rest, includes_size);
    if (!read_result(unit, &reader, arena)) {
        diag_error(&unit->diags, FILE_LOC(job->file->path), "cannot keep the shader's description");
        unit->state = UNIT_FAILED;
    }
}

static void list_includes(Unit *unit, Arena *arena) {
    const IncludeLog *log = &unit->job.includes;
    for (size_t i = 1; i < log->list.count; i++) {
        if (include_log_is_first_use(log, i)) {
            VEC_PUSH(arena, &unit->includes, log->list.items[i].file->path);
        }
    }
}

static void recall(void *context, size_t index, unsigned number, Arena *scratch) {
    CompileStage *stage = context;
    Task *task = &stage->tasks[index];
    Unit *unit = task->unit;
    CompileJob *job = &unit->job;
    CompileWorker worker = make_worker(stage, number, scratch);
    Span span = span_begin(stage->toolchain->trace);
    if (!job->variant) { // a shard brings its own
        *job = (CompileJob){.variant = unit->variant, .file = &unit->file};
    }
    job->diags = &unit->diags;
    job->may_ask_remote = true;
    unit->diags.variant = unit->variant->name;
    unit->state = compile_prepare(stage->toolchain, job, worker) ? UNIT_WAITING : UNIT_FAILED;
    if (unit->state == UNIT_WAITING && !stage->toolchain->results_to_give) {
        task->key = stage->context;
        hash_add(&task->key, compile_key(stage->toolchain, job));
        hash_add_int(&task->key, unit->variant->subgroup_size);
        hash_add_int(&task->key, unit->variant->entry_point);
        RecordReader reader;
        task->text_is_known = results_find(stage->workspace->lasting->results, stage->toolchain,
                                           number, task->key, &reader);
        if (task->text_is_known && entry_includes_match(&reader, &job->includes, &(Hash){0}) &&
            read_result(unit, &reader, worker.lasting)) {
            list_includes(unit, worker.lasting);
        }
    }
    span_end(span, STAGE_CACHE, worker.number, NULL);
}

// Compiling

static Shader describe(const CompileStage *stage, Unit *unit, Arena *scratch) {
    const Workspace *workspace = stage->workspace;
    const CompileJob *job = &unit->job;
    Shader shader = {.module = job->result.shipped};
    if (needs_reflection(workspace)) {
        shader.reflection = reflect_entry_point(scratch, scratch, job->result.unoptimised,
                                                shader.module, unit->variant->entry_point,
                                                FILE_LOC(job->file->path), &unit->diags);
    }
    // `check` has a warning of its own for this.
    if (shader.reflection && shader.reflection->conflict &&
        !workspace->options->compile.check_only) {
        reflect_refuse_conflict(shader.reflection->conflict, job->file->path, &unit->expansion,
                                &unit->diags);
    }
    shader.metadata = metadata_scan(scratch, unit->variant, &unit->expansion,
                                    workspace_outputs(workspace) & OUTPUT_EXECUTORCH, &unit->diags);
    return shader;
}

static void finish(CompileStage *stage, Task *task, CompileState outcome, CompileWorker worker) {
    Unit *unit = task->unit;
    Span span = span_begin(stage->toolchain->trace);
    Shader shader = {0};
    if (outcome == COMPILE_DONE) {
        shader = describe(stage, unit, worker.scratch);
        list_includes(unit, worker.lasting);
    }
    if (outcome == COMPILE_FAILED || unit->diags.error_count > 0) {
        unit->state = UNIT_FAILED;
    } else {
        keep_result(stage, task, &shader, worker.lasting);
    }
    span_end(span, STAGE_REFLECT, worker.number, unit->variant->name);
}

static bool awaits_front_end(const Task *task) {
    return task->unit->state == UNIT_WAITING && !task->is_passed_over;
}

static void run_front_end(void *context, size_t index, unsigned number, Arena *scratch) {
    CompileStage *stage = context;
    Task *task = stage->in_hand[index];
    CompileJob *job = &task->unit->job;
    CompileWorker worker = make_worker(stage, number, scratch);
    if (!awaits_front_end(task) || is_cancelled(stage)) {
        return;
    }
    if (stage->workspace->snapshot->is_trial) {
        task->unit->state =
            compile_parse(stage->toolchain, job, worker) ? UNIT_PARSED : UNIT_FAILED;
        return;
    }
    CompileState outcome = compile_start(stage->toolchain, job, worker);
    if (outcome == COMPILE_ASKED_REMOTE) {
        return;
    }
    if (outcome == COMPILE_NEEDS_OPTIMISER) {
        Spirv *module = &job->result.unoptimised;
        size_t size = module->count * sizeof *module->words;
        module->words = task->words = memcpy(heap_resize(NULL, size), module->words, size);
        task->word_count = module->count;
        task->unit->state = UNIT_PARSED;
    } else {
        finish(stage, task, outcome, worker);
    }
    advance(stage, FRONT_END_STEPS + (task->words ? 0 : OPTIMISER_STEPS), task->unit);
}

static void optimise_family(void *context, size_t index, unsigned number, Arena *scratch) {
    CompileStage *stage = context;
    CompileWorker worker = make_worker(stage, number, scratch);
    Toolchain *toolchain = stage->toolchain;
    Task *first = stage->in_hand[index];
    const CompileJob *lead = &first->unit->job;
    // If nothing will be published, only a module that may bring an error is worth the time.
    bool is_in_vain = stage->has_failed && !stage->workspace->options->keep_going;
    if (is_cancelled(stage) || (is_in_vain && compile_input_is_valid(toolchain, lead, worker))) {
        return;
    }
    StepResult shared = compile_optimise(toolchain, lead, worker);
    for (Task *task = first; task; task = task->next_in_family) {
        CompileJob *job = &task->unit->job;
        StepResult own = compile_optimise_like(toolchain, job, lead, &shared, worker);
        job->ran_optimiser = true;
        finish(stage, task, compile_finish(toolchain, job, &own), worker);
        advance(stage, OPTIMISER_STEPS, task->unit);
    }
}

static int largest_first(const void *left, const void *right) {
    const Task *a = *(Task *const *)left;
    const Task *b = *(Task *const *)right;
    return (a->word_count < b->word_count) - (a->word_count > b->word_count);
}

static void optimise(CompileStage *stage, Task **batch, size_t count) {
    Map by_key = {0};
    VEC(Task *) families = {0};
    for (size_t i = 0; i < count; i++) {
        Task *task = batch[i];
        Str key = hash_as_key(&task->unit->job.family_key);
        Task *first = task->words ? map_get(&by_key, key) : NULL;
        if (first) {
            task->next_in_family = first->next_in_family;
            first->next_in_family = task;
        } else if (task->words) {
            map_put(&stage->arena, &by_key, key, task);
            VEC_PUSH(&stage->arena, &families, task);
        }
    }
    if (families.count > 0) {
        tell_of_errors(stage);
        qsort(families.items, families.count, sizeof(Task *), largest_first);
        run_on_workers(stage, families.items, families.count, optimise_family);
    }
    for (size_t i = 0; i < count; i++) {
        free(batch[i]->words);
        stage->has_failed |= batch[i]->unit->state == UNIT_FAILED;
    }
}

// Faults in headers

static void blame(CompileStage *stage, const Unit *unit, const char *path) {
    FaultyHeader *header = map_get(&stage->headers_by_path, str_from(path));
    if (!header) {
        header = ARENA_NEW(&stage->arena, FaultyHeader);
        header->path = path;
        map_put(&stage->arena, &stage->headers_by_path, str_from(path), header);
        VEC_PUSH(&stage->arena, &stage->headers, header);
    }
    header->failures += header->last_failed != unit;
    header->last_failed = unit;
}

static void note_failure(CompileStage *stage, const Unit *unit) {
    stage->has_failed = true;
    diags_append(&stage->errors, &unit->diags);
    for (size_t i = 0; i < unit->diags.list.count; i++) {
        const Diag *diag = unit->diags.list.items[i];
        if (diag->severity == SEVERITY_ERROR && diag->loc.path &&
            strcmp(diag->loc.path, unit->job.file->path) != 0) {
            blame(stage, unit, diag->loc.path);
        }
    }
}

// A source that is new itself gets one try, for the faults that are its own.
static void pass_over_if_doomed(CompileStage *stage, Task *task, Arena *scratch) {
    if (!awaits_front_end(task) || (task->leads_a_source && !task->text_is_known)) {
        return;
    }
    IncludeLog log = {.search = stage->toolchain->includes, .arena = scratch};
    log.generated_prefix = "";
    include_log_start(&log, &task->unit->file, "");
    (void)include_log_walk(&log);
    for (size_t i = 1; i < log.list.count && !task->is_passed_over; i++) {
        const GlslFile *file = log.list.items[i].file;
        FaultyHeader *header = file ? map_get(&stage->headers_by_path, str_from(file->path)) : NULL;
        if (header && header->failures >= FAILURES_THAT_BLAME_A_HEADER) {
            header->passed_over++;
            task->is_passed_over = true;
        }
    }
}

static void run_wave(CompileStage *stage, Task **wave, size_t count) {
    const Workspace *workspace = stage->workspace;
    tell_of_errors(stage);
    // Where every module that compiles is wanted, only compiling tells which those are.
    bool wants_all = workspace->options->keep_going || stage->toolchain->results_to_give;
    Arena scratch = {0};
    for (size_t i = 0; i < count && stage->headers.count > 0 && !wants_all; i++) {
        pass_over_if_doomed(stage, wave[i], &scratch);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    for (size_t i = 0; i < count; i++) {
        while (awaits_front_end(wave[i]) && !workspace->cancelled) {
            run_on_workers(stage, wave, count, run_front_end);
        }
        if (wave[i]->unit->state == UNIT_FAILED) {
            note_failure(stage, wave[i]->unit);
        }
    }
}

// The order of the work

static int by_place(const void *left, const void *right) {
    const Task *a = *(Task *const *)left;
    const Task *b = *(Task *const *)right;
    return a->place != b->place ? (a->place < b->place ? -1 : 1) : (a > b) - (a < b);
}

// Nearest to the edit come the shaders whose own text is new. Those that only have a new header
// follow, shuffled, so that a fault which few of them reach is still met early.
static size_t make_queue(CompileStage *stage, Task **queue) {
    size_t count = 0;
    Map sources = {0};
    for (Task *task = stage->tasks; task < stage->tasks + stage->task_count; task++) {
        const Unit *unit = task->unit;
        if (unit->state == UNIT_FAILED) {
            note_failure(stage, unit);
        }
        if (unit->state != UNIT_WAITING) {
            stage->steps_done += FRONT_END_STEPS + OPTIMISER_STEPS;
            continue;
        }
        Str path = str_from(unit->job.file->path);
        task->leads_a_source = !map_get(&sources, path);
        map_put(&stage->arena, &sources, path, task);
        task->place = task->text_is_known ? hash_str(str_from(unit->variant->name)).low | 1 : 0;
        queue[count++] = task;
    }
    qsort(queue, count, sizeof *queue, by_place);
    return count;
}

static void compile_queue(CompileStage *stage, Task **queue, size_t count) {
    size_t wave = FIRST_WAVE;
    for (size_t first = 0; first < count; first += BATCH_SIZE) {
        size_t end = count - first < BATCH_SIZE ? count : first + BATCH_SIZE;
        // This round only asks, so that all the questions are on their way before any answer is
        // needed.
        if (stage->toolchain->remote) {
            run_on_workers(stage, queue + first, end - first, run_front_end);
        }
        for (size_t at = first, size; at < end; at += size) {
            size = end - at < wave ? end - at : wave;
            run_wave(stage, queue + at, size);
            wave = wave < BATCH_SIZE ? wave * 2 : wave;
        }
        optimise(stage, queue + first, end - first);
    }
}

// Remarks on the whole run

// Some shaders, and what their compiler lacked.
typedef struct Group {
    size_t count;
    const char *names;
    const char *lacking;
    Map seen;
} Group;

static const char *joined(Arena *arena, const char *list, const char *item) {
    return list ? str_format(arena, "%s, %s", list, item) : item;
}

static void add_to_group(Arena *arena, Group *group, const CompileJob *job) {
    if (group->count++ < NAMES_SHOWN) {
        group->names = joined(arena, group->names, job->variant->name);
    }
    if (job->lacking && !map_get(&group->seen, str_from(job->lacking))) {
        map_put(arena, &group->seen, str_from(job->lacking), job);
        group->lacking = joined(arena, group->lacking, job->lacking);
    }
}

static void remark_on_compilers(CompileStage *stage) {
    Diags *diags = &stage->workspace->diags;
    Group left_out = {0};
    Group external = {0};
    for (size_t i = 0; i < stage->task_count; i++) {
        const Unit *unit = stage->tasks[i].unit;
        if (unit->shader.missing_extension || unit->job.by_glslc) {
            add_to_group(&stage->arena, unit->shader.missing_extension ? &left_out : &external,
                         &unit->job);
        }
    }
    if (external.count > 0) {
        const char *reason = !compiler_is_built_in() ? "since there is no built-in compiler"
                             : external.lacking      ? "since the built-in compiler lacks "
                                                     : "as asked";
        diag_remark(diags, NO_LOC, "used %s for %zu shader%s, %s%s", stage->toolchain->glslc.path,
                    external.count, external.count == 1 ? "" : "s", reason,
                    external.lacking ? external.lacking : "");
    }
    if (left_out.count > 0) {
        const char *more = left_out.count > NAMES_SHOWN ? str_format(&stage->arena, " and %zu more",
                                                                     left_out.count - NAMES_SHOWN)
                                                        : "";
        diag_remark(
            diags, NO_LOC, "left out %zu optional variant%s, since the compiler lacks %s: %s%s",
            left_out.count, left_out.count == 1 ? "" : "s", left_out.lacking, left_out.names, more);
    }
}

static void report(CompileStage *stage) {
    Diags *diags = &stage->workspace->diags;
    for (size_t i = 0; i < stage->task_count; i++) {
        diags_append(diags, &stage->tasks[i].unit->diags);
    }
    for (size_t i = 0; i < stage->headers.count; i++) {
        const FaultyHeader *header = stage->headers.items[i];
        if (header->passed_over > 0) {
            diag_remark(diags, FILE_LOC(header->path),
                        "%zu more shader%s this file, and %s not compiled; --keep-going tries all",
                        header->passed_over, header->passed_over == 1 ? " includes" : "s include",
                        header->passed_over == 1 ? "was" : "were");
        }
    }
    if (diags->error_count == 0) {
        remark_on_compilers(stage);
    }
}

void compile_stage(Workspace *workspace) {
    CompileStage stage = {.workspace = workspace,
                          .toolchain = &workspace->snapshot->toolchain,
                          .context = context_of(workspace),
                          .has_failed = workspace->diags.error_count > 0,
                          .mutex = os_mutex_create()};
    if (stage.has_failed) {
        diags_append(&stage.errors, &workspace->diags);
    }
    stage.tasks = ARENA_ARRAY(&stage.arena, Task, workspace->variants.count);
    for (size_t i = 0; i < workspace->variants.count; i++) {
        Unit *unit = &workspace->units[i];
        if (unit->variant->is_shader && unit->state == UNIT_EXPANDED &&
            is_wanted_by_observer(workspace, unit->variant)) {
            stage.tasks[stage.task_count++].unit = unit;
        }
    }
    stage.toolchain->is_cancelled = is_cancelled;
    stage.toolchain->cancel_context = &stage;
    parallel_for(workspace->options->jobs, stage.task_count, recall, &stage);
    Task **queue = ARENA_ARRAY(&stage.arena, Task *, stage.task_count);
    compile_queue(&stage, queue, make_queue(&stage, queue));
    stage.toolchain->is_cancelled = NULL;
    report(&stage);
    pipelines_check(workspace);
    os_mutex_destroy(stage.mutex);
    diags_free(&stage.errors);
    arena_free(&stage.arena);
}
