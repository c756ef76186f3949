// `spvgen completion`: the tables as a script for bash or zsh.
#include "base/warnings.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/printer.h"

#include <string.h>

static void add_words(Buf *out, const char *const *words) {
    for (size_t i = 0; words[i]; i++) {
        buf_printf(out, "%s%s", i ? " " : "", words[i]);
    }
}

static void add_command_names(Buf *out) {
    for (size_t i = 0; all_commands[i]; i++) {
        buf_printf(out, "%s%s", i ? " " : "", all_commands[i]->name);
    }
}

static void add_help_topics(Buf *out) {
    add_command_names(out);
    buf_add_text(out, " warnings python");
}

static void add_warning_names(Buf *out) {
    for (size_t i = 0; all_warnings[i].name; i++) {
        buf_printf(out, "%s%s", i ? " " : "", all_warnings[i].name);
    }
}

// Wherever a directory of shaders may stand, so may a file.
static ArgumentKind operand_kind(const Command *command) {
    bool takes_shaders = command->operand_kind == ARGUMENT_DIRECTORY && command != &cache_command;
    return takes_shaders ? ARGUMENT_FILE : command->operand_kind;
}

typedef void FlagWriter(Buf *out, const Flag *flag, const char *spelling);

static void add_each_spelling(Buf *out, const Command *command, FlagWriter *write) {
    for (const FlagGroup *const *group = command->groups; *group; group++) {
        for (const Flag *const *flag = (*group)->flags; *flag; flag++) {
            if (flag_is_repeat(command, *group, *flag)) {
                continue;
            }
            write(out, *flag, (*flag)->name);
            if ((*flag)->alias) {
                write(out, *flag, (*flag)->alias);
            }
        }
    }
}

// bash, as far back as macOS's 3.2. A value's kind is a word, followed by its choices if it has
// any.

static const char bash_helpers[] =
    "# Completion for spvgen, written by `spvgen completion bash`.\n"
    "\n"
    "# Offers each line of standard input that starts with $2, behind $1.\n"
    "_spvgen_offer() {\n"
    "  local line\n"
    "  while IFS= read -r line; do\n"
    "    if [[ $line == \"$2\"* ]]; then COMPREPLY+=(\"$1$line\"); fi\n"
    "  done\n"
    "}\n"
    "\n"
    "_spvgen_variants() {\n"
    "  local word previous='' directories=()\n"
    "  for word in \"${COMP_WORDS[@]:2}\"; do\n"
    "    word=${word//[\\\\\\\"\\']/}\n"
    "    word=${word/#\\~/$HOME}\n"
    "    if [[ -e $word && $previous != = && -z $(_spvgen_value_kind \"$1\" \"$previous\") ]]; "
    "then\n"
    "      directories+=(\"$word\")\n"
    "    fi\n"
    "    previous=$word\n"
    "  done\n"
    "  # A name may hold any character, and bash quotes only the names of files that exist.\n"
    "  \"${COMP_WORDS[0]/#\\~/$HOME}\" list -- \"${directories[@]}\" 2>/dev/null |\n"
    "    LC_ALL=C sed 's/[]!-,:-@[\\\\^`{-~[:space:]]/\\\\&/g'\n"
    "}\n"
    "\n"
    "# Arguments: the command, the word so far, the kind of value, its choices.\n"
    "_spvgen_value() {\n"
    "  local command=$1 word=$2 kind=$3\n"
    "  shift 3\n"
    "  case $kind in\n"
    "    file | directory)\n"
    "      compopt -o filenames 2>/dev/null\n"
    "      _spvgen_offer '' '' < <(compgen -A \"$kind\" -- \"$word\") ;;\n"
    "    variant) _spvgen_offer '' \"$word\" < <(_spvgen_variants \"$command\") ;;\n"
    "    choice) _spvgen_offer '' \"$word\" < <(printf '%s\\n' \"$@\") ;;\n"
    "    choices) _spvgen_offer \"${word%\"${word##*,}\"}\" \"${word##*,}\" "
    "< <(printf '%s\\n' \"$@\") ;;\n"
    "  esac\n"
    "}\n"
    "\n";

static const char bash_main[] =
    "_spvgen() {\n"
    "  local command=${COMP_WORDS[1]} word=$2 previous=${COMP_WORDS[COMP_CWORD - 1]} kind\n"
    "  COMPREPLY=()\n"
    "  # bash makes three words of --flag=value.\n"
    "  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
    "  if [[ $previous == -W* && ${COMP_LINE:0:COMP_POINT} == *=\"$word\" ]]; then\n"
    "    previous+='='\n"
    "  fi\n"
    "  read -ra kind < <(_spvgen_value_kind \"$command\" \"$previous\")\n"
    "  if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then\n"
    "    read -ra kind < <(_spvgen_operand_kind '' 0)\n"
    "  elif ((${#kind[@]} == 0)) && [[ $word == -* ]]; then\n"
    "    read -ra kind < <(_spvgen_flags \"$command\")\n"
    "    if ((COMP_CWORD == 1)); then kind+=(--version); fi\n"
    "  elif ((${#kind[@]} == 0)); then\n"
    "    read -ra kind < <(_spvgen_operand_kind \"$command\" \"$COMP_CWORD\")\n"
    "  fi\n"
    "  _spvgen_value \"$command\" \"$word\" \"${kind[@]:-text}\"\n"
    "  if [[ ${COMPREPLY[*]} == *= ]]; then compopt -o nospace 2>/dev/null; fi\n"
    "  return 0\n"
    "}\n"
    "\n"
    "complete -F _spvgen spvgen\n";

