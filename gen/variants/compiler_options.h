// The compiler's options, in one table for `build`, a rule's `options`, `spvgen glslc` and
// `spvgen glslang`. They stay a list, so each reaches the cache key with no code of its own.
#ifndef SPVGEN_VARIANTS_COMPILER_OPTIONS_H
#define SPVGEN_VARIANTS_COMPILER_OPTIONS_H

#include "base/arena.h"

#include <spvgen/registry.h>
#include <stdbool.h>

// Whose command line is read, and whose conventions hold for includes and debug information.
typedef enum Dialect { DIALECT_SPVGEN, DIALECT_GLSLC, DIALECT_GLSLANG } Dialect;

// ROW(id, value, spelling of spvgen, whether glslc has that too, spellings of glslangValidator,
//     help). The values are those of OptionValue, in compiler_options.c.
// clang-format off
#define COMPILER_FLAGS(ROW)                                                                        \
    ROW(TARGET_SPIRV, VERSION, "--target-spv", true, "",                                           \
        "spv1.0 to spv1.6 (default: the newest that the Vulkan version guarantees)")               \
    ROW(STANDARD, PROFILE, "-std", true, "",                                                       \
        "the GLSL version, such as 460 or 310es, whatever #version says")                          \
    ROW(DEBUG_VARIABLES, NONE, "-gV", false, "-gV",                                                \
        "as -g, and describe variables and scopes for a source-level debugger")                    \
    ROW(DEBUG_SOURCE, NONE, "-gVS", false, "-gVS", "as -gV, with the source text")                 \
    ROW(AUTO_BINDINGS, NONE, "-fauto-bind-uniforms", true,                                         \
        "--auto-map-bindings --auto-map-binding --amb", "number the resources that have no binding") \
    ROW(AUTO_LOCATIONS, NONE, "-fauto-map-locations", true, "--auto-map-locations --aml",          \
        "number the inputs and outputs that have no location")                                     \
    ROW(AUTO_SAMPLERS, NONE, "-fauto-combined-image-sampler", true, "--auto-sampled-textures",     \
        "remove samplers, and make textures combined image samplers")                              \
    ROW(SAMPLER_BASE, BASE, "-fsampler-binding-base", true,                                        \
        "--shift-sampler-bindings --shift-sampler-binding --ssb",                                  \
        "add N to the bindings of samplers, in all stages or in one")                              \
    ROW(TEXTURE_BASE, BASE, "-ftexture-binding-base", true,                                        \
        "--shift-texture-bindings --shift-texture-binding --stb", "likewise for textures")         \
    ROW(IMAGE_BASE, BASE, "-fimage-binding-base", true,                                            \
        "--shift-image-bindings --shift-image-binding --sib", "likewise for images")               \
    ROW(UBO_BASE, BASE, "-fubo-binding-base", true,                                                \
        "--shift-ubo-bindings --shift-ubo-binding --sub", "likewise for uniform buffers")          \
    ROW(CBUFFER_BASE, BASE, "-fcbuffer-binding-base", true,                                        \
        "--shift-cbuffer-bindings --shift-cbuffer-binding --scb", "the same as -fubo-binding-base") \
    ROW(SSBO_BASE, BASE, "-fssbo-binding-base", true,                                              \
        "--shift-ssbo-bindings --shift-ssbo-binding --sbb", "likewise for storage buffers")        \
    ROW(UAV_BASE, BASE, "-fuav-binding-base", true,                                                \
        "--shift-uav-bindings --shift-uav-binding --suavb", "likewise for unordered access views") \
    ROW(PRESERVE_BINDINGS, NONE, "-fpreserve-bindings", true, "",                                  \
        "keep unused resources when optimising")                                                   \
    ROW(INVERT_Y, NONE, "-finvert-y", true, "--invert-y --iy", "negate the y of gl_Position")      \
    ROW(NAN_CLAMP, NONE, "-fnan-clamp", true, "--nan-clamp",                                       \
        "make min, max and clamp prefer the operand that is no NaN")                               \
    ROW(HLSL_OFFSETS, NONE, "-fhlsl-offsets", true, "--hlsl-offsets",                              \
        "pack the members of blocks as HLSL does")                                                 \
    ROW(LIMIT, LIMITS, "-flimit", true, "",                                                        \
        "set limits, as in 'MaxDrawBuffers 4'; 'spvgen glslc --show-limits' lists them")           \
    ROW(LIMIT_FILE, FILE, "-flimit-file", true, "", "read such limits from FILE")                  \
    ROW(MAX_ID_BOUND, NUMBER, "-fmax-id-bound", true, "", "let the optimiser use ids up to N")     \
    ROW(NO_WARNINGS, NONE, "-w", true, "-w --suppress-warnings", "silence the compiler's warnings") \
    ROW(PASS, FLAG, "--pass", false, "",                                                           \
        "run this pass of spirv-opt after those of the level; may be repeated")

