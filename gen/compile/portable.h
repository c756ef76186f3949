// A shader's finished work as bytes that another machine can use, under a key that can be computed
// without compiling. Neither depends on where the tree lies.
#ifndef SPVGEN_COMPILE_PORTABLE_H
#define SPVGEN_COMPILE_PORTABLE_H

#include "compile/compile.h"

// A cryptographic hash of the compiler, the settings, the text, and all that the text may include.
// The job must have its settings and a started log, and the toolchain `wants_digests`. False if the
// job has no such key.
bool portable_key(Toolchain *toolchain, const CompileJob *job, Arena *scratch, Digest *key);

// Writes the job's first step and `second_step`. False if the compiler read a file that the key
// does not cover.
bool portable_encode(Toolchain *toolchain, const CompileJob *job, const StepResult *second_step,
                     Buf *bytes);

// The reverse, for any `bytes`, which must be 8-aligned. The results point into them. On failure
// the job is as it was.
bool portable_decode(Toolchain *toolchain, CompileJob *job, Str bytes, Arena *scratch,
                     StepResult *second_step);

#endif
