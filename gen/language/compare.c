// Truth, equality, order, membership and identity.
#include "language/machine.h"

#include <math.h>
#include <string.h>

typedef enum Order { ORDER_LESS, ORDER_EQUAL, ORDER_GREATER, ORDER_NONE } Order;

bool value_is_true(Machine *m, Value value) {
    switch (value.kind) {
    case VALUE_UNSET:
    case VALUE_NONE:
        return false;
    case VALUE_BOOL:
    case VALUE_INT:
        return value.integer != 0;
    case VALUE_FLOAT:
        return value.real != 0;
    case VALUE_STRING:
        return datum_is_true(&(Datum){DATUM_STRING, value.is_macro_text, .string = value.string});
    case VALUE_VARIABLES:
        return value.variables.locals == NULL || value.variables.locals->keys.count > 0;
    case VALUE_ITERATOR:
    case VALUE_FUNCTION:
    case VALUE_BUILTIN:
    case VALUE_METHOD:
    case VALUE_MODULE:
    case VALUE_EXCEPTION:
    case VALUE_ANNOTATION:
        return true;
    default:
        return value_length(m, value) > 0;
    }
}

static Order order_integers(int64_t a, int64_t b) {
    return a < b ? ORDER_LESS : a > b ? ORDER_GREATER : ORDER_EQUAL;
}

// Exact, even where an integer has no double of its own.
static Order order_numbers(Value a, Value b) {
    if (value_is_integer(a) && value_is_integer(b)) {
        return order_integers(a.integer, b.integer);
    }
    double x = number_as_float(a);
    double y = number_as_float(b);
    if (x != y) {
        return x < y ? ORDER_LESS : x > y ? ORDER_GREATER : ORDER_NONE;
    }
    if (a.kind == b.kind) {
        return ORDER_EQUAL;
    }
    if (x >= 0x1p63) {
        return a.kind == VALUE_FLOAT ? ORDER_GREATER : ORDER_LESS;
    }
    return a.kind == VALUE_FLOAT ? order_integers((int64_t)x, b.integer)
                                 : order_integers(a.integer, (int64_t)y);
}

// The index of the first difference, or the shorter length.
static size_t common_items(Machine *m, const List *a, const List *b) {
    size_t i = 0;
    while (i < a->count && i < b->count && value_same_item(m, a->items[i], b->items[i])) {
        i++;
    }
    return i;
}

static bool equal_dicts(Machine *m, const Dict *a, const Dict *b) {
    for (size_t i = 0; i < a->keys.count; i++) {
        const Value *other = dict_find(m, b, a->keys.items[i]);
        if (other == NULL || !value_same_item(m, a->values.items[i], *other)) {
            return false;
        }
    }
    return true;
}

static bool equal_containers(Machine *m, Value a, Value b) {
    if (value_has_list(a) ? a.list == b.list : a.dict == b.dict) {
        return true;
    }
    if (value_length(m, a) != value_length(m, b)) {
        return false;
    }
    machine_enter_value(m);
    bool equal = value_has_list(a) ? common_items(m, a.list, b.list) == a.list->count
                                   : equal_dicts(m, a.dict, b.dict);
    machine_leave_value(m);
    return equal;
}

static bool equal_ranges(const Range *a, const Range *b) {
    return a->length == b->length && (a->length == 0 || a->start == b->start) &&
           (a->length <= 1 || a->step == b->step);
}

// Python finds some of these equal to a value of another kind.
static bool is_mapping_or_set(Value value) {
    return value.kind == VALUE_DICT || value.kind == VALUE_SET || value.kind == VALUE_KEYS ||
           value.kind == VALUE_ITEMS || value.kind == VALUE_VARIABLES;
}

static bool equal(Machine *m, Value a, Value b) {
    if (value_is_number(a) && value_is_number(b)) {
        return order_numbers(a, b) == ORDER_EQUAL;
    }
    if (a.kind != b.kind) {
        bool is_dict_and_set = (a.kind == VALUE_DICT && b.kind == VALUE_SET) ||
                               (a.kind == VALUE_SET && b.kind == VALUE_DICT);
        if (!is_mapping_or_set(a) || !is_mapping_or_set(b) || is_dict_and_set) {
            return false;
        }
    }
    switch (a.kind == b.kind ? a.kind : VALUE_UNSET) {
    case VALUE_NONE:
        return true;
    case VALUE_STRING:
    case VALUE_MODULE:
        machine_spend(m, a.string.len / 64);
        return str_equal(a.string, b.string);
    case VALUE_LIST:
    case VALUE_TUPLE:
    case VALUE_DICT:
    case VALUE_SET:
        return equal_containers(m, a, b);
    case VALUE_RANGE:
        return equal_ranges(a.range, b.range);
    case VALUE_ITERATOR:
        return a.iterator == b.iterator;
    case VALUE_FUNCTION:
        return a.function == b.function;
    case VALUE_BUILTIN:
        return a.builtin == b.builtin;
    default:
        machine_fail(m, "comparing %s with %s is not supported", value_describe(m, a),
                     value_describe(m, b));
    }
}

bool value_same_item(Machine *m, Value a, Value b) {
    machine_spend(m, 1);
    // Python's answer depends on whether the two are one object.
    if (a.kind == VALUE_FLOAT && b.kind == VALUE_FLOAT && isnan(a.real) && isnan(b.real)) {
        machine_fail(m, "comparing nan with nan inside a container is not supported");
    }
    return equal(m, a, b);
}

