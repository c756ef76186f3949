// What a program can call, and how it is called.
#include "language/builtins.h"

#include <math.h>
#include <string.h>

// Calls: gathering arguments, and binding them to the parameters of a def or a built-in.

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

// Finding built-in functions and methods by name. With the modules below, these are all that a
// program can reach: none of them touches a file, the environment or another program.

enum { MAX_TABLES = 5 };

// Unused places are NULL.
static const Builtin *const functions[MAX_TABLES] = {
    builtin_conversions, builtin_numeric, builtin_iteration, builtin_type_tests, builtin_exceptions,
};

static const Builtin *const methods[VALUE_KIND_COUNT][MAX_TABLES] = {
    [VALUE_BOOL] = {builtin_int_methods},
    [VALUE_INT] = {builtin_int_methods},
    [VALUE_STRING] = {builtin_string_methods, builtin_string_part_methods},
    [VALUE_LIST] = {builtin_list_methods, builtin_sequence_methods},
    [VALUE_TUPLE] = {builtin_sequence_methods},
    [VALUE_DICT] = {builtin_mapping_methods, builtin_dict_methods},
    [VALUE_SET] = {builtin_set_methods},
    [VALUE_VARIABLES] = {builtin_mapping_methods},
};

const Builtin *builtin_find(const Builtin *table, Str name) {
    for (; table->name != NULL; table++) {
        if (table->name[0] == char_at(name, 0) && str_is(name, table->name)) {
            return table;
        }
    }
    return NULL;
}

static const Builtin *find(const Builtin *const *tables, Str name) {
    const Builtin *found = NULL;
    for (size_t i = 0; i < MAX_TABLES && tables[i] != NULL && found == NULL; i++) {
        found = builtin_find(tables[i], name);
    }
    return found;
}

void builtin_offer(const Builtin *table, Suggestion *similar) {
    for (; table->name != NULL; table++) {
        suggest_offer(similar, str_from(table->name));
    }
}

static void offer(const Builtin *const *tables, Suggestion *similar) {
    for (size_t i = 0; i < MAX_TABLES && tables[i] != NULL; i++) {
        builtin_offer(tables[i], similar);
    }
}

const Builtin *builtin_named(Str name) {
    return find(functions, name);
}

void builtin_offer_names(Suggestion *similar) {
    offer(functions, similar);
}

// Each word ends in a space.
static bool is_word_of(const char *words, Str name) {
    for (Str rest = str_from(words); rest.len > 0;) {
        size_t end = str_find(rest, STR(" "));
        if (str_equal(str_slice(rest, 0, end), name)) {
            return true;
        }
        rest = str_skip(rest, end + 1);
    }
    return false;
}

bool builtin_is_left_out(Str name) {
    return str_starts_with(name, "__") || str_ends_with(name, "Error") ||
           str_ends_with(name, "Warning") ||
           is_word_of(
               "BaseExceptionGroup Ellipsis ExceptionGroup GeneratorExit KeyboardInterrupt "
               "NotImplemented StopAsyncIteration SystemExit aiter anext ascii breakpoint "
               "bytearray bytes classmethod compile complex copyright credits delattr dir eval "
               "exec exit frozenset getattr hasattr hash help id input issubclass license "
               "memoryview object oct open property quit setattr slice staticmethod super vars ",
               name);
}

