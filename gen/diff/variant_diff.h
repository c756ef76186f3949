// Comparing one variant with another, or with its namesake in another tree.
#ifndef SPVGEN_DIFF_VARIANT_DIFF_H
#define SPVGEN_DIFF_VARIANT_DIFF_H

#include "diff/line_diff.h"
#include "workspace/workspace.h"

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
