// Compiling on many machines: `split` divides the shaders among files of jobs, `shard` turns one
// into a file of results, and `merge` is a build that takes those results in place of compiling.
#ifndef SPVGEN_WORKSPACE_SHARDS_H
#define SPVGEN_WORKSPACE_SHARDS_H

#include "workspace/workspace.h"

// Writes 0.jobs, 1.jobs and so on. The workspace has been expanded.
bool shards_split(Workspace *workspace, EmitWrite *write, void *write_context);

// `workspace` is newly opened with `options`, which this completes from the jobs. `results` is the
// file to write. A shader that fails is left out of it.
bool shards_compile(Workspace *workspace, Options *options, const char *jobs_path,
                    const Observer *observer, Str *results);

// Reads the results that the options name, for the compile stage.
bool shards_read_results(Workspace *workspace);
// After that stage: warns if it had to compile anything.
void shards_warn_of_misses(Workspace *workspace);

#endif
