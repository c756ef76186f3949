// The two things that `diff` compares, and the temporary files that they take.
#ifndef SPVGEN_DIFF_SIDES_H
#define SPVGEN_DIFF_SIDES_H

#include "diff/changes.h"
#include "diff/revision.h"
#include "workspace/workspace.h"

typedef struct DiffSide {
    const char *label;    // a path or a revision; NULL when both sides are one tree
    const char *manifest; // its path, for a side that is one
    Options options;      // otherwise, how to build it
    Arena options_arena;  // freed with the side
    Revision revision;    // with a commit, for a side that is one
    StringList exported;  // the paths that its copy has so far, from the top of the repository
    bool has_submodules;  // all of them are exported too
    bool is_empty;        // the revision has none of the sources
    Diags misses;         // the parts of the selection that match nothing on this side
} DiffSide;

// Start with {.arena = ...}, and end with diff_sides_close(). It cannot be moved.
typedef struct DiffSides {
    Arena *arena;
    DiffSide items[2];
    Repository repository;
    StringList temporary_directories;
} DiffSides;

// Anything but a directory or a project file.
bool diff_is_manifest(const char *path);

// Each of the two operands is a side.
void diff_sides_from_paths(DiffSides *sides, const Options *options);
// Makes a side of each of two revisions; see repository_resolve() for `range`. Each then needs
// diff_side_move_to_revision().
bool diff_sides_from_git(DiffSides *sides, const Options *options, const char *range, Diags *diags);
// Exports a file that the options themselves come from, and returns the path to read it by.
const char *diff_side_fetch(DiffSides *sides, DiffSide *side, const char *path);
// Gives the side these options, with each path leading to the revision's own files.
bool diff_side_move_to_revision(DiffSides *sides, DiffSide *side, const Options *options);
// At first a copy holds only the sources that were named. If the project failed or looked beyond
// them, this fetches the rest of the revision and returns true: the side must be loaded again.
bool diff_side_widen(DiffSides *sides, DiffSide *side, const SourceStore *store, bool loaded);
// Once the side is loaded: fails if an absolute path or a link gave it today's file in place of the
// revision's, and remarks on the files that git has none of.
bool diff_side_check_reads(DiffSides *sides, DiffSide *side, const SourceStore *store,
                           Diags *diags);
// Two trees are mostly alike, so even a cache that lasts for one run nearly halves the work.
void diff_sides_share_cache(DiffSides *sides);
// After both sides were listed: reports what the selection found on neither.
bool diff_sides_check_selection(const DiffSides *sides, Diags *diags);
void diff_sides_close(DiffSides *sides);

#endif
