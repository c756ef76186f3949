// The type and value of a YAML 1.1 scalar, as PyYAML resolves it.
#ifndef SPVGEN_VARIANTS_SCALAR_H
#define SPVGEN_VARIANTS_SCALAR_H

#include "language/datum.h"

// Each returns NULL, or why `text` has no value, worded to follow the quoted text.
// A string points into `text`.
const char *scalar_resolve(Str text, Datum *value);    // plain and untagged
const char *scalar_as_integer(Str text, Datum *value); // !!int
const char *scalar_as_float(Str text, Datum *value);   // !!float

#endif
