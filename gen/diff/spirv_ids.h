// Making two disassemblies comparable. One new instruction renumbers every id after it, so that a
// plain diff shows most of the module.
#ifndef SPVGEN_DIFF_SPIRV_IDS_H
#define SPVGEN_DIFF_SPIRV_IDS_H

#include "base/str.h"

// Rewrites both, so that an id of `after` has the name of the one in `before` that it most likely
// stands for. Names are exchanged one for one, so a bad guess can lengthen a diff, and never hide a
// difference. The comments that start a listing are dropped.
void spirv_align_ids(Arena *arena, Str *before, Str *after);

#endif
