// From tokens to the syntax tree: statements and functions, and then what each name means.
#include "language/builtins.h"
#include "language/parser.h"

// Statements, blocks and text lines.

static Node *parse_statement(Parser *p);

static Node *node_assignment(Parser *p, Node *target, Node *value) {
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

static Node *parse_def(Parser *p);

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

// def and lambda. Type annotations are checked as syntax, and never evaluated.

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
// From its first decorator or its 'def'.
static Node *parse_def(Parser *p) {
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

// Python's scope rules: every name becomes a slot of the globals or of an enclosing frame.

typedef struct Binding {
    bool is_used;
    bool is_local;
    bool is_declared_global;
    bool is_declared_nonlocal;
    uint32_t slot;
} Binding;

typedef struct Namespace {
    struct Namespace *outer;
    bool is_comprehension;
    Scope *scope; // NULL at the top level
    Map bindings;
} Namespace;

typedef struct Use {
    Node *node;
    const Namespace *names;
} Use;

// A later assignment can make a name local, so uses are collected first and resolved at the end.
typedef struct Resolver {
    Parser *parser;
    VEC(Use) uses;
} Resolver;

static void visit(Resolver *r, Namespace *names, Node *node);

static Binding *binding_of(Parser *p, Namespace *names, Str name) {
    Binding *binding = map_get(&names->bindings, name);
    if (binding == NULL) {
        binding = ARENA_NEW(&p->temporary, Binding);
        map_put(&p->temporary, &names->bindings, name, binding);
    }
    return binding;
}

static void bind(Parser *p, Namespace *names, Str name) {
    Binding *binding = binding_of(p, names, name);
    if (names->scope != NULL && !binding->is_local && !binding->is_declared_global &&
        !binding->is_declared_nonlocal) {
        binding->is_local = true;
        binding->slot = (uint32_t)names->scope->variables.count;
        VEC_PUSH(p->arena, &names->scope->variables, name);
    }
}

static Binding *declare(Parser *p, Namespace *names, const Node *node, const char *keyword) {
    Binding *binding = binding_of(p, names, node->name);
    if (binding->is_used || binding->is_local) {
        parser_fail(p, node->at, "'%.*s' is used before it is declared %s", STR_ARG(node->name),
                    keyword);
    }
    return binding;
}

static Namespace *outside_comprehensions(Namespace *names) {
    while (names->is_comprehension && names->outer != NULL) {
        names = names->outer;
    }
    return names;
}

static void bind_target(Parser *p, Namespace *names, const Node *target) {
    if (target->kind == NODE_NAME) {
        bind(p, names, target->name);
    } else if (target->kind != NODE_INDEX) {
        for (size_t i = 0; i < target->children.count; i++) {
            bind_target(p, names, child(target, i));
        }
    }
}

static void visit_children(Resolver *r, Namespace *names, const Node *node) {
    for (size_t i = 0; i < node->children.count; i++) {
        visit(r, names, child(node, i));
    }
}

static Namespace *open_namespace(Parser *p, Namespace *outer, Scope *scope) {
    Namespace *names = ARENA_NEW(&p->temporary, Namespace);
    names->outer = outer;
    names->scope = scope;
    return names;
}

static void visit_function(Resolver *r, Namespace *outer, const Node *node) {
    Namespace *names = open_namespace(r->parser, outer, node->scope);
    for (size_t i = 0; i + 1 < node->children.count; i++) {
        const Node *parameter = child(node, i);
        if (map_get(&names->bindings, parameter->name) != NULL) {
            parser_fail(r->parser, parameter->at, "the parameter '%.*s' is repeated",
                        STR_ARG(parameter->name));
        }
        bind(r->parser, names, parameter->name);
        visit_children(r, outer, parameter);
    }
    visit(r, names, last_child(node));
}

static void visit_comprehension(Resolver *r, Namespace *outer, const Node *node) {
    Namespace *names = open_namespace(r->parser, outer, node->scope);
    names->is_comprehension = true;
    for (size_t i = 1; i < node->children.count; i++) {
        const Node *clause = child(node, i);
        bind_target(r->parser, names, child(clause, 0));
        for (size_t j = 0; j < clause->children.count; j++) {
            bool is_first_iterable = i == 1 && j == 1;
            visit(r, is_first_iterable ? outer : names, child(clause, j));
        }
    }
    visit(r, names, child(node, 0));
}

static void visit(Resolver *r, Namespace *names, Node *node) {
    Parser *p = r->parser;
    switch (node->kind) {
    case NODE_NAME:
        binding_of(p, names, node->name)->is_used = true;
        VEC_PUSH(&p->temporary, &r->uses, (Use){node, names});
        return;
    case NODE_DECLARE_GLOBAL:
        declare(p, names, node, "global")->is_declared_global = true;
        return;
    case NODE_DECLARE_NONLOCAL:
        declare(p, names, node, "nonlocal")->is_declared_nonlocal = true;
        VEC_PUSH(&p->temporary, &r->uses, (Use){node, names});
        return;
    case NODE_NAMED:
        bind_target(p, outside_comprehensions(names), child(node, 1));
        break;
    case NODE_EXCEPT:
        if (node->children.count == 3) {
            bind_target(p, names, child(node, 1));
        }
        break;
    case NODE_FUNCTION:
        visit_function(r, names, node);
        return;
    case NODE_COMPREHENSION:
        visit_comprehension(r, names, node);
        return;
    case NODE_ASSIGN:
        for (size_t i = 1; i < node->children.count; i++) {
            bind_target(p, names, child(node, i));
        }
        break;
    case NODE_FOR:
    case NODE_DELETE:
    case NODE_ANNOTATED:
    case NODE_AUGMENTED_ASSIGN:
        bind_target(p, names, child(node, 0));
        break;
    default:
        break;
    }
    visit_children(r, names, node);
}

static uint32_t global_slot(Parser *p, Str name) {
    Program *result = p->result;
    Global *global = map_get(&result->globals_by_name, name);
    if (global == NULL) {
        global = ARENA_NEW(p->arena, Global);
        *global = (Global){name, (uint32_t)result->globals.count, builtin_named(name)};
        map_put(p->arena, &result->globals_by_name, name, global);
        VEC_PUSH(p->arena, &result->globals, global);
    }
    return global->slot;
}

static void resolve_use(Parser *p, const Use *use) {
    Node *node = use->node;
    uint32_t frames_up = 0;
    for (const Namespace *names = use->names; names != NULL; names = names->outer, frames_up++) {
        const Binding *binding = map_get(&names->bindings, node->name);
        if (binding != NULL && binding->is_declared_global) {
            break;
        }
        if (binding != NULL && binding->is_local && node->kind == NODE_DECLARE_NONLOCAL) {
            return;
        }
        if (binding != NULL && binding->is_local) {
            node->kind = NODE_LOCAL;
            node->variable.slot = binding->slot;
            node->variable.frames_up = frames_up;
            return;
        }
    }
    if (node->kind == NODE_DECLARE_NONLOCAL) {
        parser_fail(p, node->at, "no enclosing def has a variable '%.*s'", STR_ARG(node->name));
    }
    node->kind = NODE_GLOBAL;
    node->variable.slot = global_slot(p, node->name);
}

void resolve_names(Parser *p, Node *body) {
    Resolver resolver = {.parser = p};
    visit(&resolver, open_namespace(p, NULL, NULL), body);
    for (size_t i = 0; i < resolver.uses.count; i++) {
        resolve_use(p, &resolver.uses.items[i]);
    }
}
