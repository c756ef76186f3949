// Files that are no part of the output directory, each written to the path that a flag names.
// ownership_allows_side_file() says whether that may be done.
#ifndef SPVGEN_OUTPUT_SIDE_FILES_H
#define SPVGEN_OUTPUT_SIDE_FILES_H

#include "output/ownership.h"

// Whether it is a pipe or a device, such as /dev/stdout, which renaming over would destroy.
bool names_a_stream(const char *path);
// A stream is written to. A file is replaced atomically.
bool save_file(const char *path, const Str *parts, size_t part_count, Diags *diags);
// The same after creating its directory, for a file of a build such as the depfile.
bool write_side_file(const char *path, Str text, Diags *diags);

// The side files of a build. A path is NULL unless its flag was given.
typedef enum SideFile { SIDE_STAMP, SIDE_DEPFILE, SIDE_TRACE, SIDE_FILE_COUNT } SideFile;
// Sets each path that would cost an input, an output or another side file to NULL, with an error.
bool side_files_check(const char *paths[SIDE_FILE_COUNT], ReadFiles *inputs, const Output *output,
                      Diags *diags);

// --stamp is a file whose time tells a build system when the last successful run began. It is made
// before anything is read and only renamed after a success, so a file saved during the run still
// looks newer. `path` may be NULL.
bool stamp_prepare(const char *path, Diags *diags);
// Returns whether the run still counts as a success. Unless `is_ours`, the file at `path` stays.
bool stamp_settle(const char *path, bool succeeded, bool is_ours, Diags *diags);

#endif
