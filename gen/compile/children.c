// A request is a step's kind and one sealed job, and its answer is the step's result. Whatever else
// a child prints is its last words, if it turns out to end.
#include "compile/children.h"

#include "base/exchange.h"
#include "compile/records.h"

#include <stdlib.h>

// As within one process, only one step at a time may take more memory than this.
enum { LARGE_STEP_BYTES = 256 << 20 };

static StepResult run_here(Step step, StepKind kind, IncludeLog *includes) {
    switch (kind) {
    case STEP_FRONT_END:
        return step_front_end(step, includes);
    case STEP_PARSE:
        return step_parse(step, includes);
    case STEP_OPTIMISE:
        return step_optimise(step);
    case STEP_VALIDATE:
        break;
    }
    return (StepResult){.objection = step_validate(step, step.job->result.unoptimised)};
}

// The child

static void answer_request(void *bytes) {
    Arena arena = {0};
    RecordReader reader = {.rest = buf_str(bytes)};
    IncludeSearch search;
    include_search_init(&search, NULL, (StringList){0});
    Toolchain toolchain = {.workers = 1, .includes = &search};
    toolchain.options.memory_limit = record_read_int(&reader);
    toolchain.options.time_limit = (unsigned)record_read_int(&reader);
    StepKind kind = (StepKind)record_read_int(&reader);
    toolchain.debug_directory = record_read_text(&reader);
    StepResult so_far = entry_read_result(&reader);
    size_t count = 0;
    CompileJob *job = sealed_jobs_read(&arena, &reader, &search, &count);
    if (reader.damaged || count != 1) {
        fatal("error: the compiler's process was sent a damaged request\n");
    }
    job->result = so_far;
    toolchain_open(&toolchain);
    Step step = {&toolchain, job, {0, &arena, &arena}};
    (void)compile_prepare(&toolchain, job, step.worker);
    StepResult result = run_here(step, kind, &job->includes);

    Buf answer = {0};
    entry_write_result(&answer, &result);
    record_add_text(&answer, job->includes.refusal);
    entry_write_includes(&answer, &job->includes);
    exchange_answer(&answer);
    toolchain_close(&toolchain);
    include_search_free(&search);
    arena_free(&arena);
}

void children_serve(void) {
    Buf hello = {0};
    record_add_hash(&hello, toolchain_program_hash());
    exchange_answer(&hello);
    exchange_serve(answer_request);
}

// The parent

struct Children {
    Hash program;
    OsMutex *large_step;
    OsMutex *mutex;
    Arena arena;
    VEC(OsChild *) idle;
    bool cannot_start; // or not as the same compiler, after an upgrade of its libraries
};

Children *children_create(void) {
    Children *children = heap_resize(NULL, sizeof *children);
    *children = (Children){.program = toolchain_program_hash(),
                           .large_step = os_mutex_create(),
                           .mutex = os_mutex_create()};
    return children;
}

void children_destroy(Children *children) {
    if (!children) {
        return;
    }
    for (size_t i = 0; i < children->idle.count; i++) {
        os_child_end(children->idle.items[i]);
    }
    os_mutex_destroy(children->large_step);
    os_mutex_destroy(children->mutex);
    arena_free(&children->arena);
    free(children);
}

static OsChild *take_child(Children *children, Arena *scratch) {
    os_mutex_lock(children->mutex);
    OsChild *child = children->idle.count > 0 ? children->idle.items[--children->idle.count] : NULL;
    bool must_start = !child && !children->cannot_start;
    os_mutex_unlock(children->mutex);
    if (!must_start) {
        // One that has something to say unasked has been ended from outside.
        bool has_ended = child && os_child_wait(child, 0);
        os_child_end(has_ended ? child : NULL);
        return has_ended ? take_child(children, scratch) : child;
    }
    child = os_child_start(NULL, CHILD_ARGUMENT);
    Str hello;
    if (child && exchange_await(child, NULL, NULL, scratch, &hello) &&
        str_equal(hello, hash_as_key(&children->program))) {
        return child;
    }
    os_child_end(child);
    os_mutex_lock(children->mutex);
    children->cannot_start = true;
    os_mutex_unlock(children->mutex);
    return NULL;
}

static void give_back(Children *children, OsChild *child) {
    os_mutex_lock(children->mutex);
    VEC_PUSH(&children->arena, &children->idle, child);
    os_mutex_unlock(children->mutex);
}

static bool write_request(Buf *request, Step step, StepKind kind, OsLimits limits) {
    const CompileJob *job = step.job;
    record_add_int(request, limits.memory_bytes);
    record_add_int(request, limits.cpu_seconds);
    record_add_int(request, kind);
    record_add_text(request, step.toolchain->debug_directory);
    entry_write_result(request, &(StepResult){.unoptimised = kind == STEP_FRONT_END
                                                                 ? (Spirv){0}
                                                                 : job->result.unoptimised});
    JobSealer sealer = {0};
    Diags ignored = {0}; // the job's settings have been chosen once already
    (void)job_sealer_add(&sealer, step.toolchain, job->variant, job->file, &ignored);
    diags_free(&ignored);
    bool is_sealed = sealer.job_count == 1;
    job_sealer_finish(&sealer, request);
    return is_sealed;
}

