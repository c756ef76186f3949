// The last passes: dropping what is dead, and giving rows their places. Temporaries of one block
// share places, which keeps a workgroup's rows in the processor's cache.
#include "decoder.h"

#include <stdlib.h>

enum {
    DEAD = 255, // as a code
    MAX_LIVE_WORDS = 1 << 21,
    MAX_REGISTER_BYTES = 1 << 28, // for one workgroup
};

#define NOWHERE UINT32_MAX

typedef struct Use {
    uint32_t count;
    uint32_t block;   // that defines a temporary
    uint32_t last;    // the last operation to read it, or NOWHERE if another block or a branch does
    bool leaves_loop; // it is read after the loop that defines it
    Row place;        // plus 1
} Use;

typedef struct Allocator {
    Decoder *d;
    Op *ops;
    Block *blocks;
    uint32_t block_count;
    Use *uses;
    uint32_t *bits; // each variable's, in a set
    uint32_t words; // of a set
    uint64_t *live_in, *live;
} Allocator;

static RowKind kind_of(const Allocator *a, Row row) {
    return a->d->rows.items[row].kind;
}

static Array array_of(const Allocator *a, const Op *op) {
    return a->d->program->arrays.items[op->detail];
}

// ---- Dead code

static void set_live(Allocator *a, Row first, uint32_t count) {
    for (uint32_t bit = a->bits[first], end = bit + count; bit < end;) {
        uint32_t run = smaller(end - bit, 64 - bit % 64);
        a->live[bit / 64] |= low_bits(run) << bit % 64;
        bit += run;
    }
}

static bool is_dead(const Allocator *a, const Op *op) {
    if (op->code == OP_COPY) {
        uint32_t bit = a->bits[op->out[0]];
        return !(a->live[bit / 64] >> bit % 64 & 1);
    }
    for (uint32_t i = 0; i < op->out_count; i++) {
        if (a->uses[op->out[i]].count != 0) {
            return false;
        }
    }
    return !has_effects(op);
}

// Walks back through a block. True if the variables that are live before it have changed.
static bool sweep(Allocator *a, uint32_t index, bool drops) {
    const Block *block = &a->blocks[index];
    sim_charge(a->d, (block->op_count + a->words) / 8);
    memset(a->live, 0, a->words * sizeof *a->live);
    for (int k = 0; k < 2; k++) {
        for (uint32_t i = 0; i < a->words && block->targets[k] != NO_BLOCK; i++) {
            a->live[i] |= a->live_in[(size_t)block->targets[k] * a->words + i];
        }
    }
    for (uint32_t i = block->op_count; i-- > 0;) {
        Op *op = &a->ops[block->first_op + i];
        if (op->code != DEAD && drops && is_dead(a, op)) {
            op->code = DEAD;
            for (uint32_t k = 0; k < op->in_count; k++) {
                a->uses[op->in[k]].count--;
            }
        } else if (op->code == OP_COPY) {
            a->live[a->bits[op->out[0]] / 64] &= ~(UINT64_C(1) << a->bits[op->out[0]] % 64);
        } else if (op->code == OP_MOVE) {
            set_live(a, op->in[0], 1);
        } else if (uses_array(op) && array_of(a, op).count != 0) {
            sim_charge(a->d, array_of(a, op).count / 256);
            set_live(a, array_of(a, op).first, array_of(a, op).count);
        }
    }
    uint64_t *live_in = a->live_in + (size_t)index * a->words;
    bool changed = memcmp(live_in, a->live, a->words * sizeof *live_in) != 0;
    memcpy(live_in, a->live, a->words * sizeof *live_in);
    return changed;
}

static void drop_dead_code(Allocator *a) {
    Decoder *d = a->d;
    uint32_t variables = 0;
    a->bits = sim_scratch(d, d->rows.count, sizeof *a->bits);
    for (Row row = 0; row < d->rows.count; row++) {
        a->bits[row] = kind_of(a, row) == ROW_VARIABLE ? variables++ : 0;
    }
    a->words = variables / 64 + 1;
    if ((uint64_t)a->words * a->block_count > MAX_LIVE_WORDS) {
        return; // it only runs slower
    }
    for (uint32_t i = 0; i < d->program->ops.count; i++) {
        for (uint32_t k = 0; k < a->ops[i].in_count; k++) {
            a->uses[a->ops[i].in[k]].count++;
        }
    }
    for (uint32_t b = 0; b < a->block_count; b++) {
        a->uses[a->blocks[b].condition].count++;
    }
    a->live = sim_scratch(d, a->words, sizeof *a->live);
    a->live_in = sim_scratch(d, (size_t)a->words * a->block_count, sizeof *a->live);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = a->block_count; b-- > 0;) {
            changed |= sweep(a, b, false);
        }
    }
    for (uint32_t b = a->block_count; b-- > 0;) {
        sweep(a, b, true);
    }
    // Only an atomic whose result is used can tell an invocation what others have done.
    for (uint32_t i = 0; i < d->program->ops.count; i++) {
        Op *op = &a->ops[i];
        if (op->code == OP_ATOMIC && a->uses[op->out[0]].count == 0 &&
            a->uses[op->out[op->out_count - 1]].count == 0) {
            op->out_count = 0;
        }
    }
}

