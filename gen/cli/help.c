#include "cli/help.h"

#include "base/diag.h"
#include "base/warnings.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/printer.h"
#include "compile/compiler.h"

#include <json-c/json_c_version.h>
#include <pcre2.h>
#include <string.h>
#include <xxhash.h>
#include <yaml.h>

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

// The line already stands at column `indent`.
static void add_wrapped(Printer *printer, const char *text, size_t indent) {
    size_t column = indent;
    while (*text) {
        Str word = {text, strcspn(text, " ")};
        if (column > indent && column + 1 + word.len > PAGE_WIDTH) {
            printer_add(printer, STR("\n"));
            printer_pad(printer, 0, indent);
            column = indent;
        } else if (column > indent) {
            printer_add(printer, STR(" "));
            column++;
        }
        printer_add(printer, word);
        column += word.len;
        text += word.len + strspn(text + word.len, " ");
    }
    printer_add(printer, STR("\n"));
}

static void add_heading(Printer *printer, const char *title) {
    printer_add(printer, STR("\n"));
    printer_styled(printer, STYLE_BOLD, "%s:", title);
    printer_add(printer, STR("\n"));
}

static void add_item(Printer *printer, const char *term, const char *meaning, size_t column) {
    printer_printf(printer, "  %s", term);
    size_t used = 2 + strlen(term);
    if (used + 2 > column) {
        printer_add(printer, STR("\n"));
        used = 0;
    }
    printer_pad(printer, used, column);
    add_wrapped(printer, meaning, column);
}

static void add_example(Printer *printer, const Example *example) {
    printer_styled(printer, STYLE_DIM, "  # %s", example->purpose);
    printer_printf(printer, "\n  spvgen %s\n", example->arguments);
}

void help_print_overview(Invocation *invocation, int stream) {
    Printer printer = printer_open(invocation, stream);
    printer_printf(&printer, "spvgen: %s\n\n", program_summary);
    printer_styled(&printer, STYLE_BOLD, "Usage:");
    printer_printf(&printer, " spvgen COMMAND [ARGUMENTS]\n       spvgen %s\n",
                   python_command.usages[0]);
    printer_printf(&printer, "       spvgen --version\n");
    add_heading(&printer, "Commands");
    for (const Command *const *command = all_commands; *command; command++) {
        add_item(&printer, (*command)->name, (*command)->summary, COMMAND_COLUMN);
    }
    add_heading(&printer, "Examples");
    add_example(&printer, build_command.examples);
    add_example(&printer, expand_command.examples);
    printer_add(&printer, STR("\n"));
    add_wrapped(&printer,
                "'spvgen COMMAND --help' has a command's flags and more examples. 'spvgen help "
                "python' describes the flags of ExecuTorch's gen_vulkan_spv.py, which spvgen takes "
                "when no command is given.",
                0);
    printer_flush(&printer);
}

void help_print_command(Invocation *invocation, const Command *command) {
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    for (size_t i = 0; command->usages[i]; i++) {
        printer_styled(&printer, STYLE_BOLD, "%6s", i ? "" : "Usage:");
        printer_printf(&printer, " spvgen%s%s%s%s\n", command->name ? " " : "",
                       command->name ? command->name : "", command->usages[i][0] ? " " : "",
                       command->usages[i]);
    }
    printer_add(&printer, STR("\n"));
    add_wrapped(&printer, command->description, 0);
    for (const FlagGroup *const *group = command->groups; *group; group++) {
        add_heading(&printer, (*group)->title);
        for (const Flag *const *flag = (*group)->flags; *flag; flag++) {
            if (!flag_is_repeat(command, *group, *flag)) {
                add_item(&printer, flag_synopsis(&invocation->arena, *flag), (*flag)->help,
                         FLAG_COLUMN);
            }
        }
    }
    if (command->examples) {
        add_heading(&printer, "Examples");
    }
    for (const Example *example = command->examples; example && example->arguments; example++) {
        add_example(&printer, example);
    }
    printer_flush(&printer);
}

