#include "cli/python_flags.h"

#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"

#include <string.h>

static const Flag glsl_paths = {
    .name = "--glsl-paths",
    .alias = "-i",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "DIR...",
    .help = "the search directories (default: the current one)",
    .option = OPTION(source.directories),
};
static const Flag output_path = {
    .name = "--output-path",
    .alias = "-o",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "OUT",
    .help = "gets the expanded files, a .spv for each shader, and spv.cpp",
    .option = OPTION(output_directory),
};
static const Flag tmp_dir_path = {
    .name = "--tmp-dir-path",
    .alias = "-t",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "CACHE",
    .help = "the cache directory",
};
static const Flag glslc_path = {
    .name = "--glslc-path",
    .alias = "-c",
    .kind = ARGUMENT_FILE,
    .value_name = "GLSLC",
    .help = "a glslc for the shaders that the built-in compiler cannot build",
    .option = OPTION(compile.glslc),
};
static const Flag env = {
    .name = "--env",
    .kind = ARGUMENT_TEXT,
    .value_name = "[KEY=VALUE...]",
    .help = "set template variables to strings",
    .option = OPTION(variants.defines),
};
static const Flag force_rebuild = {
    .name = "--force-rebuild",
    .alias = "-f",
    .help = "compile everything again",
    .option = OPTION(cache.force_rebuild),
};
static const Flag replace_u16vecn = {
    .name = "--replace-u16vecn",
    .help = "turn u16vec into ivec and uint16_t into int",
    .option = OPTION(templates.replace_u16vecn),
};
static const Flag auto_use_mediump = {
    .name = "--auto-use-mediump",
    .help = "use mediump for variants that are all half",
    .option = OPTION(variants.auto_mediump),
};
static const Flag optimize = {.name = "--optimize",
                              .help = "optimise for speed (default: not at all)"};
static const Flag optimize_size = {
    .name = "--optimize_size",
    .help = "optimise for size; wins over --optimize",
};
static const Flag spv_debug = {
    .name = "--spv_debug",
    .help = "compile as with -g",
    .option = OPTION(compile.debug_info),
};
static const Flag nthreads = {
    .name = "--nthreads",
    .kind = ARGUMENT_TEXT,
    .value_name = "N",
    .help = "use N threads; -1, the default, is one for each available CPU",
};

static const FlagGroup python_group = {"The Python generator's flags, which may be shortened",
                                       FLAGS(&glsl_paths, &output_path, &tmp_dir_path, &glslc_path,
                                             &env, &force_rebuild, &replace_u16vecn,
                                             &auto_use_mediump, &optimize, &optimize_size,
                                             &spv_debug, &nthreads, &flag_help)};
static const FlagGroup *const *const our_groups = GROUPS(&python_extra_flags, &diagnostic_flags);

// First, each word is classified by itself

typedef struct Word {
    const char *text;
    bool is_flag;         // known or not
    const Flag *flag;     // NULL if unknown
    const char *attached; // or NULL
    bool is_ours;
} Word;

static const Flag *find_exactly(Str name) {
    for (const Flag *const *flag = python_group.flags; *flag; flag++) {
        if (str_is(name, (*flag)->name) || ((*flag)->alias && str_is(name, (*flag)->alias))) {
            return *flag;
        }
    }
    return NULL;
}

// False if several flags start with `prefix`.
static bool find_by_prefix(Invocation *invocation, Str prefix, const Flag **found) {
    Buf names = {0};
    size_t count = 0;
    for (const Flag *const *flag = python_group.flags; *flag; flag++) {
        if (str_find(str_from((*flag)->name), prefix) == 0) {
            buf_printf(&names, "%s%s", count++ ? ", " : "", (*flag)->name);
            *found = *flag;
        }
    }
    if (count > 1) {
        usage_error(invocation, "the flag '%.*s' is ambiguous: it could be %.*s", STR_ARG(prefix),
                    STR_ARG(buf_str(&names)));
    }
    buf_free(&names);
    return count <= 1;
}

static bool is_negative_number(const char *text) {
    static const char digits[] = "0123456789";
    const char *last_digits = text + 1;
    size_t whole = strspn(last_digits, digits);
    if (last_digits[whole] == '.') {
        last_digits += whole + 1;
    }
    return last_digits[0] && last_digits[strspn(last_digits, digits)] == '\0';
}

