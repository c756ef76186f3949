// Finding built-in functions, methods and modules by name. These are all that a template can reach:
// none of them touches a file, the environment or another program.
#include "template/builtins.h"
#include "template/shader.h"

// Each list of tables ends in NULL.
static const Builtin *const functions[] = {
    shader_type_functions, shader_layout_functions, builtin_conversions,
    builtin_numeric,       builtin_iteration,       NULL,
};

static const Builtin *const methods[VALUE_EXCEPTION + 1][3] = {
    [VALUE_BOOL] = {builtin_int_methods},
    [VALUE_INT] = {builtin_int_methods},
    [VALUE_STRING] = {builtin_string_methods},
    [VALUE_LIST] = {builtin_list_methods, builtin_sequence_methods},
    [VALUE_TUPLE] = {builtin_sequence_methods},
    [VALUE_DICT] = {builtin_mapping_methods, builtin_dict_methods},
    [VALUE_VARIABLES] = {builtin_mapping_methods},
};

static const Builtin *find(const Builtin *const *tables, Str name) {
    for (; *tables != NULL; tables++) {
        for (const Builtin *builtin = *tables; builtin->name != NULL; builtin++) {
            if (builtin->name[0] == char_at(name, 0) && str_is(name, builtin->name)) {
                return builtin;
            }
        }
    }
    return NULL;
}

static void offer(const Builtin *const *tables, Suggestion *near) {
    for (; *tables != NULL; tables++) {
        for (const Builtin *builtin = *tables; builtin->name != NULL; builtin++) {
            suggest_offer(near, str_from(builtin->name));
        }
    }
}

const Builtin *builtin_named(Str name) {
    return find(functions, name);
}

bool builtin_is_global(const Builtin *builtin) {
    static const Builtin *const globals[] = {shader_type_functions, shader_layout_functions, NULL};
    return find(globals, str_from(builtin->name)) == builtin;
}

void builtin_offer_names(Suggestion *near) {
    offer(functions, near);
}

Value module_import(Machine *m, Str name) {
    if (!str_is(name, "math") && !str_is(name, "itertools")) {
        machine_fail(m, "cannot import '%.*s': templates have only 'math' and 'itertools'",
                     STR_ARG(name));
    }
    return (Value){.kind = VALUE_MODULE, .string = name};
}

// For the few members that are in no table.
static bool is_wanted(Suggestion *near, const char *member) {
    suggest_offer(near, str_from(member));
    return str_is(near->wanted, member);
}

static Value module_member(Machine *m, Value module, Str name) {
    static const Builtin *const math[] = {builtin_math, NULL};
    Suggestion near = {.wanted = name};
    if (str_is(module.string, "math")) {
        const Builtin *function = find(math, name);
        if (function != NULL) {
            return builtin_value(function);
        }
        if (is_wanted(&near, "pi")) {
            return value_float(3.141592653589793);
        }
        offer(math, &near);
    } else if (is_wanted(&near, builtin_chain.name)) {
        return builtin_value(&builtin_chain);
    }
    machine_fail_near(m, &near, "%s has no '%.*s' in templates", value_describe(m, module),
                      STR_ARG(name));
}

Value value_attribute(Machine *m, Value object, Str name) {
    machine_spend(m, 4);
    if (object.kind == VALUE_MODULE) {
        return module_member(m, object, name);
    }
    Suggestion near = {.wanted = name};
    bool is_builtin = object.kind == VALUE_BUILTIN;
    if (is_builtin && object.builtin == &builtin_chain &&
        is_wanted(&near, builtin_chain_from_iterable.name)) {
        return builtin_value(&builtin_chain_from_iterable);
    }
    bool is_str_type = is_builtin && str_is(STR("str"), object.builtin->name);
    const Builtin *const *tables = methods[is_str_type ? VALUE_STRING : object.kind];
    const Builtin *builtin = find(tables, name);
    if (builtin == NULL) {
        offer(tables, &near);
        machine_fail_near(m, &near, "%s has no method '%.*s' in templates",
                          value_describe_typed(m, object), STR_ARG(name));
    }
    Method *method = machine_alloc(m, 1, sizeof *method);
    *method = (Method){builtin, is_str_type ? (Value){0} : object};
    return (Value){.kind = VALUE_METHOD, .method = method};
}
