#include "cli/arguments.h"

#include "base/diag.h"
#include "base/str.h"
#include "cli/flags.h"
#include "os/os.h"
#include "source/source.h"
#include "source/store.h"

#include <inttypes.h>
#include <string.h>

ExitStatus usage_error(Invocation *invocation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_verror(&invocation->diags, NO_LOC, format, arguments);
    va_end(arguments);
    return EXIT_STATUS_USAGE;
}

// Values

// Takes the leading digits from `text`. False if there are none, or too many.
static bool take_digits(Str *text, int64_t *number) {
    size_t length = 0;
    *number = 0;
    for (; length < text->len && text->ptr[length] >= '0' && text->ptr[length] <= '9'; length++) {
        int digit = text->ptr[length] - '0';
        if (*number > (INT64_MAX - digit) / 10) {
            return false;
        }
        *number = *number * 10 + digit;
    }
    *text = str_skip(*text, length);
    return length > 0;
}

static bool parse_integer(Invocation *invocation, Argument *argument) {
    const Flag *flag = argument->flag;
    Str text = str_from(argument->value);
    if (take_digits(&text, &argument->number) && text.len == 0 && argument->number >= flag->min &&
        argument->number <= flag->max) {
        return true;
    }
    usage_error(invocation, "%s needs a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                flag->name, flag->min, flag->max, argument->value);
    return false;
}

// The power of two that a unit such as "M", "MB" or "MiB" stands for, or -1.
static int unit_shift(Str unit) {
    static const char letters[] = "KkMmGgTt";
    if (unit.len == 0 || str_is(unit, "B")) {
        return 0;
    }
    const char *letter = strchr(letters, unit.ptr[0]);
    Str rest = str_skip(unit, 1);
    if (!letter || !(rest.len == 0 || str_is(rest, "B") || str_is(rest, "iB"))) {
        return -1;
    }
    return 10 * ((int)(letter - letters) / 2 + 1);
}

static bool parse_size(Invocation *invocation, Argument *argument) {
    Str text = str_from(argument->value);
    int64_t count = 0;
    int shift = take_digits(&text, &count) ? unit_shift(text) : -1;
    if (shift < 0 || count == 0 || count > (INT64_MAX >> shift)) {
        usage_error(invocation, "%s needs a size above zero, such as 500M or 2G, not '%s'",
                    argument->flag->name, argument->value);
        return false;
    }
    argument->number = count << shift;
    return true;
}

// The index of `word` in `choices`, or -1 after an error about `subject`.
static int find_choice(Invocation *invocation, const char *subject, const char *const *choices,
                       Str word) {
    Suggestion suggestion = {.wanted = word};
    Buf list = {0};
    for (int i = 0; choices[i]; i++) {
        if (str_is(word, choices[i])) {
            buf_free(&list);
            return i;
        }
        suggest_offer(&suggestion, str_from(choices[i]));
        buf_printf(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    Diag *diag = diag_error(&invocation->diags, NO_LOC, "%s takes %.*s, not '%.*s'", subject,
                            STR_ARG(buf_str(&list)), STR_ARG(word));
    suggest_report(&suggestion, &invocation->diags, diag);
    buf_free(&list);
    return -1;
}

static bool parse_choices(Invocation *invocation, Argument *argument) {
    const Flag *flag = argument->flag;
    for (const char *item = argument->value;; item++) {
        Str word = {item, strcspn(item, ",")};
        int index = find_choice(invocation, flag->name, flag->choices, word);
        if (index < 0) {
            return false;
        }
        argument->number |= INT64_C(1) << index;
        item += word.len;
        if (*item == '\0') {
            return true;
        }
    }
}

static bool check_define(Invocation *invocation, const Argument *argument) {
    const char *text = argument->value;
    Str head = str_trim((Str){text, strcspn(text, "=")});
    // The Python generator's --env takes only the first form.
    bool is_python = invocation->command == &python_command;
    if (is_python ? strchr(text, '=') && str_is_identifier(head) : macro_head_is_valid(head)) {
        return true;
    }
    usage_error(invocation, "%s needs KEY=VALUE%s, where KEY is an identifier, not '%s'",
                argument->flag->name, is_python ? "" : ", KEY or 'KEY(x)=VALUE'", text);
    return false;
}

static bool check_value(Invocation *invocation, Argument *argument) {
    const Flag *flag = argument->flag;
    if (flag->kind == ARGUMENT_NONE) {
        if (argument->value) {
            usage_error(invocation, "%s takes no value", flag->name);
        }
        return !argument->value;
    }
    if (!argument->value || argument->value[0] == '\0') {
        usage_error(invocation, "%s needs a value", flag->name);
        return false;
    }
    switch (flag->kind) {
    case ARGUMENT_INTEGER:
        return parse_integer(invocation, argument);
    case ARGUMENT_SIZE:
        return parse_size(invocation, argument);
    case ARGUMENT_CHOICE:
        argument->number =
            find_choice(invocation, flag->name, flag->choices, str_from(argument->value));
        return argument->number >= 0;
    case ARGUMENT_CHOICES:
        return parse_choices(invocation, argument);
    case ARGUMENT_DEFINE:
        return check_define(invocation, argument);
    case ARGUMENT_WARNING:
        return warning_check_name(argument->value, NO_LOC, &invocation->diags);
    default:
        return true;
    }
}

static void add_to_warning_policy(Invocation *invocation, const Argument *argument) {
    WarningPolicy *policy = &invocation->warnings;
    policy->all_are_errors |= argument->flag == &flag_warnings_are_errors;
    if (argument->flag->kind == ARGUMENT_WARNING) {
        VEC_PUSH(&invocation->arena, &policy->rules,
                 (WarningRule){argument->value, (WarningLevel)argument->flag->stands_for});
    }
}

bool argument_add(Invocation *invocation, const Flag *flag, const char *value) {
    Argument argument = {.flag = flag, .value = value};
    if (!check_value(invocation, &argument)) {
        return false;
    }
    VEC_PUSH(&invocation->arena, &invocation->arguments, argument);
    add_to_warning_policy(invocation, &argument);
    return true;
}

// Flags

static bool spells(const Flag *flag, const char *name, const char *word, const char **value) {
    if (!name || !str_starts_with(str_from(word), name)) {
        return false;
    }
    const char *rest = word + strlen(name);
    if (flag->kind == ARGUMENT_WARNING) {
        *value = rest;
    } else if (*rest == '\0') {
        *value = NULL;
    } else if (name[1] == '-' && *rest == '=') {
        *value = rest + 1;
    } else if (name[1] != '-' && flag->kind != ARGUMENT_NONE) {
        *value = *rest == '=' ? rest + 1 : rest;
    } else {
        return false;
    }
    return true;
}

const Flag *flag_match(const FlagGroup *const *groups, const char *word, const char **value) {
    for (; *groups; groups++) {
        for (const Flag *const *flag = (*groups)->flags; *flag; flag++) {
            if (spells(*flag, (*flag)->name, word, value) ||
                spells(*flag, (*flag)->alias, word, value)) {
                return *flag;
            }
        }
    }
    return NULL;
}

static void note_commands_with_flag(Invocation *invocation, Diag *diag, const char *word) {
    Buf names = {0};
    for (const Command *const *command = all_commands; *command; command++) {
        const char *value = NULL;
        if (flag_match((*command)->groups, word, &value)) {
            buf_printf(&names, "%s'%s'", names.len ? ", " : "", (*command)->name);
        }
    }
    if (names.len) {
        diag_note(&invocation->diags, diag, NO_LOC, "it is a flag of %.*s",
                  STR_ARG(buf_str(&names)));
    }
    buf_free(&names);
}

void report_unknown_flag(Invocation *invocation, const char *word) {
    Suggestion suggestion = {.wanted = {word, strcspn(word, "=")}};
    const char *completed = NULL; // a flag that the word is the start of
    for (const FlagGroup *const *group = invocation->command->groups; *group; group++) {
        for (const Flag *const *flag = (*group)->flags; *flag; flag++) {
            Str name = str_from((*flag)->name);
            suggest_offer(&suggestion, name);
            if (!completed && suggestion.wanted.len > 3 && str_find(name, suggestion.wanted) == 0) {
                completed = name.ptr;
            }
        }
    }
    Diags *diags = &invocation->diags;
    Diag *diag = diag_error(diags, NO_LOC, "unknown flag '%.*s'", STR_ARG(suggestion.wanted));
    note_commands_with_flag(invocation, diag, word);
    if (completed) {
        diag_note(diags, diag, NO_LOC, "did you mean '%s'?", completed);
    } else if (suggestion.wanted.len > 2) { // every letter is near every other
        suggest_report(&suggestion, diags, diag);
    }
}

// Operands

static void take_action(Invocation *invocation) {
    const Command *command = invocation->command;
    StringList *operands = &invocation->operands;
    const char *subject = str_format(&invocation->arena, "'%s'", command->name);
    if (operands->count == 0) {
        usage_error(invocation, "%s needs an argument, such as '%s'", subject, command->actions[0]);
        return;
    }
    int action = find_choice(invocation, subject, command->actions, str_from(operands->items[0]));
    invocation->action = action < 0 ? 0 : (size_t)action;
    operands->count--;
    memmove(operands->items, operands->items + 1, operands->count * sizeof *operands->items);
}

static void check_operands(Invocation *invocation) {
    const Command *command = invocation->command;
    const StringList *operands = &invocation->operands;
    if (command->actions) {
        take_action(invocation);
    } else if (command->operand_kind == ARGUMENT_DIRECTORY && operands->count == 0) {
        usage_error(invocation, "'%s' needs a directory of shaders, shader files or a project file",
                    command->name);
    }
    if (command->operand_kind == ARGUMENT_NONE && operands->count > 0) {
        usage_error(invocation, "unexpected argument '%s'", operands->items[0]);
    }
    for (size_t i = 0; i < operands->count; i++) {
        if (operands->items[i][0] == '\0' && (i == 0 || !command->runs_a_program)) {
            usage_error(invocation, "an argument is empty");
        }
    }
}

static void parse_words(Invocation *invocation, const char *const *words, size_t count);

// A file whose own name starts with @ is an operand like any other.
static bool names_response_file(const char *word) {
    OsFileInfo info;
    return word[0] == '@' && word[1] != '\0' && !os_file_info(word, &info);
}

static void parse_response_file(Invocation *invocation, const char *path) {
    enum { MAX_RESPONSE_FILES = 256 }; // they may name each other
    StringList words = {0};
    if (invocation->find_response_file) {
        path = invocation->find_response_file(invocation->response_file_context, path);
    }
    VEC_PUSH(&invocation->arena, &invocation->response_files, path);
    if (invocation->response_files.count == MAX_RESPONSE_FILES + 1) {
        diag_error(&invocation->diags, FILE_LOC(path),
                   "past the limit of %d response files; does one name itself?",
                   MAX_RESPONSE_FILES);
    } else if (invocation->response_files.count <= MAX_RESPONSE_FILES &&
               response_file_read(&invocation->arena, path, &words, &invocation->diags)) {
        parse_words(invocation, words.items, words.count);
    }
}

// Gives the place of its last word. A file that it names is an input like a response file.
static size_t read_compiler_option(Invocation *invocation, const char *const *words, size_t count,
                                   size_t at) {
    SourceStore store;
    source_store_open(&store);
    Arena *arena = &invocation->arena;
    OptionReader reader = {.arena = arena,
                           .words = words,
                           .count = count,
                           .store = &store,
                           .at = at,
                           .options = invocation->compiler_options};
    if (!compiler_option_read(&reader)) {
        report_unknown_flag(invocation, words[at]);
    } else if (reader.fault) {
        usage_error(invocation, "%s", reader.fault);
    }
    invocation->compiler_options = reader.options;
    if (store.files.count > 0) {
        VEC_PUSH(arena, &invocation->response_files,
                 str_copy(arena, str_from(store.files.items[0]->path)));
    }
    source_store_close(&store);
    return reader.at;
}

// Goes on after an error, so that a later --diagnostics or --color still shapes its report.
static void parse_words(Invocation *invocation, const char *const *words, size_t count) {
    bool flags_ended = false;
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        if (!flags_ended && names_response_file(word)) {
            parse_response_file(invocation, word + 1);
            continue;
        }
        if (flags_ended || word[0] != '-' || word[1] == '\0') {
            VEC_PUSH(&invocation->arena, &invocation->operands, word);
            continue;
        }
        if (strcmp(word, "--") == 0) {
            flags_ended = true;
            continue;
        }
        const FlagGroup *const *groups = invocation->command->groups;
        const char *value = NULL;
        const Flag *flag = flag_match(groups, word, &value);
        if (!flag) {
            report_unknown_flag(invocation, word);
            continue;
        }
        if (flag->option.type == OPTION_COMPILER) {
            i = read_compiler_option(invocation, words, count, i);
            continue;
        }
        // In "-o --compress" the value was forgotten; "-o=--compress" says otherwise.
        const char *ignored = NULL;
        if (flag->kind != ARGUMENT_NONE && !value && i + 1 < count &&
            !flag_match(groups, words[i + 1], &ignored)) {
            value = words[++i];
        }
        argument_add(invocation, flag, value);
    }
}

// For glslc, each holds for the files after it. To let the last one win would give wrong shaders.
static void check_one_stage(Invocation *invocation) {
    StringList stages = argument_list(invocation, &flag_shader_stage);
    for (size_t i = 1; i < stages.count; i++) {
        if (strcmp(stages.items[i], stages.items[0]) != 0) {
            usage_error(invocation, "-fshader-stage holds for all files; for several stages, use "
                                    "'stage' in a project file");
            return;
        }
    }
}

bool arguments_parse(Invocation *invocation, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(&invocation->arena, &invocation->words, words[i]);
    }
    parse_words(invocation, words, count);
    check_one_stage(invocation);
    if (invocation->diags.error_count == 0 && !argument_given(invocation, &flag_help)) {
        check_operands(invocation);
    }
    return invocation->diags.error_count == 0;
}

// Queries

const Argument *argument_last(const Invocation *invocation, const Flag *flag) {
    for (size_t i = invocation->arguments.count; i-- > 0;) {
        if (invocation->arguments.items[i].flag == flag) {
            return &invocation->arguments.items[i];
        }
    }
    return NULL;
}

bool argument_given(const Invocation *invocation, const Flag *flag) {
    return argument_last(invocation, flag) != NULL;
}

const char *argument_text(const Invocation *invocation, const Flag *flag) {
    const Argument *argument = argument_last(invocation, flag);
    return argument ? argument->value : NULL;
}

int64_t argument_number(const Invocation *invocation, const Flag *flag, int64_t otherwise) {
    const Argument *argument = argument_last(invocation, flag);
    return argument ? argument->number : otherwise;
}

StringList argument_list(Invocation *invocation, const Flag *flag) {
    StringList values = {0};
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        if (invocation->arguments.items[i].flag == flag) {
            VEC_PUSH(&invocation->arena, &values, invocation->arguments.items[i].value);
        }
    }
    return values;
}

