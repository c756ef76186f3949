// The global variables. Each gets its value on first use, so an evaluation pays only for what it
// reads, and its owner can tell which inputs it read.
#include "language/builtins.h"

static Globals new_globals(Machine *m, const Program *program) {
    return (Globals){
        .program = program,
        .slots = ARENA_ARRAY(m->scratch, Value, program->globals.count),
        .is_builtin = ARENA_ARRAY(m->scratch, bool, program->globals.count),
    };
}

void globals_prepare(Machine *m) {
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
