#include "cli/command.h"

#include "base/suggest.h"

#include <string.h>

const Command *const all_commands[] = {
    &build_command, &expand_command,     &list_command,  &check_command, &inspect_command,
    &diff_command,  &watch_command,      &run_command,   &test_command,  &bench_command,
    &split_command, &shard_command,      &merge_command, &glslc_command, &glslang_command,
    &cache_command, &completion_command, &man_command,   &help_command,  NULL,
};

const Command *command_find(const char *name, Diags *diags) {
    Suggestion suggestion = {.wanted = str_from(name)};
    for (const Command *const *command = all_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) {
            return *command;
        }
        suggest_offer(&suggestion, str_from((*command)->name));
    }
    suggest_report(&suggestion, diags, diag_error(diags, NO_LOC, "unknown command '%s'", name));
    return NULL;
}
