// Narrowing the variants to those asked for. Headers always stay.
#ifndef SPVGEN_VARIANTS_SELECTION_H
#define SPVGEN_VARIANTS_SELECTION_H

#include "variants/variants.h"

typedef struct Selection {
    StringList only;     // --only: regular expressions
    StringList keep;     // --keep: paths of keep-lists
    StringList names;    // --variant: exact names
    StringList optional; // --optional: regular expressions that set Variant.optional
} Selection;

// `keep_lists` holds the text of each file in `selection->keep`. A shader stays if any pattern or
// name picks it, or if there is none. One that picks nothing is an error, and so are keep-lists
// that hold only comments. An exact name may be a header's.
bool variants_select(Variants *variants, const Selection *selection, const Str *keep_lists,
                     Diags *diags);

#endif
