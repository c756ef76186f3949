// The methods of lists, tuples, dicts and sets.
#include "language/builtins.h"

#include <string.h>

static Value run_append(Machine *m, const Call *call) {
    list_push(m, call->self.list, call->values[0]);
    return value_none();
}

static Value run_extend(Machine *m, const Call *call) {
    list_extend(m, call->self.list, call->values[0]);
    return value_none();
}

static Value run_insert(Machine *m, const Call *call) {
    List *list = call->self.list;
    Value wanted = value_int(argument_integer(m, call, 0));
    size_t index = (size_t)slice_bound(m, wanted, (int64_t)list->count, 0);
    list_push(m, list, value_none());
    machine_spend(m, (list->count - index) / 4);
    memmove(list->items + index + 1, list->items + index,
            (list->count - 1 - index) * sizeof(Value));
    list->items[index] = call->values[1];
    return value_none();
}

static Value run_pop(Machine *m, const Call *call) {
    return value_remove_index(m, call->self, value_int(argument_integer_or(m, call, 0, -1)));
}

static Value run_index(Machine *m, const Call *call);

static Value run_remove(Machine *m, const Call *call) {
    value_remove_index(m, call->self, run_index(m, call));
    return value_none();
}

static Value run_sort(Machine *m, const Call *call) {
    if (call->rest_count > 0) {
        machine_raise(m, TYPE_ERROR, "sort() takes 'key' and 'reverse' only as keyword arguments");
    }
    bool reverse = argument_integer_or(m, call, 1, 0) != 0;
    *call->self.list = *list_sorted(m, call->self, call->values[0], reverse).list;
    return value_none();
}

static Value run_reverse(Machine *m, const Call *call) {
    *call->self.list = *value_slice(m, call->self, value_none(), value_none(), value_int(-1)).list;
    return value_none();
}

static Value run_copy(Machine *m, const Call *call) {
    return call->self.kind == VALUE_LIST ? list_from(m, VALUE_LIST, call->self)
                                         : dict_copy(m, call->self);
}

const Builtin builtin_list_methods[] = {
    {"append", run_append, BY_POSITION, 1, {""}},
    {"extend", run_extend, BY_POSITION, 1, {""}},
    {"insert", run_insert, BY_POSITION, 2, {"", ""}},
    {"pop", run_pop, BY_POSITION, 0, {""}},
    {"remove", run_remove, BY_POSITION, 1, {""}},
    {"sort", run_sort, THEN_REST, 0, {"key", "reverse"}},
    {"reverse", run_reverse, BY_POSITION, 0, {NULL}},
    {"copy", run_copy, BY_POSITION, 0, {NULL}},
    {0},
};

static Value run_index(Machine *m, const Call *call) {
    const List *list = call->self.list;
    int64_t length = (int64_t)list->count;
    int64_t start = slice_bound(m, value_int(argument_integer_or(m, call, 1, 0)), length, 0);
    int64_t end = slice_bound(m, value_int(argument_integer_or(m, call, 2, length)), length, 0);
    for (int64_t i = start; i < end; i++) {
        if (value_same_item(m, list->items[i], call->values[0])) {
            return value_int(i);
        }
    }
    machine_raise(m, VALUE_ERROR, "%s is not in %s", value_describe(m, call->values[0]),
                  value_describe(m, call->self));
}

static Value run_count(Machine *m, const Call *call) {
    int64_t count = 0;
    for (size_t i = 0; i < call->self.list->count; i++) {
        count += value_same_item(m, call->self.list->items[i], call->values[0]);
    }
    return value_int(count);
}

const Builtin builtin_sequence_methods[] = {
    {"index", run_index, BY_POSITION, 1, {"", "", ""}},
    {"count", run_count, BY_POSITION, 1, {""}},
    {0},
};

static Value run_get(Machine *m, const Call *call) {
    Value found = {0};
    if (call->self.kind == VALUE_VARIABLES) {
        found = variable_find(m, call->self, call->values[0]);
    } else {
        const Value *entry = dict_find(m, call->self.dict, call->values[0]);
        found = entry != NULL ? *entry : found;
    }
    if (found.kind != VALUE_UNSET) {
        return found;
    }
    return call->values[1].kind != VALUE_UNSET ? call->values[1] : value_none();
}

const Builtin builtin_mapping_methods[] = {
    {"get", run_get, BY_POSITION, 1, {"", ""}},
    {0},
};

static Value run_keys(Machine *m, const Call *call) {
    (void)m;
    return (Value){.kind = VALUE_KEYS, .dict = call->self.dict};
}

static Value run_values(Machine *m, const Call *call) {
    (void)m;
    return (Value){.kind = VALUE_VALUES, .dict = call->self.dict};
}

static Value run_items(Machine *m, const Call *call) {
    (void)m;
    return (Value){.kind = VALUE_ITEMS, .dict = call->self.dict};
}

static Value run_update(Machine *m, const Call *call) {
    dict_run_update(m, call->self, call);
    return value_none();
}

static Value run_setdefault(Machine *m, const Call *call) {
    Value value = run_get(m, call);
    dict_set(m, call->self.dict, call->values[0], value);
    return value;
}

static Value run_pop_key(Machine *m, const Call *call) {
    if (call->values[1].kind == VALUE_UNSET) {
        return value_remove_index(m, call->self, call->values[0]);
    }
    Value value = dict_remove(m, call->self.dict, call->values[0]);
    return value.kind != VALUE_UNSET ? value : call->values[1];
}

const Builtin builtin_dict_methods[] = {
    {"update", run_update, ANY_ARGUMENTS, 0, {NULL}},
    {"setdefault", run_setdefault, BY_POSITION, 1, {"", ""}},
    {"pop", run_pop_key, BY_POSITION, 1, {"", ""}},
    {"copy", run_copy, BY_POSITION, 0, {NULL}},
    {"keys", run_keys, BY_POSITION, 0, {NULL}},
    {"values", run_values, BY_POSITION, 0, {NULL}},
    {"items", run_items, BY_POSITION, 0, {NULL}},
    {0},
};

static Value run_add(Machine *m, const Call *call) {
    dict_set(m, call->self.dict, call->values[0], value_none());
    return value_none();
}

static Value run_discard(Machine *m, const Call *call) {
    if (call->values[0].kind != VALUE_SET) { // as for `in`
        dict_remove(m, call->self.dict, call->values[0]);
    }
    return value_none();
}

const Builtin builtin_set_methods[] = {
    {"add", run_add, BY_POSITION, 1, {""}},
    {"discard", run_discard, BY_POSITION, 1, {""}},
    {"copy", run_copy, BY_POSITION, 0, {NULL}},
    {0},
};
