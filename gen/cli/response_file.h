// @FILE: arguments that are too many for a command line.
#ifndef SPVGEN_CLI_RESPONSE_FILE_H
#define SPVGEN_CLI_RESPONSE_FILE_H

#include "base/diag.h"

// White space separates the words, and either kind of quote keeps one together. A backslash
// protects a quote or a blank, and is otherwise itself, as in a Windows path.
bool response_file_read(Arena *arena, const char *path, StringList *words, Diags *diags);

#endif
