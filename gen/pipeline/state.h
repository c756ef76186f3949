// What the files of the pipeline share, and the command line does not see.
#ifndef SPVGEN_PIPELINE_STATE_H
#define SPVGEN_PIPELINE_STATE_H

#include "compile/compile.h"
#include "pipeline/project.h"

typedef struct ProjectState {
    Trace *trace; // NULL unless asked for
    Cache *cache;
    IncludeSearch includes;
    Toolchain toolchain;
    Str *keep_lists;
    Arena *worker_arenas; // one for each worker; they last as long as the project
    GlslFile *files;      // one for each unit
    CompileJob *jobs;     // likewise
} ProjectState;

// The stages that have files of their own. Only project_advance() calls them.
bool expand_stage(Project *project);
bool compile_stage(Project *project);

// Evicts, and reports trouble with the cache. Nothing may use it afterwards.
void project_close_cache(Project *project);

#endif
