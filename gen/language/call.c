// Calls: gathering arguments, and binding them to the parameters of a def or a built-in.
#include "language/builtins.h"

#include <string.h>

enum { ARGUMENTS_ON_STACK = 4 };

typedef struct Arguments {
    CallArgument *items;
    size_t count;
    size_t capacity;
} Arguments;

static size_t count_positional(const CallArgument *arguments, size_t count) {
    while (count > 0 && arguments[count - 1].keyword.ptr != NULL) {
        count--;
    }
    return count;
}

static _Noreturn void fail_too_many(Machine *m, Str function, size_t most, size_t given) {
    machine_raise(m, TYPE_ERROR, "%.*s() takes at most %zu positional argument%s, not %zu",
                  STR_ARG(function), most, most == 1 ? "" : "s", given);
}

// Finds the parameter that a keyword argument names, and sets it.
static size_t bind_keyword(Machine *m, Str function, const Str *names, size_t name_count,
                           const CallArgument *argument, Value *values) {
    Suggestion similar = {.wanted = argument->keyword};
    machine_spend(m, name_count);
    for (size_t i = 0; i < name_count; i++) {
        if (names[i].len > 0 && str_equal(names[i], argument->keyword)) {
            if (values[i].kind != VALUE_UNSET) {
                m->at = argument->at;
                machine_raise(m, TYPE_ERROR, "%.*s() got two values for '%.*s'", STR_ARG(function),
                              STR_ARG(names[i]));
            }
            values[i] = argument->value;
            return i;
        }
    }
    for (size_t i = 0; i < name_count; i++) {
        suggest_offer(&similar, names[i]);
    }
    m->at = argument->at;
    machine_raise_near(m, TYPE_ERROR, &similar, "%.*s() has no keyword argument '%.*s'",
                       STR_ARG(function), STR_ARG(argument->keyword));
}

// Built-ins

static size_t count_parameters(const Builtin *builtin) {
    size_t count = 0;
    while (count < BUILTIN_MAX_PARAMETERS && builtin->parameters[count] != NULL) {
        count++;
    }
    return count;
}

static const char *parameter_label(Machine *m, const Builtin *builtin, size_t index) {
    const char *name = builtin->parameters[index];
    return name[0] != '\0' ? str_format(m->scratch, "argument '%s'", name)
                           : str_format(m->scratch, "argument %zu", index + 1);
}

static void bind_builtin_keywords(Machine *m, Call *call) {
    const Builtin *builtin = call->builtin;
    Str names[BUILTIN_MAX_PARAMETERS];
    size_t count = builtin->signature == BY_POSITION ? 0 : count_parameters(builtin);
    for (size_t i = 0; i < count; i++) {
        names[i] = str_from(builtin->parameters[i]);
    }
    for (size_t i = 0; i < call->keyword_count; i++) {
        const CallArgument *keyword = &call->keywords[i];
        size_t index =
            bind_keyword(m, str_from(builtin->name), names, count, keyword, call->values);
        call->places[index] = keyword->at;
    }
}

static void bind_builtin(Machine *m, Call *call, const CallArgument *arguments, size_t count) {
    const Builtin *builtin = call->builtin;
    size_t given = count_positional(arguments, count);
    bool takes_rest = builtin->signature == THEN_REST || builtin->signature == ANY_ARGUMENTS;
    size_t most = takes_rest ? builtin->required : count_parameters(builtin);
    if (given > most && !takes_rest) {
        fail_too_many(m, str_from(builtin->name), most, given);
    }
    for (size_t i = 0; i < given && i < most; i++) {
        call->values[i] = arguments[i].value;
        call->places[i] = arguments[i].at;
    }
    if (given > most) {
        call->rest = arguments + most;
        call->rest_count = given - most;
    }
    if (count > given) {
        call->keywords = arguments + given;
        call->keyword_count = count - given;
        if (builtin->signature != ANY_ARGUMENTS) {
            bind_builtin_keywords(m, call);
        }
    }
    for (size_t i = given; i < builtin->required; i++) {
        if (call->values[i].kind == VALUE_UNSET) {
            machine_raise(m, TYPE_ERROR, "%s() is missing %s", builtin->name,
                          parameter_label(m, builtin, i));
        }
    }
}

