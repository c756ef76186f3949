// Running statements, and printing text with the line that it came from.
#include "language/builtins.h"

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
