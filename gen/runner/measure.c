// Each entry first runs once on fresh data, to be checked. Then all are timed in turns, so that a
// clock that ramps up or throttles treats them alike.
#include "runner/contest.h"

#include "os/os.h"
#include "runner/statistics.h"

#include <math.h>

enum { MAX_SAMPLES = 1000, MAX_BATCH = 200 };

static size_t round_count(const Contest *contest) {
    return contest->old ? PAIRED_ROUNDS : RANKED_ROUNDS;
}

// Checking

// What the first entry that ran wrote, or the old one of a pair.
typedef struct Reference {
    const Entry *entry;
    Array *outputs; // for each slot
    Arena arena;
} Reference;

static const Array *reference_output(const Reference *reference, const char *name) {
    const Launch *launch = &reference->entry->launch;
    for (size_t i = 0; i < launch->slot_count; i++) {
        if (slot_is_output(&launch->slots[i]) && !strcmp(launch->slots[i].binding->name, name)) {
            return &reference->outputs[i];
        }
    }
    return NULL;
}

static void check_output(Contest *contest, const Reference *reference, Entry *entry,
                         const Slot *slot, const Array *got) {
    Arena *arena = contest->arena;
    Diags *diags = contest->runner.diags;
    const char *name = slot->binding->name;
    const Array *expected = slot->expected ? slot->expected : reference_output(reference, name);
    const char *subject =
        str_format(arena, "'%s' of %s differs from %s", name, entry_subject(arena, entry),
                   slot->expected ? "--expect" : entry_subject(arena, reference->entry));
    if (!expected || !shapes_are_comparable(got, expected)) {
        diag_error(diags, NO_LOC, "%s, which has no such output of shape %s", subject,
                   shape_text(arena, &got->shape));
        entry->disagrees = true;
        return;
    }
    spvgen_scalar precision = launch_precision(&entry->launch);
    if (!slot->expected) {
        precision = coarser_float(precision, launch_precision(&reference->entry->launch));
    }
    Comparison comparison = compare_arrays(got, expected, contest->request.tolerance, precision);
    if (comparison.mismatches) {
        comparison_report(&comparison, subject, got, expected, diags);
        entry->disagrees = true;
    }
}

static bool check_outputs(Contest *contest, Reference *reference, Entry *entry) {
    const Launch *launch = &entry->launch;
    bool is_first = !reference->entry;
    Arena scratch = {0};
    Arena *arena = is_first ? &reference->arena : &scratch;
    Array *outputs = ARENA_ARRAY(arena, Array, launch->slot_count);
    if (is_first) {
        reference->entry = entry;
        reference->outputs = outputs;
    }
    bool ok = true;
    bool changed = false;
    for (size_t i = 0; ok && i < launch->slot_count; i++) {
        const Slot *slot = &launch->slots[i];
        if (!slot_is_output(slot)) {
            continue;
        }
        ok = runner_read(&contest->runner, slot, arena, &outputs[i]);
        changed |= memcmp(outputs[i].data, slot->content->data, array_bytes(&outputs[i])) != 0;
        if (ok && (slot->expected || (contest->compare && !is_first))) {
            check_output(contest, reference, entry, slot, &outputs[i]);
        }
    }
    if (ok && is_first && !changed) {
        diag_remark(contest->runner.diags, NO_LOC, "%s changed none of its outputs",
                    entry_subject(arena, entry));
    }
    arena_free(&scratch);
    return ok;
}

// What the device refuses ends only that entry. A failure once work is submitted ends them all.
static bool try_entry(Contest *contest, spvgen_batch *batch, Reference *reference, Entry *entry) {
    Runner *runner = &contest->runner;
    if (!spvgen_batch_reset(batch, &runner->error)) {
        return false;
    }
    if (!runner_load(runner, &entry->launch, &entry->dispatch) ||
        !spvgen_batch_dispatch(batch, &entry->dispatch, &runner->error)) {
        entry->reason = runner_reason(runner, entry->variant);
        return true;
    }
    return spvgen_batch_run(batch, &runner->error) && check_outputs(contest, reference, entry);
}

// Timing

