// A whole run: from the search directories to the output directory.
#ifndef SPVGEN_PIPELINE_BUILD_H
#define SPVGEN_PIPELINE_BUILD_H

#include "output/output.h"
#include "pipeline/project.h"

typedef struct Build {
    Project project; // holds the diagnostics; its variants are not loaded when `up_to_date`
    bool up_to_date;
    size_t shaders;  // in the output
    size_t compiled; // of those, the ones whose front end ran
    size_t fetched;  // and the ones that the remote cache gave
    size_t files_written;
    size_t files_removed;
    Buf report; // for standard output: print(), --explain and --stats
    Output output;
    size_t first_own_diag; // those before it come from reading the sources, which every run does
} Build;

// A build takes two calls, so that the caller can judge the warnings in between. The first makes
// the outputs, aside from the directory's own files. The second must always follow it, and puts
// them in place if `accepted`. A failure leaves the directory's files as they were.
bool build_prepare(Build *build, const Options *options);
bool build_finish(Build *build, bool accepted);
void build_free(Build *build);

// Every file that was read or sought, by the path that was used.
StringList project_read_files(Project *project);

#endif
