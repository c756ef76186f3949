// What the operators mean.
#include "language/builtins.h"
#include "language/machine.h"

#include <math.h>
#include <string.h>

// What each operator means for each pair of types. numbers.c does the arithmetic.

static const char *const symbols[OPERATOR_COUNT] = {
    [OP_NONE] = "",         [OP_ADD] = "+",
    [OP_SUBTRACT] = "-",    [OP_MULTIPLY] = "*",
    [OP_DIVIDE] = "/",      [OP_FLOOR_DIVIDE] = "//",
    [OP_MODULO] = "%",      [OP_POWER] = "**",
    [OP_SHIFT_LEFT] = "<<", [OP_SHIFT_RIGHT] = ">>",
    [OP_BIT_AND] = "&",     [OP_BIT_OR] = "|",
    [OP_BIT_XOR] = "^",     [OP_INVERT] = "~",
    [OP_EQUAL] = "==",      [OP_NOT_EQUAL] = "!=",
    [OP_LESS] = "<",        [OP_LESS_EQUAL] = "<=",
    [OP_GREATER] = ">",     [OP_GREATER_EQUAL] = ">=",
    [OP_IN] = "in",         [OP_NOT_IN] = "not in",
    [OP_IS] = "is",         [OP_IS_NOT] = "is not",
};

Operator operator_from_symbol(Str symbol) {
    for (int i = OP_NONE + 1; i < OPERATOR_COUNT; i++) {
        if (symbols[i][0] == symbol.ptr[0] && str_is(symbol, symbols[i])) {
            return (Operator)i;
        }
    }
    return OP_NONE;
}

static const char *operator_symbol(Operator operation) {
    return symbols[operation];
}

Value value_unary(Machine *m, Operator operation, Value operand) {
    if (value_is_integer(operand)) {
        return operation == OP_INVERT ? value_int(~operand.integer)
                                      : integer_binary(m, operation, 0, operand.integer);
    }
    if (operand.kind != VALUE_FLOAT || operation == OP_INVERT) {
        machine_raise(m, TYPE_ERROR, "unary '%s' does not apply to %s", symbols[operation],
                      value_describe_typed(m, operand));
    }
    return value_float(operation == OP_SUBTRACT ? -operand.real : operand.real);
}

// Leaves room after the result, so that `s += piece` in a loop does not copy `s` each time.
static Value concatenate(Machine *m, Str a, Str b) {
    size_t length = a.len + b.len;
    machine_check_string(m, length);
    if (a.len == 0 || b.len == 0) {
        return value_string(a.len == 0 ? b : a);
    }
    if (a.ptr + a.len != m->spare_start || b.len >= (size_t)(m->spare_end - m->spare_start)) {
        size_t size = length + length / 2;
        char *copy = machine_alloc(m, size, 1);
        a.ptr = memcpy(copy, a.ptr, a.len);
        m->spare_start = copy + a.len;
        m->spare_end = copy + size;
    }
    memcpy(m->spare_start, b.ptr, b.len);
    m->spare_start += b.len;
    return value_string((Str){a.ptr, length});
}

static Value repeat(Machine *m, Value sequence, int64_t times) {
    if (sequence.kind == VALUE_STRING) {
        size_t start = m->text.len;
        text_add_repeated(m, sequence.string, times);
        return text_take(m, start);
    }
    Value result = list_new(m, sequence.kind, 0);
    for (int64_t i = 0; i < times && sequence.list->count > 0; i++) {
        list_extend(m, result.list, sequence);
    }
    return result;
}

static bool is_repeatable(Value value) {
    return value.kind == VALUE_STRING || value_has_list(value);
}

static bool is_bitwise(Operator operation) {
    return operation == OP_BIT_AND || operation == OP_BIT_OR || operation == OP_BIT_XOR;
}

