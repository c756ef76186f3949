// Built-ins that consume or make iterators, and itertools.
#include "language/builtins.h"

#include <math.h>

static Value apply_key(Machine *m, Value key, Value item) {
    CallArgument argument = {.value = item, .at = m->at};
    return value_is_given(key) ? value_call(m, key, &argument, 1) : item;
}

// A set may be read in any order when its members are all integers or all strings and no key
// function can make two of them tie.
static Value allow_set_if_order_is_moot(Machine *m, Value iterable, Value key) {
    if (iterable.kind != VALUE_SET || value_is_given(key)) {
        return iterable;
    }
    const List *members = &iterable.dict->keys;
    machine_spend(m, members->count);
    for (size_t i = 0; i < members->count; i++) {
        if (!value_is_integer(members->items[i]) && members->items[i].kind != VALUE_STRING) {
            machine_fail(m, "only a set of integers or of strings can be ordered");
        }
    }
    return (Value){.kind = VALUE_KEYS, .dict = iterable.dict};
}

// Reductions

static bool has_item_with_truth(Machine *m, Value iterable, bool wanted) {
    Iterator *iterator = value_iterate(m, iterable);
    for (Value item; iterator_next(m, iterator, &item);) {
        if (value_is_true(m, item) == wanted) {
            return true;
        }
    }
    return false;
}

static Value run_any(Machine *m, const Call *call) {
    return value_bool(has_item_with_truth(m, call->values[0], true));
}

static Value run_all(Machine *m, const Call *call) {
    return value_bool(!has_item_with_truth(m, call->values[0], false));
}

static Value run_sum(Machine *m, const Call *call) {
    Value total = call->values[1].kind != VALUE_UNSET ? call->values[1] : value_int(0);
    if (total.kind == VALUE_STRING) {
        machine_raise(m, TYPE_ERROR, "sum() cannot add strings; use \"\".join()");
    }
    Iterator *iterator = value_iterate(m, call->values[0]);
    for (Value item; iterator_next(m, iterator, &item);) {
        total = value_binary(m, OP_ADD, total, item);
    }
    return total;
}

static Value extreme(Machine *m, const Call *call, Operator beats) {
    Value key = call->values[0];
    Value fallback = call->values[1];
    if (call->rest_count == 0 || (call->rest_count > 1 && fallback.kind != VALUE_UNSET)) {
        machine_raise(m, TYPE_ERROR, "%s() takes one iterable, or several values and no default",
                      call->builtin->name);
    }
    Value source = call->rest_count == 1 ? call->rest[0].value : arguments_as_tuple(m, call);
    Iterator *iterator = value_iterate(m, allow_set_if_order_is_moot(m, source, key));
    Value best = fallback;
    Value best_rank = {0};
    for (Value item; iterator_next(m, iterator, &item);) {
        Value rank = apply_key(m, key, item);
        if (best_rank.kind == VALUE_UNSET || value_compare(m, beats, rank, best_rank)) {
            best = item;
            best_rank = rank;
        }
    }
    if (best.kind == VALUE_UNSET) {
        machine_raise(m, VALUE_ERROR, "%s() of an empty sequence", call->builtin->name);
    }
    return best;
}

static Value run_min(Machine *m, const Call *call) {
    return extreme(m, call, OP_LESS);
}

static Value run_max(Machine *m, const Call *call) {
    return extreme(m, call, OP_GREATER);
}

// Sorting

typedef struct Sort {
    const Value *ranks;
    Operator precedes;
    size_t *order;
    size_t *spare;
} Sort;

// With a nan among the values, the result would depend on the sorting algorithm.
static void refuse_nan(Machine *m, Value rank) {
    machine_spend(m, 1);
    if (rank.kind == VALUE_FLOAT && isnan(rank.real)) {
        machine_fail(m, "sorted() cannot order nan");
    }
    if (value_has_list(rank)) {
        machine_enter_value(m);
        for (size_t i = 0; i < rank.list->count; i++) {
            refuse_nan(m, rank.list->items[i]);
        }
        machine_leave_value(m);
    }
}

