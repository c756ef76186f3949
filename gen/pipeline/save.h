// Writing a file that is no part of the output directory, to the path that the user named.
#ifndef SPVGEN_PIPELINE_SAVE_H
#define SPVGEN_PIPELINE_SAVE_H

#include "base/diag.h"

// Whether it is a pipe or a device, such as /dev/stdout, which renaming over would destroy.
bool names_a_stream(const char *path);
// A stream is written to. A file is replaced atomically.
bool save_file(const char *path, const Str *parts, size_t part_count, Diags *diags);
// The same after creating its directory, for a file of a build such as the depfile.
bool write_side_file(const char *path, Str text, Diags *diags);

#endif
