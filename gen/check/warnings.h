// The names of the warnings, and what the -W flags make of each.
#ifndef SPVGEN_CHECK_WARNINGS_H
#define SPVGEN_CHECK_WARNINGS_H

#include "base/diag.h"

typedef struct Warning {
    const char *name;
    const char *meaning;
} Warning;

extern const Warning all_warnings[]; // ends with a NULL name

typedef enum WarningLevel { WARNING_OFF, WARNING_SHOWN, WARNING_IS_ERROR } WarningLevel;

typedef struct WarningRule {
    const char *name;
    WarningLevel level;
} WarningRule;

// All zeros shows every warning.
typedef struct WarningPolicy {
    bool all_are_errors;    // but those that a rule names
    VEC(WarningRule) rules; // the last that names a warning wins
} WarningPolicy;

bool warning_check_name(const char *name, Diags *diags);
WarningLevel warning_level(const WarningPolicy *policy, const char *name);
// False if one of the warnings has been made an error.
bool warnings_are_accepted(const WarningPolicy *policy, const Diags *diags);

#endif
