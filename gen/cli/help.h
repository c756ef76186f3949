// --help, and the pieces of it that the man page shares.
#ifndef SPVGEN_CLI_HELP_H
#define SPVGEN_CLI_HELP_H

#include "cli/command.h"

extern const char program_summary[];

void help_print_overview(Invocation *invocation, int stream);
void help_print_command(Invocation *invocation, const Command *command);

// "-o, --output OUT"
const char *flag_synopsis(Arena *arena, const Flag *flag);
// Whether an earlier group of the command lists the flag too.
bool flag_is_repeat(const Command *command, const FlagGroup *group, const Flag *flag);

// For --version: spvgen's own, and then a line for each library that is part of it.
void version_print(Invocation *invocation);

#endif
