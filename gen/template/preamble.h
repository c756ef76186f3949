// Putting a rule's preamble into a shader, without disturbing the map to the author's lines.
#ifndef SPVGEN_TEMPLATE_PREAMBLE_H
#define SPVGEN_TEMPLATE_PREAMBLE_H

#include "template/template.h"

// Which lines of an expansion come from the preamble. All zeros is none.
typedef struct PreambleLines {
    Loc origin;     // as Variant.preamble_origin
    uint32_t first; // counted from 1
    uint32_t count;
} PreambleLines;

// In `source_lines`, the new lines get the number of the #version line.
PreambleLines preamble_insert(Arena *arena, Expansion *expansion, const Variant *variant);
// If a line of the expansion comes from the preamble, gives its place in the project file.
bool preamble_locate(PreambleLines preamble, uint32_t line, Loc *loc);

#endif
