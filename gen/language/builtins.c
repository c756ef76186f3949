// Python's built-in functions, but for those of numbers.
#include "language/builtins.h"

#include <math.h>

// Built-ins that make or inspect one value, and those that reach the template's surroundings.

// Unlike str.strip(), int() and float() do not skip the separators U+001C to U+001F.
static Str number_text(Machine *m, Str text) {
    machine_spend(m, 16 + text.len);
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] >= 0x1C && text.ptr[i] <= 0x1F) {
            return text;
        }
    }
    text = chars_trim_end(chars_trim_start(text));
    if (!chars_are_ascii(text)) {
        machine_fail(m, "only ASCII text can be read as a number, not %s",
                     value_describe(m, value_string(text)));
    }
    return text;
}

static Value parse_int(Machine *m, const Call *call) {
    int64_t base = argument_integer_or(m, call, 1, 10);
    if (base < 0 || base == 1 || base > 36) {
        argument_fail_value(m, call, 1, "0, or from 2 to 36");
    }
    Str text = number_text(m, argument_string(m, call, 0));
    int64_t result = 0;
    NumberSyntax syntax = chars_to_integer(text, (unsigned)base, &result);
    if (syntax == NUMBER_TOO_LARGE) {
        machine_fail_overflow(m);
    }
    if (syntax == NUMBER_MALFORMED) {
        machine_raise(m, VALUE_ERROR, "int() cannot read %s as an integer",
                      value_describe(m, call->values[0]));
    }
    return value_int(result);
}

static Value run_int(Machine *m, const Call *call) {
    Value value = call->values[0];
    bool has_base = call->values[1].kind != VALUE_UNSET;
    if (value.kind == VALUE_UNSET) {
        if (has_base) {
            machine_raise(m, TYPE_ERROR, "int() is missing the string to read");
        }
        return value_int(0);
    }
    if (value.kind == VALUE_STRING || has_base) {
        return parse_int(m, call);
    }
    if (!value_is_number(value)) {
        argument_fail_type(m, call, 0, "a number or a string");
    }
    return value_int(value.kind == VALUE_FLOAT ? integer_from_float(m, value.real) : value.integer);
}

static Value run_float(Machine *m, const Call *call) {
    Value value = call->values[0];
    double result = 0;
    if (value.kind == VALUE_STRING) {
        if (!chars_to_float(number_text(m, value.string), &result)) {
            machine_raise(m, VALUE_ERROR, "float() cannot read %s as a number",
                          value_describe(m, value));
        }
    } else if (value.kind != VALUE_UNSET) {
        result = argument_float(m, call, 0);
    }
    return value_float(result);
}

static Value run_bool(Machine *m, const Call *call) {
    return value_bool(value_is_true(m, call->values[0]));
}

static Value run_str(Machine *m, const Call *call) {
    Value value = call->values[0];
    return value.kind == VALUE_UNSET ? value_string(STR("")) : value_to_string(m, value, 's');
}

static Value run_repr(Machine *m, const Call *call) {
    return value_to_string(m, call->values[0], 'r');
}

static Value formatted(Machine *m, Value value, Str specification) {
    size_t start = m->text.len;
    format_value(m, value, specification);
    return text_take(m, start);
}

static Value run_format(Machine *m, const Call *call) {
    bool is_plain = call->values[1].kind == VALUE_UNSET;
    return formatted(m, call->values[0], is_plain ? STR("") : argument_string(m, call, 1));
}

static Value run_hex(Machine *m, const Call *call) {
    return formatted(m, value_int(argument_integer(m, call, 0)), STR("#x"));
}

static Value run_bin(Machine *m, const Call *call) {
    return formatted(m, value_int(argument_integer(m, call, 0)), STR("#b"));
}

static Value run_chr(Machine *m, const Call *call) {
    int64_t code_point = argument_integer(m, call, 0);
    return format_character(m, code_point,
                            code_point == (int32_t)code_point ? VALUE_ERROR : OVERFLOW_ERROR);
}

