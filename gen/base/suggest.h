// "Did you mean": the known names nearest to a misspelt one.
#ifndef SPVGEN_BASE_SUGGEST_H
#define SPVGEN_BASE_SUGGEST_H

#include "base/diag.h"

enum { SUGGEST_MAX = 3 };

// Start with {.wanted = name}, offer every known name, then report.
typedef struct Suggestion {
    Str wanted;
    Str nearest[SUGGEST_MAX]; // equally near, in the order offered
    size_t count;
    size_t distance;
} Suggestion;

void suggest_offer(Suggestion *suggestion, Str candidate);
// Adds the note "did you mean 'a' or 'b'?" if any candidate was near enough.
void suggest_report(const Suggestion *suggestion, Diags *diags, Diag *diag);

#endif
