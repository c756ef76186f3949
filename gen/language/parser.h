// The stages of parsing: text -> tokens -> syntax tree -> resolved names.
// The first error ends them all by a longjmp, so whatever they allocate belongs to the Parser.
#ifndef SPVGEN_LANGUAGE_PARSER_H
#define SPVGEN_LANGUAGE_PARSER_H

#include "language/characters.h"
#include "language/limits.h"
#include "language/syntax.h"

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

// How far a line is indented. Like Python, measure with two tab widths, and accept only what both
// agree on.
typedef struct Indent {
    size_t columns;
    size_t characters;
} Indent;

typedef struct Parser {
    Program *result;
    Arena *arena;
    Arena temporary;
    Buf literal; // the string being unescaped
    Diags *diags;
    jmp_buf on_error;

    VEC(Token) tokens;
    VEC(Token) open_brackets;
    size_t outer_brackets; // those opened outside the substitution or field being read
    Indent indents[LANGUAGE_MAX_NESTING + 1]; // of the open blocks
    size_t open_blocks;
    const Token *token; // the next one to parse
    unsigned nesting;
    bool in_loop;
    bool in_function;
} Parser;

// A stretch of text to make tokens of.
typedef struct Code {
    Str text;
    uint32_t at;
    const uint32_t *offsets; // of each byte and of the end, when they do not follow from `at`
} Code;

// Makes the tokens of p->result->text, up to TOKEN_END.
typedef void Tokenizer(Parser *p, void *context);

// Completes a program that has its text and start. False after an error.
bool program_parse(Program *program, Tokenizer *tokenize, void *context, Arena *arena,
                   Diags *diags);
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

// Tokens
uint32_t code_at(const Code *code, size_t index);
Code code_slice(const Code *code, size_t from, size_t to);
Indent indent_deepen(Indent indent, Str whitespace);
void lex_indent(Parser *p, Indent indent, uint32_t at); // opens or closes blocks to reach it
// Reads the token or space at `i`, and returns its end.
size_t lex_token(Parser *p, const Code *code, size_t i);
void lex_check_brackets_closed(Parser *p);
void lex_expression(Parser *p, const Code *code);   // inside a substitution or a field
void lex_python_file(Parser *p, void *file_number); // a Tokenizer; the number is a uint32_t

// String literals
size_t string_literal_end(Parser *p, const Code *code, size_t quote);
void lex_text_piece(Parser *p, Buf *out, const Code *piece);
void lex_emit_literal(Parser *p, uint32_t at); // empties p->literal into a string token

// Expressions
bool parser_sees_expression(const Parser *p);
Node *parse_expression(Parser *p);
Node *parse_named_expression(Parser *p); // may be `name := value`
Node *parse_expression_list(Parser *p);  // a tuple if there is a comma
Node *parse_targets(Parser *p);
Node *parse_primary(Parser *p);
Node *parse_name(Parser *p, NodeKind kind);
void parser_check_target(Parser *p, const Node *target);

// Statements, functions and names
Node *parse_lambda(Parser *p, uint32_t at);
Node *parse_file(Parser *p);
void resolve_names(Parser *p, Node *body);

#endif