// `build` has flags of its own for these, since more than the compiler reads them.
#define COMMON_COMPILER_OPTIONS(ROW)                                                               \
    ROW(NO_OPTIMIZATION, NONE, "-O0", true, "-Od", "")                                             \
    ROW(FOR_SPEED, NONE, "-O", true, "-O", "")                                                     \
    ROW(FOR_SIZE, NONE, "-Os", true, "-Os", "")                                                    \
    ROW(DEBUG, NONE, "-g", true, "-g", "")                                                         \
    ROW(DEFINE, TEXT, "-D", true, "-D --define-macro --d", "")                                     \
    ROW(TARGET_VULKAN, VERSION, "--target-env", true, "", "")                                      \
    ROW(WARNINGS_ARE_ERRORS, NONE, "-Werror", true, "", "")

// Only glslangValidator has these, but for the first. Its command line makes the last five.
#define TOOL_OPTIONS(ROW)                                                                          \
    ROW(ENTRY_POINT, TEXT, "", false, "-e --entry-point", "")                                      \
    ROW(SOURCE_ENTRY_POINT, TEXT, "", false, "--source-entrypoint --sep", "")                      \
    ROW(UNDEFINE, TEXT, "", false, "-U --undef-macro --u", "")                                     \
    ROW(PREAMBLE, TEXT, "", false, "-P --preamble-text --p", "")                                   \
    ROW(STRIP, NONE, "", false, "-g0", "")                                                         \
    ROW(GLSL_VERSION, PROFILE, "", false, "--glsl-version", "")                                    \
    ROW(DEFAULT_DESKTOP, NONE, "", false, "-d", "")                                                \
    ROW(CASCADING_ERRORS, NONE, "", false, "-C", "")                                               \
    ROW(RELAXED_ERRORS, NONE, "", false, "-r --relaxed-errors", "")                                \
    ROW(ENHANCED_MESSAGES, NONE, "", false, "--enhanced-msgs", "")                                 \
    ROW(ERROR_COLUMN, NONE, "", false, "--error-column", "")                                       \
    ROW(KEEP_UNCALLED, NONE, "", false, "--keep-uncalled --ku", "")                                \
    ROW(NO_STORAGE_FORMAT, NONE, "", false, "--no-storage-format --nsf", "")                       \
    ROW(DISCARD_IS_TERMINATE, NONE, "", false, "--discard-is-terminate", "")                       \
    ROW(RELAXED_BINDING_LIMITS, NONE, "", false, "--relax-set-binding-limits", "")                 \
    ROW(BINDINGS_PER_TYPE, NONE, "", false, "--bindings-per-resource-type", "")                    \
    ROW(COMBINED_SAMPLER_BASE, BASE, "", false,                                                    \
        "--shift-combined-sampler-bindings --shift-combined-sampler-binding --scsb", "")           \
    ROW(ACCELERATION_BASE, BASE, "", false, "--shift-as-bindings --shift-as-binding --sab", "")    \
    ROW(RESOURCE_SETS, SETS, "", false, "--resource-set-bindings --resource-set-binding --rsb", "") \
    ROW(UNIFORM_BASE, NUMBER, "", false, "--uniform-base", "")                                     \
    ROW(UNIFORM_LOCATION, LOCATION, "", false, "-u", "")                                           \
    ROW(RELAXED_RULES, NONE, "", false, "-R", "")                                                  \
    ROW(BLOCK_STORAGE, STORAGE, "", false, "--set-block-storage --sbs", "")                        \
    ROW(COUNTER_BLOCK, BLOCK, "", false, "--set-atomic-counter-block --sacb", "")                  \
    ROW(DEFAULT_BLOCK, BLOCK, "", false, "--set-default-uniform-block --sdub", "")                 \
    ROW(LINK_TIME_OPTIMIZATION, NONE, "", false, "--lto", "")                                      \
    ROW(VALIDATE_IO, NONE, "", false, "--validate-io", "")                                         \
    ROW(LINKED_STAGE, TEXT, "", false, "", "")                                                     \
    ROW(NO_TARGET, NONE, "", false, "", "")                                                        \
    ROW(CONFIGURATION, TEXT, "", false, "", "")                                                    \
    ROW(COMMAND_LINE, TEXT, "", false, "", "")                                                     \
    ROW(DIRECTORY, TEXT, "", false, "", "")

