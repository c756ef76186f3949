#include "runner/contest.h"

#include "runner/statistics.h"

#include <stdlib.h>

// Equal times keep the order of the entries.
static int by_median(const void *left, const void *right) {
    const Entry *a = *(const Entry *const *)left;
    const Entry *b = *(const Entry *const *)right;
    if (a->median != b->median) {
        return a->median < b->median ? -1 : 1;
    }
    return (a > b) - (a < b);
}

// A half kernel cannot stand in for a float one, however fast it is.
static bool have_same_types(const Launch *a, const Launch *b) {
    bool same = a->slot_count == b->slot_count;
    for (size_t i = 0; same && i < a->slot_count; i++) {
        const spvgen_binding *left = a->slots[i].binding;
        const spvgen_binding *right = b->slots[i].binding;
        same = left->type == right->type && left->scalar == right->scalar &&
               left->image_dimension == right->image_dimension &&
               left->image_format == right->image_format;
    }
    return same;
}

static bool wins(const Contest *contest, size_t place, size_t top) {
    const Entry *entry = contest->ranking.items[place];
    size_t ahead = 0;
    for (size_t i = 0; i < place; i++) {
        const Entry *faster = contest->ranking.items[i];
        if (faster->wins && faster->launch.shader == entry->launch.shader) {
            return false;
        }
        ahead += faster->wins && have_same_types(&faster->launch, &entry->launch);
    }
    return !entry->disagrees && ahead < top;
}

void contest_rank(Contest *contest, size_t top) {
    for (size_t i = 0; i < contest->entries.count; i++) {
        Entry *entry = &contest->entries.items[i];
        size_t count = entry->samples.count;
        if (count > 0) {
            sort_reals(entry->samples.items, count);
            entry->median = quantile(entry->samples.items, count, 0.5);
            entry->lower_quartile = quantile(entry->samples.items, count, 0.25);
            entry->upper_quartile = quantile(entry->samples.items, count, 0.75);
            VEC_PUSH(contest->arena, &contest->ranking, entry);
        }
    }
    if (contest->ranking.count > 1) {
        qsort(contest->ranking.items, contest->ranking.count, sizeof(Entry *), by_median);
    }
    for (size_t place = 0; place < contest->ranking.count; place++) {
        contest->ranking.items[place]->wins = !contest->old && wins(contest, place, top);
    }
}
