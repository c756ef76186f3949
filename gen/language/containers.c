// Building lists, tuples, dicts, sets and ranges.
#include "base/hash.h"
#include "language/machine.h"

#include <math.h>
#include <string.h>

static void reserve(Machine *m, List *list, size_t needed) {
    if (needed <= list->capacity) {
        return;
    }
    if (needed > LANGUAGE_MAX_ITEMS) {
        machine_fail_limit(m, "container size", LANGUAGE_MAX_ITEMS, "items");
    }
    size_t doubled =
        list->capacity * 2 < LANGUAGE_MAX_ITEMS ? list->capacity * 2 : LANGUAGE_MAX_ITEMS;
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

Value list_remove_at(Machine *m, List *list, size_t index) {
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

Value dict_remove(Machine *m, Dict *dict, Value key) {
    uint32_t bucket = *find_bucket(m, dict, key);
    if (bucket == 0) {
        return (Value){0};
    }
    list_remove_at(m, &dict->keys, bucket - 1);
    Value value = list_remove_at(m, &dict->values, bucket - 1);
    rebuild_buckets(m, dict, dict->bucket_count);
    return value;
}

Value dict_entry(Machine *m, Value dict_or_view, size_t index) {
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

int64_t range_item(const Range *range, int64_t index) {
    return (int64_t)((uint64_t)range->start + (uint64_t)index * (uint64_t)range->step);
}
