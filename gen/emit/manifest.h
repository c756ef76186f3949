// NAME.json: all that the registry knows, for other tools.
#ifndef SPVGEN_EMIT_MANIFEST_H
#define SPVGEN_EMIT_MANIFEST_H

#include "emit/emit.h"

void manifest_render(Buf *out, const char *name, const EmitRequest *request);
// A shader's entry. It points into the shader, and its other strings are in `texts`.
Datum manifest_entry(Arena *arena, Arena *texts, const Shader *shader);
// The members of a shader's entry, for an object that the caller has begun.
void manifest_add_members(Buf *out, const Shader *shader);
// The member "macros", for a variant that has any from a rule or -D.
void manifest_add_macros(Buf *out, const Variant *variant);

#endif