static Order order_values(Machine *m, Operator operation, Value a, Value b) {
    if (value_is_number(a) && value_is_number(b)) {
        return order_numbers(a, b);
    }
    if (a.kind == VALUE_STRING && b.kind == VALUE_STRING) {
        machine_spend(m, a.string.len / 64);
        return order_integers(str_compare(a.string, b.string), 0);
    }
    if (a.kind != b.kind || !value_has_list(a)) {
        if (is_mapping_or_set(a) && is_mapping_or_set(b) && a.kind != VALUE_DICT &&
            b.kind != VALUE_DICT) {
            machine_fail(m, "'%s' cannot order %s and %s", operator_symbol(operation),
                         value_describe(m, a), value_describe(m, b));
        }
        machine_raise(m, TYPE_ERROR, "'%s' cannot order %s and %s", operator_symbol(operation),
                      value_describe_typed(m, a), value_describe_typed(m, b));
    }
    machine_enter_value(m);
    size_t i = common_items(m, a.list, b.list);
    Order order = i < a.list->count && i < b.list->count
                      ? order_values(m, operation, a.list->items[i], b.list->items[i])
                      : order_integers((int64_t)a.list->count, (int64_t)b.list->count);
    machine_leave_value(m);
    return order;
}

// Unlike str_find(), this counts its steps: the worst case is quadratic.
size_t string_find(Machine *m, Str text, Str needle, size_t from) {
    if (needle.len == 0) {
        return from <= text.len ? from : STR_NOT_FOUND;
    }
    while (from + needle.len <= text.len) {
        size_t span = text.len - needle.len - from + 1;
        const char *start = memchr(text.ptr + from, needle.ptr[0], span);
        span = start != NULL ? (size_t)(start - text.ptr) - from : span;
        machine_spend(m, 1 + (span + needle.len) / 64);
        if (start != NULL && memcmp(start, needle.ptr, needle.len) == 0) {
            return from + span;
        }
        from += span + 1;
    }
    return STR_NOT_FOUND;
}

static bool range_contains(const Range *range, int64_t number) {
    bool rises = range->step > 0;
    if (rises ? number < range->start || number >= range->stop
              : number > range->start || number <= range->stop) {
        return false;
    }
    uint64_t distance = (uint64_t)number - (uint64_t)range->start;
    return (rises ? distance : 0 - distance) % integer_magnitude(range->step) == 0;
}

static bool contains(Machine *m, Value container, Value item) {
    if (container.kind == VALUE_STRING) {
        if (item.kind != VALUE_STRING) {
            machine_raise(m, TYPE_ERROR, "only a string can be 'in' a string, not %s",
                          value_describe(m, item));
        }
        return string_find(m, container.string, item.string, 0) != STR_NOT_FOUND;
    }
    if (container.kind == VALUE_SET && item.kind == VALUE_SET) {
        return false; // Python looks for a frozenset, and there are none
    }
    if (container.kind == VALUE_DICT || container.kind == VALUE_SET ||
        container.kind == VALUE_KEYS) {
        return dict_find(m, container.dict, item) != NULL;
    }
    if (container.kind == VALUE_ITEMS && item.kind == VALUE_TUPLE && item.list->count == 2) {
        const Value *found = dict_find(m, container.dict, item.list->items[0]);
        return found != NULL && value_same_item(m, *found, item.list->items[1]);
    }
    if (container.kind == VALUE_VARIABLES) {
        return variable_find(m, container, item).kind != VALUE_UNSET;
    }
    if (container.kind == VALUE_RANGE && value_is_integer(item)) {
        return range_contains(container.range, item.integer);
    }
    Iterator *iterator = value_iterate(m, container);
    for (Value candidate; iterator_next(m, iterator, &candidate);) {
        if (value_same_item(m, candidate, item)) {
            return true;
        }
    }
    return false;
}

static bool identical(Machine *m, Value a, Value b) {
    if (a.kind != b.kind) {
        return false;
    }
    if (a.kind == VALUE_LIST) {
        return a.list == b.list;
    }
    if (a.kind == VALUE_DICT || a.kind == VALUE_SET) {
        return a.dict == b.dict;
    }
    if (a.kind != VALUE_NONE && a.kind != VALUE_BOOL && a.kind != VALUE_FUNCTION &&
        a.kind != VALUE_BUILTIN) {
        machine_fail(m, "'is' has no fixed result for two values of type %s; use '=='",
                     value_type_name(a));
    }
    return equal(m, a, b);
}

bool value_compare(Machine *m, Operator operation, Value a, Value b) {
    if (operation == OP_EQUAL || operation == OP_NOT_EQUAL) {
        return equal(m, a, b) == (operation == OP_EQUAL);
    }
    if (operation == OP_IN || operation == OP_NOT_IN) {
        return contains(m, b, a) == (operation == OP_IN);
    }
    if (operation == OP_IS || operation == OP_IS_NOT) {
        return identical(m, a, b) == (operation == OP_IS);
    }
    Order order = order_values(m, operation, a, b);
    if (order == ORDER_EQUAL) {
        return operation == OP_LESS_EQUAL || operation == OP_GREATER_EQUAL;
    }
    return order ==
           (operation == OP_LESS || operation == OP_LESS_EQUAL ? ORDER_LESS : ORDER_GREATER);
}
