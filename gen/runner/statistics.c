#include "runner/statistics.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_reals(double *reals, size_t count) {
    if (count > 1) {
        qsort(reals, count, sizeof *reals, by_value);
    }
}

double quantile(const double *sorted, size_t count, double fraction) {
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    size_t above = below + 1 < count ? below + 1 : below;
    return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}

// Each sample falls below the true median as a coin falls heads.
size_t median_interval_margin(size_t count) {
    double exactly = ldexp(1, -(int)count); // the chance that `below` samples do
    double at_most = exactly;
    size_t below = 0;
    while (2 * at_most <= 0.05) {
        exactly *= (double)(count - below) / (double)(below + 1);
        at_most += exactly;
        below++;
    }
    return below - 1;
}
