// Which shaders two manifests disagree on.
#ifndef SPVGEN_CLI_MANIFEST_DIFF_H
#define SPVGEN_CLI_MANIFEST_DIFF_H

#include "cli/manifest.h"
#include "cli/page.h"

// True if a shader was added or removed, or has other code or another interface.
bool manifest_diff_add(Page *page, const Manifest *before, const Manifest *after, bool as_json);

#endif
