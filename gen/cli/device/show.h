// What a shader wrote and printed, as text for people.
#ifndef SPVGEN_CLI_DEVICE_SHOW_H
#define SPVGEN_CLI_DEVICE_SHOW_H

#include "base/arena.h"
#include "cli/printer.h"
#include "device/array.h"

// A row of the last axis to a line. Unless `whole`, a large array shows its corners and a summary.
void show_array(Printer *printer, const char *name, const Array *array, bool whole);
void show_printed(Printer *printer, const StringList *printed); // by debugPrintfEXT

#endif
