// The compute shaders of a compiled workspace, in the order in which they are to run.
#ifndef SPVGEN_DEVICE_SHADERS_H
#define SPVGEN_DEVICE_SHADERS_H

#include "device/inputs.h"
#include "workspace/workspace.h"

typedef struct ShaderSet {
    ShaderList shaders;  // those selected by name first, in that order
    ShaderList left_out; // optional ones that the compiler could not build
} ShaderSet;

// Errors go to the workspace's diagnostics. It is one if nothing can run.
bool shader_set_from_workspace(ShaderSet *set, Workspace *workspace);
// False, with an error, if a compiled unit is nothing that can be dispatched.
bool unit_check_runnable(const Unit *unit, Diags *diags);

#endif
