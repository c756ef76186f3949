#include "cli/help.h"

#include "base/warnings.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/page.h"

#include <string.h>

enum { PAGE_WIDTH = 80, FLAG_COLUMN = 28, COMMAND_COLUMN = 14 };

const char program_summary[] = "turn GLSL templates and YAML variants into SPIR-V and a C registry";

const char *flag_synopsis(Arena *arena, const Flag *flag) {
    Buf text = {0};
    if (flag->alias) {
        buf_printf(&text, "%s, ", flag->alias);
    }
    buf_add_text(&text, flag->name);
    if (flag->value_name) {
        buf_printf(&text, "%s%s", flag->kind == ARGUMENT_WARNING ? "" : " ", flag->value_name);
    }
    for (size_t i = 0; !flag->value_name && flag->choices && flag->choices[i]; i++) {
        buf_printf(&text, "%c%s", i ? '|' : ' ', flag->choices[i]);
    }
    return buf_finish(&text, arena).ptr;
}

bool flag_is_repeat(const Command *command, const FlagGroup *group, const Flag *flag) {
    for (const FlagGroup *const *earlier = command->groups; *earlier != group; earlier++) {
        for (const Flag *const *other = (*earlier)->flags; *other; other++) {
            if (*other == flag) {
                return true;
            }
        }
    }
    return false;
}

// The page already stands at column `indent`.
static void add_wrapped(Page *page, const char *text, size_t indent) {
    size_t column = indent;
    while (*text) {
        Str word = {text, strcspn(text, " ")};
        if (column > indent && column + 1 + word.len > PAGE_WIDTH) {
            page_add(page, STR("\n"));
            page_pad(page, 0, indent);
            column = indent;
        } else if (column > indent) {
            page_add(page, STR(" "));
            column++;
        }
        page_add(page, word);
        column += word.len;
        text += word.len + strspn(text + word.len, " ");
    }
    page_add(page, STR("\n"));
}

static void add_heading(Page *page, const char *title) {
    page_add(page, STR("\n"));
    page_styled(page, STYLE_BOLD, "%s:", title);
    page_add(page, STR("\n"));
}

static void add_item(Page *page, const char *term, const char *meaning, size_t column) {
    page_printf(page, "  %s", term);
    size_t used = 2 + strlen(term);
    if (used + 2 > column) {
        page_add(page, STR("\n"));
        used = 0;
    }
    page_pad(page, used, column);
    add_wrapped(page, meaning, column);
}

static void add_example(Page *page, const Example *example) {
    page_styled(page, STYLE_DIM, "  # %s", example->purpose);
    page_printf(page, "\n  spvgen %s\n", example->arguments);
}

void help_print_overview(Invocation *invocation, int stream) {
    Page page = page_open(invocation, stream);
    page_printf(&page, "spvgen: %s\n\n", program_summary);
    page_styled(&page, STYLE_BOLD, "Usage:");
    page_printf(&page, " spvgen COMMAND [ARGUMENTS]\n       spvgen %s\n", python_command.usages[0]);
    page_printf(&page, "       spvgen --version\n");
    add_heading(&page, "Commands");
    for (const Command *const *command = all_commands; *command; command++) {
        add_item(&page, (*command)->name, (*command)->summary, COMMAND_COLUMN);
    }
    add_heading(&page, "Examples");
    add_example(&page, build_command.examples);
    add_example(&page, expand_command.examples);
    page_add(&page, STR("\n"));
    add_wrapped(&page,
                "'spvgen COMMAND --help' has a command's flags and more examples. 'spvgen help "
                "python' describes the flags of ExecuTorch's gen_vulkan_spv.py, which spvgen takes "
                "when no command is given.",
                0);
    page_print(&page);
}

void help_print_command(Invocation *invocation, const Command *command) {
    Page page = page_open(invocation, STANDARD_OUTPUT);
    for (size_t i = 0; command->usages[i]; i++) {
        page_styled(&page, STYLE_BOLD, "%6s", i ? "" : "Usage:");
        page_printf(&page, " spvgen%s%s%s%s\n", command->name ? " " : "",
                    command->name ? command->name : "", command->usages[i][0] ? " " : "",
                    command->usages[i]);
    }
    page_add(&page, STR("\n"));
    add_wrapped(&page, command->description, 0);
    for (const FlagGroup *const *group = command->groups; *group; group++) {
        add_heading(&page, (*group)->title);
        for (const Flag *const *flag = (*group)->flags; *flag; flag++) {
            if (!flag_is_repeat(command, *group, *flag)) {
                add_item(&page, flag_synopsis(&invocation->arena, *flag), (*flag)->help,
                         FLAG_COLUMN);
            }
        }
    }
    if (command->examples) {
        add_heading(&page, "Examples");
    }
    for (const Example *example = command->examples; example && example->arguments; example++) {
        add_example(&page, example);
    }
    page_print(&page);
}

static void print_warnings(Invocation *invocation) {
    Page page = page_open(invocation, STANDARD_OUTPUT);
    page_printf(&page, "-Wno-NAME silences a warning, and -Werror=NAME makes it an error.\n");
    add_heading(&page, "Warnings");
    for (const Warning *warning = all_warnings; warning->name; warning++) {
        add_item(&page, warning->name, warning->meaning, FLAG_COLUMN);
    }
    page_print(&page);
}

static ExitStatus run_help(Invocation *invocation) {
    if (invocation->operands.count > 1) {
        return usage_error(invocation, "'help' takes one topic");
    }
    const char *topic = invocation->operands.count ? invocation->operands.items[0] : NULL;
    if (!topic) {
        help_print_overview(invocation, STANDARD_OUTPUT);
    } else if (strcmp(topic, "warnings") == 0) {
        print_warnings(invocation);
    } else {
        const Command *command = strcmp(topic, "python") == 0
                                     ? &python_command
                                     : command_find(topic, &invocation->diags);
        if (!command) {
            return EXIT_STATUS_USAGE;
        }
        help_print_command(invocation, command);
    }
    return EXIT_STATUS_OK;
}

const Command help_command = {
    .name = "help",
    .summary = "describe a command, the warnings or the Python generator's flags",
    .usages = WORDS("[COMMAND | warnings | python]"),
    .description = "Prints a command's flags and examples, the names of the warnings, or the flags "
                   "that spvgen takes in place of ExecuTorch's gen_vulkan_spv.py.",
    .operand_kind = ARGUMENT_TEXT,
    .groups = GROUPS(&help_flags),
    .examples = EXAMPLES({"help build", "the same as 'spvgen build --help'"}),
    .run = run_help,
};
