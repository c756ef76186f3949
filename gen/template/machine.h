// The state of one expansion. An error ends it by a longjmp, so whatever is allocated while it runs
// belongs to the Machine.
#ifndef SPVGEN_TEMPLATE_MACHINE_H
#define SPVGEN_TEMPLATE_MACHINE_H

#include "base/suggest.h"
#include "template/characters.h"
#include "template/limits.h"
#include "template/syntax.h"

#include <setjmp.h>

struct Frame {
    Frame *enclosing;
    const Scope *scope;
    Value *slots;
    Dict *snapshot; // what locals() gave
};

typedef struct CallSite {
    const struct CallSite *caller;
    Str function;
    uint32_t at;
    unsigned depth;
} CallSite;

struct Machine {
    const Template *parsed;
    const Variant *variant;
    Arena *scratch;
    Diags *diags;
    jmp_buf on_error;
    uint32_t at; // what an error points at

    Value *globals;      // unset until first read or assigned
    Map unnamed_globals; // those reached only through globals() or macro_define()
    bool *parameters_read;
    Frame *frame; // NULL at the top level
    const CallSite *call_site;

    Buf text;          // strings being built, the innermost last
    char *spare_start; // room after the latest concatenation, for the next one
    char *spare_end;
    Buf output;
    Buf output_lines; // of uint32_t
    Buf printed;

    size_t steps;
    size_t allocated;
    unsigned depth;
    unsigned value_nesting;
};

typedef struct Argument {
    Value value;
    Str keyword; // ptr is NULL for a positional one
    uint32_t at;
} Argument;

// machine.c: errors
_Noreturn void machine_fail(Machine *m, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void machine_fail_near(Machine *m, const Suggestion *similar, const char *format, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void machine_fail_limit(Machine *m, const char *name, int limit, const char *unit);
_Noreturn void machine_fail_overflow(Machine *m);

// machine.c: limits and memory
void *machine_alloc(Machine *m, size_t count, size_t item_size); // zeroed
void machine_enter_value(Machine *m);
void machine_leave_value(Machine *m);
void machine_check_string(Machine *m, uint64_t size);

static inline void machine_spend(Machine *m, size_t steps) {
    m->steps += steps;
    if (m->steps > TEMPLATE_MAX_STEPS) {
        machine_fail_limit(m, "step", TEMPLATE_MAX_STEPS, "steps");
    }
}

static inline void machine_spend_bytes(Machine *m, size_t count) {
    machine_spend(m, 1 + count / 8);
}

// Every recursion of the interpreter passes through here.
static inline void machine_enter(Machine *m) {
    machine_spend(m, 1);
    if (++m->depth > TEMPLATE_MAX_DEPTH) {
        machine_fail_limit(m, "evaluation depth", TEMPLATE_MAX_DEPTH, "nested operations");
    }
}

static inline void machine_leave(Machine *m) {
    m->depth--;
}

// machine.c: a string is built by noting m->text.len, adding to it and taking what was added.
void text_add(Machine *m, Str s);
void text_add_c(Machine *m, const char *text);
void text_add_repeated(Machine *m, Str s, int64_t count);
Str text_since(const Machine *m, size_t start); // valid until the next change
Value text_take(Machine *m, size_t start);

// variables.c
Value global_read(Machine *m, const Global *global);
Value variable_find(Machine *m, Value variables, Value name); // unset when absent
void variable_assign(Machine *m, Value variables, Value name, Value value);
_Noreturn void variable_fail_undefined(Machine *m, Str name);

// evaluate.c
Value machine_evaluate(Machine *m, const Node *node);
Frame *frame_new(Machine *m, const Scope *scope, Frame *enclosing);

// comprehension.c
Value comprehension_evaluate(Machine *m, const Node *node);

// call.c
Value call_evaluate(Machine *m, const Node *node);
Value value_call(Machine *m, Value callee, const Argument *arguments, size_t count);

// execute.c
void machine_assign(Machine *m, const Node *target, Value value);
Value machine_run(Machine *m, const Node *block); // what it returns, or None

#endif
