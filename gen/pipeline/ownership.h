// Whose the files of an output directory are. Each registry keeps a hidden list of what it wrote
// there, and a build replaces or removes only files of its own.
#ifndef SPVGEN_PIPELINE_OWNERSHIP_H
#define SPVGEN_PIPELINE_OWNERSHIP_H

#include "pipeline/output.h"
#include "pipeline/read_files.h"

#define OUTPUT_LIST_HEADER "spvgen outputs 1\n" // then one file name a line

typedef struct Ownership {
    const char *registry;
    const char *list_name;
    StringList listed; // what this registry wrote before
    Map own;           // the same, by name
    Map others;        // from a file's name to the name of another registry's list
} Ownership;

Ownership ownership_read(Output *output, const char *registry);
// False, with errors, if publishing would replace a file that is not the registry's own.
bool ownership_allows_outputs(const Ownership *ownership, Output *output, ReadFiles *inputs,
                              Diags *diags);
// What the registry wrote before and does not now. Reports those that are inputs.
StringList ownership_obsolete(const Ownership *ownership, Output *output, ReadFiles *inputs,
                              Diags *diags);

#endif
