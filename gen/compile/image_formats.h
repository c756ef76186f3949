// Modules that differ only in their images' formats, such as rgba16f and rgba32f.
//
// The passes of -O and -Os ask only whether two formats are equal. Exchanging formats one for one
// before optimising or after it therefore gives the same words, and one run serves them all.
#ifndef SPVGEN_COMPILE_IMAGE_FORMATS_H
#define SPVGEN_COMPILE_IMAGE_FORMATS_H

#include "base/arena.h"
#include "spirv/instruction.h"

// The module with its formats numbered in order of appearance. "Unknown" stays as it is.
Spirv image_formats_numbered(Arena *arena, Spirv module);
// Turns what the optimiser made of `from` into what it would make of `to`. The two must be equal
// once their formats are numbered.
Spirv image_formats_exchanged(Arena *arena, Spirv optimised, Spirv from, Spirv to);

#endif
