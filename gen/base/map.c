#include "base/map.h"

#include "base/hash.h"

typedef struct MapSlot {
    Str key;
    const void *value;
    size_t hash; // never 0 in a slot that is in use
} MapSlot;

static size_t hash_key(Str key) {
    size_t hash = (size_t)hash_str(key).low;
    return hash != 0 ? hash : 1;
}

// The slot that holds the key, or the free one where it belongs.
static MapSlot *find_slot(const Map *map, Str key, size_t hash) {
    for (size_t i = hash;; i++) {
        MapSlot *slot = &map->slots[i & (map->capacity - 1)];
        if (slot->hash == 0 || (slot->hash == hash && str_equal(slot->key, key))) {
            return slot;
        }
    }
}

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity > 0 ? old.capacity * 2 : 16;
    map->slots = ARENA_ARRAY(arena, MapSlot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].hash != 0) {
            *find_slot(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
        }
    }
}

void *map_get(const Map *map, Str key) {
    return map->count > 0 ? (void *)find_slot(map, key, hash_key(key))->value : NULL;
}

void map_put(Arena *arena, Map *map, Str key, const void *value) {
    if (map->count * 2 >= map->capacity) {
        grow(arena, map);
    }
    size_t hash = hash_key(key);
    MapSlot *slot = find_slot(map, key, hash);
    map->count += slot->hash == 0;
    *slot = (MapSlot){key, value, hash};
}
