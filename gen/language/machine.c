// The state of one evaluation: its limits and memory, its global variables, and its errors.
#include "language/machine.h"
#include "language/builtins.h"

#include <string.h>

// Errors, limits and the memory of an evaluation.

enum {
    MAX_CALL_NOTES = 8,
    STEPS_PER_EXCEPTION = 1000, // its message may come with a search for similar names
    ALLOCATION_OVERHEAD = 16,   // so that the memory limit also bounds the number of allocations
};

static void globals_prepare(Machine *m);

bool machine_try(Machine *m, void (*work)(Machine *m, void *context), void *context) {
    static const Limits usual = {LANGUAGE_MAX_STEPS, LANGUAGE_MAX_ITEMS, LANGUAGE_MAX_MEMORY_MIB};
    m->limits = m->environment->limits != NULL ? *m->environment->limits : usual;
    globals_prepare(m);
    if (setjmp(m->on_error) != 0) {
        return false;
    }
    work(m, context);
    return true;
}

void machine_free(Machine *m) {
    if (m->environment->steps_taken != NULL) {
        *m->environment->steps_taken += m->steps;
    }
    buf_free(&m->text);
    buf_free(&m->output);
    buf_free(&m->output_lines);
    buf_free(&m->printed);
}

// What is running, for a message.
static const char *machine_subject(const Machine *m) {
    return position_file(m->at) != 0 ? "the prelude" : m->program->subject;
}

static Loc locate(const Machine *m, uint32_t at) {
    return program_locate(m->globals[position_file(at)].program, at);
}

// The innermost calls and the outermost, with a recursive call named once.
static void note_calls(const Machine *m, const CallSite *innermost, Diag *diag) {
    unsigned notes = 0;
    const CallSite *noted = NULL;
    for (const CallSite *site = innermost; site != NULL; site = site->caller) {
        bool repeats = noted != NULL && noted->at == site->at;
        if (!repeats && (notes < MAX_CALL_NOTES || site->caller == NULL)) {
            diag_note(m->diags, diag, locate(m, site->at), "in %.*s(), called from here",
                      STR_ARG(site->function));
            noted = site;
            notes++;
        }
    }
}

static _Noreturn void report(Machine *m, const Exception *error) {
    Diag *diag = diag_error(m->diags, locate(m, error->at), "%s", error->message);
    suggest_report(&error->similar, m->diags, diag);
    note_calls(m, error->call_site, diag);
    longjmp(m->on_error, 1);
}

static Exception describe(Machine *m, const Suggestion *similar, const char *format,
                          va_list arguments) PRINTF_LIKE(3, 0);

static Exception describe(Machine *m, const Suggestion *similar, const char *format,
                          va_list arguments) {
    const char *message = str_vformat(m->scratch, format, arguments);
    return (Exception){
        .text = str_from(message),
        .message = message,
        .at = m->at,
        .call_site = m->call_site,
        .similar = similar != NULL ? *similar : (Suggestion){.count = 0},
    };
}

void machine_fail(Machine *m, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Exception error = describe(m, NULL, format, arguments);
    va_end(arguments);
    report(m, &error);
}

void machine_fail_near(Machine *m, const Suggestion *similar, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Exception error = describe(m, similar, format, arguments);
    va_end(arguments);
    report(m, &error);
}

void machine_raise(Machine *m, ExceptionType type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Exception exception = describe(m, NULL, format, arguments);
    va_end(arguments);
    exception.type = type;
    machine_throw_here(m, exception);
}

void machine_raise_near(Machine *m, ExceptionType type, const Suggestion *similar,
                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Exception exception = describe(m, similar, format, arguments);
    va_end(arguments);
    exception.type = type;
    machine_throw_here(m, exception);
}

// Call sites live on the C stack, which the jump to a handler unwinds.
static const CallSite *copy_call_sites(Machine *m) {
    size_t count = m->call_site != NULL ? m->call_site->depth : 0;
    CallSite *copies = machine_alloc(m, count, sizeof *copies);
    const CallSite *site = m->call_site;
    for (size_t i = 0; i < count; i++, site = site->caller) {
        copies[i] = *site;
        copies[i].caller = i + 1 < count ? &copies[i + 1] : NULL;
    }
    return count > 0 ? copies : NULL;
}

