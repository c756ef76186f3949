// Order statistics, which a few disturbed samples do not move.
#ifndef SPVGEN_RUNNER_STATISTICS_H
#define SPVGEN_RUNNER_STATISTICS_H

#include <stddef.h>

void sort_reals(double *reals, size_t count); // none may be NaN
// Interpolates between neighbours. `count` is at least 1.
double quantile(const double *sorted, size_t count, double fraction);
// How many of `count` sorted samples lie outside each end of an interval that holds their true
// median with at least 95% confidence, whatever their distribution. `count` is from 6 to 1,000.
size_t median_interval_margin(size_t count);

#endif
