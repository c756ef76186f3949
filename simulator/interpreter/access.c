// Loads, stores and atomics. Memory holds numbers as a little-endian host does.
#include "machine.h"

static IN_LANE_LOOPS uint32_t read_part(const uint8_t *from, uint32_t size) {
    uint32_t word;
    uint16_t half;
    switch (size) {
    case 4:
        memcpy(&word, from, sizeof word);
        return word;
    case 2:
        memcpy(&half, from, sizeof half);
        return half;
    default:
        return *from;
    }
}

static IN_LANE_LOOPS void write_part(uint8_t *to, uint32_t size, uint32_t value) {
    uint16_t half = (uint16_t)value;
    switch (size) {
    case 4:
        memcpy(to, &value, sizeof value);
        break;
    case 2:
        memcpy(to, &half, sizeof half);
        break;
    default:
        *to = (uint8_t)value;
        break;
    }
}

// ---- Addresses

// Gives NO_OFFSET unless a lane is active, and has `span` bytes inside `size`. True if it refused
// an active one.
static LANE_LOOPS bool find_offsets(const Machine *m, const Op *op, const uint32_t *restrict mask,
                                    uint32_t *restrict offsets, uint32_t span, uint32_t size) {
    const uint32_t *restrict index = values_of(m, op->in[IN_INDEX]) + m->first;
    const uint32_t *restrict base = values_of(m, op->in[IN_BASE]) + m->first;
    const uint32_t limit = size >= span ? size - span + 1 : 0;
    const uint32_t stride = op->stride;
    const uint32_t bound = op->bound;
    const uint32_t start = op->offset;
    const size_t count = lane_count(m);
    mask += m->first;
    offsets += m->first;
    uint32_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t offset = base[i] + index[i] * stride + start;
        uint32_t fits =
            0 - (uint32_t)((index[i] < bound) & (base[i] != NO_OFFSET) & (offset < limit));
        offsets[i] = offset | ~(fits & mask[i]);
        refused |= ~fits & mask[i];
    }
    return refused != 0;
}

LANE_LOOPS void sim_describe_offsets(const Machine *m, Access *access) {
    const uint32_t *restrict offsets = access->offsets + m->first;
    const uint32_t span = access->size * access->count;
    const uint32_t first = offsets[0];
    const size_t count = lane_count(m);
    uint32_t all = 0;
    uint32_t alignment = 0;
    uint32_t differences = 0;
    uint32_t gaps = 0;
    uint32_t expected = first;
    for (size_t i = 0; i < count; i++, expected += span) {
        all |= offsets[i];
        alignment |= offsets[i] & ((offsets[i] >> 31) - 1);
        differences |= offsets[i] ^ first;
        gaps |= offsets[i] ^ expected;
    }
    access->alignment = alignment;
    access->is_dense = all >> 31 == 0;
    access->is_uniform = access->is_dense && differences == 0;
    access->is_adjacent = access->is_dense && gaps == 0;
}

static void check_address(Machine *m, const Op *op, const uint32_t *mask) {
    sim_check_use(m, op->in[IN_INDEX], mask, USE_ADDRESS, op->site);
    sim_check_use(m, op->in[IN_BASE], mask, USE_ADDRESS, op->site);
}

void sim_run_address(Machine *m, const Op *op) {
    uint32_t *offsets = values_of(m, op->out[0]);
    check_address(m, op, m->mask);
    m->is_tagged[op->out[0]] = false;
    if (find_offsets(m, op, m->mask, offsets, 1, SIM_MAX_BUFFER_SIZE)) {
        sim_report_bounds(m, op, NULL, m->mask, offsets, 1);
    }
}

Resource *sim_resource(Machine *m, uint32_t handle) {
    uint32_t binding = handle >> HANDLE_ELEMENT_BITS;
    uint32_t element = handle & MAX_ELEMENT;
    return binding < m->program->bindings.count && element < m->run->bindings[binding].count
               ? &m->resources[m->run->bindings[binding].first + element]
               : NULL;
}

static LANE_LOOPS bool all_equal(const Machine *m, const uint32_t *row, uint32_t value) {
    const uint32_t *mask = m->mask + m->first;
    const size_t count = lane_count(m);
    row += m->first;
    uint32_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        differences |= (row[i] ^ value) & mask[i];
    }
    return differences == 0;
}

static uint32_t first_active(const Machine *m, const uint32_t *mask) {
    uint32_t lane = m->first;
    while (lane < m->end && !mask[lane]) {
        lane++;
    }
    return lane;
}

