// Reading text. The only place that sees a BOM, UTF-16 or a CR: all text after it is UTF-8 with LF.
#ifndef SPVGEN_SOURCE_SOURCE_H
#define SPVGEN_SOURCE_SOURCE_H

#include "base/diag.h"

enum { SOURCE_MAX_MIB = 16, SOURCE_MAX_BYTES = SOURCE_MAX_MIB << 20 }; // of one file, as stored

#define NO_BREAK_SPACE "\xC2\xA0" // comes with text that was copied from a web page

// `text` is NUL-terminated if `bytes` is, and may point into it. `path` is for diagnostics.
bool source_decode(Arena *arena, const char *path, Str bytes, Str *text, Diags *diags);
bool source_read(Arena *arena, const char *path, Str *text, Diags *diags);

// The place of a byte of decoded text.
Loc source_locate(const char *path, Str text, size_t offset);

// For decoded GLSL, with or without the template language.

// Whether a #version directive stands outside comments.
bool source_has_version(Str text);
// Warns ("backslash-space") of blanks after a backslash that was meant to continue its line.
void source_check_continuations(const char *path, Str text, Diags *diags);

#endif