// ---- Lifetimes

// For each block, the last block of the innermost loop around it.
static uint32_t *enclosing_loop_ends(Allocator *a) {
    uint32_t *ends = sim_loop_ends(a->d, &a->d->program->blocks);
    uint32_t *open = sim_scratch(a->d, a->block_count, sizeof *open);
    for (uint32_t b = 0, depth = 0; b < a->block_count; b++) {
        while (depth != 0 && open[depth - 1] < b) {
            depth--;
        }
        if (ends[b] != NO_BLOCK) {
            open[depth++] = ends[b];
        }
        ends[b] = depth != 0 ? open[depth - 1] : NO_BLOCK;
    }
    return ends;
}

static void note_read(Use *use, uint32_t block, uint32_t op, const uint32_t *loop_ends) {
    use->last = block != use->block ? NOWHERE : larger(use->last, op);
    use->leaves_loop |= block > loop_ends[use->block];
}

static void find_lifetimes(Allocator *a) {
    const uint32_t *loop_ends = enclosing_loop_ends(a);
    for (uint32_t b = 0; b < a->block_count; b++) {
        const Block *block = &a->blocks[b];
        for (uint32_t i = block->first_op; i < block->first_op + block->op_count; i++) {
            const Op *op = &a->ops[i];
            for (uint32_t k = 0; k < op->in_count && op->code != DEAD; k++) {
                note_read(&a->uses[op->in[k]], b, i, loop_ends);
            }
            for (uint32_t k = 0; k < op->out_count; k++) {
                a->uses[op->out[k]] = (Use){.block = b, .last = i};
            }
        }
        note_read(&a->uses[block->condition], b, NOWHERE, loop_ends);
    }
}

