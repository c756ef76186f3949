// The options that say what is written, and in what shape.
#ifndef SPVGEN_EMIT_OPTIONS_H
#define SPVGEN_EMIT_OPTIONS_H

#include "base/options.h"

typedef enum Embedding {
    EMBED_AUTO,
    EMBED_FAST,  // needs GCC or Clang
    EMBED_WORDS, // any C99 compiler
} Embedding;

#define EMIT_OPTIONS(FIELD)                                                                    \
    FIELD(const char *, name, hash_add_text)      /* NULL means "shaders" */                   \
    FIELD(unsigned, outputs, hash_add_int)        /* OUTPUT_ bits; see outputs.h */            \
    FIELD(bool, project_may_choose, hash_add_int) /* its `emit` replaces `outputs` */          \
    FIELD(Embedding, embedding, hash_add_int)                                                  \
    FIELD(unsigned, parts, hash_add_int) /* how many data files; 0 leaves it to the emitter */ \
    FIELD(StringList, renders, hash_add_list)                                                  \
    FIELD(bool, compress, hash_add_int)
DECLARE_OPTIONS(EmitOptions, hash_add_emit_options, EMIT_OPTIONS)

static inline const char *registry_name(const EmitOptions *options) {
    return options->name ? options->name : "shaders";
}

#endif
