// What the rest of the generator calls: preludes, and strings with ${...}.
#include "base/path.h"
#include "language/builtins.h"
#include "language/machine.h"
#include "language/parser.h"

#include <string.h>

// Values and calls that cross between a program and the C code that runs it.

static Value collection_from_datum(Machine *m, const Datum *datum) {
    const Datum *items = datum->list.items;
    size_t count = datum->list.count;
    machine_spend(m, count);
    if (datum->kind != DATUM_DICT) {
        Value list = list_new(m, datum->kind == DATUM_LIST ? VALUE_LIST : VALUE_TUPLE, count);
        for (size_t i = 0; i < count; i++) {
            list_push(m, list.list, value_from_datum(m, &items[i]));
        }
        return list;
    }
    Value dict = dict_new(m, VALUE_DICT);
    for (size_t i = 0; i + 1 < count; i += 2) {
        Value key = value_from_datum(m, &items[i]);
        dict_set(m, dict.dict, key, value_from_datum(m, &items[i + 1]));
    }
    return dict;
}

Value value_from_datum(Machine *m, const Datum *datum) {
    switch (datum->kind) {
    case DATUM_NULL:
        return value_none();
    case DATUM_BOOL:
        return value_bool(datum->boolean);
    case DATUM_INT:
        return value_int(datum->integer);
    case DATUM_FLOAT:
        return value_float(datum->real);
    case DATUM_STRING:
        return (Value){.kind = VALUE_STRING,
                       .is_macro_text = datum->is_macro_text,
                       .string = datum->string.len > 0 ? datum->string : STR("")};
    default:
        break;
    }
    machine_enter_value(m);
    Value copy = collection_from_datum(m, datum);
    machine_leave_value(m);
    return copy;
}

static Datum value_to_datum(Machine *m, Value value, Arena *arena);

static Datum collection_to_datum(Machine *m, Value value, Arena *arena) {
    bool is_dict = value.kind == VALUE_DICT;
    const List *list = is_dict ? &value.dict->keys : list_from(m, VALUE_LIST, value).list;
    size_t count = is_dict ? list->count * 2 : list->count;
    machine_reserve(m, count * sizeof(Datum));
    Datum *items = ARENA_ARRAY(arena, Datum, count);
    for (size_t i = 0; i < count; i++) {
        const List *from = is_dict && i % 2 == 1 ? &value.dict->values : list;
        items[i] = value_to_datum(m, from->items[is_dict ? i / 2 : i], arena);
    }
    DatumKind kind = is_dict ? DATUM_DICT : value.kind == VALUE_TUPLE ? DATUM_TUPLE : DATUM_LIST;
    return (Datum){.kind = kind, .list = {items, count}};
}

static Datum value_to_datum(Machine *m, Value value, Arena *arena) {
    switch (value.kind) {
    case VALUE_NONE:
        return (Datum){.kind = DATUM_NULL};
    case VALUE_BOOL:
        return (Datum){.kind = DATUM_BOOL, .boolean = value.integer != 0};
    case VALUE_INT:
        return (Datum){.kind = DATUM_INT, .integer = value.integer};
    case VALUE_FLOAT:
        return (Datum){.kind = DATUM_FLOAT, .real = value.real};
    case VALUE_STRING:
        machine_reserve(m, value.string.len);
        return (Datum){.kind = DATUM_STRING,
                       .is_macro_text = value.is_macro_text,
                       .string = {str_copy(arena, value.string), value.string.len}};
    default:
        break;
    }
    if (value.kind > VALUE_ITERATOR) {
        machine_fail(m, "expected a number, string, list or dict here, not %s",
                     value_describe(m, value));
    }
    machine_enter_value(m);
    Datum datum = collection_to_datum(m, value, arena);
    machine_leave_value(m);
    return datum;
}

typedef struct HostBuiltin {
    Builtin builtin;
    const HostFunction *function;
} HostBuiltin;

static Value run_host_function(Machine *m, const Call *call) {
    const HostFunction *function = ((const HostBuiltin *)call->builtin)->function;
    Datum arguments[BUILTIN_MAX_PARAMETERS];
    for (size_t i = 0; i < function->argument_count; i++) {
        arguments[i] = value_to_datum(m, call->values[i], m->scratch);
    }
    Datum result = {0};
    const char *error = function->call(function->context, arguments, &result);
    if (error != NULL) {
        machine_raise(m, UNSPECIFIED_ERROR, "%s", error);
    }
    return value_from_datum(m, &result);
}

