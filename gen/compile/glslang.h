// glslang through its own C++ interface, for what shaderc cannot ask of it: glslangValidator's
// conventions, and -gV. Where spvgen was built without that interface, nothing is supported.
#ifndef SPVGEN_COMPILE_GLSLANG_H
#define SPVGEN_COMPILE_GLSLANG_H

#include <spvgen/registry.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "variants/compiler_options.h"

typedef struct GlslangText {
    const char *name; // "" if `bytes` says why the file cannot be included; NULL if there is none
    const char *bytes;
    size_t size;
} GlslangText;

typedef void GlslangOutput(void *context, const char *bytes, size_t size);

typedef struct GlslangRun {
    GlslangText source;
    spvgen_stage stage;
    unsigned vulkan_minor;
    CompilerOptions options;
    const char *preamble; // goes after that of the options
    bool as_glslc;        // with its limits and defaults
    bool only_preprocess;
    // `depth` is 1 for an #include of the source itself.
    GlslangText (*include)(void *context, const char *requested, bool quoted, size_t depth);
    GlslangOutput *on_log;
    GlslangOutput *on_result; // the module, or the preprocessed text
    void *context;
} GlslangRun;

// Its major version times 100, plus its minor one; 0 without the interface.
unsigned glslang_version(void);
bool glslang_supports(CompilerOptionId id);
bool glslang_run(const GlslangRun *run);

// What glslangValidator prints.
typedef enum GlslangTopic {
    GLSLANG_VERSIONS,     // --version
    GLSLANG_BARE_VERSION, // -dumpversion
    GLSLANG_LIMITS,       // -c
    GLSLANG_LISTING,      // -H, of the module
} GlslangTopic;
void glslang_describe(GlslangTopic topic, const uint32_t *module, size_t word_count,
                      GlslangOutput *output, void *context);

// glslc lists dependencies in the order of a hash table of the C++ library.
void order_as_glslc(const char **paths, size_t count);

#ifdef __cplusplus
}
#endif

#endif
