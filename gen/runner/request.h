// What to give a shader, how much of it to dispatch, and what it should write.
#ifndef SPVGEN_RUNNER_REQUEST_H
#define SPVGEN_RUNNER_REQUEST_H

#include "runner/compare.h"
#include "runner/values.h"

typedef struct Workgroup {
    uint32_t size[3]; // 0 on an axis that was not given
} Workgroup;
typedef VEC(Workgroup) Workgroups;

typedef struct Request {
    Values values;
    Settings expectations;
    StringList expressions; // every text in which a name may stand
    const char *size;
    bool size_counts_groups;
    Workgroups workgroups;
    Tolerance tolerance;
    bool is_from_case; // messages then name keys, not flags
} Request;

// Adds to `list`, which is the request's `expectations` or its `values.settings`.
void request_add(Request *request, Settings *list, Setting setting);
void request_set_size(Request *request, const char *size, bool counts_groups);

// Each reports text that it cannot read, as an error about `subject`.
bool workgroup_parse(const char *subject, const char *text, Workgroup *workgroup, Loc loc,
                     Diags *diags);
bool tolerance_parse(const char *subject, const char *text, double *tolerance, Loc loc,
                     Diags *diags);

#endif
