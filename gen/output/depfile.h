// Telling a build system, or `watch`, what a run depended on.
#ifndef SPVGEN_OUTPUT_DEPFILE_H
#define SPVGEN_OUTPUT_DEPFILE_H

#include "source/store.h"

// Every directory in which a new or changed file could change the result.
StringList dependency_directories(Arena *arena, const SourceStore *sources);

typedef struct Depfile {
    const char *path;
    const char
        *target; // spelt as it was given: to Make and Ninja, another spelling is another file
    const SourceStore *sources;
    const char *compiler; // an external one, or NULL
    bool may_be_outdated; // the run was long enough for a file to be saved during it
} Depfile;

bool depfile_write(const Depfile *depfile, Diags *diags);

#endif
