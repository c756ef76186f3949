// Statements, blocks and text lines.
#include "language/parser.h"

static Node *parse_statement(Parser *p);

Node *node_assignment(Parser *p, Node *target, Node *value) {
    return node_add(p, node_wrap(p, NODE_ASSIGN, target->at, value), target);
}

// Simple statements

// annotated: target ':' type ['=' expression_list]
static Node *parse_annotated(Parser *p, Node *target) {
    parse_expression(p);
    if (parser_accept(p, "=")) {
        return node_assignment(p, target, parse_expression_list(p));
    }
    return node_wrap(p, NODE_ANNOTATED, target->at, target);
}

// assignment: (targets '=')* expression_list | target operator'=' expression_list
static Node *parse_assignment(Parser *p) {
    Node *value = parse_expression_list(p);
    if ((value->kind == NODE_NAME || value->kind == NODE_INDEX) && parser_accept(p, ":")) {
        return parse_annotated(p, value);
    }
    const Token *token = p->token;
    if (token->kind == TOKEN_SYMBOL && token->text.len > 1 && str_ends_with(token->text, "=")) {
        Node *update = node_wrap(p, NODE_AUGMENTED_ASSIGN, token->at, value);
        update->operation = operator_from_symbol(str_slice(token->text, 0, token->text.len - 1));
        if (update->operation == OP_NONE) {
            parser_expected(p, "the end of the statement");
        }
        if (value->kind != NODE_NAME && value->kind != NODE_INDEX) {
            parser_fail(p, value->at, "'%.*s' needs a name or an item x[i] on its left",
                        STR_ARG(token->text));
        }
        p->token++;
        return node_add(p, update, parse_expression_list(p));
    }
    VEC(Node *) targets = {0};
    while (parser_accept(p, "=")) {
        parser_check_target(p, value);
        VEC_PUSH(&p->temporary, &targets, value);
        value = parse_expression_list(p);
    }
    if (targets.count == 0) {
        return value;
    }
    Node *assignment = node_wrap(p, NODE_ASSIGN, token->at, value);
    for (size_t i = 0; i < targets.count; i++) {
        node_add(p, assignment, targets.items[i]);
    }
    return assignment;
}

// Binds an imported value to its own name, or to the one after 'as'.
static Node *parse_alias(Parser *p, Node *value) {
    if (parser_accept(p, "as")) {
        return node_assignment(p, parse_name(p, NODE_NAME), value);
    }
    Node *target = node_new(p, NODE_NAME, value->at);
    target->name = value->name;
    return node_assignment(p, target, value);
}

static Node *parse_module_name(Parser *p) {
    Node *module = parse_name(p, NODE_MODULE);
    while (parser_accept(p, ".")) {
        Str part = parse_name(p, NODE_NAME)->name;
        module->name =
            str_from(str_format(p->arena, "%.*s.%.*s", STR_ARG(module->name), STR_ARG(part)));
    }
    return module;
}

// import: 'import' aliases | 'from' module 'import' ('*' | aliases | '(' aliases ')')
static Node *parse_import(Parser *p, bool is_from) {
    Node *block = node_new(p, NODE_BLOCK, p->token->at);
    Node *module = NULL;
    if (is_from) {
        module = parse_module_name(p);
        parser_expect(p, "import");
    }
    if (is_from && parser_sees(p, "*")) {
        Node *everything = node_wrap(p, NODE_ATTRIBUTE, p->token++->at, module);
        everything->name = STR("*");
        return everything;
    }
    bool in_parentheses = is_from && parser_accept(p, "(");
    do {
        Node *value =
            is_from ? node_add(p, parse_name(p, NODE_ATTRIBUTE), module) : parse_module_name(p);
        node_add(p, block, parse_alias(p, value));
    } while (parser_accept(p, ",") && !(in_parentheses && parser_sees(p, ")")));
    if (in_parentheses) {
        parser_expect(p, ")");
    }
    return block;
}

static Node *parse_declaration(Parser *p, NodeKind kind) {
    Node *block = node_new(p, NODE_BLOCK, p->token->at);
    do {
        node_add(p, block, parse_name(p, kind));
    } while (parser_accept(p, ","));
    return block;
}

static Node *parse_delete(Parser *p) {
    Node *block = node_new(p, NODE_BLOCK, p->token->at);
    do {
        Node *target = parse_primary(p);
        if (target->kind != NODE_NAME && target->kind != NODE_INDEX) {
            parser_fail(p, target->at, "only a name or an item x[i] can be deleted");
        }
        node_add(p, block, node_wrap(p, NODE_DELETE, target->at, target));
    } while (parser_accept(p, ","));
    return block;
}