static Value call_builtin(Machine *m, Value callee, const CallArgument *arguments, size_t count) {
    Call call = {.builtin = callee.kind == VALUE_METHOD ? callee.method->builtin : callee.builtin};
    if (callee.kind == VALUE_METHOD) {
        call.self = callee.method->self;
    }
    if (callee.kind == VALUE_METHOD && call.self.kind == VALUE_UNSET) {
        if (count_positional(arguments, count) == 0 || arguments[0].value.kind != VALUE_STRING) {
            machine_raise(m, TYPE_ERROR, "str.%s() needs a string as its first argument",
                          call.builtin->name);
        }
        call.self = arguments++->value;
        count--;
    }
    bind_builtin(m, &call, arguments, count);
    return call.builtin->run(m, &call);
}

static _Noreturn void raise_at_argument(Machine *m, ExceptionType type, const Call *call,
                                        size_t index, const char *expected) {
    m->at = call->places[index];
    machine_raise(m, type, "%s of %s() must be %s, not %s",
                  parameter_label(m, call->builtin, index), call->builtin->name, expected,
                  value_describe(m, call->values[index]));
}

void argument_fail(Machine *m, const Call *call, size_t index, const char *expected) {
    raise_at_argument(m, UNSPECIFIED_ERROR, call, index, expected);
}

void argument_fail_value(Machine *m, const Call *call, size_t index, const char *expected) {
    raise_at_argument(m, VALUE_ERROR, call, index, expected);
}

void argument_fail_type(Machine *m, const Call *call, size_t index, const char *expected) {
    raise_at_argument(m, type_error_unless_variables(call->values[index]), call, index, expected);
}

Value arguments_as_tuple(Machine *m, const Call *call) {
    Value tuple = list_new(m, VALUE_TUPLE, call->rest_count);
    for (size_t i = 0; i < call->rest_count; i++) {
        list_push(m, tuple.list, call->rest[i].value);
    }
    return tuple;
}

Str argument_string(Machine *m, const Call *call, size_t index) {
    if (call->values[index].kind != VALUE_STRING) {
        argument_fail_type(m, call, index, "a string");
    }
    return call->values[index].string;
}

int64_t argument_integer(Machine *m, const Call *call, size_t index) {
    if (!value_is_integer(call->values[index])) {
        argument_fail_type(m, call, index, "an integer");
    }
    return call->values[index].integer;
}

int64_t argument_integer_or(Machine *m, const Call *call, size_t index, int64_t otherwise) {
    return call->values[index].kind == VALUE_UNSET ? otherwise : argument_integer(m, call, index);
}

double argument_float(Machine *m, const Call *call, size_t index) {
    if (!value_is_number(call->values[index])) {
        argument_fail_type(m, call, index, "a number");
    }
    return number_as_float(call->values[index]);
}

// Defs and lambdas

static bool is_among(const Str *names, size_t count, Str name) {
    for (size_t i = 0; i < count; i++) {
        if (str_equal(names[i], name)) {
            return true;
        }
    }
    return false;
}

// `named` counts the parameters that take one argument each.
static void bind_keywords(Machine *m, Frame *frame, size_t named, const CallArgument *keywords,
                          size_t count) {
    const Scope *scope = frame->scope;
    size_t first = scope->positional_only_count;
    const Str *names = named > 0 ? scope->variables.items + first : NULL;
    Value *surplus = &frame->slots[named + scope->gathers_rest];
    if (scope->gathers_keywords) {
        *surplus = dict_new(m, VALUE_DICT);
    }
    for (size_t i = 0; i < count; i++) {
        machine_spend(m, named);
        if (scope->gathers_keywords && !is_among(names, named - first, keywords[i].keyword)) {
            dict_set(m, surplus->dict, value_string(keywords[i].keyword), keywords[i].value);
        } else {
            bind_keyword(m, scope->name, names, named - first, &keywords[i], frame->slots + first);
        }
    }
}

static Frame *bind_function(Machine *m, const Function *function, const CallArgument *arguments,
                            size_t count) {
    const Scope *scope = function->node->scope;
    Frame *frame = frame_new(m, scope, function->enclosing);
    size_t named =
        function->node->children.count - 1 - scope->gathers_rest - scope->gathers_keywords;
    size_t given = count_positional(arguments, count);
    if (scope->gathers_rest) {
        frame->slots[named] = list_new(m, VALUE_TUPLE, 0);
    } else if (given > scope->positional_count) {
        fail_too_many(m, scope->name, scope->positional_count, given);
    }
    for (size_t i = 0; i < given; i++) {
        if (i < scope->positional_count) {
            frame->slots[i] = arguments[i].value;
        } else {
            list_push(m, frame->slots[named].list, arguments[i].value);
        }
    }
    bind_keywords(m, frame, named, count > given ? arguments + given : NULL, count - given);
    for (size_t i = 0; i < named; i++) {
        if (frame->slots[i].kind == VALUE_UNSET) {
            frame->slots[i] = function->defaults[i];
        }
        if (frame->slots[i].kind == VALUE_UNSET) {
            machine_raise(m, TYPE_ERROR, "%.*s() is missing argument '%.*s'", STR_ARG(scope->name),
                          STR_ARG(scope->variables.items[i]));
        }
    }
    return frame;
}

