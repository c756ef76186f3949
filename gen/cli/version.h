#ifndef SPVGEN_CLI_VERSION_H
#define SPVGEN_CLI_VERSION_H

#include "cli/command.h"

// For --version: spvgen's own, and then a line for each library that is part of it.
void version_print(Invocation *invocation);

#endif