// raise: 'raise' [expression ['from' expression]]
static Node *parse_raise(Parser *p, uint32_t at) {
    Node *node = node_new(p, NODE_RAISE, at);
    if (parser_sees_expression(p)) {
        node_add(p, node, parse_expression(p));
        if (parser_accept(p, "from")) {
            node_add(p, node, parse_expression(p));
        }
    }
    return node;
}

static Node *parse_assert(Parser *p) {
    uint32_t at = p->token->at;
    Node *node = node_wrap(p, NODE_ASSERT, at, parse_expression(p));
    Str condition = str_slice(p->result->text, position_offset(at), position_offset(p->token->at));
    str_next_line(&condition, &node->name);
    node->name = str_trim(node->name);
    return parser_accept(p, ",") ? node_add(p, node, parse_expression(p)) : node;
}

static Node *parse_return(Parser *p, uint32_t at) {
    if (!p->in_function) {
        parser_fail(p, at, "'return' is outside any def");
    }
    bool has_value = parser_sees_expression(p);
    return node_wrap(p, NODE_RETURN, at,
                     has_value ? parse_expression_list(p) : node_constant(p, value_none(), at));
}

static Node *parse_simple_statement(Parser *p) {
    const Token *token = p->token;
    if (parser_accept(p, "pass")) {
        return node_new(p, NODE_BLOCK, token->at);
    }
    if (parser_accept(p, "break") || parser_accept(p, "continue")) {
        if (!p->in_loop) {
            parser_fail(p, token->at, "'%.*s' is outside any loop", STR_ARG(token->text));
        }
        return node_new(p, str_is(token->text, "break") ? NODE_BREAK : NODE_CONTINUE, token->at);
    }
    if (parser_accept(p, "return")) {
        return parse_return(p, token->at);
    }
    if (parser_accept(p, "raise")) {
        return parse_raise(p, token->at);
    }
    if (parser_accept(p, "assert")) {
        return parse_assert(p);
    }
    if (parser_accept(p, "global")) {
        return parse_declaration(p, NODE_DECLARE_GLOBAL);
    }
    if (parser_accept(p, "nonlocal")) {
        return parse_declaration(p, NODE_DECLARE_NONLOCAL);
    }
    if (parser_accept(p, "del")) {
        return parse_delete(p);
    }
    if (parser_accept(p, "import") || parser_accept(p, "from")) {
        return parse_import(p, str_is(token->text, "from"));
    }
    return parse_assignment(p);
}

// simple_statements: simple_statement (';' simple_statement)* [';'] NEWLINE
static Node *parse_simple_statements(Parser *p) {
    Node *node = parse_simple_statement(p);
    if (parser_sees(p, ";")) {
        node = node_wrap(p, NODE_BLOCK, node->at, node);
        while (parser_accept(p, ";") && p->token->kind != TOKEN_NEWLINE) {
            node_add(p, node, parse_simple_statement(p));
        }
    }
    if (!parser_accept_kind(p, TOKEN_NEWLINE)) {
        parser_expected(p, "the end of the statement");
    }
    return node;
}

// Compound statements

static Node *parse_until(Parser *p, TokenKind end) {
    Node *block = node_new(p, NODE_BLOCK, p->token->at);
    while (!parser_accept_kind(p, end)) {
        node_add(p, block, parse_statement(p));
    }
    return block;
}

// body: ':' (simple_statements | NEWLINE INDENT statement+ DEDENT)
Node *parse_body(Parser *p) {
    uint32_t colon = p->token->at;
    parser_expect(p, ":");
    if (!parser_accept_kind(p, TOKEN_NEWLINE)) {
        return node_wrap(p, NODE_BLOCK, colon, parse_simple_statements(p));
    }
    if (!parser_accept_kind(p, TOKEN_INDENT)) {
        parser_fail(p, colon, "expected an indented block after this statement");
    }
    parser_enter(p);
    Node *block = parse_until(p, TOKEN_DEDENT);
    parser_leave(p);
    return block;
}

static Node *parse_else(Parser *p, Node *statement) {
    return parser_accept(p, "else") ? node_add(p, statement, parse_body(p)) : statement;
}

static Node *parse_if(Parser *p, uint32_t at) {
    Node *node = node_new(p, NODE_IF, at);
    do {
        node_add(p, node, parse_named_expression(p));
        node_add(p, node, parse_body(p));
    } while (parser_accept(p, "elif"));
    return parse_else(p, node);
}

