// uninitialised and undefined. Garbage is tagged where it arises, and the tag goes wherever the
// value does. It is a finding only when it decides a branch or an address, or reaches an output.
#include "machine.h"

// ---- Through arithmetic

static IN_LANE_LOOPS Tag only_garbage(Tag tag) {
    return computed_from(tag) & (0 - (tag >> 31));
}

static IN_LANE_LOOPS uint32_t bad_bits(Tag tag) {
    uint32_t bits = tag != 0 ? (~tag & TAG_SOUND) >> TAG_SOUND_SHIFT : 0;
    bits = (bits | bits << 12) & 0x000F000F;
    bits = (bits | bits << 6) & 0x03030303;
    return ((bits | bits << 3) & 0x11111111) * 15;
}

static IN_LANE_LOOPS Tag with_bad_bits(Tag tag, uint32_t bad) {
    uint32_t bits = bad | bad >> 1;
    bits = (bits | bits >> 2) & 0x11111111;
    bits = (bits | bits >> 3) & 0x03030303;
    bits = (bits | bits >> 6) & 0x000F000F;
    bits |= bits >> 12;
    return bad != 0 ? computed_from(tag) | (~bits << TAG_SOUND_SHIFT & TAG_SOUND) : 0;
}

static bool is_bitwise(const Op *op) {
    return op->size == 4 && op->code >= OP_AND && op->code <= OP_SAR;
}

// Masks and shifts may drop the bad part of a word.
static IN_LANE_LOOPS Tag bitwise_tag(uint32_t code, uint32_t x, Tag x_tag, uint32_t y, Tag y_tag) {
    const uint32_t a = bad_bits(x_tag);
    const uint32_t b = bad_bits(y_tag);
    const uint32_t bad = code == OP_AND   ? (a | b) & (a | x) & (b | y)
                         : code == OP_OR  ? (a | b) & (a | ~x) & (b | ~y)
                         : code == OP_XOR ? a | b
                         : b != 0         ? UINT32_MAX
                         : code == OP_SHL ? a << y % 32
                         : code == OP_SHR ? a >> y % 32
                                          : (uint32_t)((int32_t)a >> y % 32);
    return with_bad_bits(larger(x_tag, y_tag), bad);
}

LANE_LOOPS void sim_propagate_tags(Machine *m, const Op *op) {
    const size_t count = lane_count(m);
    const uint32_t *restrict first = values_of(m, op->in[0]) + m->first;
    const uint32_t *restrict second = values_of(m, op->in[1]) + m->first;
    const Tag *restrict a = tags_of(m, op->in[0]) + m->first;
    const Tag *restrict b = tags_of(m, op->in[1]) + m->first;
    const Tag *restrict c = tags_of(m, op->in[2]) + m->first;
    Tag *restrict out = m->tags + (size_t)op->out[0] * m->lanes + m->first;
    const uint32_t code = op->code;
    if (code == OP_MOVE) {
        memcpy(out, a, count * sizeof *out);
    } else if (code == OP_SELECT) {
        for (size_t i = 0; i < count; i++) {
            Tag chosen = first[i] != 0 ? b[i] : c[i];
            out[i] = a[i] & TAG_GARBAGE ? computed_from(a[i]) : chosen;
        }
    } else if (code == OP_MARK) {
        const Tag own = garbage_from(op->site);
        for (size_t i = 0; i < count; i++) {
            Tag inherited = larger(computed_from(a[i]), only_garbage(b[i]));
            Tag marked = second[i] != 0 && inherited < TAG_GARBAGE ? own : inherited;
            out[i] = (second[i] | b[i]) != 0 ? marked : a[i];
        }
    } else if (is_bitwise(op)) {
        for (size_t i = 0; i < count; i++) {
            out[i] = bitwise_tag(code, first[i], a[i], second[i], b[i]);
        }
    } else if (op->size == 4 && (code == OP_MUL || code == OP_EITHER)) {
        const uint32_t absorber = code == OP_EITHER; // it settles the result, whatever the other is
        for (size_t i = 0; i < count; i++) {
            bool is_settled =
                ((a[i] == 0) & (first[i] == absorber)) | ((b[i] == 0) & (second[i] == absorber));
            out[i] = is_settled ? 0 : computed_from(larger(a[i], b[i]));
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            out[i] = computed_from(larger(larger(a[i], b[i]), c[i]));
        }
    }
    for (uint32_t k = 3; k < op->in_count; k++) {
        const Tag *more = tags_of(m, op->in[k]) + m->first;
        for (size_t i = 0; i < count; i++) {
            out[i] = larger(out[i], computed_from(more[i]));
        }
    }
    const Tag least = sim_arithmetic_kind(code) == KIND_INTEGER ? TAG_GARBAGE : 0;
    const uint32_t *restrict mask = m->mask + m->first;
    Tag any = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = out[i] >= least ? out[i] & mask[i] : 0;
        any |= out[i];
    }
    m->is_tagged[op->out[0]] = any != 0;
    if (op->out_count == 2) {
        m->is_tagged[op->out[1]] = any != 0;
        memcpy(m->tags + (size_t)op->out[1] * m->lanes + m->first, out, count * sizeof *out);
    }
}

// ---- Uses

