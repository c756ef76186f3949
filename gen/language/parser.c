// From tokens to the syntax tree: what all of the parser shares, and expressions.
#include "language/parser.h"
#include "source/source.h"

// Errors, the token stream and tree building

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

// Operators, from the loosest to the tightest, with Python's precedence.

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

static Node *parse_disjunction(Parser *p) {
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

// At a '*' or '**'.
static Node *parse_spread(Parser *p) {
    uint32_t at = p->token++->at;
    return node_wrap(p, NODE_STAR, at, parse_nested(p, parse_operand));
}

// An expression or *iterable.
static Node *parse_item(Parser *p) {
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

// Literals, brackets, comprehensions, calls, subscripts and attributes.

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
