// Matching variant names against regular expressions and globs.
#ifndef SPVGEN_VARIANTS_NAME_PATTERN_H
#define SPVGEN_VARIANTS_NAME_PATTERN_H

#include "variants/variants.h"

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
