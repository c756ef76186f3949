// What a shader declares and needs, from its SPIR-V and its metadata comments.
#ifndef SPVGEN_REFLECT_REFLECT_H
#define SPVGEN_REFLECT_REFLECT_H

#include "base/spirv.h"
#include "template/template.h"

typedef struct Reflection Reflection;
typedef struct Metadata Metadata;

// Declarations come from `unoptimised`, needs from `shipped`. The result points into neither.
// NULL after an error, which is reported at `loc`.
const Reflection *reflect_module(Arena *arena, Arena *scratch, Spirv unoptimised, Spirv shipped,
                                 Loc loc, Diags *diags);
// With `for_executorch`, a line that spv.cpp cannot register is an error. NULL after an error.
const Metadata *metadata_scan(Arena *arena, const Variant *variant, const Expansion *expansion,
                              bool for_executorch, Diags *diags);

#endif
