// --explain: why each shader was compiled, from what it was made of in the last run.
#ifndef SPVGEN_PIPELINE_EXPLAIN_H
#define SPVGEN_PIPELINE_EXPLAIN_H

#include "pipeline/project.h"

void explain_rebuilds(Project *project, Buf *report);
// Every successful run does this, since the next one may be asked to explain.
void explain_remember(Project *project);

#endif
