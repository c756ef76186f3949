// What files on the command line and the sources of rules share: they are taken as glslc takes
// them.
#ifndef SPVGEN_VARIANTS_NAMED_FILES_H
#define SPVGEN_VARIANTS_NAMED_FILES_H

#include "variants/variant_list.h"

// NULL after an error. If the file is missing, the error is at `named_at`, unless that is NO_LOC.
const SourceFile *named_file_read(Arena *arena, SourceStore *store, const char *path,
                                  bool is_template, Loc named_at, Diags *diags);
// A shader of the file, with what the command line says of every shader. It has no name yet.
Variant named_file_variant(const SourceFile *source, const VariantList *list, Loc origin);
// Refuses HLSL and Slang, unless the user has said something that only suits GLSL.
bool named_file_check_language(const Variant *variant, const VariantList *list);

#endif