// False if no child could take the step, or if one was not given every file that it asked for.
static bool run_in_child(Step step, StepKind kind, IncludeLog *includes, OsLimits limits,
                         StepResult *result) {
    Children *children = step.toolchain->children;
    Buf request = {0};
    OsChild *child = write_request(&request, step, kind, limits)
                         ? take_child(children, step.worker.scratch)
                         : NULL;
    if (child) {
        exchange_ask(child, buf_str(&request));
    }
    buf_free(&request);
    if (!child) {
        return false;
    }
    RecordReader reader = {0};
    const Toolchain *heeded = step.job->cannot_be_cancelled ? &(Toolchain){0} : step.toolchain;
    if (!exchange_await(child, heeded->is_cancelled, heeded->cancel_context, step.worker.scratch,
                        &reader.rest)) {
        os_child_end(child);
        Str said = str_trim(reader.rest);
        *result = (StepResult){.last_words = said.len > 0 ? said : STR("the compiler was ended")};
        return true;
    }
    give_back(children, child);
    *result = entry_read_result(&reader);
    const char *refusal = record_read_text(&reader);
    if (!includes) {
        return true;
    }
    const Inclusion shader = includes->list.items[0];
    if (!entry_includes_match(&reader, includes, &(Hash){0})) {
        include_log_start(includes, shader.file, shader.name);
        return false;
    }
    includes->refusal = refusal ? str_copy(includes->arena, str_from(refusal)) : NULL;
    return true;
}

// The variants of a runaway template all run away, so the first speaks for the rest. Notes
// `last_words` if there are any, and returns those that are noted.
static Str last_words_of_source(Step step, Str last_words) {
    Toolchain *toolchain = step.toolchain;
    Str path = str_from(step.job->file->path);
    os_mutex_lock(toolchain->mutex);
    const char *noted = map_get(&toolchain->crashes, path);
    if (!noted && last_words.len > 0) {
        noted = str_copy(&toolchain->arena, last_words);
        map_put(&toolchain->arena, &toolchain->crashes, path, noted);
    }
    os_mutex_unlock(toolchain->mutex);
    return noted ? str_from(noted) : (Str){0};
}

static bool run_in_children(Step step, StepKind kind, IncludeLog *includes, StepResult *result) {
    const Toolchain *toolchain = step.toolchain;
    OsLimits limits = watchdog_limits(toolchain->watchdog);
    OsLimits modest = limits;
    modest.memory_bytes =
        limits.memory_bytes < LARGE_STEP_BYTES ? limits.memory_bytes : LARGE_STEP_BYTES;
    uint64_t start = os_clock_ns();
    bool ran = run_in_child(step, kind, includes, modest, result);
    bool may_want_memory = ran && result->last_words.len > 0 &&
                           modest.memory_bytes < limits.memory_bytes &&
                           (os_clock_ns() - start) / 1000000000 < limits.cpu_seconds;
    if (may_want_memory) {
        os_mutex_lock(toolchain->children->large_step);
        result->last_words = last_words_of_source(step, (Str){0});
        ran = result->last_words.len > 0 || run_in_child(step, kind, includes, limits, result);
    }
    if (ran && result->last_words.len > 0) {
        result->last_words = last_words_of_source(step, result->last_words);
    }
    if (may_want_memory) {
        os_mutex_unlock(toolchain->children->large_step);
    }
    return ran;
}

StepResult children_run(Step step, StepKind kind, IncludeLog *includes) {
    static const Stage stages[] = {STAGE_FRONT_END, STAGE_OPTIMISE, STAGE_VALIDATE,
                                   STAGE_FRONT_END};
    if (!step.toolchain->children) {
        return run_here(step, kind, includes);
    }
    Span span = span_begin(step.toolchain->trace);
    StepResult result = {.last_words = last_words_of_source(step, (Str){0})};
    if (result.last_words.len == 0 && !run_in_children(step, kind, includes, &result)) {
        return run_here(step, kind, includes);
    }
    span_end(span, stages[kind], step.worker.number, step.job->variant->name);
    return result;
}

// They are lines that were ready to print, each with its place and severity before the text.
void children_report(Str last_words, const CompileJob *job) {
    Diag *diag = NULL;
    for (Str line; str_next_line(&last_words, &line);) {
        Str label = diag ? STR("note: ") : STR("error: ");
        size_t at = str_find(line, label);
        line = str_skip(line, at == STR_NOT_FOUND ? 0 : at + label.len);
        if (diag) {
            diag_note(job->diags, diag, NO_LOC, "%.*s", STR_ARG(line));
        } else {
            diag = diag_error(job->diags, FILE_LOC(job->file->path), "%.*s", STR_ARG(line));
        }
    }
}
