#include "workspace/results.h"

#include <stdlib.h>
#include <string.h>

typedef struct Result {
    Hash key;
    Str bytes;
    Arena arena; // of the bytes, and of this struct
    bool has_key;
    bool is_used;
} Result;

struct Results {
    OsMutex *mutex;
    Arena arena; // of the list and the map
    VEC(Result *) all;
    Map by_key;
    // Until the first sweep, what comes from the cache shares an arena for each worker. A build
    // loads thousands of results, and large blocks are far quicker to fill than small ones.
    Arena *first_loaded;
    unsigned workers;
    bool has_swept;
    bool is_trial;
};

Results *results_create(unsigned workers) {
    Results *results = heap_resize(NULL, sizeof *results);
    size_t size = workers * sizeof(Arena);
    *results = (Results){.mutex = os_mutex_create(),
                         .first_loaded = memset(heap_resize(NULL, size), 0, size),
                         .workers = workers};
    return results;
}

static void add(Results *results, Result *result) {
    VEC_PUSH(&results->arena, &results->all, result);
    if (result->has_key) {
        map_put(&results->arena, &results->by_key, hash_as_key(&result->key), result);
    }
}

void results_sweep(Results *results) {
    Results old = *results;
    *results = (Results){.mutex = old.mutex,
                         .first_loaded = old.first_loaded,
                         .workers = old.workers,
                         .has_swept = true};
    for (size_t i = 0; i < old.all.count; i++) {
        Result *result = old.all.items[i];
        if (result->is_used) {
            result->is_used = false;
            add(results, result);
        } else {
            Arena arena = result->arena;
            arena_free(&arena);
        }
    }
    arena_free(&old.arena);
}

void results_begin_trial(Results *results) {
    results->is_trial = true;
}

void results_end_trial(Results *results) {
    size_t kept = 0;
    for (size_t i = 0; i < results->all.count; i++) {
        Result *result = results->all.items[i];
        Arena arena = result->arena;
        if (result->has_key) {
            results->all.items[kept++] = result;
        } else {
            arena_free(&arena);
        }
    }
    results->all.count = kept;
    results->is_trial = false;
}

void results_destroy(Results *results) {
    results_sweep(results);
    results_sweep(results);
    for (unsigned i = 0; i < results->workers; i++) {
        arena_free(&results->first_loaded[i]);
    }
    free(results->first_loaded);
    os_mutex_destroy(results->mutex);
    free(results);
}

// `arena` holds the bytes. The result takes it over, unless it is shared.
static void adopt(Results *results, const Hash *key, Str bytes, Arena *arena, bool is_shared) {
    Result *result = ARENA_NEW(arena, Result);
    *result = (Result){key ? *key : (Hash){0}, bytes, is_shared ? (Arena){0} : *arena, key != NULL,
                       .is_used = true};
    os_mutex_lock(results->mutex);
    add(results, result);
    os_mutex_unlock(results->mutex);
}

// An external glslc is identified only once something needs it, since that means running it. So it
// is in no key. A result that may depend on it names it instead.

Buf results_begin(Toolchain *toolchain) {
    Buf record = {0};
    bool may_depend = toolchain_has_sought_glslc(toolchain);
    record_add_int(&record, may_depend);
    record_add_hash(&record, may_depend ? toolchain_glslc_hash(toolchain) : (Hash){0});
    return record;
}

static bool start_reading(Toolchain *toolchain, Str bytes, RecordReader *reader) {
    *reader = (RecordReader){.rest = bytes};
    bool may_depend = record_read_int(reader) != 0;
    Hash glslc = record_read_hash(reader);
    return !may_depend || hash_equal(glslc, toolchain_glslc_hash(toolchain));
}

bool results_find(Results *results, Toolchain *toolchain, unsigned worker, Hash key,
                  RecordReader *reader) {
    os_mutex_lock(results->mutex);
    Result *result = map_get(&results->by_key, hash_as_key(&key));
    if (result) {
        result->is_used = true;
    }
    os_mutex_unlock(results->mutex);
    if (result) {
        return start_reading(toolchain, result->bytes, reader);
    }
    Arena own = {0};
    Arena *arena = results->has_swept ? &own : &results->first_loaded[worker];
    Str bytes;
    if (!cache_get(toolchain->cache, arena, key, &bytes)) {
        arena_free(&own);
        return false;
    }
    adopt(results, &key, bytes, arena, arena != &own);
    return start_reading(toolchain, bytes, reader);
}

RecordReader results_keep(Results *results, Toolchain *toolchain, const Hash *key, Buf *record) {
    Arena arena = {0};
    Str bytes = buf_finish(record, &arena);
    key = results->is_trial ? NULL : key;
    if (key) {
        cache_put(toolchain->cache, *key, bytes);
    }
    adopt(results, key, bytes, &arena, false);
    RecordReader reader;
    (void)start_reading(toolchain, bytes, &reader);
    return reader;
}
