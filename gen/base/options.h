// Declaring the options of a stage, so that none can be left out of the up-to-date key.
//
// A stage lists its options once, each with its type, its name and the function that hashes it:
//
//     #define PAINT_OPTIONS(FIELD) FIELD(bool, glossy, hash_add_int) FIELD(...)
//     DECLARE_OPTIONS(PaintOptions, hash_add_paint_options, PAINT_OPTIONS)
//
// That gives the struct PaintOptions and a function that folds all its fields into a key.
#ifndef SPVGEN_BASE_OPTIONS_H
#define SPVGEN_BASE_OPTIONS_H

#include "base/arena.h"
#include "base/hash.h"

static inline void hash_add_list(Hash *key, StringList list) {
    hash_add_int(key, list.count);
    for (size_t i = 0; i < list.count; i++) {
        hash_add_text(key, list.items[i]);
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type or a declared name cannot be in parentheses
#define OPTION_AS_FIELD(Type, name, hash_add_value) Type name;
#define OPTION_AS_HASH(Type, name, hash_add_value) hash_add_value(key, options.name);

#define DECLARE_OPTIONS(Struct, hash_add_all, FIELDS)            \
    typedef struct Struct {                                      \
        FIELDS(OPTION_AS_FIELD)                                  \
    } Struct;                                                    \
    static inline void hash_add_all(Hash *key, Struct options) { \
        FIELDS(OPTION_AS_HASH)                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
