// Quoting a line of a user's file under a diagnostic.
#ifndef SPVGEN_CLI_EXCERPT_H
#define SPVGEN_CLI_EXCERPT_H

#include "base/map.h"
#include "cli/page.h"

// The files quoted so far. All zeros is an empty set; release it by freeing the arena.
typedef struct QuotedFiles {
    Arena arena;
    Map by_path;
} QuotedFiles;

// False if the file cannot be read or has no such line.
bool quoted_line(QuotedFiles *files, Loc loc, Str *line);
// Adds `line` behind a margin that holds `label`, and a caret under `column` unless that is 0.
void excerpt_add(Page *page, const char *label, Str line, uint32_t column);

#endif
