// Turning what the compiler printed into diagnostics at the lines that the author wrote.
#ifndef SPVGEN_COMPILE_MESSAGES_H
#define SPVGEN_COMPILE_MESSAGES_H

#include "compile/includes.h"

// If `failed`, this adds at least one error.
void messages_report(Str messages, bool failed, const IncludeLog *includes, Diags *diags);

// For a failed compilation: the extension that the compiler lacks, if that is the first thing to
// go wrong and every include was found. Otherwise NULL. Errors after it may be its consequences.
const char *messages_missing_extension(Arena *arena, Str messages);

// Adds a line to the compiler's messages that will be reported as "unstable-output". `file` is the
// compiler's name for it, and `line` may be 0.
void messages_add_unstable(Buf *messages, const char *file, uint32_t line, const char *fault);

#endif
