// The stages of parsing: text -> lines -> tokens -> syntax tree -> resolved names.
// The first error ends them all by a longjmp, so whatever they allocate belongs to the Parser.
#ifndef SPVGEN_TEMPLATE_PARSER_H
#define SPVGEN_TEMPLATE_PARSER_H

#include "template/characters.h"
#include "template/limits.h"
#include "template/syntax.h"

#include <setjmp.h>

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_INDENT,
    TOKEN_DEDENT,
    TOKEN_NAME,
    TOKEN_SYMBOL, // punctuation or a keyword
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_FIELD, // in an f-string: FIELD expression FIELD_SPEC (STRING | field)* FIELD_END
    TOKEN_FIELD_SPEC,
    TOKEN_FIELD_END,
    TOKEN_TEXT,
    TOKEN_LINE, // LINE (STRING | SUBSTITUTION expression SUBSTITUTION_END)* NEWLINE
    TOKEN_SUBSTITUTION,
    TOKEN_SUBSTITUTION_END,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    uint32_t at;
    Str text;
    Node *node; // for a number, string, field, text or line
} Token;

typedef struct Parser {
    Template *result;
    Arena *arena;
    Arena temporary;
    Buf lines;   // of Line; on the heap, where growing leaves no copies behind
    Buf literal; // the string being unescaped
    Buf run;     // text lines not yet made into a token
    Diags *diags;
    jmp_buf on_error;

    VEC(Token) tokens;
    VEC(Token) open_brackets;
    const Token *token; // the next one to parse
    unsigned nesting;
    bool in_loop;
    bool in_function;
} Parser;

// A statement without its dollar signs, or a substitution.
typedef struct Code {
    Str text;
    uint32_t at;
    const uint32_t *offsets; // of each byte and of the end, when they do not follow from `at`
} Code;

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

// parser.c
_Noreturn void parser_fail(Parser *p, uint32_t at, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void parser_fail_nesting(Parser *p, uint32_t at);
_Noreturn void parser_expected(Parser *p, const char *what);
void parser_emit(Parser *p, TokenKind kind, uint32_t at, Str text, Node *node);
bool parser_sees(const Parser *p, const char *symbol);
bool parser_accept(Parser *p, const char *symbol);
bool parser_accept_kind(Parser *p, TokenKind kind);
void parser_expect(Parser *p, const char *symbol);
void parser_enter(Parser *p);
void parser_leave(Parser *p);
Node *node_new(Parser *p, NodeKind kind, uint32_t at);
Node *node_constant(Parser *p, Value value, uint32_t at);
Node *node_add(Parser *p, Node *parent, Node *finished_child); // returns `parent`
Node *node_wrap(Parser *p, NodeKind kind, uint32_t at, Node *first_child);

// lines.c. Marker lines are left out.
Line *lines_split(Parser *p, size_t *count);

// blocks.c. Fills p->tokens.
void blocks_tokenize(Parser *p, const Line *lines, size_t count);

// lexer.c
uint32_t code_at(const Code *code, size_t index);
Code code_slice(const Code *code, size_t from, size_t to);
void lex_statement(Parser *p, const Code *code);  // brackets may stay open
void lex_expression(Parser *p, const Code *code); // inside a substitution or a field

// strings.c
size_t lex_string(Parser *p, const Code *code, size_t start, size_t quote); // returns its end
void lex_text_piece(Parser *p, Buf *out, const Code *piece);
void lex_emit_literal(Parser *p, uint32_t at); // empties p->literal into a string token

// parse_expression.c and parse_primary.c
bool parser_sees_expression(const Parser *p);
Node *parse_expression(Parser *p);
Node *parse_expression_list(Parser *p); // a tuple if there is a comma
Node *parse_disjunction(Parser *p);
Node *parse_item(Parser *p); // an expression or *iterable
Node *parse_targets(Parser *p);
Node *parse_parameters(Parser *p, Str name, uint32_t at, const char *closer);
Node *parse_primary(Parser *p);
Node *parse_name(Parser *p, NodeKind kind);
void parser_check_target(Parser *p, const Node *target);

// parse_statement.c
Node *parse_file(Parser *p);

// resolve.c
void resolve_names(Parser *p, Node *body);

#endif
