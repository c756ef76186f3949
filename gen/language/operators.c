// What each operator means for each pair of types. numbers.c does the arithmetic.
#include "language/format.h"

#include <string.h>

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

const char *operator_symbol(Operator operation) {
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
