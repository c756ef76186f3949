// Literals, brackets, comprehensions, calls, subscripts and attributes.
#include "language/parser.h"

Node *parse_name(Parser *p, NodeKind kind) {
    const Token *token = p->token;
    if (!parser_accept_kind(p, TOKEN_NAME)) {
        parser_expected(p, "a name");
    }
    Node *node = node_new(p, kind, token->at);
    node->name = (Str){str_copy(p->arena, token->text), token->text.len};
    return node;
}

// strings: (STRING | FIELD expression_list FIELD_SPEC strings FIELD_END)*
static Node *parse_strings(Parser *p) {
    const Token *first = p->token;
    if (first->kind == TOKEN_STRING && first[1].kind != TOKEN_STRING &&
        first[1].kind != TOKEN_FIELD) {
        return p->token++->node;
    }
    Node *node = node_new(p, NODE_CONCATENATION, first->at);
    for (;;) {
        Node *piece = p->token->node;
        if (parser_accept_kind(p, TOKEN_FIELD)) {
            node_add(p, piece, parse_expression_list(p));
            if (!parser_accept_kind(p, TOKEN_FIELD_SPEC)) {
                parser_expected(p, "the end of the f-string field");
            }
            node_add(p, piece, parse_strings(p));
            parser_accept_kind(p, TOKEN_FIELD_END);
        } else if (!parser_accept_kind(p, TOKEN_STRING)) {
            return node;
        }
        node_add(p, node, piece);
    }
}

// clauses: ('for' targets 'in' disjunction ('if' disjunction)*)+
static Node *parse_comprehension(Parser *p, ValueKind result, uint32_t at, Node *element) {
    if (element->kind == NODE_STAR) {
        parser_fail(p, element->at, "'*' cannot spread into a comprehension");
    }
    Node *node = node_wrap(p, NODE_COMPREHENSION, at, element);
    node->result = result;
    node->scope = ARENA_NEW(p->arena, Scope);
    parser_enter(p);
    while (parser_sees(p, "for")) {
        Node *clause = node_new(p, NODE_CLAUSE, p->token++->at);
        node_add(p, clause, parse_targets(p));
        parser_expect(p, "in");
        do {
            node_add(p, clause, parse_disjunction(p));
        } while (parser_accept(p, "if"));
        node_add(p, node, clause);
    }
    parser_leave(p);
    return node;
}

static Node *finish_pair(Parser *p, Node *key) {
    parser_expect(p, ":");
    Node *pair = node_wrap(p, NODE_TUPLE, key->at, key);
    return node_add(p, pair, parse_expression(p));
}

// entry: expression ':' expression | '**' operand
static Node *parse_entry(Parser *p) {
    return parser_sees(p, "**") ? parse_spread(p) : finish_pair(p, parse_expression(p));
}

// The rest of a display or comprehension, after its first item.
static Node *finish_display(Parser *p, Node *display, ValueKind result, const char *closer) {
    if (parser_sees(p, "for")) {
        display = parse_comprehension(p, result, display->at, child(display, 0));
    } else {
        while (parser_accept(p, ",") && !parser_sees(p, closer)) {
            bool is_dict = result == VALUE_DICT;
            node_add(p, display, is_dict ? parse_entry(p) : parse_item(p));
        }
    }
    parser_expect(p, closer);
    return display;
}

static Node *parse_parentheses(Parser *p, uint32_t at) {
    if (parser_accept(p, ")")) {
        return node_new(p, NODE_TUPLE, at);
    }
    Node *first = parser_sees(p, "*") ? parse_item(p) : parse_named_expression(p);
    if (first->kind != NODE_STAR && parser_accept(p, ")")) {
        return first;
    }
    if (parser_sees(p, ")")) {
        parser_expected(p, "','");
    }
    return finish_display(p, node_wrap(p, NODE_TUPLE, at, first), VALUE_ITERATOR, ")");
}

static Node *parse_brackets(Parser *p, uint32_t at) {
    if (parser_accept(p, "]")) {
        return node_new(p, NODE_LIST, at);
    }
    return finish_display(p, node_wrap(p, NODE_LIST, at, parse_item(p)), VALUE_LIST, "]");
}

static Node *parse_braces(Parser *p, uint32_t at) {
    if (parser_accept(p, "}")) {
        return node_new(p, NODE_DICT, at);
    }
    if (parser_sees(p, "**")) {
        return finish_display(p, node_wrap(p, NODE_DICT, at, parse_entry(p)), VALUE_DICT, "}");
    }
    Node *first = parse_item(p);
    if (first->kind != NODE_STAR && parser_sees(p, ":")) {
        return finish_display(p, node_wrap(p, NODE_DICT, at, finish_pair(p, first)), VALUE_DICT,
                              "}");
    }
    return finish_display(p, node_wrap(p, NODE_SET, at, first), VALUE_SET, "}");
}

