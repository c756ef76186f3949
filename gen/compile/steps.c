#include "compile/steps.h"

#include "compile/records.h"
#include "compile/repairs.h"

static Guard guard_for(Step step, const char *name) {
    return (Guard){.watchdog = step.toolchain->watchdog,
                   .path = step.job->file->path,
                   .variant = step.job->variant->name,
                   .step = name};
}

static void end_span(Step step, Span span, Stage stage) {
    span_end(span, stage, step.worker.number, step.job->variant->name);
}

// What a repair needs to run a compiler again.
typedef struct Rerun {
    Step step;
    IncludeLog *includes;
    GlslcCall call; // of an external glslc
    Str refusal;    // the optimiser's last
} Rerun;

// glslang reads some memory that it never wrote. Zeroing it keeps the output the same in every run.
enum { GLSLANG_FILL = 0 };

static StepResult run_glslang(void *context, const CompileSettings *settings) {
    const Rerun *rerun = context;
    Arena *scratch = rerun->step.worker.scratch;
    StepResult result = {0};
    Buf messages = {0};
    Guard guard = guard_for(rerun->step, "glslang");
    guard_begin(&guard, GLSLANG_FILL, scratch);
    (void)compiler_front_end(settings, rerun->includes, scratch, &result, &messages);
    guard_end(&guard);
    result.messages = buf_finish(&messages, scratch);
    return result;
}

static bool run_preprocessor(void *context, const CompileSettings *settings, Str *text) {
    const Rerun *rerun = context;
    Arena *scratch = rerun->step.worker.scratch;
    Buf messages = {0};
    Guard guard = guard_for(rerun->step, "glslang");
    guard_begin(&guard, GLSLANG_FILL, scratch);
    bool done = compiler_preprocess(settings, rerun->includes, scratch, text, &messages);
    guard_end(&guard);
    buf_free(&messages);
    return done;
}

static StepResult run_glslc(void *context, const CompileSettings *settings) {
    const Rerun *rerun = context;
    GlslcCall call = rerun->call;
    call.settings = *settings;
    call.settings.optimization = OPTIMIZE_NONE;
    StepResult result;
    (void)glslc_compile(&call, rerun->includes, &result);
    result.unoptimised = result.shipped;
    return result;
}

static bool run_glslc_preprocessor(void *context, const CompileSettings *settings, Str *text) {
    const Rerun *rerun = context;
    GlslcCall call = rerun->call;
    call.settings = *settings;
    return glslc_preprocess(&call, rerun->includes, text);
}

// Replaces the result's module with the repaired one, or its messages with the refusal.
static Repaired repair(Rerun *rerun, StepResult *result) {
    if (result->unoptimised.count == 0) {
        return (Repaired){0};
    }
    Step step = rerun->step;
    Span span = span_begin(step.toolchain->trace);
    FrontEnd front_end = {rerun,
                          rerun->call.glslc ? run_glslc_preprocessor : run_preprocessor,
                          rerun->call.glslc ? run_glslc : run_glslang,
                          rerun->includes,
                          &step.job->settings,
                          step.worker.scratch};
    Repaired repaired = repair_front_end(&front_end, result->unoptimised);
    result->unoptimised = repaired.module;
    result->messages = repaired.module.count > 0 ? result->messages : repaired.refusal;
    end_span(step, span, STAGE_REPAIR);
    return repaired;
}

StepResult step_parse(Step step, IncludeLog *includes) {
    return run_glslang(&(Rerun){.step = step, .includes = includes}, &step.job->settings);
}

StepResult step_front_end(Step step, IncludeLog *includes) {
    Rerun rerun = {.step = step, .includes = includes};
    Span span = span_begin(step.toolchain->trace);
    uint64_t start = os_thread_cpu_ns();
    StepResult result = run_glslang(&rerun, &step.job->settings);
    end_span(step, span, STAGE_FRONT_END);
    (void)repair(&rerun, &result);
    result.cpu_ns = os_thread_cpu_ns() - start;
    return result;
}

Str step_validate(Step step, Spirv module) {
    Span span = span_begin(step.toolchain->trace);
    Buf messages = {0};
    Guard guard = guard_for(step, "the validator");
    guard_begin(&guard, JOB_HEAP_NO_FILL, step.worker.scratch);
    bool valid = compiler_validate(&step.job->settings, module, &messages);
    guard_end(&guard);
    end_span(step, span, STAGE_VALIDATE);
    Str objection = str_trim(buf_finish(&messages, step.worker.scratch));
    return valid ? STR("") : objection.len > 0 ? objection : STR("the validator gave no reason");
}

static Spirv run_optimiser(void *context, Spirv input) {
    Rerun *rerun = context;
    Step step = rerun->step;
    Spirv output = {0};
    Buf messages = {0};
    Span span = span_begin(step.toolchain->trace);
    Guard guard = guard_for(step, "the optimiser");
    guard_begin(&guard, JOB_HEAP_NO_FILL, step.worker.scratch);
    (void)compiler_optimise(&step.job->settings, input, step.worker.scratch, &output, &messages);
    guard_end(&guard);
    end_span(step, span, STAGE_OPTIMISE);
    buf_add_text(&messages, messages.len > 0 ? "" : "it gave no reason");
    rerun->refusal = buf_finish(&messages, step.worker.scratch);
    return output;
}

static Str spoilt(Step step, Str objection) {
    return str_from(
        str_format(step.worker.scratch, "its own output is not valid: %.*s", STR_ARG(objection)));
}

