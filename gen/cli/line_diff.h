// The shortest edit between two texts, as a unified diff.
#ifndef SPVGEN_CLI_LINE_DIFF_H
#define SPVGEN_CLI_LINE_DIFF_H

#include "cli/page.h"

typedef struct NamedText {
    const char *name;
    Str text;
} NamedText;

// Adds nothing, and returns false, when the lines are equal.
bool line_diff_add(Page *page, NamedText before, NamedText after);

#endif
