// Compiling on many machines: `split` deals the shaders out into files of jobs, `shard` turns one
// into a file of results, and `merge` is a build that takes those results in place of compiling.
#ifndef SPVGEN_PIPELINE_SHARDS_H
#define SPVGEN_PIPELINE_SHARDS_H

#include "output/output.h"
#include "pipeline/project.h"

// For each variant, which of `shard_count` shards compiles it.
unsigned *shards_deal(Arena *arena, const Variants *variants, unsigned shard_count);
// Adds 0.jobs, 1.jobs and so on to the output. The project has been expanded.
bool shards_split(Project *project, Output *output);

// Fills in the options from the jobs, compiles them in `project`, and writes the results.
// A shader that fails is left out of them. Always pair it with project_close().
bool shards_compile(Project *project, Options *options, const char *jobs_path,
                    const char *results_path);

// Reads the results that the options name, for the compile stage.
bool shards_read_results(Project *project);
// After that stage: warns if it had to compile anything.
void shards_warn_of_misses(Project *project);

#endif