static bool classify(Invocation *invocation, Word *word) {
    const char *text = word->text;
    if (text[0] != '-' || text[1] == '\0') {
        return true;
    }
    Str name = {text, strcspn(text, "=")};
    word->attached = text[name.len] ? text + name.len + 1 : NULL;
    word->flag = find_exactly(name);
    if (!word->flag) {
        word->flag = flag_match(our_groups, text, &word->attached);
        word->is_ours = word->flag != NULL;
    }
    if (!word->flag && text[1] == '-' && !find_by_prefix(invocation, name, &word->flag)) {
        return false;
    }
    if (!word->flag && text[1] != '-') {
        word->flag = find_exactly((Str){text, 2});
        word->attached = text + 2;
    }
    word->is_flag = word->flag || !(is_negative_number(text) || strchr(text, ' '));
    return true;
}

// Then the flags take their values

typedef struct Reader {
    Invocation *invocation;
    const Word *words;
    size_t count;
    size_t next;
} Reader;

static const char *take_value(Reader *reader) {
    bool has_one = reader->next < reader->count && !reader->words[reader->next].is_flag;
    return has_one ? reader->words[reader->next++].text : NULL;
}

// As Python's int(). A huge number is cut down to one that is still too large.
static bool parse_python_int(const char *text, int64_t *number) {
    Str digits = str_trim(str_from(text));
    bool negative = str_starts_with(digits, "-");
    digits = str_skip(digits, negative || str_starts_with(digits, "+"));
    bool after_digit = false;
    *number = 0;
    for (size_t i = 0; i < digits.len; i++) {
        char c = digits.ptr[i];
        if (c >= '0' && c <= '9') {
            *number = *number > INT32_MAX ? *number : *number * 10 + (c - '0');
        } else if (c != '_' || !after_digit) {
            return false;
        }
        after_digit = c != '_';
    }
    *number = negative ? -*number : *number;
    return after_digit;
}

static void record(Invocation *invocation, const Flag *flag, const char *value, int64_t number) {
    VEC_PUSH(&invocation->arena, &invocation->arguments, (Argument){flag, value, number});
}

static void forget_earlier_uses(Invocation *invocation, const Flag *flag) {
    size_t kept = 0;
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        if (invocation->arguments.items[i].flag != flag) {
            invocation->arguments.items[kept++] = invocation->arguments.items[i];
        }
    }
    invocation->arguments.count = kept;
}

static bool read_values(Reader *reader, const Flag *flag, const char *attached) {
    Invocation *invocation = reader->invocation;
    forget_earlier_uses(invocation, flag);
    const char *value = attached ? attached : take_value(reader);
    int64_t number = 0;
    if (!value && flag != &env) {
        usage_error(invocation, "%s needs a value", flag->name);
        return false;
    }
    if (flag == &nthreads && !parse_python_int(value, &number)) {
        usage_error(invocation, "%s needs a whole number, not '%s'", flag->name, value);
        return false;
    }
    bool takes_more = !attached && (flag == &env || flag == &glsl_paths);
    for (; value; value = takes_more ? take_value(reader) : NULL) {
        record(invocation, flag, value, number);
    }
    return true;
}

static bool read_flag(Reader *reader, const Word *word) {
    Invocation *invocation = reader->invocation;
    const Flag *flag = word->flag;
    const char *attached = word->attached;
    if (word->is_ours) {
        bool needs_value = flag->kind != ARGUMENT_NONE && !attached;
        return argument_add(invocation, flag, needs_value ? take_value(reader) : attached);
    }
    // What is attached to a one-letter switch is the next one-letter flag.
    while (flag->kind == ARGUMENT_NONE) {
        record(invocation, flag, NULL, 0);
        if (!attached) {
            return true;
        }
        const char letter[] = {'-', attached[0], '\0'};
        const Flag *following = word->text[1] == '-' ? NULL : find_exactly(str_from(letter));
        if (!following) {
            usage_error(invocation, "%s takes no value, but has '%s'", flag->name, attached);
            return false;
        }
        flag = following;
        attached = attached[1] ? attached + 1 : NULL;
    }
    return read_values(reader, flag, attached);
}

static void report_stray(Invocation *invocation, const Word *word) {
    if (word->is_flag && strcmp(word->text, "--") != 0) {
        report_unknown_flag(invocation, word->text);
        return;
    }
    Diag *diag = diag_error(&invocation->diags, NO_LOC, "unexpected argument '%s'", word->text);
    for (const Command *const *command = all_commands; *command; command++) {
        if (strcmp((*command)->name, word->text) == 0) {
            diag_note(&invocation->diags, diag, NO_LOC, "a command comes before its flags");
        }
    }
}

static void require(Invocation *invocation, const Flag *flag) {
    if (!argument_given(invocation, flag)) {
        usage_error(invocation, "%s (%s) is required", flag->name, flag->alias);
    }
}

