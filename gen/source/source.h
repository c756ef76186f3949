// Reading text. The only place that sees a BOM, UTF-16 or a CR: all text after it is UTF-8 with LF.
#ifndef SPVGEN_SOURCE_SOURCE_H
#define SPVGEN_SOURCE_SOURCE_H

#include "base/diag.h"

// `text` is NUL-terminated if `bytes` is, and may point into it. `path` is for diagnostics.
bool source_decode(Arena *arena, const char *path, Str bytes, Str *text, Diags *diags);
bool source_read(Arena *arena, const char *path, Str *text, Diags *diags);

#endif