static _Noreturn void machine_throw(Machine *m, const Exception *exception);

void machine_throw_here(Machine *m, Exception exception) {
    exception.at = m->at;
    exception.call_site = m->call_site;
    if (m->handler == NULL || exception.type == NOT_SUPPORTED) {
        report(m, &exception);
    }
    machine_spend(m, STEPS_PER_EXCEPTION);
    machine_reserve(m, strlen(exception.message));
    Exception *kept = machine_alloc(m, 1, sizeof *kept);
    *kept = exception;
    kept->call_site = copy_call_sites(m);
    machine_throw(m, kept);
}

static void machine_throw(Machine *m, const Exception *exception) {
    // Out of an iterator, Python's StopIteration ends the loop or becomes another error.
    if (m->handler == NULL ||
        (exception->type == STOP_ITERATION && m->iterators > m->handler->iterators)) {
        report(m, exception);
    }
    m->thrown = exception;
    longjmp(m->handler->resume, 1);
}

void machine_fail_limit(Machine *m, const char *name, int limit, const char *unit) {
    machine_fail(m, "%s exceeds the %s limit of %d %s", machine_subject(m), name, limit, unit);
}

void machine_fail_overflow(Machine *m) {
    machine_fail(m, "integer overflow: the result exceeds the limit of 64 signed bits");
}

void machine_reserve(Machine *m, size_t size) {
    m->allocated += size + ALLOCATION_OVERHEAD;
    if (m->allocated > LANGUAGE_MIB(m->limits.memory_mib)) {
        m->steps += LANGUAGE_MAX_STEPS; // it was as slow as that, for a caller that counts the cost
        machine_fail_limit(m, "memory", m->limits.memory_mib, "MiB");
    }
}

void *machine_alloc(Machine *m, size_t count, size_t item_size) {
    machine_reserve(m, count * item_size);
    return arena_alloc_array(m->scratch, count, item_size);
}

void machine_enter_value(Machine *m) {
    if (++m->value_nesting > LANGUAGE_MAX_VALUE_NESTING) {
        machine_fail_limit(m, "value nesting", LANGUAGE_MAX_VALUE_NESTING,
                           "levels; does a list or dict contain itself?");
    }
}

void machine_leave_value(Machine *m) {
    m->value_nesting--;
}

void machine_check_string(Machine *m, uint64_t size) {
    if (size > LANGUAGE_MIB(LANGUAGE_MAX_STRING_MIB)) {
        machine_fail_limit(m, "string size", LANGUAGE_MAX_STRING_MIB, "MiB");
    }
}

void text_add(Machine *m, Str s) {
    machine_check_string(m, m->text.len + s.len);
    machine_spend(m, 1 + s.len / 64);
    buf_add(&m->text, s);
}

void text_add_c(Machine *m, const char *text) {
    text_add(m, str_from(text));
}

void text_add_repeated(Machine *m, Str s, int64_t count) {
    if (count <= 0 || s.len == 0) {
        return;
    }
    machine_check_string(m, (uint64_t)count);
    machine_check_string(m, m->text.len + (uint64_t)count * s.len);
    for (int64_t i = 0; i < count; i++) {
        text_add(m, s);
    }
}

Str text_since(const Machine *m, size_t start) {
    return m->text.len > start ? (Str){m->text.data + start, m->text.len - start} : STR("");
}

Value text_take(Machine *m, size_t start) {
    Str text = text_since(m, start);
    char *copy = machine_alloc(m, text.len, 1);
    memcpy(copy, text.ptr, text.len);
    m->text.len = start;
    return value_string((Str){copy, text.len});
}

// The global variables. Each gets its value on first use, so an evaluation pays only for what it
// reads, and its owner can tell which inputs it read.

static Globals new_globals(Machine *m, const Program *program) {
    return (Globals){
        .program = program,
        .slots = ARENA_ARRAY(m->scratch, Value, program->globals.count),
        .is_builtin = ARENA_ARRAY(m->scratch, bool, program->globals.count),
    };
}