#define ALL_COMPILER_OPTIONS(ROW) COMPILER_FLAGS(ROW) COMMON_COMPILER_OPTIONS(ROW) TOOL_OPTIONS(ROW)
#define COMPILER_OPTION_AS_ID(id, ...) CO_##id,
// clang-format on

typedef enum CompilerOptionId {
    ALL_COMPILER_OPTIONS(COMPILER_OPTION_AS_ID) CO_COUNT
} CompilerOptionId;

enum { ALL_SETS = -1 };

// One use of an option.
typedef struct CompilerOption {
    CompilerOptionId id;
    spvgen_stage stage; // to which it is restricted, or SPVGEN_STAGE_COUNT
    int64_t number;     // the N of 1.N; a GLSL version; a binding; a limit's value
    int64_t set;        // or ALL_SETS; for a limit, its place in glslc_limits
    const char *text;   // never NULL; a profile; a limit's name; a block's name
} CompilerOption;
// For CO_LINKED_STAGE, `number` is another stage of the program and `text` its preprocessed source.
// `set` is 1 if that one is compiled later, and so will report what the linker says.
typedef VEC(CompilerOption) CompilerOptions;

// Words that are being read. Fill the first group.
typedef struct OptionReader {
    Arena *arena;
    Dialect dialect;
    const char *const *words;
    size_t count;
    struct SourceStore *store; // for the files that options name
    const char *directory;     // where their paths start, or NULL

    size_t at; // the word in hand
    CompilerOptions options;
    const char *fault;
} OptionReader;

// If the word in hand is a compiler option, adds it or sets `fault`, and moves to its last word.
bool compiler_option_read(OptionReader *reader);
CompilerOption compiler_option(CompilerOptionId id, int64_t number, const char *text);
const CompilerOption *compiler_option_last(CompilerOptions options, CompilerOptionId id); // or NULL
const char *compiler_option_name(Arena *arena, CompilerOptionId id, Dialect dialect);
// Adds it to a command line of glslc. False if glslc has no such option.
bool compiler_option_spell(Arena *arena, const CompilerOption *option, StringList *words);
// From frag or, except for glslangValidator, fragment. Otherwise SPVGEN_STAGE_COUNT.
spvgen_stage compiler_stage_named(const char *word, Dialect dialect);

// glslc's limits and their defaults, one on each line, in the order of shaderc's numbers for them.
extern const char glslc_limits[];

#endif