static Value call_function(Machine *m, Value callee, const CallArgument *arguments, size_t count) {
    const Node *node = callee.function->node;
    CallSite site = {m->call_site, node->scope->name, m->at, 1};
    site.depth += site.caller != NULL ? site.caller->depth : 0;
    if (site.depth > LANGUAGE_MAX_RECURSION) {
        machine_fail_limit(m, "recursion", LANGUAGE_MAX_RECURSION, "nested calls");
    }
    Frame *caller = m->frame;
    m->frame = bind_function(m, callee.function, arguments, count);
    m->call_site = &site;
    const Node *body = last_child(node);
    Value result = body->kind == NODE_BLOCK ? machine_run(m, body) : machine_evaluate(m, body);
    m->call_site = site.caller;
    m->frame = caller;
    m->at = site.at;
    return result;
}

Value value_call(Machine *m, Value callee, const CallArgument *arguments, size_t count) {
    if (callee.kind == VALUE_ANNOTATION) {
        machine_fail(m,
                     "calling a name from 'typing' is not supported, but for cast() and TypeVar()");
    }
    if (!value_is_callable(callee)) {
        machine_raise(m, TYPE_ERROR, "%s cannot be called", value_describe_typed(m, callee));
    }
    machine_spend(m, 2 + count);
    machine_enter(m);
    Value result =
        (callee.kind == VALUE_FUNCTION ? call_function : call_builtin)(m, callee, arguments, count);
    machine_leave(m);
    return result;
}

// Call expressions

static void add_argument(Machine *m, Arguments *arguments, Value value, Str keyword, uint32_t at) {
    if (arguments->count == arguments->capacity) {
        arguments->capacity *= 2;
        CallArgument *larger = machine_alloc(m, arguments->capacity, sizeof *larger);
        arguments->items = memcpy(larger, arguments->items, arguments->count * sizeof *larger);
    }
    arguments->items[arguments->count++] = (CallArgument){value, keyword, at};
}

static void add_keyword(Machine *m, Arguments *arguments, Value name, Value value, uint32_t at) {
    if (name.kind != VALUE_STRING) {
        machine_raise(m, TYPE_ERROR, "a keyword must be a string, not %s", value_describe(m, name));
    }
    for (size_t i = arguments->count; i-- > 0 && arguments->items[i].keyword.ptr != NULL;) {
        if (value_same_item(m, name, value_string(arguments->items[i].keyword))) {
            machine_raise(m, TYPE_ERROR, "the keyword argument %s is repeated",
                          value_describe(m, name));
        }
    }
    add_argument(m, arguments, value, name.string, at);
}

static void gather_argument(Machine *m, Arguments *arguments, const Node *node) {
    bool is_plain = node->kind != NODE_STAR && node->kind != NODE_KEYWORD;
    Value value = machine_evaluate(m, is_plain ? node : child(node, 0));
    if (is_plain) {
        add_argument(m, arguments, value, (Str){0}, node->at);
    } else if (node->kind == NODE_STAR) {
        const List *items = list_from(m, VALUE_TUPLE, value).list;
        for (size_t i = 0; i < items->count; i++) {
            add_argument(m, arguments, items->items[i], (Str){0}, node->at);
        }
    } else if (node->name.len > 0) {
        add_keyword(m, arguments, value_string(node->name), value, node->at);
    } else if (value.kind == VALUE_DICT) {
        const Dict *dict = value.dict;
        for (size_t i = 0; i < dict->keys.count; i++) {
            add_keyword(m, arguments, dict->keys.items[i], dict->values.items[i], node->at);
        }
    } else {
        machine_raise(m, type_error_unless_variables(value), "'**' can spread only a dict, not %s",
                      value_describe(m, value));
    }
}

Value call_evaluate(Machine *m, const Node *node) {
    Value callee = machine_evaluate(m, child(node, 0));
    CallArgument few[ARGUMENTS_ON_STACK];
    Arguments arguments = {few, 0, ARGUMENTS_ON_STACK};
    for (size_t i = 1; i < node->children.count; i++) {
        gather_argument(m, &arguments, child(node, i));
    }
    m->at = node->at;
    return value_call(m, callee, arguments.items, arguments.count);
}
