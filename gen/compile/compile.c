#include "compile/compile.h"

#include "base/path.h"
#include "compile/image_formats.h"
#include "compile/messages.h"
#include "compile/settings.h"
#include "compile/steps.h"

// Only -g puts names into the SPIR-V. Without it, equal sources share a cache entry.
static void start_log(const Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    const char *directory =
        job->settings.debug_info && toolchain->debug_directory ? toolchain->debug_directory : "";
    const char *name = job->file->generated_name
                           ? path_join(worker.lasting, directory, job->file->generated_name)
                           : path_file_name(job->file->path);
    job->includes = (IncludeLog){.search = toolchain->includes,
                                 .arena = worker.lasting,
                                 .scratch = worker.scratch,
                                 .generated_prefix = directory};
    include_log_start(&job->includes, job->file, job->settings.debug_info ? name : "spvgen-shader");
}

static Hash source_key(const Toolchain *toolchain, const CompileJob *job, const char *step) {
    Hash key = job->compiler_hash;
    hash_add_text(&key, step);
    hash_add_int(&key, toolchain->options.check_only); // it looks harder for unstable output
    hash_add(&key, settings_front_end_hash(&job->settings));
    hash_add_text(&key, job->includes.list.items[0].name);
    hash_add(&key, job->file->hash);
    return key;
}

// Other failures are not kept: they may be the machine's, and the author is about to edit anyway.
static bool is_worth_keeping(const StepResult *result, Arena *scratch) {
    return result->unoptimised.count > 0 || result->shipped.count > 0 ||
           messages_missing_extension(scratch, result->messages);
}

static bool load(Step step, Hash key, StepResult *result) {
    Span span = span_begin(step.toolchain->trace);
    bool found = entry_load(step.toolchain->cache, step.worker.scratch, key, result);
    span_end(span, STAGE_CACHE, step.worker.number, NULL);
    return found;
}

static void store(Step step, Hash key, const IncludeLog *includes, const StepResult *result) {
    Span span = span_begin(step.toolchain->trace);
    entry_store(step.toolchain->cache, key, includes, result);
    span_end(span, STAGE_CACHE, step.worker.number, NULL);
}

static void report_objection(const Toolchain *toolchain, const CompileJob *job, Str objection) {
    Loc loc = FILE_LOC(job->file->path);
    Str reason = STR("");
    (void)str_next_line(&objection, &reason);
    Diag *diag =
        toolchain->options.ships_invalid
            ? diag_warning(job->diags, "invalid-spirv", loc, "the SPIR-V is not valid: %.*s",
                           STR_ARG(reason))
            : diag_error(job->diags, loc, "the SPIR-V is not valid: %.*s", STR_ARG(reason));
    diag->warning_name = "invalid-spirv";
    for (Str line; str_next_line(&objection, &line);) {
        if (str_trim(line).len > 0) {
            diag_note(job->diags, diag, NO_LOC, "%.*s", STR_ARG(str_trim(line)));
        }
    }
    if (!toolchain->options.ships_invalid) {
        diag_note(job->diags, diag, NO_LOC,
                  "if the validator is wrong or too old, -Wno-error=invalid-spirv ships the "
                  "module anyway");
    }
}

CompileState compile_finish(Toolchain *toolchain, CompileJob *job, const StepResult *second_step) {
    job->result.cpu_ns += second_step->cpu_ns;
    job->result.shipped =
        second_step->shipped.count > 0 ? second_step->shipped : job->result.unoptimised;
    if (second_step->objection.len > 0) {
        report_objection(toolchain, job, second_step->objection);
        if (!toolchain->options.ships_invalid) {
            return COMPILE_FAILED;
        }
    }
    Str refusal = second_step->optimiser_refusal;
    Str reason;
    if (str_next_line(&refusal, &reason)) {
        diag_warning(job->diags, "unoptimised", FILE_LOC(job->file->path),
                     "the optimiser refused this shader, so it ships unoptimised: %.*s",
                     STR_ARG(reason));
    }
    return COMPILE_DONE;
}

static CompileState report_failure(CompileJob *job, CompileWorker worker) {
    job->lacking = messages_missing_extension(worker.lasting, job->result.messages);
    if (job->lacking && job->variant->optional) {
        return COMPILE_LEFT_OUT;
    }
    messages_report(job->result.messages, true, &job->includes, job->diags);
    return COMPILE_FAILED;
}

// An external glslc

static Hash glslc_key(const Toolchain *toolchain, const CompileJob *job) {
    Hash key = source_key(toolchain, job, "glslc");
    hash_add_int(&key, job->settings.optimization);
    hash_add_int(&key, toolchain->want_unoptimised);
    for (size_t i = 1; i < job->includes.list.count; i++) {
        hash_add(&key, entry_include_answer(&job->includes.list.items[i]));
    }
    return key;
}

static CompileState start_with_glslc(Step step, CompileJob *job) {
    Toolchain *toolchain = step.toolchain;
    const Glslc *glslc = toolchain_glslc(toolchain);
    if (!glslc) {
        diags_append(job->diags, &toolchain->glslc_failure);
        return COMPILE_FAILED;
    }
    job->by_glslc = true;
    job->compiler_hash = toolchain->identity;
    hash_add(&job->compiler_hash, glslc->identity);
    start_log(toolchain, job, step.worker);
    glslc_scan_includes(&job->includes);
    Hash key = glslc_key(toolchain, job);
    if (!load(step, key, &job->result)) {
        job->ran_front_end = true;
        job->result = step_glslc(step, glslc, &job->includes);
        if (is_worth_keeping(&job->result, step.worker.scratch)) {
            store(step, key, NULL, &job->result);
        }
    }
    if (job->result.shipped.count == 0) {
        return report_failure(job, step.worker);
    }
    messages_report(job->result.messages, false, &job->includes, job->diags);
    StepResult second_step = job->result;
    second_step.cpu_ns = 0; // counted already
    return compile_finish(toolchain, job, &second_step);
}

