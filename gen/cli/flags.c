#include "cli/flags.h"

#include "base/path.h"
#include "cli/arguments.h"
#include "os/os.h"

#include <string.h>

// Sources

static const Flag flag_define = {
    .name = "-D",
    .kind = ARGUMENT_DEFINE,
    .value_name = "KEY=VALUE",
    .help = "set a template variable to a string; a variant's own parameter wins",
};
static const Flag flag_replace_u16vecn = {
    .name = "--replace-u16vecn",
    .help = "rewrite u16vec and uint16_t in templates as ivec and int",
};
static const Flag flag_auto_mediump = {
    .name = "--auto-use-mediump",
    .help = "make PRECISION mediump where every *DTYPE is half",
};
const FlagGroup source_flags = {"Templates",
                                FLAGS(&flag_define, &flag_replace_u16vecn, &flag_auto_mediump)};

// Selection

const Flag flag_variant = {
    .name = "--variant",
    .kind = ARGUMENT_VARIANT,
    .value_name = "NAME",
    .help = "the variant, by its full name",
};
static const Flag flag_only = {
    .name = "--only",
    .kind = ARGUMENT_TEXT,
    .value_name = "REGEX",
    .help = "take the shaders whose names match; may be repeated",
};
static const Flag flag_keep = {
    .name = "--keep",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "take the shaders that FILE lists by name or glob; may be repeated",
};
const Flag flag_optional = {
    .name = "--optional",
    .kind = ARGUMENT_TEXT,
    .value_name = "REGEX",
    .help = "leave out matching shaders if the compiler lacks an extension that they require",
};
const FlagGroup selection_flags = {"Selection", FLAGS(&flag_only, &flag_keep, &flag_optional)};

// Compiling

static const Flag flag_optimize_none = {.name = "-O0", .help = "do not optimise"};
static const Flag flag_optimize_speed = {.name = "-O", .help = "optimise for speed (the default)"};
static const Flag flag_optimize_size = {.name = "-Os", .help = "optimise for size"};
static const Flag flag_debug_info = {.name = "-g", .help = "keep names and source in the SPIR-V"};
const FlagGroup optimization_flags = {
    "Optimisation",
    FLAGS(&flag_optimize_none, &flag_optimize_speed, &flag_optimize_size, &flag_debug_info)};

static const Flag flag_include = {
    .name = "-I",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "DIR",
    .help = "also look here for #include files, which are not expanded",
};
const Flag flag_jobs = {
    .name = "--jobs",
    .alias = "-j",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "use N threads (default: one for each available CPU)",
    .min = 1,
    .max = MAX_JOBS,
};
static const Flag flag_glslc = {
    .name = "--glslc",
    .kind = ARGUMENT_FILE,
    .value_name = "PATH",
    .help = "a glslc for the shaders that the built-in compiler cannot build",
};
static const Flag flag_use_glslc = {
    .name = "--use-glslc",
    .help = "compile every shader with glslc: the one named, or else the one on PATH",
};
const Flag flag_cache = {
    .name = "--cache",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "DIR",
    .help = "the cache (default: $SPVGEN_CACHE_DIR, or else OUT/.cache where there is an OUT)",
};
static const Flag flag_cache_size = {
    .name = "--cache-size",
    .kind = ARGUMENT_SIZE,
    .value_name = "SIZE",
    .help = "evict old cache entries beyond SIZE, such as 500M (default: 1G)",
};
const Flag flag_no_cache = {.name = "--no-cache", .help = "neither read nor write a cache"};
const FlagGroup compiler_flags = {"Compiler",
                                  FLAGS(&flag_include, &flag_jobs, &flag_glslc, &flag_use_glslc,
                                        &flag_cache, &flag_cache_size, &flag_no_cache)};

// Output