Value host_function_value(Machine *m, const HostFunction *function) {
    HostBuiltin *host = machine_alloc(m, 1, sizeof *host);
    host->builtin =
        (Builtin){function->name, run_host_function, BY_POSITION, function->argument_count, {0}};
    host->function = function;
    for (size_t i = 0; i < function->argument_count; i++) {
        host->builtin.parameters[i] = "";
    }
    return builtin_value(&host->builtin);
}

// Strings with ${...} in them, such as the values of a project file.

struct Interpolation {
    Program program; // its body is one line of text
};

static size_t closing_brace(Parser *p, const Code *code, size_t open) {
    size_t depth = 0;
    for (size_t i = open + 1; i < code->text.len;) {
        char c = code->text.ptr[i];
        depth += c == '{';
        if (c == '}' && --depth == 0) {
            return i;
        }
        i = c == '"' || c == '\'' ? string_literal_end(p, code, i) : i + 1;
    }
    parser_fail(p, code_at(code, open), "'${' has no closing '}'");
}

static void add_text(Parser *p, const Code *code, size_t from, size_t to) {
    if (to > from) {
        buf_add(&p->literal, str_slice(code->text, from, to));
        lex_emit_literal(p, code_at(code, from));
    }
}

static void tokenize(Parser *p, void *context) {
    (void)context;
    Code code = {.text = p->result->text};
    parser_emit(p, TOKEN_LINE, 0, STR(""), node_new(p, NODE_LINE, 0));
    size_t i = 0;
    for (size_t gap; (gap = str_find(str_skip(code.text, i), STR("${"))) != STR_NOT_FOUND;) {
        size_t open = i + gap;
        size_t close = closing_brace(p, &code, open);
        Code expression = code_slice(&code, open + 2, close);
        if (str_trim(expression.text).len == 0) {
            parser_fail(p, code_at(&code, open), "'${}' holds no expression");
        }
        add_text(p, &code, i, open);
        parser_emit(p, TOKEN_SUBSTITUTION, code_at(&code, open), STR("${"), NULL);
        lex_expression(p, &expression);
        parser_emit(p, TOKEN_SUBSTITUTION_END, code_at(&code, close), STR("}"), NULL);
        i = close + 1;
    }
    add_text(p, &code, i, code.text.len);
    parser_emit(p, TOKEN_NEWLINE, code_at(&code, code.text.len), STR(""), NULL);
    parser_emit(p, TOKEN_END, code_at(&code, code.text.len), STR(""), NULL);
}

const Interpolation *interpolation_parse(Arena *arena, Str text, Loc start, Diags *diags) {
    Interpolation *parsed = ARENA_NEW(arena, Interpolation);
    parsed->program = (Program){
        .text = {str_copy(arena, text), text.len}, .subject = "the expression", .start = start};
    return program_parse(&parsed->program, tokenize, NULL, arena, diags) ? parsed : NULL;
}

bool interpolation_is_one_expression(const Interpolation *parsed) {
    return child(parsed->program.body, 0)->children.count == 1 &&
           str_starts_with(parsed->program.text, "${");
}

typedef struct Outcome {
    Arena *arena;
    Datum *result;
} Outcome;

static void evaluate(Machine *m, void *context) {
    const Outcome *outcome = context;
    const Node *line = child(m->program->body, 0);
    Value value;
    if (line->children.count == 1) {
        value = machine_evaluate(m, child(line, 0));
    } else {
        for (size_t i = 0; i < line->children.count; i++) {
            value_print(m, machine_evaluate(m, child(line, i)));
        }
        value = text_take(m, 0);
    }
    *outcome->result = value_to_datum(m, value, outcome->arena);
}

bool interpolation_evaluate(const Interpolation *parsed, const Environment *environment,
                            Arena *arena, Datum *result, Diags *diags) {
    Arena scratch = {0};
    Machine m = {.program = &parsed->program,
                 .environment = environment,
                 .inputs = environment->inputs,
                 .scratch = &scratch,
                 .diags = diags};
    bool succeeded = machine_try(&m, evaluate, &(Outcome){arena, result});
    machine_free(&m);
    arena_free(&scratch);
    return succeeded;
}

// Preludes: running one, and giving each evaluation its own copy of what it left.

