// The warnings that only `spvgen check` gives. Each function adds to the workspace's diagnostics.
#ifndef SPVGEN_CHECK_CHECK_H
#define SPVGEN_CHECK_CHECK_H

#include "workspace/workspace.h"

void check_parameters(Workspace *workspace); // after expansion
void check_resources(Workspace *workspace);  // after compiling with `check_only`; skips what failed
void check_tile_size(const Unit *unit, Diags *diags); // `run` and `bench` use this one too

#endif
