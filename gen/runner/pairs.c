// Two trees side by side: which entries belong together, and how their times compare.
#include "runner/contest.h"

#include "runner/statistics.h"

#include <math.h>

static bool differ_at_most_in_workgroup(const Entry *a, const Entry *b) {
    bool same = strcmp(a->variant, b->variant) == 0 && a->varied.count == b->varied.count;
    for (size_t i = 0; same && i < a->varied.count; i++) {
        same = strcmp(a->varied.items[i].value, b->varied.items[i].value) == 0;
    }
    return same;
}

// A change may be one of the shader's own workgroup size, so a lone entry on each side is a pair.
static Entry *find_old(const Contest *contest, const Entry *entry) {
    Entry *alike = NULL;
    size_t alike_count = 0;
    for (Entry *other = contest->entries.items;
         other < contest->entries.items + contest->entries.count; other++) {
        if (other == entry || !differ_at_most_in_workgroup(entry, other)) {
            continue;
        }
        if (other->is_old && memcmp(other->launch.workgroup_size, entry->launch.workgroup_size,
                                    sizeof entry->launch.workgroup_size) == 0) {
            return other;
        }
        alike = other;
        alike_count++;
    }
    return alike_count == 1 && alike->is_old ? alike : NULL;
}

void contest_pair_entries(Contest *contest) {
    Entries ordered = {0};
    bool *paired = ARENA_ARRAY(contest->arena, bool, contest->entries.count);
    for (size_t i = 0; i < contest->entries.count; i++) {
        const Entry *entry = &contest->entries.items[i];
        const Entry *old = entry->is_old ? NULL : find_old(contest, entry);
        if (old) {
            VEC_PUSH(contest->arena, &ordered, *old);
            VEC_PUSH(contest->arena, &ordered, *entry);
            paired[i] = paired[old - contest->entries.items] = true;
        }
    }
    contest->pair_count = ordered.count / 2;
    for (size_t i = 0; i < contest->entries.count; i++) {
        Entry entry = contest->entries.items[i];
        if (!paired[i]) {
            entry.reason = entry.is_old ? "the new tree lacks it" : "the old tree lacks it";
            VEC_PUSH(contest->arena, &ordered, entry);
        }
    }
    contest->entries = ordered;
}

// The two take their turns together, so a clock that drifts changes both and not their ratio.
Speedup pair_speedup(const Entry *old, const Entry *new) {
    double ratios[PAIRED_ROUNDS];
    for (size_t round = 0; round < PAIRED_ROUNDS; round++) {
        ratios[round] = fmax(old->round_medians[round], 1) / fmax(new->round_medians[round], 1);
    }
    sort_reals(ratios, PAIRED_ROUNDS);
    const size_t outside = median_interval_margin(PAIRED_ROUNDS);
    return (Speedup){quantile(ratios, PAIRED_ROUNDS, 0.5), ratios[outside],
                     ratios[PAIRED_ROUNDS - 1 - outside]};
}
