// Running the pipeline for a command, with its progress bar, its -W flags and its diagnostics.
#ifndef SPVGEN_CLI_STAGES_H
#define SPVGEN_CLI_STAGES_H

#include "cli/page.h"
#include "pipeline/build.h"

// Opens a project and takes it as far as `stage`. Always pair it with stages_finish().
bool stages_run(Invocation *invocation, Options *options, Project *project, Milestone stage);
// Prints the project's diagnostics and closes it.
ExitStatus stages_finish(Invocation *invocation, Project *project, bool succeeded);

// For a command that works on one variant. If none is named but files narrow the choice to one
// shader, this names it in `options`. `usage` is the error if nothing was chosen at all.
ExitStatus stages_choose_one(Invocation *invocation, Options *options, const char *usage);

// What a whole build has to say. Printing the pages releases them.
typedef struct BuildOutcome {
    bool succeeded;
    bool changed_output;
    bool sources_changed; // since the last success that the cache remembers
    Page diagnostics;
    Page results;
} BuildOutcome;

// Unless it is NULL, `watched` gets the directories where a change could matter.
BuildOutcome stages_build(Invocation *invocation, Options *options, Arena *arena,
                          StringList *watched);
ExitStatus stages_build_and_print(Invocation *invocation, Options *options);

// The options of `build` and `watch`. False after a usage error.
bool registry_options(Invocation *invocation, Options *options);

#endif
