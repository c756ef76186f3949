// A trial is one case run on one variant: finding them all, and running one.
#ifndef SPVGEN_RUNNER_TRIALS_H
#define SPVGEN_RUNNER_TRIALS_H

#include "pipeline/project.h"
#include "runner/cases.h"
#include "runner/runner.h"

typedef enum Verdict { TRIAL_PASSED, TRIAL_FAILED, TRIAL_SKIPPED, VERDICT_COUNT } Verdict;

typedef struct Trial {
    const Case *test;
    const char *variant;
    StringList step_variants; // the shader of each step
    const char *skip_reason;  // set by trial_run()
} Trial;
typedef VEC(Trial) Trials;

// trials.c. These take a project that is listed, with nothing deselected, and report to it.

// Reads the .cases files in the directories of its sources.
bool cases_load(Project *project, Cases *cases);
// It is an error if a name or glob in a case matches no variant, unless the project is only a part
// of the tree that the cases were written for.
bool trials_list(Project *project, bool is_part, const Cases *cases, Trials *trials);

// trial_run.c. These take a compiled project.

// Reports the values of each case that none of its trials' shaders takes. It passes over a case
// with a shader that the project lacks.
bool trials_check_names(const Trials *trials, const Project *project, Diags *diags);
// A failure is explained in the runner's diagnostics.
Verdict trial_run(Trial *trial, const Project *project, Runner *runner);

#endif
