// Commands and their flags as data. Parsing, --help, suggestions, the man page and the shell
// completions are all made from these tables.
#ifndef SPVGEN_CLI_COMMAND_H
#define SPVGEN_CLI_COMMAND_H

#include "base/warnings.h"
#include "variants/compiler_options.h"

typedef enum ExitStatus {
    EXIT_STATUS_OK,
    EXIT_STATUS_FAILED,
    EXIT_STATUS_USAGE,
    EXIT_STATUS_SKIPPED = 77, // no test could run, as Automake and Meson spell it
} ExitStatus;

// Decides how a value is checked and how a shell completes it.
typedef enum ArgumentKind {
    ARGUMENT_NONE, // a switch
    ARGUMENT_TEXT,
    ARGUMENT_FILE,
    ARGUMENT_DIRECTORY,
    ARGUMENT_VARIANT,
    ARGUMENT_DEFINE,  // KEY=VALUE, KEY or KEY(x)=VALUE
    ARGUMENT_INTEGER, // from `min` to `max`
    ARGUMENT_SIZE,    // bytes, or with K, M, G or T
    ARGUMENT_CHOICE,  // the number is its index in `choices`
    ARGUMENT_CHOICES, // separated by commas; the number has a bit for each
    ARGUMENT_WARNING, // a warning's name, joined to the flag's: -Wno-NAME
} ArgumentKind;

typedef enum OptionType {
    OPTION_NONE, // the command reads the flag itself
    OPTION_SWITCH,
    OPTION_TEXT,
    OPTION_LIST,
    OPTION_DEFINES,
    OPTION_UNSIGNED, // or an enum
    OPTION_UINT64,
    OPTION_COMPILER, // a row of variants/compiler_options.h, which reads it
} OptionType;

// The field of Options that a flag fills. See OPTION() in flags.h.
typedef struct OptionField {
    OptionType type;
    size_t offset;
} OptionField;

typedef struct Flag {
    const char *name;  // with its dashes
    const char *alias; // a one-letter form such as "-o", or NULL
    ArgumentKind kind;
    const char *value_name; // "FILE"; made from `choices` when NULL
    const char *help;       // no capital and no full stop
    const char *const *choices;
    int64_t min;
    int64_t max;
    OptionField option;
    unsigned stands_for; // the number that a switch, or the first choice, gives its option
} Flag;

typedef struct FlagGroup {
    const char *title;
    const Flag *const *flags;
} FlagGroup;

typedef struct Example {
    const char *arguments; // what follows "spvgen"
    const char *purpose;
} Example;

// The lists in these tables end with an empty item, which these macros add.
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FLAGS(...) ((const Flag *const[]){__VA_ARGS__, NULL})
#define GROUPS(...) ((const FlagGroup *const[]){__VA_ARGS__, NULL})
#define EXAMPLES(...) ((const Example[]){__VA_ARGS__, {NULL, NULL}})

typedef struct Invocation Invocation;

typedef struct Command {
    const char *name;
    const char *summary;
    const char *const *usages; // each form, after "spvgen NAME"
    const char *description;
    const char *const *actions; // the choices for the first operand, or NULL
    ArgumentKind operand_kind;  // of the other operands; a ARGUMENT_DIRECTORY needs at least one
    const FlagGroup *const *groups;
    const Example *examples;
    bool is_left_out;     // of this build: `run` says so, whatever the arguments
    bool reads_own_words; // all of which are its operands
    bool runs_a_program;  // the operands after the first are for that, and may be empty
    ExitStatus (*run)(Invocation *invocation);
} Command;

// One use of a flag.
typedef struct Argument {
    const Flag *flag;
    const char *value; // NULL for a switch
    int64_t number;    // see ArgumentKind
} Argument;

// A parsed command line.
struct Invocation {
    const Command *command;
    size_t action;    // an index into the command's `actions`
    StringList words; // as typed, after the command's name
    StringList operands;
    StringList response_files;
    // If set, gives the path by which a response file is read.
    const char *(*find_response_file)(void *context, const char *path);
    void *response_file_context;
    VEC(Argument) arguments; // in the order given
    CompilerOptions compiler_options;
    WarningPolicy warnings; // from the -W flags among them
    Arena arena;
    Diags diags; // printed when the command returns
};

extern const Command *const all_commands[]; // ends with NULL
extern const Command python_command;        // the Python generator's flags, which have no name

extern const Command build_command;
extern const Command cache_command;
extern const Command check_command;
extern const Command completion_command;
extern const Command diff_command;
extern const Command expand_command;
extern const Command glslang_command;
extern const Command glslc_command;
extern const Command help_command;
extern const Command inspect_command;
extern const Command list_command;
extern const Command lsp_command;
extern const Command man_command;
extern const Command merge_command;
extern const Command profiles_command;
extern const Command shard_command;
extern const Command split_command;
extern const Command watch_command;
// From gen/cli/device where the backend is built, and otherwise from no_backend.c.
extern const Command bench_command;
extern const Command cost_command;
extern const Command run_command;
extern const Command test_command;
// Likewise where the simulator's driver is built, and otherwise from no_simulate.c.
extern const Command simulate_command;

// NULL, with an error that suggests its neighbours, if there is none of that name.
const Command *command_find(const char *name, Diags *diags);

#endif