static Node *parse_atom(Parser *p) {
    const Token *token = p->token;
    if (token->kind == TOKEN_NAME) {
        return parse_name(p, NODE_NAME);
    }
    if (token->kind == TOKEN_STRING) {
        return parse_strings(p);
    }
    if (parser_accept_kind(p, TOKEN_NUMBER)) {
        return token->node;
    }
    if (parser_accept(p, "None")) {
        return node_constant(p, value_none(), token->at);
    }
    if (parser_accept(p, "...")) {
        return node_constant(p, (Value){.kind = VALUE_ANNOTATION}, token->at);
    }
    if (parser_accept(p, "True") || parser_accept(p, "False")) {
        return node_constant(p, value_bool(str_is(token->text, "True")), token->at);
    }
    if (parser_accept(p, "(")) {
        return parse_parentheses(p, token->at);
    }
    if (parser_accept(p, "[")) {
        return parse_brackets(p, token->at);
    }
    if (parser_accept(p, "{")) {
        return parse_braces(p, token->at);
    }
    parser_expected(p, "an expression");
}

// argument: ['*' | '**' | name '='] expression
static Node *parse_argument(Parser *p, bool is_first) {
    const Token *token = p->token;
    Node *node = NULL;
    if (parser_accept(p, "*")) {
        node = node_new(p, NODE_STAR, token->at);
    } else if (parser_accept(p, "**")) {
        node = node_new(p, NODE_KEYWORD, token->at);
    } else if (token->kind == TOKEN_NAME && token[1].kind == TOKEN_SYMBOL &&
               str_is(token[1].text, "=")) {
        node = parse_name(p, NODE_KEYWORD);
        p->token++;
    }
    Node *value = node != NULL ? parse_expression(p) : parse_named_expression(p);
    if (node != NULL) {
        return node_add(p, node, value);
    }
    if (parser_sees(p, "for")) {
        value = parse_comprehension(p, VALUE_ITERATOR, token->at, value);
        if (!is_first || !parser_sees(p, ")")) {
            parser_fail(p, token->at,
                        "a generator among other arguments needs its own parentheses");
        }
    }
    return value;
}

static Node *parse_call(Parser *p, Node *function) {
    Node *call = node_wrap(p, NODE_CALL, function->at, function);
    // Python evaluates keyword arguments last, even those written before a *spread.
    VEC(Node *) keywords = {0};
    Map names = {0};
    bool spreads_dict = false;
    for (bool is_first = true; !parser_sees(p, ")"); is_first = false) {
        Node *argument = parse_argument(p, is_first);
        if (argument->kind != NODE_KEYWORD) {
            if (spreads_dict || (keywords.count > 0 && argument->kind != NODE_STAR)) {
                parser_fail(p, argument->at, "a positional argument follows a keyword argument");
            }
            node_add(p, call, argument);
        } else {
            if (argument->name.len == 0) {
                spreads_dict = true;
            } else if (map_get(&names, argument->name) != NULL) {
                parser_fail(p, argument->at, "the keyword argument '%.*s' is repeated",
                            STR_ARG(argument->name));
            } else {
                map_put(&p->temporary, &names, argument->name, argument);
            }
            VEC_PUSH(&p->temporary, &keywords, argument);
        }
        if (!parser_accept(p, ",")) {
            break;
        }
    }
    parser_expect(p, ")");
    for (size_t i = 0; i < keywords.count; i++) {
        node_add(p, call, keywords.items[i]);
    }
    return call;
}

static Node *parse_slice_bound(Parser *p) {
    if (parser_sees(p, ":") || parser_sees(p, "]")) {
        return node_constant(p, value_none(), p->token->at);
    }
    return parse_expression(p);
}

// subscript: expression_list | [expression] ':' [expression] [':' [expression]]
static Node *parse_subscript(Parser *p, Node *container) {
    Node *node = node_wrap(p, NODE_INDEX, p->token->at, container);
    node_add(p, node, parser_sees(p, ":") ? parse_slice_bound(p) : parse_expression_list(p));
    if (parser_accept(p, ":")) {
        node->kind = NODE_SLICE;
        node_add(p, node, parse_slice_bound(p));
        if (parser_accept(p, ":")) {
            node_add(p, node, parse_slice_bound(p));
        }
    }
    parser_expect(p, "]");
    return node;
}

// primary: atom ('(' arguments ')' | '[' subscript ']' | '.' name)*
Node *parse_primary(Parser *p) {
    Node *node = parse_atom(p);
    for (;;) {
        if (parser_accept(p, "(")) {
            node = parse_call(p, node);
        } else if (parser_accept(p, "[")) {
            node = parse_subscript(p, node);
        } else if (parser_accept(p, ".")) {
            node = node_add(p, parse_name(p, NODE_ATTRIBUTE), node);
        } else {
            return node;
        }
    }
}
