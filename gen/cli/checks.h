// The warnings that only `spvgen check` gives.
#ifndef SPVGEN_CLI_CHECKS_H
#define SPVGEN_CLI_CHECKS_H

#include "pipeline/project.h"

// Each adds to the project's diagnostics.
void check_parameters(Project *project); // after expansion
void check_resources(Project *project);  // after compiling with `check_only`; skips what failed
void check_tile_size(const Unit *unit, Diags *diags); // `run` and `bench` use this one too

// The offset of the first `word` that is not part of a longer identifier, or STR_NOT_FOUND.
size_t find_word(Str text, Str word);

#endif
