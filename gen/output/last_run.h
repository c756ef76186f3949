// Knowing, without expanding anything, that an output directory is up to date.
//
// The cache keeps a record of the last run into each directory: a hash of every option and source
// file, each header looked for on disk, and a hash of each output. All are checked by content.
#ifndef SPVGEN_OUTPUT_LAST_RUN_H
#define SPVGEN_OUTPUT_LAST_RUN_H

#include "compile/toolchain.h"
#include "output/output.h"

// The cache key of a record, of the given kind, about one registry in one output directory.
Hash last_run_key(const char *kind, const char *output_directory, const char *registry);

// What a run must have in common with the last one.
typedef struct RunState {
    Hash key;     // from last_run_key()
    Hash request; // the options, the compiler, and the sources up to the store's seal
    Cache *cache;
    SourceStore *sources;
    Toolchain *toolchain;
    Output *output;
    unsigned jobs;
} RunState;

// What a run said, which is said again for as long as it holds.
typedef struct RunReport {
    size_t *shaders;
    Buf *printed;
    Diags *diags;
    size_t first_diag; // those before it come from reading the sources, which every run does
} RunReport;

// If true, `report` has what that run said, and the output knows its files' names.
bool last_run_still_holds(const RunState *run, const RunReport *report);
void last_run_record(const RunState *run, const RunReport *report);

#endif