// A copy of a variable is not needed if the variable is unchanged for as long as it is read.
static void read_variables_in_place(Allocator *a) {
    Decoder *d = a->d;
    uint32_t count = d->program->ops.count;
    // How far before the end of the program each is next changed, so that 0 is never.
    uint32_t *row_changes = sim_scratch(d, d->rows.count, sizeof *row_changes);
    uint32_t *array_changes = sim_scratch(d, d->program->arrays.count, sizeof *array_changes);
    Row *aliases = sim_scratch(d, d->rows.count, sizeof *aliases);
    for (uint32_t i = count; i-- > 0;) {
        Op *op = &a->ops[i];
        if (op->code == OP_COPY) {
            row_changes[op->out[0]] = count - i;
        } else if (changes_array(op)) {
            array_changes[op->detail] = count - i;
        } else if (op->code == OP_MOVE) {
            Row variable = op->in[0];
            uint32_t change =
                count - larger(row_changes[variable], array_changes[d->rows.items[variable].value]);
            if (a->uses[op->out[0]].last < change) {
                aliases[op->out[0]] = variable;
                op->code = DEAD;
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        for (Row *in = a->ops[i].in; in < a->ops[i].in + a->ops[i].in_count; in++) {
            *in = aliases[*in] != 0 ? aliases[*in] : *in;
        }
    }
}

// ---- Places

typedef struct Places {
    Allocator *a;
    Row *unused;
    uint32_t unused_count;
} Places;

static Row take_place(Places *places) {
    return places->unused_count != 0 ? places->unused[--places->unused_count]
                                     : places->a->d->program->row_count++;
}

// For a row that keeps its place for the whole program.
static Row own_place(Allocator *a, Row row) {
    SimProgram *program = a->d->program;
    Use *use = &a->uses[row];
    if (use->place == 0) {
        use->place = ++program->row_count;
        const RowInfo *info = &a->d->rows.items[row];
        if (info->kind == ROW_INPUT) {
            APPEND(a->d, program->inputs,
                   (Input){use->place - 1, info->input, info->value, info->tag});
        }
    }
    return use->place - 1;
}

static void release(Places *places, Row row, uint32_t op) {
    Use *use = &places->a->uses[row];
    if (kind_of(places->a, row) == ROW_TEMPORARY && use->last == op) {
        places->unused[places->unused_count++] = use->place - 1;
        use->last = NOWHERE;
    }
}

// No result shares a place with an operand, which lets the lane loops use `restrict`.
static void place_op(Places *places, uint32_t index) {
    Allocator *a = places->a;
    const Op *old = &a->ops[index];
    Op op = *old;
    for (uint32_t k = 0; k < op.in_count; k++) {
        op.in[k] = own_place(a, old->in[k]);
    }
    uint32_t handle;
    op.has_one_handle = sim_is_constant(a->d, old->in[IN_HANDLE], &handle);
    bool is_kept[4] = {false};
    for (uint32_t k = 0; k < op.out_count; k++) {
        Use *use = &a->uses[old->out[k]];
        is_kept[k] = op.code != OP_COPY && use->leaves_loop;
        if (is_kept[k]) {
            op.out[k] = take_place(places);
        } else if (op.code == OP_COPY || use->last == NOWHERE) {
            op.out[k] = own_place(a, old->out[k]);
        } else {
            op.out[k] = take_place(places);
            use->place = op.out[k] + 1;
        }
    }
    APPEND(a->d, a->d->program->ops, op);
    for (uint32_t k = 0; k < op.out_count; k++) {
        if (is_kept[k]) { // lanes that have left the loop must keep their last value
            Op copy = {OP_COPY,          4, 1, 1, op.site, .out = {own_place(a, old->out[k])},
                       .in = {op.out[k]}};
            APPEND(a->d, a->d->program->ops, copy);
            places->unused[places->unused_count++] = op.out[k];
        } else {
            release(places, old->out[k], index);
        }
    }
    for (uint32_t k = 0; k < op.in_count; k++) {
        release(places, old->in[k], index);
    }
}

static void place_arrays(Allocator *a) {
    SimProgram *program = a->d->program;
    bool *is_placed = sim_scratch(a->d, program->arrays.count, sizeof(bool));
    for (uint32_t i = 0; i < program->ops.count; i++) {
        if (uses_array(&a->ops[i]) && !is_placed[a->ops[i].detail]) {
            is_placed[a->ops[i].detail] = true;
            Array *array = &program->arrays.items[a->ops[i].detail];
            Row first = program->row_count;
            for (uint32_t k = 0; k < array->count; k++) {
                own_place(a, array->first + k);
            }
            array->first = first;
        }
    }
}

// Roughly in proportion to its time, so that a limit on steps is one on time.
static uint32_t cost_of(const Op *op) {
    if (op->code == OP_MATRIX_PRODUCT) {
        return saturate((uint64_t)op->offset * op->stride * op->bound / 32 + 64);
    }
    if (op->code == OP_STORE || op->code == OP_ATOMIC || op->code == OP_IMAGE_WRITE) {
        return 128;
    }
    return op->code == OP_PRINT || op->code == OP_IMAGE_SAMPLE           ? 256
           : op->code == OP_COPY || (op->code < OP_EXP && op->size == 4) ? 1
                                                                         : 16;
}

void sim_allocate(Decoder *d) {
    SimProgram *program = d->program;
    Allocator a = {d, program->ops.items, program->blocks.items, program->blocks.count,
                   .uses = sim_scratch(d, d->rows.count, sizeof(Use))};
    drop_dead_code(&a);
    find_lifetimes(&a);
    read_variables_in_place(&a);
    own_place(&a, 0);
    place_arrays(&a);

    free(d->old_ops.items);
    d->old_ops = program->ops;
    program->ops = (Ops){0};
    Places places = {&a, sim_scratch(d, d->rows.count, sizeof(Row)), 0};
    for (Block *block = a.blocks; block < a.blocks + a.block_count; block++) {
        uint32_t first = program->ops.count;
        block->cost = 2;
        for (uint32_t i = block->first_op; i < block->first_op + block->op_count; i++) {
            if (a.ops[i].code != DEAD) {
                place_op(&places, i);
                block->cost = saturate((uint64_t)block->cost + cost_of(&a.ops[i]));
            }
        }
        block->first_op = first;
        block->op_count = program->ops.count - first;
        block->condition = own_place(&a, block->condition);
    }
    if ((uint64_t)program->row_count * program->lanes * 4 > MAX_REGISTER_BYTES) {
        sim_fail(d, SIM_TOO_LARGE, "a workgroup's local variables take over %d MiB",
                 MAX_REGISTER_BYTES >> 20);
    }
}
