// Earlier states of the sources, from git. Neither the work tree nor the index is changed.
#ifndef SPVGEN_DIFF_REVISION_H
#define SPVGEN_DIFF_REVISION_H

#include "base/diag.h"
#include "base/map.h"

typedef struct Repository {
    Arena *arena;
    Diags *diags;
    const char *git;
    const char *top; // without links
    Map tracked;     // the files in the index and their directories, once that has been asked
} Repository;

typedef struct Submodule {
    const char *path;
    const char *commit;
    bool is_exported;
} Submodule;

// Paths start at the top of the repository.
typedef struct Revision {
    const char *name;   // as typed
    const char *commit; // NULL for the work tree
    const char *copy;   // the directory that its files are exported to
    Map paths;          // all that it has, once anything is exported
    StringList links;
    VEC(Submodule) submodules;
} Revision;

// Finds the repository that holds `path`.
bool repository_open(Repository *repository, const char *path, Arena *arena, Diags *diags);
// `range` is OLD, OLD..NEW, or OLD...NEW for what NEW did since it left OLD. Without a NEW, that
// side is the work tree.
bool repository_resolve(Repository *repository, const char *range, Revision sides[2]);
// Writes what the revision has at and below `paths` into its copy, with the submodules that they
// touch. If they touch a link, which may lead anywhere, it writes everything.
bool repository_export(Repository *repository, Revision *revision, StringList paths);
bool repository_export_all(Repository *repository, Revision *revision, bool with_submodules);
// The path from the top of the repository, or NULL for one outside it. Links within the repository
// are not followed, since each revision has its own.
const char *repository_path(Repository *repository, const char *path);
// Whether git tracks that path from the top, or something below it, today.
bool repository_tracks(Repository *repository, const char *path);

// Whether a tidy path is the directory or lies below it. All relative paths lie below ".".
bool path_is_within(const char *path, const char *directory);

#endif