// qsort() is neither stable nor safe to leave by longjmp.
static void merge_sort(Machine *m, const Sort *sort, size_t start, size_t end) {
    if (end - start < 2) {
        return;
    }
    size_t middle = start + (end - start) / 2;
    merge_sort(m, sort, start, middle);
    merge_sort(m, sort, middle, end);
    machine_spend(m, end - start);
    size_t left = start;
    size_t right = middle;
    for (size_t i = start; i < end; i++) {
        bool takes_right =
            left == middle ||
            (right < end && value_compare(m, sort->precedes, sort->ranks[sort->order[right]],
                                          sort->ranks[sort->order[left]]));
        sort->spare[i] = sort->order[takes_right ? right++ : left++];
    }
    for (size_t i = start; i < end; i++) {
        sort->order[i] = sort->spare[i];
    }
}

Value list_sorted(Machine *m, Value iterable, Value key, bool reverse) {
    const List *items = list_from(m, VALUE_LIST, allow_set_if_order_is_moot(m, iterable, key)).list;
    Value *ranks = machine_alloc(m, items->count, sizeof *ranks);
    Sort sort = {
        .ranks = ranks,
        .precedes = reverse ? OP_GREATER : OP_LESS,
        .order = machine_alloc(m, items->count, sizeof(size_t)),
        .spare = machine_alloc(m, items->count, sizeof(size_t)),
    };
    for (size_t i = 0; i < items->count; i++) {
        ranks[i] = apply_key(m, key, items->items[i]);
        refuse_nan(m, ranks[i]);
        sort.order[i] = i;
    }
    merge_sort(m, &sort, 0, items->count);
    Value result = list_new(m, VALUE_LIST, items->count);
    for (size_t i = 0; i < items->count; i++) {
        list_push(m, result.list, items->items[sort.order[i]]);
    }
    return result;
}

static Value run_sorted(Machine *m, const Call *call) {
    if (call->rest_count > 0) {
        machine_raise(m, TYPE_ERROR,
                      "sorted() takes 'key' and 'reverse' only as keyword arguments");
    }
    return list_sorted(m, call->values[0], call->values[1],
                       argument_integer_or(m, call, 2, 0) != 0);
}

// Iterators

// `source` holds the function, and the value that ends it.
static bool next_called(Machine *m, Iterator *self, Value *item) {
    *item = value_call(m, self->source.list->items[0], NULL, 0);
    self->is_done = value_same_item(m, *item, self->source.list->items[1]);
    return !self->is_done;
}

static Value run_iter(Machine *m, const Call *call) {
    if (call->values[1].kind == VALUE_UNSET) {
        return iterator_value(value_iterate(m, call->values[0]));
    }
    if (!value_is_callable(call->values[0])) {
        argument_fail_type(m, call, 0, "a function");
    }
    Iterator *iterator = iterator_new(m, next_called);
    iterator->source = pair_new(m, call->values[0], call->values[1]);
    return iterator_value(iterator);
}

static Value run_next(Machine *m, const Call *call) {
    if (call->values[0].kind != VALUE_ITERATOR) {
        argument_fail_type(m, call, 0, "an iterator");
    }
    Value item;
    if (iterator_next(m, call->values[0].iterator, &item)) {
        return item;
    }
    if (call->values[1].kind == VALUE_UNSET) {
        machine_raise(m, STOP_ITERATION, "next() found no more items");
    }
    return call->values[1];
}

static bool next_reversed(Machine *m, Iterator *self, Value *item) {
    if (self->source.kind == VALUE_STRING) {
        *item = value_string(chars_last(self->source.string));
        self->source.string.len -= item->string.len;
        return item->string.len > 0;
    }
    int64_t index = --self->position;
    self->is_done = index < 0 || index >= value_length(m, self->source);
    if (!self->is_done) {
        *item = value_index(m, self->source, value_int(index));
    }
    return !self->is_done;
}

