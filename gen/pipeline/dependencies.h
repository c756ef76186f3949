// Telling a build system, or `watch`, what a run depended on.
#ifndef SPVGEN_PIPELINE_DEPENDENCIES_H
#define SPVGEN_PIPELINE_DEPENDENCIES_H

#include "pipeline/project.h"

// Every directory in which a new or changed file could change the result.
StringList dependencies_directories(Project *project);
// Every file that was read or sought, by the path that was used.
StringList dependencies_files(Project *project);
bool dependencies_write_depfile(Project *project);

#endif
