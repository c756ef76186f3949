#include "base/diag.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/python_flags.h"
#include "cli/report.h"
#include "compile/children.h"
#include "device/cost.h"
#include "os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ExitStatus dispatch(Invocation *invocation, const char *const *words, size_t count) {
    if (count == 0) {
        help_print_overview(invocation, STANDARD_ERROR);
        return EXIT_STATUS_USAGE;
    }
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0) {
        help_print_overview(invocation, STANDARD_OUTPUT);
        return EXIT_STATUS_OK;
    }
    if (strcmp(words[0], "--version") == 0) {
        version_print(invocation);
        return EXIT_STATUS_OK;
    }

    bool is_python = words[0][0] == '-';
    const Command *command =
        is_python ? &python_command : command_find(words[0], &invocation->diags);
    if (!command) {
        return EXIT_STATUS_USAGE;
    }
    invocation->command = command;
    if (command->reads_own_words) {
        for (size_t i = 1; i < count; i++) {
            VEC_PUSH(&invocation->arena, &invocation->operands, words[i]);
        }
        return command->run(invocation);
    }
    if (!command->is_left_out && !(is_python ? python_flags_parse(invocation, words, count)
                                             : arguments_parse(invocation, words + 1, count - 1))) {
        return EXIT_STATUS_USAGE;
    }
    if (argument_given(invocation, &flag_help)) {
        help_print_command(invocation, command);
        return EXIT_STATUS_OK;
    }
    return command->run(invocation);
}

static void point_to_help(Invocation *invocation) {
    Diags *diags = &invocation->diags;
    Diag *last = diags->list.items[diags->list.count - 1];
    const Command *command = invocation->command;
    if (!command || command == &help_command) {
        diag_note(diags, last, NO_LOC, "see 'spvgen --help'");
    } else if (command == &python_command) {
        diag_note(diags, last, NO_LOC, "see 'spvgen --help' or 'spvgen help python'");
    } else {
        diag_note(diags, last, NO_LOC, "see 'spvgen %s --help'", command->name);
    }
}

int main(int argc, char **argv) {
    os_start(&argc, &argv);
    fatal_set_handler(os_exit_now);
    if (argc == 2 && strcmp(argv[1], CHILD_ARGUMENT) == 0) {
        children_serve();
    }
    if (argc == 2 && strcmp(argv[1], COST_CHILD_ARGUMENT) == 0) {
        cost_serve();
    }
    Invocation invocation = {0};
    ExitStatus status =
        dispatch(&invocation, (const char *const *)argv + 1, argc > 1 ? (size_t)argc - 1 : 0);
    if (status == EXIT_STATUS_USAGE && invocation.diags.error_count) {
        point_to_help(&invocation);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        diag_error(&invocation.diags, NO_LOC, "cannot write to standard output");
    }
    if (!report_diags(&invocation, &invocation.diags, NULL) && status == EXIT_STATUS_OK) {
        status = EXIT_STATUS_FAILED;
    }
    diags_free(&invocation.diags);
    arena_free(&invocation.arena);
    if (!toolchain_end_warm_up()) {
        _Exit((int)status);
    }
    return (int)status;
}