static Value run_reversed(Machine *m, const Call *call) {
    Value source = call->values[0];
    if (source.kind == VALUE_DICT || value_is_view(source)) {
        Iterator *entries = value_iterate(m, source);
        entries->is_reversed = true;
        return iterator_value(entries);
    }
    if (!value_is_sequence(source)) {
        argument_fail_type(m, call, 0, "a list, tuple, string, range or dict");
    }
    Iterator *iterator = iterator_new(m, next_reversed);
    iterator->source = source;
    iterator->position = value_length(m, source);
    return iterator_value(iterator);
}

static Iterator *iterate_each(Machine *m, bool (*next)(Machine *, Iterator *, Value *),
                              const Value *iterables, size_t count) {
    Iterator *iterator = iterator_new(m, next);
    iterator->inner = machine_alloc(m, count, sizeof *iterator->inner);
    iterator->count = count;
    for (size_t i = 0; i < count; i++) {
        iterator->inner[i] = value_iterate(m, iterables[i]);
    }
    return iterator;
}

static bool next_enumerated(Machine *m, Iterator *self, Value *item) {
    if (!iterator_next(m, self->inner[0], item)) {
        return false;
    }
    *item = pair_new(m, integer_binary(m, OP_ADD, self->source.integer, self->position++), *item);
    return true;
}

static Value run_enumerate(Machine *m, const Call *call) {
    Iterator *iterator = iterate_each(m, next_enumerated, call->values, 1);
    iterator->source = value_int(argument_integer_or(m, call, 1, 0));
    return iterator_value(iterator);
}

// The iterator `ended` has no more items, and those before it had one.
static void check_equal_lengths(Machine *m, const Iterator *zipped, size_t ended) {
    bool are_equal = ended == 0;
    for (size_t i = 1; are_equal && i < zipped->count; i++) {
        Value item;
        are_equal = !iterator_next(m, zipped->inner[i], &item);
    }
    if (!are_equal) {
        machine_raise(m, VALUE_ERROR, "the arguments of a strict zip() differ in length");
    }
}

// `source` says whether it is strict.
static bool next_zipped(Machine *m, Iterator *self, Value *item) {
    Value tuple = list_new(m, VALUE_TUPLE, self->count);
    for (size_t i = 0; i < self->count; i++) {
        if (!iterator_next(m, self->inner[i], item)) {
            if (self->source.integer != 0) {
                check_equal_lengths(m, self, i);
            }
            return false;
        }
        list_push(m, tuple.list, *item);
    }
    *item = tuple;
    return self->count > 0;
}

static Value run_zip(Machine *m, const Call *call) {
    const List *iterables = arguments_as_tuple(m, call).list;
    Iterator *iterator = iterate_each(m, next_zipped, iterables->items, iterables->count);
    iterator->source = value_bool(value_is_true(m, call->values[0]));
    return iterator_value(iterator);
}

static bool next_mapped(Machine *m, Iterator *self, Value *item) {
    CallArgument only;
    CallArgument *arguments = self->count == 1 ? &only : machine_alloc(m, self->count, sizeof only);
    for (size_t i = 0; i < self->count; i++) {
        arguments[i] = (CallArgument){.at = m->at};
        if (!iterator_next(m, self->inner[i], &arguments[i].value)) {
            return false;
        }
    }
    *item = value_call(m, self->source, arguments, self->count);
    return true;
}

static Value run_map(Machine *m, const Call *call) {
    if (call->rest_count == 0) {
        machine_raise(m, TYPE_ERROR, "map() takes a function and at least one iterable");
    }
    const List *iterables = arguments_as_tuple(m, call).list;
    Iterator *iterator = iterate_each(m, next_mapped, iterables->items, iterables->count);
    iterator->source = call->values[0];
    return iterator_value(iterator);
}

