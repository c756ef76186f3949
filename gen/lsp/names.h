// What a name means where it stands.
#ifndef SPVGEN_LSP_NAMES_H
#define SPVGEN_LSP_NAMES_H

#include "lsp/reading.h"

// A place where a name is declared or set.
typedef struct Meaning {
    const char *path;
    Hash place;
    const Scan *scan;
    Str name;             // in that scan's text
    const Symbol *symbol; // NULL in YAML. It is of the expansion if a template made it.
    bool is_kept;         // by the variant
} Meaning;
typedef VEC(Meaning) Meanings;

typedef struct Cursor {
    Reading *reading;
    ReadFile *file;
    const char *at; // in the file's text
} Cursor;

// Some of the document's variants, spread evenly if there are more than an answer has time for.
// The chosen one is first.
StringList sample_variants(const Query *query);
// At the query's position, in the chosen variant, or else in one that keeps the line.
Cursor cursor_of_query(const Query *query);

// The declarations that the name at the cursor may mean. Those that the variant leaves out count
// only if it keeps none.
Meanings find_meanings(Cursor cursor);
// Where a parameter, a template's variable or a prelude's name is set.
Meanings find_python_meanings(Cursor cursor, Str name);
// The structs and blocks that the expression may be which ends with this token.
Meanings find_structs(Cursor cursor, size_t last_token);
// A global's declarations, in all of the reading's files.
Meanings find_globals(Reading *reading, Str name);
// The name of the call whose brackets the cursor is in, or an empty Str; and which argument it is.
Str find_call(Cursor cursor, size_t *argument);
size_t count_parameters(const Symbol *function);
StringList prelude_paths(const Query *query);

#endif
