// The names of the warnings, and what the -W flags make of each.
#ifndef SPVGEN_CLI_WARNINGS_H
#define SPVGEN_CLI_WARNINGS_H

#include "cli/command.h"

typedef struct Warning {
    const char *name;
    const char *meaning;
} Warning;

extern const Warning all_warnings[]; // ends with a NULL name

typedef enum WarningLevel { WARNING_OFF, WARNING_SHOWN, WARNING_IS_ERROR } WarningLevel;

bool warning_check_name(const char *name, Diags *diags);
WarningLevel warning_level(const Invocation *invocation, const char *name);
// False if one of the warnings has been made an error.
bool warnings_are_accepted(const Invocation *invocation, const Diags *diags);

#endif
