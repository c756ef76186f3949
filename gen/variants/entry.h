// One template's entry in a variant file, read and checked but not yet multiplied out.
#ifndef SPVGEN_VARIANTS_ENTRY_H
#define SPVGEN_VARIANTS_ENTRY_H

#include "variants/axis.h"
#include "variants/variants.h"

typedef VEC(Parameter) Parameters;

// What an entry asks of the compiler, unless an item says otherwise.
typedef struct EntrySettings {
    bool optional;
    Optimization optimization;
} EntrySettings;

typedef struct VariantEntry {
    const YamlNode *key;
    Parameters defaults;
    Map default_names;
    Axes axes;
    EntrySettings settings;
    const YamlNode *items;
    size_t item_count;
} VariantEntry;

// An item of shader_variants.
typedef struct Item {
    Loc loc;
    Parameters overrides;   // NAME is one
    VEC(const Axis *) axes; // those in use, none of them empty
    bool has_forall;
    EntrySettings settings;
} Item;

bool entry_read(const YamlReader *reader, Field field, VariantEntry *entry);
// `is_template` is false for plain GLSL, where int and uint are type names like any other.
bool item_read(const YamlReader *reader, const VariantEntry *entry, const YamlNode *node,
               bool is_template, Item *item);

#endif
