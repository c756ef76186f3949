// From a variant and the command line to what the compiler is told.
#ifndef SPVGEN_COMPILE_SETTINGS_H
#define SPVGEN_COMPILE_SETTINGS_H

#include "compile/compiler.h"

// `settings` comes in holding the command line's choices.
bool settings_apply_variant(CompileSettings *settings, const Variant *variant, Arena *arena,
                            Diags *diags);
// All that the front end depends on, which is everything but the optimisation level.
Hash settings_front_end_hash(const CompileSettings *settings);

#endif
