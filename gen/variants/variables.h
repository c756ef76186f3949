// A variant's variables: layering them, and acting on those that mean something to spvgen.
#ifndef SPVGEN_VARIANTS_VARIABLES_H
#define SPVGEN_VARIANTS_VARIABLES_H

#include "variants/entry.h"

// Parameters in the order of their first setting. Start with {.arena = ...}.
typedef struct VariableSet {
    Arena *arena;
    Parameters list;
    Map slots;
} VariableSet;

// The index of `name` in the list. A new one is null until it is set.
size_t variables_slot(VariableSet *variables, Str name);
void variables_set(VariableSet *variables, Parameter parameter);
void variables_set_all(VariableSet *variables, const Parameters *parameters);
// PRECISION and -D. To plain GLSL they will be macros.
void variables_set_base(VariableSet *variables, const VariantOptions *options, bool for_plain_glsl);

// Gives `variant` its final `parameters`, and what follows from PRECISION, SUBGROUP_SIZE and
// VK_VERSION.
bool variables_apply(Arena *arena, const VariantOptions *options, Parameter *parameters,
                     size_t count, Variant *variant, Diags *diags);

#endif
