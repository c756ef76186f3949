// Asking a workspace for a command, with its progress bar, its -W flags and its diagnostics.
#ifndef SPVGEN_CLI_STAGES_H
#define SPVGEN_CLI_STAGES_H

#include "cli/report.h"
#include "workspace/workspace.h"

// What the user is told while a workspace works: the progress bar, if standard error is a terminal,
// and errors as they are found. Fill the first group, and end with session_end().
typedef struct Session {
    Invocation *invocation;
    bool prints_errors_early; // so the last report must be given `printed`
    // For `watch`. It may wait for a moment when it is the last chance before publishing.
    bool (*is_stale)(struct Session *session, bool is_last_chance);

    uint64_t drawn_at; // 0 while no bar is showing
    Printed printed;
} Session;

Observer session_observer(Session *session);
void session_erase_bar(Session *session);
void session_end(Session *session); // it can then be used again

// Opens a workspace and takes it as far as `goal`. Always pair it with stages_finish().
bool stages_run(Invocation *invocation, Options *options, Workspace **workspace, Goal goal);
// Prints the workspace's diagnostics and closes it.
ExitStatus stages_finish(Invocation *invocation, Workspace *workspace, bool succeeded);

// For a command that works on one variant. If none is named but files narrow the choice to one
// shader, this names it in `options`. `usage` is the error if nothing was chosen at all.
ExitStatus stages_choose_one(Invocation *invocation, Options *options, const char *usage);

// What a whole build has to say. Printing the pages releases them.
typedef struct BuildOutcome {
    bool succeeded;
    bool changed_output;
    bool published;
    Printer diagnostics;
    Printer results;
} BuildOutcome;

BuildOutcome stages_build(Session *session, Workspace *workspace);
ExitStatus stages_build_and_print(Invocation *invocation, Options *options);

// The options of `build` and `watch`. False after a usage error.
bool registry_options(Invocation *invocation, Options *options);

// A compiled variant as text, for `inspect` and `diff`. Errors go to the workspace's diagnostics.

bool variant_is_shader(Workspace *workspace, const Unit *unit); // a header is an error
bool variant_disassembly(Workspace *workspace, const Unit *unit, Str *text);

// For `lsp`: the faults that show in a file of cases without running them. A build without the
// backend finds none.
void check_file_of_cases(Workspace *workspace, const char *path, Diags *diags);

#endif
