// On disk, format 2:
//
//   DIRECTORY/spvgen-2/<32 hex digits>.entries                 a segment; see segments.c
//   DIRECTORY/spvgen-2/<32 hex digits>.index                   where the full segments' entries are
//   DIRECTORY/spvgen-2/records/<32 hex digits of the key>.record   a checksum, then the payload
#include "cache/cache.h"

#include "base/path.h"
#include "cache/segments.h"
#include "os/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    DISK_BLOCK = 4096,
    LARGEST_RECORD = 1 << 30,
    // Eviction takes whole segments, and leaves this much of the cap free.
    SEGMENTS_IN_CAP = 8,
    // Measuring a large cache costs more than a small run does, so it is done this often while
    // the cap's worth of bytes is written.
    MEASUREMENTS_IN_CAP = 64,
    SLOT_BYTES = 64, // about what an entry costs beside its payload
    ABANDONED_AFTER_SECONDS = 60 * 60,
};

static const char root_name[] = "spvgen-2";
static const char records_name[] = "records";
static const char record_suffix[] = ".record";

struct Cache {
    Arena arena;
    const char *root;
    uint64_t max_bytes;
    bool has_own_cap;
    bool ignore_existing;
    Segments *segments;

    OsMutex *mutex;
    const char *write_failure;
    uint64_t bytes_until_measured;
};

typedef struct CacheFile {
    const char *path;
    uint64_t bytes;
    int64_t used_at;
} CacheFile;
typedef VEC(CacheFile) CacheFiles;

// Also removes the temporary files that killed writers left long ago.
static bool list_files(Arena *arena, const char *directory, CacheFiles *files) {
    OsEntries found = {0};
    if (!os_list_directory(arena, directory, &found)) {
        return errno == ENOENT || errno == ENOTDIR;
    }
    for (size_t i = 0; i < found.count; i++) {
        const char *name = found.items[i].name;
        const char *path = path_join(arena, directory, name);
        OsFileInfo info;
        if (strspn(name, "0123456789abcdef") != HASH_HEX_SIZE - 1 || !os_file_info(path, &info)) {
            continue;
        }
        if (!str_ends_with(str_from(name), ".tmp")) {
            uint64_t blocks = (info.size + DISK_BLOCK - 1) / DISK_BLOCK;
            VEC_PUSH(arena, files, (CacheFile){path, blocks * DISK_BLOCK, info.modified});
        } else if (os_unix_time() - info.modified > ABANDONED_AFTER_SECONDS) {
            (void)os_remove_file(path);
        }
    }
    return true;
}

// Records lie apart, so that finding an entry never lists them.
static bool list_all_files(Arena *arena, const char *root, CacheFiles *files) {
    return list_files(arena, root, files) &&
           list_files(arena, path_join(arena, root, records_name), files);
}

static uint64_t total_bytes(CacheFiles files) {
    uint64_t total = 0;
    for (size_t i = 0; i < files.count; i++) {
        total += files.items[i].bytes;
    }
    return total;
}

static size_t entries_in(const CacheFile *file) {
    Str path = str_from(file->path);
    return str_ends_with(path, segment_suffix) ? segment_entry_count(file->path)
                                               : !str_ends_with(path, index_suffix);
}

static int compare_by_age(const void *left, const void *right) {
    const CacheFile *a = left;
    const CacheFile *b = right;
    return a->used_at != b->used_at ? (a->used_at < b->used_at ? -1 : 1) : strcmp(a->path, b->path);
}

// Removes the files that were used longest ago, until at most `target_bytes` are in use.
static bool shrink(CacheFiles files, uint64_t target_bytes, CacheStats *removed) {
    bool succeeded = true;
    uint64_t left = total_bytes(files);
    if (files.count > 0) {
        qsort(files.items, files.count, sizeof *files.items, compare_by_age);
    }
    for (size_t i = 0; i < files.count && (left > target_bytes || target_bytes == 0); i++) {
        size_t entries = entries_in(&files.items[i]);
        if (os_remove_file(files.items[i].path) || errno == ENOENT) {
            left -= files.items[i].bytes;
            removed->bytes += files.items[i].bytes;
            removed->entries += entries;
        } else {
            succeeded = false;
        }
    }
    return succeeded;
}

static void keep_to_the_cap(const Cache *cache) {
    Arena arena = {0};
    CacheFiles files = {0};
    if (list_all_files(&arena, cache->root, &files) && total_bytes(files) > cache->max_bytes) {
        shrink(files, cache->max_bytes - cache->max_bytes / SEGMENTS_IN_CAP, &(CacheStats){0});
    }
    arena_free(&arena);
}

const char *cache_default_directory(Arena *arena) {
    const char *named = os_environment("SPVGEN_CACHE_DIR");
    return named && named[0] ? named : os_user_cache_directory(arena, "spvgen");
}

