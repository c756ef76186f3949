// The methods of lists, tuples and dicts.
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

static void move_items(Machine *m, Value *to, const Value *from, size_t count) {
    machine_spend(m, count / 4);
    memmove(to, from, count * sizeof *to);
}

static Value run_insert(Machine *m, const Call *call) {
    List *list = call->self.list;
    Value wanted = value_int(argument_integer(m, call, 0));
    size_t index = (size_t)slice_bound(m, wanted, (int64_t)list->count, 0);
    list_push(m, list, value_none());
    move_items(m, list->items + index + 1, list->items + index, list->count - 1 - index);
    list->items[index] = call->values[1];
    return value_none();
}

static Value run_pop(Machine *m, const Call *call) {
    List *list = call->self.list;
    Value wanted = value_int(argument_integer_or(m, call, 0, -1));
    Value item = value_index(m, call->self, wanted);
    size_t index = (size_t)slice_bound(m, wanted, (int64_t)list->count, 0);
    list->count--;
    move_items(m, list->items + index, list->items + index + 1, list->count - index);
    return item;
}

const Builtin builtin_list_methods[] = {
    {"append", run_append, BY_POSITION, 1, {""}},
    {"extend", run_extend, BY_POSITION, 1, {""}},
    {"insert", run_insert, BY_POSITION, 2, {"", ""}},
    {"pop", run_pop, BY_POSITION, 0, {""}},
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
    machine_fail(m, "%s is not in %s", value_describe(m, call->values[0]),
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

const Builtin builtin_dict_methods[] = {
    {"keys", run_keys, BY_POSITION, 0, {NULL}},
    {"values", run_values, BY_POSITION, 0, {NULL}},
    {"items", run_items, BY_POSITION, 0, {NULL}},
    {0},
};
