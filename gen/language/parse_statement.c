// Statements, blocks and text lines.
#include "language/parser.h"

static Node *parse_statement(Parser *p);

static Node *new_assignment(Parser *p, Node *target, Node *value) {
    return node_add(p, node_wrap(p, NODE_ASSIGN, target->at, value), target);
}

// Simple statements

// assignment: (targets '=')* expression_list | target operator'=' expression_list
static Node *parse_assignment(Parser *p) {
    Node *value = parse_expression_list(p);
    const Token *token = p->token;
    if (token->kind == TOKEN_SYMBOL && token->text.len > 1 && str_ends_with(token->text, "=")) {
        Node *update = node_wrap(p, NODE_UPDATE, token->at, value);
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
        return new_assignment(p, parse_name(p, NODE_NAME), value);
    }
    Node *target = node_new(p, NODE_NAME, value->at);
    target->name = value->name;
    return new_assignment(p, target, value);
}

// import: 'import' aliases | 'from' name 'import' (aliases | '(' aliases ')')
static Node *parse_import(Parser *p, bool is_from) {
    Node *block = node_new(p, NODE_BLOCK, p->token->at);
    Node *module = NULL;
    if (is_from) {
        module = parse_name(p, NODE_MODULE);
        parser_expect(p, "import");
    }
    bool in_parentheses = is_from && parser_accept(p, "(");
    do {
        Node *value = parse_name(p, is_from ? NODE_ATTRIBUTE : NODE_MODULE);
        node_add(p, block, parse_alias(p, is_from ? node_add(p, value, module) : value));
    } while (parser_accept(p, ",") && !(in_parentheses && parser_sees(p, ")")));
    if (in_parentheses) {
        parser_expect(p, ")");
    }
    return block;
}

static Node *parse_global(Parser *p) {
    Node *block = node_new(p, NODE_BLOCK, p->token->at);
    do {
        node_add(p, block, parse_name(p, NODE_DECLARE));
    } while (parser_accept(p, ","));
    return block;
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
        return node_wrap(p, NODE_RAISE, token->at, parse_expression(p));
    }
    if (parser_accept(p, "assert")) {
        return parse_assert(p);
    }
    if (parser_accept(p, "global")) {
        return parse_global(p);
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
static Node *parse_body(Parser *p) {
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
        node_add(p, node, parse_expression(p));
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

static Node *parse_def(Parser *p) {
    Node *name = parse_name(p, NODE_NAME);
    parser_expect(p, "(");
    Node *function = parse_parameters(p, name->name, name->at, ")");
    bool was_in_loop = p->in_loop;
    bool was_in_function = p->in_function;
    function->scope->is_top_level_def = !was_in_function;
    p->in_loop = false;
    p->in_function = true;
    node_add(p, function, parse_body(p));
    p->in_loop = was_in_loop;
    p->in_function = was_in_function;
    return new_assignment(p, name, function);
}

// Text

// The format passes a substitution to str(), so one trailing comma is harmless and a second value
// is an error when the line runs.
static Node *parse_substitution(Parser *p) {
    Node *value = parse_expression(p);
    uint32_t comma = p->token->at;
    if (parser_accept(p, ",") && parser_sees_expression(p)) {
        parse_expression_list(p);
        value = node_new(p, NODE_FAULT, comma);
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
        return finish_loop(p, node_wrap(p, NODE_WHILE, token->at, parse_expression(p)));
    }
    if (parser_accept(p, "def")) {
        return parse_def(p);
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
