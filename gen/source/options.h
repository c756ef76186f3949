// The options that say where the sources are.
#ifndef SPVGEN_SOURCE_OPTIONS_H
#define SPVGEN_SOURCE_OPTIONS_H

#include "base/options.h"

#define SOURCE_OPTIONS(FIELD)                                                                      \
    FIELD(StringList, directories, hash_add_list)    /* the operands, as typed */                  \
    FIELD(StringList, response_files, hash_add_list) /* already read, but inputs too */            \
    FIELD(const char *, base, hash_add_text)         /* where the names of files start, or NULL */ \
    FIELD(StringList, include_directories, hash_add_list) /* -I */
DECLARE_OPTIONS(SourceOptions, hash_add_source_options, SOURCE_OPTIONS)

#endif
