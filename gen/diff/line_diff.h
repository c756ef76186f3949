// The shortest edit between two texts, as a unified diff.
#ifndef SPVGEN_DIFF_LINE_DIFF_H
#define SPVGEN_DIFF_LINE_DIFF_H

#include "base/buf.h"
#include "base/vec.h"

typedef struct NamedText {
    const char *name;
    Str text;
} NamedText;

// Appends nothing when the lines are equal.
void line_diff(Buf *out, NamedText before, NamedText after);

typedef VEC(Str) LineList;
#define NO_MATCH SIZE_MAX
// For each line of `before`, the index of the line of `after` that a shortest edit keeps it as.
const size_t *lines_match(Arena *arena, LineList before, LineList after);

#endif