static void add_bash_kind(Buf *out, ArgumentKind kind, const char *const *choices) {
    static const char *const names[ARGUMENT_WARNING + 1] = {
        [ARGUMENT_FILE] = "file",        [ARGUMENT_DIRECTORY] = "directory",
        [ARGUMENT_VARIANT] = "variant",  [ARGUMENT_CHOICE] = "choice ",
        [ARGUMENT_CHOICES] = "choices ", [ARGUMENT_WARNING] = "choice ",
    };
    buf_printf(out, ") echo %s", names[kind] ? names[kind] : "text");
    if (kind == ARGUMENT_WARNING) {
        add_warning_names(out);
    } else if (choices) {
        add_words(out, choices);
    }
    buf_add_text(out, " ;;\n");
}

static bool ends_with_equals(const char *spelling) {
    return str_ends_with(str_from(spelling), "=");
}

static void add_bash_value_case(Buf *out, const Flag *flag, const char *spelling) {
    if (flag->kind != ARGUMENT_NONE &&
        (flag->kind != ARGUMENT_WARNING || ends_with_equals(spelling))) {
        buf_printf(out, "      %s", spelling);
        add_bash_kind(out, flag->kind, flag->choices);
    }
}

static void add_bash_flag_word(Buf *out, const Flag *flag, const char *spelling) {
    if (flag->kind != ARGUMENT_WARNING || ends_with_equals(spelling)) {
        buf_printf(out, " %s", spelling);
        return;
    }
    for (const Warning *warning = all_warnings; warning->name; warning++) {
        buf_printf(out, " %s%s", spelling, warning->name);
    }
}

// A function that is one `case` on the command, with the flags between `before` and `after`.
static void add_bash_table(Buf *out, const char *name, const char *before, FlagWriter *write,
                           const char *after) {
    buf_printf(out, "%s() {\n  case $1 in\n", name);
    for (const Command *const *next = all_commands;; next++) {
        buf_printf(out, "    %s) %s", *next ? (*next)->name : "-*", before);
        add_each_spelling(out, *next ? *next : &python_command, write);
        buf_printf(out, "%s ;;\n", after);
        if (!*next) {
            break;
        }
    }
    buf_add_text(out, "  esac\n}\n\n");
}

static void add_bash_operands(Buf *out) {
    buf_add_text(out, "_spvgen_operand_kind() {\n  case $1:$2 in\n    :0) echo choice ");
    add_command_names(out);
    buf_add_text(out, " ;;\n    help:2) echo choice ");
    add_help_topics(out);
    buf_add_text(out, " ;;\n");
    for (const Command *const *command = all_commands; *command; command++) {
        if ((*command)->actions) {
            buf_printf(out, "    %s:2", (*command)->name);
            add_bash_kind(out, ARGUMENT_CHOICE, (*command)->actions);
        }
        buf_printf(out, "    %s:*", (*command)->name);
        add_bash_kind(out, operand_kind(*command), NULL);
    }
    buf_add_text(out, "    -*) echo directory ;;\n  esac\n}\n\n");
}

static void add_bash(Buf *out) {
    buf_add_text(out, bash_helpers);
    add_bash_table(out, "_spvgen_flags", "echo choice", add_bash_flag_word, "");
    add_bash_table(out, "_spvgen_value_kind", "case $2 in\n", add_bash_value_case, "    esac");
    add_bash_operands(out);
    buf_add_text(out, bash_main);
}

// zsh

// For a place inside single quotes, where _arguments gives brackets and colons a meaning.
static void add_zsh_text(Buf *out, const char *text) {
    for (; *text; text++) {
        if (*text == '\'') {
            buf_add_text(out, "'\\''");
        } else {
            buf_printf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
        }
    }
}

static void add_zsh_action(Buf *out, ArgumentKind kind, const char *const *choices) {
    static const char *const actions[ARGUMENT_WARNING + 1] = {
        [ARGUMENT_FILE] = "_files",
        [ARGUMENT_DIRECTORY] = "_files -/",
        [ARGUMENT_VARIANT] = "_spvgen_variants",
        [ARGUMENT_CHOICE] = "(",
        [ARGUMENT_CHOICES] = "_values -s , kind ",
        [ARGUMENT_WARNING] = "(",
    };
    buf_add_text(out, actions[kind] ? actions[kind] : " ");
    if (kind == ARGUMENT_WARNING) {
        add_warning_names(out);
    } else if (choices) {
        add_words(out, choices);
    }
    buf_add_text(out, kind == ARGUMENT_CHOICE || kind == ARGUMENT_WARNING ? ")" : "");
}

