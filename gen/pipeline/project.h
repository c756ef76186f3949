// The stages of a run, for commands that look at shaders without writing a registry.
// Call them in order and stop at the first that fails; the reasons are in `diags`.
#ifndef SPVGEN_PIPELINE_PROJECT_H
#define SPVGEN_PIPELINE_PROJECT_H

#include "pipeline/options.h"

// A variant, and what the stages have made of it.
typedef struct Unit {
    const Variant *variant;
    const Template *parsed; // NULL for plain GLSL
    Expansion expansion;    // for plain GLSL, the source itself
    Shader shader;          // `shader.variant` is NULL for a header or after a failure
    StringList includes;    // the source path of each file that it included
    uint64_t compile_ns;    // CPU time of both steps, remembered by the cache
    Diags diags;            // moved to the project's at the end of each stage
} Unit;

typedef struct Project {
    const Options *options;
    Arena arena;
    Diags diags;
    SourceTree tree;
    Variants variants; // the selected shaders and all headers
    Unit *units;       // one for each of `variants`
    struct ProjectState *state;
} Project;

// Reads the files and lists the variants. Always pair it with project_close().
bool project_open(Project *project, const Options *options);
bool project_expand(Project *project);
bool project_compile(Project *project);
void project_close(Project *project);

#endif
