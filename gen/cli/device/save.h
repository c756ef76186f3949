// Writing a result to the path that the user named.
#ifndef SPVGEN_CLI_DEVICE_SAVE_H
#define SPVGEN_CLI_DEVICE_SAVE_H

#include "base/diag.h"

// A file is replaced atomically. A pipe or a device such as /dev/stdout is written to.
bool save_file(const char *path, const Str *parts, size_t part_count, Diags *diags);

#endif
