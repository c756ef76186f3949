// Which lines of the shaders' sources the simulator has run, in any variant.
#ifndef SPVGEN_DEVICE_COVERAGE_H
#define SPVGEN_DEVICE_COVERAGE_H

#include "device/kernel.h"

// All zeros is empty.
typedef struct Coverage {
    Arena arena;
    VEC(struct KernelCoverage *) kernels;
    Map by_name;
} Coverage;

typedef struct FileCoverage {
    const char *path;
    size_t line_count; // of those with code
    size_t missed_count;
    const char *missed; // "12-14, 20"
} FileCoverage;
typedef VEC(FileCoverage) FileCoverages;

// `words_run` has a byte for each word of the kernel's traced module.
void coverage_add(Coverage *coverage, const Kernel *kernel, const uint8_t *words_run);
FileCoverages coverage_by_file(Coverage *coverage); // in the order of first use

#endif
