// `spvgen man`: the tables as roff.
#include "base/warnings.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/page.h"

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

static void add_item(Buf *out, const char *term, const char *meaning) {
    add_line(out, ".TP\n\\fB", term, "\\fR");
    add_line(out, "", meaning, "");
}

static void add_flags(Buf *out, Arena *arena, const FlagGroup *group) {
    for (const Flag *const *flag = group->flags; *flag; flag++) {
        add_item(out, flag_synopsis(arena, *flag), (*flag)->help);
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
        add_item(out, warning->name, warning->meaning);
    }
    buf_add_text(out, ".SH ENVIRONMENT\n");
    add_item(out, "SPVGEN_CACHE_DIR",
             "the cache directory, unless a flag names one; by default $XDG_CACHE_HOME/spvgen or "
             "~/.cache/spvgen");
    add_item(out, "NO_COLOR", "when set and not empty, turns colour off, unless --color is always");
    buf_add_text(out, ".SH \"EXIT STATUS\"\n0 for success, 1 for a failure, 2 for wrong usage.\n"
                      ".SH \"SEE ALSO\"\n.BR glslc (1)\n");
}

static ExitStatus run_man(Invocation *invocation) {
    Arena *arena = &invocation->arena;
    Page page = page_open(invocation, STANDARD_OUTPUT);
    Buf *out = &page.text;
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
    page_print(&page);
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
