// A store on disk that threads, processes and checkouts can share. Trouble with it is never an
// error: damage is a miss, and a failed write is dropped.
#ifndef SPVGEN_CACHE_CACHE_H
#define SPVGEN_CACHE_CACHE_H

#include "base/diag.h"
#include "base/hash.h"

typedef struct Cache Cache;

typedef struct CacheStats {
    uint64_t entries;
    uint64_t bytes; // of disk, in whole blocks
} CacheStats;

#define CACHE_DEFAULT_MAX_BYTES (UINT64_C(1) << 30)

// $SPVGEN_CACHE_DIR, or else the user's own cache, which this creates. NULL if there is none to
// write to.
const char *cache_default_directory(Arena *arena);

// With `ignore_existing`, every lookup misses. All functions accept NULL as a cache that is off.
Cache *cache_open(const char *directory, uint64_t max_bytes, bool ignore_existing);
// Warns if writes failed.
void cache_close(Cache *cache, Diags *diags);

// Entries. A later one hides an earlier one with its key. A payload that is read is 8-aligned.
// Once the cap is passed, writing evicts what was used longest ago.
bool cache_get(Cache *cache, Arena *arena, Hash key, Str *payload);
void cache_put(Cache *cache, Hash key, Str payload);

// Records, such as what the last run did. Writing one replaces the earlier one with its key.
bool cache_read_record(Cache *cache, Arena *arena, Hash key, Str *payload);
void cache_write_record(Cache *cache, Hash key, Str payload);

// Whether a run has stored anything in `directory`.
bool cache_exists(const char *directory);
bool cache_stats(const char *directory, CacheStats *stats, Diags *diags);
// Removes the cache's files, and nothing else, until at most `max_bytes` remain.
bool cache_clean(const char *directory, uint64_t max_bytes, CacheStats *removed, Diags *diags);

#endif
