// Patterns for paths and for the names of shaders:
// * and ? within a name, [a-c] and [!a-c], {one,other}, and ** for any directories.
#ifndef SPVGEN_SOURCE_GLOB_H
#define SPVGEN_SOURCE_GLOB_H

#include "source/walk.h"

enum { GLOB_MAX_BYTES = 4096, GLOB_MAX_ALTERNATIVES = 256 };

typedef struct Glob {
    const char *fixed;       // the directories before the first wildcard, or ""
    const char *rest;        // what follows them
    StringList alternatives; // `rest` with its braces multiplied out; none for a plain path
} Glob;

typedef VEC(Glob) Globs;

// Returns NULL, or what is wrong with the pattern.
const char *glob_parse(Arena *arena, const char *pattern, Glob *glob);
// For one name, with only *, ? and [...].
bool glob_matches_name(Str pattern, Str name);
// Whether a path, or a directory that it lies in, matches one. All start at the same directory.
bool globs_cover(Globs globs, const char *path);
// Whether it asks for a hidden name after a wildcard, which a walk never gives.
bool glob_wants_hidden(const Glob *glob);

// Fill in all but the last.
typedef struct GlobSearch {
    Walker *walker;
    Arena *arena;          // for the result
    const char *directory; // where all the patterns start
    Globs excluded;
    bool has_excluded; // a file that matched, or a directory that may hold one
} GlobSearch;

// The files that match a glob with wildcards. Their `relative` starts below its fixed part.
WalkedFiles glob_find(GlobSearch *search, const Glob *glob);

#endif