// @FILE: arguments that are too many for a command line.

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\n';
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

// Moves `at` past the word. False if a quote is left open.
static bool take_word(Str text, size_t *at, Buf *word) {
    char quote = '\0';
    for (; *at < text.len && (quote || !is_space(text.ptr[*at])); ++*at) {
        char c = text.ptr[*at];
        char next = text.ptr[*at + 1]; // the text ends in a NUL
        if (c == '\\' && (quote ? next == quote : is_quote(next) || next == ' ')) {
            buf_add_char(word, text.ptr[++*at]);
        } else if (quote ? c == quote : is_quote(c)) {
            quote = (char)(quote ? '\0' : c);
        } else {
            buf_add_char(word, c);
        }
    }
    return !quote;
}

bool response_file_read(Arena *arena, const char *path, StringList *words, Diags *diags) {
    SourceStore store;
    source_store_open(&store);
    const StoredFile *file = source_store_read(&store, path);
    bool succeeded = !file->fault;
    if (file->fault) {
        diags_append(diags, file->fault);
    }
    for (size_t at = 0; succeeded && at < file->text.len; at++) {
        if (is_space(file->text.ptr[at])) {
            continue;
        }
        size_t start = at;
        Buf word = {0};
        succeeded = take_word(file->text, &at, &word);
        VEC_PUSH(arena, words, buf_finish(&word, arena).ptr);
        if (!succeeded) {
            diag_error(diags, source_locate(path, file->text, start), "a quote is never closed");
        }
    }
    source_store_close(&store);
    return succeeded;
}
