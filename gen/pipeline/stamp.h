// --stamp: a file whose time tells a build system when the last successful run began.
#ifndef SPVGEN_PIPELINE_STAMP_H
#define SPVGEN_PIPELINE_STAMP_H

#include "base/diag.h"

// The stamp is made before anything is read and only renamed after a success. It then bears the
// time of the start, so a file saved during the run still looks newer to the build system.
// `path` may be NULL.
bool stamp_prepare(const char *path, Diags *diags);
// Returns whether the run still counts as a success. Unless `is_ours`, the file at `path` stays.
bool stamp_settle(const char *path, bool succeeded, bool is_ours, Diags *diags);

#endif
