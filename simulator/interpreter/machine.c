// One thread's machine, and how it takes a workgroup's lanes through the blocks.
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ALIGNMENT = 64,
    OVERHEAD_LANES = 64, // an operation on fewer takes no less time
};

void sim_stop(Machine *m, SimStatus status, uint32_t site, const char *format, ...) {
    if (m->is_stopped) {
        return;
    }
    m->is_stopped = true;
    m->error.status = status;
    m->error.place = sim_program_place(m->program, site_at(m, site)->word);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(m->error.message, sizeof m->error.message, format, arguments);
    va_end(arguments);
}

// Each allocation starts with a pointer to the one before, and all go with the machine.
void *sim_machine_allocate(Machine *m, size_t size) {
    char *block = calloc(1, size + sizeof(void *) + ALIGNMENT);
    if (block == NULL) {
        sim_stop(m, SIM_OUT_OF_MEMORY, 0, "out of memory while simulating");
        return NULL;
    }
    memcpy(block, &m->allocations, sizeof(void *));
    m->allocations = block;
    block += sizeof(void *);
    return block + (0 - (uintptr_t)block) % ALIGNMENT;
}

void sim_machine_destroy(Machine *m) {
    if (m == NULL) {
        return;
    }
    while (m->allocations != NULL) {
        void *block = m->allocations;
        memcpy(&m->allocations, block, sizeof(void *));
        free(block);
    }
    free(m->found);
    free(m->printed);
    free(m);
}

static uint32_t along_axis(uint64_t index, const uint32_t sides[3], uint32_t axis) {
    index /= axis > 0 ? sides[0] : 1;
    index /= axis > 1 ? sides[1] : 1;
    return (uint32_t)(index % sides[axis]);
}

SimEvent sim_event(const Machine *m, uint32_t site, uint64_t workgroup, uint32_t lane) {
    const SimDispatch *dispatch = m->run->dispatch;
    SimEvent event = {sim_program_place(m->program, site_at(m, site)->word), {0}, {0}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        event.workgroup[axis] =
            dispatch->first_group[axis] + along_axis(workgroup, dispatch->groups, axis);
        event.local[axis] = along_axis(lane, m->program->size, axis);
    }
    return event;
}

static void fill_row(uint32_t *row, size_t lanes, uint32_t value) {
    for (size_t i = 0; i < lanes; i++) {
        row[i] = value;
    }
}

static void fill_input(Machine *m, Input input) {
    const SimDispatch *dispatch = m->run->dispatch;
    uint32_t *row = values_of(m, input.row);
    uint32_t value = input.value;
    switch (input.kind) {
    case INPUT_CONSTANT:
        break;
    case INPUT_PUSH_CONSTANT:
        value = 0;
        if (input.value / 8 + input.value % 8 <= dispatch->push_constant_size) {
            memcpy(&value, (const char *)dispatch->push_constants + input.value / 8,
                   input.value % 8);
        } else {
            input.tag = garbage_from(m->program->push_constant_site);
        }
        break;
    case INPUT_LOCAL_INDEX:
    case INPUT_LOCAL_ID:
        for (uint32_t i = 0; i < m->lanes; i++) {
            row[i] =
                input.kind == INPUT_LOCAL_ID ? along_axis(i, m->program->size, input.value) : i;
        }
        return;
    case INPUT_GROUP_ID:
        value = dispatch->first_group[value] + along_axis(m->workgroup, dispatch->groups, value);
        break;
    case INPUT_GROUP_COUNT:
        value = dispatch->groups[value];
        break;
    }
    fill_row(row, m->lanes, value);
    if (input.tag != 0) {
        fill_row(tags_to_change(m, input.row), m->lanes, input.tag);
    }
}

static void create_shared_memory(Machine *m, Resource *resource) {
    resource->data = sim_machine_allocate(m, resource->size);
    resource->states = sim_machine_allocate(m, resource->size);
    resource->tags = sim_machine_allocate(m, resource->size * sizeof(Tag));
    History *history = resource->history = sim_machine_allocate(m, sizeof *history);
    if (history != NULL) {
        history->end = resource->size;
        history->pages = sim_machine_allocate(m, sim_history_size(history));
    }
}

// Without memory, it is NULL or has stopped.
Machine *sim_machine_create(Run *run, uint32_t index) {
    const SimProgram *program = run->program;
    Machine *m = malloc(sizeof *m);
    if (m == NULL) {
        return NULL;
    }
    *m = (Machine){.run = run, .program = program, .lanes = program->lanes};
    size_t rows = (size_t)program->row_count + SPARE_ROWS;
    size_t row_size = m->lanes * sizeof(uint32_t);
    m->values = sim_machine_allocate(m, rows * row_size);
    m->tags = sim_machine_allocate(m, rows * row_size);
    m->is_tagged = sim_machine_allocate(m, rows);
    m->blocks = sim_machine_allocate(m, row_size);
    m->mask = sim_machine_allocate(m, row_size);
    m->offsets = sim_machine_allocate(m, 2 * row_size);
    m->blocks_run = sim_machine_allocate(m, program->blocks.count);
    m->reported = sim_machine_allocate(m, program->sites.count);
    m->resources = sim_machine_allocate(m, run->resource_count * sizeof(Resource));
    if (m->is_stopped || !sim_races_create(m, index)) {
        return m;
    }
    memcpy(m->resources, run->resources, run->resource_count * sizeof(Resource));
    for (uint32_t i = 0; i < program->bindings.count; i++) {
        if (program->bindings.items[i].kind == BINDING_SHARED && run->bindings[i].count != 0) {
            create_shared_memory(m, &m->resources[run->bindings[i].first]);
        }
    }
    for (uint32_t i = 0; i < program->inputs.count; i++) {
        fill_input(m, program->inputs.items[i]);
    }
    return m;
}

