// Differences as text.
#ifndef SPVGEN_DIFF_VARIANT_DIFF_H
#define SPVGEN_DIFF_VARIANT_DIFF_H

#include "base/arena.h"
#include "base/str.h"
#include "workspace/workspace.h"

// The shortest edit between two texts, as a unified diff.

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

// Making two disassemblies comparable. One new instruction renumbers every id after it, so that a
// plain diff shows most of the module.

// Rewrites both, so that an id of `after` has the name of the one in `before` that it most likely
// stands for. Names are exchanged one for one, so a bad guess can lengthen a diff, and never hide a
// difference. The comments that start a listing are dropped.
void spirv_align_ids(Arena *arena, Str *before, Str *after);

// Comparing one variant with another, or with its namesake in another tree.

// All that the compiler is given for a variant, or all that it makes of it.
typedef struct VariantTexts {
    const char *label; // NULL if the tree has no such variant
    Str main;          // the GLSL or the disassembly
    Str settings;      // macros, target and optimisation, a line each
    VEC(NamedText) headers;
    bool is_incomplete; // it did not compile, so headers may be missing
} VariantTexts;

// Compiles the expanded project to learn what the variant includes. A failure to compile is only
// remarked on. The result does not point into the project.
void variant_texts_of_glsl(Arena *arena, Workspace *workspace, const Unit *unit,
                           VariantTexts *texts);

// These append a unified diff, which is empty if there is no difference. Headers are compared only
// `across_trees`, since within one tree a header has one text.
void variant_diff_glsl(Buf *out, const VariantTexts sides[2], bool across_trees);
void variant_diff_spirv(Buf *out, const VariantTexts sides[2]);

#endif
