// What a change did on a device: `diff --profile`.
#ifndef SPVGEN_CLI_DIFF_PROFILES_H
#define SPVGEN_CLI_DIFF_PROFILES_H

#include "cli/printer.h"
#include "device/cost.h"
#include "diff/changes.h"

typedef enum FitChangeKind { STOPPED_FITTING, ADDED_UNFIT, STARTED_FITTING } FitChangeKind;

typedef struct FitChange {
    FitChangeKind kind;
    const char *name;
    const char *reason; // why it does not fit, or did not
} FitChange;

// One pipeline on both sides. Its costs point into no workspace, and have no `shader`.
typedef struct CostChange {
    const char *name;
    const char *constants_json[2];
    PipelineCost sides[2];
    bool is_worse;
} CostChange;

typedef struct ProfileDiff {
    const Profile *profile;
    GpuCompiler *compiler; // NULL if costs are not compared
    VEC(FitChange) fits;
    VEC(CostChange) costs; // the worse ones first
    size_t worse;          // of both lists
} ProfileDiff;

// All zeros is a diff without --profile.
typedef struct ProfileDiffs {
    VEC(ProfileDiff) list;
    ConstantsFiles constants;
} ProfileDiffs;

// Reads the flags. A GPU whose compiler is missing is an error with `needs_costs`, and else a
// remark. Always pair it with profile_diffs_close().
bool profile_diffs_open(ProfileDiffs *diffs, Invocation *invocation, bool needs_costs);
void profile_diffs_close(ProfileDiffs *diffs);
// The workspaces are compiled, or NULL for an empty side. Errors go to their diagnostics.
void profile_diffs_compare(ProfileDiffs *diffs, Invocation *invocation, Workspace *const sides[2],
                           const Changes *changes);
bool profile_diffs_are_worse(const ProfileDiffs *diffs);

void profile_diffs_add_text(Printer *printer, const ProfileDiffs *diffs);
void profile_diffs_add_markdown(Buf *out, const ProfileDiffs *diffs);
void profile_diffs_add_json(Buf *out, const ProfileDiffs *diffs); // a key of an open object

#endif
