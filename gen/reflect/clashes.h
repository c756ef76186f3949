// Telling a forgotten binding number from a deliberate second view of one resource.
#ifndef SPVGEN_REFLECT_CLASHES_H
#define SPVGEN_REFLECT_CLASHES_H

#include "reflect/reflect.h"

typedef struct BindingClash {
    const char *names[2]; // as declared_name() gives them
    uint32_t set;
    uint32_t binding;
    bool is_conflict; // no descriptor can serve both
} BindingClash;
typedef VEC(BindingClash) BindingClashes;

// The pairs that look like mistakes. The result points into `unoptimised`.
BindingClashes reflect_binding_clashes(Arena *arena, Spirv unoptimised,
                                       const Reflection *reflection);

#endif
