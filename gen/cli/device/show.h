// What a shader wrote and printed, as text for people.
#ifndef SPVGEN_CLI_DEVICE_SHOW_H
#define SPVGEN_CLI_DEVICE_SHOW_H

#include "base/vec.h"
#include "cli/page.h"
#include "device/array.h"

// A row of the last axis to a line. Unless `whole`, a large array shows its corners and a summary.
void show_array(Page *page, const char *name, const Array *array, bool whole);
void show_printed(Page *page, const StringList *printed); // by debugPrintfEXT

#endif