static Node *finish_loop(Parser *p, Node *loop) {
    bool was_in_loop = p->in_loop;
    p->in_loop = true;
    node_add(p, loop, parse_body(p));
    p->in_loop = was_in_loop;
    return parse_else(p, loop);
}

static Node *parse_for(Parser *p, uint32_t at) {
    Node *loop = node_wrap(p, NODE_FOR, at, parse_targets(p));
    parser_expect(p, "in");
    return finish_loop(p, node_add(p, loop, parse_expression_list(p)));
}

// except: 'except' [expression ['as' name]] body
static Node *parse_except(Parser *p, uint32_t at) {
    Node *clause = node_new(p, NODE_EXCEPT, at);
    if (!parser_sees(p, ":")) {
        node_add(p, clause, parse_expression(p));
        if (parser_accept(p, "as")) {
            node_add(p, clause, parse_name(p, NODE_NAME));
        }
    }
    return node_add(p, clause, parse_body(p));
}

// try: 'try' body (except+ ['else' body] ['finally' body] | 'finally' body)
static Node *parse_try(Parser *p, uint32_t at) {
    Node *guarded = parse_body(p);
    if (parser_sees(p, "except")) {
        Node *node = node_wrap(p, NODE_TRY, at, guarded);
        while (parser_sees(p, "except")) {
            const Node *previous = last_child(node);
            if (previous->kind == NODE_EXCEPT && previous->children.count == 1) {
                parser_fail(p, previous->at, "a bare 'except' must be the last one");
            }
            node_add(p, node, parse_except(p, p->token++->at));
        }
        guarded = node_wrap(p, NODE_BLOCK, at, parse_else(p, node));
    } else if (!parser_sees(p, "finally")) {
        parser_fail(p, at, "'try' needs an 'except' or a 'finally' after its block");
    }
    if (!parser_accept(p, "finally")) {
        return guarded;
    }
    Node *node = node_wrap(p, NODE_FINALLY, at, guarded);
    return node_add(p, node, parse_body(p));
}

// Text

// ExecuTorch's generator passes a substitution to str(), so one trailing comma is harmless and a
// second value is an error when the line runs.
static Node *parse_substitution(Parser *p) {
    Node *value = parse_expression(p);
    uint32_t comma = p->token->at;
    if (parser_accept(p, ",") && parser_sees_expression(p)) {
        parse_expression_list(p);
        value = node_new(p, NODE_DEFERRED_ERROR, comma);
        value->name = STR("a substitution holds one value; put a tuple in parentheses");
    }
    if (!parser_accept_kind(p, TOKEN_SUBSTITUTION_END)) {
        parser_expected(p, "'}'");
    }
    return value;
}

static Node *parse_line(Parser *p, Node *line) {
    while (!parser_accept_kind(p, TOKEN_NEWLINE)) {
        if (!parser_accept_kind(p, TOKEN_SUBSTITUTION)) {
            node_add(p, line, p->token++->node);
        } else if (!parser_accept_kind(p, TOKEN_SUBSTITUTION_END)) {
            node_add(p, line, parse_substitution(p));
        }
    }
    return line;
}

static Node *parse_statement(Parser *p) {
    const Token *token = p->token;
    if (parser_accept_kind(p, TOKEN_TEXT)) {
        return token->node;
    }
    if (parser_accept_kind(p, TOKEN_LINE)) {
        return parse_line(p, token->node);
    }
    if (parser_accept(p, "if")) {
        return parse_if(p, token->at);
    }
    if (parser_accept(p, "for")) {
        return parse_for(p, token->at);
    }
    if (parser_accept(p, "while")) {
        return finish_loop(p, node_wrap(p, NODE_WHILE, token->at, parse_named_expression(p)));
    }
    if (parser_sees(p, "def") || parser_sees(p, "@")) {
        return parse_def(p);
    }
    if (parser_accept(p, "try")) {
        return parse_try(p, token->at);
    }
    if (parser_sees(p, "except") || parser_sees(p, "finally")) {
        parser_fail(p, token->at, "'%.*s' follows no 'try' block at its level",
                    STR_ARG(token->text));
    }
    if (parser_sees(p, "elif") || parser_sees(p, "else")) {
        parser_fail(p, token->at, "'%.*s' follows no 'if' block at its level",
                    STR_ARG(token->text));
    }
    if (token->kind == TOKEN_INDENT) {
        parser_fail(p, token->at, "unexpected indent: the statement before opens no block");
    }
    return parse_simple_statements(p);
}

Node *parse_file(Parser *p) {
    p->token = p->tokens.items;
    return parse_until(p, TOKEN_END);
}
