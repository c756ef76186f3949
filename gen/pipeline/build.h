// A whole run: from the search directories to the output directory.
#ifndef SPVGEN_PIPELINE_BUILD_H
#define SPVGEN_PIPELINE_BUILD_H

#include "pipeline/project.h"

typedef struct Build {
    Project project; // holds the diagnostics; its variants are not loaded when `up_to_date`
    bool up_to_date;
    size_t shaders;  // in the output
    size_t compiled; // of those, the ones whose front end ran
    size_t files_written;
    size_t files_removed;
    StringList watched_directories; // where a change could matter; also set after a failure
    Buf report;                     // for standard output: print(), --explain and --stats
} Build;

// A failure leaves the output directory's files as they were. Always pair it with build_free().
bool build_run(Build *build, const Options *options);
void build_free(Build *build);

#endif
