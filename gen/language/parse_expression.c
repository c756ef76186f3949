// Operators, from the loosest to the tightest, with Python's precedence.
#include "language/parser.h"

static unsigned precedence(Operator operation) {
    static const unsigned char levels[OPERATOR_COUNT] = {
        [OP_BIT_OR] = 1,      [OP_BIT_XOR] = 2,      [OP_BIT_AND] = 3,  [OP_SHIFT_LEFT] = 4,
        [OP_SHIFT_RIGHT] = 4, [OP_ADD] = 5,          [OP_SUBTRACT] = 5, [OP_MULTIPLY] = 6,
        [OP_DIVIDE] = 6,      [OP_FLOOR_DIVIDE] = 6, [OP_MODULO] = 6,
    };
    return levels[operation];
}

static Operator next_operator(const Parser *p) {
    return p->token->kind == TOKEN_SYMBOL ? operator_from_symbol(p->token->text) : OP_NONE;
}

static Node *new_operation(Parser *p, NodeKind kind, Operator operation) {
    Node *node = node_new(p, kind, p->token++->at);
    node->operation = operation;
    return node;
}

static Node *parse_nested(Parser *p, Node *(*parse)(Parser *)) {
    parser_enter(p);
    Node *node = parse(p);
    parser_leave(p);
    return node;
}

// factor: ('+' | '-' | '~') factor | primary ['**' factor]
static Node *parse_factor(Parser *p) {
    Operator prefix = next_operator(p);
    if (prefix == OP_ADD || prefix == OP_SUBTRACT || prefix == OP_INVERT) {
        Node *node = new_operation(p, NODE_UNARY, prefix);
        return node_add(p, node, parse_nested(p, parse_factor));
    }
    Node *base = parse_primary(p);
    if (!parser_sees(p, "**")) {
        return base;
    }
    Node *node = node_add(p, new_operation(p, NODE_BINARY, OP_POWER), base);
    return node_add(p, node, parse_nested(p, parse_factor));
}

// Operators that bind more tightly than `loosest`.
static Node *parse_arithmetic(Parser *p, unsigned loosest) {
    Node *left = parse_factor(p);
    for (Operator next = next_operator(p); precedence(next) > loosest; next = next_operator(p)) {
        left = node_add(p, new_operation(p, NODE_BINARY, next), left);
        node_add(p, left, parse_arithmetic(p, precedence(next)));
    }
    return left;
}

static Node *parse_comparison_step(Parser *p) {
    Operator operation = parser_sees(p, "not") ? OP_NOT_IN : next_operator(p);
    if (operation < OP_EQUAL) {
        return NULL;
    }
    Node *link = new_operation(p, NODE_COMPARISON_STEP, operation);
    if (operation == OP_NOT_IN) {
        parser_expect(p, "in");
    } else if (operation == OP_IS && parser_accept(p, "not")) {
        link->operation = OP_IS_NOT;
    }
    return node_add(p, link, parse_arithmetic(p, 0));
}

// inversion: 'not' inversion | arithmetic (comparison arithmetic)*
static Node *parse_inversion(Parser *p) {
    uint32_t at = p->token->at;
    if (parser_accept(p, "not")) {
        return node_wrap(p, NODE_NOT, at, parse_nested(p, parse_inversion));
    }
    Node *first = parse_arithmetic(p, 0);
    Node *link = parse_comparison_step(p);
    if (link == NULL) {
        return first;
    }
    Node *node = node_wrap(p, NODE_COMPARISON, at, first);
    for (; link != NULL; link = parse_comparison_step(p)) {
        node_add(p, node, link);
    }
    return node;
}

static Node *parse_joined(Parser *p, NodeKind kind, const char *word, Node *(*operand)(Parser *)) {
    Node *first = operand(p);
    if (!parser_sees(p, word)) {
        return first;
    }
    Node *node = node_wrap(p, kind, first->at, first);
    while (parser_accept(p, word)) {
        node_add(p, node, operand(p));
    }
    return node;
}

