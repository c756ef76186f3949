// Quoting a line of a user's file under a diagnostic.
#ifndef SPVGEN_CLI_EXCERPT_H
#define SPVGEN_CLI_EXCERPT_H

#include "cli/page.h"
#include "source/store.h"

// The files quoted so far. Set `sources` or leave it NULL, and free the arena at the end.
typedef struct QuotedFiles {
    SourceStore *sources; // what the run read, so that a later save cannot change a quotation
    Arena arena;
    Map by_path;
} QuotedFiles;

// False if the file cannot be read or has no such line.
bool quoted_line(QuotedFiles *files, Loc loc, Str *line);
// Adds `line` behind a margin that holds `label`, and a caret under `column` unless that is 0.
void excerpt_add(Page *page, const char *label, Str line, uint32_t column);

#endif
