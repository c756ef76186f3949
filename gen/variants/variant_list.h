// The one list that every way in adds its variants to. It holds them to the limits, and keeps their
// names apart.
#ifndef SPVGEN_VARIANTS_VARIANT_LIST_H
#define SPVGEN_VARIANTS_VARIANT_LIST_H

#include "variants/names.h"

// Towards VARIANTS_MAX_SETTINGS and VARIANTS_MAX_VALUES_MIB.
typedef struct Cost {
    uint64_t settings;
    uint64_t bytes;
} Cost;

typedef struct VariantList {
    Arena *arena;
    const VariantOptions *options;
    Diags *diags;
    Variants variants;

    Defines command_line_macros;
    VEC(const SourceFile *) other_stages; // shaders of search directories that have no entry
    NameTable names;
    Cost spent;
    size_t earlier_errors;
    bool is_past_limit;
} VariantList;

VariantList variant_list_start(Arena *arena, const VariantOptions *options, Diags *diags);
// Frees the tables. False if there was an error since the start.
bool variant_list_finish(VariantList *list, Variants *variants);

// False past a limit, or after so many errors that more would not help.
bool variant_list_should_go_on(const VariantList *list);
// Call it before making `count` variants that cost `each`.
bool variant_list_reserve(VariantList *list, Loc loc, uint64_t count, Cost each);
// Checks the name, and fills in `name` and `file_name`.
bool variant_list_add(VariantList *list, Variant variant, Str name);

// The ways in.

bool variant_list_add_tree(VariantList *list, const SourceTree *tree);
// Shaders that are named one by one. `base` may be NULL.
void variant_list_add_files(VariantList *list, SourceStore *store, StringList paths,
                            const char *base);
// Call it last: a rule or a named file that takes one of these shaders says how it is built.
void variant_list_add_other_stages(VariantList *list, SourceStore *store, const SourceTree *tree);

#endif
