// Python's scope rules: every name becomes a slot of the globals or of an enclosing frame.
#include "language/builtins.h"
#include "language/parser.h"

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
