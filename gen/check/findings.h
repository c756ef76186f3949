// Diagnostics made ready to show: the -W flags applied, and one fault of many variants merged.
#ifndef SPVGEN_CHECK_FINDINGS_H
#define SPVGEN_CHECK_FINDINGS_H

#include "base/warnings.h"
#include "workspace/workspace.h"

typedef struct Finding {
    const Diag *diag;    // the first of its kind
    Str key;             // what those of its kind share
    Severity severity;   // after -Werror
    StringList variants; // each that has it, in order
    // How many shaders the templates of `variants` have in all; 0 if unknown.
    size_t sibling_count;
    // The values that all of `variants` share, if there are several. The first
    // `distinguishing_count` of them differ in some sibling that does not have the finding.
    VEC(const Parameter *) common;
    size_t distinguishing_count;
} Finding;

typedef struct Findings {
    Arena arena;
    VEC(Finding *) list;
    size_t errors;
    size_t warnings;
} Findings;

// The result points into `diags` and `workspace`, which may be NULL.
Findings findings_collect(const WarningPolicy *policy, const Diags *diags,
                          const Workspace *workspace);
void findings_free(Findings *findings);

#endif
