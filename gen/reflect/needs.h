// Working out what a module needs from a device, in three parts: its capabilities and extensions
// (needs.c), what its instructions need beyond those (needs_of_code.c), and the layout rules that
// its blocks follow (needs_of_layout.c).
#ifndef SPVGEN_REFLECT_NEEDS_H
#define SPVGEN_REFLECT_NEEDS_H

#include "reflect/internal.h"
#include "spirv/feature.h"

typedef struct Needs {
    const SpirvModule *module; // the one that ships
    Arena *scratch;
    Usage *usage;
    FeatureSet features;
    bool relaxed_layout; // VK_KHR_relaxed_block_layout, which has no feature
} Needs;

void find_needs_of_code(Needs *needs);
void find_needs_of_layout(Needs *needs);

#endif
