// The one list that every way in adds its variants to. It holds them to the limits, and keeps their
// names apart.
#ifndef SPVGEN_VARIANTS_VARIANT_LIST_H
#define SPVGEN_VARIANTS_VARIANT_LIST_H

#include "variants/variants.h"

// The names in use. All zeros is an empty one.
typedef struct NameTable {
    Arena arena;
    Map exact;
    Map folded;
    size_t warnings;
} NameTable;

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
// Call it last: a rule or a named file that takes one of these shaders says how it is built.
void variant_list_add_other_stages(VariantList *list, SourceStore *store, const SourceTree *tree);

// A variant's variables: layering them, and acting on those that mean something to spvgen.

// Parameters in the order of their first setting. Start with {.arena = ...}.
typedef struct VariableSet {
    Arena *arena;
    Parameters list;
    Map slots;
} VariableSet;

// The index of `name` in the list. A new one is null until it is set.
size_t variables_slot(VariableSet *variables, Str name);
void variables_set(VariableSet *variables, Parameter parameter);
void variables_set_all(VariableSet *variables, const Parameters *parameters);
// PRECISION and -D. To plain GLSL they will be macros.
void variables_set_base(VariableSet *variables, const VariantOptions *options, bool for_plain_glsl);

// Gives `variant` its final `parameters`, and what follows from PRECISION, SUBGROUP_SIZE and
// VK_VERSION.
bool variables_apply(Arena *arena, const VariantOptions *options, Parameter *parameters,
                     size_t count, Variant *variant, Diags *diags);

// What files on the command line and the sources of rules share: they are taken as glslc takes
// them.

// NULL after an error. If the file is missing, the error is at `named_at`, unless that is NO_LOC.
const SourceFile *named_file_read(Arena *arena, SourceStore *store, const char *path,
                                  bool is_template, Loc named_at, Diags *diags);
// A shader of the file, with what the command line says of every shader. It has no name yet.
Variant named_file_variant(const SourceFile *source, const VariantList *list, Loc origin);
// Refuses HLSL and Slang, unless the user has said something that only suits GLSL.
bool named_file_check_language(const Variant *variant, const VariantList *list);

#endif
