// Lengths, items and slices.
#include "language/machine.h"

#include <inttypes.h>

enum { MAX_KEYS_OFFERED = 1000 }; // keeps the search for a similar key quick

int64_t value_length(Machine *m, Value value) {
    switch (value.kind) {
    case VALUE_STRING:
        machine_spend_bytes(m, value.string.len);
        return (int64_t)chars_count(value.string);
    case VALUE_LIST:
    case VALUE_TUPLE:
        return (int64_t)value.list->count;
    case VALUE_DICT:
    case VALUE_SET:
    case VALUE_KEYS:
    case VALUE_VALUES:
    case VALUE_ITEMS:
        return (int64_t)value.dict->keys.count;
    case VALUE_RANGE:
        return value.range->length;
    default:
        machine_raise(m, type_error_unless_variables(value), "%s has no length",
                      value_describe(m, value));
    }
}

static int64_t checked_position(Machine *m, Value container, Value index) {
    if (!value_is_integer(index)) {
        machine_raise(m, TYPE_ERROR, "a %s index must be an integer, not %s",
                      value_type_name(container), value_describe(m, index));
    }
    int64_t length = value_length(m, container);
    if (index.integer < -length || index.integer >= length) {
        machine_raise(m, INDEX_ERROR,
                      "index %" PRId64 " is out of range for a %s of length %" PRId64,
                      index.integer, value_type_name(container), length);
    }
    return index.integer < 0 ? index.integer + length : index.integer;
}

static Value dict_item(Machine *m, const Dict *dict, Value key) {
    const Value *found = dict_find(m, dict, key);
    if (found != NULL) {
        return *found;
    }
    Suggestion similar = {.wanted = key.kind == VALUE_STRING ? key.string : STR("")};
    for (size_t i = 0; i < dict->keys.count && i < MAX_KEYS_OFFERED; i++) {
        if (dict->keys.items[i].kind == VALUE_STRING) {
            suggest_offer(&similar, dict->keys.items[i].string);
        }
    }
    const char *shown = value_describe(m, key);
    machine_throw_here(
        m, (Exception){.type = KEY_ERROR,
                       .text = str_from(shown),
                       .message = str_format(m->scratch, "the dict has no key %s", shown),
                       .similar = similar});
}

Value value_index(Machine *m, Value container, Value index) {
    if (container.kind == VALUE_DICT) {
        return dict_item(m, container.dict, index);
    }
    if (container.kind == VALUE_VARIABLES) {
        Value found = variable_find(m, container, index);
        if (found.kind == VALUE_UNSET) {
            machine_raise(m, KEY_ERROR, "there is no variable %s", value_describe(m, index));
        }
        return found;
    }
    if (value_is_type(container)) {
        return (Value){.kind = VALUE_ANNOTATION};
    }
    if (!value_is_sequence(container)) {
        machine_raise(m, TYPE_ERROR, "%s cannot be indexed", value_describe(m, container));
    }
    int64_t position = checked_position(m, container, index);
    if (container.kind == VALUE_RANGE) {
        return value_int(range_item(container.range, position));
    }
    if (container.kind == VALUE_STRING) {
        Str text = container.string;
        return value_string(chars_first(str_skip(text, chars_offset(text, (size_t)position))));
    }
    return container.list->items[position];
}

void value_set_index(Machine *m, Value container, Value index, Value item) {
    if (container.kind == VALUE_DICT) {
        dict_set(m, container.dict, index, item);
    } else if (container.kind == VALUE_LIST) {
        container.list->items[checked_position(m, container, index)] = item;
    } else if (container.kind == VALUE_VARIABLES) {
        variable_assign(m, container, index, item);
    } else {
        machine_raise(m, TYPE_ERROR, "the items of %s cannot be assigned",
                      value_describe(m, container));
    }
}

Value value_remove_index(Machine *m, Value container, Value index) {
    if (container.kind == VALUE_LIST) {
        return list_remove_at(m, container.list, (size_t)checked_position(m, container, index));
    }
    if (container.kind != VALUE_DICT) {
        machine_raise(m, type_error_unless_variables(container),
                      "the items of %s cannot be deleted", value_describe(m, container));
    }
    dict_item(m, container.dict, index);
    return dict_remove(m, container.dict, index);
}

// Slices

static int64_t clamp_bound(Machine *m, Value bound, int64_t length, bool backwards) {
    if (!value_is_integer(bound)) {
        machine_raise(m, TYPE_ERROR, "a slice bound must be an integer or None, not %s",
                      value_describe(m, bound));
    }
    int64_t position = bound.integer < 0 ? bound.integer + length : bound.integer;
    if (position < 0) {
        return backwards ? -1 : 0;
    }
    return position >= length ? length - backwards : position;
}

int64_t slice_bound(Machine *m, Value bound, int64_t length, int64_t otherwise) {
    return value_is_given(bound) ? clamp_bound(m, bound, length, false) : otherwise;
}

static Value slice_string(Machine *m, Str text, const Range *picked) {
    if (picked->length == 0) {
        return value_string(STR(""));
    }
    size_t offset = chars_offset(text, (size_t)picked->start);
    if (picked->step == 1) {
        Str rest = str_skip(text, offset);
        return value_string(str_slice(rest, 0, chars_offset(rest, (size_t)picked->length)));
    }
    size_t start = m->text.len;
    text_add(m, chars_first(str_skip(text, offset)));
    for (int64_t i = 1; i < picked->length; i++) {
        if (picked->step > 0) {
            offset += chars_offset(str_skip(text, offset), (size_t)picked->step);
        }
        for (int64_t back = picked->step; back < 0; back++) {
            offset -= chars_last(str_slice(text, 0, offset)).len;
        }
        text_add(m, chars_first(str_skip(text, offset)));
    }
    return text_take(m, start);
}

static int64_t scaled(Machine *m, int64_t base, int64_t factor, int64_t step) {
    int64_t product = integer_binary(m, OP_MULTIPLY, factor, step).integer;
    return integer_binary(m, OP_ADD, base, product).integer;
}

Value value_slice(Machine *m, Value container, Value start, Value stop, Value step) {
    if (!value_is_sequence(container)) {
        machine_raise(m, value_is_type(container) ? NOT_SUPPORTED : TYPE_ERROR,
                      "%s cannot be sliced", value_describe(m, container));
    }
    if (value_is_given(step) && (!value_is_integer(step) || step.integer == 0)) {
        machine_raise(m, value_is_integer(step) ? VALUE_ERROR : TYPE_ERROR,
                      "a slice step must be a non-zero integer, not %s", value_describe(m, step));
    }
    int64_t stride = value_is_given(step) ? step.integer : 1;
    int64_t length = value_length(m, container);
    bool backwards = stride < 0;
    int64_t first = backwards ? length - 1 : 0;
    int64_t end = backwards ? -1 : length;
    first = value_is_given(start) ? clamp_bound(m, start, length, backwards) : first;
    end = value_is_given(stop) ? clamp_bound(m, stop, length, backwards) : end;
    if (container.kind == VALUE_RANGE) {
        const Range *range = container.range;
        return range_new(m, scaled(m, range->start, first, range->step),
                         scaled(m, range->start, end, range->step),
                         scaled(m, 0, stride, range->step));
    }
    const Range *picked = range_new(m, first, end, stride).range;
    if (container.kind == VALUE_STRING) {
        return slice_string(m, container.string, picked);
    }
    Value result = list_new(m, container.kind, (size_t)picked->length);
    for (int64_t i = 0; i < picked->length; i++) {
        list_push(m, result.list, container.list->items[range_item(picked, i)]);
    }
    return result;
}
