// The text that is parsed, after --replace-u16vecn, and the way back to what the author wrote.
#ifndef SPVGEN_TEMPLATE_REWRITE_H
#define SPVGEN_TEMPLATE_REWRITE_H

#include "source/tree.h"

enum { REWRITE_RULE_COUNT = 3 };

typedef VEC(uint32_t) Offsets;

typedef struct RewrittenSource {
    const SourceFile *file;
    Str text;
    Offsets replacement_ends[REWRITE_RULE_COUNT]; // in the text that each rule produced
} RewrittenSource;

RewrittenSource rewrite_source(Arena *arena, const SourceFile *file, bool replace_u16vecn);
// Where the byte at offset `at` of the rewritten text was written.
Loc rewrite_locate(const RewrittenSource *source, uint32_t at);

#endif
