#include "cli/flags.h"

#include "base/path.h"
#include "cache/cache.h"
#include "cli/arguments.h"
#include "os/os.h"

#include <string.h>

// Sources

static const Flag flag_define = {
    .name = "-D",
    .kind = ARGUMENT_DEFINE,
    .value_name = "KEY[=VALUE]",
    .help = "set a macro of plain GLSL, or a template variable; a variant's own wins",
    .option = OPTION(variants.defines),
};
static const Flag flag_base = {
    .name = "--base",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "DIR",
    .help = "name shader files by their paths below DIR (default: their common directory)",
    .option = OPTION(source.base),
};
static const Flag flag_target_env = {
    .name = "--target-env",
    .kind = ARGUMENT_CHOICE,
    .value_name = "ENV",
    .help = "vulkan1.0 to vulkan1.4, for shaders that name no version (default: vulkan1.1)",
    .choices = WORDS("vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4", "vulkan"),
    .option = OPTION(variants.vulkan_target),
    .stands_for = 1,
};
const Flag flag_shader_stage = {
    .name = "-fshader-stage",
    .kind = ARGUMENT_CHOICE,
    .value_name = "STAGE",
    .help = "the stage of all the shader files, whatever their names say: comp, vert, frag, ...",
    // In the order of spvgen_stage, and then glslc's longer words in the same order.
    .choices = WORDS("comp", "vert", "tesc", "tese", "geom", "frag", "task", "mesh", "rgen", "rint",
                     "rahit", "rchit", "rmiss", "rcall", "compute", "vertex", "tesscontrol",
                     "tesseval", "geometry", "fragment"),
    .option = OPTION(variants.forced_stage),
    .stands_for = 1,
};
static const Flag flag_prelude = {
    .name = "--prelude",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "a Python file whose functions and tables every template gets; may be repeated",
    .option = OPTION(templates.preludes),
};
static const Flag flag_replace_u16vecn = {
    .name = "--replace-u16vecn",
    .help = "rewrite u16vec and uint16_t in templates as ivec and int",
    .option = OPTION(templates.replace_u16vecn),
};
static const Flag flag_auto_mediump = {
    .name = "--auto-use-mediump",
    .help = "make PRECISION mediump where every *DTYPE is half",
    .option = OPTION(variants.auto_mediump),
};
const FlagGroup source_flags = {"Sources", FLAGS(&flag_define, &flag_target_env, &flag_shader_stage,
                                                 &flag_base, &flag_prelude, &flag_replace_u16vecn,
                                                 &flag_auto_mediump)};

// Selection

const Flag flag_variant = {
    .name = "--variant",
    .kind = ARGUMENT_VARIANT,
    .value_name = "NAME",
    .help = "the variant, by its full name",
    .option = OPTION(selection.names),
};
static const Flag flag_only = {
    .name = "--only",
    .kind = ARGUMENT_TEXT,
    .value_name = "REGEX",
    .help = "take the shaders whose names match; may be repeated",
    .option = OPTION(selection.only),
};
static const Flag flag_keep = {
    .name = "--keep",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "take the shaders that FILE lists by name or glob; may be repeated",
    .option = OPTION(selection.keep),
};
const Flag flag_source = {
    .name = "--source",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "take only the shaders that are made from FILE or include it; may be repeated",
    .option = OPTION(selection.sources),
};
const Flag flag_optional = {
    .name = "--optional",
    .kind = ARGUMENT_TEXT,
    .value_name = "REGEX",
    .help = "leave out matching shaders if the compiler lacks an extension that they require",
    .option = OPTION(selection.optional),
};
const FlagGroup selection_flags = {"Selection",
                                   FLAGS(&flag_only, &flag_keep, &flag_source, &flag_optional)};

// Devices

