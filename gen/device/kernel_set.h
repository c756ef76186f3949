// The compute shaders of a compiled project, in the order in which they are to run.
#ifndef SPVGEN_DEVICE_KERNEL_SET_H
#define SPVGEN_DEVICE_KERNEL_SET_H

#include "device/kernel.h"
#include "workspace/workspace.h"

typedef struct KernelSet {
    Kernels kernels;  // those selected by name first, in that order
    Kernels left_out; // optional ones that the compiler could not build
    Map by_name;      // both
} KernelSet;

// The same shaders, unoptimised and with names and lines.
Options options_for_tracing(const Options *options);
// `traced` was compiled with those options. Errors go to the diagnostics of `workspace`.
bool kernel_set_make(KernelSet *set, Workspace *workspace, const Workspace *traced);
bool kernel_set_check_any(const KernelSet *set, Diags *diags); // an error if nothing can run

#endif