const Flag flag_output = {
    .name = "--output",
    .alias = "-o",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "OUT",
    .help = "the output directory, created if it is missing",
};
static const Flag flag_name = {
    .name = "--name",
    .kind = ARGUMENT_TEXT,
    .value_name = "NAME",
    .help = "the registry's C name, and the stem of its files (default: shaders)",
};
static const Flag flag_emit = {
    .name = "--emit",
    .kind = ARGUMENT_CHOICES,
    .value_name = "KINDS",
    .help = "what to write, separated by commas: c (the default), executorch, spv, glsl",
    .choices = WORDS("c", "executorch", "spv", "glsl"), // in the order of OutputKind's bits
};
static const Flag flag_compress = {.name = "--compress", .help = "store the SPIR-V compressed"};
static const Flag flag_embed = {
    .name = "--embed",
    .kind = ARGUMENT_CHOICE,
    .help = "how C holds the SPIR-V: fast needs GCC or Clang, words suits any compiler",
    .choices = WORDS("auto", "fast", "words"), // in the order of Embedding
};
static const Flag flag_parts = {
    .name = "--parts",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "write exactly N data files, for a build system that must know their names",
    .min = 1,
    .max = 1024,
};
const FlagGroup registry_flags = {"Output", FLAGS(&flag_output, &flag_name, &flag_emit,
                                                  &flag_compress, &flag_embed, &flag_parts)};

static const Flag flag_depfile = {
    .name = "--depfile",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "write a Makefile rule that lists every input",
};
static const Flag flag_stamp = {
    .name = "--stamp",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "touch FILE after each success, and make it the depfile's target",
};
static const Flag flag_force = {.name = "--force", .help = "compile everything again"};
static const Flag flag_trace = {
    .name = "--trace",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "write a timeline of every stage on every thread, for Perfetto",
};
const FlagGroup build_system_flags = {"Build systems",
                                      FLAGS(&flag_depfile, &flag_stamp, &flag_force, &flag_trace)};

// Telling

static const Flag flag_explain = {.name = "--explain", .help = "say why each shader was rebuilt"};
static const Flag flag_stats = {.name = "--stats", .help = "print the time spent in each stage"};
const Flag flag_quiet = {
    .name = "--quiet",
    .alias = "-q",
    .help = "print no progress bar and no summary",
};
const FlagGroup telling_flags = {"Reports", FLAGS(&flag_explain, &flag_stats, &flag_quiet)};

const Flag flag_json = {.name = "--json", .help = "print the result as JSON"};
const Flag flag_diagnostics = {
    .name = "--diagnostics",
    .kind = ARGUMENT_CHOICE,
    .help = "the form of errors and warnings (default: gcc)",
    .choices = WORDS("gcc", "msvc", "json"), // in the order of ReportForm
};
const Flag flag_color = {
    .name = "--color",
    .kind = ARGUMENT_CHOICE,
    .help = "auto means on a terminal, unless NO_COLOR is set",
    .choices = WORDS("auto", "always", "never"), // in the order of ColorChoice
};
const Flag flag_max_errors = {
    .name = "--max-errors",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "print at most N errors, or all with 0 (default: 20)",
    .max = INT32_MAX,
};
const Flag flag_warnings_are_errors = {.name = "-Werror", .help = "make every warning an error"};
const Flag flag_warning_error = {
    .name = "-Werror=",
    .kind = ARGUMENT_WARNING,
    .value_name = "NAME",
    .help = "make one warning an error",
};
const Flag flag_warning_no_error = {
    .name = "-Wno-error=",
    .kind = ARGUMENT_WARNING,
    .value_name = "NAME",
    .help = "keep one warning a warning under -Werror",
};
const Flag flag_warning_off = {
    .name = "-Wno-",
    .kind = ARGUMENT_WARNING,
    .value_name = "NAME",
    .help = "silence one warning",
};
const Flag flag_help = {.name = "--help", .alias = "-h", .help = "print this help"};

// The first flag that fits is taken, so -Wno-error= precedes -Wno-.
const FlagGroup diagnostic_flags = {"Diagnostics",
                                    FLAGS(&flag_diagnostics, &flag_color, &flag_max_errors,
                                          &flag_warnings_are_errors, &flag_warning_error,
                                          &flag_warning_no_error, &flag_warning_off, &flag_help)};
const FlagGroup help_flags = {"Help", FLAGS(&flag_help)};

