// Finding where something is declared. Without -g, SPIR-V has no line numbers, so the text is
// searched.
#ifndef SPVGEN_REFLECT_SEARCH_H
#define SPVGEN_REFLECT_SEARCH_H

#include "spirv/module.h"
#include "template/template.h"

typedef struct Search {
    const char *word;
    const char *other_word; // on the same line, or NULL
} Search;

// The first line that has the words outside a comment, or NO_LOC.
Loc search_declaration(const char *path, const Expansion *expansion, Search search);

// The same for many searches of one text, each in a time that does not grow with its length.
// The words must be identifiers.
typedef struct WordIndex WordIndex;
const WordIndex *word_index_create(Arena *arena, const char *path, const Expansion *expansion);
Loc word_index_search(const WordIndex *index, Search search);

// The name on the line of a variable's layout(): its block's, or else its own.
const char *declared_name(const SpirvModule *module, uint32_t variable, const SpirvType *type);

#endif
