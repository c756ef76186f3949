// divergent-barrier. Lanes meet again wherever the control flow lets them, so a workgroup that is
// not whole at a barrier never will be.
#include "machine.h"

void sim_check_barrier(Machine *m, const Op *op) {
    uint32_t invocations = m->program->invocations;
    if (m->active_count == invocations || sim_is_reported(m, SIM_DIVERGENT_BARRIER, op->site)) {
        return;
    }
    uint32_t present = m->first;
    while (!m->mask[present]) {
        present++;
    }
    uint32_t absent = 0;
    while (m->mask[absent]) {
        absent++;
    }
    SimFinding *finding = sim_report(m, SIM_DIVERGENT_BARRIER, op->site, present, NULL);
    if (finding != NULL) {
        const SimEvent other = sim_event(m, 0, m->workgroup, absent);
        sim_set_message(finding, "only %u of %u invocations reach this barrier; %u,%u,%u %s",
                        m->active_count, invocations, other.local[0], other.local[1],
                        other.local[2],
                        m->blocks[absent] == NO_BLOCK ? "has returned" : "takes another path");
    }
}
