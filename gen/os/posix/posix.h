// What the POSIX files of the operating-system layer share. Include it first.
#ifndef SPVGEN_OS_POSIX_H
#define SPVGEN_OS_POSIX_H

// NOLINTBEGIN(bugprone-reserved-identifier): these are how a C library is asked for more than C11
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#define _FILE_OFFSET_BITS 64
// NOLINTEND(bugprone-reserved-identifier)

#include "os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Reads to the end, for pipes and for files in /proc, which have no size.
bool posix_read_all(int descriptor, Buf *bytes);

void posix_jobserver_connect(void);
// For the last moments of the process: no thread gets a token afterwards. Safe in a signal handler.
void posix_jobserver_return_all(void);
void posix_catch_signals(void);
void posix_crash_guard_end_thread(void);

#endif
