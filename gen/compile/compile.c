#include "compile/compile.h"

#include "base/path.h"
#include "compile/image_formats.h"
#include "compile/job_heap.h"
#include "compile/messages.h"
#include "compile/settings.h"
#include "source/source.h"

#include <stdlib.h>
#include <string.h>

void toolchain_open(Toolchain *toolchain) {
    job_heap_start(toolchain->workers);
    compiler_start();
    toolchain->mutex = os_mutex_create();
    toolchain->prefer_glslc |= !compiler_is_built_in();
    if (toolchain->prefer_glslc && !toolchain->glslc_name) {
        toolchain->glslc_name = "glslc";
    }
    if (toolchain->cache &&
        !os_hash_program(compiler_library_names, COUNT_OF(compiler_library_names),
                         &toolchain->identity)) {
        // A compiler that cannot be told from another must share nothing with any.
        toolchain->identity = (Hash){os_process_id(), os_clock_ns()};
    }
}

void toolchain_close(Toolchain *toolchain) {
    os_mutex_destroy(toolchain->mutex);
    arena_free(&toolchain->arena);
    diags_free(&toolchain->glslc_failure);
}

const Glslc *toolchain_glslc(Toolchain *toolchain) {
    os_mutex_lock(toolchain->mutex);
    if (!toolchain->glslc_sought && toolchain->glslc_name &&
        !glslc_find(&toolchain->arena, toolchain->glslc_name, &toolchain->glslc,
                    &toolchain->glslc_failure)) {
        toolchain->glslc.path = NULL;
    }
    toolchain->glslc_sought = true;
    os_mutex_unlock(toolchain->mutex);
    return toolchain->glslc.path ? &toolchain->glslc : NULL;
}

void toolchain_forget_glslc(Toolchain *toolchain) {
    toolchain->glslc_sought = false;
    toolchain->glslc = (Glslc){0};
    diags_free(&toolchain->glslc_failure);
}

static void enter_library(const CompileJob *job, const char *part, Arena *scratch) {
    os_crash_guard_begin(str_format(
        scratch,
        "\n%s: error: %s crashed or overflowed its stack on variant '%s'\n"
        "note: the shaders finished so far are in the cache; --use-glslc tries another compiler\n",
        job->file->path, part, job->variant->name));
    job_heap_begin();
}

static void leave_library(void) {
    job_heap_end();
    os_crash_guard_end();
}

// Only -g puts names into the SPIR-V. Without it, equal sources share a cache entry.
static void start_log(const Toolchain *toolchain, CompileJob *job, Arena *arena) {
    const char *directory =
        job->settings.debug_info && toolchain->debug_directory ? toolchain->debug_directory : "";
    const char *name = job->file->generated_name
                           ? path_join(arena, directory, job->file->generated_name)
                           : path_file_name(job->file->path);
    job->includes =
        (IncludeLog){.search = toolchain->includes, .arena = arena, .generated_prefix = directory};
    include_log_start(&job->includes, job->file, job->settings.debug_info ? name : "spvgen-shader");
}

static Hash source_key(const CompileJob *job, const char *step) {
    Hash key = job->compiler_hash;
    hash_add_text(&key, step);
    hash_add(&key, settings_front_end_hash(&job->settings));
    hash_add_text(&key, job->includes.list.items[0].name);
    hash_add(&key, job->file->hash);
    return key;
}

// Other failures are not kept: they may be the machine's, and the author is about to edit anyway.
static bool is_worth_keeping(const CompileJob *job, bool compiled, Arena *scratch) {
    return compiled || messages_missing_extension(scratch, job->result.messages);
}

static void store(Toolchain *toolchain, Hash key, const IncludeLog *includes,
                  const StepResult *result, CompileWorker worker) {
    Span span = span_begin(toolchain->trace);
    entry_store(toolchain->cache, key, includes, result);
    span_end(span, STAGE_CACHE, worker.number, NULL);
}

static bool run_front_end(Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    job->compiler_hash = toolchain->identity;
    Span span = span_begin(toolchain->trace);
    Hash key = source_key(job, "front end");
    bool cached = entry_load_checking_includes(toolchain->cache, worker.scratch, &key,
                                               &job->includes, &job->result);
    span_end(span, STAGE_CACHE, worker.number, NULL);
    if (cached) {
        return job->result.unoptimised.count > 0;
    }
    job->ran_front_end = true;
    job->result = (StepResult){0};
    Buf messages = {0};
    span = span_begin(toolchain->trace);
    uint64_t start = os_thread_cpu_ns();
    enter_library(job, "glslang", worker.scratch);
    bool compiled = compiler_front_end(&job->settings, &job->includes, worker.scratch,
                                       &job->result.unoptimised, &messages);
    leave_library();
    job->result.cpu_ns = os_thread_cpu_ns() - start;
    job->result.messages = buf_finish(&messages, worker.scratch);
    span_end(span, STAGE_FRONT_END, worker.number, job->variant->name);
    if (is_worth_keeping(job, compiled, worker.scratch)) {
        store(toolchain, key, &job->includes, &job->result, worker);
    }
    return compiled;
}

