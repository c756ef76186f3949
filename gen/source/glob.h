// Path patterns: * and ? within a name, [a-c] and [!a-c], {one,other}, and ** for any directories.
#ifndef SPVGEN_SOURCE_GLOB_H
#define SPVGEN_SOURCE_GLOB_H

#include "source/walk.h"

enum { GLOB_MAX_BYTES = 4096, GLOB_MAX_ALTERNATIVES = 256 };

typedef struct Glob {
    const char *fixed;       // the directories before the first wildcard, or ""
    const char *rest;        // what follows them
    StringList alternatives; // `rest` with its braces multiplied out; none for a plain path
} Glob;

// Returns NULL, or what is wrong with the pattern.
const char *glob_parse(Arena *arena, const char *pattern, Glob *glob);
// Whether a path, or a directory that it lies in, matches. Both start at the same directory.
bool glob_covers(const Glob *glob, const char *path);
// The files below `directory`/`fixed` that match a glob with wildcards, as paths from there.
StringList glob_find(Walker *walker, const char *directory, const Glob *glob);

#endif
