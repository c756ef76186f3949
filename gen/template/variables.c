// The global variables. Each gets its value on first use, so an expansion pays only for what it
// reads, and knows which parameters it read.
#include "template/builtins.h"
#include "template/shader.h"

static Value copy_datum(Machine *m, const Datum *datum);

static Value copy_collection(Machine *m, const Datum *datum) {
    const Datum *items = datum->list.items;
    size_t count = datum->list.count;
    if (datum->kind != DATUM_DICT) {
        Value list = list_new(m, datum->kind == DATUM_LIST ? VALUE_LIST : VALUE_TUPLE, count);
        for (size_t i = 0; i < count; i++) {
            list_push(m, list.list, copy_datum(m, &items[i]));
        }
        return list;
    }
    Value dict = dict_new(m, VALUE_DICT);
    for (size_t i = 0; i + 1 < count; i += 2) {
        Value key = copy_datum(m, &items[i]);
        dict_set(m, dict.dict, key, copy_datum(m, &items[i + 1]));
    }
    return dict;
}

static Value copy_datum(Machine *m, const Datum *datum) {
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
        return value_string(datum->string.len > 0 ? datum->string : STR(""));
    default:
        break;
    }
    machine_enter_value(m);
    Value copy = copy_collection(m, datum);
    machine_leave_value(m);
    return copy;
}

// Unset if neither the variant nor the format defines the name.
static Value initial_value(Machine *m, Str name, const Builtin *builtin) {
    const Parameter *parameter = variant_parameter(m->variant, name);
    machine_spend(m, m->variant->parameter_count / 4);
    if (parameter != NULL) {
        m->parameters_read[parameter - m->variant->parameters] = true;
        return copy_datum(m, &parameter->value);
    }
    if (builtin == NULL) {
        return shader_variable(m, name);
    }
    return builtin_is_global(builtin) ? builtin_value(builtin) : (Value){0};
}

void variable_fail_undefined(Machine *m, Str name) {
    Suggestion similar = {.wanted = name};
    for (const Frame *frame = m->frame; frame != NULL; frame = frame->enclosing) {
        for (size_t i = 0; i < frame->scope->variables.count; i++) {
            suggest_offer(&similar, frame->scope->variables.items[i]);
        }
    }
    for (size_t i = 0; i < m->variant->parameter_count; i++) {
        suggest_offer(&similar, m->variant->parameters[i].name);
    }
    for (size_t i = 0; i < m->parsed->globals.count; i++) {
        if (m->globals[i].kind != VALUE_UNSET) {
            suggest_offer(&similar, m->parsed->globals.items[i]->name);
        }
    }
    shader_offer_variables(&similar);
    builtin_offer_names(&similar);
    machine_fail_near(m, &similar, "'%.*s' is not defined", STR_ARG(name));
}

Value global_read(Machine *m, const Global *global) {
    Value *slot = &m->globals[global->slot];
    if (slot->kind == VALUE_UNSET) {
        *slot = initial_value(m, global->name, global->builtin);
    }
    if (slot->kind != VALUE_UNSET) {
        return *slot;
    }
    if (global->builtin == NULL) {
        variable_fail_undefined(m, global->name);
    }
    return builtin_value(global->builtin);
}

static Str checked_name(Machine *m, Value name) {
    if (name.kind != VALUE_STRING) {
        machine_fail(m, "a variable's name must be a string, not %s", value_describe(m, name));
    }
    machine_spend(m, 32 + name.string.len / 8);
    return name.string;
}

static Value *slot_named(Machine *m, Str name) {
    const Global *global = map_get(&m->parsed->globals_by_name, name);
    if (global != NULL) {
        return &m->globals[global->slot];
    }
    Value *slot = map_get(&m->unnamed_globals, name);
    if (slot == NULL) {
        slot = machine_alloc(m, 1, sizeof *slot);
        map_put(m->scratch, &m->unnamed_globals, name, slot);
    }
    return slot;
}

Value variable_find(Machine *m, Value variables, Value name) {
    if (variables.dict != NULL) {
        const Value *found = dict_find(m, variables.dict, name);
        return found != NULL ? *found : (Value){0};
    }
    Value *slot = slot_named(m, checked_name(m, name));
    if (slot->kind == VALUE_UNSET) {
        *slot = initial_value(m, name.string, builtin_named(name.string));
    }
    return *slot;
}

void variable_assign(Machine *m, Value variables, Value name, Value value) {
    if (variables.dict != NULL) {
        machine_fail(m, "the variables of a def cannot be assigned through locals()");
    }
    *slot_named(m, checked_name(m, name)) = value;
}