// ---- Scheduling

// Activates the lanes of the first block at which any wait, and returns it.
static LANE_LOOPS uint32_t choose_block(Machine *m) {
    const uint32_t *restrict blocks = m->blocks;
    uint32_t *restrict mask = m->mask;
    const uint32_t lanes = m->lanes & ~(uint32_t)(LANE_CHUNK - 1);
    uint32_t chosen = NO_BLOCK;
    for (uint32_t i = 0; i < lanes; i++) {
        chosen = smaller(chosen, blocks[i]);
    }
    uint32_t next = NO_BLOCK;
    uint32_t count = 0;
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (uint32_t i = 0; i < lanes; i++) {
        uint32_t is_active = 0 - (uint32_t)(blocks[i] == chosen);
        mask[i] = is_active;
        next = smaller(next, blocks[i] | is_active);
        count -= is_active;
        first = smaller(first, i | ~is_active);
        last = larger(last, i & is_active);
    }
    m->next_waiting = next;
    m->active_count = count;
    m->first = first / LANE_CHUNK * LANE_CHUNK;
    m->end = (last / LANE_CHUNK + 1) * LANE_CHUNK;
    return chosen;
}

static LANE_LOOPS uint32_t take_branch(Machine *m, const Block *block) {
    const uint32_t *restrict condition = values_of(m, block->condition) + m->first;
    const uint32_t *restrict mask = m->mask + m->first;
    const size_t count = lane_count(m);
    const uint32_t if_false = block->targets[0];
    const uint32_t if_true = block->targets[1];
    uint32_t taken = 0;
    for (size_t i = 0; i < count && if_true != if_false; i++) {
        taken += (condition[i] & mask[i]) != 0;
    }
    uint32_t target = taken != 0 ? if_true : if_false;
    if ((taken == 0 || taken == m->active_count) &&
        (target < m->next_waiting || m->next_waiting == NO_BLOCK)) {
        return target; // the same lanes go on together
    }
    uint32_t *restrict blocks = m->blocks + m->first;
    for (size_t i = 0; i < count; i++) {
        blocks[i] = ((condition[i] != 0 ? if_true : if_false) & mask[i]) | (blocks[i] & ~mask[i]);
    }
    return choose_block(m);
}

static void begin_workgroup(Machine *m) {
    const SimProgram *program = m->program;
    for (uint32_t i = 0; i < program->inputs.count; i++) {
        if (program->inputs.items[i].kind == INPUT_GROUP_ID) {
            fill_input(m, program->inputs.items[i]);
        }
    }
    for (uint32_t i = 0; i < program->bindings.count; i++) {
        const Binding *binding = &program->bindings.items[i];
        if (binding->kind == BINDING_SHARED && binding->is_used) {
            Resource *shared = &m->resources[m->run->bindings[i].first];
            memset(shared->data, 0, shared->size);
            memset(shared->states, binding->starts_zeroed ? BYTE_WRITTEN : BYTE_UNWRITTEN,
                   shared->size);
            shared->is_all_written = binding->starts_zeroed;
        }
    }
    memset(m->blocks, 0xFF, m->lanes * sizeof *m->blocks);
    memset(m->blocks, 0, program->invocations * sizeof *m->blocks);
    sim_races_begin_workgroup(m);
}

// A branch back often has no line of its own, so this takes the nearest before it.
static void stop_in_loop(Machine *m, const Block *header) {
    SimEvent event = sim_event(m, header->site, m->workgroup, 0);
    sim_stop(m, SIM_ENDLESS, header->site,
             "this loop seems endless: workgroup (%u, %u, %u) is still in it after %llu steps",
             event.workgroup[0], event.workgroup[1], event.workgroup[2],
             (unsigned long long)m->run->max_workgroup_steps);
    for (uint32_t word = event.place.word; word > 0 && m->error.place.line == 0; word--) {
        SimPlace earlier = sim_program_place(m->program, word);
        m->error.place = earlier.line != 0 ? earlier : m->error.place;
    }
}

void sim_run_workgroup(Machine *m, uint64_t workgroup) {
    const SimProgram *program = m->program;
    m->workgroup = workgroup;
    begin_workgroup(m);
    const uint64_t limit = m->run->max_workgroup_steps;
    uint64_t steps = 0;
    uint32_t outermost = NO_BLOCK; // of the loops that went round lately; those inside it may end
    for (uint32_t at = choose_block(m); at != NO_BLOCK && !m->is_stopped;) {
        const Block *block = &program->blocks.items[at];
        m->blocks_run[at] = true;
        steps += (uint64_t)block->cost * larger(m->end - m->first, OVERHEAD_LANES);
        if (block->op_count != 0) {
            const Op *ops = program->ops.items + block->first_op;
            sim_run_ops(m, ops, ops + block->op_count);
        }
        if (m->is_stopped) {
            break;
        }
        sim_check_use(m, block->condition, m->mask, USE_BRANCH, block->site);
        uint32_t next = take_branch(m, block);
        if (next <= at && steps > limit / 2) {
            outermost = smaller(outermost, next);
            if (steps > limit) {
                stop_in_loop(m, &program->blocks.items[outermost]);
            }
        }
        at = next;
    }
    m->steps += steps;
}
