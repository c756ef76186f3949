// The files that hold the cache's entries, a few hundred in each. A file for each entry would cost
// a cold build more to create than to fill, and a whole disk block however small the entry.
#ifndef SPVGEN_CACHE_SEGMENTS_H
#define SPVGEN_CACHE_SEGMENTS_H

#include "base/hash.h"

// Each follows 32 hex digits.
extern const char segment_suffix[];
extern const char index_suffix[];

// One run's view of a directory of segments: what was there at its first use, and what the run has
// added since. Thread-safe.
typedef struct Segments Segments;

// `directory` must outlive it. With `ignore_existing`, nothing is found.
Segments *segments_open(const char *directory, uint64_t segment_bytes, bool ignore_existing);
void segments_close(Segments *segments);

// Finds the newest intact entry with that key.
bool segments_find(Segments *segments, Arena *arena, Hash key, Str *payload);

bool segments_add(Segments *segments, Hash key, Str payload); // if it fails, errno says why

size_t segment_entry_count(const char *path);

// A payload is stored after this checksum. It covers the key, so a misplaced entry is damage.
Hash cache_checksum(Hash key, Str payload);
bool cache_check(Hash key, Str stored, Str *payload);
// A file's time says when it was last used. To save writes, it may lag by some minutes.
void cache_mark_used(const char *path, int64_t modified);

#endif
