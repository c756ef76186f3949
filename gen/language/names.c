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

bool is_word_of(const char *words, Str name) {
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
    return str_starts_with(name, "__") || str_ends_with(name, "Error") ||
           str_ends_with(name, "Warning") ||
           is_word_of(
               "BaseExceptionGroup Ellipsis ExceptionGroup GeneratorExit KeyboardInterrupt "
               "NotImplemented StopAsyncIteration SystemExit aiter anext ascii breakpoint "
               "bytearray bytes classmethod compile complex copyright credits delattr dir eval "
               "exec exit frozenset getattr hasattr hash help id input issubclass license "
               "memoryview object oct open property quit setattr slice staticmethod super vars ",
               name);
}

// Whether Python surely lacks this attribute too.
static bool python_lacks(Value object, Str name) {
    static const char *const left_out[VALUE_KIND_COUNT] = {
        [VALUE_NONE] = "",
        [VALUE_INT] =
            "as_integer_ratio bit_count conjugate denominator from_bytes imag numerator real "
            "to_bytes ",
        [VALUE_FLOAT] = "as_integer_ratio conjugate fromhex hex imag is_integer real ",
        [VALUE_STRING] =
            "casefold center encode expandtabs format_map isascii isdecimal isidentifier "
            "isnumeric isprintable isspace istitle maketrans rfind rindex swapcase translate ",
        [VALUE_LIST] = "clear ",
        [VALUE_TUPLE] = "",
        [VALUE_DICT] = "clear fromkeys popitem ",
        [VALUE_SET] =
            "clear difference difference_update intersection intersection_update isdisjoint "
            "issubset issuperset pop remove symmetric_difference symmetric_difference_update "
            "union update ",
        [VALUE_RANGE] = "count index start step stop ",
    };
    const char *known = left_out[object.kind == VALUE_BOOL ? VALUE_INT : object.kind];
    return known != NULL && !str_starts_with(name, "__") && !is_word_of(known, name);
}

Value value_attribute(Machine *m, Value object, Str name) {
    machine_spend(m, 4);
    if (object.kind == VALUE_MODULE) {
        return module_member(m, object, name, ATTRIBUTE_ERROR);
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
        offer(tables, &similar);
        bool is_lacking = python_lacks(object, name);
        machine_raise_near(m, is_lacking ? ATTRIBUTE_ERROR : NOT_SUPPORTED, &similar,
                           "%s has no method '%.*s'%s", value_describe_typed(m, object),
                           STR_ARG(name), is_lacking ? "" : " in spvgen's Python");
    }
    Method *method = machine_alloc(m, 1, sizeof *method);
    *method = (Method){builtin, is_str_type ? (Value){0} : object};
    return (Value){.kind = VALUE_METHOD, .method = method};
}
