// The forms in which `diff` prints what it found.
#ifndef SPVGEN_CLI_DIFF_REPORT_H
#define SPVGEN_CLI_DIFF_REPORT_H

#include "cli/diff_profiles.h"

void diff_report_list(Printer *printer, const Changes *changes);
void diff_report_stat(Printer *printer, const Changes *changes);
void diff_report_json(Printer *printer, const Changes *changes, const ProfileDiffs *profiles);
void diff_report_markdown(Printer *printer, const Changes *changes, const ProfileDiffs *profiles);

void diff_report_unified(Printer *printer, Str diff);
void diff_report_unified_markdown(Printer *printer, Str diff);

// What the forms share.
const char *diff_summary(Arena *arena, const Changes *changes);      // "1 added, 0 removed, ..."
const char *diff_total_text(Arena *arena, const Changes *changes);   // "All code: ..."
const char *diff_change_text(Arena *arena, const Change *change);    // "interface (bindings)"
const char *diff_size_text(Arena *arena, const uint64_t sizes[2]);   // "800 -> 1000", or "800"
const char *diff_growth_text(Arena *arena, const uint64_t sizes[2]); // "+25.0%", or ""
void diff_add_escaped(Buf *out, const char *text);                   // to Markdown

#endif
