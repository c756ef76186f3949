// Operations across the lanes of a subgroup. Subgroups are runs of consecutive lanes.
#include "machine.h"

#include "spirv/grammar.h"

static bool is_active(const Machine *m, uint32_t lane) {
    return lane < m->lanes && m->mask[lane] != 0;
}

static void set_tag(Machine *m, Row row, uint32_t lane, Tag tag) {
    if (tag != 0) {
        tags_to_change(m, row)[lane] = tag;
    }
}

void sim_run_shuffle(Machine *m, const Op *op) {
    const uint32_t size = m->program->subgroup_size;
    const uint32_t *values = values_of(m, op->in[0]);
    const uint32_t *sources = values_of(m, op->in[1]);
    const Tag *value_tags = tags_of(m, op->in[0]);
    const Tag *source_tags = tags_of(m, op->in[1]);
    uint32_t *out = values_of(m, op->out[0]);
    m->is_tagged[op->out[0]] = false;
    for (uint32_t lane = m->first; lane < m->end; lane++) {
        if (m->mask[lane]) {
            uint32_t source = (lane & ~(size - 1)) + sources[lane];
            bool exists = sources[lane] < size && is_active(m, source);
            out[lane] = exists ? values[source] : 0;
            set_tag(m, op->out[0], lane,
                    source_tags[lane] & TAG_GARBAGE ? computed_from(source_tags[lane])
                    : exists                        ? value_tags[source]
                                                    : garbage_from(op->site));
        }
    }
}

void sim_run_ballot(Machine *m, const Op *op) {
    const uint32_t size = m->program->subgroup_size;
    const uint32_t *votes = values_of(m, op->in[0]);
    const Tag *vote_tags = tags_of(m, op->in[0]);
    for (uint32_t word = 0; word < 4; word++) {
        uint32_t *out = values_of(m, op->out[word]);
        m->is_tagged[op->out[word]] = false;
        for (uint32_t start = m->first & ~(size - 1); start < m->end; start += size) {
            uint32_t end = smaller(start + size, m->end);
            uint32_t bits = 0;
            Tag tag = 0;
            for (uint32_t lane = start + 32 * word; lane < smaller(end, start + 32 * word + 32);
                 lane++) {
                bits |= (uint32_t)((votes[lane] & m->mask[lane]) != 0) << (lane - start) % 32;
                tag = larger(tag, computed_from(vote_tags[lane]) & m->mask[lane]);
            }
            for (uint32_t lane = start; lane < end; lane++) {
                out[lane] = bits;
                set_tag(m, op->out[word], lane, tag);
            }
        }
    }
}

typedef struct Partial {
    uint64_t value;
    Tag tag;
} Partial;

static void set_partial(Machine *m, const Op *op, uint32_t lane, Partial partial) {
    for (uint32_t i = 0; i < op->out_count; i++) {
        values_of(m, op->out[i])[lane] = (uint32_t)(partial.value >> 32 * i);
        set_tag(m, op->out[i], lane, partial.tag);
    }
}

static Partial combine(const Op *op, Partial a, Partial b) {
    Partial result = {sim_evaluate(op->detail, op->size, a.value, b.value, 0),
                      larger(a.tag, b.tag)};
    bool result_finite = is_finite(result.value, op->size);
    if ((result.tag != 0 || !result_finite) && sim_arithmetic_kind(op->detail) == KIND_FLOAT) {
        result.tag = sim_overflow_tag(result.tag,
                                      is_finite(a.value, op->size) && is_finite(b.value, op->size),
                                      result_finite, op->site);
    }
    return result;
}

void sim_run_reduce(Machine *m, const Op *op) {
    const uint32_t cluster = op->bound;
    const Tag *low_tags = tags_of(m, op->in[0]);
    const Tag *high_tags = tags_of(m, op->in[1]);
    const bool is_inclusive = op->offset == SpvGroupOperationInclusiveScan;
    const bool is_exclusive = op->offset == SpvGroupOperationExclusiveScan;
    m->is_tagged[op->out[0]] = m->is_tagged[op->out[op->out_count - 1]] = false;
    for (uint32_t start = m->first & ~(cluster - 1); start < m->end; start += cluster) {
        uint32_t end = smaller(start + cluster, m->end);
        Partial total = {wide_value(m, op->in + 2, m->first), 0};
        bool is_first = true;
        for (uint32_t lane = start; lane < end; lane++) {
            if (!m->mask[lane]) {
                continue;
            }
            Partial own = {wide_value(m, op->in, lane),
                           computed_from(larger(low_tags[lane], high_tags[lane]))};
            Partial before = total;
            total = is_first ? own : combine(op, total, own);
            is_first = false;
            if (is_inclusive || is_exclusive) {
                set_partial(m, op, lane, is_inclusive ? total : before);
            }
        }
        for (uint32_t lane = start; lane < end && !is_inclusive && !is_exclusive; lane++) {
            set_partial(m, op, lane, total);
        }
    }
}

// ---- Cooperative matrices

// A, B and C, each by rows, one after another.
typedef struct Matrices {
    uint32_t height, width, depth;
    uint32_t *a, *b, *c;
} Matrices;

