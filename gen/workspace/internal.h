// What the files of the workspace share, and its users do not see.
#ifndef SPVGEN_WORKSPACE_INTERNAL_H
#define SPVGEN_WORKSPACE_INTERNAL_H

#include "compile/records.h"
#include "workspace/results.h"
#include "workspace/workspace.h"

// What the first two stages make, for the next snapshot to take over. All zeros is none.
typedef struct Listing {
    bool is_whole;
    Arena arena;                  // the workspace's, as it was when the variants had been listed
    Diags diags[GOAL_LISTED + 1]; // of each stage
    StringList files;             // what the second stage asked the store for
    StringList directories;
    const Options *options;
    RunInputs inputs;
    Environment environment;
    Variants variants;
    Renders renders;

    Hash preludes_hash; // of their texts
    Str *keep_lists;
    struct {
        HostFunction function; // has_extension()
        OsMutex *mutex;
        Arena arena;
        Map answers;
    } extensions;
    IncludedNames *included_names; // made on first use
} Listing;

// What outlives a refresh.
typedef struct Lasting {
    const Options *options; // as they were given
    Results *results;
    UnsavedFiles unsaved;
    Listing listing;
    struct Children *children; // NULL unless the options ask for them
} Lasting;

// The private part of a snapshot.
typedef struct Snapshot {
    Observer observer;   // of the update in progress
    bool has_stopped;    // reading or listing failed, and no shader can go on
    Toolchain toolchain; // which also has the caches and the trace
    IncludeSearch includes;
    Hash sources_hash; // of those that the first stage read
    bool is_trial;
    Arena *worker_arenas;        // one for each worker
    SealedResults shard_results; // what a shard gives, or a merge takes
    StringList shard_paths;      // the files that a merge took them from
} Snapshot;

// Keeping the listing. A stage recalls its part, or else does its work and notes its diagnostics.
bool listing_recall(Workspace *workspace, Goal stage);
void listing_note_diags(Workspace *workspace, Goal stage, size_t first);
void listing_keep(Workspace *workspace); // after the second stage
// Whether the listing holds for what `now` finds. If so, `store`, its own, has the new text.
bool listing_take_edits(Listing *listing, SourceStore *store, SourceStore *now, bool only_unsaved);
void listing_free(Listing *listing);

// The stages that have files of their own.
void expand_stage(Workspace *workspace);
void compile_stage(Workspace *workspace);

bool is_wanted_by_observer(const Workspace *workspace, const Variant *variant);
// One for each variant.
void make_units(Workspace *workspace);
// Leaves only the shaders that --source, or a template among the operands, asks for.
bool select_by_sources(Workspace *workspace);

#endif