static Value combine_sets(Machine *m, Operator operation, Value a, Value b) {
    Value result = dict_new(m, VALUE_SET);
    for (size_t i = 0; i < a.dict->keys.count; i++) {
        bool is_shared = dict_find(m, b.dict, a.dict->keys.items[i]) != NULL;
        if (operation == OP_BIT_OR || is_shared == (operation == OP_BIT_AND)) {
            dict_set(m, result.dict, a.dict->keys.items[i], value_none());
        }
    }
    for (size_t i = 0;
         i < b.dict->keys.count && (operation == OP_BIT_OR || operation == OP_BIT_XOR); i++) {
        if (dict_find(m, a.dict, b.dict->keys.items[i]) == NULL) {
            dict_set(m, result.dict, b.dict->keys.items[i], value_none());
        }
    }
    return result;
}

static Value combine_others(Machine *m, Operator operation, Value a, Value b) {
    if (a.kind == VALUE_SET && b.kind == VALUE_SET &&
        (is_bitwise(operation) || operation == OP_SUBTRACT)) {
        return combine_sets(m, operation, a, b);
    }
    if (operation == OP_BIT_OR && a.kind == VALUE_DICT && b.kind == VALUE_DICT) {
        Value result = dict_copy(m, a);
        dict_update(m, result.dict, b);
        return result;
    }
    if (operation == OP_BIT_OR &&
        ((value_is_type(a) && (value_is_type(b) || b.kind == VALUE_NONE)) ||
         (a.kind == VALUE_NONE && value_is_type(b)))) {
        return type_union(a, b);
    }
    const char *message =
        str_format(m->scratch, "'%s' does not apply to %s and %s", symbols[operation],
                   value_describe_typed(m, a), value_describe_typed(m, b));
    // Python's views, variable tables and classes have operators that are not provided here.
    if (value_is_view(a) || value_is_view(b) || a.kind == VALUE_VARIABLES ||
        b.kind == VALUE_VARIABLES ||
        (operation == OP_BIT_OR && (a.kind == VALUE_BUILTIN || b.kind == VALUE_BUILTIN))) {
        machine_fail(m, "%s", message);
    }
    machine_raise(m, TYPE_ERROR, "%s", message);
}

Value value_binary(Machine *m, Operator operation, Value a, Value b) {
    if (value_is_integer(a) && value_is_integer(b)) {
        Value result = integer_binary(m, operation, a.integer, b.integer);
        bool stays_bool = a.kind == VALUE_BOOL && b.kind == VALUE_BOOL && is_bitwise(operation);
        return stays_bool ? value_bool(result.integer != 0) : result;
    }
    if (value_is_number(a) && value_is_number(b) && operation <= OP_POWER) {
        return float_binary(m, operation, number_as_float(a), number_as_float(b));
    }
    if (operation == OP_ADD && a.kind == VALUE_STRING && b.kind == VALUE_STRING) {
        return concatenate(m, a.string, b.string);
    }
    if (operation == OP_ADD && a.kind == b.kind && value_has_list(a)) {
        Value result = list_new(m, a.kind, a.list->count + b.list->count);
        list_extend(m, result.list, a);
        list_extend(m, result.list, b);
        return result;
    }
    if (operation == OP_MULTIPLY && is_repeatable(a) && value_is_integer(b)) {
        return repeat(m, a, b.integer);
    }
    if (operation == OP_MULTIPLY && value_is_integer(a) && is_repeatable(b)) {
        return repeat(m, b, a.integer);
    }
    if (operation == OP_MODULO && a.kind == VALUE_STRING) {
        return format_percent(m, a.string, b);
    }
    return combine_others(m, operation, a, b);
}

Value value_update(Machine *m, Operator operation, Value a, Value b) {
    if (a.kind == VALUE_DICT && operation == OP_BIT_OR) {
        dict_update(m, a.dict, b);
        return a;
    }
    if (a.kind == VALUE_SET) {
        *a.dict = *value_binary(m, operation, a, b).dict;
        return a;
    }
    if (a.kind != VALUE_LIST) {
        return value_binary(m, operation, a, b);
    }
    if (operation == OP_ADD) {
        list_extend(m, a.list, b);
    } else {
        *a.list = *value_binary(m, operation, a, b).list;
    }
    return a;
}

// Truth, equality, order, membership and identity.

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
