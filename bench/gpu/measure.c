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

void read_numbers(const char *text, uint32_t *numbers, size_t count) {
    for (size_t i = 0; i < count && *text == ','; i++) {
        char *end = NULL;
        numbers[i] = (uint32_t)strtoul(text + 1, &end, 10);
        text = end;
    }
}

spvgen_buffer *random_buffer(spvgen_device *device, uint64_t bytes, RandomKind kind) {
    static const uint32_t kept[] = {0xFFFFFFFF, 0x81FFFFFF, 0x8FFF8FFF};
    static const uint32_t set[] = {0, 0x3E000000, 0x30003000};
    static uint64_t state = 1;
    size_t count = (size_t)(bytes + 3) / 4;
    uint32_t *words = allocate(count, sizeof *words);
    for (size_t i = 0; i < count; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        words[i] = ((uint32_t)(state >> 32) & kept[kind]) | set[kind];
    }
    spvgen_buffer *buffer = spvgen_buffer_create(device, count * 4, words, &error);
    MUST(buffer);
    free(words);
    return buffer;
}

double median_run(spvgen_batch *batch, size_t rounds, double warm_up) {
    double *times = allocate(rounds, sizeof *times);
    double warm = wall_seconds() + warm_up;
    do {
        MUST(spvgen_batch_run(batch, &error));
    } while (wall_seconds() < warm);
    for (size_t i = 0; i < rounds; i++) {
        double start = wall_seconds();
        MUST(spvgen_batch_run(batch, &error));
        times[i] = wall_seconds() - start;
    }
    spvgen_batch_destroy(batch);
    double middle = median(times, rounds);
    free(times);
    return middle;
}

double median_call(spvgen_device *device, size_t commands) {
    size_t count = 0;
    const spvgen_profile_event *events = spvgen_profile_events(device, &count);
    double *times = allocate(count / commands, sizeof *times);
    for (size_t i = 0; i < count; i++) {
        times[i / commands] += events[i].duration_ns * 1e-9;
    }
    double middle = median(times, count / commands);
    free(times);
    spvgen_profile_clear(device);
    return middle;
}
