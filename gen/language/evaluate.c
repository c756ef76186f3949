// Evaluating expressions. Operands come first, and then m->at is set for the operation itself.
#include "language/builtins.h"
#include "language/format.h"

Frame *frame_new(Machine *m, const Scope *scope, Frame *enclosing) {
    Frame *frame = machine_alloc(m, 1, sizeof *frame + scope->variables.count * sizeof(Value));
    *frame = (Frame){.enclosing = enclosing, .scope = scope, .slots = (Value *)(frame + 1)};
    return frame;
}

static Value evaluate_constant(Machine *m, const Node *node) {
    (void)m;
    return node->constant;
}

static Value evaluate_local(Machine *m, const Node *node) {
    Value value = *variable_slot(m, node);
    if (value.kind == VALUE_UNSET) {
        machine_raise(m, NAME_ERROR, "the local variable '%.*s' is read before it is assigned",
                      STR_ARG(node->name));
    }
    return value;
}

static Value evaluate_sequence(Machine *m, const Node *node) {
    ValueKind kind = node->kind == NODE_LIST ? VALUE_LIST : VALUE_TUPLE;
    Value result = list_new(m, kind, node->children.count);
    for (size_t i = 0; i < node->children.count; i++) {
        const Node *item = child(node, i);
        if (item->kind == NODE_STAR) {
            list_extend(m, result.list, machine_evaluate(m, child(item, 0)));
        } else {
            list_push(m, result.list, machine_evaluate(m, item));
        }
    }
    return result;
}

static Value evaluate_set(Machine *m, const Node *node) {
    const List *items = evaluate_sequence(m, node).list;
    Value result = dict_new(m, VALUE_SET);
    m->at = node->at;
    for (size_t i = 0; i < items->count; i++) {
        dict_set(m, result.dict, items->items[i], value_none());
    }
    return result;
}

static Value evaluate_dict(Machine *m, const Node *node) {
    List *entries = list_new(m, VALUE_LIST, 2 * node->children.count).list;
    for (size_t i = 0; i < node->children.count; i++) {
        const Node *entry = child(node, i);
        Value first = machine_evaluate(m, child(entry, 0));
        if (entry->kind != NODE_STAR) {
            list_push(m, entries, first);
            list_push(m, entries, machine_evaluate(m, child(entry, 1)));
        } else if (first.kind != VALUE_DICT) {
            machine_raise(m, type_error_unless_variables(first),
                          "'**' can spread only a dict, not %s", value_describe(m, first));
        } else {
            for (size_t k = 0; k < first.dict->keys.count; k++) {
                list_push(m, entries, first.dict->keys.items[k]);
                list_push(m, entries, first.dict->values.items[k]);
            }
        }
    }
    m->at = node->at;
    Value result = dict_new(m, VALUE_DICT);
    for (size_t i = 0; i < entries->count; i += 2) {
        dict_set(m, result.dict, entries->items[i], entries->items[i + 1]);
    }
    return result;
}

static void add_field(Machine *m, const Node *field) {
    machine_enter(m);
    Value value = machine_evaluate(m, child(field, 0));
    const Node *format = child(field, 1);
    bool is_plain = format->kind == NODE_CONCATENATION && format->children.count == 0;
    Str specification = is_plain ? STR("") : machine_evaluate(m, format).string;
    m->at = field->at;
    if (field->conversion != '\0') {
        value = value_to_string(m, value, field->conversion);
    }
    format_value(m, value, specification);
    machine_leave(m);
}

static Value evaluate_concatenation(Machine *m, const Node *node) {
    size_t start = m->text.len;
    for (size_t i = 0; i < node->children.count; i++) {
        const Node *piece = child(node, i);
        if (piece->kind == NODE_FIELD) {
            add_field(m, piece);
        } else {
            text_add(m, piece->constant.string);
        }
    }
    return text_take(m, start);
}

static Value evaluate_unary(Machine *m, const Node *node) {
    Value operand = machine_evaluate(m, child(node, 0));
    m->at = node->at;
    return value_unary(m, node->operation, operand);
}

static Value evaluate_binary(Machine *m, const Node *node) {
    Value left = machine_evaluate(m, child(node, 0));
    Value right = machine_evaluate(m, child(node, 1));
    m->at = node->at;
    return value_binary(m, node->operation, left, right);
}

static Value evaluate_comparison(Machine *m, const Node *node) {
    Value left = machine_evaluate(m, child(node, 0));
    for (size_t i = 1; i < node->children.count; i++) {
        const Node *link = child(node, i);
        Value right = machine_evaluate(m, child(link, 0));
        m->at = link->at;
        if (!value_compare(m, link->operation, left, right)) {
            return value_bool(false);
        }
        left = right;
    }
    return value_bool(true);
}

