// A compiled variant as text, for `inspect` and `diff`. Errors go to the project's diagnostics.
#ifndef SPVGEN_CLI_VARIANT_TEXT_H
#define SPVGEN_CLI_VARIANT_TEXT_H

#include "pipeline/project.h"

bool variant_is_shader(Project *project, const Unit *unit); // a header is an error
bool variant_disassembly(Project *project, const Unit *unit, Str *text);

#endif