static Value run_ord(Machine *m, const Call *call) {
    Str text = argument_string(m, call, 0);
    uint32_t code_point = 0;
    if (text.len == 0 || utf8_decode(text, &code_point) != text.len) {
        argument_fail_type(m, call, 0, "one character");
    }
    return value_int(code_point);
}

// Containers

static Value sequence_of(Machine *m, ValueKind kind, Value iterable) {
    return iterable.kind == VALUE_UNSET ? list_new(m, kind, 0) : list_from(m, kind, iterable);
}

static Value run_list(Machine *m, const Call *call) {
    return sequence_of(m, VALUE_LIST, call->values[0]);
}

static Value run_tuple(Machine *m, const Call *call) {
    return sequence_of(m, VALUE_TUPLE, call->values[0]);
}

static Value run_set(Machine *m, const Call *call) {
    Value source = call->values[0];
    source.kind = source.kind == VALUE_SET ? VALUE_KEYS : source.kind;
    const List *members = sequence_of(m, VALUE_TUPLE, source).list;
    Value set = dict_new(m, VALUE_SET);
    for (size_t i = 0; i < members->count; i++) {
        dict_set(m, set.dict, members->items[i], value_none());
    }
    return set;
}

Value dict_run_update(Machine *m, Value dict, const Call *call) {
    if (call->rest_count > 1) {
        machine_raise(m, TYPE_ERROR, "%s() takes at most 1 positional argument, not %zu",
                      call->builtin->name, call->rest_count);
    }
    if (call->rest_count == 1) {
        dict_update(m, dict.dict, call->rest[0].value);
    }
    for (size_t i = 0; i < call->keyword_count; i++) {
        dict_set(m, dict.dict, value_string(call->keywords[i].keyword), call->keywords[i].value);
    }
    return dict;
}

static Value run_dict(Machine *m, const Call *call) {
    return dict_run_update(m, dict_new(m, VALUE_DICT), call);
}

static Value run_range(Machine *m, const Call *call) {
    int64_t first = argument_integer(m, call, 0);
    if (call->values[1].kind == VALUE_UNSET) {
        return range_new(m, 0, first, 1);
    }
    int64_t stop = argument_integer(m, call, 1);
    int64_t step = argument_integer_or(m, call, 2, 1);
    if (step == 0) {
        argument_fail_value(m, call, 2, "a non-zero step");
    }
    return range_new(m, first, stop, step);
}

static Value run_len(Machine *m, const Call *call) {
    return value_int(value_length(m, call->values[0]));
}

// The surroundings

static Value run_globals(Machine *m, const Call *call) {
    (void)call;
    return globals_value(position_file(m->at));
}

static Value run_locals(Machine *m, const Call *call) {
    Frame *frame = m->frame;
    if (frame == NULL) {
        return run_globals(m, call);
    }
    if (!frame->scope->is_top_level_def) {
        machine_fail(m, "locals() is not supported in a comprehension, lambda or nested def; "
                        "use globals() for the variant's parameters");
    }
    if (frame->locals_dict == NULL) {
        frame->locals_dict = dict_new(m, VALUE_DICT).dict;
    }
    machine_spend(m, frame->scope->variables.count);
    for (size_t i = 0; i < frame->scope->variables.count; i++) {
        if (frame->slots[i].kind != VALUE_UNSET) {
            Value name = value_string(frame->scope->variables.items[i]);
            dict_set(m, frame->locals_dict, name, frame->slots[i]);
        }
    }
    return (Value){.kind = VALUE_VARIABLES, .variables.locals = frame->locals_dict};
}

static void add_joined(Machine *m, const Call *call, Str separator) {
    for (size_t i = 0; i < call->rest_count; i++) {
        text_add(m, i > 0 ? separator : STR(""));
        value_print(m, call->rest[i].value);
    }
}

