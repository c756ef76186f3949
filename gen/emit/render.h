// What the parts of --render share.
#ifndef SPVGEN_EMIT_RENDER_H
#define SPVGEN_EMIT_RENDER_H

#include "emit/emit.h"
#include "language/builtins.h"

typedef enum CodeForm {
    CODE_WORDS,   // the items of a list of 32-bit numbers
    CODE_BYTES,   // the items of a list of bytes
    CODE_C_ARRAYS // the definitions that c_code() refers to
} CodeForm;

// Code is too large to pass through the interpreter, which gets a short mark for each of these.
typedef struct Insertion {
    CodeForm form;
    ShaderList shaders;
    const char *symbol; // for CODE_C_ARRAYS
} Insertion;

// The state of one render template.
typedef struct Rendering {
    const EmitRequest *request;
    const Render *render;
    const Shader *shader; // for `each`, or NULL
    const char *file_name;
    Map shaders_by_name;
    VEC(Insertion) insertions;
    Map code_by_hash; // from a module that c_embed() defined to a C expression for it
} Rendering;

typedef struct RenderLibrary {
    Library library;
    Rendering *rendering;
} RenderLibrary;

// render_functions.c
extern const Builtin render_functions[];
// Appends `text`, with the code in place of each mark.
bool render_insert_code(Buf *out, const Rendering *rendering, Str text, Arena *arena, Diags *diags);

#endif