bool machine_test(Machine *m, const Node *node) {
    if (node->kind != NODE_AND && node->kind != NODE_OR) {
        return value_is_true(m, machine_evaluate(m, node));
    }
    machine_enter(m);
    bool truth = node->kind == NODE_AND;
    for (size_t i = 0; i < node->children.count && truth == (node->kind == NODE_AND); i++) {
        truth = machine_test(m, child(node, i));
    }
    machine_leave(m);
    return truth;
}

static Value evaluate_not(Machine *m, const Node *node) {
    return value_bool(!machine_test(m, child(node, 0)));
}

static Value evaluate_and_or(Machine *m, const Node *node) {
    Value value = {0};
    Value passed_macro = {0};
    for (size_t i = 0; i < node->children.count; i++) {
        value = machine_evaluate(m, child(node, i));
        if (i + 1 == node->children.count || value_is_true(m, value) == (node->kind == NODE_OR)) {
            break;
        }
        passed_macro = node->kind == NODE_OR && value.is_macro_text && value.string.len > 0
                           ? value
                           : passed_macro;
    }
    // As a default, `OFFSET or 16` gives "0" in Python, and here it would give 16.
    if (passed_macro.is_macro_text && !value.is_macro_text && value.kind != VALUE_BOOL) {
        m->at = node->at;
        machine_fail(m,
                     "%s from -D is false, so 'or' would replace it; say what is meant with int(X) "
                     "or X != \"\"",
                     value_describe(m, passed_macro));
    }
    return value;
}

static Value evaluate_conditional(Machine *m, const Node *node) {
    return machine_evaluate(m, child(node, machine_test(m, child(node, 0)) ? 1 : 2));
}

static Value evaluate_subscript(Machine *m, const Node *node) {
    Value parts[4] = {{0}};
    for (size_t i = 0; i < node->children.count; i++) {
        parts[i] = machine_evaluate(m, child(node, i));
    }
    m->at = node->at;
    return node->kind == NODE_INDEX ? value_index(m, parts[0], parts[1])
                                    : value_slice(m, parts[0], parts[1], parts[2], parts[3]);
}

static Value evaluate_attribute(Machine *m, const Node *node) {
    Value object = machine_evaluate(m, child(node, 0));
    m->at = node->at;
    return child(node, 0)->kind == NODE_MODULE // as in `from module import name`
               ? module_member(m, object, node->name, IMPORT_ERROR)
               : value_attribute(m, object, node->name);
}

static Value evaluate_function(Machine *m, const Node *node) {
    size_t count = node->children.count - 1;
    Value *defaults = machine_alloc(m, count, sizeof *defaults);
    for (size_t i = 0; i < count; i++) {
        if (child(node, i)->children.count > 0) {
            defaults[i] = machine_evaluate(m, child(child(node, i), 0));
        }
    }
    Function *function = machine_alloc(m, 1, sizeof *function);
    *function = (Function){node, m->frame, defaults};
    return (Value){.kind = VALUE_FUNCTION, .function = function};
}

static Value evaluate_named(Machine *m, const Node *node) {
    Value value = machine_evaluate(m, child(node, 0));
    machine_assign(m, child(node, 1), value);
    return value;
}

static Value evaluate_module(Machine *m, const Node *node) {
    return module_import(m, node->name);
}

static Value evaluate_deferred_error(Machine *m, const Node *node) {
    machine_fail(m, "%.*s", STR_ARG(node->name));
}

// A table, not a switch: inlining every case would put all their locals in each level's frame.
static Value (*const evaluators[])(Machine *, const Node *) = {
    [NODE_CONSTANT] = evaluate_constant,
    [NODE_GLOBAL] = global_read,
    [NODE_LOCAL] = evaluate_local,
    [NODE_LIST] = evaluate_sequence,
    [NODE_TUPLE] = evaluate_sequence,
    [NODE_SET] = evaluate_set,
    [NODE_DICT] = evaluate_dict,
    [NODE_COMPREHENSION] = comprehension_evaluate,
    [NODE_CONCATENATION] = evaluate_concatenation,
    [NODE_UNARY] = evaluate_unary,
    [NODE_BINARY] = evaluate_binary,
    [NODE_COMPARISON] = evaluate_comparison,
    [NODE_NOT] = evaluate_not,
    [NODE_AND] = evaluate_and_or,
    [NODE_OR] = evaluate_and_or,
    [NODE_CONDITIONAL] = evaluate_conditional,
    [NODE_INDEX] = evaluate_subscript,
    [NODE_SLICE] = evaluate_subscript,
    [NODE_ATTRIBUTE] = evaluate_attribute,
    [NODE_CALL] = call_evaluate,
    [NODE_FUNCTION] = evaluate_function,
    [NODE_NAMED] = evaluate_named,
    [NODE_MODULE] = evaluate_module,
    [NODE_DEFERRED_ERROR] = evaluate_deferred_error,
};

Value machine_evaluate(Machine *m, const Node *node) {
    m->at = node->at;
    machine_enter(m);
    Value value = evaluators[node->kind](m, node);
    machine_leave(m);
    m->at = node->at;
    return value;
}