bool python_flags_parse(Invocation *invocation, const char *const *words, size_t count) {
    Word *classified = ARENA_ARRAY(&invocation->arena, Word, count);
    bool flags_ended = false;
    for (size_t i = 0; i < count; i++) {
        classified[i].text = words[i];
        if (!flags_ended && strcmp(words[i], "--") == 0) {
            flags_ended = classified[i].is_flag = true;
        } else if (!flags_ended && !classify(invocation, &classified[i])) {
            return false;
        }
    }
    Reader reader = {invocation, classified, count, 0};
    const Word *stray = NULL;
    while (reader.next < count) {
        const Word *word = &classified[reader.next++];
        if (!word->flag) {
            stray = stray ? stray : word;
        } else if (!read_flag(&reader, word)) {
            return false;
        } else if (argument_given(invocation, &flag_help)) {
            return true;
        }
    }
    if (stray) {
        report_stray(invocation, stray);
        return false;
    }
    require(invocation, &output_path);
    require(invocation, &tmp_dir_path);
    if (!argument_given(invocation, &flag_expand_only)) {
        require(invocation, &glslc_path);
    }
    return invocation->diags.error_count == 0;
}

// What the flags mean

static void check_values(Invocation *invocation) {
    Diags *diags = &invocation->diags;
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        const Argument *argument = &invocation->arguments.items[i];
        const Flag *flag = argument->flag;
        if (flag == &env && !strchr(argument->value, '=')) {
            diag_error(diags, NO_LOC, "--env needs KEY=VALUE, not '%s'", argument->value);
        } else if (flag == &nthreads && argument->number < 1 && argument->number != -1) {
            diag_error(diags, NO_LOC, "--nthreads needs -1 or a number above zero, not '%s'",
                       argument->value);
        } else if (flag->kind == ARGUMENT_DIRECTORY && argument->value[0] == '\0') {
            diag_error(diags, NO_LOC, "%s has an empty path", flag->name);
        }
    }
}

bool python_flags_options(Invocation *invocation, Options *options) {
    check_values(invocation);
    if (invocation->diags.error_count) {
        return false;
    }
    *options = options_from_arguments(invocation);
    options->debug_names_outputs = true;
    options->may_render_spv_cpp = true; // these flags cannot leave spv.cpp out
    options->source.discovery = (DiscoveryOptions){.only_directories = true,
                                                   .glsl_is_compute = true,
                                                   .every_yaml_is_variants = true,
                                                   .unique_stems = true};
    options->variants.defines_are_text = true;
    options->output_rule = OUTPUT_REPLACES_ANY;
    if (options->source.directories.count == 0) {
        VEC_PUSH(&invocation->arena, &options->source.directories, ".");
    }
    options->compile.optimization = argument_given(invocation, &optimize_size) ? OPTIMIZE_SIZE
                                    : argument_given(invocation, &optimize)    ? OPTIMIZE_SPEED
                                                                               : OPTIMIZE_NONE;
    int64_t threads = argument_number(invocation, &nthreads, -1);
    options->jobs = threads < 0 ? 0 : (unsigned)(threads < MAX_JOBS ? threads : MAX_JOBS);
    options->cache.directory = argument_text(invocation, &tmp_dir_path);
    // So far the bits stand for that flag's own choices.
    unsigned also = argument_given(invocation, &flag_emit_also) ? options->emit.outputs : 0;
    options->emit.outputs = argument_given(invocation, &flag_expand_only)
                                ? OUTPUT_GLSL
                                : OUTPUT_GLSL | OUTPUT_SPV | OUTPUT_EXECUTORCH |
                                      (also & 1 ? OUTPUT_C : 0) | (also & 2 ? OUTPUT_SYMBOLS : 0);
    return true;
}

static ExitStatus run_python(Invocation *invocation) {
    Options options;
    if (!python_flags_options(invocation, &options)) {
        return EXIT_STATUS_FAILED;
    }
    return stages_build_and_print(invocation, &options);
}

const Command python_command = {
    .summary = "stand in for ExecuTorch's gen_vulkan_spv.py",
    .usages = WORDS("--glsl-paths DIR... -o OUT -t CACHE -c GLSLC [FLAGS]"),
    .description = "With no command, spvgen takes the flags of ExecuTorch's gen_vulkan_spv.py and "
                   "writes what that generator writes. A repeated flag of that generator replaces "
                   "its earlier use, and old files in OUT are left alone.",
    .groups = GROUPS(&python_group, &python_extra_flags, &diagnostic_flags),
    .examples = EXAMPLES(
        {"--glsl-paths shaders -o out -t out/cache -c glslc --optimize",
         "as ExecuTorch's build runs it"},
        {"--glsl-paths shaders -o out -t out/cache --expand-only", "stop before compiling"}),
    .run = run_python,
};
