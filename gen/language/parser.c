// What the stages of parsing share: errors, the token stream and tree building.
#include "language/parser.h"

#include "source/source.h"

Loc program_locate(const Program *program, uint32_t at) {
    if (program->locate != NULL) {
        return program->locate(program, position_offset(at));
    }
    Loc start = program->start;
    Loc loc = source_locate(start.path, program->text, position_offset(at));
    if (start.line == 0) {
        return start;
    }
    // Later lines of text inside another file have lost an unknown indent.
    bool is_whole_file = start.line == 1 && start.column == 1;
    if (!is_whole_file) {
        loc.column = loc.line == 1 && start.column > 0 ? loc.column + start.column - 1 : 0;
    }
    loc.line += start.line - 1;
    return loc;
}

// The caller owns the state, since the locals of a function that calls setjmp() may be clobbered.
static bool try_parse(Parser *p, Tokenizer *tokenize, void *context) {
    if (setjmp(p->on_error) != 0) {
        return false;
    }
    tokenize(p, context);
    Node *body = parse_file(p);
    resolve_names(p, body);
    p->result->body = body;
    return true;
}

bool program_parse(Program *program, Tokenizer *tokenize, void *context, Arena *arena,
                   Diags *diags) {
    Parser parser = {.result = program, .arena = arena, .diags = diags};
    bool succeeded = try_parse(&parser, tokenize, context);
    arena_free(&parser.temporary);
    buf_free(&parser.literal);
    return succeeded;
}

void parser_fail(Parser *p, uint32_t at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_verror(p->diags, program_locate(p->result, at), format, arguments);
    va_end(arguments);
    longjmp(p->on_error, 1);
}

void parser_fail_nesting(Parser *p, uint32_t at) {
    parser_fail(p, at, "blocks and brackets exceed the nesting limit of %d levels",
                LANGUAGE_MAX_NESTING);
}

static const char *describe_token(Parser *p, const Token *token) {
    switch (token->kind) {
    case TOKEN_END:
    case TOKEN_DEDENT:
        return "the end of the block";
    case TOKEN_NEWLINE:
        return "the end of the line";
    case TOKEN_STRING:
    case TOKEN_FIELD:
        return "a string";
    case TOKEN_FIELD_SPEC:
        return "the end of the f-string field";
    case TOKEN_SUBSTITUTION_END:
        return "the '}' that ends the substitution";
    default:
        return str_format(&p->temporary, "'%.*s'", STR_ARG(token->text));
    }
}

void parser_expected(Parser *p, const char *what) {
    parser_fail(p, p->token->at, "expected %s, found %s", what, describe_token(p, p->token));
}

void parser_emit(Parser *p, TokenKind kind, uint32_t at, Str text, Node *node) {
    if (p->tokens.count == LANGUAGE_MAX_TOKENS) {
        parser_fail(p, at, "%s exceeds the token limit of %d", p->result->subject,
                    LANGUAGE_MAX_TOKENS);
    }
    VEC_PUSH(&p->temporary, &p->tokens, (Token){kind, at, text, node});
}

bool parser_sees(const Parser *p, const char *symbol) {
    const Token *token = p->token;
    return token->kind == TOKEN_SYMBOL && token->text.ptr[0] == symbol[0] &&
           str_is(token->text, symbol);
}

bool parser_accept(Parser *p, const char *symbol) {
    return parser_sees(p, symbol) && parser_accept_kind(p, TOKEN_SYMBOL);
}

bool parser_accept_kind(Parser *p, TokenKind kind) {
    if (p->token->kind != kind) {
        return false;
    }
    p->token++;
    return true;
}

void parser_expect(Parser *p, const char *symbol) {
    if (!parser_accept(p, symbol)) {
        parser_expected(p, str_format(&p->temporary, "'%s'", symbol));
    }
}

void parser_enter(Parser *p) {
    if (++p->nesting > LANGUAGE_MAX_NESTING) {
        parser_fail_nesting(p, p->token->at);
    }
}

void parser_leave(Parser *p) {
    p->nesting--;
}

Node *node_new(Parser *p, NodeKind kind, uint32_t at) {
    Node *node = ARENA_NEW(p->arena, Node);
    node->kind = kind;
    node->at = at;
    return node;
}

Node *node_constant(Parser *p, Value value, uint32_t at) {
    Node *node = node_new(p, NODE_CONSTANT, at);
    node->constant = value;
    return node;
}

Node *node_add(Parser *p, Node *parent, Node *finished_child) {
    if (finished_child->height >= LANGUAGE_MAX_CHAIN) {
        parser_fail(p, finished_child->at,
                    "the expression exceeds the chain limit of %d operations", LANGUAGE_MAX_CHAIN);
    }
    if (finished_child->height >= parent->height) {
        parent->height = finished_child->height + 1;
    }
    VEC_PUSH(p->arena, &parent->children, finished_child);
    return parent;
}

Node *node_wrap(Parser *p, NodeKind kind, uint32_t at, Node *first_child) {
    return node_add(p, node_new(p, kind, at), first_child);
}
