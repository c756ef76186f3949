// Parsing a command line by a command's tables, and asking what it held.
#ifndef SPVGEN_CLI_ARGUMENTS_H
#define SPVGEN_CLI_ARGUMENTS_H

#include "base/diag.h"
#include "cli/command.h"

// `words` follow the command's name. On failure the reasons are in the invocation's `diags`.
bool arguments_parse(Invocation *invocation, const char *const *words, size_t count);

// Adds one use of `flag` after checking its value.
bool argument_add(Invocation *invocation, const Flag *flag, const char *value);
// The flag that `word` spells in full, or NULL. `value` is what is attached to it, or NULL.
const Flag *flag_match(const FlagGroup *const *groups, const char *word, const char **value);
void report_unknown_flag(Invocation *invocation, const char *word);

// Where one value is wanted, the last use of a flag wins.
const Argument *argument_last(const Invocation *invocation, const Flag *flag); // or NULL
bool argument_given(const Invocation *invocation, const Flag *flag);
const char *argument_text(const Invocation *invocation, const Flag *flag); // or NULL
int64_t argument_number(const Invocation *invocation, const Flag *flag, int64_t otherwise);
StringList argument_list(Invocation *invocation, const Flag *flag); // every use

// Adds an error and returns EXIT_STATUS_USAGE.
ExitStatus usage_error(Invocation *invocation, const char *format, ...) PRINTF_LIKE(2, 3);

// @FILE: arguments that are too many for a command line.

// White space separates the words, and either kind of quote keeps one together. A backslash
// protects a quote or a blank, and is otherwise itself, as in a Windows path.
bool response_file_read(Arena *arena, const char *path, StringList *words, Diags *diags);

#endif
