// Functions and methods written in C, and how they receive their arguments.
#ifndef SPVGEN_LANGUAGE_BUILTINS_H
#define SPVGEN_LANGUAGE_BUILTINS_H

#include "language/machine.h"

enum { BUILTIN_MAX_PARAMETERS = 8 };

typedef struct Call {
    const Builtin *builtin;
    Value self;
    Value values[BUILTIN_MAX_PARAMETERS]; // unset where an optional argument was left out
    uint32_t places[BUILTIN_MAX_PARAMETERS];
    const CallArgument *rest; // surplus positional arguments
    size_t rest_count;
    const CallArgument *keywords; // all of them
    size_t keyword_count;
} Call;

typedef enum Signature {
    BY_POSITION,  // takes no keywords
    BY_NAME_TOO,  // as a def does; a parameter named "" is positional only
    THEN_REST,    // the required parameters, any more positional ones, the others by keyword only
    ANY_ARGUMENTS // any positional arguments and any keywords
} Signature;

struct Builtin {
    const char *name; // NULL ends a table
    Value (*run)(Machine *m, const Call *call);
    Signature signature;
    size_t required;
    const char *parameters[BUILTIN_MAX_PARAMETERS];
};

extern const Builtin builtin_conversions[];
extern const Builtin builtin_numeric[];
extern const Builtin builtin_iteration[];
extern const Builtin builtin_math[];
extern const Builtin builtin_type_tests[];
extern const Builtin builtin_exceptions[];
extern const Builtin builtin_itertools[]; // chain() comes first
extern const Builtin builtin_textwrap[];
extern const Builtin builtin_chain_from_iterable;
extern const Builtin builtin_string_methods[];
extern const Builtin builtin_string_part_methods[];
extern const Builtin builtin_set_methods[];
extern const Builtin builtin_list_methods[];
extern const Builtin builtin_sequence_methods[]; // of tuples and ranges too
extern const Builtin builtin_dict_methods[];
extern const Builtin builtin_mapping_methods[]; // of variable tables too
extern const Builtin builtin_int_methods[];

static inline Value builtin_value(const Builtin *builtin) {
    return (Value){.kind = VALUE_BUILTIN, .builtin = builtin};
}

// Finding them by name
const Builtin *builtin_named(Str name); // NULL if there is none
const Builtin *builtin_find(const Builtin *table, Str name);
void builtin_offer(const Builtin *table, Suggestion *similar);
bool builtin_is_left_out(Str name); // Python has it, and this language does not
void builtin_offer_names(Suggestion *similar);
Value value_attribute(Machine *m, Value object, Str name);

// Modules
Value module_import(Machine *m, Str name);
Value module_member(Machine *m, Value module, Str name, ExceptionType if_absent);

// What several of them share

// Adds the arguments of dict() or update(), and returns `dict`.
Value dict_run_update(Machine *m, Value dict, const Call *call);
Value list_sorted(Machine *m, Value iterable, Value key, bool reverse);
const char *value_own_name(Machine *m, Value value); // its __name__, or NULL
bool value_is_exception_type(Value value);
bool exception_is_instance(Machine *m, const Exception *exception, Value exception_type);

// Each checks an argument's type, and points an error at it.
_Noreturn void argument_fail(Machine *m, const Call *call, size_t index, const char *expected);
_Noreturn void argument_fail_value(Machine *m, const Call *call, size_t index,
                                   const char *expected);
_Noreturn void argument_fail_type(Machine *m, const Call *call, size_t index, const char *expected);
Str argument_string(Machine *m, const Call *call, size_t index);
int64_t argument_integer(Machine *m, const Call *call, size_t index);
int64_t argument_integer_or(Machine *m, const Call *call, size_t index, int64_t otherwise);
double argument_float(Machine *m, const Call *call, size_t index);
Value arguments_as_tuple(Machine *m, const Call *call); // those in `rest`

// Python's three ways to format: format specifications, str.format() and the % operator.

typedef struct Format {
    Str fill;
    char align;    // '<', '>', '^', or '=' to pad after the sign
    char sign;     // '+', ' ', '-' or 0
    char grouping; // ',', '_' or 0
    char type;     // 0 when none was given
    bool alternate;
    int64_t width;
    int64_t precision; // -1 when none was given
} Format;

// These append to the machine's text, into which their arguments must not point.
void format_padded(Machine *m, const Format *format, Str prefix, Str body);
void format_value(Machine *m, Value value, Str specification);

Value format_character(Machine *m, int64_t code_point, ExceptionType out_of_range);

Value format_percent(Machine *m, Str pattern, Value operand);
Value format_method(Machine *m, const Call *call);

#endif
