#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

spvgen_error error;

_Noreturn void give_up(const char *message) {
    fprintf(stderr, "error: %s\n", message);
    exit(1);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (memory == NULL) {
        give_up("out of memory");
    }
    return memory;
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double wall_seconds(void) {
    return seconds(CLOCK_MONOTONIC);
}

double thread_seconds(void) {
    return seconds(CLOCK_THREAD_CPUTIME_ID);
}

static int compare(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}