Cache *cache_open(const char *directory, uint64_t max_bytes, bool ignore_existing) {
    if (!directory) {
        return NULL;
    }
    Cache *cache = heap_resize(NULL, sizeof *cache);
    *cache = (Cache){.max_bytes = max_bytes > 0 ? max_bytes : CACHE_DEFAULT_MAX_BYTES,
                     .has_own_cap = max_bytes > 0,
                     .ignore_existing = ignore_existing,
                     .mutex = os_mutex_create()};
    // Each run starts at a random point of the interval, so that many short ones add up too.
    Hash random = {os_process_id(), os_clock_ns()};
    hash_add_int(&random, 0);
    cache->bytes_until_measured = random.low % (cache->max_bytes / MEASUREMENTS_IN_CAP + 1);
    cache->root = path_join(&cache->arena, directory, root_name);
    cache->segments =
        segments_open(cache->root, cache->max_bytes / SEGMENTS_IN_CAP, ignore_existing);
    return cache;
}

void cache_close(Cache *cache, Diags *diags) {
    if (!cache) {
        return;
    }
    segments_close(cache->segments);
    if (cache->has_own_cap) { // which may be lower than the one that the cache has kept to so far
        keep_to_the_cap(cache);
    }
    if (cache->write_failure) {
        diag_warning(diags, "cache", FILE_LOC(cache->root),
                     "cannot write to the cache, so the next run will repeat some work: %s",
                     cache->write_failure);
    }
    os_mutex_destroy(cache->mutex);
    arena_free(&cache->arena);
    free(cache);
}

static void note_write_failure(Cache *cache) {
    const char *reason = os_error_text();
    os_mutex_lock(cache->mutex);
    if (!cache->write_failure) {
        cache->write_failure = str_copy(&cache->arena, str_from(reason));
    }
    os_mutex_unlock(cache->mutex);
}

static void note_growth(Cache *cache, uint64_t bytes) {
    os_mutex_lock(cache->mutex);
    bool is_due = bytes >= cache->bytes_until_measured;
    cache->bytes_until_measured =
        is_due ? cache->max_bytes / MEASUREMENTS_IN_CAP : cache->bytes_until_measured - bytes;
    os_mutex_unlock(cache->mutex);
    if (is_due) {
        keep_to_the_cap(cache);
    }
}

bool cache_get(Cache *cache, Arena *arena, Hash key, Str *payload) {
    return cache && segments_find(cache->segments, arena, key, payload);
}

void cache_put(Cache *cache, Hash key, Str payload) {
    if (cache && !segments_add(cache->segments, key, payload)) {
        note_write_failure(cache);
    } else if (cache) {
        note_growth(cache, payload.len + SLOT_BYTES);
    }
}

static char *record_path(const Cache *cache, Arena *arena, Hash key) {
    char name[HASH_HEX_SIZE];
    hash_to_hex(key, name);
    return str_format(arena, "%s/%s/%s%s", cache->root, records_name, name, record_suffix);
}

bool cache_read_record(Cache *cache, Arena *arena, Hash key, Str *payload) {
    if (!cache || cache->ignore_existing) {
        return false;
    }
    const char *path = record_path(cache, arena, key);
    Str stored;
    OsFileInfo info;
    if (!os_read_file(arena, path, LARGEST_RECORD, &stored, &info) ||
        !cache_check(key, stored, payload)) {
        return false;
    }
    cache_mark_used(path, info.modified);
    return true;
}

void cache_write_record(Cache *cache, Hash key, Str payload) {
    if (!cache) {
        return;
    }
    Arena arena = {0};
    Hash sum = cache_checksum(key, payload);
    const Str parts[] = {hash_as_key(&sum), payload};
    const char *path = record_path(cache, &arena, key);
    if (!os_make_directories(path_directory(&arena, path)) ||
        !os_replace_file(path, parts, COUNT_OF(parts))) {
        note_write_failure(cache);
    }
    note_growth(cache, payload.len + DISK_BLOCK);
    arena_free(&arena);
}

bool cache_exists(const char *directory) {
    Arena arena = {0};
    OsFileInfo info;
    bool exists = os_file_info(path_join(&arena, directory, root_name), &info);
    arena_free(&arena);
    return exists;
}

bool cache_stats(const char *directory, CacheStats *stats, Diags *diags) {
    Arena arena = {0};
    CacheFiles files = {0};
    bool listed = list_all_files(&arena, path_join(&arena, directory, root_name), &files);
    if (!listed) {
        diag_error(diags, FILE_LOC(directory), "cannot read the cache: %s", os_error_text());
    }
    *stats = (CacheStats){.bytes = total_bytes(files)};
    for (size_t i = 0; i < files.count; i++) {
        stats->entries += entries_in(&files.items[i]);
    }
    arena_free(&arena);
    return listed;
}

bool cache_clean(const char *directory, uint64_t max_bytes, CacheStats *removed, Diags *diags) {
    Arena arena = {0};
    CacheFiles files = {0};
    *removed = (CacheStats){0};
    bool cleaned = list_all_files(&arena, path_join(&arena, directory, root_name), &files) &&
                   shrink(files, max_bytes, removed);
    if (!cleaned) {
        diag_error(diags, FILE_LOC(directory), "cannot clean the cache: %s", os_error_text());
    }
    arena_free(&arena);
    return cleaned;
}
