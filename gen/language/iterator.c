// Stepping through containers. Iterators are lazy and single-use, as in Python.
#include "language/machine.h"

Iterator *iterator_new(Machine *m, bool (*next)(Machine *, Iterator *, Value *)) {
    Iterator *iterator = machine_alloc(m, 1, sizeof *iterator);
    iterator->next = next;
    return iterator;
}

Value iterator_value(Iterator *iterator) {
    return (Value){.kind = VALUE_ITERATOR, .iterator = iterator};
}

bool iterator_next(Machine *m, Iterator *iterator, Value *item) {
    machine_enter(m);
    m->iterators++;
    bool found = !iterator->is_done && iterator->next(m, iterator, item);
    m->iterators--;
    machine_leave(m);
    return found;
}

static bool next_character(Machine *m, Iterator *self, Value *item) {
    (void)m;
    *item = value_string(chars_first(self->source.string));
    self->source.string = str_skip(self->source.string, item->string.len);
    return item->string.len > 0;
}

static bool next_in_sequence(Machine *m, Iterator *self, Value *item) {
    Value source = self->source;
    self->is_done = self->position >= value_length(m, source);
    if (!self->is_done) {
        int64_t index = self->position++;
        *item = source.kind == VALUE_RANGE ? value_int(range_item(source.range, index))
                                           : source.list->items[index];
    }
    return !self->is_done;
}

static bool next_in_dict(Machine *m, Iterator *self, Value *item) {
    if (self->source.dict->keys.count != self->count) {
        machine_raise(m, RUNTIME_ERROR, "a dict changed size while it was being iterated");
    }
    size_t passed = (size_t)self->position++;
    self->is_done = passed == self->count;
    if (!self->is_done) {
        *item = dict_entry(m, self->source, self->is_reversed ? self->count - 1 - passed : passed);
    }
    return !self->is_done;
}

Iterator *value_iterate(Machine *m, Value iterable) {
    Iterator *iterator = NULL;
    switch (iterable.kind) {
    case VALUE_ITERATOR:
        return iterable.iterator;
    case VALUE_STRING:
        iterator = iterator_new(m, next_character);
        break;
    case VALUE_LIST:
    case VALUE_TUPLE:
    case VALUE_RANGE:
        iterator = iterator_new(m, next_in_sequence);
        break;
    case VALUE_DICT:
    case VALUE_KEYS:
    case VALUE_VALUES:
    case VALUE_ITEMS:
        iterator = iterator_new(m, next_in_dict);
        iterator->count = iterable.dict->keys.count;
        break;
    case VALUE_SET:
        machine_fail(m, "a set has no fixed order to iterate in; use a list, or sorted()");
    default:
        machine_raise(m, type_error_unless_variables(iterable), "%s cannot be iterated",
                      value_describe(m, iterable));
    }
    iterator->source = iterable;
    return iterator;
}
