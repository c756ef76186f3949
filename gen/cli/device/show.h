// What a shader wrote and printed, as text for people.
#ifndef SPVGEN_CLI_DEVICE_SHOW_H
#define SPVGEN_CLI_DEVICE_SHOW_H

#include "cli/page.h"
#include "device/device.h"

// A row of the last axis to a line. Unless `whole`, a large array shows its corners and a summary.
void show_array(Page *page, const char *name, const Array *array, bool whole);
// Shows the lines of debugPrintfEXT that the device has collected, and forgets them.
void show_printed(Page *page, Device *device);

#endif
