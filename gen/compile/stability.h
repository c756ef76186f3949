// Finding the constants that glslang miscompiles.
//
// With only the 8- or 16-bit *storage* extension, glslang does not convert a constant of another
// base type in a constructor such as float16_t(3); it reads the bits of the int as a double. Half
// of those bits were never written, so the value depends on what the heap held. In the other
// direction, as in uint16_t(7.0), the value is wrong in the same way every time. The module is
// valid, and what gives it away is a conversion instruction whose operand is a constant.
#ifndef SPVGEN_COMPILE_STABILITY_H
#define SPVGEN_COMPILE_STABILITY_H

#include "compile/steps.h"

// What glslang's heap is filled with for every module that ships. With zeros, float16_t(0), which
// is what people usually write, comes out right.
enum { STABLE_FILL = 0 };

// Whether the module converts any constant to a narrow type at run time.
bool stability_is_in_doubt(Arena *scratch, Spirv module);

// `module` is what glslang made of the job with STABLE_FILL. Compiles the job again in other ways,
// and gives warnings in the form of the compiler's own. When the run only checks, it always
// compiles again; otherwise only if the module has a conversion that looks wrong.
Str stability_check(Step step, IncludeLog *includes, Spirv module);

#endif
