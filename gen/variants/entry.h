// One template's entry in a variant file, read and checked but not yet multiplied out.
#ifndef SPVGEN_VARIANTS_ENTRY_H
#define SPVGEN_VARIANTS_ENTRY_H

#include "variants/axis.h"
#include "variants/variants.h"

typedef VEC(Parameter) Parameters;

// What an entry asks of the compiler, unless an item says otherwise.
typedef struct CompileSettings {
    bool optional;
    Optimization optimization;
} CompileSettings;

typedef struct Entry {
    const Node *key;
    Parameters defaults;
    Map default_names;
    Axes axes;
    CompileSettings settings;
    const Node *items;
    size_t item_count;
} Entry;

// An item of shader_variants.
typedef struct Item {
    Loc loc;
    Parameters overrides;   // NAME is one
    VEC(const Axis *) axes; // those in use, none of them empty
    bool has_forall;
    CompileSettings settings;
} Item;

bool entry_read(const Reader *reader, Field field, Entry *entry);
// `is_template` is false for plain GLSL, where int and uint are type names like any other.
bool item_read(const Reader *reader, const Entry *entry, const Node *node, bool is_template,
               Item *item);

#endif
