// From what the command line names (search directories, files, a project file) to one list of
// variants. Nothing later needs to know which it was.
#ifndef SPVGEN_VARIANTS_RUN_INPUTS_H
#define SPVGEN_VARIANTS_RUN_INPUTS_H

#include "source/options.h"
#include "variants/project_file.h"
#include "variants/variants.h"

// Fill in `walker`.
typedef struct RunInputs {
    Walker walker;
    SourceSearch search;
    SourceTree tree; // of all the search directories, the project's too
    StringList files;
    StringList selected_files; // the operands that narrow the shaders, as --source does
    const char *base;
    const ProjectFile *project;      // or NULL
    StringList include_directories;  // those of -I, then the project's
    const NamedValue *shared_values; // the project's `let`, once the variants are listed
} RunInputs;

// Reads what can be read without evaluating anything.
bool run_inputs_read(RunInputs *inputs, const SourceOptions *options);
// `environment` is what the project's expressions see.
bool run_inputs_list_variants(RunInputs *inputs, const VariantOptions *options,
                              const Environment *environment, Variants *variants);

#endif