static void globals_prepare(Machine *m) {
    const Prelude *last = m->environment->prelude;
    m->globals = ARENA_ARRAY(m->scratch, Globals, (last != NULL ? last->file : 0) + 2);
    for (const Prelude *prelude = last; prelude != NULL; prelude = prelude->earlier) {
        m->globals[prelude->file] =
            m->file != 0 ? prelude->globals : new_globals(m, prelude->globals.program);
    }
    m->globals[m->file] = new_globals(m, m->program);
    m->at = m->file << POSITION_OFFSET_BITS;
}

// NULL for the program being run.
static const Prelude *prelude_of(const Machine *m, uint32_t file) {
    const Prelude *prelude = m->environment->prelude;
    while (prelude != NULL && prelude->file != file) {
        prelude = prelude->earlier;
    }
    return prelude;
}

static Value *existing_slot(const Globals *globals, Str name) {
    const Global *global = map_get(&globals->program->globals_by_name, name);
    return global != NULL ? &globals->slots[global->slot] : map_get(&globals->unnamed, name);
}

static Value input_value(Machine *m, Str name) {
    Value value = m->inputs != NULL ? m->inputs->find(m, m->inputs, name) : (Value){0};
    const NamedValue *named = m->environment->values;
    for (; named != NULL && value.kind == VALUE_UNSET; named = named->outer) {
        machine_spend(m, 1);
        if (str_equal(named->name, name)) {
            value = value_from_datum(m, &named->value);
        }
    }
    return value;
}

static Value library_value(Machine *m, Str name) {
    const Environment *environment = m->environment;
    for (size_t i = 0; i < environment->function_count; i++) {
        if (str_is(name, environment->functions[i].name)) {
            return host_function_value(m, &environment->functions[i]);
        }
    }
    Value *shared = map_get(&m->library_values, name);
    if (shared != NULL || environment->library == NULL) {
        return shared != NULL ? *shared : (Value){0};
    }
    Value value = environment->library->find(m, environment->library, name);
    if (value.kind != VALUE_UNSET && value.kind != VALUE_BUILTIN) {
        map_put(m->scratch, &m->library_values, name, arena_copy(m->scratch, &value, sizeof value));
    }
    return value;
}

// Unset if nothing defines the name, Python's built-ins aside.
static Value initial_value(Machine *m, uint32_t file, Str name) {
    const Prelude *own = prelude_of(m, file);
    Value value = {0};
    if (own != NULL) {
        const Value *left = existing_slot(&own->globals, name);
        value = left != NULL ? prelude_copy(m, *left) : value;
    } else if (file == 0) {
        value = input_value(m, name);
    }
    if (value.kind == VALUE_UNSET) {
        value = prelude_find(m, own != NULL ? own->earlier : m->environment->prelude, name);
    }
    return value.kind != VALUE_UNSET ? value : library_value(m, name);
}

static Value read_slot(Machine *m, uint32_t file, Value *slot, Str name) {
    if (slot->kind != VALUE_UNSET) {
        return *slot;
    }
    Value value = initial_value(m, file, name);
    // A prelude's slots become its exports, so while it runs they hold only what it assigns.
    if (m->file == 0) {
        *slot = value;
    }
    return value;
}

static void offer_surroundings(const Machine *m, uint32_t file, Suggestion *similar) {
    const Environment *environment = m->environment;
    if (file == 0 && m->inputs != NULL) {
        m->inputs->offer(m->inputs, similar);
    }
    for (const NamedValue *named = environment->values; file == 0 && named != NULL;
         named = named->outer) {
        suggest_offer(similar, named->name);
    }
    const Globals *globals = &m->globals[file];
    for (size_t i = 0; i < globals->program->globals.count; i++) {
        if (globals->slots[i].kind != VALUE_UNSET) {
            suggest_offer(similar, globals->program->globals.items[i]->name);
        }
    }
    for (const Prelude *prelude = environment->prelude; prelude != NULL;
         prelude = prelude->earlier) {
        for (size_t i = 0; i < prelude->export_names.count && (file == 0 || prelude->file <= file);
             i++) {
            suggest_offer(similar, prelude->export_names.items[i]);
        }
    }
    for (size_t i = 0; i < environment->function_count; i++) {
        suggest_offer(similar, str_from(environment->functions[i].name));
    }
    if (environment->library != NULL) {
        environment->library->offer(environment->library, similar);
    }
}