static Value run_print(Machine *m, const Call *call) {
    if (value_is_given(call->values[3])) {
        machine_fail(m, "print() to a file is not supported");
    }
    size_t start = m->text.len;
    add_joined(m, call, value_is_given(call->values[0]) ? argument_string(m, call, 0) : STR(" "));
    text_add(m, value_is_given(call->values[1]) ? argument_string(m, call, 1) : STR("\n"));
    Str text = text_since(m, start);
    if (m->printed.len + text.len > LANGUAGE_MIB(LANGUAGE_MAX_OUTPUT_MIB)) {
        machine_fail_limit(m, "print() output size", LANGUAGE_MAX_OUTPUT_MIB, "MiB");
    }
    buf_add(&m->printed, text);
    m->text.len = start;
    return value_none();
}

const Builtin builtin_conversions[] = {
    {"int", run_int, BY_NAME_TOO, 0, {"", "base"}},
    {"float", run_float, BY_POSITION, 0, {""}},
    {"bool", run_bool, BY_POSITION, 0, {""}},
    {"str", run_str, BY_NAME_TOO, 0, {"object"}},
    {"repr", run_repr, BY_POSITION, 1, {""}},
    {"format", run_format, BY_POSITION, 1, {"", ""}},
    {"hex", run_hex, BY_POSITION, 1, {""}},
    {"bin", run_bin, BY_POSITION, 1, {""}},
    {"chr", run_chr, BY_POSITION, 1, {""}},
    {"ord", run_ord, BY_POSITION, 1, {""}},
    {"list", run_list, BY_POSITION, 0, {""}},
    {"tuple", run_tuple, BY_POSITION, 0, {""}},
    {"set", run_set, BY_POSITION, 0, {""}},
    {"dict", run_dict, ANY_ARGUMENTS, 0, {NULL}},
    {"range", run_range, BY_POSITION, 1, {"", "", ""}},
    {"len", run_len, BY_POSITION, 1, {""}},
    {"globals", run_globals, BY_POSITION, 0, {NULL}},
    {"locals", run_locals, BY_POSITION, 0, {NULL}},
    {"print", run_print, THEN_REST, 0, {"sep", "end", "flush", "file"}},
    {0},
};

// Built-ins that consume or make iterators, and itertools.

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

// Types as values: isinstance(), type(), and what annotations are made of.

enum {
    SEQUENCES = KIND_BIT(VALUE_STRING) | KIND_BIT(VALUE_LIST) | KIND_BIT(VALUE_TUPLE) |
                KIND_BIT(VALUE_RANGE),
    MAPPINGS = KIND_BIT(VALUE_DICT) | KIND_BIT(VALUE_VARIABLES),
    VIEWS = KIND_BIT(VALUE_KEYS) | KIND_BIT(VALUE_VALUES) | KIND_BIT(VALUE_ITEMS),
};

typedef struct NamedType {
    const char *name;
    uint32_t kinds;
} NamedType;

static const NamedType built_in_types[] = {
    {"bool", KIND_BIT(VALUE_BOOL)},
    {"int", KIND_BIT(VALUE_INT) | KIND_BIT(VALUE_BOOL)},
    {"float", KIND_BIT(VALUE_FLOAT)},
    {"str", KIND_BIT(VALUE_STRING)},
    {"list", KIND_BIT(VALUE_LIST)},
    {"tuple", KIND_BIT(VALUE_TUPLE)},
    {"dict", MAPPINGS},
    {"set", KIND_BIT(VALUE_SET)},
    {"range", KIND_BIT(VALUE_RANGE)},
    {NULL, 0},
};

static const NamedType typing_types[] = {
    {"List", KIND_BIT(VALUE_LIST)},
    {"Tuple", KIND_BIT(VALUE_TUPLE)},
    {"Set", KIND_BIT(VALUE_SET)},
    {"Dict", MAPPINGS},
    {"Mapping", MAPPINGS},
    {"Sequence", SEQUENCES},
    {"Iterable", SEQUENCES | MAPPINGS | VIEWS | KIND_BIT(VALUE_SET) | KIND_BIT(VALUE_ITERATOR)},
    {NULL, 0},
};

static uint32_t kinds_named(const NamedType *types, Str name) {
    while (types->name != NULL && !str_is(name, types->name)) {
        types++;
    }
    return types->kinds;
}

