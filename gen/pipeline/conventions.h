// What a project says in its own Python: preludes and render templates, from flags or its file.
#ifndef SPVGEN_PIPELINE_CONVENTIONS_H
#define SPVGEN_PIPELINE_CONVENTIONS_H

#include "pipeline/project.h"

// Adds their names to the project's environment: those of the project file, then those of the
// flags.
bool project_run_preludes(Project *project);
// What the preludes give to the parameters that spvgen itself reads.
const NamedValue *project_prelude_defaults(Project *project);
// Done before compiling, so that a mistake in one shows at once.
bool project_parse_renders(Project *project);
// The OUTPUT_ bits of what will be written. They are complete once the variants are listed.
unsigned project_outputs(const Project *project);

#endif
