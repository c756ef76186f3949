// What the files of the pipeline share, and the command line does not see.
#ifndef SPVGEN_PIPELINE_STATE_H
#define SPVGEN_PIPELINE_STATE_H

#include "compile/sealed.h"
#include "pipeline/project.h"

typedef struct ProjectState {
    Trace *trace; // NULL unless asked for
    Cache *cache;
    IncludeSearch includes;
    Toolchain toolchain;
    Hash sources_hash; // of those that the first stage read
    Str *keep_lists;
    struct {
        HostFunction function; // has_extension()
        OsMutex *mutex;
        Arena arena;
        Map answers;
    } extensions;
    Arena *worker_arenas;        // one for each worker; they last as long as the project
    GlslFile *files;             // one for each unit
    CompileJob *jobs;            // likewise
    SealedResults shard_results; // what a shard gives, or a merge takes
    StringList shard_paths;      // the files that a merge took them from
} ProjectState;

// The stages that have files of their own. Only project_advance() calls them.
bool expand_stage(Project *project);
bool compile_stage(Project *project);

// One for each variant.
void project_make_units(Project *project);
// Leaves only the shaders that --source, or a template among the operands, asks for.
bool select_by_sources(Project *project);

HostFunction has_extension_function(ProjectState *state);

#endif
