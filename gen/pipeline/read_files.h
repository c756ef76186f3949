// The files that a run has read, which it must never replace or remove.
#ifndef SPVGEN_PIPELINE_READ_FILES_H
#define SPVGEN_PIPELINE_READ_FILES_H

#include "base/diag.h"
#include "base/map.h"

// Knows a file by its device and inode, so no other spelling of a path and no link can hide it.
// Start with (ReadFiles){.paths = ...}. They are looked at only once a file is at stake.
typedef struct ReadFiles {
    StringList paths;
    size_t paths_seen;
    Arena arena;
    Map by_identity;
} ReadFiles;

// False, with an error, if `path` is one of the inputs. `writer` is what would replace it, such as
// "--stamp".
bool read_files_allow_writing(ReadFiles *inputs, const char *path, const char *writer,
                              Diags *diags);
// The path by which the file at `path` was read, or NULL if it is no input.
const char *read_files_find(ReadFiles *inputs, const char *path);
void read_files_free(ReadFiles *inputs);

#endif