// Whether Python surely lacks this attribute too.
static bool python_lacks(Value object, Str name) {
    static const char *const left_out[VALUE_KIND_COUNT] = {
        [VALUE_NONE] = "",
        [VALUE_INT] =
            "as_integer_ratio bit_count conjugate denominator from_bytes imag numerator real "
            "to_bytes ",
        [VALUE_FLOAT] = "as_integer_ratio conjugate fromhex hex imag is_integer real ",
        [VALUE_STRING] =
            "casefold center encode expandtabs format_map isascii isdecimal isidentifier "
            "isnumeric isprintable isspace istitle maketrans rfind rindex swapcase translate ",
        [VALUE_LIST] = "clear ",
        [VALUE_TUPLE] = "",
        [VALUE_DICT] = "clear fromkeys popitem ",
        [VALUE_SET] =
            "clear difference difference_update intersection intersection_update isdisjoint "
            "issubset issuperset pop remove symmetric_difference symmetric_difference_update "
            "union update ",
        [VALUE_RANGE] = "count index start step stop ",
    };
    const char *known = left_out[object.kind == VALUE_BOOL ? VALUE_INT : object.kind];
    return known != NULL && !str_starts_with(name, "__") && !is_word_of(known, name);
}

Value value_attribute(Machine *m, Value object, Str name) {
    machine_spend(m, 4);
    if (object.kind == VALUE_MODULE) {
        return module_member(m, object, name, ATTRIBUTE_ERROR);
    }
    const char *own_name = str_is(name, "__name__") ? value_own_name(m, object) : NULL;
    if (own_name != NULL) {
        return value_string(str_from(own_name));
    }
    Suggestion similar = {.wanted = name};
    bool is_builtin = object.kind == VALUE_BUILTIN;
    if (is_builtin && object.builtin == builtin_itertools &&
        str_is(name, builtin_chain_from_iterable.name)) {
        return builtin_value(&builtin_chain_from_iterable);
    }
    bool is_str_type = is_builtin && str_is(STR("str"), object.builtin->name);
    const Builtin *const *tables = methods[is_str_type ? VALUE_STRING : object.kind];
    const Builtin *builtin = find(tables, name);
    if (builtin == NULL) {
        offer(tables, &similar);
        bool is_lacking = python_lacks(object, name);
        machine_raise_near(m, is_lacking ? ATTRIBUTE_ERROR : NOT_SUPPORTED, &similar,
                           "%s has no method '%.*s'%s", value_describe_typed(m, object),
                           STR_ARG(name), is_lacking ? "" : " in spvgen's Python");
    }
    Method *method = machine_alloc(m, 1, sizeof *method);
    *method = (Method){builtin, is_str_type ? (Value){0} : object};
    return (Value){.kind = VALUE_METHOD, .method = method};
}

// What `import` can reach: a few modules written in C, and the preludes.

static Value run_type_variable(Machine *m, const Call *call) {
    (void)m;
    (void)call;
    return (Value){.kind = VALUE_ANNOTATION};
}

static Value run_cast(Machine *m, const Call *call) {
    (void)m;
    return call->values[1];
}

static const Builtin typing_functions[] = {
    {"cast", run_cast, BY_NAME_TOO, 2, {"typ", "val"}},
    {"TypeVar", run_type_variable, ANY_ARGUMENTS, 0, {NULL}},
    {0},
};

static const struct Module {
    const char *name;
    const Builtin *functions;
    bool has_annotations; // any other name in it is taken for a type
} modules[] = {
    {"math", builtin_math, false},
    {"itertools", builtin_itertools, false},
    {"textwrap", builtin_textwrap, false},
    {"typing", typing_functions, true},
    {"typing_extensions", typing_functions, true},
    {"collections.abc", typing_functions, true},
    {"__future__", typing_functions, true},
};

static const struct Module *find_module(Str name) {
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (str_is(name, modules[i].name)) {
            return &modules[i];
        }
    }
    return NULL;
}

// A prelude can import only those before it.
static const Prelude *find_prelude(const Machine *m, Str name) {
    uint32_t importer = position_file(m->at);
    const Prelude *prelude = m->environment->prelude;
    while (prelude != NULL &&
           (!str_equal(prelude->name, name) || (importer != 0 && prelude->file >= importer))) {
        prelude = prelude->earlier;
    }
    return prelude;
}

