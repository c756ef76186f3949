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
    const char *relative;       // the end of `path`, below the start of the walk
    const char *name;           // the end of that
    const char *real_directory; // one pointer for all the paths to a directory
} WalkedFile;
typedef VEC(WalkedFile) WalkedFiles;

// What a visitor wants of one directory.
typedef struct WalkInterest {
    Str name_start; // no entry whose name starts otherwise
    Hash below;     // equal for two paths if it wants the same files below both
} WalkInterest;

// Paths are relative to the start of the walk, and last only for the call.
typedef struct WalkVisitor {
    void *context;
    bool (*wants_directory)(void *context, const char *path, WalkInterest *interest); // NULL: all
    bool (*wants_file)(void *context, const char *path);
} WalkVisitor;

// Fill in the first four. One walker may make many walks.
typedef struct Walker {
    Arena *arena;
    SourceStore *store;
    Diags *diags;
    WrittenDirectories written;

    Map directories; // by their real paths, and by the other paths that were asked for
} Walker;

// The wanted files below `directory`, in the byte order of their paths. It follows links, and gives
// a directory's files once, by a path without links if one is wanted. It skips hidden names, the
// written directories and the outputs of earlier builds. The result lives in `arena`.
WalkedFiles walk_files(Walker *walker, Arena *arena, const char *directory,
                       const WalkVisitor *visitor);
// Reports a search directory that is missing or is also written to.
bool walk_check_search_directory(Walker *walker, const char *directory);
// Reports an output directory that is also the cache directory.
void walk_check_written_directories(Walker *walker);

#endif
