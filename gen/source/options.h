// The options that say where the sources are.
#ifndef SPVGEN_SOURCE_OPTIONS_H
#define SPVGEN_SOURCE_OPTIONS_H

#include "base/options.h"

// How files are found and told apart. All zeros is the usual way.
#define DISCOVERY_OPTIONS(FIELD)                                                   \
    /* Each operand is a search directory: no project file, and no named files. */ \
    FIELD(bool, only_directories, hash_add_int)                                    \
    /* Each .glsl file is a compute shader, and nothing else is a shader. */       \
    FIELD(bool, glsl_is_compute, hash_add_int)                                     \
    FIELD(bool, every_yaml_is_variants, hash_add_int)                              \
    FIELD(bool, unique_stems, hash_add_int) /* of headers too */
DECLARE_OPTIONS(DiscoveryOptions, hash_add_discovery_options, DISCOVERY_OPTIONS)

#define SOURCE_OPTIONS(FIELD)                                                                      \
    FIELD(StringList, directories, hash_add_list)    /* the operands, as typed */                  \
    FIELD(StringList, response_files, hash_add_list) /* already read, but inputs too */            \
    FIELD(const char *, base, hash_add_text)         /* where the names of files start, or NULL */ \
    FIELD(DiscoveryOptions, discovery, hash_add_discovery_options)                                 \
    FIELD(StringList, include_directories, hash_add_list) /* -I */
DECLARE_OPTIONS(SourceOptions, hash_add_source_options, SOURCE_OPTIONS)

#endif
