// What a run is asked to do. All zeros, plus directories, is a valid request.
#ifndef SPVGEN_PIPELINE_OPTIONS_H
#define SPVGEN_PIPELINE_OPTIONS_H

#include "emit/emit.h"
#include "variants/selection.h"

typedef enum OutputKind {
    OUTPUT_C = 1,
    OUTPUT_EXECUTORCH = 2,
    OUTPUT_SPV = 4,
    OUTPUT_GLSL = 8, // the expanded files; alone, it needs no compiler
} OutputKind;

typedef void ProgressCallback(void *context, size_t done, size_t total, const char *variant);

typedef struct Options {
    // What to read
    StringList directories;
    StringList include_directories;
    Defines defines;
    Selection selection;
    bool python_flags; // the Python generator's discovery; old outputs are left alone
    bool replace_u16vecn;
    bool auto_mediump;

    // How to compile
    Optimization optimization; // OPTIMIZE_INHERIT means OPTIMIZE_SPEED
    bool debug_info;
    bool check_only;             // validate in place of optimising, whatever the variants ask for
    const char *glslc;           // or NULL
    bool prefer_glslc;           // use it for every shader
    unsigned jobs;               // 0 for every available CPU
    const char *cache_directory; // NULL for no cache
    uint64_t cache_max_bytes;    // 0 for the default
    bool force_rebuild;

    // What to write
    const char *output_directory;
    const char *name; // NULL means "shaders"
    unsigned outputs; // OutputKind bits
    Embedding embedding;
    unsigned parts;
    bool compress;
    const char *depfile;
    const char *stamp; // touched after each success, and the depfile's target

    // What to tell
    bool explain;
    bool stats;
    const char *trace_path;
    ProgressCallback *progress; // called from workers, one at a time
    void *progress_context;
    // Sees the diagnostics before anything is published; returning false fails the run.
    bool (*review)(void *context, Diags *diags);
    void *review_context;
} Options;

#endif