const Flag flag_profile = {
    .name = "--profile",
    .kind = ARGUMENT_FILE,
    .value_name = "PROFILE",
    .help = "a device: a name from 'spvgen profiles', or a Vulkan Profiles JSON file",
};
const Flag flag_constants = {
    .name = "--constants",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "the specialisation constants of each shader's pipelines; may be repeated",
};

const Profile *profile_from_argument(Invocation *invocation, const char *name) {
    SourceStore store;
    source_store_open(&store);
    const Profile *profile =
        profile_load(&invocation->arena, &store, name, "", NO_LOC, &invocation->diags);
    source_store_close(&store);
    return profile;
}

bool constants_from_arguments(Invocation *invocation, ConstantsFiles *files) {
    SourceStore store;
    source_store_open(&store);
    const bool is_valid =
        constants_files_read(&invocation->arena, &store, argument_list(invocation, &flag_constants),
                             files, &invocation->diags);
    source_store_close(&store);
    return is_valid;
}

// Compiling

static const Flag flag_optimize_none = {
    .name = "-O0",
    .help = "do not optimise",
    .option = OPTION(compile.optimization),
    .stands_for = OPTIMIZE_NONE,
};
static const Flag flag_optimize_speed = {
    .name = "-O",
    .help = "optimise for speed (the default)",
    .option = OPTION(compile.optimization),
    .stands_for = OPTIMIZE_SPEED,
};
static const Flag flag_optimize_size = {
    .name = "-Os",
    .help = "optimise for size",
    .option = OPTION(compile.optimization),
    .stands_for = OPTIMIZE_SIZE,
};
static const Flag flag_debug_info = {
    .name = "-g",
    .help = "keep names and source in the SPIR-V",
    .option = OPTION(compile.debug_info),
};

