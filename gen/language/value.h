// The values that programs compute with, and what Python does with them.
// A function that takes the Machine may end the evaluation with an error instead of returning.
#ifndef SPVGEN_LANGUAGE_VALUE_H
#define SPVGEN_LANGUAGE_VALUE_H

#include "language/datum.h"

typedef struct Machine Machine;
typedef struct Builtin Builtin;
typedef struct Frame Frame;
typedef struct Value Value;

typedef enum ValueKind {
    VALUE_UNSET, // a variable or an optional argument that has no value
    VALUE_NONE,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_TUPLE,
    VALUE_DICT,
    VALUE_SET,
    VALUE_RANGE,
    VALUE_KEYS,
    VALUE_VALUES,
    VALUE_ITEMS,
    VALUE_ITERATOR,
    VALUE_FUNCTION,
    VALUE_BUILTIN,
    VALUE_METHOD,
    VALUE_MODULE,
    VALUE_VARIABLES, // what locals() and globals() return
    VALUE_EXCEPTION,
    VALUE_ANNOTATION, // List[int], `...` and the like
    VALUE_KIND_COUNT,
} ValueKind;

#define KIND_BIT(kind) (UINT32_C(1) << (kind))

typedef struct List {
    Value *items;
    size_t count;
    size_t capacity;
} List;

// `keys` and `values` are dense and in insertion order.
typedef struct Dict {
    List keys;
    List values;
    uint32_t *buckets; // an index plus one, or 0
    size_t bucket_count;
} Dict;

typedef struct Range {
    int64_t start;
    int64_t stop;
    int64_t step;
    int64_t length;
} Range;

struct Value {
    ValueKind kind;
    bool is_macro_text; // as in Datum
    union {
        int64_t integer; // a bool too
        double real;
        Str string; // also a module's name
        List *list; // a tuple too
        Dict *dict; // also a set and a view
        struct {
            Dict *locals; // of a def, or NULL for the globals of `file`
            uint32_t file;
        } variables;
        const Range *range;
        struct Iterator *iterator;
        const struct Function *function;
        const Builtin *builtin;
        const struct Method *method;
        const struct Exception *exception;
        uint32_t kinds; // of an annotation: the KIND_BITs of its instances, or 0 if not known
    };
};

typedef struct Function {
    const struct Node *node;
    Frame *enclosing;
    const Value *defaults; // for each parameter
} Function;

typedef struct Method {
    const Builtin *builtin;
    Value self; // unset for str.upper and the like, which take it as their first argument
} Method;

// Each kind of iterator uses the fields that it needs.
typedef struct Iterator {
    bool (*next)(Machine *m, struct Iterator *self, Value *item);
    Value source;
    int64_t position;
    size_t count;
    struct Iterator **inner;
    const struct Node *node;
    Frame *frame;
    bool is_done;
    bool is_running;
    bool is_reversed;
} Iterator;

typedef enum Operator {
    OP_NONE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_INVERT,
    OP_EQUAL, // the comparisons come last
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_IN,
    OP_NOT_IN,
    OP_IS,
    OP_IS_NOT,
    OPERATOR_COUNT,
} Operator;

static inline Value value_none(void) {
    return (Value){.kind = VALUE_NONE};
}

static inline Value value_bool(bool truth) {
    return (Value){.kind = VALUE_BOOL, .integer = truth};
}

static inline Value value_int(int64_t integer) {
    return (Value){.kind = VALUE_INT, .integer = integer};
}

static inline Value value_float(double real) {
    return (Value){.kind = VALUE_FLOAT, .real = real};
}

static inline Value value_string(Str string) {
    return (Value){.kind = VALUE_STRING, .string = string};
}

static inline bool value_is_integer(Value value) {
    return value.kind == VALUE_INT || value.kind == VALUE_BOOL;
}

static inline bool value_is_number(Value value) {
    return value_is_integer(value) || value.kind == VALUE_FLOAT;
}

