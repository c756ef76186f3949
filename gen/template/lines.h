// The front end for templates: text -> lines -> the language's tokens.
#ifndef SPVGEN_TEMPLATE_LINES_H
#define SPVGEN_TEMPLATE_LINES_H

#include "language/parser.h"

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

// lines.c. Marker lines are left out. The result lives in `storage`.
Line *lines_split(Parser *p, Buf *storage, size_t *count);

// blocks.c. Plain text lines collect in `run` until they make a token.
void blocks_tokenize(Parser *p, const Line *lines, size_t count, Buf *run);

#endif