// The first `lead_in` dispatches of each submission are not counted.
static bool take_samples(Contest *contest, spvgen_batch *batch, Entry *entry, size_t count,
                         size_t lead_in) {
    Runner *runner = &contest->runner;
    bool ok = true;
    while (ok && count > 0) {
        size_t now = count < MAX_BATCH ? count : MAX_BATCH;
        count -= now;
        ok = spvgen_batch_reset(batch, &runner->error);
        for (size_t i = 0; ok && i < lead_in + now; i++) {
            ok = (!contest->cold ||
                  runner_use_cold_copy(runner, &entry->launch, &entry->dispatch)) &&
                 spvgen_batch_dispatch(batch, &entry->dispatch, &runner->error);
        }
        spvgen_profile_clear(runner->device);
        ok = ok && spvgen_batch_run(batch, &runner->error);
        size_t event_count = 0;
        const spvgen_profile_event *events = spvgen_profile_events(runner->device, &event_count);
        for (size_t i = lead_in; ok && i < event_count; i++) {
            VEC_PUSH(contest->arena, &entry->samples, events[i].duration_ns);
        }
    }
    return ok;
}

// Runs for about `ns`, and learns from the shortest run how many samples the budget allows.
static bool warm_up(Contest *contest, spvgen_batch *batch, Entry *entry, double ns) {
    uint64_t start = os_clock_ns();
    double shortest = INFINITY;
    size_t count = 2;
    do {
        if (!take_samples(contest, batch, entry, count, 0)) {
            return false;
        }
        for (size_t i = 0; i < entry->samples.count; i++) {
            shortest = fmin(shortest, fmax(entry->samples.items[i], 1));
        }
        entry->samples.count = 0;
        double left = ns - (double)(os_clock_ns() - start);
        count = (size_t)fmin(fmax(left / shortest, 0), fmin(2.0 * (double)count, MAX_BATCH));
    } while (count > 0);
    const size_t rounds = round_count(contest);
    double allowed = fmin(fmax(contest->budget_ns / shortest, (double)rounds), MAX_SAMPLES);
    entry->wanted_samples = contest->repeat ? contest->repeat : (size_t)allowed;
    if (contest->old && entry->wanted_samples < rounds) {
        entry->wanted_samples = rounds; // each round must give a ratio
    }
    entry->is_brief = allowed > (double)rounds;
    return true;
}

// After another entry's turn the caches hold its data, which matters to a brief dispatch.
static bool take_turn(Contest *contest, spvgen_batch *batch, Entry *entry, size_t round) {
    const size_t first = entry->samples.count;
    const size_t count = entry->wanted_samples * (round + 1) / round_count(contest) -
                         entry->wanted_samples * round / round_count(contest);
    if (!take_samples(contest, batch, entry, count, entry->is_brief)) {
        return false;
    }
    if (count > 0) {
        sort_reals(entry->samples.items + first, count);
        entry->round_medians[round] = quantile(entry->samples.items + first, count, 0.5);
    }
    return true;
}

// Both

// Every entry goes through one pass before any starts the next. The later passes are the rounds.
enum { PASS_CHECK, PASS_WARM_UP, PASS_FIRST_ROUND };

static bool run_pass(Contest *contest, spvgen_batch *batch, size_t pass) {
    const size_t count = contest->entries.count;
    const size_t passes = PASS_FIRST_ROUND + round_count(contest);
    Reference reference = {0};
    double warm_up_share = 2; // the device idled during the checks, so the first takes longer
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        // The two of a pair take turns at going first.
        const bool swapped = i < 2 * contest->pair_count && pass % 2 == 1;
        Entry *entry = &contest->entries.items[swapped ? i ^ 1 : i];
        if (contest->progress) {
            contest->progress(contest->progress_context, (pass * count + i) / passes, count,
                              entry->variant);
        }
        if (entry->is_old) {
            arena_free(&reference.arena);
            reference = (Reference){0};
        }
        if (entry->reason) {
            continue;
        }
        ok = pass == PASS_CHECK ? try_entry(contest, batch, &reference, entry)
             : pass == PASS_WARM_UP
                 ? warm_up(contest, batch, entry, contest->budget_ns * warm_up_share)
                 : take_turn(contest, batch, entry, pass - PASS_FIRST_ROUND);
        warm_up_share = 0.2;
        contest->runner.diags->variant = ok ? NULL : entry->variant;
    }
    arena_free(&reference.arena);
    return ok;
}

bool contest_measure(Contest *contest) {
    Runner *runner = &contest->runner;
    spvgen_batch *batch = spvgen_batch_create(runner->device, &runner->error);
    bool ok = batch && spvgen_profile_start(runner->device, &runner->error);
    for (size_t pass = 0; ok && pass < PASS_FIRST_ROUND + round_count(contest); pass++) {
        ok = run_pass(contest, batch, pass);
    }
    if (!ok) {
        diag_error(runner->diags, NO_LOC, "%s", runner->error.message);
    }
    runner->diags->variant = NULL;
    spvgen_batch_destroy(batch);
    return ok;
}