// 0 if it is no type, or one whose instances are not known.
static uint32_t kinds_of(Value type) {
    if (type.kind == VALUE_BUILTIN) {
        return kinds_named(built_in_types, str_from(type.builtin->name));
    }
    return type.kind == VALUE_ANNOTATION ? type.kinds : 0;
}

static Value annotation_for(uint32_t kinds) {
    return (Value){.kind = VALUE_ANNOTATION, .kinds = kinds};
}

bool value_is_type(Value value) {
    return value.kind == VALUE_ANNOTATION || kinds_of(value) != 0;
}

Value type_union(Value a, Value b) {
    uint32_t left = a.kind == VALUE_NONE ? KIND_BIT(VALUE_NONE) : kinds_of(a);
    uint32_t right = b.kind == VALUE_NONE ? KIND_BIT(VALUE_NONE) : kinds_of(b);
    return annotation_for(left != 0 && right != 0 ? left | right : 0);
}

Value type_from_typing(Str name) {
    return annotation_for(kinds_named(typing_types, name));
}

const char *value_own_name(Machine *m, Value value) {
    if (value.kind == VALUE_FUNCTION && !str_is(value.function->node->scope->name, "lambda")) {
        machine_reserve(m, value.function->node->scope->name.len);
        return str_copy(m->scratch, value.function->node->scope->name);
    }
    if (value.kind == VALUE_BUILTIN && (value_is_type(value) || value_is_exception_type(value))) {
        return value.builtin->name;
    }
    return kinds_of(value) == KIND_BIT(VALUE_NONE) ? "NoneType" : NULL;
}

static bool is_instance(Machine *m, const Call *call, Value type) {
    Value value = call->values[0];
    machine_spend(m, 8);
    if (type.kind == VALUE_TUPLE) {
        bool found = false;
        machine_enter_value(m);
        for (size_t i = 0; i < type.list->count && !found; i++) {
            found = is_instance(m, call, type.list->items[i]);
        }
        machine_leave_value(m);
        return found;
    }
    if (value_is_exception_type(type)) {
        return value.kind == VALUE_EXCEPTION && exception_is_instance(m, value.exception, type);
    }
    uint32_t kinds = kinds_of(type);
    if (kinds == 0) {
        m->at = call->places[1];
        machine_raise(
            m,
            type.kind == VALUE_ANNOTATION || type.kind == VALUE_BUILTIN ? NOT_SUPPORTED
                                                                        : TYPE_ERROR,
            "argument 2 of isinstance() must be a type such as int, or a tuple of types, not %s",
            value_describe(m, type));
    }
    return (kinds & KIND_BIT(value.kind)) != 0;
}

static Value run_isinstance(Machine *m, const Call *call) {
    return value_bool(is_instance(m, call, call->values[1]));
}

static Value run_type(Machine *m, const Call *call) {
    Value value = call->values[0];
    if (call->values[1].kind != VALUE_UNSET) {
        machine_raise(m, call->values[2].kind != VALUE_UNSET ? NOT_SUPPORTED : TYPE_ERROR,
                      "type() takes one argument here, and cannot make a class");
    }
    if (value.kind == VALUE_NONE) {
        return annotation_for(KIND_BIT(VALUE_NONE));
    }
    if (value.kind == VALUE_EXCEPTION && value.exception->type != UNSPECIFIED_ERROR) {
        return builtin_value(&builtin_exceptions[value.exception->type]);
    }
    machine_spend(m, 8);
    const Builtin *type = builtin_find(builtin_conversions, str_from(value_type_name(value)));
    if (type == NULL) {
        machine_fail(m, "type() of %s is not supported", value_describe(m, value));
    }
    return builtin_value(type);
}

static Value run_callable(Machine *m, const Call *call) {
    (void)m;
    return value_bool(value_is_callable(call->values[0]));
}

const Builtin builtin_type_tests[] = {
    {"isinstance", run_isinstance, BY_POSITION, 2, {"", ""}},
    {"type", run_type, BY_POSITION, 1, {"", "", ""}},
    {"callable", run_callable, BY_POSITION, 1, {""}},
    {0},
};
