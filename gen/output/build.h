// A build: from a workspace's present snapshot to the output directory.
#ifndef SPVGEN_OUTPUT_BUILD_H
#define SPVGEN_OUTPUT_BUILD_H

#include "output/output.h"
#include "workspace/workspace.h"

// Fill the first group.
typedef struct Build {
    Workspace *workspace; // it gets the diagnostics, and lists no variants if `up_to_date`
    Observer observer;
    // Asked once, with the observer's context, when all is made and nothing is in place yet.
    bool (*may_publish)(void *context, Workspace *workspace);

    bool up_to_date;
    bool published;  // with --keep-going, a build that failed may be
    size_t shaders;  // in the output
    size_t compiled; // of those, the ones whose front end ran
    size_t fetched;  // and the ones that the remote cache gave
    size_t failed;
    Buf report;    // for standard output: print(), --explain and --stats; the caller frees it
    Output output; // closed afterwards, but it has the counts of files
    size_t first_own_diag; // those before it come from reading the sources, which every run does
} Build;

// Unless it publishes, it leaves the directory's files as they were.
bool build_run(Build *build);

#endif
