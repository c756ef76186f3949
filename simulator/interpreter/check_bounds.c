// out-of-bounds. An access that does not fit is never made; this says why it did not.
#include "machine.h"

static const char *verb_of(const Op *op) {
    switch (op->code) {
    case OP_ADDRESS:
        return "indexed";
    case OP_LOAD:
    case OP_LOAD_LOCAL:
    case OP_IMAGE_READ:
    case OP_IMAGE_SAMPLE:
        return "read";
    default:
        return op->code == OP_ATOMIC && op->detail == ATOMIC_LOAD ? "read" : "written";
    }
}

static void set_index(SimFinding *finding, int64_t index, uint64_t bound) {
    finding->has_index = true;
    finding->index = index;
    finding->bound = bound;
}

static void describe_unbound(const Machine *m, const Op *op, uint32_t lane, SimFinding *finding) {
    const char *name = site_at(m, op->site)->variable;
    uint32_t handle = values_of(m, op->in[IN_HANDLE])[lane];
    uint32_t binding = handle >> HANDLE_ELEMENT_BITS;
    uint32_t element = handle & MAX_ELEMENT;
    if (binding == 0 || binding >= m->program->bindings.count) {
        sim_set_message(finding, "%s is %s through an address that is in no buffer", name,
                        verb_of(op));
    } else if (element != 0) {
        set_index(finding, element, m->run->bindings[binding].count);
        sim_set_message(finding,
                        "%s is %s, but nothing is bound at index %u of its array of %u descriptors",
                        name, verb_of(op), element, m->run->bindings[binding].count);
    } else {
        sim_set_message(finding, "%s is %s, but nothing is bound to it", name, verb_of(op));
    }
}

static void describe_index(const Machine *m, const Op *op, SimFinding *finding, uint32_t index,
                           uint32_t bound) {
    set_index(finding, (int32_t)index, bound);
    sim_set_message(finding, "%s is %s at index %d, but has %u element%s",
                    site_at(m, op->site)->variable, verb_of(op), (int32_t)index, bound,
                    bound == 1 ? "" : "s");
}

static void describe(const Machine *m, const Op *op, const Resource *resource, uint32_t lane,
                     uint32_t span, SimFinding *finding) {
    const Site *site = site_at(m, op->site);
    uint32_t index = values_of(m, op->in[IN_INDEX])[lane];
    if (resource == NULL || (!site->is_unsized && index >= op->bound)) {
        describe_index(m, op, finding, index, op->bound);
        return;
    }
    if (resource->data == NULL && op->code < OP_LOAD_LOCAL) {
        describe_unbound(m, op, lane, finding);
        return;
    }
    uint32_t elements =
        (larger(resource->size, site->array_start) - site->array_start) / larger(op->stride, 1);
    if (site->is_unsized && index >= elements) {
        describe_index(m, op, finding, index, elements);
        return;
    }
    uint32_t byte = values_of(m, op->in[IN_BASE])[lane] + index * op->stride + op->offset;
    set_index(finding, byte, resource->size);
    sim_set_message(finding, "%s is %s at bytes %u to %u, but has %u", site->variable, verb_of(op),
                    byte, byte + span - 1, resource->size);
}

// Whether the program has asked the device to forgive an access past a buffer's end.
static bool is_forgiven(Machine *m, const Op *op, const Resource *resource, uint32_t lane) {
    const SimDispatch *dispatch = m->run->dispatch;
    if (resource == NULL || resource->descriptor == NULL) {
        return false;
    }
    if (dispatch->robust_buffers) {
        return true;
    }
    if (!dispatch->loose_reads || op->code != OP_LOAD) {
        return false;
    }
    for (uint32_t i = 0; i < op->out_count; i++) {
        tags_to_change(m, op->out[i])[lane] = garbage_from(op->site) | TAG_OUTSIDE;
    }
    return true;
}

void sim_report_bounds(Machine *m, const Op *op, const Resource *resource, const uint32_t *mask,
                       const uint32_t *offsets, uint32_t span) {
    const uint32_t *base = values_of(m, op->in[IN_BASE]);
    for (uint32_t lane = m->first; lane < m->end; lane++) {
        // A base of NO_OFFSET has been reported, and so has an index that is garbage.
        if (!mask[lane] || offsets[lane] != NO_OFFSET || base[lane] == NO_OFFSET ||
            (tags_of(m, op->in[IN_INDEX])[lane] | tags_of(m, op->in[IN_HANDLE])[lane]) &
                TAG_GARBAGE ||
            is_forgiven(m, op, resource, lane)) {
            continue;
        }
        SimFinding *finding =
            sim_report(m, SIM_OUT_OF_BOUNDS, op->site, lane, site_at(m, op->site)->variable);
        if (finding != NULL) {
            describe(m, op, resource, lane, span, finding);
        }
        return;
    }
}

// Vulkan drops a write outside an image, and a read there is harmless until its value is used. So
// this is only for a texel buffer, or an image that is missing.
void sim_report_texel_bounds(Machine *m, const Op *op, const Resource *resource,
                             const uint32_t *mask, const uint32_t *offsets) {
    if (resource->view != NULL && (op->size != 0 || m->run->dispatch->robust_buffers)) {
        return;
    }
    uint32_t lane = m->first;
    while (!mask[lane] || offsets[lane] != NO_OFFSET) {
        lane++;
    }
    SimFinding *finding =
        sim_report(m, SIM_OUT_OF_BOUNDS, op->site, lane, site_at(m, op->site)->variable);
    if (finding != NULL && resource->view == NULL) {
        describe_unbound(m, op, lane, finding);
    } else if (finding != NULL) {
        describe_index(m, op, finding, values_of(m, op->in[IN_X])[lane],
                       resource->view->image.extent[0]);
    }
}