// Copying. An object that was reached twice is copied once, so aliases and cycles survive.

// The copy of `size` bytes at `original`, and whether this call made it.
static bool copy_once(Machine *m, const void *original, size_t size, void **copy) {
    *copy = map_get(&m->copies, (Str){(const char *)&original, sizeof original});
    if (*copy != NULL) {
        return false;
    }
    machine_spend(m, 4);
    const void **key = machine_alloc(m, 1, sizeof *key + size);
    *key = original;
    *copy = memcpy((void *)(key + 1), original, size);
    map_put(m->scratch, &m->copies, (Str){(const char *)key, sizeof *key}, *copy);
    return true;
}

static Value *copy_values(Machine *m, const Value *originals, size_t count) {
    Value *copies = machine_alloc(m, count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        copies[i] = prelude_copy(m, originals[i]);
    }
    return copies;
}

static void copy_items(Machine *m, List *list) {
    list->items = copy_values(m, list->items, list->count);
    list->capacity = list->count;
}

static List *copy_list(Machine *m, const List *original) {
    void *copy = NULL;
    if (copy_once(m, original, sizeof *original, &copy)) {
        copy_items(m, copy);
    }
    return copy;
}

static Dict *copy_dict(Machine *m, const Dict *original) {
    void *copy = NULL;
    if (original != NULL && copy_once(m, original, sizeof *original, &copy)) {
        Dict *dict = copy;
        dict->buckets = machine_alloc(m, dict->bucket_count, sizeof *dict->buckets);
        memcpy(dict->buckets, original->buckets, dict->bucket_count * sizeof *dict->buckets);
        copy_items(m, &dict->keys);
        copy_items(m, &dict->values);
    }
    return copy;
}

static Frame *copy_frame(Machine *m, const Frame *original) {
    void *copy = NULL;
    if (original != NULL && copy_once(m, original, sizeof *original, &copy)) {
        Frame *frame = copy;
        frame->enclosing = copy_frame(m, frame->enclosing);
        frame->slots = copy_values(m, frame->slots, frame->scope->variables.count);
        frame->locals_dict = copy_dict(m, frame->locals_dict);
    }
    return copy;
}

static const Function *copy_function(Machine *m, const Function *original) {
    void *copy = NULL;
    if (copy_once(m, original, sizeof *original, &copy)) {
        Function *function = copy;
        function->enclosing = copy_frame(m, function->enclosing);
        function->defaults = copy_values(m, function->defaults, function->node->children.count - 1);
    }
    return copy;
}

static const Method *copy_method(Machine *m, const Method *original) {
    void *copy = NULL;
    if (copy_once(m, original, sizeof *original, &copy)) {
        ((Method *)copy)->self = prelude_copy(m, original->self);
    }
    return copy;
}

Value prelude_copy(Machine *m, Value original) {
    // A later prelude shares the earlier ones' objects, as it would after an import.
    if (original.kind <= VALUE_STRING || m->file != 0) {
        return original;
    }
    Value copy = original;
    machine_enter_value(m);
    if (value_has_list(original)) {
        copy.list = copy_list(m, original.list);
    } else if (original.kind == VALUE_DICT || original.kind == VALUE_SET ||
               value_is_view(original)) {
        copy.dict = copy_dict(m, original.dict);
    } else if (original.kind == VALUE_FUNCTION) {
        copy.function = copy_function(m, original.function);
    } else if (original.kind == VALUE_METHOD) {
        copy.method = copy_method(m, original.method);
    } else if (original.kind == VALUE_VARIABLES) {
        copy.variables.locals = copy_dict(m, original.variables.locals);
    } else if (original.kind == VALUE_ITERATOR) {
        machine_fail(m, "a prelude cannot keep an iterator for later; put list() around it");
    }
    machine_leave_value(m);
    return copy;
}

static const Value *find_export(const Prelude *prelude, Str name) {
    const Value *found = NULL;
    for (; prelude != NULL && found == NULL; prelude = prelude->earlier) {
        found = map_get(&prelude->exports, name);
    }
    return found;
}

Value prelude_find(Machine *m, const Prelude *prelude, Str name) {
    const Value *found = find_export(prelude, name);
    return found != NULL ? prelude_copy(m, *found) : (Value){0};
}

