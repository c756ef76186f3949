// The work on one shader, without the cache: each call into a compiler, guarded and traced.
#ifndef SPVGEN_COMPILE_STEPS_H
#define SPVGEN_COMPILE_STEPS_H

#include "compile/compile.h"

// What a step works on and with.
typedef struct Step {
    Toolchain *toolchain;
    const CompileJob *job;
    CompileWorker worker;
} Step;

// glslang alone, for its messages. Logs what it includes.
StepResult step_parse(Step step, IncludeLog *includes);
// glslang and its repairs. Logs what it includes.
StepResult step_front_end(Step step, IncludeLog *includes);
// The optimiser, its repairs, and the validator's verdict on what is to ship.
StepResult step_optimise(Step step);
// The validator's objection, or "".
Str step_validate(Step step, Spirv module);
// Both steps by an external glslc. `includes` holds a scan. Sets `shipped` if it compiled.
StepResult step_glslc(Step step, const Glslc *glslc, IncludeLog *includes);
// The objection to a ready module, by the newest validator at hand.
Str step_validate_ready_module(Step step, const Glslc *glslc);

#endif