static bool run_glslc(Toolchain *toolchain, const Glslc *glslc, CompileJob *job,
                      CompileWorker worker) {
    job->by_glslc = true;
    job->compiler_hash = toolchain->identity;
    hash_add(&job->compiler_hash, glslc->identity);
    start_log(toolchain, job, worker.lasting);
    glslc_scan_includes(&job->includes);
    Hash key = source_key(job, "glslc");
    hash_add_int(&key, job->settings.optimization);
    hash_add_int(&key, toolchain->want_unoptimised);
    for (size_t i = 1; i < job->includes.list.count; i++) {
        hash_add(&key, entry_include_answer(&job->includes.list.items[i]));
    }
    if (entry_load(toolchain->cache, worker.scratch, key, &job->result)) {
        return job->result.shipped.count > 0;
    }
    job->ran_front_end = true;
    Span span = span_begin(toolchain->trace);
    uint64_t start = os_clock_ns();
    bool compiled = glslc_compile(glslc, &job->settings, toolchain->want_unoptimised,
                                  &job->includes, worker.scratch, &job->result);
    job->result.cpu_ns = os_clock_ns() - start;
    span_end(span, STAGE_GLSLC, worker.number, job->variant->name);
    if (is_worth_keeping(job, compiled, worker.scratch)) {
        store(toolchain, key, NULL, &job->result, worker);
    }
    return compiled;
}

static CompileState report_failure(CompileJob *job, CompileWorker worker) {
    job->lacking = messages_missing_extension(worker.lasting, job->result.messages);
    if (job->lacking && job->variant->optional) {
        return COMPILE_LEFT_OUT;
    }
    messages_report(job->result.messages, true, &job->includes, job->diags);
    return COMPILE_FAILED;
}

static CompileState start_with_glslc(Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    const Glslc *glslc = toolchain_glslc(toolchain);
    if (!glslc) {
        diags_append(job->diags, &toolchain->glslc_failure);
        return COMPILE_FAILED;
    }
    if (!run_glslc(toolchain, glslc, job, worker)) {
        return report_failure(job, worker);
    }
    messages_report(job->result.messages, false, &job->includes, job->diags);
    StepResult optimised = {.shipped = job->result.shipped,
                            .optimiser_refusal = job->result.optimiser_refusal};
    compile_finish(job, &optimised);
    return COMPILE_DONE;
}

static CompileState refuse_target(const CompileJob *job) {
    if (job->variant->optional) {
        return COMPILE_LEFT_OUT;
    }
    diag_error(job->diags, job->variant->origin,
               "the built-in compiler is too old for %s; build spvgen against a newer shaderc, or "
               "name a newer glslc with --glslc",
               job->lacking);
    return COMPILE_FAILED;
}

static CompileState validate(Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    Span span = span_begin(toolchain->trace);
    Buf messages = {0};
    enter_library(job, "the validator", worker.scratch);
    bool valid = compiler_validate(&job->settings, job->result.unoptimised, &messages);
    leave_library();
    if (!valid) {
        diag_error(job->diags, FILE_LOC(job->file->path), "the SPIR-V is not valid: %.*s",
                   STR_ARG(str_trim(buf_str(&messages))));
    }
    buf_free(&messages);
    span_end(span, STAGE_VALIDATE, worker.number, job->variant->name);
    return valid ? COMPILE_DONE : COMPILE_FAILED;
}

static CompileState after_front_end(Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    messages_report(job->result.messages, false, &job->includes, job->diags);
    if (job->settings.optimization == OPTIMIZE_NONE) {
        job->result.shipped = job->result.unoptimised;
        return toolchain->check_only ? validate(toolchain, job, worker) : COMPILE_DONE;
    }
    Span span = span_begin(toolchain->trace);
    job->optimiser_key = toolchain->identity;
    hash_add(&job->optimiser_key,
             entry_optimiser_input(&job->settings, job->result.unoptimised, worker.scratch));
    StepResult optimised;
    bool cached = entry_load(toolchain->cache, worker.scratch, job->optimiser_key, &optimised);
    if (cached) {
        compile_finish(job, &optimised);
    } else {
        Spirv numbered = image_formats_numbered(worker.scratch, job->result.unoptimised);
        job->family_key = entry_optimiser_input(&job->settings, numbered, worker.scratch);
    }
    span_end(span, STAGE_CACHE, worker.number, NULL);
    return cached ? COMPILE_DONE : COMPILE_NEEDS_OPTIMISER;
}

