// Rewrites the program as traces: runs of blocks that every lane takes together. Along a trace, a
// variable's value is forwarded from its last store, constants are folded, and equal operations are
// done once. A loop whose branches all fold is thereby unrolled.
//
// That makes an unoptimised module, which has the names and the lines, about as fast as an
// optimised one. No access to memory is dropped or moved, so no finding changes.
#include "decoder.h"

enum {
    MAX_UNROLLED_OPS = 12000,    // from one loop, with those inside it
    MAX_UNROLLED_VISITS = 60000, // operations and blocks looked at for that
    MAX_TOTAL_VISITS = 1 << 21,  // after which nothing more is unrolled
    SEEN_SLOTS = 1 << 13,
};

#define FOR_GOOD UINT32_MAX

typedef struct Known {
    Row value;
    uint32_t trace;      // in which it holds, or FOR_GOOD
    uint32_t last_store; // the last block that changes the variable
} Known;

typedef struct Simplifier {
    Decoder *d;
    Known *rows; // by old row; a temporary's `value` is its new name
    uint32_t *loop_ends, *new_blocks;
    bool *is_pending, *stays_rolled;
    uint32_t trace, first_op;
    uint32_t seen[SEEN_SLOTS];                      // operations, by their hash
    uint32_t unrolling[MAX_DEPTH], unrolling_count; // headers, the outermost first
    uint32_t visits, visits_at_loop, ops_at_loop;
    Row *learnt; // the variables that became known in this trace
    uint32_t learnt_count;
} Simplifier;

uint32_t *sim_loop_ends(Decoder *d, const Blocks *blocks) {
    uint32_t *ends = sim_scratch(d, blocks->count, sizeof *ends);
    memset(ends, 0xFF, blocks->count * sizeof *ends);
    for (uint32_t i = 0; i < blocks->count; i++) {
        for (int k = 0; k < 2; k++) {
            if (blocks->items[i].targets[k] <= i) {
                ends[blocks->items[i].targets[k]] = i;
            }
        }
    }
    return ends;
}

// ---- Operations

static Row renamed(const Simplifier *s, Row row) {
    return s->d->rows.items[row].kind == ROW_TEMPORARY ? s->rows[row].value : row;
}

static void learn(Simplifier *s, Row variable, Row value) {
    Known *known = &s->rows[variable];
    if (known->trace != s->trace) {
        s->learnt[s->learnt_count++] = variable;
    }
    known->value = value;
    known->trace = s->trace;
}

static Row read_variable(Simplifier *s, Row variable, uint32_t site) {
    const Known *known = &s->rows[variable];
    if ((known->trace != s->trace && known->trace != FOR_GOOD) || known->value == variable) {
        Op move = {OP_MOVE, 4, 1, 1, site, .in = {variable}};
        sim_append(s->d, &move);
        learn(s, variable, move.out[0]);
    }
    return known->value;
}

static void write_variable(Simplifier *s, Row variable, Row value, uint32_t site) {
    sim_append(s->d, &(Op){OP_COPY, 4, 1, 1, site, .out = {variable}, .in = {value}});
    learn(s, variable, value);
}

// Moves what is known of an address into the offset. True if that is all of it.
static bool fold_address(Decoder *d, Op *op) {
    uint32_t value;
    if (!d->program->sites.items[op->site].is_unsized &&
        sim_is_constant(d, op->in[IN_INDEX], &value) && value < op->bound &&
        op->offset + (uint64_t)value * op->stride <= SIM_MAX_BUFFER_SIZE) {
        op->offset += value * op->stride;
        op->in[IN_INDEX] = 0;
    }
    if (sim_is_constant(d, op->in[IN_BASE], &value) &&
        op->offset + (uint64_t)value <= SIM_MAX_BUFFER_SIZE) {
        op->offset += value;
        op->in[IN_BASE] = 0;
    }
    return op->in[IN_INDEX] == 0 && op->in[IN_BASE] == 0 && op->bound != 0;
}

// An access to known rows of a local array is one to plain variables.
static bool fold_local(Simplifier *s, Op *op) {
    Array array = s->d->program->arrays.items[op->detail];
    uint32_t count = op->out_count + op->in_count - (uint32_t)IN_VALUE;
    if (op->offset / 4 + count > array.count) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        Row variable = array.first + op->offset / 4 + i;
        if (op->code == OP_LOAD_LOCAL) {
            op->out[i] = read_variable(s, variable, op->site);
        } else {
            write_variable(s, variable, op->in[IN_VALUE + i], op->site);
        }
    }
    return true;
}

static bool is_same(const Op *a, const Op *b) {
    return a->code == b->code && a->size == b->size && a->out_count == b->out_count &&
           memcmp(a->in, b->in, sizeof a->in) == 0 && a->offset == b->offset &&
           a->stride == b->stride && a->bound == b->bound && a->detail == b->detail;
}

