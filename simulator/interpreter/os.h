// The interpreter's only calls to the operating system.
#ifndef SPVGEN_SIMULATOR_OS_H
#define SPVGEN_SIMULATOR_OS_H

#include <stdint.h>

enum { MAX_THREADS = 64 };

typedef struct Locks Locks;

Locks *sim_locks_create(uint32_t count); // or NULL
void sim_locks_destroy(Locks *locks);
void sim_lock(Locks *locks, uint32_t index);
void sim_unlock(Locks *locks, uint32_t index);

// Calls `work` with 0 on this thread, and with each index up to `count` for which the system gives
// another. Waits for them all.
void sim_run_on_threads(uint32_t count, void (*work)(void *context, uint32_t index), void *context);

#endif
