// What the compiler was given for a shader, for tools that explain it.
#ifndef SPVGEN_PIPELINE_JOBS_H
#define SPVGEN_PIPELINE_JOBS_H

#include "compile/compile.h"
#include "pipeline/project.h"

// Its settings and includes are there after a failure too. NULL if compiling never started.
const CompileJob *project_compile_job(const Project *project, const Unit *unit);

#endif
