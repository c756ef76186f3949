// --explain: why each shader was compiled, from what it was made of in the last run.
#ifndef SPVGEN_OUTPUT_EXPLAIN_H
#define SPVGEN_OUTPUT_EXPLAIN_H

#include "workspace/workspace.h"

void explain_rebuilds(Workspace *workspace, Buf *report);
// Every successful run does this, since the next one may be asked to explain.
void explain_remember(Workspace *workspace);

#endif
