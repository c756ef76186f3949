// Knowing, without expanding anything, that an output directory is up to date.
//
// The cache keeps a record of the last run into each directory: a hash of every option and source
// file, each header looked for on disk, and a hash of each output. All are checked by content.
#ifndef SPVGEN_PIPELINE_LAST_RUN_H
#define SPVGEN_PIPELINE_LAST_RUN_H

#include "pipeline/build.h"

// The cache key of a record, of the given kind, about the project's output directory.
Hash last_run_key(Project *project, const char *kind);

// If true, `build` has the shader count, diagnostics and printed text of that run.
bool last_run_still_holds(Build *build);
void last_run_record(Build *build);

#endif
