// Judging a project: lint, and builds that publish only if the warning policy allows it.
#ifndef SPVGEN_CHECK_CHECK_H
#define SPVGEN_CHECK_CHECK_H

#include "check/warnings.h"
#include "pipeline/build.h"

// A whole build. A warning that the policy makes an error leaves the output as it was. Always pair
// it with build_free().
bool checked_build(Build *build, const Options *options, const WarningPolicy *policy);
// Compiles a project whose options have `check_only`, and lints what could be expanded. False if a
// stage failed.
bool check_project(Project *project);

// The warnings that only `spvgen check` gives. Each adds to the project's diagnostics.
void check_parameters(Project *project); // after expansion
void check_resources(Project *project);  // after compiling with `check_only`; skips what failed
void check_tile_size(const Unit *unit, Diags *diags); // `run` and `bench` use this one too

#endif
