// The options that change what a shader is compiled to, or by.
#ifndef SPVGEN_COMPILE_OPTIONS_H
#define SPVGEN_COMPILE_OPTIONS_H

#include "base/options.h"
#include "variants/variants.h"

#define COMPILE_OPTIONS(FIELD)                                                             \
    FIELD(Optimization, optimization, hash_add_int) /* OPTIMIZE_INHERIT means for speed */ \
    FIELD(bool, debug_info, hash_add_int)                                                  \
    FIELD(bool, check_only, hash_add_int)     /* validate in place of optimising */        \
    FIELD(const char *, glslc, hash_add_text) /* or NULL */                                \
    FIELD(bool, prefer_glslc, hash_add_int)   /* use it for every shader */
DECLARE_OPTIONS(CompileOptions, hash_add_compile_options, COMPILE_OPTIONS)

#endif
