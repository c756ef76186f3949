// overflow. An infinity or NaN that finite numbers gave is tagged, until it becomes finite again or
// reaches an output. One that was in the input or in a constant is the author's own.
#include "machine.h"

Tag sim_overflow_tag(Tag operands, bool operands_finite, bool result_finite, uint32_t site) {
    if (operands & TAG_GARBAGE) {
        return operands;
    }
    return result_finite ? 0 : operands_finite ? overflow_from(site) : operands;
}

static bool result_is_finite(const Machine *m, const Op *op, ArithmeticKind kind, uint32_t lane) {
    uint32_t low = values_of(m, op->out[0])[lane];
    switch (kind) {
    case KIND_TO_HALF:
        return float_is_finite(half_to_float(low));
    case KIND_TO_SMALL:
        return float_is_finite(sim_small_to_float(low, values_of(m, op->in[1])[lane]));
    default:
        return kind == KIND_FLOAT && op->size == 8 ? double_is_finite(wide_value(m, op->out, lane))
                                                   : float_is_finite(low);
    }
}

static bool operands_are_finite(const Machine *m, const Op *op, uint32_t lane) {
    for (uint32_t i = 0; i < op->in_count; i += op->size / 4) {
        if (!is_finite(op->size == 8 ? wide_value(m, op->in + i, lane)
                                     : values_of(m, op->in[i])[lane],
                       op->size)) {
            return false;
        }
    }
    return true;
}

void sim_check_overflow(Machine *m, const Op *op) {
    ArithmeticKind kind = sim_arithmetic_kind(op->code);
    for (uint32_t lane = m->first; lane < m->end; lane++) {
        Tag old = tags_of(m, op->out[0])[lane];
        if (!m->mask[lane] || old & TAG_GARBAGE) {
            continue;
        }
        bool result_finite = result_is_finite(m, op, kind, lane);
        Tag tag = sim_overflow_tag(old, result_finite || operands_are_finite(m, op, lane),
                                   result_finite, op->site);
        for (uint32_t i = 0; i < op->out_count && tag != old; i++) {
            tags_to_change(m, op->out[i])[lane] = tag;
        }
    }
}

void sim_report_overflow(Machine *m, Tag tag, uint32_t site, uint32_t lane) {
    SimFinding *finding = sim_report(m, SIM_OVERFLOW, site_of_tag(tag), lane, NULL);
    if (finding != NULL) {
        finding->other = sim_event(m, site, m->workgroup, lane);
        sim_set_message(finding,
                        "finite numbers give an infinity or NaN here, which reaches an output");
        sim_set_note(finding, "it is written here");
    }
}
