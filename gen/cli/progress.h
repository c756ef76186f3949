// The progress bar, on standard error when that is a terminal.
#ifndef SPVGEN_CLI_PROGRESS_H
#define SPVGEN_CLI_PROGRESS_H

#include "cli/page.h"
#include "pipeline/options.h"

typedef struct Progress {
    Page page;
    uint64_t drawn_at; // 0 while no bar is showing
} Progress;

// Makes `options` report to `progress`, if a bar is wanted.
void progress_attach(Progress *progress, const Invocation *invocation, Options *options);
void progress_erase(Progress *progress);

#endif
