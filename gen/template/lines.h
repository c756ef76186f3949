// The front end for templates: text -> lines -> the language's tokens.
#ifndef SPVGEN_TEMPLATE_LINES_H
#define SPVGEN_TEMPLATE_LINES_H

#include "language/parser.h"
#include "source/tree.h"

// The text that is parsed, after --replace-u16vecn, and the way back to what the author wrote.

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

typedef enum LineKind { LINE_EMPTY, LINE_SPACE, LINE_TEXT, LINE_COMMENT, LINE_STATEMENT } LineKind;

typedef struct Line {
    LineKind kind;
    uint32_t number;
    uint32_t at;
    bool ends_in_lf; // or at the end of the file, rather than at another separator
    Str text;
    Str indent;
    Code code;
    Str code_indent; // between the '$' and the first word

    const struct Line *next; // the next text line or statement, comments aside; may be NULL
    Str next_indent;         // what it and the comments before it all begin with
} Line;

// Marker lines are left out. The result lives in `storage`.
Line *lines_split(Parser *p, Buf *storage, size_t *count);

// Plain text lines collect in `run` until they make a token.
void blocks_tokenize(Parser *p, const Line *lines, size_t count, Buf *run);

#endif
