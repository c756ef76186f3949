// The files to generate, each with its variables. run_inputs.h makes the list.
#ifndef SPVGEN_VARIANTS_VARIANTS_H
#define SPVGEN_VARIANTS_VARIANTS_H

#include "base/options.h"
#include "language/language.h"
#include "source/tree.h"
#include "variants/compiler_options.h"

#include <spvgen/registry.h>

typedef enum Optimization {
    OPTIMIZE_INHERIT, // a variant that leaves it to the command line
    OPTIMIZE_NONE,
    OPTIMIZE_SPEED,
    OPTIMIZE_SIZE,
    OPTIMIZE_PASSES, // no level, but the optimiser runs for the sake of other options
} Optimization;

typedef enum ParameterSource {
    PARAMETER_BUILT_IN, // PRECISION, NAME, VARIANT_NAME, YAML_SRC_FULLPATH
    PARAMETER_COMMAND_LINE,
    PARAMETER_DEFAULT,
    PARAMETER_ITEM,
    PARAMETER_AXIS,
    // These come from a project file, and are never macros.
    PARAMETER_FOR,
    PARAMETER_LET,
    PARAMETER_SHARED, // the `let` of the whole file
} ParameterSource;

typedef struct Parameter {
    Str name;
    Datum value;
    ParameterSource source;
    Loc origin; // where the winning value was written
} Parameter;
typedef VEC(Parameter) Parameters;

typedef struct Define {
    Str name; // FLAG, or F(x) for a function-like macro
    Str value;
    bool is_bare; // -DFLAG: empty as a macro, and True to templates and rules
} Define;
typedef VEC(Define) Defines;

// One generated file: a shader or a header.
typedef struct Variant {
    const char *name;
    const char *file_name; // <name>.<extension>
    const char
        *output; // the path of its .spv file below the output directory, or NULL for <name>.spv
    const SourceFile *source;
    Loc origin;                  // its rule, its item in a variant file, or else its source
    const Parameter *parameters; // every variable but B, C and the shader functions; no repeats
    size_t parameter_count;
    bool is_shader;
    bool optional; // may be left out when the compiler lacks an extension
    Optimization optimization;
    const char *vulkan_version; // VK_VERSION as printed, or "1.1"
    Defines macros;             // as glslc's -D, after those that a plain shader's parameters give
    spvgen_stage stage;         // SPVGEN_STAGE_COUNT if only #pragma shader_stage can tell
    bool stage_is_forced;       // as by glslc's -fshader-stage; otherwise the pragma wins
    Str preamble;               // GLSL that goes after #version, or first if there is none
    Loc preamble_origin;        // with column 0 unless the file has it line for line
    CompilerOptions options;    // a rule's; they overrule the fields above and the command line
    uint32_t subgroup_size;     // SUBGROUP_SIZE, or 0
    uint32_t entry_point;       // which one of a .spv file's, from 0
    bool is_in_pipeline;        // so even a run that only checks needs the module that would ship
    Datum constants; // a rule's pipelines: a list of dicts, which only checks and reports read
    Loc constants_origin;
} Variant;
typedef VEC(Variant) Variants;

static inline void hash_add_defines(Hash *key, Defines defines) {
    hash_add_int(key, defines.count);
    for (size_t i = 0; i < defines.count; i++) {
        hash_add_str(key, defines.items[i].name);
        hash_add_str(key, defines.items[i].value);
        hash_add_int(key, defines.items[i].is_bare);
    }
}

static inline void hash_add_named_values(Hash *key, const NamedValue *values) {
    Arena arena = {0};
    for (; values; values = values->outer) {
        hash_add_str(key, values->name);
        hash_add_str(key, datum_text(&arena, &values->value));
    }
    arena_free(&arena);
}

#define VARIANT_OPTIONS(FIELD)                                                         \
    FIELD(Defines, defines, hash_add_defines) /* -D and --env; a later one wins */     \
    FIELD(const NamedValue *, prelude_defaults, hash_add_named_values)                 \
    FIELD(bool, has_standard, hash_add_int)     /* -std */                             \
    FIELD(bool, defines_are_text, hash_add_int) /* even "0" is true, as in Python */   \
    FIELD(bool, auto_mediump, hash_add_int)                                            \
    /* -fshader-stage: 1 + the stage of named files and rules that name none, or 0. */ \
    FIELD(unsigned, forced_stage, hash_add_int)                                        \
    /* --target-env: 1 + the minor version, or 0. A variant's own version wins. */     \
    FIELD(unsigned, vulkan_target, hash_add_int)
DECLARE_OPTIONS(VariantOptions, hash_add_variant_options, VARIANT_OPTIONS)

enum { VULKAN_VERSION_COUNT = 5 };
extern const char *const vulkan_versions[VULKAN_VERSION_COUNT]; // from "1.0" on
const char *variants_default_vulkan(const VariantOptions *options);

const Parameter *variant_parameter(const Variant *variant, Str name); // NULL when absent
// Whether the user set it for this variant or this run, so that it is worth showing.
bool parameter_is_setting(const Parameter *parameter);
// As "type = 'f16', tile = 4", or "" if no rule's loop set any.
const char *parameters_describe_loops(Arena *arena, const Parameter *parameters, size_t count);

// Paths below the output directory that the user's expressions give. All zeros is none.
typedef struct OutputPaths {
    Map taken; // by the path in lower case: each file, and each folder above one
} OutputPaths;
// Returns the tidied path, or NULL if it is no portable path there, or is taken. `owner` is the
// shader's name, and must last.
const char *output_paths_add(Arena *arena, OutputPaths *paths, Str path, const char *owner, Loc loc,
                             Diags *diags);

// A macro's head is its name, with its arguments if it has any.
Str macro_name(Str head);
bool macro_head_is_valid(Str head);
bool macro_is_defined_by(const Datum *value); // by all but false and null
Str macro_body(Arena *arena, const Datum *value);
const char *macro_fault(Define macro); // why the preprocessor cannot be given it, or NULL
#define MACRO_ENTRY_ADVICE \
    "write NAME: VALUE, with a space after the colon, and quote a value with commas"

#endif
