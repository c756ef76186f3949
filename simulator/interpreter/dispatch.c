// Spreads workgroups over threads, so that the outcome is that of running them in order.
//
// That holds as long as no two workgroups touch a place that one of them writes. The check for
// races sees when they do. Memory is then put back, and one thread does the dispatch again.
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_WORKGROUPS (UINT64_C(1) << 28)

enum {
    STEPS_ALONE = 1 << 20, // a shorter dispatch is not worth starting threads for
    STEPS_IN_BATCH = 1 << 18,
};

static void lock_queue(const Run *run, void (*function)(Locks *, uint32_t)) {
    if (run->locks != NULL) {
        function(run->locks, QUEUE_LOCK);
    }
}

// Takes batches of workgroups until none is left, or `until` steps have been made.
static void work_until(Run *run, Machine *m, uint64_t until) {
    uint64_t batch = 1;
    for (uint64_t done = 0;;) {
        lock_queue(run, sim_lock);
        run->steps += done;
        run->is_stopped |= m->is_stopped || run->steps > run->max_steps;
        uint64_t first = run->next_workgroup;
        uint64_t left = run->is_stopped || run->steps >= until ? 0 : run->workgroups - first;
        uint64_t end = run->next_workgroup += batch < left ? batch : left;
        lock_queue(run, sim_unlock);
        if (first == end) {
            return;
        }
        m->steps = 0;
        for (uint64_t i = first; i < end && !m->is_stopped && m->steps <= run->max_steps; i++) {
            sim_run_workgroup(m, i);
        }
        done = m->steps;
        batch = done < STEPS_IN_BATCH ? 2 * batch : (batch + 1) / 2;
    }
}

static void work(void *context, uint32_t index) {
    Run *run = context;
    if (index != 0) {
        run->machines[index] = sim_machine_create(run, index);
    }
    if (run->machines[index] != NULL && !run->machines[index]->is_stopped) {
        work_until(run, run->machines[index], UINT64_MAX);
    } else {
        sim_machine_destroy(run->machines[index]); // the others can do without it
        run->machines[index] = NULL;
    }
}

static void set_coverage(const Run *run, const Machine *m) {
    const SimProgram *program = run->program;
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        const Block *block = &program->blocks.items[b];
        for (uint32_t i = 0; i < block->span_count && m->blocks_run[b]; i++) {
            Span span = program->spans.items[block->first_span + i];
            for (uint32_t word = span.first; word < span.end; word += program->words[word] >> 16) {
                run->dispatch->coverage[word] = 1;
            }
        }
    }
}

static void fail(SimReport *report, SimStatus status, const char *message) {
    report->error = (SimError){.status = status};
    (void)snprintf(report->error.message, sizeof report->error.message, "%s", message);
}

static void refuse_as_too_large(const Run *run, SimReport *report) {
    const uint32_t *groups = run->dispatch->groups;
    report->error = (SimError){.status = SIM_TOO_LARGE};
    (void)snprintf(
        report->error.message, sizeof report->error.message,
        "the dispatch of %u x %u x %u workgroups is too large to simulate: the limits are "
        "%llu workgroups and %llu steps",
        groups[0], groups[1], groups[2], (unsigned long long)MAX_WORKGROUPS,
        (unsigned long long)run->max_steps);
}

static void write_report(Run *run, SimReport *report) {
    const Machine *failed = NULL;
    for (uint32_t i = 0; i < run->threads; i++) {
        const Machine *m = run->machines[i];
        if (m != NULL && m->error.status != SIM_OK &&
            (failed == NULL || m->workgroup < failed->workgroup)) {
            failed = m;
        }
        if (m != NULL && run->dispatch->coverage != NULL) {
            set_coverage(run, m);
        }
    }
    report->steps = run->steps;
    report->printed = run->machines[0]->printed; // a program that prints has one thread
    run->machines[0]->printed = NULL;
    if (failed != NULL) {
        report->error = failed->error;
    } else if (run->steps > run->max_steps) {
        refuse_as_too_large(run, report);
        return;
    }
    if (!sim_gather_findings(run, failed != NULL ? failed->workgroup : UINT64_MAX, report)) {
        fail(report, SIM_OUT_OF_MEMORY, "out of memory while simulating");
    }
}

// False if it must be done again on one thread.
static bool attempt(Run run, SimReport *report) {
    run.locks = run.threads > 1 ? sim_locks_create(PAGE_LOCKS + 1) : NULL;
    run.threads = run.locks != NULL ? run.threads : 1;
    run.machines[0] = sim_bind(&run) ? sim_machine_create(&run, 0) : NULL;
    bool is_contended = false;
    if (run.machines[0] == NULL) {
        fail(report, SIM_OUT_OF_MEMORY, "out of memory while simulating");
    } else {
        work_until(&run, run.machines[0], STEPS_ALONE);
        if (!run.is_stopped && run.next_workgroup < run.workgroups) {
            sim_run_on_threads(run.threads, work, &run);
        }
        for (uint32_t i = 0; i < run.threads; i++) {
            is_contended |= run.machines[i] != NULL && run.machines[i]->is_contended;
        }
        if (is_contended) {
            sim_races_undo(&run);
        } else {
            write_report(&run, report);
        }
    }
    for (uint32_t i = 0; i < run.threads; i++) {
        sim_machine_destroy(run.machines[i]);
    }
    sim_unbind(&run);
    sim_locks_destroy(run.locks);
    return !is_contended;
}

SimStatus sim_dispatch(const SimProgram *program, const SimDispatch *dispatch, SimReport *report) {
    *report = (SimReport){0};
    Run run = {.program = program,
               .dispatch = dispatch,
               .max_workgroup_steps = dispatch->max_workgroup_steps != 0
                                          ? dispatch->max_workgroup_steps
                                          : SIM_DEFAULT_WORKGROUP_STEPS,
               .max_steps = dispatch->max_dispatch_steps != 0 ? dispatch->max_dispatch_steps
                                                              : SIM_DEFAULT_DISPATCH_STEPS};
    double workgroups = (double)dispatch->groups[0] * dispatch->groups[1] * dispatch->groups[2];
    if (workgroups > (double)MAX_WORKGROUPS ||
        workgroups * program->blocks.items[0].cost * program->lanes > (double)run.max_steps) {
        refuse_as_too_large(&run, report);
    } else if (workgroups != 0) {
        run.workgroups = (uint64_t)workgroups;
        run.threads = dispatch->threads != 0 ? dispatch->threads : sim_processor_count();
        run.threads = program->is_serial
                          ? 1
                          : smaller(smaller(run.threads, MAX_THREADS), (uint32_t)workgroups);
        if (!attempt(run, report)) {
            run.threads = 1;
            attempt(run, report);
        }
    }
    return report->error.status;
}

void sim_report_free(SimReport *report) {
    free(report->findings);
    free(report->printed);
    *report = (SimReport){0};
}
