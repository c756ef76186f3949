// Types as values: isinstance(), type(), and what annotations are made of.
#include "language/builtins.h"

enum {
    SEQUENCES = KIND_BIT(VALUE_STRING) | KIND_BIT(VALUE_LIST) | KIND_BIT(VALUE_TUPLE) |
                KIND_BIT(VALUE_RANGE),
    MAPPINGS = KIND_BIT(VALUE_DICT) | KIND_BIT(VALUE_VARIABLES),
    VIEWS = KIND_BIT(VALUE_KEYS) | KIND_BIT(VALUE_VALUES) | KIND_BIT(VALUE_ITEMS),
};

typedef struct NamedType {
    const char *name;
    uint32_t kinds;
} NamedType;

static const NamedType built_in_types[] = {
    {"bool", KIND_BIT(VALUE_BOOL)},
    {"int", KIND_BIT(VALUE_INT) | KIND_BIT(VALUE_BOOL)},
    {"float", KIND_BIT(VALUE_FLOAT)},
    {"str", KIND_BIT(VALUE_STRING)},
    {"list", KIND_BIT(VALUE_LIST)},
    {"tuple", KIND_BIT(VALUE_TUPLE)},
    {"dict", MAPPINGS},
    {"set", KIND_BIT(VALUE_SET)},
    {"range", KIND_BIT(VALUE_RANGE)},
    {NULL, 0},
};

static const NamedType typing_types[] = {
    {"List", KIND_BIT(VALUE_LIST)},
    {"Tuple", KIND_BIT(VALUE_TUPLE)},
    {"Set", KIND_BIT(VALUE_SET)},
    {"Dict", MAPPINGS},
    {"Mapping", MAPPINGS},
    {"Sequence", SEQUENCES},
    {"Iterable", SEQUENCES | MAPPINGS | VIEWS | KIND_BIT(VALUE_SET) | KIND_BIT(VALUE_ITERATOR)},
    {NULL, 0},
};

static uint32_t kinds_named(const NamedType *types, Str name) {
    while (types->name != NULL && !str_is(name, types->name)) {
        types++;
    }
    return types->kinds;
}

// 0 if it is no type, or one whose instances are not known.
static uint32_t kinds_of(Value type) {
    if (type.kind == VALUE_BUILTIN) {
        return kinds_named(built_in_types, str_from(type.builtin->name));
    }
    return type.kind == VALUE_ANNOTATION ? type.kinds : 0;
}

static Value annotation_for(uint32_t kinds) {
    return (Value){.kind = VALUE_ANNOTATION, .kinds = kinds};
}

bool value_is_type(Value value) {
    return value.kind == VALUE_ANNOTATION || kinds_of(value) != 0;
}

Value type_union(Value a, Value b) {
    uint32_t left = a.kind == VALUE_NONE ? KIND_BIT(VALUE_NONE) : kinds_of(a);
    uint32_t right = b.kind == VALUE_NONE ? KIND_BIT(VALUE_NONE) : kinds_of(b);
    return annotation_for(left != 0 && right != 0 ? left | right : 0);
}

Value type_from_typing(Str name) {
    return annotation_for(kinds_named(typing_types, name));
}

const char *value_own_name(Machine *m, Value value) {
    if (value.kind == VALUE_FUNCTION && !str_is(value.function->node->scope->name, "lambda")) {
        machine_reserve(m, value.function->node->scope->name.len);
        return str_copy(m->scratch, value.function->node->scope->name);
    }
    if (value.kind == VALUE_BUILTIN && (value_is_type(value) || value_is_exception_type(value))) {
        return value.builtin->name;
    }
    return kinds_of(value) == KIND_BIT(VALUE_NONE) ? "NoneType" : NULL;
}

static bool is_instance(Machine *m, const Call *call, Value type) {
    Value value = call->values[0];
    machine_spend(m, 8);
    if (type.kind == VALUE_TUPLE) {
        bool found = false;
        machine_enter_value(m);
        for (size_t i = 0; i < type.list->count && !found; i++) {
            found = is_instance(m, call, type.list->items[i]);
        }
        machine_leave_value(m);
        return found;
    }
    if (value_is_exception_type(type)) {
        return value.kind == VALUE_EXCEPTION && exception_is_instance(m, value.exception, type);
    }
    uint32_t kinds = kinds_of(type);
    if (kinds == 0) {
        m->at = call->places[1];
        machine_raise(
            m,
            type.kind == VALUE_ANNOTATION || type.kind == VALUE_BUILTIN ? NOT_SUPPORTED
                                                                        : TYPE_ERROR,
            "argument 2 of isinstance() must be a type such as int, or a tuple of types, not %s",
            value_describe(m, type));
    }
    return (kinds & KIND_BIT(value.kind)) != 0;
}

static Value run_isinstance(Machine *m, const Call *call) {
    return value_bool(is_instance(m, call, call->values[1]));
}

static Value run_type(Machine *m, const Call *call) {
    Value value = call->values[0];
    if (call->values[1].kind != VALUE_UNSET) {
        machine_raise(m, call->values[2].kind != VALUE_UNSET ? NOT_SUPPORTED : TYPE_ERROR,
                      "type() takes one argument here, and cannot make a class");
    }
    if (value.kind == VALUE_NONE) {
        return annotation_for(KIND_BIT(VALUE_NONE));
    }
    if (value.kind == VALUE_EXCEPTION && value.exception->type != UNSPECIFIED_ERROR) {
        return builtin_value(&builtin_exceptions[value.exception->type]);
    }
    machine_spend(m, 8);
    const Builtin *type = builtin_find(builtin_conversions, str_from(value_type_name(value)));
    if (type == NULL) {
        machine_fail(m, "type() of %s is not supported", value_describe(m, value));
    }
    return builtin_value(type);
}

static Value run_callable(Machine *m, const Call *call) {
    (void)m;
    return value_bool(value_is_callable(call->values[0]));
}

const Builtin builtin_type_tests[] = {
    {"isinstance", run_isinstance, BY_POSITION, 2, {"", ""}},
    {"type", run_type, BY_POSITION, 1, {"", "", ""}},
    {"callable", run_callable, BY_POSITION, 1, {""}},
    {0},
};
