// What a run is asked to do. All zeros, plus directories, is a valid request.
#ifndef SPVGEN_PIPELINE_OPTIONS_H
#define SPVGEN_PIPELINE_OPTIONS_H

#include "base/warnings.h"
#include "cache/options.h"
#include "compile/options.h"
#include "emit/outputs.h"
#include "source/options.h"
#include "template/options.h"
#include "variants/selection.h"

#define DEFAULT_CACHE_NAME ".cache" // within the output directory

// What a run may do to the files that it finds in its output directory. No rule lets it touch an
// input.
typedef enum OutputRule {
    OUTPUT_REGISTRY,     // replace what spvgen wrote, and remove what the registry no longer has
    OUTPUT_LOOSE_FILES,  // replace what spvgen wrote, and remove nothing
    OUTPUT_REPLACES_ANY, // replace whatever has an output's name, and keep no list
} OutputRule;

// All that can change an output or a diagnostic. Each stage declares its own part.
#define STAGE_OPTIONS(FIELD)                                                                    \
    FIELD(SourceOptions, source, hash_add_source_options)                                       \
    FIELD(VariantOptions, variants, hash_add_variant_options)                                   \
    FIELD(Selection, selection, hash_add_selection)                                             \
    FIELD(TemplateOptions, templates, hash_add_template_options)                                \
    FIELD(CompileOptions, compile, hash_add_compile_options)                                    \
    FIELD(EmitOptions, emit, hash_add_emit_options)                                             \
    FIELD(unsigned, shard_count, hash_add_int) /* split into so many, in place of compiling */  \
    FIELD(bool, ignores_pipelines, hash_add_int)                                                \
    FIELD(bool, is_shard, hash_add_int)                                                         \
    FIELD(StringList, shard_results, hash_add_list) /* a merge's --from */                      \
    FIELD(const char *, declared_inputs,                                                        \
          hash_add_text)                           /* a file that lists all that may be read */ \
    FIELD(bool, debug_names_outputs, hash_add_int) /* -g names expanded files as if in OUT */   \
    FIELD(bool, may_render_spv_cpp, hash_add_int)  /* in place of the built-in one */           \
    FIELD(OutputRule, output_rule, hash_add_int)

typedef struct Options {
    STAGE_OPTIONS(OPTION_AS_FIELD)

    // The rest say where and how the work is done, and change none of its bytes.
    CacheOptions cache;
    WarningPolicy *warnings; // which gets the project file's rules once that is read; may be NULL
    unsigned jobs;           // 0 for every available CPU
    const char *output_directory;
    const char *depfile;
    const char *stamp; // touched after each success, and the depfile's target
    bool explain;
    bool stats;
    const char *trace_path;
    bool keep_going;     // publish the shaders that compile, though others fail
    bool compiles_apart; // in child processes, whose crash does not end this one
} Options;

static inline void hash_add_options(Hash *key, Options options) {
    STAGE_OPTIONS(OPTION_AS_HASH)
    hash_add_text(key, options.cache.remote_url); // a build without it must not keep what it sent
}

#endif
