// From a source tree to the list of files to generate, each with its variables.
#ifndef SPVGEN_VARIANTS_VARIANTS_H
#define SPVGEN_VARIANTS_VARIANTS_H

#include "base/options.h"
#include "language/datum.h"
#include "source/tree.h"

#include <spvgen/registry.h>

typedef enum Optimization {
    OPTIMIZE_INHERIT, // a variant that leaves it to the command line
    OPTIMIZE_NONE,
    OPTIMIZE_SPEED,
    OPTIMIZE_SIZE,
} Optimization;

typedef enum ParameterSource {
    PARAMETER_BUILT_IN, // PRECISION, NAME, VARIANT_NAME, YAML_SRC_FULLPATH
    PARAMETER_COMMAND_LINE,
    PARAMETER_DEFAULT,
    PARAMETER_ITEM,
    PARAMETER_AXIS,
} ParameterSource;

typedef struct Parameter {
    Str name;
    Datum value;
    ParameterSource source;
    Loc origin; // where the winning value was written
} Parameter;

typedef struct Define {
    Str name; // FLAG, or F(x) for a function-like macro
    Str value;
} Define;
typedef VEC(Define) Defines;

// One generated file: a shader or a header.
typedef struct Variant {
    const char *name;
    const char *file_name; // <name>.<extension>
    const SourceFile *source;
    Loc origin;                  // its item in a variant file, or else its template
    const Parameter *parameters; // every variable but B, C and the shader functions; no repeats
    size_t parameter_count;
    bool is_shader;
    bool optional; // may be left out when the compiler lacks an extension
    Optimization optimization;
    const char *vulkan_version; // VK_VERSION as printed, or "1.1"
    Defines macros;             // as glslc's -D, after those that a plain shader's parameters give
    spvgen_stage stage;         // SPVGEN_STAGE_COUNT if only #pragma shader_stage can tell
    bool stage_is_forced;       // as by glslc's -fshader-stage; otherwise the pragma wins
    uint32_t subgroup_size;     // SUBGROUP_SIZE, or 0
} Variant;
typedef VEC(Variant) Variants;

static inline void hash_add_defines(Hash *key, Defines defines) {
    hash_add_int(key, defines.count);
    for (size_t i = 0; i < defines.count; i++) {
        hash_add_str(key, defines.items[i].name);
        hash_add_str(key, defines.items[i].value);
    }
}

#define VARIANT_OPTIONS(FIELD)                                                     \
    FIELD(Defines, defines, hash_add_defines) /* -D and --env; a later one wins */ \
    FIELD(bool, auto_mediump, hash_add_int)                                        \
    /* A .glsl file with no #version and no variants is a header. */               \
    FIELD(bool, plain_glsl, hash_add_int)
DECLARE_OPTIONS(VariantOptions, hash_add_variant_options, VARIANT_OPTIONS)

// Lists them in the format's order.
bool variants_load(Arena *arena, const SourceTree *tree, const VariantOptions *options,
                   Variants *variants, Diags *diags);
const Parameter *variant_parameter(const Variant *variant, Str name); // NULL when absent

#endif
