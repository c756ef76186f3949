// Walking through directories for sources, past everything that spvgen itself wrote.
#ifndef SPVGEN_SOURCE_WALK_H
#define SPVGEN_SOURCE_WALK_H

#include "source/store.h"

// The directories that a run writes. Either may be NULL, or not exist yet.
typedef struct WrittenDirectories {
    const char *output;
    const char *cache;
    bool output_has_list; // this run lists its outputs there, so any other file is the user's
} WrittenDirectories;

typedef struct WalkedFile {
    const char *path;
    const char *relative; // the end of `path`, below the start of the walk
    const char *name;
    OsFileKind kind;
    bool was_walked_before; // its directory was also part of an earlier walk
} WalkedFile;

typedef struct WalkVisitor {
    void *context;
    bool (*wants_directory)(void *context, const char *relative); // NULL wants all
    bool (*wants_file)(void *context, const WalkedFile *file);
    void (*take)(void *context, const WalkedFile *file);
} WalkVisitor;

// Fill in the first four. One walker may make many walks.
typedef struct Walker {
    Arena *arena;
    SourceStore *store;
    Diags *diags;
    WrittenDirectories written;

    Map visits; // by a directory's identity
    size_t walk_count;
} Walker;

// Visits the files below `directory` in the byte order of their paths. Follows links, but enters no
// directory twice. Skips hidden names, the written directories and the outputs of earlier builds.
void walk_files(Walker *walker, const char *directory, const WalkVisitor *visitor);
// Reports a search directory that is missing or is also written to.
bool walk_check_search_directory(Walker *walker, const char *directory);
// Reports an output directory that is also the cache directory.
void walk_check_written_directories(Walker *walker);

#endif
