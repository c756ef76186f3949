// Printing diagnostics, in the form that --diagnostics asks for.
#ifndef SPVGEN_CLI_REPORT_H
#define SPVGEN_CLI_REPORT_H

#include "check/findings.h"
#include "cli/page.h"
#include "pipeline/project.h"

typedef enum ReportForm { REPORT_GCC, REPORT_MSVC, REPORT_JSON } ReportForm;

ReportForm report_form(const Invocation *invocation);
void report_add(Page *page, const Invocation *invocation, const Findings *findings,
                SourceStore *sources);
void finding_print_json(Buf *out, const Finding *finding);

// Prints to standard error. False if there was an error, or a warning that is made one.
// `project` may be NULL.
bool report_diags(const Invocation *invocation, const Diags *diags, Project *project);

#endif