static Node *parse_conjunction(Parser *p) {
    return parse_joined(p, NODE_AND, "and", parse_inversion);
}

Node *parse_disjunction(Parser *p) {
    return parse_joined(p, NODE_OR, "or", parse_conjunction);
}

// expression: 'lambda' parameters ':' expression | disjunction ['if' disjunction 'else' expression]
static Node *parse_conditional(Parser *p) {
    uint32_t at = p->token->at;
    if (parser_accept(p, "lambda")) {
        return parse_lambda(p, at);
    }
    Node *if_true = parse_disjunction(p);
    if (!parser_accept(p, "if")) {
        return if_true;
    }
    Node *node = node_add(p, node_wrap(p, NODE_CONDITIONAL, at, parse_disjunction(p)), if_true);
    parser_expect(p, "else");
    return node_add(p, node, parse_expression(p));
}

Node *parse_expression(Parser *p) {
    return parse_nested(p, parse_conditional);
}

Node *parse_named_expression(Parser *p) {
    const Token *name = p->token;
    if (name->kind != TOKEN_NAME || name[1].kind != TOKEN_SYMBOL || !str_is(name[1].text, ":=")) {
        return parse_expression(p);
    }
    Node *target = parse_name(p, NODE_NAME);
    p->token++;
    return node_add(p, node_wrap(p, NODE_NAMED, name->at, parse_expression(p)), target);
}

bool parser_sees_expression(const Parser *p) {
    static const char *const openers[] = {"(",   "[",    "{",    "-",     "+",      "~",  "*",
                                          "not", "None", "True", "False", "lambda", "..."};
    for (size_t i = 0; i < COUNT_OF(openers); i++) {
        if (parser_sees(p, openers[i])) {
            return true;
        }
    }
    TokenKind kind = p->token->kind;
    return kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_STRING;
}

static Node *parse_operand(Parser *p) {
    return parse_arithmetic(p, 0);
}

Node *parse_spread(Parser *p) {
    uint32_t at = p->token++->at;
    return node_wrap(p, NODE_STAR, at, parse_nested(p, parse_operand));
}

Node *parse_item(Parser *p) {
    return parser_sees(p, "*") ? parse_spread(p) : parse_expression(p);
}

static Node *parse_bare_tuple(Parser *p, Node *(*item)(Parser *)) {
    Node *first = item(p);
    if (!parser_sees(p, ",")) {
        if (first->kind == NODE_STAR) {
            parser_fail(p, first->at, "'*' can spread only into a call, list, tuple or set");
        }
        return first;
    }
    Node *tuple = node_wrap(p, NODE_TUPLE, first->at, first);
    while (parser_accept(p, ",") && parser_sees_expression(p)) {
        node_add(p, tuple, item(p));
    }
    return tuple;
}

Node *parse_expression_list(Parser *p) {
    return parse_bare_tuple(p, parse_item);
}

void parser_check_target(Parser *p, const Node *target) {
    if (target->kind == NODE_TUPLE || target->kind == NODE_LIST) {
        bool has_star = false;
        for (size_t i = 0; i < target->children.count; i++) {
            const Node *item = child(target, i);
            bool is_first_star = item->kind == NODE_STAR && !has_star;
            has_star |= is_first_star;
            parser_check_target(p, is_first_star ? child(item, 0) : item);
        }
    } else if (target->kind != NODE_NAME && target->kind != NODE_INDEX) {
        parser_fail(p, target->at, "only a name, an item x[i] or a tuple of those can be assigned");
    }
}

static Node *parse_target(Parser *p) {
    uint32_t at = p->token->at;
    return parser_accept(p, "*") ? node_wrap(p, NODE_STAR, at, parse_primary(p)) : parse_primary(p);
}

Node *parse_targets(Parser *p) {
    parser_enter(p);
    Node *targets = parse_bare_tuple(p, parse_target);
    parser_leave(p);
    parser_check_target(p, targets);
    return targets;
}