static IN_LANE_LOOPS void add_scaled(uint32_t *restrict sums, const uint32_t *restrict row,
                                     float scale, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sums[i] = float_bits(fmaf(scale, as_float(row[i]), as_float(sums[i])));
    }
}

static LANE_LOOPS void multiply_floats(Matrices x) {
    for (size_t i = 0; i < x.height; i++) {
        for (size_t k = 0; k < x.depth; k++) {
            add_scaled(x.c + i * x.width, x.b + k * x.width, as_float(x.a[i * x.depth + k]),
                       x.width);
        }
    }
}

static void multiply_integers(Matrices x, uint32_t kind) {
    uint32_t add = kind == PRODUCT_SIGNED     ? OP_SADD_SATURATED
                   : kind == PRODUCT_UNSIGNED ? OP_UADD_SATURATED
                                              : OP_ADD;
    for (size_t i = 0; i < (size_t)x.height * x.width; i++) {
        uint32_t sum = 0;
        for (size_t k = 0; k < x.depth; k++) {
            sum += x.a[i / x.width * x.depth + k] * x.b[k * x.width + i % x.width];
        }
        x.c[i] = (uint32_t)sim_evaluate(add, 4, sum, x.c[i], 0);
    }
}

// An element's tag comes from its row of A, its column of B and itself. `before` is C as it was.
static void multiply_tags(const Op *op, Matrices x, Matrices tags, const uint32_t *before) {
    for (size_t i = 0; i < (size_t)x.height * x.width; i++) {
        Tag tag = tags.c[i];
        bool finite = float_is_finite(before[i]);
        for (size_t k = 0; k < x.depth; k++) {
            size_t in_a = i / x.width * x.depth + k;
            size_t in_b = k * x.width + i % x.width;
            tag = larger(tag, larger(tags.a[in_a], tags.b[in_b]));
            finite = finite && float_is_finite(x.a[in_a]) && float_is_finite(x.b[in_b]);
        }
        tag = computed_from(tag);
        tags.c[i] = op->size == PRODUCT_FLOAT
                        ? sim_overflow_tag(tag, finite, float_is_finite(x.c[i]), op->site)
                        : tag;
    }
}

// Each takes whole rows of the array, so it may end in elements that are not used.
static Matrices matrices_at(const Op *op, uint32_t *a, size_t size) {
    uint32_t *b = a + (((size_t)op->offset * op->bound + size - 1) & ~(size - 1));
    uint32_t *c = b + (((size_t)op->bound * op->stride + size - 1) & ~(size - 1));
    return (Matrices){op->offset, op->stride, op->bound, a, b, c};
}

static void multiply_in_subgroup(Machine *m, const Op *op, Array array, uint32_t start) {
    const size_t size = m->program->subgroup_size;
    const size_t total = array.count * size;
    Matrices x = matrices_at(op, m->matrices, size);
    Matrices tags = matrices_at(op, m->matrices + total, size);
    const size_t results = (size_t)x.height * x.width;
    bool is_tagged = false;
    for (uint32_t i = 0; i < array.count; i++) {
        memcpy(x.a + i * size, values_of(m, array.first + i) + start, size * sizeof *x.a);
        memcpy(tags.a + i * size, tags_of(m, array.first + i) + start, size * sizeof *x.a);
        is_tagged |= m->is_tagged[array.first + i];
    }
    uint32_t *before = memcpy(m->matrices + 2 * total, x.c, results * sizeof *x.c);
    if (op->size == PRODUCT_FLOAT) {
        multiply_floats(x);
    } else {
        multiply_integers(x, op->size);
    }
    for (size_t i = 0; i < results; i++) {
        is_tagged |= !float_is_finite(x.c[i]);
    }
    if (is_tagged) {
        multiply_tags(op, x, tags, before);
    }
    Row row = array.first + array.count;
    for (size_t end = total; x.a + end > x.c; end -= size) {
        row--;
        memcpy(values_of(m, row) + start, x.a + end - size, size * sizeof *x.c);
        if (is_tagged) {
            memcpy(tags_to_change(m, row) + start, tags.a + end - size, size * sizeof *x.c);
        }
    }
}

void sim_run_matrix_product(Machine *m, const Op *op) {
    const uint32_t size = m->program->subgroup_size;
    Array array = m->program->arrays.items[op->detail];
    size_t needed = (size_t)3 * array.count * size * sizeof *m->matrices;
    if (needed > m->matrices_size) {
        m->matrices = sim_machine_allocate(m, 2 * needed);
        m->matrices_size = 2 * needed;
    }
    for (uint32_t start = m->first & ~(size - 1); start < m->end && !m->is_stopped; start += size) {
        uint32_t active = 0;
        for (uint32_t lane = start; lane < start + size; lane++) {
            active += is_active(m, lane);
        }
        if (active == size) {
            multiply_in_subgroup(m, op, array, start);
            continue;
        }
        for (uint32_t lane = start; lane < start + size; lane++) {
            for (uint32_t i = 0; i < array.count && is_active(m, lane); i++) {
                set_tag(m, array.first + i, lane, garbage_from(op->site));
            }
        }
    }
}
