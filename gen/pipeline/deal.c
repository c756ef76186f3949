// Which shard gets which shader. The shards should be even, and yet an edit should change few of
// them, so the choice depends only on the names of the sources and the number of their variants.
#include "pipeline/shards.h"

#include "base/path.h"

#include <stdlib.h>

enum {
    // The variants of a source change together, and often share a run of the optimiser.
    LARGEST_GROUP = 8,
    GROUPS_FOR_EACH_SHARD = 4, // at least, if the groups can be made small enough
};

typedef struct Group {
    Hash key;
    size_t size;
    size_t first_variant;
    unsigned shard;
} Group;

static int compare_groups(const void *left, const void *right) {
    const Group *a = *(Group *const *)left;
    const Group *b = *(Group *const *)right;
    if (a->key.low != b->key.low) {
        return a->key.low < b->key.low ? -1 : 1;
    }
    return (a->first_variant > b->first_variant) - (a->first_variant < b->first_variant);
}

// Each group tries the shards in an order of its own, and takes the first that is not full. A new
// group then displaces few others.
static void place(Group *group, size_t *loads, unsigned shard_count, size_t capacity) {
    Hash choice = group->key;
    while (loads[choice.high % shard_count] >= capacity) {
        hash_add_int(&choice, 0);
    }
    group->shard = (unsigned)(choice.high % shard_count);
    loads[group->shard] += group->size;
}

unsigned *shards_deal(Arena *arena, const Variants *variants, unsigned shard_count) {
    size_t shaders = 0;
    for (size_t i = 0; i < variants->count; i++) {
        shaders += variants->items[i].is_shader;
    }
    size_t group_size = LARGEST_GROUP;
    while (group_size > 1 && group_size * GROUPS_FOR_EACH_SHARD * shard_count > shaders) {
        group_size /= 2;
    }

    VEC(Group *) groups = {0};
    Group **group_of = ARENA_ARRAY(arena, Group *, variants->count);
    Map last_groups = {0}; // by the source's path
    for (size_t i = 0; i < variants->count; i++) {
        const char *path = variants->items[i].source->path;
        Group *group = map_get(&last_groups, str_from(path));
        if (!variants->items[i].is_shader) {
            continue;
        }
        if (!group || group->size == group_size) {
            Group next = {.key = group ? group->key : (Hash){0}, .first_variant = i};
            hash_add_text(&next.key, path_file_name(path));
            group = arena_copy(arena, &next, sizeof next);
            map_put(arena, &last_groups, str_from(path), group);
            VEC_PUSH(arena, &groups, group);
        }
        group->size++;
        group_of[i] = group;
    }

    if (groups.count > 0) {
        qsort(groups.items, groups.count, sizeof(Group *), compare_groups);
    }
    size_t *loads = ARENA_ARRAY(arena, size_t, shard_count);
    for (size_t i = 0; i < groups.count; i++) {
        place(groups.items[i], loads, shard_count, shaders / shard_count + 1);
    }
    unsigned *shards = ARENA_ARRAY(arena, unsigned, variants->count);
    for (size_t i = 0; i < variants->count; i++) {
        shards[i] = group_of[i] ? group_of[i]->shard : 0;
    }
    return shards;
}
