// Running the syntax tree.
#include "language/builtins.h"
#include "language/machine.h"

// Evaluating expressions. Operands come first, and then m->at is set for the operation itself.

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

static Value comprehension_evaluate(Machine *m, const Node *node);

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

// Generator expressions. A list, set or dict comprehension is one that is drained at once.

static bool passes_conditions(Machine *m, const Node *clause) {
    for (size_t i = 2; i < clause->children.count; i++) {
        if (!machine_test(m, child(clause, i))) {
            return false;
        }
    }
    return true;
}

// The first `count` clauses have an iterator open in `inner`.
static bool advance(Machine *m, Iterator *self, Value *item) {
    const Node *node = self->node;
    while (self->count > 0) {
        const Node *clause = child(node, self->count);
        Value value;
        if (!iterator_next(m, self->inner[self->count - 1], &value)) {
            self->count--;
            continue;
        }
        machine_assign(m, child(clause, 0), value);
        if (!passes_conditions(m, clause)) {
            continue;
        }
        if (clause == last_child(node)) {
            *item = machine_evaluate(m, child(node, 0));
            return true;
        }
        Value iterable = machine_evaluate(m, child(child(node, self->count + 1), 1));
        self->inner[self->count++] = value_iterate(m, iterable);
    }
    return false;
}

static bool next_generated(Machine *m, Iterator *self, Value *item) {
    if (self->is_running) {
        machine_fail(m, "a generator is iterating over itself");
    }
    Frame *consumer = m->frame;
    uint32_t consumer_at = m->at;
    m->frame = self->frame;
    self->is_running = true;
    bool found = advance(m, self, item);
    self->is_running = false;
    m->frame = consumer;
    m->at = consumer_at;
    return found;
}

static Value comprehension_evaluate(Machine *m, const Node *node) {
    Iterator *generator = iterator_new(m, next_generated);
    generator->node = node;
    generator->frame = frame_new(m, node->scope, m->frame);
    generator->inner = machine_alloc(m, node->children.count - 1, sizeof *generator->inner);
    generator->inner[0] = value_iterate(m, machine_evaluate(m, child(child(node, 1), 1)));
    generator->count = 1;
    m->at = node->at;
    if (node->result == VALUE_ITERATOR) {
        return iterator_value(generator);
    }
    if (node->result == VALUE_LIST) {
        return list_from(m, VALUE_LIST, iterator_value(generator));
    }
    Value table = dict_new(m, node->result);
    for (Value item; iterator_next(m, generator, &item);) {
        if (node->result == VALUE_SET) {
            dict_set(m, table.dict, item, value_none());
        } else {
            dict_set(m, table.dict, item.list->items[0], item.list->items[1]);
        }
    }
    return table;
}

// Running statements, and printing text with the line that it came from.

// Text

static void output(Machine *m, Str text) {
    if (m->output.len + text.len > LANGUAGE_MIB(LANGUAGE_MAX_OUTPUT_MIB)) {
        machine_fail_limit(m, "output size", LANGUAGE_MAX_OUTPUT_MIB, "MiB");
    }
    buf_add(&m->output, text);
}

static void print_run(Machine *m, const Node *node) {
    output(m, node->run.text);
    buf_add_bytes(&m->output_lines, node->run.lines, node->run.line_count * sizeof(uint32_t));
}

// The line is built aside, since a substitution may call a def that prints lines of its own.
static void print_line(Machine *m, const Node *node) {
    size_t start = m->text.len;
    for (size_t i = 0; i < node->children.count; i++) {
        const Node *piece = child(node, i);
        value_print(m, machine_evaluate(m, piece));
    }
    Str text = text_since(m, start);
    m->at = node->at;
    output(m, text);
    for (Str line; str_next_line(&text, &line);) {
        buf_add_bytes(&m->output_lines, &node->line, sizeof node->line);
    }
    m->text.len = start;
}

// Assignment