void variable_fail_undefined(Machine *m, Str name) {
    Suggestion similar = {.wanted = name};
    for (const Frame *frame = m->frame; frame != NULL; frame = frame->enclosing) {
        for (size_t i = 0; i < frame->scope->variables.count; i++) {
            suggest_offer(&similar, frame->scope->variables.items[i]);
        }
    }
    offer_surroundings(m, position_file(m->at), &similar);
    builtin_offer_names(&similar);
    if (builtin_is_left_out(name)) {
        machine_fail(m, "'%.*s' is not defined: this built-in of Python's is not supported",
                     STR_ARG(name));
    }
    machine_raise_near(m, NAME_ERROR, &similar, "'%.*s' is not defined", STR_ARG(name));
}

Value global_read(Machine *m, const Node *name) {
    uint32_t file = position_file(name->at);
    const Globals *globals = &m->globals[file];
    uint32_t slot = name->variable.slot;
    if (globals->slots[slot].kind != VALUE_UNSET || !globals->is_builtin[slot]) {
        Value value = read_slot(m, file, &globals->slots[slot], name->name);
        if (value.kind != VALUE_UNSET) {
            return value;
        }
    }
    const Builtin *builtin = globals->program->globals.items[slot]->builtin;
    if (builtin == NULL) {
        variable_fail_undefined(m, name->name);
    }
    globals->is_builtin[slot] = true;
    return builtin_value(builtin);
}

// Variable tables

Value globals_value(uint32_t file) {
    return (Value){.kind = VALUE_VARIABLES, .variables = {NULL, file}};
}

static Value *slot_named(Machine *m, uint32_t file, Value name) {
    if (name.kind != VALUE_STRING) {
        machine_fail(m, "a variable's name must be a string, not %s", value_describe(m, name));
    }
    machine_spend(m, 32 + name.string.len / 8);
    Globals *globals = &m->globals[file];
    Value *slot = existing_slot(globals, name.string);
    if (slot == NULL) {
        slot = machine_alloc(m, 1, sizeof *slot);
        map_put(m->scratch, &globals->unnamed, name.string, slot);
    }
    return slot;
}

Value variable_find(Machine *m, Value table, Value name) {
    if (table.variables.locals != NULL) {
        const Value *found = dict_find(m, table.variables.locals, name);
        return found != NULL ? *found : (Value){0};
    }
    Value *slot = slot_named(m, table.variables.file, name);
    return read_slot(m, table.variables.file, slot, name.string);
}

void variable_assign(Machine *m, Value table, Value name, Value value) {
    if (table.variables.locals != NULL) {
        machine_fail(m, "the variables of a def cannot be assigned through locals()");
    }
    *slot_named(m, table.variables.file, name) = value;
}

// The exception types, and the statements raise, assert and try.

static Value run_exception(Machine *m, const Call *call) {
    if (call->keyword_count > 0) {
        machine_fail(m, "keyword arguments of an exception are not supported");
    }
    Exception *exception = machine_alloc(m, 1, sizeof *exception);
    exception->type = (ExceptionType)(call->builtin - builtin_exceptions);
    exception->text = STR("");
    if (call->rest_count > 0) {
        Value shown = call->rest_count == 1 ? call->rest[0].value : arguments_as_tuple(m, call);
        exception->text =
            value_to_string(m, shown, exception->type == KEY_ERROR ? 'r' : 's').string;
    }
    return (Value){.kind = VALUE_EXCEPTION, .exception = exception};
}

#define EXCEPTION_TYPE(name)                     \
    {                                            \
        name, run_exception, ANY_ARGUMENTS, 0, { \
            NULL                                 \
        }                                        \
    }

