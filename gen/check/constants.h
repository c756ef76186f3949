// The pipelines that a program makes of a shader: the values of its specialisation constants, from
// a rule's `constants` or from a file such as `simulate --record` writes.
#ifndef SPVGEN_CHECK_CONSTANTS_H
#define SPVGEN_CHECK_CONSTANTS_H

#include "emit/emit.h"
#include "source/store.h"

// Of one pipeline. All zeros is the defaults.
typedef struct Constants {
    VEC(SpirvSpecialisation) values; // those given, in order of id; only ids that the shader has
    Loc loc;                         // where they were written; no path for the defaults
} Constants;
typedef VEC(Constants) ConstantsList;

// All zeros is none.
typedef struct ConstantsFiles {
    Map by_name;
    VEC(struct ConstantsEntry *) entries;
    VEC(struct ConstantsEntry *) with_globs;
} ConstantsFiles;

bool constants_files_read(Arena *arena, SourceStore *store, StringList paths, ConstantsFiles *files,
                          Diags *diags);

// Warns ("unused-constants") of entries that name none of a whole project's shaders, since a
// misspelt one would leave its shader at the defaults.
void constants_files_check_names(const ConstantsFiles *files, const Variants *variants,
                                 Diags *diags);

// Each distinct pipeline of a shader that has its reflection: those of the files if they name it,
// or else its rule's, or else the defaults. Empty after an error.
ConstantsList shader_constants(Arena *arena, const ConstantsFiles *files, const Shader *shader,
                               Diags *diags);
// A dict from each constant's name, or else its id as text, to its value.
Datum constants_datum(Arena *arena, const Shader *shader, const Constants *constants);
// "BM = 128, BN = 64", or "" for the defaults.
const char *constants_text(Arena *arena, const Shader *shader, const Constants *constants);

#endif
