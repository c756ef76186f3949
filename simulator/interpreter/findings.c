// Keeps findings, and makes one report of each fault.
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_FINDINGS = 1000 };

const char *sim_finding_name(SimFindingKind kind) {
    static const char *const names[] = {"out-of-bounds",     "race",      "uninitialised",
                                        "divergent-barrier", "undefined", "overflow"};
    return names[kind];
}

bool sim_is_reported(const Machine *m, SimFindingKind kind, uint32_t site) {
    return m->reported[site] >> kind & 1;
}

SimFinding *sim_report(Machine *m, SimFindingKind kind, uint32_t site, uint32_t lane,
                       const char *variable) {
    if (sim_is_reported(m, kind, site)) {
        return NULL;
    }
    m->reported[site] |= (uint8_t)(1U << kind);
    if (m->found_count == m->found_capacity) {
        size_t capacity = 2 * m->found_capacity + 4;
        Found *found = realloc(m->found, capacity * sizeof *found);
        if (found == NULL) {
            sim_stop(m, SIM_OUT_OF_MEMORY, 0, "out of memory while simulating");
            return NULL;
        }
        m->found = found;
        m->found_capacity = capacity;
    }
    Found *found = &m->found[m->found_count];
    *found = (Found){{kind, .at = sim_event(m, site, m->workgroup, lane)},
                     site,
                     variable,
                     m->workgroup,
                     m->found_count};
    m->found_count++;
    // A name is quoted, and a description is not.
    variable = variable != NULL ? variable : "";
    int quotes = *variable == '\'';
    (void)snprintf(found->finding.variable, sizeof found->finding.variable, "%.*s",
                   (int)strlen(variable) - 2 * quotes, variable + quotes);
    return &found->finding;
}

static void add_invocation(char *text, size_t size, const SimEvent *event) {
    size_t length = strlen(text);
    (void)snprintf(text + length, size - length, " (invocation %u,%u,%u of workgroup %u,%u,%u)",
                   event->local[0], event->local[1], event->local[2], event->workgroup[0],
                   event->workgroup[1], event->workgroup[2]);
}

void sim_set_message(SimFinding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding->message, sizeof finding->message, format, arguments);
    va_end(arguments);
    add_invocation(finding->message, sizeof finding->message, &finding->at);
}

void sim_set_note(SimFinding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding->note, sizeof finding->note, format, arguments);
    va_end(arguments);
    if (finding->kind == SIM_RACE) {
        add_invocation(finding->note, sizeof finding->note, &finding->other);
    }
}

// ---- Gathering

static int in_order(const void *first, const void *second) {
    const Found *a = *(const Found *const *)first;
    const Found *b = *(const Found *const *)second;
    if (a->workgroup != b->workgroup) {
        return a->workgroup < b->workgroup ? -1 : 1;
    }
    return (a->order > b->order) - (a->order < b->order);
}

// One line may be many instructions, above all when a loop is unrolled.
static bool is_same_place(SimPlace a, SimPlace b) {
    return a.line != 0 ? a.line == b.line && a.file == b.file : a.word == b.word && a.word != 0;
}

static bool is_same_variable(const Found *a, const Found *b) {
    return strcmp(a->finding.variable, b->finding.variable) == 0;
}

static bool is_same_fault(const Found *a, const Found *b) {
    const SimFinding *x = &a->finding;
    const SimFinding *y = &b->finding;
    if (x->kind != y->kind || !is_same_variable(a, b)) {
        return false;
    }
    if (x->kind == SIM_RACE) { // one missing barrier lies between many pairs of accesses
        return is_same_place(x->at.place, y->at.place) ||
               is_same_place(x->at.place, y->other.place) ||
               is_same_place(x->other.place, y->at.place) ||
               is_same_place(x->other.place, y->other.place);
    }
    return is_same_place(x->at.place, y->at.place) ||
           (x->kind == SIM_UNINITIALISED && a->variable != NULL && *a->variable == '\'');
}

// A read that comes too early also finds nothing written, but that is the race's doing.
static bool follows_from(const Found *effect, const Found *cause) {
    return effect->finding.kind == SIM_UNINITIALISED && effect->finding.other.place.word != 0 &&
           cause->finding.kind == SIM_RACE && is_same_variable(effect, cause);
}

static bool any_is(const Found *found, const Found **others, size_t count,
                   bool (*relation)(const Found *, const Found *)) {
    for (size_t i = 0; i < count; i++) {
        if (relation(found, others[i])) {
            return true;
        }
    }
    return false;
}

// Returns how many are left.
static size_t drop_repeats(const Found **all, size_t count, uint8_t *reported) {
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < MAX_FINDINGS; i++) {
        // First as one machine would have, so that it does not matter how many there were.
        uint8_t bit = (uint8_t)(1U << all[i]->finding.kind);
        bool is_new = !(reported[all[i]->site] & bit);
        reported[all[i]->site] |= bit;
        if (is_new && !any_is(all[i], all, kept, is_same_fault)) {
            all[kept++] = all[i];
        }
    }
    return kept;
}

bool sim_gather_findings(const Run *run, uint64_t last_workgroup, SimReport *report) {
    size_t count = 0;
    for (uint32_t i = 0; i < run->threads; i++) {
        count += run->machines[i] != NULL ? run->machines[i]->found_count : 0;
    }
    if (count == 0) {
        return true;
    }
    const Found **all = malloc(count * sizeof *all);
    uint8_t *reported = calloc(run->program->sites.count, 1);
    report->findings =
        malloc((count < MAX_FINDINGS ? count : MAX_FINDINGS) * sizeof *report->findings);
    bool has_memory = all != NULL && reported != NULL && report->findings != NULL;
    if (has_memory) {
        count = 0;
        for (uint32_t i = 0; i < run->threads; i++) {
            const Machine *m = run->machines[i];
            for (size_t k = 0;
                 m != NULL && k < m->found_count && m->found[k].workgroup <= last_workgroup; k++) {
                all[count++] = &m->found[k];
            }
        }
        qsort(all, count, sizeof *all, in_order);
        count = drop_repeats(all, count, reported);
        for (size_t i = 0; i < count; i++) {
            if (!any_is(all[i], all, count, follows_from)) {
                report->findings[report->finding_count++] = all[i]->finding;
            }
        }
    }
    free(all);
    free(reported);
    return has_memory;
}