const Builtin builtin_exceptions[] = {
    [BASE_EXCEPTION] = EXCEPTION_TYPE("BaseException"),
    [EXCEPTION] = EXCEPTION_TYPE("Exception"),
    [ARITHMETIC_ERROR] = EXCEPTION_TYPE("ArithmeticError"),
    [ZERO_DIVISION_ERROR] = EXCEPTION_TYPE("ZeroDivisionError"),
    [OVERFLOW_ERROR] = EXCEPTION_TYPE("OverflowError"),
    [ASSERTION_ERROR] = EXCEPTION_TYPE("AssertionError"),
    [ATTRIBUTE_ERROR] = EXCEPTION_TYPE("AttributeError"),
    [IMPORT_ERROR] = EXCEPTION_TYPE("ImportError"),
    [MODULE_NOT_FOUND_ERROR] = EXCEPTION_TYPE("ModuleNotFoundError"),
    [LOOKUP_ERROR] = EXCEPTION_TYPE("LookupError"),
    [INDEX_ERROR] = EXCEPTION_TYPE("IndexError"),
    [KEY_ERROR] = EXCEPTION_TYPE("KeyError"),
    [NAME_ERROR] = EXCEPTION_TYPE("NameError"),
    [RUNTIME_ERROR] = EXCEPTION_TYPE("RuntimeError"),
    [NOT_IMPLEMENTED_ERROR] = EXCEPTION_TYPE("NotImplementedError"),
    [STOP_ITERATION] = EXCEPTION_TYPE("StopIteration"),
    [TYPE_ERROR] = EXCEPTION_TYPE("TypeError"),
    [VALUE_ERROR] = EXCEPTION_TYPE("ValueError"),
    [UNSPECIFIED_ERROR] = {0},
};

static ExceptionType parent_type(ExceptionType type) {
    switch (type) {
    case EXCEPTION:
        return BASE_EXCEPTION;
    case ZERO_DIVISION_ERROR:
    case OVERFLOW_ERROR:
        return ARITHMETIC_ERROR;
    case MODULE_NOT_FOUND_ERROR:
        return IMPORT_ERROR;
    case INDEX_ERROR:
    case KEY_ERROR:
        return LOOKUP_ERROR;
    case NOT_IMPLEMENTED_ERROR:
        return RUNTIME_ERROR;
    default:
        return EXCEPTION;
    }
}

bool value_is_exception_type(Value value) {
    return value.kind == VALUE_BUILTIN && value.builtin->run == run_exception;
}

bool exception_is_instance(Machine *m, const Exception *exception, Value exception_type) {
    ExceptionType wanted = (ExceptionType)(exception_type.builtin - builtin_exceptions);
    if (exception->type == UNSPECIFIED_ERROR && wanted > EXCEPTION) {
        m->handler = NULL;
        machine_throw(m, exception);
    }
    ExceptionType type = exception->type;
    while (type != wanted && type != BASE_EXCEPTION) {
        type = parent_type(type);
    }
    return type == wanted;
}

// raise and assert

void raise_execute(Machine *m, const Node *node) {
    if (node->children.count == 0) {
        if (m->handling == NULL) {
            machine_raise(m, RUNTIME_ERROR,
                          "a bare 'raise' works only while an exception is handled");
        }
        machine_throw(m, m->handling);
    }
    Value value = machine_evaluate(m, child(node, 0));
    if (value_is_exception_type(value)) {
        value = value_call(m, value, NULL, 0);
    }
    if (value.kind != VALUE_EXCEPTION) {
        machine_raise(m, TYPE_ERROR, "cannot raise %s; write raise Exception(\"text\")",
                      value_describe(m, value));
    }
    Value cause = node->children.count > 1 ? machine_evaluate(m, child(node, 1)) : value_none();
    if (cause.kind != VALUE_NONE && cause.kind != VALUE_EXCEPTION &&
        !value_is_exception_type(cause)) {
        machine_raise(m, TYPE_ERROR, "%s cannot be the cause of an exception",
                      value_describe(m, cause));
    }
    Exception exception = *value.exception;
    if (exception.message != NULL) {
        machine_throw(m, value.exception);
    }
    m->at = node->at;
    exception.message = str_format(m->scratch, "%s raised %s%s%.*s", machine_subject(m),
                                   builtin_exceptions[exception.type].name,
                                   exception.text.len > 0 ? ": " : "", STR_ARG(exception.text));
    machine_throw_here(m, exception);
}