static void add_zsh_flag(Buf *out, const Flag *flag, const char *spelling) {
    if (flag->kind == ARGUMENT_WARNING && !ends_with_equals(spelling)) {
        for (const Warning *warning = all_warnings; warning->name; warning++) {
            buf_printf(out, " \\\n      '%s%s[silence\\: ", spelling, warning->name);
            add_zsh_text(out, warning->meaning);
            buf_add_text(out, "]'");
        }
        return;
    }
    const char *attachment = spelling[1] == '-' ? "=" : "+";
    if (flag->kind == ARGUMENT_NONE || flag->kind == ARGUMENT_WARNING) {
        attachment = flag->kind == ARGUMENT_NONE ? "" : "-";
    }
    buf_printf(out, " \\\n      '%s%s%s[", flag->kind == ARGUMENT_NONE ? "" : "*", spelling,
               attachment);
    add_zsh_text(out, flag->help);
    buf_add_char(out, ']');
    if (flag->kind != ARGUMENT_NONE) {
        buf_add_char(out, ':');
        add_zsh_text(out, flag->value_name ? flag->value_name : "value");
        buf_add_char(out, ':');
        add_zsh_action(out, flag->kind, flag->choices);
    }
    buf_add_char(out, '\'');
}

static void add_zsh_command(Buf *out, const Command *command) {
    buf_printf(out, "    %s) _arguments -S :", command->name);
    add_each_spelling(out, command, add_zsh_flag);
    if (command->actions) {
        buf_add_text(out, " \\\n      '1:action:");
        add_zsh_action(out, ARGUMENT_CHOICE, command->actions);
        buf_add_char(out, '\'');
    }
    if (command == &help_command) {
        buf_add_text(out, " \\\n      '1:topic:(");
        add_help_topics(out);
        buf_add_text(out, ")'");
    } else if (command->operand_kind != ARGUMENT_NONE) {
        buf_add_text(out, " \\\n      '*:path:");
        add_zsh_action(out, operand_kind(command), NULL);
        buf_add_char(out, '\'');
    }
    buf_add_text(out, " ;;\n");
}

static void add_zsh(Buf *out) {
    buf_add_text(out, "#compdef spvgen\n"
                      "# Completion for spvgen, written by `spvgen completion zsh`.\n\n"
                      "_spvgen_variants() {\n"
                      "  local -a names directories\n"
                      "  directories=(${${(Q)line}/#\\~/$HOME})\n"
                      "  names=(${(f)\"$($program list -- $directories 2>/dev/null)\"})\n"
                      "  compadd \"$@\" -a names\n"
                      "}\n\n"
                      "_spvgen() {\n"
                      "  local program=${${(Q)words[1]}/#\\~/$HOME}\n"
                      "  if [[ $words[2] == -* ]]; then\n"
                      "    _arguments : '--version[name the version and the compiler]'");
    add_each_spelling(out, &python_command, add_zsh_flag);
    buf_add_text(out, " \\\n      '*:path:_files -/'\n    return\n  fi\n"
                      "  if ((CURRENT == 2)); then\n    local -a subcommands=(\n");
    for (const Command *const *command = all_commands; *command; command++) {
        buf_printf(out, "      '%s:", (*command)->name);
        add_zsh_text(out, (*command)->summary);
        buf_add_text(out, "'\n");
    }
    buf_add_text(out, "    )\n    _describe command subcommands\n    return\n  fi\n"
                      "  shift words\n  ((CURRENT--))\n  case $words[1] in\n");
    for (const Command *const *command = all_commands; *command; command++) {
        add_zsh_command(out, *command);
    }
    buf_add_text(out, "  esac\n}\n\n"
                      "# The file works from $fpath, and when it is sourced.\n"
                      "if [[ $funcstack[1] == _spvgen ]]; then\n  _spvgen \"$@\"\n"
                      "else\n  compdef _spvgen spvgen\nfi\n");
}

static ExitStatus run_completion(Invocation *invocation) {
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    (invocation->action == 0 ? add_bash : add_zsh)(&printer.text);
    printer_flush(&printer);
    return EXIT_STATUS_OK;
}

const Command completion_command = {
    .name = "completion",
    .summary = "print the completion script for a shell",
    .usages = WORDS("bash", "zsh"),
    .description = "Prints a script that completes commands, flags, their values and the names of "
                   "variants. An installed spvgen has both scripts in place already.",
    .actions = WORDS("bash", "zsh"),
    .groups = GROUPS(&help_flags),
    .examples = EXAMPLES({"completion bash > spvgen.bash", "then source that file from ~/.bashrc"}),
    .run = run_completion,
};