static inline bool value_has_list(Value value) {
    return value.kind == VALUE_LIST || value.kind == VALUE_TUPLE;
}

static inline bool value_is_sequence(Value value) {
    return value_has_list(value) || value.kind == VALUE_STRING || value.kind == VALUE_RANGE;
}

static inline bool value_is_view(Value value) {
    return value.kind == VALUE_KEYS || value.kind == VALUE_VALUES || value.kind == VALUE_ITEMS;
}

static inline bool value_is_callable(Value value) {
    return value.kind == VALUE_FUNCTION || value.kind == VALUE_BUILTIN ||
           value.kind == VALUE_METHOD;
}

// Neither unset nor None.
static inline bool value_is_given(Value value) {
    return value.kind != VALUE_UNSET && value.kind != VALUE_NONE;
}

// Containers
Value list_new(Machine *m, ValueKind kind, size_t capacity);
void list_push(Machine *m, List *list, Value item);
void list_extend(Machine *m, List *list, Value iterable);
Value list_from(Machine *m, ValueKind kind, Value iterable);
Value pair_new(Machine *m, Value first, Value second);
Value dict_new(Machine *m, ValueKind kind);
Value dict_new_for(Machine *m, ValueKind kind, size_t capacity);
Value *dict_find(Machine *m, const Dict *dict, Value key); // NULL when absent
void dict_set(Machine *m, Dict *dict, Value key, Value value);
void dict_update(Machine *m, Dict *dict, Value dict_or_pairs);
Value dict_copy(Machine *m, Value dict_or_set);
Value range_new(Machine *m, int64_t start, int64_t stop, int64_t step);

// Lengths, items and slices
int64_t value_length(Machine *m, Value value);
Value value_index(Machine *m, Value container, Value index);
void value_set_index(Machine *m, Value container, Value index, Value item);
Value value_remove_index(Machine *m, Value container, Value index); // returns the item
Value value_slice(Machine *m, Value container, Value start, Value stop, Value step);
int64_t slice_bound(Machine *m, Value bound, int64_t length, int64_t otherwise); // not above length

// Iterators
Iterator *iterator_new(Machine *m, bool (*next)(Machine *, Iterator *, Value *));
Iterator *value_iterate(Machine *m, Value iterable);
bool iterator_next(Machine *m, Iterator *iterator, Value *item);
Value iterator_value(Iterator *iterator);

// Truth and comparison
bool value_is_true(Machine *m, Value value);
bool value_same_item(Machine *m, Value a, Value b); // equality as containers test it
bool value_compare(Machine *m, Operator operation, Value a, Value b);
size_t string_find(Machine *m, Str text, Str needle, size_t from); // or STR_NOT_FOUND

// Operators
Operator operator_from_symbol(Str symbol); // OP_NONE if it is none
Value value_unary(Machine *m, Operator operation, Value operand);
Value value_binary(Machine *m, Operator operation, Value a, Value b);
Value value_update(Machine *m, Operator operation, Value a, Value b); // a += b and the like

// Types
bool value_is_type(
    Value value); // whether it can be part of an annotation, as int and List[int] can
Value type_union(Value a, Value b);
Value type_from_typing(Str name);

// Numbers
Value integer_binary(Machine *m, Operator operation, int64_t a, int64_t b);
Value float_binary(Machine *m, Operator operation, double a, double b);
int64_t integer_from_float(Machine *m, double real); // truncates
uint64_t integer_magnitude(int64_t integer);
double number_as_float(Value number);

// Text. The printers append to the machine's text.
const char *value_type_name(Value value);
const char *value_describe(Machine *m, Value value);       // short, for a message; never fails
const char *value_describe_typed(Machine *m, Value value); // as in "3 (int)"
void value_print(Machine *m, Value value);                 // as str()
Value value_to_string(Machine *m, Value value, char conversion); // 's' or 'r'

#endif