void assert_execute(Machine *m, const Node *node) {
    if (machine_test(m, child(node, 0))) {
        return;
    }
    bool has_text = node->children.count > 1;
    Exception exception = {.type = ASSERTION_ERROR, .text = STR("")};
    if (has_text) {
        exception.text = value_to_string(m, machine_evaluate(m, child(node, 1)), 's').string;
    }
    Str shown = has_text ? exception.text : node->name;
    exception.message = str_format(m->scratch, "assertion failed: %.*s", STR_ARG(shown));
    m->at = node->at;
    machine_throw_here(m, exception);
}

// try

// Runs a block, and returns what it raised, or NULL.
static const Exception *attempt(Machine *m, const Node *block, Flow *flow, Value *returned) {
    Frame *const frame = m->frame;
    const CallSite *const call_site = m->call_site;
    const Exception *const handling = m->handling;
    const size_t text_length = m->text.len;
    const unsigned depth = m->depth;
    const unsigned value_nesting = m->value_nesting;
    Handler handler = {.outer = m->handler, .iterators = m->iterators};
    if (setjmp(handler.resume) != 0) {
        m->handler = handler.outer;
        m->frame = frame;
        m->call_site = call_site;
        m->handling = handling;
        m->text.len = text_length;
        m->depth = depth;
        m->iterators = handler.iterators;
        m->value_nesting = value_nesting;
        return m->thrown;
    }
    m->handler = &handler;
    *flow = block_execute(m, block, returned);
    m->handler = handler.outer;
    return NULL;
}

static bool matches(Machine *m, const Exception *exception, Value wanted) {
    bool is_tuple = wanted.kind == VALUE_TUPLE;
    const Value *types = is_tuple ? wanted.list->items : &wanted;
    size_t count = is_tuple ? wanted.list->count : 1;
    machine_spend(m, count);
    for (size_t i = 0; i < count; i++) {
        if (!value_is_exception_type(types[i])) {
            machine_raise(m, TYPE_ERROR, "'except' takes exception types, not %s",
                          value_describe(m, types[i]));
        }
        if (exception_is_instance(m, exception, types[i])) {
            return true;
        }
    }
    return false;
}

static Flow handle(Machine *m, const Node *clause, const Exception *exception, Value *returned) {
    const Node *name = clause->children.count == 3 ? child(clause, 1) : NULL;
    if (name != NULL) {
        machine_assign(m, name, (Value){.kind = VALUE_EXCEPTION, .exception = exception});
    }
    const Exception *outer = m->handling;
    m->handling = exception;
    Flow flow = block_execute(m, last_child(clause), returned);
    m->handling = outer;
    if (name != NULL) {
        *variable_slot(m, name) = (Value){0};
    }
    return flow;
}

static Flow execute_finally(Machine *m, const Node *node, Value *returned) {
    Flow flow = FLOW_NEXT;
    const Exception *raised = attempt(m, child(node, 0), &flow, returned);
    const Exception *outer = m->handling;
    m->handling = raised != NULL ? raised : outer;
    Flow last = block_execute(m, child(node, 1), returned);
    m->handling = outer;
    if (raised != NULL && last == FLOW_NEXT) {
        machine_throw(m, raised);
    }
    return last != FLOW_NEXT ? last : flow;
}

Flow try_execute(Machine *m, const Node *node, Value *returned) {
    if (node->kind == NODE_FINALLY) {
        return execute_finally(m, node, returned);
    }
    Flow flow = FLOW_NEXT;
    const Exception *raised = attempt(m, child(node, 0), &flow, returned);
    if (raised == NULL) {
        bool runs_else = flow == FLOW_NEXT && last_child(node)->kind == NODE_BLOCK;
        return runs_else ? block_execute(m, last_child(node), returned) : flow;
    }
    for (size_t i = 1; i < node->children.count && child(node, i)->kind == NODE_EXCEPT; i++) {
        const Node *clause = child(node, i);
        if (clause->children.count == 1 ||
            matches(m, raised, machine_evaluate(m, child(clause, 0)))) {
            return handle(m, clause, raised, returned);
        }
    }
    machine_throw(m, raised);
}
