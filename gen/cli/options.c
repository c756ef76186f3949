// From a parsed command line to the pipeline's options.
#include "base/path.h"
#include "cache/cache.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "os/os.h"

#include <string.h>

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