static void unpack_with_star(Machine *m, const Node *targets, size_t star, Value value) {
    const List *items = list_from(m, VALUE_TUPLE, value).list;
    size_t others = targets->children.count - 1;
    if (items->count < others) {
        machine_raise(m, VALUE_ERROR, "too few values to unpack: expected at least %zu, got %zu",
                      others, items->count);
    }
    Value gathered = list_new(m, VALUE_LIST, items->count - others);
    for (size_t i = 0; i < items->count - others; i++) {
        list_push(m, gathered.list, items->items[star + i]);
    }
    for (size_t i = 0; i <= others; i++) {
        if (i == star) {
            machine_assign(m, child(child(targets, i), 0), gathered);
        } else {
            machine_assign(m, child(targets, i),
                           items->items[i < star ? i : i + gathered.list->count - 1]);
        }
    }
}

static void unpack(Machine *m, const Node *targets, Value value) {
    size_t wanted = targets->children.count;
    for (size_t i = 0; i < wanted; i++) {
        if (child(targets, i)->kind == NODE_STAR) {
            unpack_with_star(m, targets, i, value);
            return;
        }
    }
    Iterator *iterator = value_iterate(m, value);
    List *items = list_new(m, VALUE_TUPLE, wanted).list;
    for (Value item; iterator_next(m, iterator, &item);) {
        if (items->count == wanted) {
            machine_raise(m, VALUE_ERROR, "too many values to unpack: expected %zu", wanted);
        }
        list_push(m, items, item);
    }
    if (items->count < wanted) {
        machine_raise(m, VALUE_ERROR, "too few values to unpack: expected %zu, got %zu", wanted,
                      items->count);
    }
    for (size_t i = 0; i < wanted; i++) {
        machine_assign(m, child(targets, i), items->items[i]);
    }
}

Value *variable_slot(Machine *m, const Node *name) {
    if (name->kind == NODE_GLOBAL) {
        return &m->globals[position_file(name->at)].slots[name->variable.slot];
    }
    const Frame *frame = m->frame;
    for (uint32_t i = 0; i < name->variable.frames_up; i++) {
        frame = frame->enclosing;
    }
    return &frame->slots[name->variable.slot];
}

void machine_assign(Machine *m, const Node *target, Value value) {
    m->at = target->at;
    machine_enter(m);
    if (target->kind == NODE_GLOBAL || target->kind == NODE_LOCAL) {
        *variable_slot(m, target) = value;
    } else if (target->kind == NODE_INDEX) {
        Value container = machine_evaluate(m, child(target, 0));
        value_set_index(m, container, machine_evaluate(m, child(target, 1)), value);
    } else {
        unpack(m, target, value);
    }
    machine_leave(m);
}

static void execute_assignment(Machine *m, const Node *node) {
    Value value = machine_evaluate(m, child(node, 0));
    for (size_t i = 1; i < node->children.count; i++) {
        machine_assign(m, child(node, i), value);
    }
}

static Value updated(Machine *m, const Node *node, Value old) {
    Value operand = machine_evaluate(m, child(node, 1));
    m->at = node->at;
    return value_update(m, node->operation, old, operand);
}

static void execute_update(Machine *m, const Node *node) {
    const Node *target = child(node, 0);
    if (target->kind != NODE_INDEX) {
        machine_assign(m, target, updated(m, node, machine_evaluate(m, target)));
        return;
    }
    Value container = machine_evaluate(m, child(target, 0));
    Value index = machine_evaluate(m, child(target, 1));
    value_set_index(m, container, index, updated(m, node, value_index(m, container, index)));
}

static void execute_delete(Machine *m, const Node *node) {
    const Node *target = child(node, 0);
    if (target->kind == NODE_INDEX) {
        Value container = machine_evaluate(m, child(target, 0));
        value_remove_index(m, container, machine_evaluate(m, child(target, 1)));
    } else {
        machine_evaluate(m, target);
        *variable_slot(m, target) = (Value){0};
    }
    if (target->kind == NODE_GLOBAL &&
        variable_find(m, globals_value(position_file(target->at)), value_string(target->name))
                .kind != VALUE_UNSET) {
        machine_fail(m, "'%.*s' cannot be deleted: it was defined before this code ran",
                     STR_ARG(target->name));
    }
}