static void append_once(Simplifier *s, Op *op) {
    const Ops *ops = &s->d->program->ops;
    uint32_t hash = op->code + op->offset;
    for (uint32_t i = 0; i < 3; i++) {
        hash = (hash ^ op->in[i]) * 0x9E3779B1U;
    }
    uint32_t *slot = &s->seen[(hash >> 16) % SEEN_SLOTS];
    if (*slot >= s->first_op && *slot < ops->count && is_same(&ops->items[*slot], op)) {
        memcpy(op->out, ops->items[*slot].out, sizeof op->out);
    } else {
        *slot = ops->count;
        sim_append(s->d, op);
    }
}

// Leaves the new names of the results in op->out.
static void rewrite(Simplifier *s, Op *op) {
    Decoder *d = s->d;
    if (op->code == OP_MOVE || op->code == OP_COPY) {
        if (op->code == OP_COPY) {
            write_variable(s, op->out[0], op->in[0], op->site);
        } else {
            op->out[0] = read_variable(s, op->in[0], op->site);
        }
        return;
    }
    bool has_address =
        op->code == OP_ADDRESS || (op->code >= OP_LOAD && op->code <= OP_STORE_LOCAL);
    if (has_address && fold_address(d, op)) {
        if (op->code == OP_ADDRESS) {
            op->out[0] = constant(d, op->offset);
            return;
        }
        if (uses_array(op) && fold_local(s, op)) {
            return;
        }
    }
    if (changes_array(op)) {
        Array array = d->program->arrays.items[op->detail];
        s->visits += array.count / 8;
        sim_charge(d, array.count / 8);
        for (Row row = array.first; row < array.first + array.count; row++) {
            s->rows[row].value = row; // which says that it is not known
        }
    }
    if (has_effects(op)) {
        sim_append(d, op);
    } else if (!sim_fold(d, op)) {
        append_once(s, op);
    }
}

static void rewrite_block(Simplifier *s, const Block *block) {
    Decoder *d = s->d;
    s->visits += block->op_count + 1;
    sim_charge(d, block->op_count + 1);
    APPEND(d, d->program->spans, d->old_spans.items[block->first_span]);
    for (uint32_t i = 0; i < block->op_count; i++) {
        const Op *old = &d->old_ops.items[block->first_op + i];
        Op op = *old;
        for (uint32_t k = 0; k < op.in_count; k++) {
            op.in[k] = renamed(s, op.in[k]);
        }
        rewrite(s, &op);
        for (uint32_t k = 0; k < op.out_count && op.code != OP_COPY; k++) {
            s->rows[old->out[k]].value = op.out[k];
        }
    }
}

// ---- Traces

typedef enum Step { FOLLOW, STOP, START_AGAIN } Step;

static Step keep_rolled(Simplifier *s, uint32_t loops) {
    for (uint32_t i = 0; i < loops; i++) {
        s->stays_rolled[s->unrolling[i]] = true;
    }
    return loops != 0 ? START_AGAIN : STOP;
}

static bool none_pending(Simplifier *s, uint32_t first, uint32_t end) {
    const bool *found = memchr(s->is_pending + first, true, end - first);
    sim_charge(s->d,
               (found != NULL ? (uint32_t)(found - s->is_pending) - first : end - first) / 64);
    return found == NULL;
}

// Whether the trace can go on through a jump that all its lanes take.
static Step follow_jump(Simplifier *s, uint32_t from, uint32_t to) {
    const uint32_t ops = s->d->program->ops.count;
    if (s->unrolling_count != 0 && (ops - s->ops_at_loop > MAX_UNROLLED_OPS ||
                                    s->visits - s->visits_at_loop > MAX_UNROLLED_VISITS)) {
        return keep_rolled(s, 1);
    }
    while (s->unrolling_count != 0 && to > s->loop_ends[s->unrolling[s->unrolling_count - 1]]) {
        s->unrolling_count--;
    }
    uint32_t depth = s->unrolling_count;
    if (to <= from) {
        return depth != 0 && to == s->unrolling[depth - 1] ? FOLLOW : keep_rolled(s, depth);
    }
    if (to == NO_BLOCK || !none_pending(s, from + 1, to + 1)) {
        return keep_rolled(s, depth);
    }
    if (s->loop_ends[to] != NO_BLOCK) {
        if (s->stays_rolled[to] || depth == MAX_DEPTH || s->visits > MAX_TOTAL_VISITS) {
            return keep_rolled(s, depth);
        }
        if (depth == 0) {
            s->ops_at_loop = ops;
            s->visits_at_loop = s->visits;
        }
        s->unrolling[s->unrolling_count++] = to;
    }
    return FOLLOW;
}

