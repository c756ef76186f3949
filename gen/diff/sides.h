// The two things that `diff` compares, and the temporary files that they take.
#ifndef SPVGEN_DIFF_SIDES_H
#define SPVGEN_DIFF_SIDES_H

#include "diff/changes.h"
#include "diff/revision.h"
#include "pipeline/project.h"

typedef struct DiffSide {
    const char *label;    // a path or a revision; NULL when both sides are one tree
    const char *manifest; // its path, for a side that is one
    Options options;      // otherwise, how to build it
    const char *commit;   // for a side that is a revision
    const char *copy;     // the directory that holds its files
    StringList exported;  // the paths that are there so far, from the top of the repository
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
// The operands as they are in two revisions. See repository_resolve() for `range`.
bool diff_sides_from_git(DiffSides *sides, const Options *options, const char *range, Diags *diags);
// At first a copy holds only the sources that were named. If the project failed or looked beyond
// them, this fetches the rest of the revision and returns true: the side must be loaded again.
bool diff_side_widen(DiffSides *sides, DiffSide *side, const Project *project, bool loaded);
// Two trees are mostly alike, so even a cache that lasts for one run nearly halves the work.
void diff_sides_share_cache(DiffSides *sides);
// After both sides were listed: reports what the selection found on neither.
bool diff_sides_check_selection(const DiffSides *sides, Diags *diags);
void diff_sides_close(DiffSides *sides);

#endif
