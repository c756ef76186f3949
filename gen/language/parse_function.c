// def and lambda. Type annotations are checked as syntax, and never evaluated.
#include "language/parser.h"

typedef struct ParameterList {
    Node *function;
    bool takes_annotations;
    bool has_star;
    bool needs_default;
    Node *rest;
    Node *keywords;
} ParameterList;

static Node *parse_parameter_name(Parser *p, const ParameterList *list) {
    Node *parameter = parse_name(p, NODE_PARAMETER);
    if (list->takes_annotations && parser_accept(p, ":")) {
        parse_expression(p);
    }
    return parameter;
}

static void parse_named_parameter(Parser *p, ParameterList *list) {
    Node *parameter = parse_parameter_name(p, list);
    if (parser_accept(p, "=")) {
        node_add(p, parameter, parse_expression(p));
        list->needs_default = true;
    } else if (list->needs_default && !list->has_star) {
        parser_fail(p, parameter->at, "'%.*s' needs a default, as the parameter before has one",
                    STR_ARG(parameter->name));
    }
    node_add(p, list->function, parameter);
    list->function->scope->positional_count += !list->has_star;
}

// parameter: name [':' type] ['=' expression] | '/' | '*' [name [':' type]] | '**' name [':' type]
static void parse_parameter(Parser *p, ParameterList *list) {
    Scope *scope = list->function->scope;
    bool may_end_positional_only =
        !list->has_star && scope->positional_count > 0 && scope->positional_only_count == 0;
    if (may_end_positional_only && parser_accept(p, "/")) {
        scope->positional_only_count = scope->positional_count;
    } else if (parser_accept(p, "**")) {
        list->keywords = parse_parameter_name(p, list);
    } else if (!list->has_star && parser_accept(p, "*")) {
        list->has_star = true;
        bool is_bare = parser_sees(p, ",") && p->token[1].kind == TOKEN_NAME;
        list->rest = is_bare ? NULL : parse_parameter_name(p, list);
    } else {
        parse_named_parameter(p, list);
    }
}

static Node *parse_parameters(Parser *p, Str name, uint32_t at, bool is_def) {
    const char *closer = is_def ? ")" : ":";
    Node *function = node_new(p, NODE_FUNCTION, at);
    function->scope = ARENA_NEW(p->arena, Scope);
    function->scope->name = name;
    ParameterList list = {.function = function, .takes_annotations = is_def};
    while (!parser_sees(p, closer) && list.keywords == NULL) {
        parse_parameter(p, &list);
        if (!parser_accept(p, ",")) {
            break;
        }
    }
    parser_expect(p, closer);
    if (list.rest != NULL) {
        function->scope->gathers_rest = true;
        node_add(p, function, list.rest);
    }
    if (list.keywords != NULL) {
        function->scope->gathers_keywords = true;
        node_add(p, function, list.keywords);
    }
    return function;
}

Node *parse_lambda(Parser *p, uint32_t at) {
    Node *function = parse_parameters(p, STR("lambda"), at, false);
    return node_add(p, function, parse_expression(p));
}

// def: ('@' expression NEWLINE)* 'def' name '(' parameters ')' ['->' type] body
Node *parse_def(Parser *p) {
    VEC(Node *) decorators = {0};
    while (parser_accept(p, "@")) {
        Node *decorator = parse_expression(p);
        VEC_PUSH(&p->temporary, &decorators, decorator);
        if (!parser_accept_kind(p, TOKEN_NEWLINE)) {
            parser_expected(p, "the end of the decorator's line");
        }
    }
    parser_expect(p, "def");
    Node *name = parse_name(p, NODE_NAME);
    parser_expect(p, "(");
    Node *function = parse_parameters(p, name->name, name->at, true);
    if (parser_accept(p, "->")) {
        parse_expression(p);
    }
    bool was_in_loop = p->in_loop;
    bool was_in_function = p->in_function;
    function->scope->is_top_level_def = !was_in_function;
    p->in_loop = false;
    p->in_function = true;
    node_add(p, function, parse_body(p));
    p->in_loop = was_in_loop;
    p->in_function = was_in_function;
    for (size_t i = decorators.count; i-- > 0;) {
        Node *decorator = decorators.items[i];
        function = node_add(p, node_wrap(p, NODE_CALL, decorator->at, decorator), function);
    }
    return node_assignment(p, name, function);
}