static void report_use(Machine *m, Tag tag, Use use, uint32_t site, uint32_t lane) {
    static const char *const uses[] = {"decides a branch", "decides an address",
                                       "reaches an output"};
    const Site *origin = site_at(m, site_of_tag(tag));
    SimFindingKind kind = tag & TAG_OUTSIDE ? SIM_OUT_OF_BOUNDS : origin->kind;
    SimFinding *finding = sim_report(m, kind, site_of_tag(tag), lane, origin->variable);
    if (finding == NULL) {
        return;
    }
    finding->other = sim_event(m, site, m->workgroup, lane);
    if (kind != SIM_UNINITIALISED) {
        if (kind == SIM_UNDEFINED) {
            sim_set_message(finding, "%s, and the undefined result %s", origin->reason, uses[use]);
        } else {
            sim_set_message(finding, "%s is read outside its bounds, and that value %s",
                            origin->variable, uses[use]);
        }
        sim_set_note(finding, "it is used here");
        return;
    }
    SimEvent read = finding->at;
    finding->at = finding->other;
    finding->other = origin->is_declaration ? (SimEvent){0} : read;
    sim_set_message(finding, "a value%s%s that was never written %s",
                    origin->variable != NULL ? " of " : "",
                    origin->variable != NULL ? origin->variable : "", uses[use]);
    if (!origin->is_declaration) {
        sim_set_note(finding, "it is read here");
    }
}

void sim_report_uses(Machine *m, Row row, const uint32_t *mask, Use use, uint32_t site) {
    const Tag *tags = tags_of(m, row);
    Tag last = 0;
    for (uint32_t lane = m->first; lane < m->end; lane++) {
        if (tags[lane] & mask[lane] & TAG_GARBAGE && tags[lane] != last) {
            last = tags[lane];
            report_use(m, last, use, site, lane);
        }
    }
}

// ---- In memory

// A number counts as written if any of its bytes is, since small ones are often read as whole
// words.
Tag sim_tag_in_memory(const Resource *resource, uint32_t offset, uint32_t size, uint32_t site) {
    if (resource->is_all_written) {
        return 0;
    }
    Tag tag = 0;
    for (uint32_t i = offset; i < offset + size; i++) {
        if (resource->states[i] == BYTE_WRITTEN) {
            return 0;
        }
        tag = resource->states[i] == BYTE_TAGGED ? resource->tags[i] : tag;
    }
    return tag != 0 ? tag : garbage_from(site) | (resource->tags == NULL ? TAG_PRISTINE : 0);
}

static bool is_all_written(const Resource *resource) {
    return memchr(resource->states, BYTE_UNWRITTEN, resource->size) == NULL &&
           (resource->tags == NULL ||
            memchr(resource->states, BYTE_TAGGED, resource->size) == NULL);
}

// It is enough to look at the first byte of each part.
static bool starts_are_written(const Machine *m, const Access *access) {
    const uint32_t *offsets = access->offsets + m->first;
    const size_t count = access->is_uniform ? 1 : lane_count(m);
    uint32_t all = BYTE_WRITTEN;
    for (uint32_t part = 0; part < access->count; part++) {
        const uint8_t *states = access->resource->states;
        for (size_t i = 0; i < count; i++) {
            all &= offsets[i] != NO_OFFSET ? states[offsets[i] + part * access->size] : all;
        }
    }
    return all == BYTE_WRITTEN;
}

void sim_check_loaded(Machine *m, const Access *access) {
    enum { BYTES_SCANNED_FOR_EACH_READ = 16 };
    Resource *resource = access->resource;
    // Other threads may be writing a buffer that has a history.
    if (resource->size != 0 && (resource->history == NULL || resource->tags != NULL)) {
        resource->reads += lane_count(m) * access->count;
        if (resource->reads * BYTES_SCANNED_FOR_EACH_READ >= resource->size) {
            resource->reads = 0;
            resource->is_all_written = is_all_written(resource);
        }
    }
    if (resource->is_all_written || starts_are_written(m, access)) {
        return;
    }
    for (uint32_t lane = m->first; lane < m->end; lane++) {
        for (uint32_t part = 0; part < access->count && access->offsets[lane] != NO_OFFSET;
             part++) {
            Tag tag = sim_tag_in_memory(resource, access->offsets[lane] + part * access->size,
                                        access->size, access->site);
            if (tag != 0) {
                tags_to_change(m, access->rows[part])[lane] = tag;
            }
        }
    }
}

// Shared memory keeps a tag. A buffer is an output, unless it only gets another's unwritten bytes.
void sim_tag_memory(Machine *m, const Access *access, uint32_t lane, uint32_t offset, Tag tag) {
    Resource *resource = access->resource;
    uint8_t state = BYTE_WRITTEN;
    if (tag != 0 && resource->tags != NULL) {
        state = BYTE_TAGGED;
        resource->is_all_written = false;
        for (uint32_t i = offset; i < offset + access->size; i++) {
            resource->tags[i] = tag & ~TAG_SOUND;
        }
    } else if (tag & TAG_PRISTINE) {
        state = BYTE_UNWRITTEN;
    } else if (tag & TAG_GARBAGE) {
        report_use(m, tag, USE_OUTPUT, access->site, lane);
    } else if (tag != 0) {
        sim_report_overflow(m, tag, access->site, lane);
    }
    memset(resource->states + offset, state, access->size);
}

void sim_check_stored(Machine *m, const Access *access) {
    for (uint32_t part = 0; part < access->count; part++) {
        const Tag *tags = tags_of(m, access->rows[part]);
        for (uint32_t lane = m->first; lane < m->end && m->is_tagged[access->rows[part]]; lane++) {
            if (tags[lane] != 0 && access->offsets[lane] != NO_OFFSET) {
                sim_tag_memory(m, access, lane, access->offsets[lane] + part * access->size,
                               tags[lane]);
            }
        }
    }
}
