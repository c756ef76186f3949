// A compiled variant as text, for `inspect` and `diff`. Errors go to the workspace's diagnostics.
#ifndef SPVGEN_CLI_VARIANT_TEXT_H
#define SPVGEN_CLI_VARIANT_TEXT_H

#include "workspace/workspace.h"

bool variant_is_shader(Workspace *workspace, const Unit *unit); // a header is an error
bool variant_disassembly(Workspace *workspace, const Unit *unit, Str *text);

#endif