const Flag flag_expand_only = {
    .name = "--expand-only",
    .help = "write the expanded files and stop; needs no -c",
};
const FlagGroup python_extra_flags = {
    "Additions, which must be spelt in full",
    FLAGS(&flag_expand_only, &flag_only, &flag_keep, &flag_optional, &flag_compress, &flag_embed,
          &flag_use_glslc, &flag_cache_size, &flag_depfile, &flag_stamp, &flag_trace, &flag_explain,
          &flag_stats, &flag_quiet)};

// From flags to options

Define define_from_text(const char *text) {
    size_t equals = strcspn(text, "=");
    return (Define){str_trim((Str){text, equals}), str_trim(str_from(text + equals + 1))};
}

const char *named_cache_directory(const Invocation *invocation) {
    const char *directory = argument_text(invocation, &flag_cache);
    if (!directory) {
        directory = os_environment("SPVGEN_CACHE_DIR");
    }
    return directory && directory[0] ? directory : NULL;
}

const char *default_cache_directory(Arena *arena, const char *output_directory) {
    return path_join(arena, output_directory, ".cache");
}

static const char *cache_directory(Invocation *invocation) {
    if (argument_given(invocation, &flag_no_cache)) {
        return NULL;
    }
    const char *named = named_cache_directory(invocation);
    const char *output = argument_text(invocation, &flag_output);
    return named || !output ? named : default_cache_directory(&invocation->arena, output);
}

// The flags whose order or repetition matters.
static void apply_in_order(Invocation *invocation, Options *options) {
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        const Argument *argument = &invocation->arguments.items[i];
        if (argument->flag == &flag_define) {
            VEC_PUSH(&invocation->arena, &options->defines, define_from_text(argument->value));
        } else if (argument->flag == &flag_emit) {
            options->outputs |= (unsigned)argument->number;
        } else if (argument->flag == &flag_optimize_none) {
            options->optimization = OPTIMIZE_NONE;
        } else if (argument->flag == &flag_optimize_speed) {
            options->optimization = OPTIMIZE_SPEED;
        } else if (argument->flag == &flag_optimize_size) {
            options->optimization = OPTIMIZE_SIZE;
        }
    }
}

Options options_from_arguments(Invocation *invocation) {
    Options options = {
        .directories = invocation->operands,
        .include_directories = argument_list(invocation, &flag_include),
        .selection.only = argument_list(invocation, &flag_only),
        .selection.keep = argument_list(invocation, &flag_keep),
        .selection.names = argument_list(invocation, &flag_variant),
        .selection.optional = argument_list(invocation, &flag_optional),
        .replace_u16vecn = argument_given(invocation, &flag_replace_u16vecn),
        .auto_mediump = argument_given(invocation, &flag_auto_mediump),

        .optimization = OPTIMIZE_SPEED,
        .debug_info = argument_given(invocation, &flag_debug_info),
        .glslc = argument_text(invocation, &flag_glslc),
        .prefer_glslc = argument_given(invocation, &flag_use_glslc),
        .jobs = (unsigned)argument_number(invocation, &flag_jobs, 0),
        .cache_directory = cache_directory(invocation),
        .cache_max_bytes = (uint64_t)argument_number(invocation, &flag_cache_size, 0),
        .force_rebuild = argument_given(invocation, &flag_force),

        .output_directory = argument_text(invocation, &flag_output),
        .name = argument_text(invocation, &flag_name),
        .embedding = (Embedding)argument_number(invocation, &flag_embed, EMBED_AUTO),
        .parts = (unsigned)argument_number(invocation, &flag_parts, 0),
        .compress = argument_given(invocation, &flag_compress),
        .depfile = argument_text(invocation, &flag_depfile),
        .stamp = argument_text(invocation, &flag_stamp),

        .explain = argument_given(invocation, &flag_explain),
        .stats = argument_given(invocation, &flag_stats),
        .trace_path = argument_text(invocation, &flag_trace),
    };
    apply_in_order(invocation, &options);
    if (options.outputs == 0) {
        options.outputs = OUTPUT_C;
    }
    if (options.prefer_glslc && !options.glslc) {
        options.glslc = "glslc";
    }
    return options;
}
