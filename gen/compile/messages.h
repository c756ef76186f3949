// Turning what the compiler printed into diagnostics at the lines that the author wrote.
#ifndef SPVGEN_COMPILE_MESSAGES_H
#define SPVGEN_COMPILE_MESSAGES_H

#include "compile/includes.h"

// If `failed`, this adds at least one error.
void messages_report(Str messages, bool failed, const IncludeLog *includes, Diags *diags);

// What the author wrote where the compiler says `name` and `line`, as in a module's OpLine.
Loc messages_locate(const IncludeLog *includes, const char *name, uint32_t line);

// For a failed compilation: the extension that the compiler lacks, if that is the first thing to
// go wrong and every include was found. Otherwise NULL. Errors after it may be its consequences.
const char *messages_missing_extension(Arena *arena, Str messages);

// Takes messages off the front, up to an error, and gives its place as the compiler names it.
bool messages_next_error(Str *messages, Str *file, uint32_t *line);

#endif
