// The state of one evaluation. An error ends it by a longjmp, so whatever is allocated while it
// runs belongs to the Machine.
#ifndef SPVGEN_LANGUAGE_MACHINE_H
#define SPVGEN_LANGUAGE_MACHINE_H

#include "base/diag.h"
#include "language/characters.h"
#include "language/language.h"
#include "language/limits.h"
#include "language/syntax.h"

#include <setjmp.h>

struct Frame {
    Frame *enclosing;
    const Scope *scope;
    Value *slots;
    Dict *locals_dict; // what locals() gave
};

typedef struct CallSite {
    const struct CallSite *caller;
    Str function;
    uint32_t at;
    unsigned depth;
} CallSite;

// The order of builtin_exceptions.
typedef enum ExceptionType {
    BASE_EXCEPTION,
    EXCEPTION,
    ARITHMETIC_ERROR,
    ZERO_DIVISION_ERROR,
    OVERFLOW_ERROR,
    ASSERTION_ERROR,
    ATTRIBUTE_ERROR,
    IMPORT_ERROR,
    MODULE_NOT_FOUND_ERROR,
    LOOKUP_ERROR,
    INDEX_ERROR,
    KEY_ERROR,
    NAME_ERROR,
    RUNTIME_ERROR,
    NOT_IMPLEMENTED_ERROR,
    STOP_ITERATION,
    TYPE_ERROR,
    VALUE_ERROR,
    // Python fails too, but with a type that is not known here: only `except Exception` catches it.
    UNSPECIFIED_ERROR,
    // Python has an answer, and this language does not: nothing catches it, as with machine_fail().
    NOT_SUPPORTED,
} ExceptionType;

typedef struct Exception {
    ExceptionType type;
    Str text; // as str() gives

    // For the diagnostic, once it has been raised
    const char *message;
    uint32_t at;
    const CallSite *call_site;
    Suggestion similar;
} Exception;

// A `try` statement in progress.
typedef struct Handler {
    struct Handler *outer;
    unsigned iterators; // as the machine had
    jmp_buf resume;
} Handler;

// Names that C code defines.
struct Library {
    Value (*find)(Machine *m, const Library *self, Str name); // unset when absent
    void (*offer)(const Library *self, Suggestion *similar);
};

// The global variables of one file.
typedef struct Globals {
    const Program *program;
    Value *slots;     // unset until first read or assigned
    bool *is_builtin; // for each slot: nothing hides Python's own meaning, which globals() lacks
    Map unnamed;      // those reached only by a computed name, as through globals()
} Globals;

// One file, after it has run. Only a later prelude can change its values: each evaluation copies
// those it uses.
struct Prelude {
    const Prelude *earlier;
    uint32_t file; // its number in positions
    Str name;      // as a module
    Globals globals;
    Map exports; // from a name to a Value
    VEC(Str) export_names;
    Str printed; // by this prelude and those before it
};

// The owner sets the first group of fields, and leaves the rest zero.
struct Machine {
    const Program *program;
    const Environment *environment;
    const Library *inputs; // sought before the environment, and only by `program`; may be NULL
    uint32_t file;         // the number of `program`, which is 0 unless it is a prelude
    Arena *scratch;
    Diags *diags;

    jmp_buf on_error;
    Handler *handler;
    const Exception *thrown;   // on its way to `handler`
    const Exception *handling; // what a bare `raise` raises again
    uint32_t at;               // what an error points at

    Globals *globals;   // by file number
    Map library_values; // so that all files share one value of each
    Map copies;         // from the address of a prelude's object to this evaluation's copy
    Frame *frame;       // NULL at the top level
    const CallSite *call_site;

    Buf text;          // strings being built, the innermost last
    char *spare_start; // room after the latest concatenation, for the next one
    char *spare_end;
    Buf output;
    Buf output_lines; // of uint32_t
    Buf printed;

    Limits limits;
    size_t steps;
    size_t allocated;
    unsigned depth;
    unsigned value_nesting;
    unsigned iterators; // in progress
};

// How a statement ended. A returned value travels beside it.
typedef enum Flow { FLOW_NEXT, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN } Flow;

