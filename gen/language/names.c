// Finding built-in functions, methods and modules by name. These are all that a template can reach:
// none of them touches a file, the environment or another program.
#include "language/builtins.h"

enum { MAX_TABLES = 3 };

// Unused places are NULL.
static const Builtin *const functions[MAX_TABLES] = {
    builtin_conversions,
    builtin_numeric,
    builtin_iteration,
};

static const Builtin *const methods[VALUE_EXCEPTION + 1][MAX_TABLES] = {
    [VALUE_BOOL] = {builtin_int_methods},
    [VALUE_INT] = {builtin_int_methods},
    [VALUE_STRING] = {builtin_string_methods},
    [VALUE_LIST] = {builtin_list_methods, builtin_sequence_methods},
    [VALUE_TUPLE] = {builtin_sequence_methods},
    [VALUE_DICT] = {builtin_mapping_methods, builtin_dict_methods},
    [VALUE_VARIABLES] = {builtin_mapping_methods},
};

const Builtin *builtin_find(const Builtin *table, Str name) {
    for (; table->name != NULL; table++) {
        if (table->name[0] == char_at(name, 0) && str_is(name, table->name)) {
            return table;
        }
    }
    return NULL;
}

static const Builtin *find(const Builtin *const *tables, Str name) {
    const Builtin *found = NULL;
    for (size_t i = 0; i < MAX_TABLES && tables[i] != NULL && found == NULL; i++) {
        found = builtin_find(tables[i], name);
    }
    return found;
}

void builtin_offer(const Builtin *table, Suggestion *similar) {
    for (; table->name != NULL; table++) {
        suggest_offer(similar, str_from(table->name));
    }
}

static void offer(const Builtin *const *tables, Suggestion *similar) {
    for (size_t i = 0; i < MAX_TABLES && tables[i] != NULL; i++) {
        builtin_offer(tables[i], similar);
    }
}

const Builtin *builtin_named(Str name) {
    return find(functions, name);
}

void builtin_offer_names(Suggestion *similar) {
    offer(functions, similar);
}

Value module_import(Machine *m, Str name) {
    if (!str_is(name, "math") && !str_is(name, "itertools")) {
        machine_fail(m, "cannot import '%.*s': templates have only 'math' and 'itertools'",
                     STR_ARG(name));
    }
    return (Value){.kind = VALUE_MODULE, .string = name};
}

// For the few members that are in no table.
static bool is_wanted(Suggestion *similar, const char *member) {
    suggest_offer(similar, str_from(member));
    return str_is(similar->wanted, member);
}

static Value module_member(Machine *m, Value module, Str name) {
    Suggestion similar = {.wanted = name};
    if (str_is(module.string, "math")) {
        const Builtin *function = builtin_find(builtin_math, name);
        if (function != NULL) {
            return builtin_value(function);
        }
        if (is_wanted(&similar, "pi")) {
            return value_float(3.141592653589793);
        }
        builtin_offer(builtin_math, &similar);
    } else if (is_wanted(&similar, builtin_chain.name)) {
        return builtin_value(&builtin_chain);
    }
    machine_fail_near(m, &similar, "%s has no '%.*s' in templates", value_describe(m, module),
                      STR_ARG(name));
}

Value value_attribute(Machine *m, Value object, Str name) {
    machine_spend(m, 4);
    if (object.kind == VALUE_MODULE) {
        return module_member(m, object, name);
    }
    Suggestion similar = {.wanted = name};
    bool is_builtin = object.kind == VALUE_BUILTIN;
    if (is_builtin && object.builtin == &builtin_chain &&
        is_wanted(&similar, builtin_chain_from_iterable.name)) {
        return builtin_value(&builtin_chain_from_iterable);
    }
    bool is_str_type = is_builtin && str_is(STR("str"), object.builtin->name);
    const Builtin *const *tables = methods[is_str_type ? VALUE_STRING : object.kind];
    const Builtin *builtin = find(tables, name);
    if (builtin == NULL) {
        offer(tables, &similar);
        machine_fail_near(m, &similar, "%s has no method '%.*s' in templates",
                          value_describe_typed(m, object), STR_ARG(name));
    }
    Method *method = machine_alloc(m, 1, sizeof *method);
    *method = (Method){builtin, is_str_type ? (Value){0} : object};
    return (Value){.kind = VALUE_METHOD, .method = method};
}
