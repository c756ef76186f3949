// Lists, tuples, dicts, sets and ranges.
#include "base/hash.h"
#include "language/builtins.h"
#include "language/machine.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Building lists, tuples, dicts, sets and ranges.

static void reserve(Machine *m, List *list, size_t needed) {
    if (needed <= list->capacity) {
        return;
    }
    const size_t most = (size_t)m->limits.items;
    if (needed > most) {
        machine_fail_limit(m, "container size", m->limits.items, "items");
    }
    size_t doubled = list->capacity * 2 < most ? list->capacity * 2 : most;
    list->capacity = needed > doubled ? needed : doubled;
    Value *items = machine_alloc(m, list->capacity, sizeof *items);
    if (list->count > 0) {
        memcpy(items, list->items, list->count * sizeof *items);
    }
    list->items = items;
}

Value list_new(Machine *m, ValueKind kind, size_t capacity) {
    List *list = machine_alloc(m, 1, sizeof *list);
    reserve(m, list, capacity);
    return (Value){.kind = kind, .list = list};
}

void list_push(Machine *m, List *list, Value item) {
    reserve(m, list, list->count + 1);
    list->items[list->count++] = item;
}

void list_extend(Machine *m, List *list, Value iterable) {
    if (value_has_list(iterable)) {
        size_t count = iterable.list->count; // it may be `list` itself
        machine_spend(m, count);
        reserve(m, list, list->count + count);
        for (size_t i = 0; i < count; i++) {
            list_push(m, list, iterable.list->items[i]);
        }
        return;
    }
    Iterator *iterator = value_iterate(m, iterable);
    for (Value item; iterator_next(m, iterator, &item);) {
        list_push(m, list, item);
    }
}

Value list_from(Machine *m, ValueKind kind, Value iterable) {
    Value result = list_new(m, kind, 0);
    list_extend(m, result.list, iterable);
    return result;
}

static Value list_remove_at(Machine *m, List *list, size_t index) {
    Value item = list->items[index];
    list->count--;
    machine_spend(m, (list->count - index) / 4);
    memmove(list->items + index, list->items + index + 1, (list->count - index) * sizeof item);
    return item;
}

Value pair_new(Machine *m, Value first, Value second) {
    Value pair = list_new(m, VALUE_TUPLE, 2);
    list_push(m, pair.list, first);
    list_push(m, pair.list, second);
    return pair;
}

// Dicts

static uint64_t mix(uint64_t bits) {
    bits = (bits ^ (bits >> 32)) * UINT64_C(0x9E3779B97F4A7C15);
    return bits ^ (bits >> 29);
}

static uint64_t hash_key(Machine *m, Value key) {
    machine_spend(m, 1);
    if (key.kind == VALUE_STRING) {
        machine_spend(m, key.string.len / 64);
        return hash_str(key.string).low;
    }
    if (key.kind == VALUE_NONE) {
        return 0;
    }
    if (value_is_number(key) && !isnan(number_as_float(key))) {
        double real = number_as_float(key) + 0.0; // 1 and 1.0 are one key, as are 0.0 and -0.0
        uint64_t bits = 0;
        memcpy(&bits, &real, sizeof bits);
        // Beyond 2**53, neighbouring integers round to one double.
        bool is_whole = real >= -0x1p63 && real < 0x1p63 && real == floor(real);
        return mix(value_is_integer(key) ? (uint64_t)key.integer
                   : is_whole            ? (uint64_t)(int64_t)real
                                         : bits);
    }
    if (key.kind == VALUE_LIST || key.kind == VALUE_DICT || key.kind == VALUE_SET) {
        machine_raise(m, TYPE_ERROR, "%s cannot be a dict key or set member",
                      value_describe(m, key));
    }
    if (key.kind != VALUE_TUPLE) {
        machine_fail(m, "%s cannot be a dict key or set member", value_describe(m, key));
    }
    uint64_t hash = 1;
    machine_enter_value(m);
    for (size_t i = 0; i < key.list->count; i++) {
        hash = mix(hash * 31 + hash_key(m, key.list->items[i]));
    }
    machine_leave_value(m);
    return hash;
}

// The bucket that holds `key`, or the empty one where it belongs.
static uint32_t *find_bucket(Machine *m, const Dict *dict, Value key) {
    size_t mask = dict->bucket_count - 1;
    size_t i = (size_t)hash_key(m, key) & mask;
    while (dict->buckets[i] != 0 &&
           !value_same_item(m, dict->keys.items[dict->buckets[i] - 1], key)) {
        i = (i + 1) & mask;
    }
    return &dict->buckets[i];
}