// How --help shows each kind of value.
#define SHOWN_NONE .kind = ARGUMENT_NONE
#define SHOWN_VERSION .kind = ARGUMENT_TEXT, .value_name = "VERSION"
#define SHOWN_PROFILE SHOWN_VERSION
#define SHOWN_BASE .kind = ARGUMENT_TEXT, .value_name = "[STAGE] N"
#define SHOWN_LIMITS .kind = ARGUMENT_TEXT, .value_name = "LIMITS"
#define SHOWN_FILE .kind = ARGUMENT_FILE, .value_name = "FILE"
#define SHOWN_NUMBER .kind = ARGUMENT_TEXT, .value_name = "N"
#define SHOWN_FLAG .kind = ARGUMENT_TEXT, .value_name = "FLAG"
#define AS_FLAG(id, value, spelling, is_in_glslc, glslang_names, meaning) \
    &(const Flag){                                                        \
        .name = (spelling), SHOWN_##value, .help = (meaning), .option.type = OPTION_COMPILER},
const FlagGroup compiler_option_flags = {"Compiler options, which a rule's 'options' takes too",
                                         (const Flag *const[]){COMPILER_FLAGS(AS_FLAG) NULL}};

const FlagGroup optimization_flags = {
    "Optimisation",
    FLAGS(&flag_optimize_none, &flag_optimize_speed, &flag_optimize_size, &flag_debug_info)};

static const Flag flag_include = {
    .name = "-I",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "DIR",
    .help = "also look here for #include files, which are not expanded",
    .option = OPTION(source.include_directories),
};
const Flag flag_jobs = {
    .name = "--jobs",
    .alias = "-j",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "use N threads (default: one for each available CPU)",
    .min = 1,
    .max = MAX_JOBS,
    .option = OPTION(jobs),
};
static const Flag flag_glslc = {
    .name = "--glslc",
    .kind = ARGUMENT_FILE,
    .value_name = "PATH",
    .help = "a glslc for the shaders that the built-in compiler cannot build",
    .option = OPTION(compile.glslc),
};
static const Flag flag_use_glslc = {
    .name = "--use-glslc",
    .help = "compile every shader with glslc: the one named, or else the one on PATH",
    .option = OPTION(compile.prefer_glslc),
};
static const Flag flag_memory_limit = {
    .name = "--memory-limit",
    .kind = ARGUMENT_SIZE,
    .value_name = "SIZE",
    .help = "the most memory that a step of compiling one variant may take (default: 2G)",
    .option = OPTION(compile.memory_limit),
};
static const Flag flag_time_limit = {
    .name = "--time-limit",
    .kind = ARGUMENT_INTEGER,
    .value_name = "SECONDS",
    .help = "the most time that a step of compiling one variant may take (default: 300)",
    .min = 1,
    .max = 1000000,
    .option = OPTION(compile.time_limit),
};
const Flag flag_cache = {
    .name = "--cache",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "DIR",
    .help = "the cache (default: $SPVGEN_CACHE_DIR, or else yours, such as ~/.cache/spvgen)",
};
static const Flag flag_cache_size = {
    .name = "--cache-size",
    .kind = ARGUMENT_SIZE,
    .value_name = "SIZE",
    .help = "evict old cache entries beyond SIZE, such as 500M (default: 1G)",
    .option = OPTION(cache.max_bytes),
};
static const Flag flag_remote_cache = {
    .name = "--remote-cache",
    .kind = ARGUMENT_TEXT,
    .value_name = "URL",
    .help = "share compiled shaders through this HTTP server (default: $SPVGEN_REMOTE_CACHE)",
    .option = OPTION(cache.remote_url),
};
static const Flag flag_remote_read_only = {
    .name = "--remote-read-only",
    .help = "upload nothing to the remote cache",
    .option = OPTION(cache.remote_read_only),
};
const Flag flag_no_cache = {.name = "--no-cache", .help = "neither read nor write a cache"};
const FlagGroup compiler_flags = {
    "Compiler", FLAGS(&flag_include, &flag_jobs, &flag_glslc, &flag_use_glslc, &flag_memory_limit,
                      &flag_time_limit, &flag_cache, &flag_cache_size, &flag_no_cache,
                      &flag_remote_cache, &flag_remote_read_only)};
const FlagGroup editor_flags = {
    "Compiler", FLAGS(&flag_include, &flag_jobs, &flag_memory_limit, &flag_time_limit)};
const FlagGroup worker_flags = {"Compiler",
                                FLAGS(&flag_jobs, &flag_glslc, &flag_cache, &flag_cache_size,
                                      &flag_no_cache, &flag_remote_cache, &flag_remote_read_only)};

// Output

const Flag flag_output = {
    .name = "--output",
    .alias = "-o",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "OUT",
    .help = "the output directory, created if it is missing",
    .option = OPTION(output_directory),
};
static const Flag flag_name = {
    .name = "--name",
    .kind = ARGUMENT_TEXT,
    .value_name = "NAME",
    .help = "the registry's C name, and the stem of its files (default: shaders)",
    .option = OPTION(emit.name),
};
const Flag flag_emit = {
    .name = "--emit",
    .kind = ARGUMENT_CHOICES,
    .help = "what to write, separated by commas (default: c)",
    .choices = (const char *const[]){OUTPUT_KINDS(OUTPUT_AS_NAME) NULL},
    .option = OPTION(emit.outputs),
};
static const Flag flag_render = {
    .name = "--render",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE.in",
    .help = "also write OUT/FILE from this template, which sees all the shaders; may be repeated",
    .option = OPTION(emit.renders),
};
static const Flag flag_compress = {
    .name = "--compress",
    .help = "store the SPIR-V compressed",
    .option = OPTION(emit.compress),
};
static const Flag flag_embed = {
    .name = "--embed",
    .kind = ARGUMENT_CHOICE,
    .help = "how C holds the SPIR-V: fast needs GCC or Clang, words suits any compiler",
    .choices = WORDS("auto", "fast", "words"), // in the order of Embedding
    .option = OPTION(emit.embedding),
};
static const Flag flag_parts = {
    .name = "--parts",
    .kind = ARGUMENT_INTEGER,
    .value_name = "N",
    .help = "write exactly N data files, for a build system that must know their names",
    .min = 1,
    .max = 1024,
    .option = OPTION(emit.parts),
};
const FlagGroup registry_flags = {"Output",
                                  FLAGS(&flag_output, &flag_name, &flag_emit, &flag_render,
                                        &flag_compress, &flag_embed, &flag_parts)};

static const Flag flag_depfile = {
    .name = "--depfile",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "write a Makefile rule that lists every input",
    .option = OPTION(depfile),
};
static const Flag flag_stamp = {
    .name = "--stamp",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "touch FILE after each success, and make it the depfile's target",
    .option = OPTION(stamp),
};
static const Flag flag_force = {
    .name = "--force",
    .help = "compile everything again",
    .option = OPTION(cache.force_rebuild),
};
static const Flag flag_trace = {
    .name = "--trace",
    .kind = ARGUMENT_FILE,
    .value_name = "FILE",
    .help = "write a timeline of every stage on every thread, for Perfetto",
    .option = OPTION(trace_path),
};
const FlagGroup build_system_flags = {"Build systems",
                                      FLAGS(&flag_depfile, &flag_stamp, &flag_force, &flag_trace)};

// Reports

const Flag flag_keep_going = {
    .name = "--keep-going",
    .help = "try every shader though some fail, and write those that compile",
    .option = OPTION(keep_going),
};
static const Flag flag_explain = {
    .name = "--explain",
    .help = "say why each shader was rebuilt",
    .option = OPTION(explain),
};
static const Flag flag_stats = {
    .name = "--stats",
    .help = "print the time spent in each stage",
    .option = OPTION(stats),
};
const Flag flag_quiet = {
    .name = "--quiet",
    .alias = "-q",
    .help = "print no progress bar and no summary",
};
const FlagGroup report_flags = {"Reports",
                                FLAGS(&flag_keep_going, &flag_explain, &flag_stats, &flag_quiet)};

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
    .stands_for = WARNING_IS_ERROR,
};
const Flag flag_warning_no_error = {
    .name = "-Wno-error=",
    .kind = ARGUMENT_WARNING,
    .value_name = "NAME",
    .help = "keep one warning a warning under -Werror",
    .stands_for = WARNING_SHOWN,
};
const Flag flag_warning_off = {
    .name = "-Wno-",
    .kind = ARGUMENT_WARNING,
    .value_name = "NAME",
    .help = "silence one warning",
    .stands_for = WARNING_OFF,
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
const Flag flag_emit_also = {
    .name = "--emit",
    .kind = ARGUMENT_CHOICES,
    .help = "what to write besides the Python generator's files, separated by commas",
    .choices = WORDS("c", "symbols"),
    .option = OPTION(emit.outputs),
};
const FlagGroup python_extra_flags = {
    "Additions, which must be spelt in full",
    FLAGS(&flag_expand_only, &flag_prelude, &flag_render, &flag_emit_also, &flag_name, &flag_parts,
          &flag_only, &flag_keep, &flag_source, &flag_optional, &flag_compress, &flag_embed,
          &flag_use_glslc, &flag_memory_limit, &flag_time_limit, &flag_cache_size,
          &flag_remote_cache, &flag_remote_read_only, &flag_depfile, &flag_stamp, &flag_trace,
          &flag_explain, &flag_stats, &flag_quiet)};

// From a parsed command line to the pipeline's options.

static Define define_from_text(const char *text) {
    size_t equals = strcspn(text, "=");
    bool is_bare = text[equals] == '\0';
    return (Define){str_trim((Str){text, equals}),
                    is_bare ? STR("") : str_trim(str_from(text + equals + 1)), is_bare};
}

const char *cache_directory_from_arguments(Invocation *invocation) {
    const char *named = argument_text(invocation, &flag_cache);
    return named && named[0] ? named : cache_default_directory(&invocation->arena);
}

static const char *cache_directory(Invocation *invocation) {
    if (argument_given(invocation, &flag_no_cache) || invocation->command == &python_command) {
        return NULL;
    }
    const char *directory = cache_directory_from_arguments(invocation);
    const char *output = argument_text(invocation, &flag_output);
    return directory || !output || invocation->command == &expand_command
               ? directory
               : path_join(&invocation->arena, output, DEFAULT_CACHE_NAME);
}

static void choose_remote_cache(const Invocation *invocation, CacheOptions *cache) {
    if (!cache->remote_url && !argument_given(invocation, &flag_no_cache)) {
        cache->remote_url = os_environment("SPVGEN_REMOTE_CACHE");
    }
    if (cache->remote_url && !cache->remote_url[0]) {
        cache->remote_url = NULL;
    }
    const char *read_only = os_environment("SPVGEN_REMOTE_READ_ONLY");
    cache->remote_read_only |= read_only && read_only[0] && strcmp(read_only, "0") != 0;
}

// A list gets every use of its flag, and a set of choices the union. Otherwise the last use wins.
static void fill_option(Arena *arena, Options *options, const Argument *argument) {
    const Flag *flag = argument->flag;
    void *field = (char *)options + flag->option.offset;
    unsigned number = flag->stands_for + (unsigned)argument->number;
    switch (flag->option.type) {
    case OPTION_NONE:
    case OPTION_COMPILER:
        break;
    case OPTION_SWITCH:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = argument->value;
        break;
    case OPTION_LIST:
        VEC_PUSH(arena, (StringList *)field, argument->value);
        break;
    case OPTION_DEFINES:
        VEC_PUSH(arena, (Defines *)field, define_from_text(argument->value));
        break;
    case OPTION_UNSIGNED:
        *(unsigned *)field = number | (flag->kind == ARGUMENT_CHOICES ? *(unsigned *)field : 0);
        break;
    case OPTION_UINT64:
        *(uint64_t *)field = (uint64_t)argument->number;
        break;
    }
}

// With its last /: --base, or the directory that holds all the absolute operands, or this one.
static const char *debug_root(Arena *arena, const SourceOptions *source) {
    char *root = NULL;
    for (size_t i = 0; !source->base && i < source->directories.count; i++) {
        const char *operand = source->directories.items[i];
        if (!path_is_absolute(operand)) {
            continue;
        }
        OsFileInfo info;
        bool is_directory = os_file_info(operand, &info) && info.kind == OS_DIRECTORY;
        char *directory = path_join(
            arena, path_tidy(arena, is_directory ? operand : path_directory(arena, operand)), "");
        root = root ? root : directory;
        size_t shared = 0;
        for (size_t at = 0; root[at] && root[at] == directory[at]; at++) {
            shared = root[at] == '/' ? at + 1 : shared;
        }
        root[shared] = '\0';
    }
    const char *whole = root ? NULL : os_absolute_path(arena, source->base ? source->base : ".");
    return whole ? path_join(arena, path_tidy(arena, whole), "") : root;
}

Options options_from_arguments(Invocation *invocation) {
    Options options = {.source.directories = invocation->operands,
                       .source.response_files = invocation->response_files,
                       .cache.directory = cache_directory(invocation)};
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        fill_option(&invocation->arena, &options, &invocation->arguments.items[i]);
    }
    options.compile.flags = invocation->compiler_options;
    options.variants.has_standard = compiler_option_last(options.compile.flags, CO_STANDARD);
    options.compile.debug_root = debug_root(&invocation->arena, &options.source);
    if (options.emit.outputs == 0) {
        options.emit.outputs = OUTPUT_C;
    }
    if (options.compile.prefer_glslc && !options.compile.glslc) {
        options.compile.glslc = "glslc";
    }
    choose_remote_cache(invocation, &options.cache);
    options.warnings = &invocation->warnings;
    options.compile.ships_invalid =
        warning_level(&invocation->warnings, "invalid-spirv") != WARNING_IS_ERROR;
    return options;
}
