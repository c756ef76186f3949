// The Python subset, as the rest of the generator uses it: preludes, and strings with ${...}.
// Parsed things are immutable, so threads may share them. Nothing here can reach a file or a
// program.
#ifndef SPVGEN_LANGUAGE_LANGUAGE_H
#define SPVGEN_LANGUAGE_LANGUAGE_H

#include "base/diag.h"
#include "language/datum.h"

typedef struct Prelude Prelude;
typedef struct Library Library; // functions written in C against builtins.h

// A list that grows at its head, so that an inner scope shares its outer one and hides its names.
typedef struct NamedValue {
    Str name;
    Datum value;
    const struct NamedValue *outer;
} NamedValue;

typedef struct HostFunction {
    const char *name;
    size_t argument_count; // by position
    // Returns NULL, or an error message. The arguments last until the evaluation ends, and so must
    // the result and the message.
    const char *(*call)(void *context, const Datum *arguments, Datum *result);
    void *context;
} HostFunction;

// Of one evaluation.
typedef struct Limits {
    int steps;
    int items; // in one list, tuple, dict or set
    int memory_mib;
} Limits;

// What names mean, in the order that they are sought. Python's built-ins come last.
// Any part may be zero.
typedef struct Environment {
    const Library *inputs;    // a prelude's own code does not see these
    const NamedValue *values; // nor these
    const Prelude *prelude;
    const HostFunction *functions;
    size_t function_count;
    const Library *library;

    const Limits *limits;  // NULL for those of a template
    uint64_t *steps_taken; // each evaluation adds its own, for a caller that limits their sum.
                           // Passing the memory limit counts as all the steps that are allowed.
} Environment;

// Parses and runs a Python file, and returns the environment's prelude extended by its names, or
// NULL after an error. `text` is decoded, and must outlive the result. As an import can, it may
// change the earlier preludes' lists and dicts, so add all of them before any is used.
const Prelude *prelude_add(Arena *arena, const Environment *environment, const char *path, Str text,
                           Diags *diags);
Str prelude_printed(const Prelude *prelude); // what print() wrote; `prelude` may be NULL
// Whether the prelude, which may be NULL, gives `name` a string or an integer. With `table`, only
// an entry of the dict of that name counts.
bool prelude_find_scalar(const Prelude *prelude, const char *table, Str name, Datum *scalar);

// Text with any number of ${expression}. Braces nest, and a backslash outside them is just text.
typedef struct Interpolation Interpolation;

// NULL after an error. `start` is where the first character of `text` was written.
const Interpolation *interpolation_parse(Arena *arena, Str text, Loc start, Diags *diags);
bool interpolation_is_one_expression(const Interpolation *parsed);
// Text that is exactly one ${...} keeps the value's type, with a range, a dict's view or a
// generator as a list. Any other gives a string. Only the result goes into `arena`.
bool interpolation_evaluate(const Interpolation *parsed, const Environment *environment,
                            Arena *arena, Datum *result, Diags *diags);

#endif