// The built-in compiler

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

static CompileState start_second_step(Step step, CompileJob *job) {
    Arena *scratch = step.worker.scratch;
    StepResult second_step = {0};
    job->optimiser_key = step.toolchain->identity;
    hash_add(&job->optimiser_key,
             entry_optimiser_input(&job->settings, job->result.unoptimised, scratch));
    if (load(step, job->optimiser_key, &second_step)) {
        return compile_finish(step.toolchain, job, &second_step);
    }
    if (job->settings.optimization == OPTIMIZE_NONE) {
        second_step = (StepResult){.objection = step_validate(step)};
        store(step, job->optimiser_key, NULL, &second_step);
        return compile_finish(step.toolchain, job, &second_step);
    }
    Spirv numbered = image_formats_numbered(scratch, job->result.unoptimised);
    job->family_key = entry_optimiser_input(&job->settings, numbered, scratch);
    return COMPILE_NEEDS_OPTIMISER;
}

static CompileState start_with_built_in(Step step, CompileJob *job) {
    Toolchain *toolchain = step.toolchain;
    CompileWorker worker = step.worker;
    start_log(toolchain, job, worker);
    if (!compiler_knows_target(job->settings.vulkan_minor)) {
        job->lacking = str_format(worker.lasting, "Vulkan 1.%u", job->settings.vulkan_minor);
        return toolchain->options.glslc ? start_with_glslc(step, job) : refuse_target(job);
    }
    Span span = span_begin(toolchain->trace);
    Hash key = source_key(toolchain, job, "front end");
    bool cached = entry_load_checking_includes(toolchain->cache, worker.scratch, &key,
                                               &job->includes, &job->result);
    span_end(span, STAGE_CACHE, worker.number, NULL);
    if (!cached) {
        job->ran_front_end = true;
        job->result = step_front_end(step, &job->includes);
        if (is_worth_keeping(&job->result, worker.scratch)) {
            store(step, key, &job->includes, &job->result);
        }
    }
    if (job->result.unoptimised.count > 0) {
        messages_report(job->result.messages, false, &job->includes, job->diags);
        return start_second_step(step, job);
    }
    job->lacking = messages_missing_extension(worker.lasting, job->result.messages);
    return job->lacking && toolchain->options.glslc ? start_with_glslc(step, job)
                                                    : report_failure(job, worker);
}

StepResult compile_optimise(Toolchain *toolchain, const CompileJob *job, CompileWorker worker) {
    Step step = {toolchain, job, worker};
    StepResult optimised = step_optimise(step);
    store(step, job->optimiser_key, NULL, &optimised);
    return optimised;
}

StepResult compile_optimise_like(Toolchain *toolchain, const CompileJob *job,
                                 const CompileJob *relative, const StepResult *its_outcome,
                                 CompileWorker worker) {
    Step step = {toolchain, job, worker};
    if (hash_equal(job->optimiser_key, relative->optimiser_key)) {
        return *its_outcome;
    }
    // The validator does read the formats, so each module must pass it for itself.
    if (its_outcome->shipped.count == 0 || !step_optimiser_would_accept(step)) {
        return compile_optimise(toolchain, job, worker);
    }
    StepResult optimised = *its_outcome;
    optimised.shipped =
        image_formats_exchanged(worker.scratch, its_outcome->shipped, relative->result.unoptimised,
                                job->result.unoptimised);
    store(step, job->optimiser_key, NULL, &optimised);
    return optimised;
}

// A ready module

static CompileState start_with_ready_module(Step step, CompileJob *job) {
    Toolchain *toolchain = step.toolchain;
    Str bytes = job->file->text;
    Spirv module = {arena_copy(step.worker.scratch, bytes.ptr, bytes.len), bytes.len / 4};
    start_log(toolchain, job, step.worker);
    if (bytes.len % 4 != 0 || !spirv_has_header(module)) {
        diag_error(
            job->diags, FILE_LOC(job->file->path), "this is not a SPIR-V module: %s",
            module.count > 0 && module.words[0] == SPIRV_MAGIC
                ? "it is cut short or damaged, perhaps by a change of line ends"
                : "it does not start with SPIR-V's magic number, in this machine's byte order");
        return COMPILE_FAILED;
    }
    job->result.unoptimised = module;
    settings_fit_module(&job->settings, module);
    const Glslc *glslc = toolchain_glslc(toolchain);
    Hash key = source_key(toolchain, job, "ready module");
    hash_add(&key, glslc ? glslc->identity : (Hash){0});
    StepResult verdict = {0};
    if (!load(step, key, &verdict)) {
        verdict = (StepResult){.objection = step_validate_ready_module(step, glslc)};
        store(step, key, NULL, &verdict);
    }
    return compile_finish(toolchain, job, &verdict);
}

CompileState compile_start(Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    Step step = {toolchain, job, worker};
    if (!settings_choose(&job->settings, &toolchain->options, job->variant, job->file,
                         worker.lasting, job->diags)) {
        return COMPILE_FAILED;
    }
    job->settings_hash = settings_front_end_hash(&job->settings);
    hash_add_int(&job->settings_hash, job->settings.optimization);
    job->compiler_hash = toolchain->identity;
    return job->variant->source->is_spirv    ? start_with_ready_module(step, job)
           : toolchain->options.prefer_glslc ? start_with_glslc(step, job)
                                             : start_with_built_in(step, job);
}
