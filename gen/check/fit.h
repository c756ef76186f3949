// Judging shaders against profiles: what cannot run there, and what a driver is known to get wrong.
#ifndef SPVGEN_CHECK_FIT_H
#define SPVGEN_CHECK_FIT_H

#include "check/constants.h"
#include "check/profile.h"
#include "spirv/fit.h"
#include "workspace/workspace.h"

typedef VEC(Misfit) Misfits;

// Why a pipeline cannot run; empty if it can. The shader must have its reflection and metadata.
Misfits pipeline_misfits(Arena *arena, const Profile *profile, const Shader *shader,
                         const Constants *constants);

// The same for a compute pipeline of any module. `subgroup_size` is the one it requires, or 0.
Misfits module_misfits(Arena *arena, const Profile *profile, Spirv code, const char *entry_point,
                       const Constants *constants, uint32_t subgroup_size);
// The line of the shader's own text that most likely brings the need, or else its file.
Loc misfit_locate(const Unit *unit, const Misfit *misfit);

typedef struct Cause {
    const char *name; // see Misfit.cause
    StringList shaders;
} Cause;

// A profile that shaders must fit, and the verdict on those judged so far.
typedef struct Target {
    const Profile *profile;
    ProjectWords exceptions; // globs of names
    StringList fitting;
    StringList unfitting;  // but for the next
    StringList excepted;   // those that do not fit, and need not
    VEC(Cause) causes;     // of `unfitting`
    size_t unknown_shapes; // of `fitting`: those whose cooperative matrices could not be judged
} Target;

typedef struct Targets {
    Arena *arena;
    VEC(Target) list;
    ConstantsFiles constants;
    StringList usable;  // the shaders of which some pipeline fits some profile
    size_t at_defaults; // the shaders that have constants, and were given no values
    StringList faulty;  // those that have a pattern of some profile's faults
} Targets;

// The given profiles, or else the project's, for a workspace that has been read. They last as long
// as its snapshot. Errors go to its diagnostics.
bool targets_load(Workspace *workspace, StringList profiles, StringList constants_files,
                  Targets *targets);
// Warns ("unsupported"), and adds to the verdicts. The answer is exact for a unit that was compiled
// as a build compiles it: the optimiser can remove shared variables and other needs.
void targets_judge(Targets *targets, const Unit *unit, Diags *diags);
// Warns ("driver-fault") for one of `faulty`: at its lines if it was compiled with -g, or else at
// its file. Returns false if it has no such pattern.
bool targets_report_faults(const Targets *targets, const Unit *unit, Diags *diags);

// faults.c

// As OpLine gives it. `file` is NULL if the module has none.
typedef struct FaultSite {
    const char *file;
    uint32_t line;
} FaultSite;
typedef VEC(FaultSite) FaultSites;

FaultSites find_fault_sites(Arena *arena, Spirv code, FaultPattern pattern);
const char *fault_pattern_text(FaultPattern pattern); // "a vector ... is indexed by ..."

#endif
