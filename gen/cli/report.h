// Printing diagnostics, in the form that --diagnostics asks for.
#ifndef SPVGEN_CLI_REPORT_H
#define SPVGEN_CLI_REPORT_H

#include "check/findings.h"
#include "cli/page.h"
#include "workspace/workspace.h"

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
void report_add(Page *page, const Invocation *invocation, const Findings *findings,
                SourceStore *sources, Printed *printed);
void finding_print_json(Buf *out, const Finding *finding);

// Prints to standard error. False if there was an error, or a warning that is made one.
// `project` may be NULL.
bool report_diags(const Invocation *invocation, const Diags *diags, Workspace *workspace);

#endif
