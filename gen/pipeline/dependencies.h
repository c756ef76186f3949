// Telling a build system, or `watch`, what a run depended on.
#ifndef SPVGEN_PIPELINE_DEPENDENCIES_H
#define SPVGEN_PIPELINE_DEPENDENCIES_H

#include "pipeline/project.h"

// Every directory in which a new or changed file could change the result.
StringList dependencies_directories(Project *project);
bool dependencies_write_depfile(Project *project);

// The stamp is made before anything is read and only renamed after a success. It then bears the
// time of the start, so a file saved during the run still looks newer to the build system.
bool stamp_prepare(const Options *options, Diags *diags);
bool stamp_settle(const Options *options, bool succeeded, Diags *diags);

#endif