static void print_warnings(Invocation *invocation) {
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    printer_printf(&printer, "-Wno-NAME silences a warning, and -Werror=NAME makes it an error.\n");
    add_heading(&printer, "Warnings");
    for (const Warning *warning = all_warnings; warning->name; warning++) {
        add_item(&printer, warning->name, warning->meaning, FLAG_COLUMN);
    }
    printer_flush(&printer);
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

const Command *const all_commands[] = {
    &build_command,      &expand_command,  &list_command,    &check_command,
    &profiles_command,   &inspect_command, &diff_command,    &watch_command,
    &lsp_command,        &run_command,     &test_command,    &simulate_command,
    &bench_command,      &cost_command,    &split_command,   &shard_command,
    &merge_command,      &glslc_command,   &glslang_command, &cache_command,
    &completion_command, &man_command,     &help_command,    NULL,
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

#if SPVGEN_WITH_ZSTD
#include <zstd.h>
#endif

void version_print(Invocation *invocation) {
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    printer_printf(&printer, "spvgen %s\n", SPVGEN_VERSION);
    compiler_describe(&printer.text);
    char pcre2[64] = "";
    pcre2_config(PCRE2_CONFIG_VERSION, pcre2);
    printer_printf(&printer, "libyaml %s\nPCRE2 %s\n", yaml_get_version_string(), pcre2);
    printer_printf(&printer, "json-c %s\n", json_c_version());
    printer_printf(&printer, "xxHash %d.%d.%d\n", XXH_VERSION_MAJOR, XXH_VERSION_MINOR,
                   XXH_VERSION_RELEASE);
#if SPVGEN_WITH_ZSTD
    printer_printf(&printer, "zstd %s\n", ZSTD_versionString());
#endif
#ifdef SPVGEN_VOLK_VERSION
    printer_printf(&printer, "volk %d\n", SPVGEN_VOLK_VERSION);
#endif
    printer_flush(&printer);
}

// `spvgen man`: the tables as roff.

// Left as they are, a dash and a quote are typeset as characters that cannot be pasted.
static void add_escaped(Buf *out, const char *text) {
    for (; *text; text++) {
        switch (*text) {
        case '-':
            buf_add_text(out, "\\-");
            break;
        case '\\':
            buf_add_text(out, "\\e");
            break;
        case '\'':
            buf_add_text(out, "\\(aq");
            break;
        case '^':
            buf_add_text(out, "\\(ha");
            break;
        default:
            buf_add_char(out, *text);
        }
    }
}

static void add_line(Buf *out, const char *before, const char *text, const char *after) {
    buf_printf(out, "%s%s", before, text[0] == '.' ? "\\&" : "");
    add_escaped(out, text);
    buf_printf(out, "%s\n", after);
}

static void add_man_item(Buf *out, const char *term, const char *meaning) {
    add_line(out, ".TP\n\\fB", term, "\\fR");
    add_line(out, "", meaning, "");
}

static void add_flags(Buf *out, Arena *arena, const FlagGroup *group) {
    for (const Flag *const *flag = group->flags; *flag; flag++) {
        add_man_item(out, flag_synopsis(arena, *flag), (*flag)->help);
    }
}

static bool has_group(const Command *command, const FlagGroup *wanted) {
    for (const FlagGroup *const *group = command->groups; *group; group++) {
        if (*group == wanted) {
            return true;
        }
    }
    return false;
}

// The groups of `build` that another command has too are described once, in a section of their own.
static bool is_shared(const FlagGroup *group) {
    size_t users = 0;
    for (const Command *const *command = all_commands; *command; command++) {
        users += has_group(*command, group);
    }
    return users > 1 && has_group(&build_command, group);
}

static void add_usages(Buf *out, Arena *arena, const Command *command) {
    for (const char *const *usage = command->usages; *usage; usage++) {
        add_line(out, "\\fB",
                 str_format(arena, "spvgen%s%s", command->name ? " " : "",
                            command->name ? command->name : ""),
                 "\\fR");
        if (**usage) {
            add_line(out, "", *usage, "");
        }
        buf_add_text(out, ".br\n");
    }
}

static void add_command(Buf *out, Arena *arena, const Command *command) {
    add_usages(out, arena, command);
    add_line(out, ".sp\n", command->description, "");
    Buf shared = {0};
    for (const FlagGroup *const *group = command->groups; *group; group++) {
        if (is_shared(*group)) {
            buf_printf(&shared, "%s%s", shared.len ? ", " : "", (*group)->title);
        } else if (*group != &help_flags) {
            add_flags(out, arena, *group);
        }
    }
    if (shared.len) {
        add_line(out, ".PP\nIt takes these SHARED FLAGS: ", buf_finish(&shared, arena).ptr, ".");
    }
    for (const Example *example = command->examples; example && example->arguments; example++) {
        add_line(out, ".PP\n.RS\n.nf\n# ", example->purpose, "");
        add_line(out, "spvgen ", example->arguments, "\n.fi\n.RE");
    }
}

static void add_closing_sections(Buf *out) {
    buf_add_text(out, ".SH WARNINGS\n");
    for (const Warning *warning = all_warnings; warning->name; warning++) {
        add_man_item(out, warning->name, warning->meaning);
    }
    buf_add_text(out, ".SH ENVIRONMENT\n");
    add_man_item(
        out, "SPVGEN_CACHE_DIR",
        "the cache directory, unless a flag names one; by default $XDG_CACHE_HOME/spvgen or "
        "~/.cache/spvgen");
    add_man_item(out, "NO_COLOR",
                 "when set and not empty, turns colour off, unless --color is always");
    buf_add_text(out, ".SH \"EXIT STATUS\"\n0 for success, 1 for a failure, 2 for wrong usage.\n"
                      ".SH \"SEE ALSO\"\n.BR glslc (1)\n");
}

static ExitStatus run_man(Invocation *invocation) {
    Arena *arena = &invocation->arena;
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    Buf *out = &printer.text;
    buf_printf(out, ".TH SPVGEN 1 \"\" \"spvgen %s\" \"User Commands\"\n.nh\n.ad l\n",
               SPVGEN_VERSION);
    add_line(out, ".SH NAME\nspvgen \\- ", program_summary, "");
    buf_add_text(out, ".SH SYNOPSIS\n\\fBspvgen\\fR COMMAND [ARGUMENTS]\n.br\n");
    add_usages(out, arena, &python_command);
    buf_add_text(out, "\\fBspvgen \\-\\-version\\fR\n.SH DESCRIPTION\n"
                      "Each DIR is searched recursively for GLSL compute templates and the YAML "
                      "files that list their variants.\n"
                      "Results go to standard output, and diagnostics to standard error.\n"
                      ".SH COMMANDS\n");
    for (const Command *const *command = all_commands; *command; command++) {
        add_line(out, ".SS ", (*command)->name, "");
        add_command(out, arena, *command);
    }
    buf_add_text(out, ".SH \"SHARED FLAGS\"\n");
    for (const FlagGroup *const *group = build_command.groups; *group; group++) {
        if (is_shared(*group)) {
            add_line(out, ".SS ", (*group)->title, "");
            add_flags(out, arena, *group);
        }
    }
    buf_add_text(out, ".SH \"IN PLACE OF THE PYTHON GENERATOR\"\n");
    add_command(out, arena, &python_command);
    add_closing_sections(out);
    printer_flush(&printer);
    return EXIT_STATUS_OK;
}

const Command man_command = {
    .name = "man",
    .summary = "print the manual page",
    .usages = WORDS(""),
    .description = "Prints the manual page as roff. An installed spvgen has it already.",
    .groups = GROUPS(&help_flags),
    .examples = EXAMPLES({"man | man -l -", "read it without installing"}),
    .run = run_man,
};
