// Compiling one shader through the cache, in two steps, with whichever compiler suits it.
//
// The first step is glslang, the "front end". The second is the optimiser, unless at -O0, and
// then the validator, which sees the very bytes that ship. Each step includes its repairs.
#ifndef SPVGEN_COMPILE_COMPILE_H
#define SPVGEN_COMPILE_COMPILE_H

#include "compile/toolchain.h"

// Fill the first group.
typedef struct CompileJob {
    const Variant *variant;
    const GlslFile *file;
    Diags *diags;
    bool may_ask_remote;
    bool cannot_be_cancelled;

    CompileSettings settings;
    Optimization level_of_build; // differs from that of the settings in a run that only checks
    IncludeLog includes;
    Hash settings_hash;   // for --explain
    Hash compiler_hash;   // likewise
    Hash optimiser_key;   // of the second step; jobs with equal keys have the same result
    Hash family_key;      // jobs with equal keys can share one run of the optimiser
    StepResult result;    // `shipped` is empty until the job is done
    const char *lacking;  // the extension or target that the built-in compiler, or both, lack
    RemoteLookup *lookup; // set if the remote cache was asked for the work of the present compiler
    bool has_settings;    // from the start, as a sealed job does
    bool is_prepared;
    bool by_glslc;
    bool came_from_remote;
    bool ran_front_end;
    bool ran_optimiser;
} CompileJob;

typedef enum CompileState {
    COMPILE_FAILED,
    COMPILE_LEFT_OUT,     // an optional variant
    COMPILE_ASKED_REMOTE, // call compile_start() again, after starting the other jobs
    COMPILE_NEEDS_OPTIMISER,
    COMPILE_DONE,
} CompileState;

// A worker's memory. The modules and messages of a result are in `scratch`.
typedef struct CompileWorker {
    int number;
    Arena *lasting;
    Arena *scratch;
} CompileWorker;

// Chooses the job's settings, and starts its log of includes. compile_start() does it otherwise.
bool compile_prepare(const Toolchain *toolchain, CompileJob *job, CompileWorker worker);
// Of all that decides the outcome of a prepared job, but for its includes and an external glslc.
Hash compile_key(const Toolchain *toolchain, const CompileJob *job);
// Runs the front end, and takes the second step too unless that means running the optimiser.
CompileState compile_start(Toolchain *toolchain, CompileJob *job, CompileWorker worker);
// In place of that: only reports what the built-in glslang says of a prepared job. False if that is
// an error. True promises nothing.
bool compile_parse(Toolchain *toolchain, CompileJob *job, CompileWorker worker);
// Whether the job's unoptimised module is valid, which is far quicker to learn than its result.
bool compile_input_is_valid(Toolchain *toolchain, const CompileJob *job, CompileWorker worker);
// Runs the optimiser, and gives its outcome for compile_finish().
StepResult compile_optimise(Toolchain *toolchain, const CompileJob *job, CompileWorker worker);
// The same outcome, from that of a `relative` with the same family key. Both jobs must still have
// their unoptimised modules.
StepResult compile_optimise_like(Toolchain *toolchain, const CompileJob *job,
                                 const CompileJob *relative, const StepResult *its_outcome,
                                 CompileWorker worker);
// Chooses the module that ships, and reports the verdict on it. Gives COMPILE_DONE or _FAILED.
CompileState compile_finish(Toolchain *toolchain, CompileJob *job, const StepResult *second_step);

#endif