void sim_for_each_resource(Machine *m, const Op *op, OnResource *function) {
    static const Resource none = {0};
    const uint32_t *handles = values_of(m, op->in[IN_HANDLE]);
    sim_check_use(m, op->in[IN_HANDLE], m->mask, USE_ADDRESS, op->site);
    for (uint32_t i = 0; i < op->out_count; i++) {
        m->is_tagged[op->out[i]] = false;
    }
    uint32_t lane = first_active(m, m->mask);
    Resource *resource = sim_resource(m, handles[lane]);
    if (resource != NULL && (op->has_one_handle || all_equal(m, handles, handles[lane]))) {
        function(m, op, resource, m->mask, false);
        return;
    }
    uint32_t left[SIM_MAX_INVOCATIONS];
    uint32_t *mask = m->offsets + m->lanes;
    memcpy(left, m->mask, m->lanes * sizeof *left);
    for (bool is_later = false; lane < m->end && !m->is_stopped; is_later = true) {
        for (uint32_t i = m->first; i < m->end; i++) {
            mask[i] = handles[i] == handles[lane] ? left[i] : 0;
            left[i] &= ~mask[i];
        }
        Resource empty = none;
        resource = sim_resource(m, handles[lane]);
        function(m, op, resource != NULL ? resource : &empty, mask, is_later);
        lane = first_active(m, left);
    }
}

// ---- Loads and stores

// Each call has a constant `size`, and so becomes loops of its own.
static IN_LANE_LOOPS void load_part(const Machine *m, const Access *access, uint32_t part,
                                    uint32_t size, bool is_later) {
    uint32_t *restrict out = values_of(m, access->rows[part]) + m->first;
    const uint32_t *restrict offsets = access->offsets + m->first;
    const uint8_t *data = access->resource->data;
    const size_t count = lane_count(m);
    const size_t skip = (size_t)part * size;
    if (access->is_uniform) {
        uint32_t value = read_part(data + offsets[0] + skip, size);
        for (size_t i = 0; i < count; i++) {
            out[i] = value;
        }
    } else if (access->is_adjacent && access->count == 1) {
        data += offsets[0];
        for (size_t i = 0; i < count; i++) {
            out[i] = read_part(data + i * size, size);
        }
    } else if (access->is_dense) {
        data += skip;
        for (size_t i = 0; i < count; i++) {
            out[i] = read_part(data + offsets[i], size);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            out[i] = offsets[i] != NO_OFFSET ? read_part(data + offsets[i] + skip, size)
                     : is_later              ? out[i]
                                             : 0;
        }
    }
}

LANE_LOOPS void sim_load(Machine *m, const Access *access, bool is_later) {
    if (access->resource->history != NULL && !sim_check_race(m, access, TOUCH_READ)) {
        return;
    }
    for (uint32_t part = 0; part < access->count; part++) {
        if (access->size == 4) {
            load_part(m, access, part, 4, is_later);
        } else if (access->size == 2) {
            load_part(m, access, part, 2, is_later);
        } else {
            load_part(m, access, part, 1, is_later);
        }
    }
    if (!access->resource->is_all_written) {
        sim_check_loaded(m, access);
    }
}

static IN_LANE_LOOPS void store_part(const Machine *m, const Access *access, uint32_t part,
                                     uint32_t size) {
    const uint32_t *restrict in = values_of(m, access->rows[part]) + m->first;
    const uint32_t *restrict offsets = access->offsets + m->first;
    uint8_t *restrict data = access->resource->data;
    uint8_t *restrict states = access->resource->states;
    const size_t count = lane_count(m);
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] != NO_OFFSET) {
            write_part(data + offsets[i] + (size_t)part * size, size, in[i]);
            write_part(states + offsets[i] + (size_t)part * size, size, BYTE_WRITTEN * 0x01010101U);
        }
    }
}

// Only a damaged module stores to what has no history, such as its push constants.
void sim_store(Machine *m, const Access *access) {
    if (access->resource->history == NULL || !sim_check_race(m, access, TOUCH_WRITE)) {
        return;
    }
    for (uint32_t part = 0; part < access->count; part++) {
        if (access->size == 4) {
            store_part(m, access, part, 4);
        } else if (access->size == 2) {
            store_part(m, access, part, 2);
        } else {
            store_part(m, access, part, 1);
        }
    }
    sim_check_stored(m, access);
}

static uint64_t atomic_result(const Machine *m, const Op *op, uint32_t lane, uint64_t old) {
    uint64_t value = wide_value(m, op->in + IN_VALUE, lane);
    switch (op->detail) {
    case ATOMIC_EXCHANGE:
        return value;
    case ATOMIC_COMPARE:
        return old == wide_value(m, op->in + IN_COMPARATOR, lane) ? value : old;
    default:
        return sim_evaluate(op->detail, op->size, old, value, 0);
    }
}

