// Walks the table of flags: one that can change an output must change the up-to-date key, or a
// build that differs only in that flag would be skipped.
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/python_flags.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

// A flag of a command that writes an output directory must be hashed, or else be named here.
static const char *const *const without_effect_on_outputs = WORDS(
    // Each output directory has a record of its own.
    "--output", "--output-path",
    // How the work is done
    "--jobs", "--nthreads", "--cache", "--tmp-dir-path", "--cache-size", "--no-cache", "--force",
    "--force-rebuild", "--remote-read-only",
    // A run that fails is never the last run.
    "--keep-going",
    // Written by every run, up to date or not
    "--depfile", "--stamp", "--trace",
    // What is printed. The record keeps all warnings, and each run judges them anew.
    "--explain", "--stats", "--quiet", "--help", "--diagnostics", "--color", "--max-errors",
    "-Werror", "-Werror=", "-Wno-error=", "-Wno-");

static bool has_no_effect(const Flag *flag) {
    const char *const *name = without_effect_on_outputs;
    while (*name && strcmp(*name, flag->name) != 0) {
        name++;
    }
    return *name != NULL;
}

static const char *const *sample_values(const Flag *flag) {
    static const char *const numbers[] = {"2", "3", NULL};
    static const char *const assignments[] = {"A=1", "A=2", "B=1", NULL};
    static const char *const warnings[] = {"cache", NULL};
    static const char *const own[][4] = {
        {"--target-spv", "spv1.3", "spv1.4", NULL},
        {"-std", "450", "460", NULL},
        {"-flimit", "MaxLights 2", "MaxLights 3", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (strcmp(flag->name, own[i][0]) == 0) {
            return own[i] + 1;
        }
    }
    if (flag->choices) {
        return flag->choices;
    }
    return flag->kind == ARGUMENT_WARNING        ? warnings
           : flag->option.type == OPTION_DEFINES ? assignments
                                                 : numbers;
}

// `flag` may be NULL, and so may its `value`.
static Hash key_with(const Command *command, const Flag *flag, const char *value) {
    Invocation invocation = {.command = command};
    bool is_python = command == &python_command;
    StringList words = {0};
    const char *const *required =
        is_python ? WORDS("-o", "out", "-t", "cache", "-c", "glslc") : WORDS("in", "-o", "out");
    for (; *required; required++) {
        VEC_PUSH(&invocation.arena, &words, *required);
    }
    if (flag) {
        const char *joint = value && flag->kind != ARGUMENT_WARNING ? "=" : "";
        VEC_PUSH(&invocation.arena, &words,
                 str_format(&invocation.arena, "%s%s%s", flag->name, joint, value ? value : ""));
    }
    Options options;
    if (is_python) {
        assert_true(python_flags_parse(&invocation, words.items, words.count));
        assert_true(python_flags_options(&invocation, &options));
    } else {
        assert_true(arguments_parse(&invocation, words.items, words.count));
        options = options_from_arguments(&invocation);
    }
    Hash key = {0};
    hash_add_options(&key, options);
    arena_free(&invocation.arena);
    return key;
}

// A switch must differ from its absence, and each value of a flag from every other.
static bool changes_key(const Command *command, const Flag *flag) {
    if (flag->kind == ARGUMENT_NONE) {
        return !hash_equal(key_with(command, flag, NULL), key_with(command, NULL, NULL));
    }
    const char *const *values = sample_values(flag);
    for (const char *const *value = values; *value; value++) {
        for (const char *const *earlier = values; earlier < value; earlier++) {
            if (hash_equal(key_with(command, flag, *value), key_with(command, flag, *earlier))) {
                return false;
            }
        }
    }
    return values[1] ||
           !hash_equal(key_with(command, flag, values[0]), key_with(command, NULL, NULL));
}

static size_t check_command_flags(const Command *command) {
    size_t hashed = 0;
    for (const FlagGroup *const *group = command->groups; *group; group++) {
        for (const Flag *const *flag = (*group)->flags; *flag; flag++) {
            if (strcmp((*flag)->name, "-flimit-file") == 0) {
                continue; // it becomes -flimit; tests/compile/test_options.py edits such a file
            }
            bool changes = changes_key(command, *flag);
            if (changes == has_no_effect(*flag)) {
                fail_msg("%s %s", (*flag)->name,
                         changes
                             ? "changes the key, and so causes needless work"
                             : "does not change the key: bind it to a stage's option, or, if no "
                               "output depends on it, name it at the top of this file");
            }
            hashed += changes;
        }
    }
    return hashed;
}

static void every_flag_that_shapes_an_output_is_in_the_key(void **state) {
    (void)state;
    size_t commands = 0;
    for (const Command *const *command = all_commands; *command; command++) {
        const char *ignored = NULL;
        if (flag_match((*command)->groups, flag_output.name, &ignored) == &flag_output) {
            assert_true(check_command_flags(*command) > 0);
            commands++;
        }
    }
    assert_true(commands >= 3); // build, watch and expand
    assert_true(check_command_flags(&python_command) > 0);
}

static void the_optimisation_levels_have_keys_of_their_own(void **state) {
    (void)state;
    const Flag *const *flags = optimization_flags.flags;
    for (const Flag *const *flag = flags; *flag; flag++) {
        for (const Flag *const *earlier = flags; earlier < flag; earlier++) {
            if ((*flag)->kind == ARGUMENT_NONE && (*earlier)->kind == ARGUMENT_NONE) {
                assert_false(hash_equal(key_with(&build_command, *flag, NULL),
                                        key_with(&build_command, *earlier, NULL)));
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_flag_that_shapes_an_output_is_in_the_key),
        cmocka_unit_test(the_optimisation_levels_have_keys_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
