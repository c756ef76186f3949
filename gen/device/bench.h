// The entries of a benchmark: making them, checking and timing them, and ranking them.
#ifndef SPVGEN_DEVICE_BENCH_H
#define SPVGEN_DEVICE_BENCH_H

#include "device/device.h"
#include "device/kernel_set.h"

#include <stddef.h>

// In each round every entry takes one turn. Comparing two trees needs more, to judge the noise.
enum { RANKED_ROUNDS = 5, PAIRED_ROUNDS = 12 };

// One variant at one workgroup size, with one value of each varied name.
typedef struct Entry {
    const char *variant;
    bool is_old; // of the tree that the other is compared with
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
    double round_medians[PAIRED_ROUNDS];
    double median;
    double lower_quartile;
    double upper_quartile;
    bool wins;
} Entry;
typedef VEC(Entry) Entries;

typedef struct Benchmark {
    Arena *arena;
    Request request;
    const KernelSet *set;
    const KernelSet *old; // the same selection from another tree, or NULL
    Device device;
    Observer observer; // for its progress

    Settings varied; // each value lists those to try
    bool sweep;
    const char *flops; // expressions, or NULL
    const char *bytes;
    bool compare;
    bool cold;        // each sample reads inputs that are in no cache
    double budget_ns; // of GPU time for each entry
    size_t repeat;    // an exact number of samples, or 0

    Entries entries;
    size_t pair_count;    // with `old`, the entries start with this many pairs of old and new
    VEC(Entry *) ranking; // those that ran, fastest first
} Benchmark;

bool benchmark_list_entries(Benchmark *benchmark);
const char *entry_label(Arena *arena, const Entry *entry);   // "blur RADIUS=2"
const char *entry_subject(Arena *arena, const Entry *entry); // "the old blur RADIUS=2 at 16,16"

// An entry that disagrees gets an error, but is still timed.
bool benchmark_measure(Benchmark *benchmark);

// The `top` fastest variants win among those that agree and have the same types.
void benchmark_rank(Benchmark *benchmark, size_t top);

// The old time over the new one. The true ratio is from `low` to `high` with 95% confidence.
typedef struct Speedup {
    double ratio;
    double low;
    double high;
} Speedup;

Speedup pair_speedup(const Entry *old, const Entry *new); // of two that were timed

// Order statistics, which a few disturbed samples do not move.

// Interpolates between neighbours. `count` is at least 1.
double quantile(const double *sorted, size_t count, double fraction);
// How many of `count` sorted samples lie outside each end of an interval that holds their true
// median with at least 95% confidence, whatever their distribution. `count` is from 6 to 1,000.
size_t median_interval_margin(size_t count);

#endif
