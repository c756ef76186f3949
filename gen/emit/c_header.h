// NAME.h: the registry's declaration, the names of its shaders and their push-constant structs.
#ifndef SPVGEN_EMIT_C_HEADER_H
#define SPVGEN_EMIT_C_HEADER_H

#include "emit/emit.h"

// `shaders` are in the registry's order.
void c_header_render(Buf *out, Arena *scratch, const char *name, const Shader *const *shaders,
                     size_t count);

// push_struct.c: the braces and members of a struct with the block's layout, and what must hold of
// it, with '@' for the struct's name. False if C cannot express the layout.
bool push_struct_render(Buf *body, Buf *assertions, Arena *scratch, const Members *members);

#endif
