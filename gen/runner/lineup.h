// The compute shaders of a compiled project, in the order in which they are to run.
#ifndef SPVGEN_RUNNER_LINEUP_H
#define SPVGEN_RUNNER_LINEUP_H

#include "pipeline/project.h"
#include "runner/inputs.h"

typedef struct Lineup {
    ShaderList shaders;  // those selected by name first, in that order
    ShaderList left_out; // optional ones that the compiler could not build
} Lineup;

// Errors go to the project's diagnostics. It is one if nothing can run.
bool lineup_from_project(Lineup *lineup, Project *project);
// False, with an error, if a compiled unit is nothing that can be dispatched.
bool unit_check_runnable(const Unit *unit, Diags *diags);

#endif
