// The names of the warnings, and what the -W flags and the project file make of each.
#ifndef SPVGEN_BASE_WARNINGS_H
#define SPVGEN_BASE_WARNINGS_H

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
typedef VEC(WarningRule) WarningRules;

enum { WARNING_MAX_COUNT = 64 };

// All zeros shows every warning.
typedef struct WarningPolicy {
    bool all_are_errors; // but those that a rule or the project file names
    WarningRules rules;  // of the flags; the last that names a warning wins
    // For each of all_warnings: 1 + the level that the project file gives it, or 0.
    unsigned char of_project[WARNING_MAX_COUNT];
} WarningPolicy;

bool warning_check_name(const char *name, Loc loc, Diags *diags);
// Replaces those of an earlier project file. The policy keeps no pointer to them.
void warnings_set_project_rules(WarningPolicy *policy, WarningRules rules);
WarningLevel warning_level(const WarningPolicy *policy, const char *name);
// False if one of the warnings has been made an error.
bool warnings_are_accepted(const WarningPolicy *policy, const Diags *diags);

#endif
