// Finding built-in functions and methods by name. With modules.c, these are all that a program can
// reach: none of them touches a file, the environment or another program.
#include "language/builtins.h"

enum { MAX_TABLES = 5 };

// Unused places are NULL.
static const Builtin *const functions[MAX_TABLES] = {
    builtin_conversions, builtin_numeric, builtin_iteration, builtin_type_tests, builtin_exceptions,
};

static const Builtin *const methods[VALUE_KIND_COUNT][MAX_TABLES] = {
    [VALUE_BOOL] = {builtin_int_methods},
    [VALUE_INT] = {builtin_int_methods},
    [VALUE_STRING] = {builtin_string_methods, builtin_string_part_methods},
    [VALUE_LIST] = {builtin_list_methods, builtin_sequence_methods},
    [VALUE_TUPLE] = {builtin_sequence_methods},
    [VALUE_DICT] = {builtin_mapping_methods, builtin_dict_methods},
    [VALUE_SET] = {builtin_set_methods},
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

static bool is_word_of(const char *words, Str name) {
    for (Str rest = str_from(words); rest.len > 0;) {
        size_t end = str_find(rest, STR(" "));
        if (str_equal(str_slice(rest, 0, end), name)) {
            return true;
        }
        rest = str_skip(rest, end + 1);
    }
    return false;
}

bool builtin_is_left_out(Str name) {
    return is_word_of("__import__ ascii bytearray bytes compile complex delattr dir eval exec exit "
                      "frozenset getattr hasattr hash id input issubclass memoryview object oct "
                      "open quit setattr slice super vars ",
                      name);
}

Value value_attribute(Machine *m, Value object, Str name) {
    machine_spend(m, 4);
    if (object.kind == VALUE_MODULE) {
        return module_member(m, object, name);
    }
    const char *own_name = str_is(name, "__name__") ? value_own_name(m, object) : NULL;
    if (own_name != NULL) {
        return value_string(str_from(own_name));
    }
    Suggestion similar = {.wanted = name};
    bool is_builtin = object.kind == VALUE_BUILTIN;
    if (is_builtin && object.builtin == builtin_itertools &&
        str_is(name, builtin_chain_from_iterable.name)) {
        return builtin_value(&builtin_chain_from_iterable);
    }
    bool is_str_type = is_builtin && str_is(STR("str"), object.builtin->name);
    const Builtin *const *tables = methods[is_str_type ? VALUE_STRING : object.kind];
    const Builtin *builtin = find(tables, name);
    if (builtin == NULL) {
        if (object.kind == VALUE_NONE) {
            machine_raise(m, ATTRIBUTE_ERROR, "None has no method '%.*s'", STR_ARG(name));
        }
        offer(tables, &similar);
        machine_fail_near(m, &similar, "%s has no method '%.*s' in spvgen's Python",
                          value_describe_typed(m, object), STR_ARG(name));
    }
    Method *method = machine_alloc(m, 1, sizeof *method);
    *method = (Method){builtin, is_str_type ? (Value){0} : object};
    return (Value){.kind = VALUE_METHOD, .method = method};
}