// No compute shader can have these versions, and given one glslang first prints 260 KB of its
// built-in functions to standard output.
static bool check_version(const GlslFile *file, Diags *diags) {
    if (!source_has_version(file->text)) {
        diag_error(diags, (Loc){file->path, 1, 0},
                   "the shader has no #version; start it with '#version 450'");
        return false;
    }
    size_t at = str_find(file->text, STR("#version "));
    if (at == STR_NOT_FOUND ||
        !source_has_version(str_slice(file->text, 0, at + strlen("#version")))) {
        return true; // spelt otherwise, or in a comment
    }
    unsigned long version = strtoul(file->text.ptr + at + strlen("#version"), NULL, 10);
    if (version < 110 || version > 140) {
        return true;
    }
    uint32_t line = source_locate(file->path, file->text, at).line;
    if (file->expansion && line <= file->expansion->line_count) {
        line = file->expansion->source_lines[line - 1];
    }
    diag_error(diags, (Loc){file->path, line, 0},
               "#version %lu has no compute shaders; use '#version 450'", version);
    return false;
}

CompileState compile_start(Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    job->settings = toolchain->defaults;
    if (!check_version(job->file, job->diags) ||
        !settings_apply_variant(&job->settings, job->variant, worker.lasting, job->diags)) {
        return COMPILE_FAILED;
    }
    if (toolchain->check_only) {
        job->settings.optimization = OPTIMIZE_NONE;
    }
    job->settings_hash = settings_front_end_hash(&job->settings);
    hash_add_int(&job->settings_hash, job->settings.optimization);
    if (toolchain->prefer_glslc) {
        return start_with_glslc(toolchain, job, worker);
    }
    start_log(toolchain, job, worker.lasting);
    if (!compiler_knows_target(job->settings.vulkan_minor)) {
        job->lacking = str_format(worker.lasting, "Vulkan 1.%u", job->settings.vulkan_minor);
        return toolchain->glslc_name ? start_with_glslc(toolchain, job, worker)
                                     : refuse_target(job);
    }
    if (run_front_end(toolchain, job, worker)) {
        return after_front_end(toolchain, job, worker);
    }
    job->lacking = messages_missing_extension(worker.lasting, job->result.messages);
    return job->lacking && toolchain->glslc_name ? start_with_glslc(toolchain, job, worker)
                                                 : report_failure(job, worker);
}

StepResult compile_optimise(Toolchain *toolchain, const CompileJob *job, CompileWorker worker) {
    StepResult optimised = {0};
    Buf messages = {0};
    Span span = span_begin(toolchain->trace);
    uint64_t start = os_thread_cpu_ns();
    enter_library(job, "the optimiser", worker.scratch);
    bool accepted = compiler_optimise(&job->settings, job->result.unoptimised, worker.scratch,
                                      &optimised.shipped, &messages);
    leave_library();
    optimised.cpu_ns = os_thread_cpu_ns() - start;
    span_end(span, STAGE_OPTIMISE, worker.number, job->variant->name);
    if (!accepted) {
        buf_add_text(&messages, messages.len > 0 ? "" : "it gave no reason");
        optimised.optimiser_refusal = buf_finish(&messages, worker.scratch);
    }
    buf_free(&messages);
    store(toolchain, job->optimiser_key, NULL, &optimised, worker);
    return optimised;
}

// The validator does read the formats, so each module must pass it for itself.
static bool optimiser_would_accept(Toolchain *toolchain, const CompileJob *job,
                                   CompileWorker worker) {
    Span span = span_begin(toolchain->trace);
    enter_library(job, "the validator", worker.scratch);
    bool accepted = compiler_optimiser_accepts(&job->settings, job->result.unoptimised);
    leave_library();
    span_end(span, STAGE_VALIDATE, worker.number, job->variant->name);
    return accepted;
}

StepResult compile_optimise_like(Toolchain *toolchain, const CompileJob *job,
                                 const CompileJob *relative, const StepResult *its_outcome,
                                 CompileWorker worker) {
    if (hash_equal(job->optimiser_key, relative->optimiser_key)) {
        return *its_outcome;
    }
    if (its_outcome->shipped.count == 0 || !optimiser_would_accept(toolchain, job, worker)) {
        return compile_optimise(toolchain, job, worker);
    }
    StepResult optimised = *its_outcome;
    optimised.shipped =
        image_formats_exchanged(worker.scratch, its_outcome->shipped, relative->result.unoptimised,
                                job->result.unoptimised);
    store(toolchain, job->optimiser_key, NULL, &optimised, worker);
    return optimised;
}

void compile_finish(CompileJob *job, const StepResult *optimised) {
    job->result.cpu_ns += optimised->cpu_ns;
    job->result.shipped =
        optimised->shipped.count > 0 ? optimised->shipped : job->result.unoptimised;
    Str refusal = optimised->optimiser_refusal;
    Str reason;
    if (str_next_line(&refusal, &reason)) {
        diag_warning(job->diags, "unoptimised", FILE_LOC(job->file->path),
                     "the optimiser refused this shader, so it ships unoptimised: %.*s",
                     STR_ARG(reason));
    }
}
