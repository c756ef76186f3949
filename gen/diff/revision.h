// Earlier states of the sources, from git. Neither the work tree nor the index is changed.
#ifndef SPVGEN_DIFF_REVISION_H
#define SPVGEN_DIFF_REVISION_H

#include "base/diag.h"
#include "base/map.h"

typedef struct Repository {
    Arena *arena;
    Diags *diags;
    const char *git;
    const char *top;
    Map prefixes; // from a directory as typed to its path in the repository
} Repository;

typedef struct Revision {
    const char *name;   // as typed
    const char *commit; // NULL for the work tree
} Revision;

// Finds the repository that holds `path`.
bool repository_open(Repository *repository, const char *path, Arena *arena, Diags *diags);
// `range` is OLD, OLD..NEW, or OLD...NEW for what NEW did since it left OLD. Without a NEW, that
// side is the work tree.
bool repository_resolve(Repository *repository, const char *range, Revision sides[2]);
// Writes what the commit has at and below `paths`, which start at the top, into `directory`.
bool repository_export(Repository *repository, const char *commit, StringList paths,
                       const char *directory);
// The path from the top of the repository, or NULL for one outside it or in a submodule.
const char *repository_path(Repository *repository, const char *path);

#endif