// Returns the last old block in the trace, or NO_BLOCK if it must be made again.
static uint32_t make_trace(Simplifier *s, uint32_t at, Block *made) {
    Decoder *d = s->d;
    s->trace++;
    s->learnt_count = s->unrolling_count = 0;
    d->program->ops.count = s->first_op = made->first_op;
    d->program->spans.count = made->first_span;
    for (;;) {
        const Block *block = &d->old_blocks.items[at];
        rewrite_block(s, block);
        made->condition = renamed(s, block->condition);
        made->site = block->site;
        memcpy(made->targets, block->targets, sizeof made->targets);
        uint32_t value;
        Step step;
        if (sim_is_constant(d, made->condition, &value)) {
            made->condition = 0;
            made->targets[0] = made->targets[1] = block->targets[value != 0];
            step = follow_jump(s, at, made->targets[0]);
        } else {
            step = keep_rolled(s, s->unrolling_count);
        }
        if (step != FOLLOW) {
            return step == STOP ? at : NO_BLOCK;
        }
        at = made->targets[0];
    }
}

static void find_last_stores(Simplifier *s) {
    Decoder *d = s->d;
    uint32_t *by_array = sim_scratch(d, d->program->arrays.count, sizeof *by_array);
    for (uint32_t b = 0; b < d->old_blocks.count; b++) {
        const Block *block = &d->old_blocks.items[b];
        for (uint32_t i = 0; i < block->op_count; i++) {
            const Op *op = &d->old_ops.items[block->first_op + i];
            if (op->code == OP_COPY || changes_array(op)) {
                by_array[op->code == OP_COPY ? d->rows.items[op->out[0]].value : op->detail] = b;
            }
        }
    }
    for (Row row = 0; row < d->rows.count; row++) {
        if (d->rows.items[row].kind == ROW_VARIABLE) {
            s->rows[row].last_store = by_array[d->rows.items[row].value];
        }
    }
}

// After a trace that all later code comes through, a variable that it last stores keeps that value.
static void learn_for_good(Simplifier *s, uint32_t last_block) {
    for (uint32_t i = 0; i < s->learnt_count; i++) {
        Known *known = &s->rows[s->learnt[i]];
        if (known->last_store <= last_block && known->value != s->learnt[i]) {
            known->trace = FOR_GOOD;
        }
    }
}

static void link_blocks(Simplifier *s) {
    const Blocks *blocks = &s->d->program->blocks;
    for (uint32_t i = 0; i < blocks->count; i++) {
        for (uint32_t *target = blocks->items[i].targets; target < blocks->items[i].targets + 2;
             target++) {
            if (*target != NO_BLOCK && s->new_blocks[*target] == 0) {
                sim_damaged(s->d, "the control flow is not structured");
            }
            *target = *target != NO_BLOCK ? s->new_blocks[*target] - 1 : NO_BLOCK;
        }
    }
}

void sim_simplify(Decoder *d) {
    SimProgram *program = d->program;
    d->old_ops = program->ops;
    d->old_blocks = program->blocks;
    d->old_spans = program->spans;
    program->ops = (Ops){0};
    program->blocks = (Blocks){0};
    program->spans = (Spans){0};

    uint32_t count = d->old_blocks.count;
    Simplifier *s = sim_scratch(d, 1, sizeof *s);
    s->d = d;
    s->rows = sim_scratch(d, d->rows.count, sizeof *s->rows);
    s->learnt = sim_scratch(d, d->rows.count, sizeof *s->learnt);
    s->loop_ends = sim_loop_ends(d, &d->old_blocks);
    s->new_blocks = sim_scratch(d, count, sizeof *s->new_blocks); // plus 1
    s->is_pending = sim_scratch(d, count, sizeof(bool));
    s->stays_rolled = sim_scratch(d, count, sizeof(bool));
    find_last_stores(s);

    s->is_pending[0] = true;
    uint32_t after_loops = 0; // the first block that is in none of the loops begun so far
    for (uint32_t at = 0; at < count; at++) {
        if (!s->is_pending[at]) {
            continue;
        }
        after_loops =
            s->loop_ends[at] != NO_BLOCK ? larger(after_loops, s->loop_ends[at] + 1) : after_loops;
        Block made = {.first_op = program->ops.count, .first_span = program->spans.count};
        uint32_t last;
        do {
            last = make_trace(s, at, &made);
        } while (last == NO_BLOCK);
        if (at >= after_loops && none_pending(s, at + 1, count)) {
            learn_for_good(s, last);
        }
        made.op_count = program->ops.count - made.first_op;
        made.span_count = program->spans.count - made.first_span;
        s->new_blocks[at] = APPEND(d, program->blocks, made) + 1;
        for (int k = 0; k < 2; k++) {
            if (made.targets[k] != NO_BLOCK) {
                s->is_pending[made.targets[k]] = true;
            }
        }
    }
    link_blocks(s);
}