static const Value *find_entry(const Prelude *prelude, Str table_name, Str name) {
    for (; prelude != NULL; prelude = prelude->earlier) {
        const Value *table = map_get(&prelude->exports, table_name);
        for (size_t i = 0;
             table != NULL && table->kind == VALUE_DICT && i < table->dict->keys.count; i++) {
            Value key = table->dict->keys.items[i];
            if (key.kind == VALUE_STRING && str_equal(key.string, name)) {
                return &table->dict->values.items[i];
            }
        }
    }
    return NULL;
}

bool prelude_find_scalar(const Prelude *prelude, const char *table, Str name, Datum *scalar) {
    const Value *found =
        table != NULL ? find_entry(prelude, str_from(table), name) : find_export(prelude, name);
    if (found == NULL || (found->kind != VALUE_STRING && found->kind != VALUE_INT)) {
        return false;
    }
    *scalar = found->kind == VALUE_STRING ? (Datum){.kind = DATUM_STRING, .string = found->string}
                                          : (Datum){.kind = DATUM_INT, .integer = found->integer};
    return true;
}

Str prelude_printed(const Prelude *prelude) {
    return prelude != NULL ? prelude->printed : STR("");
}

// Running

static void add_export(Machine *m, Prelude *prelude, Str name, const Value *value) {
    map_put(m->scratch, &prelude->exports, name, value);
    VEC_PUSH(m->scratch, &prelude->export_names, name);
}

static void export_entries(Machine *m, Prelude *prelude, Str table_name) {
    const Value *table = map_get(&prelude->exports, table_name);
    if (table == NULL) {
        return;
    }
    if (table->kind != VALUE_DICT) {
        machine_fail(m, "%.*s must be a dict of names, not %s", STR_ARG(table_name),
                     value_describe(m, *table));
    }
    for (size_t i = 0; i < table->dict->keys.count; i++) {
        Value name = table->dict->keys.items[i];
        if (name.kind == VALUE_STRING) {
            add_export(m, prelude, name.string, &table->dict->values.items[i]);
        }
    }
}

static void run_prelude(Machine *m, void *context) {
    Prelude *prelude = context;
    variable_assign(m, globals_value(m->file), value_string(STR("__name__")),
                    value_string(prelude->name));
    machine_run(m, m->program->body);
    prelude->globals = m->globals[m->file];
    for (size_t i = 0; i < m->program->globals.count; i++) {
        if (prelude->globals.slots[i].kind != VALUE_UNSET) {
            add_export(m, prelude, m->program->globals.items[i]->name, &prelude->globals.slots[i]);
        }
    }
    export_entries(m, prelude, STR("DEFAULT_ENV"));
    export_entries(m, prelude, STR("TYPE_MAPPINGS"));
    export_entries(m, prelude, STR("UTILITY_FNS"));
}

static Str module_name(Arena *arena, const char *path) {
    Str name = str_from(path_file_name(path));
    size_t dot = str_find(name, STR("."));
    name.len = dot != STR_NOT_FOUND ? dot : name.len;
    return (Str){str_copy(arena, name), name.len};
}

const Prelude *prelude_add(Arena *arena, const Environment *environment, const char *path, Str text,
                           Diags *diags) {
    Prelude *prelude = ARENA_NEW(arena, Prelude);
    prelude->name = module_name(arena, path);
    prelude->earlier = environment->prelude;
    prelude->file = prelude->earlier != NULL ? prelude->earlier->file + 1 : 1;
    if (prelude->file > MAX_PRELUDES) {
        diag_error(diags, FILE_LOC(path), "this exceeds the limit of %d preludes", MAX_PRELUDES);
        return NULL;
    }
    Program *program = ARENA_NEW(arena, Program);
    *program = (Program){.text = text, .subject = "the prelude", .start = {path, 1, 1}};
    if (!program_parse(program, lex_python_file, &prelude->file, arena, diags)) {
        return NULL;
    }
    Machine m = {.program = program,
                 .environment = environment,
                 .file = prelude->file,
                 .scratch = arena,
                 .diags = diags};
    bool succeeded = machine_try(&m, run_prelude, prelude);
    Str earlier = prelude_printed(prelude->earlier);
    prelude->printed =
        str_from(str_format(arena, "%.*s%.*s", STR_ARG(earlier), STR_ARG(buf_str(&m.printed))));
    machine_free(&m);
    return succeeded ? prelude : NULL;
}
