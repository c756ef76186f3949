// A program that runs beside this one and shares its streams. Only POSIX systems have this.
#ifndef SPVGEN_OS_FOREGROUND_H
#define SPVGEN_OS_FOREGROUND_H

#include "os/os.h"

// Starts it with these changes to the environment: "NAME=VALUE" sets, and "NAME" removes. There is
// one at a time. Until it has ended, a signal that asks this process to end goes to it.
bool os_foreground_start(const char *const *arguments, StringList changes);
// Waits for about `timeout_ms`. Once it has ended, `status` is as for os_run().
bool os_foreground_has_ended(unsigned timeout_ms, int *status);

#endif
