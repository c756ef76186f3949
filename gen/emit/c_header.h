// NAME.h: the registry's declaration, the names of its shaders, and their constants and structs.
#ifndef SPVGEN_EMIT_C_HEADER_H
#define SPVGEN_EMIT_C_HEADER_H

#include "base/map.h"
#include "emit/emit.h"

// `shaders` are in the registry's order.
void c_header_render(Buf *out, Arena *scratch, const char *name, const Shader *const *shaders,
                     size_t count);
// The hash of all that it reads from the shaders.
Hash c_header_recipe(const Shader *const *shaders, size_t count);

// c_struct.c: C types with the layouts of GLSL blocks.

typedef struct CStructs {
    Arena *scratch;
    Buf text;
    Map written;             // from a Struct's hash to its CStruct
    Map member_set;          // the same names as the next
    StringList member_names; // of all structs, each once
} CStructs;

// These return the type's name, which is `name` unless the struct was written before, or NULL if C
// cannot express the layout. The structs inside one must have been added before it.
const char *c_structs_add(CStructs *structs, const Reflection *reflection, const Struct *described,
                          const char *name);
const char *c_structs_add_push_constants(CStructs *structs, const Reflection *reflection,
                                         const char *name);
// Writes them all, safe from the macros of whoever includes the header, and frees the text.
void c_structs_finish(CStructs *structs, Buf *out);

#endif
