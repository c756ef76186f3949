// Finding and reading the templates and variant files of the search directories.
#ifndef SPVGEN_SOURCE_TREE_H
#define SPVGEN_SOURCE_TREE_H

#include "source/options.h"
#include "source/walk.h"

#include <spvgen/registry.h>

#define PROJECT_FILE_NAME "spvgen.yaml"

typedef struct SourceSearch {
    StringList directories; // as typed
    DiscoveryOptions discovery;
    bool is_part_of_project; // so a project file that lies here needs no warning
} SourceSearch;

typedef struct SourceFile {
    const char *path; // starts with its search directory as typed
    const char *stem;
    const char *extension;
    Str text;
    const Diags *fault; // why it could not be read, which matters once something uses it
    bool is_plain;      // it skips the template language
    bool is_spirv;      // a ready module: `text` holds its bytes, and nothing compiles them
    bool is_header;     // unless a variant file makes shaders of it
    spvgen_stage stage; // from its pragma or its name; SPVGEN_STAGE_COUNT if neither tells

    // It was named as a file or by a rule. No search directory holds it, so its includes are
    // sought as glslc seeks them.
    bool stands_alone;
    // For a header whose <stem>.<extension> another file has too: a name made from its path.
    const char *distinct_name;
    const char *relative; // its path below its search directory, if one holds it
} SourceFile;

typedef struct SourceTree {
    // Shaders and headers, in the format's order. No two compute shaders share a stem.
    VEC(SourceFile) templates;
    VEC(SourceFile) variant_files;
    bool is_all_compute; // whatever a name or a pragma says
} SourceTree;

bool source_tree_load(Walker *walker, const SourceSearch *search, SourceTree *tree);

#endif
