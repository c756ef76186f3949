// The options that change what a shader is compiled to, or by.
#ifndef SPVGEN_COMPILE_OPTIONS_H
#define SPVGEN_COMPILE_OPTIONS_H

#include "base/options.h"
#include "variants/variants.h"

void hash_add_compiler_options(Hash *key, CompilerOptions options);

#define COMPILE_OPTIONS(FIELD)                                                                    \
    FIELD(Optimization, optimization, hash_add_int) /* OPTIMIZE_INHERIT means for speed */        \
    FIELD(bool, debug_info, hash_add_int)                                                         \
    FIELD(CompilerOptions, flags, hash_add_compiler_options)                                      \
    FIELD(const char *, debug_root, hash_add_text) /* as in CompileSettings */                    \
    FIELD(bool, check_only, hash_add_int)          /* validate in place of optimising */          \
    FIELD(const char *, glslc, hash_add_text)      /* or NULL */                                  \
    FIELD(bool, prefer_glslc, hash_add_int)        /* use it for every shader */                  \
    FIELD(bool, ships_invalid, hash_add_int)    /* the validator's objection is only a warning */ \
    FIELD(uint64_t, memory_limit, hash_add_int) /* of one step, in bytes; 0 is the default */     \
    FIELD(unsigned, time_limit, hash_add_int)   /* likewise, in seconds */
DECLARE_OPTIONS(CompileOptions, hash_add_compile_options, COMPILE_OPTIONS)

#endif
