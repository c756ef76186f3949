// Named test cases, from the .cases files beside the shaders. docs/testing-shaders.md describes
// them.
#ifndef SPVGEN_DEVICE_CASES_H
#define SPVGEN_DEVICE_CASES_H

#include "device/launch.h"

#define CASES_EXTENSION ".cases"

// One dispatch of a case.
typedef struct CaseStep {
    Loc loc;
    const char *variant; // may hold ${PARAMETER}; NULL for the variant under test
    Settings values;
    Settings expectations;
    const char *size;
    bool size_counts_groups;
    Workgroup workgroup; // all 0 for the shader's own
} CaseStep;

typedef struct VariantGlob {
    const char *text;
    Loc loc;
} VariantGlob;

typedef struct Case {
    const char *name; // the file's stem, a slash, and the case's own name
    Loc loc;
    VEC(VariantGlob) variants; // those to test
    Settings values;           // for every step
    uint64_t seed;
    Tolerance tolerance;
    VEC(CaseStep) steps;
} Case;
typedef VEC(Case) Cases;

// Adds the cases of one file. The paths of .npy files in it start at its directory.
bool cases_parse(Arena *arena, const char *path, Str text, Cases *cases, Diags *diags);

#endif
