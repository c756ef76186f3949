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

// glslang alone, with every new object of its heap filled with `fill`. Logs what it includes.
StepResult step_glslang(Step step, const CompileSettings *settings, IncludeLog *includes, int fill);
// glslang, and the search for the constants that it miscompiles.
StepResult step_front_end(Step step, IncludeLog *includes);
// If the optimiser refuses the job's module, or spoils it, this also asks the validator about it.
StepResult step_optimise(Step step);
bool step_optimiser_would_accept(Step step);
// The validator's objection to the job's module, or "".
Str step_validate(Step step);
// Both steps by an external glslc. `includes` holds a scan. Sets `shipped` if it compiled.
StepResult step_glslc(Step step, const Glslc *glslc, IncludeLog *includes);
// The objection to a ready module, by the newest validator at hand.
Str step_validate_ready_module(Step step, const Glslc *glslc);

#endif
