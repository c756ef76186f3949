// Each variant's name must be its own, and must work as a file name on every system.
#ifndef SPVGEN_VARIANTS_NAMES_H
#define SPVGEN_VARIANTS_NAMES_H

#include "base/map.h"
#include "variants/variants.h"

// All zeros is an empty one.
typedef struct NameTable {
    Arena arena;
    Map exact;
    Map folded;
    size_t warnings;
} NameTable;

bool name_check(Str name, Loc origin, Diags *diags);
// Fails if an earlier variant has the name. A header may share one, if not its extension.
bool name_claim(NameTable *table, const Variant *variant, Diags *diags);

#endif
