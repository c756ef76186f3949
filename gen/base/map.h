// A hash table from bytes to a pointer, living in an arena. All zeros is an empty one.
#ifndef SPVGEN_BASE_MAP_H
#define SPVGEN_BASE_MAP_H

#include "base/str.h"

typedef struct Map {
    struct MapSlot *slots;
    size_t count;
    size_t capacity;
} Map;

void *map_get(const Map *map, Str key); // NULL when absent
// The key's bytes are not copied and must outlive the map. Replaces an earlier value.
void map_put(Arena *arena, Map *map, Str key, const void *value);

#endif
