// The names that no file declares: GLSL's, and the templates' shader functions.
#ifndef SPVGEN_LSP_BUILTINS_H
#define SPVGEN_LSP_BUILTINS_H

#include "lsp/scan.h"

typedef struct BuiltIn {
    Str name;
    Str declaration; // of a function or a variable; empty for a keyword or a type
    const char *meaning;
} BuiltIn;
typedef VEC(BuiltIn) BuiltIns;

// Those whose names start with `prefix`. A function has one for each of its forms.
BuiltIns built_ins_find(Arena *arena, Language language, Str prefix);

#endif