static bool next_filtered(Machine *m, Iterator *self, Value *item) {
    while (iterator_next(m, self->inner[0], item)) {
        if (value_is_true(m, apply_key(m, self->source, *item))) {
            return true;
        }
    }
    return false;
}

static Value run_filter(Machine *m, const Call *call) {
    Iterator *iterator = iterate_each(m, next_filtered, &call->values[1], 1);
    iterator->source = call->values[0];
    return iterator_value(iterator);
}

// `source` holds the lists to combine, and `position` counts in their mixed radix.
static bool next_combination(Machine *m, Iterator *self, Value *item) {
    const List *lists = self->source.list;
    *item = list_from(m, VALUE_TUPLE, self->source);
    uint64_t rest = (uint64_t)self->position++;
    for (size_t i = lists->count; i-- > 0;) {
        const List *choices = lists->items[i].list;
        if (choices->count == 0) {
            return false;
        }
        item->list->items[i] = choices->items[rest % choices->count];
        rest /= choices->count;
    }
    return rest == 0;
}

static Value run_product(Machine *m, const Call *call) {
    Value lists = arguments_as_tuple(m, call);
    for (size_t i = 0; i < lists.list->count; i++) {
        lists.list->items[i] = list_from(m, VALUE_TUPLE, lists.list->items[i]);
    }
    int64_t repeat = argument_integer_or(m, call, 0, 1);
    if (repeat < 0) {
        argument_fail_value(m, call, 0, "0 or more");
    }
    Iterator *iterator = iterator_new(m, next_combination);
    iterator->source = value_binary(m, OP_MULTIPLY, lists, value_int(repeat));
    return iterator_value(iterator);
}

// inner[0] yields iterables, and `source` iterates over the current one.
static bool next_chained(Machine *m, Iterator *self, Value *item) {
    while (self->source.kind == VALUE_UNSET || !iterator_next(m, self->source.iterator, item)) {
        self->is_done = !iterator_next(m, self->inner[0], item);
        if (self->is_done) {
            return false;
        }
        self->source = iterator_value(value_iterate(m, *item));
    }
    return true;
}

static Value run_chain(Machine *m, const Call *call) {
    Value iterables = arguments_as_tuple(m, call);
    return iterator_value(iterate_each(m, next_chained, &iterables, 1));
}

static Value run_from_iterable(Machine *m, const Call *call) {
    return iterator_value(iterate_each(m, next_chained, call->values, 1));
}

const Builtin builtin_itertools[] = {
    {"chain", run_chain, THEN_REST, 0, {NULL}},
    {"product", run_product, THEN_REST, 0, {"repeat"}},
    {0},
};
const Builtin builtin_chain_from_iterable = {
    "from_iterable", run_from_iterable, BY_POSITION, 1, {""}};

const Builtin builtin_iteration[] = {
    {"any", run_any, BY_POSITION, 1, {""}},
    {"all", run_all, BY_POSITION, 1, {""}},
    {"sum", run_sum, BY_NAME_TOO, 1, {"", "start"}},
    {"min", run_min, THEN_REST, 0, {"key", "default"}},
    {"max", run_max, THEN_REST, 0, {"key", "default"}},
    {"sorted", run_sorted, THEN_REST, 1, {"", "key", "reverse"}},
    {"reversed", run_reversed, BY_POSITION, 1, {""}},
    {"enumerate", run_enumerate, BY_NAME_TOO, 1, {"iterable", "start"}},
    {"zip", run_zip, THEN_REST, 0, {"strict"}},
    {"filter", run_filter, BY_POSITION, 2, {"", ""}},
    {"iter", run_iter, BY_POSITION, 1, {"", ""}},
    {"next", run_next, BY_POSITION, 1, {"", ""}},
    {"map", run_map, THEN_REST, 1, {""}},
    {0},
};
