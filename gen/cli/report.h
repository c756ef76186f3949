// Telling the user of faults.
#ifndef SPVGEN_CLI_REPORT_H
#define SPVGEN_CLI_REPORT_H

#include "check/findings.h"
#include "cli/printer.h"
#include "source/store.h"
#include "workspace/workspace.h"

// Quoting a line of a user's file under a diagnostic.

// The files quoted so far. Set `sources` or leave it NULL, and free the arena at the end.
typedef struct QuotedFiles {
    SourceStore *sources; // what the run read, so that a later save cannot change a quotation
    Arena arena;
    Map by_path;
} QuotedFiles;

// False if the file cannot be read or has no such line.
bool quoted_line(QuotedFiles *files, Loc loc, Str *line);
// Adds `line` behind a margin that holds `label`, and a caret under `column` unless that is 0.
void excerpt_add(Printer *printer, const char *label, Str line, uint32_t column);

// Printing diagnostics, in the form that --diagnostics asks for.

typedef enum ReportForm { REPORT_GCC, REPORT_MSVC, REPORT_JSON } ReportForm;

ReportForm report_form(const Invocation *invocation);

// What has been printed while the work went on. All zeros is nothing.
typedef struct Printed {
    Arena arena;
    Map variant_counts; // by a finding's key
    size_t errors;
    bool has_more_to_come; // so only errors are printed now
} Printed;

// Leaves out what `printed` has, and adds to it. That may be NULL, and JSON ignores it.
void report_add(Printer *printer, const Invocation *invocation, const Findings *findings,
                SourceStore *sources, Printed *printed);
void finding_print_json(Buf *out, const Finding *finding);

// Prints to standard error. False if there was an error, or a warning that is made one.
// `project` may be NULL.
bool report_diags(const Invocation *invocation, const Diags *diags, Workspace *workspace);

#endif
