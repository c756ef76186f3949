// Values and calls that cross between a program and the C code that runs it.
#include "language/builtins.h"

static Value collection_from_datum(Machine *m, const Datum *datum) {
    const Datum *items = datum->list.items;
    size_t count = datum->list.count;
    machine_spend(m, count);
    if (datum->kind != DATUM_DICT) {
        Value list = list_new(m, datum->kind == DATUM_LIST ? VALUE_LIST : VALUE_TUPLE, count);
        for (size_t i = 0; i < count; i++) {
            list_push(m, list.list, value_from_datum(m, &items[i]));
        }
        return list;
    }
    Value dict = dict_new(m, VALUE_DICT);
    for (size_t i = 0; i + 1 < count; i += 2) {
        Value key = value_from_datum(m, &items[i]);
        dict_set(m, dict.dict, key, value_from_datum(m, &items[i + 1]));
    }
    return dict;
}

Value value_from_datum(Machine *m, const Datum *datum) {
    switch (datum->kind) {
    case DATUM_NULL:
        return value_none();
    case DATUM_BOOL:
        return value_bool(datum->boolean);
    case DATUM_INT:
        return value_int(datum->integer);
    case DATUM_FLOAT:
        return value_float(datum->real);
    case DATUM_STRING:
        return (Value){.kind = VALUE_STRING,
                       .is_macro_text = datum->is_macro_text,
                       .string = datum->string.len > 0 ? datum->string : STR("")};
    default:
        break;
    }
    machine_enter_value(m);
    Value copy = collection_from_datum(m, datum);
    machine_leave_value(m);
    return copy;
}

static Datum collection_to_datum(Machine *m, Value value, Arena *arena) {
    bool is_dict = value.kind == VALUE_DICT;
    const List *list = is_dict ? &value.dict->keys : list_from(m, VALUE_LIST, value).list;
    size_t count = is_dict ? list->count * 2 : list->count;
    machine_reserve(m, count * sizeof(Datum));
    Datum *items = ARENA_ARRAY(arena, Datum, count);
    for (size_t i = 0; i < count; i++) {
        const List *from = is_dict && i % 2 == 1 ? &value.dict->values : list;
        items[i] = value_to_datum(m, from->items[is_dict ? i / 2 : i], arena);
    }
    DatumKind kind = is_dict ? DATUM_DICT : value.kind == VALUE_TUPLE ? DATUM_TUPLE : DATUM_LIST;
    return (Datum){.kind = kind, .list = {items, count}};
}

Datum value_to_datum(Machine *m, Value value, Arena *arena) {
    switch (value.kind) {
    case VALUE_NONE:
        return (Datum){.kind = DATUM_NULL};
    case VALUE_BOOL:
        return (Datum){.kind = DATUM_BOOL, .boolean = value.integer != 0};
    case VALUE_INT:
        return (Datum){.kind = DATUM_INT, .integer = value.integer};
    case VALUE_FLOAT:
        return (Datum){.kind = DATUM_FLOAT, .real = value.real};
    case VALUE_STRING:
        machine_reserve(m, value.string.len);
        return (Datum){.kind = DATUM_STRING,
                       .is_macro_text = value.is_macro_text,
                       .string = {str_copy(arena, value.string), value.string.len}};
    default:
        break;
    }
    if (value.kind > VALUE_ITERATOR) {
        machine_fail(m, "expected a number, string, list or dict here, not %s",
                     value_describe(m, value));
    }
    machine_enter_value(m);
    Datum datum = collection_to_datum(m, value, arena);
    machine_leave_value(m);
    return datum;
}

typedef struct HostBuiltin {
    Builtin builtin;
    const HostFunction *function;
} HostBuiltin;

static Value run_host_function(Machine *m, const Call *call) {
    const HostFunction *function = ((const HostBuiltin *)call->builtin)->function;
    Datum arguments[BUILTIN_MAX_PARAMETERS];
    for (size_t i = 0; i < function->argument_count; i++) {
        arguments[i] = value_to_datum(m, call->values[i], m->scratch);
    }
    Datum result = {0};
    const char *error = function->call(function->context, arguments, &result);
    if (error != NULL) {
        machine_raise(m, UNSPECIFIED_ERROR, "%s", error);
    }
    return value_from_datum(m, &result);
}

Value host_function_value(Machine *m, const HostFunction *function) {
    HostBuiltin *host = machine_alloc(m, 1, sizeof *host);
    host->builtin =
        (Builtin){function->name, run_host_function, BY_POSITION, function->argument_count, {0}};
    host->function = function;
    for (size_t i = 0; i < function->argument_count; i++) {
        host->builtin.parameters[i] = "";
    }
    return builtin_value(&host->builtin);
}
