// The entries of a benchmark: making them, checking and timing them, and telling the result.
#ifndef SPVGEN_RUNNER_CONTEST_H
#define SPVGEN_RUNNER_CONTEST_H

#include "runner/runner.h"

// One variant at one workgroup size, with one value of each varied name.
typedef struct Entry {
    const char *variant;
    Settings varied;
    Launch launch;      // `launch.shader` is NULL for a variant that was left out
    const char *reason; // why it cannot run, or NULL
    double flops;       // of one dispatch, or 0
    double bytes;

    spvgen_dispatch dispatch;
    bool disagrees;
    size_t wanted_samples;
    bool is_brief;       // enough to afford a dispatch that is not counted
    VEC(double) samples; // in nanoseconds
    double median;
    double lower_quartile;
    double upper_quartile;
    bool wins;
} Entry;

typedef struct Contest {
    Invocation *invocation;
    Request request;
    Runner runner;

    Settings varied; // each value lists those to try
    bool sweep;
    const char *flops; // expressions, or NULL
    const char *bytes;
    bool compare;
    bool cold;        // each sample reads inputs that are in no cache
    double budget_ns; // of GPU time for each entry
    size_t repeat;    // an exact number of samples, or 0

    VEC(Entry) entries;
    VEC(Entry *) ranking; // those that ran, fastest first
} Contest;

// entries.c
bool contest_list_entries(Contest *contest);
const char *entry_label(Arena *arena, const Entry *entry);   // "blur RADIUS=2"
const char *entry_subject(Arena *arena, const Entry *entry); // "blur RADIUS=2 at 16,16"

// measure.c. An entry that disagrees gets an error, but is still timed.
bool contest_measure(Contest *contest);

// ranking.c. The `top` fastest variants win among those that agree and have the same types.
void contest_rank(Contest *contest, size_t top);
void contest_print(const Contest *contest, Page *page);
void contest_print_json(const Contest *contest, Page *page);
void contest_print_keep_list(const Contest *contest, Buf *out);

#endif
