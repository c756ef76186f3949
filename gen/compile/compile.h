// Compiling one shader through the cache, in two steps, with whichever compiler suits it.
#ifndef SPVGEN_COMPILE_COMPILE_H
#define SPVGEN_COMPILE_COMPILE_H

#include "base/trace.h"
#include "compile/entries.h"
#include "compile/glslc.h"

// One run's way of compiling. Fill the first group, call toolchain_open(), then share it.
typedef struct Toolchain {
    CompileSettings defaults;
    bool check_only;
    bool want_unoptimised;       // for reflection; costs an external glslc a second run
    const char *debug_directory; // where -g says that the generated files are
    const char *glslc_name;      // or NULL
    bool prefer_glslc;
    unsigned workers;
    IncludeSearch *includes;
    Cache *cache;
    Trace *trace;

    Hash identity; // of this program and the built-in compiler
    OsMutex *mutex;
    Arena arena;
    bool glslc_sought;
    Glslc glslc; // `path` is NULL unless a shader needed it and it works
    Diags glslc_failure;
} Toolchain;

void toolchain_open(Toolchain *toolchain);
void toolchain_close(Toolchain *toolchain);
// Finds and identifies it on the first call. NULL if that failed.
const Glslc *toolchain_glslc(Toolchain *toolchain);
void toolchain_forget_glslc(Toolchain *toolchain);

typedef struct CompileJob {
    const Variant *variant;
    const GlslFile *file;
    Diags *diags;

    CompileSettings settings;
    IncludeLog includes;
    Hash settings_hash;  // for --explain
    Hash compiler_hash;  // likewise
    Hash optimiser_key;  // jobs with equal keys have the same result
    Hash family_key;     // jobs with equal keys can share one run of the optimiser
    StepResult result;   // `shipped` is empty until the job is done
    const char *lacking; // the extension or target that the built-in compiler, or both, lack
    bool by_glslc;
    bool ran_front_end;
    bool ran_optimiser;
} CompileJob;

typedef enum CompileState {
    COMPILE_FAILED,
    COMPILE_LEFT_OUT, // an optional variant
    COMPILE_NEEDS_OPTIMISER,
    COMPILE_DONE,
} CompileState;

// A worker's memory. The modules and messages of a result are in `scratch`.
typedef struct CompileWorker {
    int number;
    Arena *lasting;
    Arena *scratch;
} CompileWorker;

// Runs the front end, and takes the second step too if the cache has it.
CompileState compile_start(Toolchain *toolchain, CompileJob *job, CompileWorker worker);
// Runs the optimiser, and gives its outcome for compile_finish().
StepResult compile_optimise(Toolchain *toolchain, const CompileJob *job, CompileWorker worker);
// The same outcome, from that of a `relative` with the same family key. Both jobs must still have
// their unoptimised modules.
StepResult compile_optimise_like(Toolchain *toolchain, const CompileJob *job,
                                 const CompileJob *relative, const StepResult *its_outcome,
                                 CompileWorker worker);
void compile_finish(CompileJob *job, const StepResult *optimised);

#endif