// Sets `shipped`, or else `optimiser_refusal`.
static StepResult optimise(Step step, Spirv input) {
    Rerun rerun = {.step = step};
    input = optimiser_input(&step.job->settings, input, step.worker.scratch);
    Spirv output = run_optimiser(&rerun, input);
    if (output.count > 0) {
        output = repair_optimised(step.worker.scratch, input, output, run_optimiser, &rerun);
    }
    if (output.count == 0) {
        return (StepResult){.optimiser_refusal = rerun.refusal};
    }
    Str objection = step_validate(step, output);
    return objection.len > 0 ? (StepResult){.optimiser_refusal = spoilt(step, objection)}
                             : (StepResult){.shipped = output};
}

StepResult step_optimise(Step step) {
    uint64_t start = os_thread_cpu_ns();
    StepResult result = optimise(step, step.job->result.unoptimised);
    if (result.shipped.count == 0) {
        result.objection = step_validate(step, step.job->result.unoptimised);
    }
    result.cpu_ns = os_thread_cpu_ns() - start;
    return result;
}

static GlslcCall call_for(Step step, const Glslc *glslc) {
    return (GlslcCall){glslc, step.job->settings, watchdog_limits(step.toolchain->watchdog),
                       step.worker.scratch};
}

// The built-in validator refuses what is newer than itself, so a newer glslc gets a say.
static bool may_overrule_built_in(const Glslc *glslc) {
    return glslc &&
           (!compiler_is_built_in() || glslc->release == 0 || glslc->release > compiler_release());
}

Str step_validate_ready_module(Step step, const Glslc *glslc) {
    Str objection = step_validate(step, step.job->result.unoptimised);
    if (objection.len > 0 && may_overrule_built_in(glslc) && glslc->validator) {
        GlslcCall call = call_for(step, glslc);
        return glslc_validate(&call, step.job->result.unoptimised);
    }
    return objection;
}

// The objection to a module of glslc's. Without a spirv-val, a newer glslc vouches for a shader
// that it can optimise, since it validates on the way into its optimiser.
static Str validate_for_glslc(const Rerun *rerun, Spirv module) {
    GlslcCall call = rerun->call;
    Str objection = step_validate(rerun->step, module);
    if (objection.len == 0 || !may_overrule_built_in(call.glslc)) {
        return objection;
    }
    if (call.glslc->validator) {
        return glslc_validate(&call, module);
    }
    StepResult optimised;
    call.settings.optimization = OPTIMIZE_SIZE;
    return glslc_compile(&call, rerun->includes, &optimised)
               ? STR("")
               : str_trim(optimised.optimiser_refusal.len > 0 ? optimised.optimiser_refusal
                                                              : optimised.messages);
}

// glslc optimises only what it has compiled itself, so an edited module goes to the built-in
// optimiser. Sets `shipped`, or `optimiser_refusal`, or for any other failure only `messages`.
static StepResult optimise_for_glslc(Rerun *rerun, Repaired repaired) {
    Step step = rerun->step;
    if (repaired.module_is_edited) {
        return optimise(step, repaired.module);
    }
    StepResult result;
    if (!glslc_compile(&rerun->call, rerun->includes, &result)) {
        return result;
    }
    Spirv output = repair_optimised(step.worker.scratch, repaired.module, result.shipped,
                                    run_optimiser, rerun);
    if (output.count == 0) {
        return (StepResult){.optimiser_refusal = rerun->refusal};
    }
    // If the built-in validator takes the input, it knows enough to judge the output.
    Str objection = step_validate(step, output);
    if (objection.len > 0 && step_validate(step, repaired.module).len > 0) {
        objection = rerun->call.glslc->validator               ? validate_for_glslc(rerun, output)
                    : may_overrule_built_in(rerun->call.glslc) ? STR("")
                                                               : objection;
    }
    return objection.len > 0 ? (StepResult){.optimiser_refusal = spoilt(step, objection)}
                             : (StepResult){.shipped = output};
}

static void finish_with_glslc(Rerun *rerun, Repaired repaired, StepResult *result) {
    StepResult optimised = {0};
    if (rerun->call.settings.optimization != OPTIMIZE_NONE) {
        optimised = optimise_for_glslc(rerun, repaired);
        if (optimised.shipped.count == 0 && optimised.optimiser_refusal.len == 0) {
            *result = optimised;
            return;
        }
    }
    result->optimiser_refusal = optimised.optimiser_refusal;
    result->shipped = optimised.shipped.count > 0 ? optimised.shipped : repaired.module;
    if (optimised.shipped.count == 0) {
        result->objection = validate_for_glslc(rerun, repaired.module);
    }
}

StepResult step_glslc(Step step, const Glslc *glslc, IncludeLog *includes) {
    Rerun rerun = {.step = step, .includes = includes, .call = call_for(step, glslc)};
    Span span = span_begin(step.toolchain->trace);
    uint64_t start = os_clock_ns();
    StepResult result = run_glslc(&rerun, &step.job->settings);
    end_span(step, span, STAGE_GLSLC);
    Repaired repaired = repair(&rerun, &result);
    if (repaired.module.count == 0) {
        return (StepResult){.messages = result.messages};
    }
    const GlslFile *shader = includes->list.items[0].file;
    if (repaired.text) {
        includes->list.items[0].file = repaired.text;
        rerun.call.settings = repair_settings(&step.job->settings, step.worker.scratch);
    }
    finish_with_glslc(&rerun, repaired, &result);
    includes->list.items[0].file = shader;
    result.cpu_ns = os_clock_ns() - start;
    return result;
}
