// The exception types, and the statements raise, assert and try.
#include "language/builtins.h"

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