typedef struct CallArgument {
    Value value;
    Str keyword; // ptr is NULL for a positional one
    uint32_t at;
} CallArgument;

// Calls `work`, and returns false if it ends in an error.
bool machine_try(Machine *m, void (*work)(Machine *m, void *context), void *context);
void machine_free(Machine *m);

// Errors that no `except` catches. They are for limits, and for what Python would do and
// this language does not, where running a handler would give another result than Python's.
_Noreturn void machine_fail(Machine *m, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void machine_fail_near(Machine *m, const Suggestion *similar, const char *format, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void machine_fail_limit(Machine *m, const char *name, int limit, const char *unit);
_Noreturn void machine_fail_overflow(Machine *m);

// Errors that Python has too, and `except` can catch
_Noreturn void machine_raise(Machine *m, ExceptionType type, const char *format, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void machine_raise_near(Machine *m, ExceptionType type, const Suggestion *similar,
                                  const char *format, ...) PRINTF_LIKE(4, 5);
// Python's globals() and locals() are dicts, which can do more than the tables here.
static inline ExceptionType type_error_unless_variables(Value value) {
    return value.kind == VALUE_VARIABLES ? NOT_SUPPORTED : TYPE_ERROR;
}
_Noreturn void machine_throw_here(Machine *m, Exception exception); // sets its place

// Limits and memory
void machine_reserve(Machine *m, size_t size); // counts memory that the caller allocates
void *machine_alloc(Machine *m, size_t count, size_t item_size); // zeroed
void machine_enter_value(Machine *m);
void machine_leave_value(Machine *m);
void machine_check_string(Machine *m, uint64_t size);

static inline void machine_spend(Machine *m, size_t steps) {
    m->steps += steps;
    if (m->steps > (size_t)m->limits.steps) {
        machine_fail_limit(m, "step", m->limits.steps, "steps");
    }
}

static inline void machine_spend_bytes(Machine *m, size_t count) {
    machine_spend(m, 1 + count / 8);
}

// Every recursion of the interpreter passes through here.
static inline void machine_enter(Machine *m) {
    machine_spend(m, 1);
    if (++m->depth > LANGUAGE_MAX_DEPTH) {
        machine_fail_limit(m, "evaluation depth", LANGUAGE_MAX_DEPTH, "nested operations");
    }
}

static inline void machine_leave(Machine *m) {
    m->depth--;
}

// A string is built by noting m->text.len, adding to it and taking what was added.
void text_add(Machine *m, Str s);
void text_add_c(Machine *m, const char *text);
void text_add_repeated(Machine *m, Str s, int64_t count);
Str text_since(const Machine *m, size_t start); // valid until the next change
Value text_take(Machine *m, size_t start);

// Global variables
Value global_read(Machine *m, const Node *name);
Value globals_value(uint32_t file);                       // as globals() gives
Value variable_find(Machine *m, Value table, Value name); // unset when absent
void variable_assign(Machine *m, Value table, Value name, Value value);
_Noreturn void variable_fail_undefined(Machine *m, Str name);

// These give this evaluation's own copy of a prelude's value, or an unset value.
Value prelude_find(Machine *m, const Prelude *prelude, Str name);
Value prelude_copy(Machine *m, Value original);

// Crossing to and from the C code that runs a program
Value value_from_datum(Machine *m, const Datum *datum);
Value host_function_value(Machine *m, const HostFunction *function);

// Expressions
Value machine_evaluate(Machine *m, const Node *node);
bool machine_test(Machine *m, const Node *condition);
Frame *frame_new(Machine *m, const Scope *scope, Frame *enclosing);
Value call_evaluate(Machine *m, const Node *node);
Value value_call(Machine *m, Value callee, const CallArgument *arguments, size_t count);

// Statements
void raise_execute(Machine *m, const Node *node);
void assert_execute(Machine *m, const Node *node);
Flow try_execute(Machine *m, const Node *node, Value *returned);
Flow block_execute(Machine *m, const Node *block, Value *returned);
Value *variable_slot(Machine *m, const Node *name); // of a NODE_LOCAL or NODE_GLOBAL
void machine_assign(Machine *m, const Node *target, Value value);
Value machine_run(Machine *m, const Node *block); // what it returns, or None

#endif