static void rebuild_buckets(Machine *m, Dict *dict, size_t bucket_count) {
    dict->bucket_count = bucket_count;
    dict->buckets = machine_alloc(m, bucket_count, sizeof *dict->buckets);
    for (size_t i = 0; i < dict->keys.count; i++) {
        *find_bucket(m, dict, dict->keys.items[i]) = (uint32_t)i + 1;
    }
}

Value dict_new_for(Machine *m, ValueKind kind, size_t capacity) {
    Dict *dict = machine_alloc(m, 1, sizeof *dict);
    reserve(m, &dict->keys, capacity);
    reserve(m, &dict->values, capacity);
    size_t bucket_count = 8;
    while (bucket_count < 2 * capacity) {
        bucket_count *= 2;
    }
    rebuild_buckets(m, dict, bucket_count);
    return (Value){.kind = kind, .dict = dict};
}

Value dict_new(Machine *m, ValueKind kind) {
    return dict_new_for(m, kind, 0);
}

Value *dict_find(Machine *m, const Dict *dict, Value key) {
    uint32_t bucket = *find_bucket(m, dict, key);
    return bucket != 0 ? &dict->values.items[bucket - 1] : NULL;
}

void dict_set(Machine *m, Dict *dict, Value key, Value value) {
    uint32_t *bucket = find_bucket(m, dict, key);
    if (*bucket != 0) {
        dict->values.items[*bucket - 1] = value;
        return;
    }
    list_push(m, &dict->keys, key);
    list_push(m, &dict->values, value);
    *bucket = (uint32_t)dict->keys.count;
    if (dict->keys.count * 2 > dict->bucket_count) {
        rebuild_buckets(m, dict, dict->bucket_count * 4);
    }
}

void dict_update(Machine *m, Dict *dict, Value dict_or_pairs) {
    if (dict_or_pairs.kind == VALUE_DICT) {
        const Dict *source = dict_or_pairs.dict;
        for (size_t i = 0; i < source->keys.count; i++) {
            dict_set(m, dict, source->keys.items[i], source->values.items[i]);
        }
        return;
    }
    Iterator *iterator = value_iterate(m, dict_or_pairs);
    for (Value item; iterator_next(m, iterator, &item);) {
        const List *pair = list_from(m, VALUE_TUPLE, item).list;
        if (pair->count != 2) {
            machine_raise(m, VALUE_ERROR, "a dict needs pairs, not %s", value_describe(m, item));
        }
        dict_set(m, dict, pair->items[0], pair->items[1]);
    }
}

Value dict_copy(Machine *m, Value dict_or_set) {
    Value copy = dict_new(m, dict_or_set.kind);
    dict_update(m, copy.dict, (Value){.kind = VALUE_DICT, .dict = dict_or_set.dict});
    return copy;
}

// Its value; unset when absent.
static Value dict_remove(Machine *m, Dict *dict, Value key) {
    uint32_t bucket = *find_bucket(m, dict, key);
    if (bucket == 0) {
        return (Value){0};
    }
    list_remove_at(m, &dict->keys, bucket - 1);
    Value value = list_remove_at(m, &dict->values, bucket - 1);
    rebuild_buckets(m, dict, dict->bucket_count);
    return value;
}

static Value dict_entry(Machine *m, Value dict_or_view, size_t index) {
    Value key = dict_or_view.dict->keys.items[index];
    Value value = dict_or_view.dict->values.items[index];
    if (dict_or_view.kind == VALUE_ITEMS) {
        return pair_new(m, key, value);
    }
    return dict_or_view.kind == VALUE_VALUES ? value : key;
}

// Ranges

Value range_new(Machine *m, int64_t start, int64_t stop, int64_t step) {
    uint64_t length = 0;
    if (step > 0 ? start < stop : start > stop) {
        uint64_t span =
            step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
        length = (span - 1) / integer_magnitude(step) + 1;
    }
    if (length > INT64_MAX) {
        machine_fail_overflow(m);
    }
    Range *range = machine_alloc(m, 1, sizeof *range);
    *range = (Range){start, stop, step, (int64_t)length};
    return (Value){.kind = VALUE_RANGE, .range = range};
}

static int64_t range_item(const Range *range, int64_t index) {
    return (int64_t)((uint64_t)range->start + (uint64_t)index * (uint64_t)range->step);
}

// Lengths, items and slices.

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

// Stepping through containers. Iterators are lazy and single-use, as in Python.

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

// The methods of lists, tuples, dicts and sets.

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