// Control

static Flow execute_if(Machine *m, const Node *node, Value *returned) {
    size_t i = 0;
    for (; i + 1 < node->children.count; i += 2) {
        if (machine_test(m, child(node, i))) {
            return block_execute(m, child(node, i + 1), returned);
        }
    }
    return i < node->children.count ? block_execute(m, child(node, i), returned) : FLOW_NEXT;
}

// A while loop has no iterator.
static bool start_round(Machine *m, const Node *loop, Iterator *iterator) {
    if (iterator == NULL) {
        return machine_test(m, child(loop, 0));
    }
    Value item;
    m->at = child(loop, 1)->at;
    if (!iterator_next(m, iterator, &item)) {
        return false;
    }
    machine_assign(m, child(loop, 0), item);
    return true;
}

static Flow execute_loop(Machine *m, const Node *loop, Value *returned) {
    bool is_for = loop->kind == NODE_FOR;
    size_t body = is_for ? 2 : 1;
    Iterator *iterator = is_for ? value_iterate(m, machine_evaluate(m, child(loop, 1))) : NULL;
    while (start_round(m, loop, iterator)) {
        Flow flow = block_execute(m, child(loop, body), returned);
        if (flow == FLOW_BREAK || flow == FLOW_RETURN) {
            return flow == FLOW_BREAK ? FLOW_NEXT : FLOW_RETURN;
        }
    }
    bool has_else = loop->children.count > body + 1;
    return has_else ? block_execute(m, last_child(loop), returned) : FLOW_NEXT;
}

static void execute_expression(Machine *m, const Node *node) {
    machine_evaluate(m, node);
}

static void (*const plain_statements[])(Machine *, const Node *) = {
    [NODE_TEXT] = print_run,
    [NODE_LINE] = print_line,
    [NODE_ASSIGN] = execute_assignment,
    [NODE_AUGMENTED_ASSIGN] = execute_update,
    [NODE_RAISE] = raise_execute,
    [NODE_ASSERT] = assert_execute,
    [NODE_DELETE] = execute_delete,
};

static Flow execute(Machine *m, const Node *node, Value *returned) {
    switch (node->kind) {
    case NODE_BLOCK:
        return block_execute(m, node, returned);
    case NODE_IF:
        return execute_if(m, node, returned);
    case NODE_FOR:
    case NODE_WHILE:
        return execute_loop(m, node, returned);
    case NODE_TRY:
    case NODE_FINALLY:
        return try_execute(m, node, returned);
    case NODE_RETURN:
        *returned = machine_evaluate(m, child(node, 0));
        return FLOW_RETURN;
    case NODE_BREAK:
        return FLOW_BREAK;
    case NODE_CONTINUE:
        return FLOW_CONTINUE;
    case NODE_DECLARE_GLOBAL:
    case NODE_DECLARE_NONLOCAL:
    case NODE_ANNOTATED:
        return FLOW_NEXT;
    default:
        (node->kind < NODE_BLOCK ? execute_expression : plain_statements[node->kind])(m, node);
        return FLOW_NEXT;
    }
}

Flow block_execute(Machine *m, const Node *block, Value *returned) {
    Flow flow = FLOW_NEXT;
    for (size_t i = 0; i < block->children.count && flow == FLOW_NEXT; i++) {
        m->at = child(block, i)->at;
        machine_enter(m);
        flow = execute(m, child(block, i), returned);
        machine_leave(m);
    }
    return flow;
}

Value machine_run(Machine *m, const Node *block) {
    Value returned = value_none();
    return block_execute(m, block, &returned) == FLOW_RETURN ? returned : value_none();
}
