// The lines that say which shaders were left out, and which went to an external glslc.
#ifndef SPVGEN_PIPELINE_REMARKS_H
#define SPVGEN_PIPELINE_REMARKS_H

#include "pipeline/project.h"

void remark_on_compilers(Project *project);

#endif