// Every Python has these, so its `except ImportError` would not run.
static bool is_standard_module(Str name) {
    size_t dot = str_find(name, STR("."));
    Str package = dot != STR_NOT_FOUND ? str_slice(name, 0, dot) : name;
    return str_starts_with(name, "_") ||
           is_word_of(
               "abc aifc antigravity argparse array ast asynchat asyncio asyncore atexit audioop "
               "base64 bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath "
               "cmd code codecs codeop collections colorsys compileall concurrent configparser "
               "contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime "
               "dbm decimal difflib dis distutils doctest email encodings ensurepip enum errno "
               "faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc "
               "genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac "
               "html http idlelib imaplib imghdr imp importlib inspect io ipaddress json keyword "
               "lib2to3 linecache locale logging lzma mailbox mailcap marshal mimetypes mmap "
               "modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath "
               "nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle "
               "pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint "
               "profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri "
               "random re readline reprlib resource rlcompleter runpy sched secrets select "
               "selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket "
               "socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat "
               "statistics string stringprep struct subprocess sunau symtable sys sysconfig "
               "syslog tabnanny tarfile telnetlib tempfile termios this threading time timeit "
               "tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo "
               "types unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser "
               "winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo ",
               package);
}

Value module_import(Machine *m, Str name) {
    if (find_module(name) == NULL && find_prelude(m, name) == NULL) {
        machine_raise(m, is_standard_module(name) ? NOT_SUPPORTED : MODULE_NOT_FOUND_ERROR,
                      "cannot import '%.*s': there are only 'math', 'itertools', 'textwrap', "
                      "'typing' and the preludes given earlier",
                      STR_ARG(name));
    }
    return (Value){.kind = VALUE_MODULE, .string = name};
}

static Value prelude_member(Machine *m, Value module, Str name, ExceptionType if_absent) {
    const Prelude *prelude = find_prelude(m, module.string);
    // Every name of a prelude is visible already, so `import *` has nothing to do.
    if (str_is(name, "*")) {
        return value_none();
    }
    if (prelude != NULL && map_get(&prelude->exports, name) != NULL) {
        Value current = variable_find(m, globals_value(prelude->file), value_string(name));
        return current.kind != VALUE_UNSET ? current : prelude_find(m, prelude, name);
    }
    Suggestion similar = {.wanted = name};
    for (size_t i = 0; prelude != NULL && i < prelude->export_names.count; i++) {
        suggest_offer(&similar, prelude->export_names.items[i]);
    }
    machine_raise_near(m, str_starts_with(name, "__") ? NOT_SUPPORTED : if_absent, &similar,
                       "%s has no '%.*s'", value_describe(m, module), STR_ARG(name));
}

Value module_member(Machine *m, Value module, Str name, ExceptionType if_absent) {
    const struct Module *built_in = find_module(module.string);
    if (built_in == NULL) {
        return prelude_member(m, module, name, if_absent);
    }
    const Builtin *function = builtin_find(built_in->functions, name);
    if (function != NULL) {
        return builtin_value(function);
    }
    if (built_in->has_annotations) {
        return str_is(name, "TYPE_CHECKING") ? value_bool(false) : type_from_typing(name);
    }
    Suggestion similar = {.wanted = name};
    if (built_in->functions == builtin_math) {
        // Not static: on Windows, INFINITY and NAN need not be constants.
        const struct {
            const char *name;
            double value;
        } constants[] = {
            {"pi", 3.141592653589793}, {"e", 2.718281828459045}, {"inf", INFINITY}, {"nan", NAN}};
        for (size_t i = 0; i < COUNT_OF(constants); i++) {
            if (str_is(name, constants[i].name)) {
                return value_float(constants[i].value);
            }
            suggest_offer(&similar, str_from(constants[i].name));
        }
    }
    builtin_offer(built_in->functions, &similar);
    machine_fail_near(m, &similar, "%s has no '%.*s' in spvgen's Python", value_describe(m, module),
                      STR_ARG(name));
}
