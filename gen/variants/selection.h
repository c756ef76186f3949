// Narrowing the variants to those asked for. Headers always stay.
#ifndef SPVGEN_VARIANTS_SELECTION_H
#define SPVGEN_VARIANTS_SELECTION_H

#include "variants/variants.h"

// `misses` is for comparing two trees, either of which may lack a shader. If it is set, it takes
// the errors, and the selection goes on with whatever did match.
static inline void hash_add_misses(Hash *key, const Diags *misses) {
    hash_add_int(key, misses != NULL);
}

#define SELECTION_OPTIONS(FIELD)                                                                   \
    FIELD(Diags *, misses, hash_add_misses)                                                        \
    FIELD(StringList, only, hash_add_list)     /* regular expressions */                           \
    FIELD(StringList, keep, hash_add_list)     /* paths of keep-lists */                           \
    FIELD(StringList, names, hash_add_list)    /* --variant: exact names */                        \
    FIELD(StringList, optional, hash_add_list) /* regular expressions that set Variant.optional */ \
    FIELD(StringList, sources, hash_add_list)  /* --source: the pipeline applies these afterwards  \
                                                */
DECLARE_OPTIONS(Selection, hash_add_selection, SELECTION_OPTIONS)

// `keep_lists` holds the text of each file in `selection->keep`. A shader stays if any pattern or
// name picks it, or if there is none. One that picks nothing is an error, and so are keep-lists
// that hold only comments. An exact name may be a header's.
bool variants_select(Variants *variants, const Selection *selection, const Str *keep_lists,
                     Diags *diags);

// Matching variant names against regular expressions and globs.

typedef enum PatternSyntax {
    PATTERN_REGEX, // found anywhere in the name
    PATTERN_GLOB,  // matches all of it
} PatternSyntax;

typedef struct NamePattern {
    Str text;
    PatternSyntax syntax;
    Loc loc;
    const char *origin; // "--only", for messages
} NamePattern;

// Sets `marks[i]` for each shader that matches. It is an error if none does.
bool name_pattern_mark(const NamePattern *pattern, const Variants *variants, bool *marks,
                       Diags *diags);
// Adds a note with the shaders whose names come nearest to `wanted`, a name or a pattern.
void name_suggest_neighbours(Str wanted, const Variants *variants, Diags *diags, Diag *diag);

#endif
