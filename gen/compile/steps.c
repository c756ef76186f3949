#include "compile/steps.h"

#include "compile/stability.h"

static Guard guard_for(Step step, const char *name) {
    return (Guard){.watchdog = step.toolchain->watchdog,
                   .path = step.job->file->path,
                   .variant = step.job->variant->name,
                   .step = name};
}

static void end_span(Step step, Span span, Stage stage) {
    span_end(span, stage, step.worker.number, step.job->variant->name);
}

StepResult step_glslang(Step step, const CompileSettings *settings, IncludeLog *includes,
                        int fill) {
    StepResult result = {0};
    Buf messages = {0};
    Guard guard = guard_for(step, "glslang");
    guard_begin(&guard, fill, step.worker.scratch);
    (void)compiler_front_end(settings, includes, step.worker.scratch, &result.unoptimised,
                             &messages);
    guard_end(&guard);
    result.messages = buf_finish(&messages, step.worker.scratch);
    return result;
}

static Str join(Arena *arena, Str first, Str second) {
    return second.len == 0
               ? first
               : str_from(str_format(arena, "%.*s\n%.*s", STR_ARG(first), STR_ARG(second)));
}

StepResult step_front_end(Step step, IncludeLog *includes) {
    Span span = span_begin(step.toolchain->trace);
    uint64_t start = os_thread_cpu_ns();
    StepResult result = step_glslang(step, &step.job->settings, includes, STABLE_FILL);
    result.cpu_ns = os_thread_cpu_ns() - start;
    end_span(step, span, STAGE_FRONT_END);
    if (result.unoptimised.count > 0) {
        span = span_begin(step.toolchain->trace);
        Str warnings = stability_check(step, includes, result.unoptimised);
        result.messages = join(step.worker.scratch, result.messages, warnings);
        end_span(step, span, STAGE_STABILITY);
    }
    return result;
}

static Str validate_built_in(Step step, Spirv module) {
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

Str step_validate(Step step) {
    return validate_built_in(step, step.job->result.unoptimised);
}

StepResult step_optimise(Step step) {
    StepResult result = {0};
    Buf messages = {0};
    Span span = span_begin(step.toolchain->trace);
    uint64_t start = os_thread_cpu_ns();
    Guard guard = guard_for(step, "the optimiser");
    guard_begin(&guard, JOB_HEAP_NO_FILL, step.worker.scratch);
    bool accepted = compiler_optimise(&step.job->settings, step.job->result.unoptimised,
                                      step.worker.scratch, &result.shipped, &messages);
    guard_end(&guard);
    result.cpu_ns = os_thread_cpu_ns() - start;
    end_span(step, span, STAGE_OPTIMISE);
    if (!accepted) {
        buf_add_text(&messages, messages.len > 0 ? "" : "it gave no reason");
        result.optimiser_refusal = buf_finish(&messages, step.worker.scratch);
        result.objection = step_validate(step);
    }
    buf_free(&messages);
    return result;
}

bool step_optimiser_would_accept(Step step) {
    Span span = span_begin(step.toolchain->trace);
    Guard guard = guard_for(step, "the validator");
    guard_begin(&guard, JOB_HEAP_NO_FILL, step.worker.scratch);
    bool accepted = compiler_optimiser_accepts(&step.job->settings, step.job->result.unoptimised);
    guard_end(&guard);
    end_span(step, span, STAGE_VALIDATE);
    return accepted;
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
    Str objection = step_validate(step);
    if (objection.len > 0 && may_overrule_built_in(glslc) && glslc->validator) {
        GlslcCall call = call_for(step, glslc);
        return glslc_validate(&call, step.job->result.unoptimised);
    }
    return objection;
}

// For a module that glslc's optimiser has not accepted.
static Str validate_glslc_result(Step step, GlslcCall call, IncludeLog *includes,
                                 const StepResult *result) {
    Str objection = validate_built_in(step, result->shipped);
    if (objection.len == 0 || !may_overrule_built_in(call.glslc)) {
        return objection;
    }
    if (call.glslc->validator) {
        return glslc_validate(&call, result->shipped);
    }
    // glslc itself validates only on the way into its optimiser.
    StepResult optimised = *result;
    if (call.settings.optimization == OPTIMIZE_NONE) {
        call.settings.optimization = OPTIMIZE_SIZE;
        if (!glslc_compile(&call, false, includes, &optimised)) {
            return str_trim(optimised.messages);
        }
    }
    return str_trim(optimised.optimiser_refusal);
}

// glslc's heap is not ours to fill, but the built-in glslang has the same fault.
static Str check_stability_for_glslc(Step step, IncludeLog *includes, Spirv module) {
    if (!compiler_knows_target(step.job->settings.vulkan_minor) ||
        !stability_is_in_doubt(step.worker.scratch, module)) {
        return STR("");
    }
    Spirv ours = step_glslang(step, &step.job->settings, includes, STABLE_FILL).unoptimised;
    return ours.count > 0 ? stability_check(step, includes, ours) : STR("");
}

StepResult step_glslc(Step step, const Glslc *glslc, IncludeLog *includes) {
    StepResult result;
    GlslcCall call = call_for(step, glslc);
    Span span = span_begin(step.toolchain->trace);
    uint64_t start = os_clock_ns();
    bool compiled = glslc_compile(&call, step.toolchain->want_unoptimised, includes, &result);
    result.cpu_ns = os_clock_ns() - start;
    end_span(step, span, STAGE_GLSLC);
    if (!compiled) {
        return (StepResult){.messages = result.messages};
    }
    if (call.settings.optimization == OPTIMIZE_NONE || result.optimiser_refusal.len > 0) {
        result.objection = validate_glslc_result(step, call, includes, &result);
    }
    Spirv module = result.unoptimised.count > 0 ? result.unoptimised : result.shipped;
    result.messages = join(step.worker.scratch, result.messages,
                           check_stability_for_glslc(step, includes, module));
    return result;
}
