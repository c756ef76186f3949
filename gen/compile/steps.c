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

// The optimiser does not check its own output, and with an extension that it only half knows it can
// drop what is still in use. Checking every output would cost a build 8%, so those that keep to
// these extensions, with which thousands of real shaders come out valid, are taken on trust.
static bool uses_untried_extension(Spirv module) {
    static const char *const tried[] = {
        "SPV_KHR_16bit_storage",
        "SPV_KHR_8bit_storage",
        "SPV_KHR_bfloat16",
        "SPV_KHR_cooperative_matrix",
        "SPV_KHR_integer_dot_product",
        "SPV_KHR_storage_buffer_storage_class",
        "SPV_KHR_vulkan_memory_model",
        "SPV_NV_cooperative_matrix2",
        "SPV_NV_cooperative_matrix_decode_vector",
        "SPV_NV_tensor_addressing",
        "SPV_VALVE_mixed_float_dot_product",
    };
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS;
         instruction_next(module, &at, &next) && next.opcode != SpvOpMemoryModel;) {
        bool is_tried = next.opcode != SpvOpExtension;
        for (size_t i = 0; !is_tried && i < COUNT_OF(tried); i++) {
            is_tried = strcmp(tried[i], string_operand(next, 1)) == 0;
        }
        if (!is_tried) {
            return true;
        }
    }
    return false;
}

// "" if the optimiser's output is valid or trusted; otherwise worded as its refusal.
static Str doubt_optimiser(Step step, Spirv output) {
    Str objection = uses_untried_extension(output) ? validate_built_in(step, output) : STR("");
    return objection.len == 0
               ? objection
               : str_from(str_format(step.worker.scratch, "its own output is not valid: %.*s",
                                     STR_ARG(objection)));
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
    buf_add_text(&messages, messages.len > 0 ? "" : "it gave no reason");
    result.optimiser_refusal = accepted ? doubt_optimiser(step, result.shipped)
                                        : buf_finish(&messages, step.worker.scratch);
    if (result.optimiser_refusal.len > 0) {
        result.shipped = (Spirv){0};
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

// An objection to the output of glslc's optimiser counts if the validator has none to its input,
// which shows that it knows the extensions.
static void doubt_glslc_optimiser(Step step, GlslcCall call, IncludeLog *includes,
                                  StepResult *result) {
    Str refusal = compiler_is_built_in() ? doubt_optimiser(step, result->shipped) : STR("");
    StepResult plain;
    call.settings.optimization = OPTIMIZE_NONE;
    if (refusal.len > 0 && glslc_compile(&call, true, includes, &plain) &&
        validate_built_in(step, plain.shipped).len == 0) {
        result->shipped = result->unoptimised = plain.shipped;
        result->optimiser_refusal = refusal;
    }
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
    } else {
        doubt_glslc_optimiser(step, call, includes, &result);
    }
    Spirv module = result.unoptimised.count > 0 ? result.unoptimised : result.shipped;
    result.messages = join(step.worker.scratch, result.messages,
                           check_stability_for_glslc(step, includes, module));
    return result;
}
