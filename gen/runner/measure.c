// Each entry first runs once on fresh data, to be checked. Then all are timed in turns, so that a
// clock that ramps up or throttles treats them alike.
#include "runner/contest.h"

#include "os/os.h"

#include <math.h>

enum { ROUNDS = 5, MIN_SAMPLES = 5, MAX_SAMPLES = 1000, MAX_BATCH = 200 };

// Checking

// What the first entry that ran wrote.
typedef struct Reference {
    const Entry *entry;
    Array *outputs; // for each slot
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
    Arena *arena = &contest->invocation->arena;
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
    Arena *arena = is_first ? &contest->invocation->arena : &scratch;
    Array *outputs = ARENA_ARRAY(arena, Array, launch->slot_count);
    if (is_first) {
        *reference = (Reference){entry, outputs};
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

// The backend's message, without the shader's name at its start.
static const char *reason_from(Arena *arena, const Entry *entry, const spvgen_error *error) {
    Str message = str_from(error->message);
    const char *prefix = str_format(arena, "%s: ", entry->variant);
    return str_copy(arena,
                    str_skip(message, str_starts_with(message, prefix) ? strlen(prefix) : 0));
}

// What the device refuses ends only that entry. A failure once work is submitted ends them all.
static bool try_entry(Contest *contest, spvgen_batch *batch, Reference *reference, Entry *entry) {
    Runner *runner = &contest->runner;
    if (!spvgen_batch_reset(batch, &runner->error)) {
        return false;
    }
    if (!runner_load(runner, &entry->launch, &entry->dispatch) ||
        !spvgen_batch_dispatch(batch, &entry->dispatch, &runner->error)) {
        entry->reason = reason_from(&contest->invocation->arena, entry, &runner->error);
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
                  runner_use_cold_copy(runner, &entry->launch,
                                       (spvgen_argument *)entry->dispatch.arguments)) &&
                 spvgen_batch_dispatch(batch, &entry->dispatch, &runner->error);
        }
        spvgen_profile_clear(runner->device);
        ok = ok && spvgen_batch_run(batch, &runner->error);
        size_t event_count = 0;
        const spvgen_profile_event *events = spvgen_profile_events(runner->device, &event_count);
        for (size_t i = lead_in; ok && i < event_count; i++) {
            VEC_PUSH(&contest->invocation->arena, &entry->samples, events[i].duration_ns);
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
    double allowed = fmin(fmax(contest->budget_ns / shortest, MIN_SAMPLES), MAX_SAMPLES);
    entry->wanted_samples = contest->repeat ? contest->repeat : (size_t)allowed;
    entry->is_brief = allowed > MIN_SAMPLES;
    return true;
}

// The device idled during the checks, so the first warm-up is longer. After another entry's turn
// the caches hold its data, which matters to a brief dispatch.
static bool time_round(Contest *contest, spvgen_batch *batch, Entry *entry, size_t round,
                       bool is_first) {
    if (round == 0) {
        return warm_up(contest, batch, entry, contest->budget_ns * (is_first ? 2 : 1.0 / ROUNDS));
    }
    size_t wanted = entry->wanted_samples;
    return take_samples(contest, batch, entry,
                        wanted * round / ROUNDS - wanted * (round - 1) / ROUNDS, entry->is_brief);
}

// Both

static void tell_progress(const Contest *contest, size_t pass, size_t index) {
    const Options *options = &contest->request.options;
    size_t count = contest->entries.count;
    if (options->progress) {
        options->progress(options->progress_context, (pass * count + index) / (ROUNDS + 2), count,
                          contest->entries.items[index].variant);
    }
}

bool contest_measure(Contest *contest) {
    Runner *runner = &contest->runner;
    Reference reference = {0};
    spvgen_batch *batch = spvgen_batch_create(runner->device, &runner->error);
    bool ok = batch && spvgen_profile_start(runner->device, &runner->error);
    for (size_t pass = 0; ok && pass < ROUNDS + 2; pass++) {
        for (size_t i = 0; ok && i < contest->entries.count; i++) {
            Entry *entry = &contest->entries.items[i];
            tell_progress(contest, pass, i);
            if (!entry->reason) {
                ok = pass == 0
                         ? try_entry(contest, batch, &reference, entry)
                         : time_round(contest, batch, entry, pass - 1, entry == reference.entry);
            }
            runner->diags->variant = ok ? NULL : entry->variant;
        }
    }
    if (!ok) {
        diag_error(runner->diags, NO_LOC, "%s", runner->error.message);
    }
    runner->diags->variant = NULL;
    spvgen_batch_destroy(batch);
    return ok;
}
