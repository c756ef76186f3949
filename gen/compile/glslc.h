// The second way to compile: an external glslc.
#ifndef SPVGEN_COMPILE_GLSLC_H
#define SPVGEN_COMPILE_GLSLC_H

#include "compile/compiler.h"

typedef struct Glslc {
    const char *path; // absolute
    Hash identity;
} Glslc;

// The file name of each of the compiler's shared libraries contains one of these.
extern const char *const compiler_library_names[3];

bool glslc_find(Arena *arena, const char *name, Glslc *glslc, Diags *diags);

// glslc cannot say what it opened or missed, so this logs every #include that could matter,
// whether or not an #if skips it.
void glslc_scan_includes(IncludeLog *includes);

// Compiles copies of the scanned files, since the originals are unexpanded and may have CRs.
bool glslc_compile(const Glslc *glslc, const CompileSettings *settings, bool want_unoptimised,
                   IncludeLog *includes, Arena *arena, StepResult *result);

#endif
