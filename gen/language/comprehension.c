// Generator expressions. A list, set or dict comprehension is one that is drained at once.
#include "language/machine.h"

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

Value comprehension_evaluate(Machine *m, const Node *node) {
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
