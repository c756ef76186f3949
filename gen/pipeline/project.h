// The shaders of a run on their way through the stages. Every command that reads shaders has one.
#ifndef SPVGEN_PIPELINE_PROJECT_H
#define SPVGEN_PIPELINE_PROJECT_H

#include "pipeline/options.h"
#include "variants/run_inputs.h"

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

// How far a project has come. project.c has the stage that leads to each.
typedef enum Milestone {
    PROJECT_NEW,
    PROJECT_READ,     // the sources are in memory
    PROJECT_LISTED,   // `variants` and `units` exist
    PROJECT_EXPANDED, // each unit has its expansion
    PROJECT_COMPILED, // each shader has its module
} Milestone;

// Start with (Project){.options = ...}, and end with project_close().
typedef struct Project {
    const Options *options;
    Milestone reached;
    Arena arena;
    Diags diags;
    SourceStore sources; // every file and directory that the run has read
    RunInputs inputs;
    Environment environment; // what rules and templates can use, beside their own variables
    Variants variants;       // the selected shaders and all headers
    Renders renders;
    Unit *units; // one for each of `variants`
    struct ProjectState *state;
} Project;

// Runs the stages that are still missing on the way to `goal`. False if one failed; the reasons are
// in `diags`.
bool project_advance(Project *project, Milestone goal);
// The shader or header of that name, or NULL.
const Unit *project_unit(const Project *project, const char *name);
// What an emitter gets, but for where to write. It lives as long as the project.
EmitRequest project_emit_request(Project *project);
// Finishes uploads, evicts, and reports trouble with the caches. Nothing may be compiled
// afterwards.
void project_close_cache(Project *project);
void project_close(Project *project);

#endif
