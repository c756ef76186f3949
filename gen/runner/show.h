// Arrays as text for people.
#ifndef SPVGEN_RUNNER_SHOW_H
#define SPVGEN_RUNNER_SHOW_H

#include "cli/page.h"
#include "runner/array.h"

// A row of the last axis to a line. Unless `whole`, a large array shows its corners and a summary.
void show_array(Page *page, const char *name, const Array *array, bool whole);

#endif