static void atomic_in_lane(Machine *m, const Op *op, const Access *access, uint32_t lane) {
    uint32_t offset = access->offsets[lane];
    uint64_t old = 0;
    memcpy(&old, access->resource->data + offset, op->size);
    Tag old_tag = sim_tag_in_memory(access->resource, offset, op->size, op->site);
    for (uint32_t i = 0; i < op->out_count; i++) {
        values_of(m, op->out[i])[lane] = (uint32_t)(old >> 32 * i);
        if (old_tag != 0) {
            tags_to_change(m, op->out[i])[lane] = old_tag;
        }
    }
    if (op->detail == ATOMIC_LOAD) {
        return;
    }
    uint64_t result = atomic_result(m, op, lane, old);
    memcpy(access->resource->data + offset, &result, op->size);
    Tag tag = op->detail != ATOMIC_EXCHANGE ? old_tag : 0;
    for (uint32_t i = IN_VALUE; i < op->in_count; i++) {
        tag = larger(tag, tags_of(m, op->in[i])[lane]);
    }
    if (op->detail == OP_FADD) {
        uint64_t value = wide_value(m, op->in + IN_VALUE, lane);
        tag = sim_overflow_tag(tag, is_finite(old, op->size) && is_finite(value, op->size),
                               is_finite(result, op->size), op->site);
    }
    sim_tag_memory(m, access, lane, offset, computed_from(tag));
}

// The lanes take their turns in order.
static void run_atomic(Machine *m, const Op *op, const Access *access, const uint32_t *mask) {
    bool writes = op->detail != ATOMIC_LOAD;
    bool allowed = access->resource->history == NULL
                       ? !writes && access->resource->data != NULL
                       : sim_check_race(m, access, writes ? TOUCH_ATOMIC : TOUCH_ATOMIC_READ);
    for (uint32_t lane = m->first; lane < m->end; lane++) {
        for (uint32_t i = 0; i < op->out_count && mask[lane]; i++) {
            values_of(m, op->out[i])[lane] = 0;
        }
        if (allowed && access->offsets[lane] != NO_OFFSET) {
            atomic_in_lane(m, op, access, lane);
        }
    }
    sim_races_after_atomic(m, access, writes, op->out_count != 0);
}

static void on_memory(Machine *m, const Op *op, Resource *resource, const uint32_t *mask,
                      bool is_later) {
    Access access = {resource, m->offsets, op->size, 1, op->site, .rows = op->in + IN_VALUE};
    if (op->code != OP_ATOMIC) {
        access.count = op->out_count + op->in_count - (uint32_t)IN_VALUE;
        access.rows = op->code == OP_LOAD ? op->out : access.rows;
    }
    check_address(m, op, mask);
    uint32_t span = access.size * access.count;
    if (find_offsets(m, op, mask, m->offsets, span, resource->size)) {
        sim_report_bounds(m, op, resource, mask, m->offsets, span);
    }
    sim_describe_offsets(m, &access);
    if (op->code == OP_LOAD) {
        sim_load(m, &access, is_later);
    } else if (op->code == OP_STORE) {
        sim_store(m, &access);
    } else {
        run_atomic(m, op, &access, mask);
    }
}

static void on_buffer_size(Machine *m, const Op *op, Resource *resource, const uint32_t *mask,
                           bool is_later) {
    uint32_t *out = values_of(m, op->out[0]);
    for (uint32_t i = m->first; i < m->end; i++) {
        out[i] = mask[i] || !is_later ? resource->size : out[i];
    }
}

void sim_run_memory(Machine *m, const Op *op) {
    sim_for_each_resource(m, op, op->code == OP_BUFFER_SIZE ? on_buffer_size : on_memory);
}

// ---- Local arrays, whose elements are rows

static void move_lanes(Machine *m, const Op *op, Row first, uint32_t part) {
    bool loads = op->code == OP_LOAD_LOCAL;
    for (uint32_t lane = m->first; lane < m->end; lane++) {
        uint32_t offset = m->offsets[lane];
        if (offset == NO_OFFSET && !loads) {
            continue;
        }
        Row element = offset != NO_OFFSET ? first + offset / 4 + part : 0;
        Row to = loads ? op->out[part] : element;
        Row from = loads ? element : op->in[IN_VALUE + part];
        values_of(m, to)[lane] = values_of(m, from)[lane];
        Tag tag = tags_of(m, from)[lane];
        if (tag != 0 || m->is_tagged[to]) {
            tags_to_change(m, to)[lane] = tag;
        }
    }
}

void sim_run_local(Machine *m, const Op *op) {
    Array array = m->program->arrays.items[op->detail];
    uint32_t count = op->out_count + op->in_count - (uint32_t)IN_VALUE;
    check_address(m, op, m->mask);
    if (find_offsets(m, op, m->mask, m->offsets, 4 * count, 4 * array.count)) {
        sim_report_bounds(m, op, &(Resource){.size = 4 * array.count}, m->mask, m->offsets,
                          4 * count);
    }
    uint32_t offset = m->offsets[first_active(m, m->mask)];
    bool is_uniform = offset != NO_OFFSET && all_equal(m, m->offsets, offset);
    for (uint32_t part = 0; part < count; part++) {
        Row element = array.first + offset / 4 + part;
        if (op->code == OP_LOAD_LOCAL) {
            m->is_tagged[op->out[part]] = false;
        }
        if (!is_uniform) {
            move_lanes(m, op, array.first, part);
        } else if (op->code == OP_LOAD_LOCAL) {
            sim_copy_row(m, op->out[part], element);
        } else {
            sim_copy_row(m, element, op->in[IN_VALUE + part]);
        }
    }
}
