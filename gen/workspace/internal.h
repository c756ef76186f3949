// What the files of the workspace share, and its users do not see.
#ifndef SPVGEN_WORKSPACE_INTERNAL_H
#define SPVGEN_WORKSPACE_INTERNAL_H

#include "compile/records.h"
#include "workspace/results.h"
#include "workspace/workspace.h"

// What outlives a refresh.
typedef struct Lasting {
    const Options *options; // as they were given
    Results *results;
    UnsavedFiles unsaved;
    struct Children *children; // NULL unless the options ask for them
} Lasting;

// The private part of a snapshot.
typedef struct Snapshot {
    Observer observer;   // of the update in progress
    bool has_stopped;    // reading or listing failed, and no shader can go on
    Toolchain toolchain; // which also has the caches and the trace
    IncludeSearch includes;
    Hash sources_hash;  // of those that the first stage read
    Hash preludes_hash; // of their texts
    Str *keep_lists;
    struct {
        HostFunction function; // has_extension()
        OsMutex *mutex;
        Arena arena;
        Map answers;
    } extensions;
    Arena *worker_arenas;        // one for each worker
    SealedResults shard_results; // what a shard gives, or a merge takes
    StringList shard_paths;      // the files that a merge took them from
} Snapshot;

// The stages that have files of their own.
void expand_stage(Workspace *workspace);
void compile_stage(Workspace *workspace);

// One for each variant.
void make_units(Workspace *workspace);
// Leaves only the shaders that --source, or a template among the operands, asks for.
bool select_by_sources(Workspace *workspace);

#endif
