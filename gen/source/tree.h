// Finding and reading the templates and variant files of the search directories.
#ifndef SPVGEN_SOURCE_TREE_H
#define SPVGEN_SOURCE_TREE_H

#include "base/diag.h"

typedef struct SourceSearch {
    StringList directories;       // as typed
    const char *output_directory; // never searched; may be NULL or not exist yet
    const char *cache_directory;  // likewise
    bool plain_glsl; // .comp files are shaders (not under the Python generator's flags)
} SourceSearch;

typedef struct SourceFile {
    const char *path; // starts with its search directory as typed
    const char *stem;
    const char *extension;
    Str text;
    bool is_plain; // a .comp file, which skips the template language
    bool is_spirv; // a ready module: `text` holds its bytes, and nothing compiles them
} SourceFile;

typedef struct SourceTree {
    // The winner for each stem, in the format's order. A .comp may share its stem with a header.
    VEC(SourceFile) templates;
    VEC(SourceFile) variant_files;
    StringList directories; // every directory listed, for depfiles and watching
} SourceTree;

// On failure, `tree` still lists the directories that were reached.
bool source_tree_load(Arena *arena, const SourceSearch *search, SourceTree *tree, Diags *diags);

// A NUL-terminated copy with ASCII letters in lower case, for comparing file names.
Str source_fold_case(Arena *arena, Str name);

#endif
