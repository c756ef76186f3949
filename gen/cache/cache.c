// On disk, format 1:
//
//   DIRECTORY/spvgen-1/<first digit>/<32 hex digits of the key>   a checksum, then the payload
//   DIRECTORY/spvgen-1/size                                       the bytes in use, in decimal
//
// The checksum covers the key too, so an entry under the wrong name is damage. `size` is only an
// estimate that spares most runs a walk over the entries; each walk corrects it.
#include "cache/cache.h"

#include "base/path.h"
#include "os/os.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FAN_OUT = 16,
    LARGEST_ENTRY = 1 << 30,
    // A killed run then leaves at most this much uncounted.
    COUNT_EVERY_BYTES = 8 << 20,
    // An entry's time says when it was last used, to within this, which saves most writes.
    REFRESH_AFTER_SECONDS = 10 * 60,
    ABANDONED_AFTER_SECONDS = 60 * 60,
};

struct Cache {
    Arena arena;
    const char *root;
    uint64_t max_bytes;
    bool ignore_existing;
    int64_t opened_at;

    OsMutex *mutex;
    uint64_t uncounted_bytes;
    bool written;
    const char *write_failure;
};

typedef struct Entry {
    const char *path;
    uint64_t size;
    int64_t used_at;
} Entry;
typedef VEC(Entry) Entries;

static const char *root_of(Arena *arena, const char *directory) {
    return path_join(arena, directory, "spvgen-1");
}

static char *entry_path(const Cache *cache, Arena *arena, Hash key) {
    char name[2 + HASH_HEX_SIZE];
    hash_to_hex(key, name + 2);
    name[0] = name[2];
    name[1] = '/';
    return path_join(arena, cache->root, name);
}

static Hash checksum(Hash key, Str payload) {
    hash_add_str(&key, payload);
    return key;
}

// Collects the entries of one subdirectory, and removes what killed writers left there long ago.
static bool list_subdirectory(Arena *arena, const char *directory, Entries *entries) {
    OsEntries found = {0};
    if (!os_list_directory(arena, directory, &found)) {
        return errno == ENOENT;
    }
    for (size_t i = 0; i < found.count; i++) {
        const char *name = found.items[i].name;
        const char *path = path_join(arena, directory, name);
        OsFileInfo info;
        if (strspn(name, "0123456789abcdef") != HASH_HEX_SIZE - 1 || !os_file_info(path, &info)) {
            continue;
        }
        if (!str_ends_with(str_from(name), ".tmp")) {
            VEC_PUSH(arena, entries, (Entry){path, info.size, info.modified});
        } else if (os_unix_time() - info.modified > ABANDONED_AFTER_SECONDS) {
            (void)os_remove_file(path);
        }
    }
    return true;
}

static bool list_entries(Arena *arena, const char *root, Entries *entries, CacheStats *total) {
    bool listed = true;
    for (unsigned digit = 0; listed && digit < FAN_OUT; digit++) {
        listed = list_subdirectory(arena, str_format(arena, "%s/%x", root, digit), entries);
    }
    *total = (CacheStats){.entries = entries->count};
    for (size_t i = 0; i < entries->count; i++) {
        total->bytes += entries->items[i].size;
    }
    return listed;
}

static void write_size(Arena *arena, const char *root, uint64_t bytes) {
    Str text = str_from(str_format(arena, "%" PRIu64 "\n", bytes));
    (void)os_write_file(path_join(arena, root, "size"), &text, 1);
}

static int compare_by_age(const void *left, const void *right) {
    const Entry *a = left;
    const Entry *b = right;
    return a->used_at != b->used_at ? (a->used_at < b->used_at ? -1 : 1) : strcmp(a->path, b->path);
}

// If more than `max_bytes` are in use, removes the oldest entries until `target_bytes` are.
static bool evict(const char *root, uint64_t max_bytes, uint64_t target_bytes,
                  CacheStats *removed) {
    Arena arena = {0};
    Entries entries = {0};
    CacheStats left;
    bool succeeded = list_entries(&arena, root, &entries, &left);
    if (entries.count > 0 && (left.bytes > max_bytes || max_bytes == 0)) {
        qsort(entries.items, entries.count, sizeof *entries.items, compare_by_age);
        for (size_t i = 0; i < entries.count && (left.bytes > target_bytes || max_bytes == 0);
             i++) {
            if (os_remove_file(entries.items[i].path) || errno == ENOENT) {
                left.bytes -= entries.items[i].size;
                removed->bytes += entries.items[i].size;
                removed->entries++;
            } else {
                succeeded = false;
            }
        }
    }
    int reason = errno;
    write_size(&arena, root, left.bytes);
    arena_free(&arena);
    errno = reason;
    return succeeded;
}

static void count_bytes(const Cache *cache, uint64_t added, bool may_evict) {
    Arena arena = {0};
    OsDirectoryLock *lock = os_lock_directory(cache->root);
    Str text;
    bool known = os_read_file(&arena, path_join(&arena, cache->root, "size"), 20, &text, NULL) &&
                 str_ends_with(text, "\n");
    uint64_t bytes = added + (known ? strtoull(text.ptr, NULL, 10) : 0);
    if (!known || (may_evict && bytes > cache->max_bytes)) {
        // Making some room keeps a full cache from being walked on every run.
        evict(cache->root, cache->max_bytes, cache->max_bytes - cache->max_bytes / 8,
              &(CacheStats){0});
    } else if (added > 0) {
        write_size(&arena, cache->root, bytes);
    }
    os_unlock_directory(lock);
    arena_free(&arena);
}

Cache *cache_open(const char *directory, uint64_t max_bytes, bool ignore_existing) {
    if (!directory) {
        return NULL;
    }
    Cache *cache = heap_resize(NULL, sizeof *cache);
    *cache = (Cache){.max_bytes = max_bytes > 0 ? max_bytes : CACHE_DEFAULT_MAX_BYTES,
                     .ignore_existing = ignore_existing,
                     .opened_at = os_unix_time(),
                     .mutex = os_mutex_create()};
    cache->root = root_of(&cache->arena, directory);
    return cache;
}

void cache_close(Cache *cache, Diags *diags) {
    if (!cache) {
        return;
    }
    OsFileInfo info;
    if (cache->written || os_file_info(cache->root, &info)) {
        count_bytes(cache, cache->uncounted_bytes, true);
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

bool cache_get(Cache *cache, Arena *arena, Hash key, Str *payload) {
    if (!cache || cache->ignore_existing) {
        return false;
    }
    const char *path = entry_path(cache, arena, key);
    Str bytes;
    OsFileInfo info;
    Hash stored;
    if (!os_read_file(arena, path, LARGEST_ENTRY, &bytes, &info) || bytes.len < sizeof stored) {
        return false;
    }
    memcpy(&stored, bytes.ptr, sizeof stored);
    *payload = str_skip(bytes, sizeof stored);
    if (!hash_equal(stored, checksum(key, *payload))) {
        return false;
    }
    if (cache->opened_at - info.modified > REFRESH_AFTER_SECONDS) {
        (void)os_touch(path);
    }
    return true;
}

void cache_put(Cache *cache, Hash key, Str payload) {
    if (!cache) {
        return;
    }
    Arena arena = {0};
    const char *path = entry_path(cache, &arena, key);
    Hash sum = checksum(key, payload);
    const Str parts[] = {hash_as_key(&sum), payload};
    bool stored = os_replace_file(path, parts, COUNT_OF(parts)) ||
                  (errno == ENOENT && os_make_directories(path_directory(&arena, path)) &&
                   os_replace_file(path, parts, COUNT_OF(parts)));
    const char *failure = stored ? NULL : os_error_text();

    uint64_t due = 0;
    os_mutex_lock(cache->mutex);
    if (failure && !cache->write_failure) {
        cache->write_failure = str_copy(&cache->arena, str_from(failure));
    }
    cache->written |= stored;
    cache->uncounted_bytes += stored ? sizeof sum + payload.len : 0;
    if (cache->uncounted_bytes >= COUNT_EVERY_BYTES) {
        due = cache->uncounted_bytes;
        cache->uncounted_bytes = 0;
    }
    os_mutex_unlock(cache->mutex);
    if (due > 0) {
        count_bytes(cache, due, false);
    }
    arena_free(&arena);
}

bool cache_exists(const char *directory) {
    Arena arena = {0};
    OsFileInfo info;
    bool exists = os_file_info(root_of(&arena, directory), &info);
    arena_free(&arena);
    return exists;
}

bool cache_stats(const char *directory, CacheStats *stats, Diags *diags) {
    Arena arena = {0};
    Entries entries = {0};
    bool listed = list_entries(&arena, root_of(&arena, directory), &entries, stats);
    if (!listed) {
        diag_error(diags, FILE_LOC(directory), "cannot read the cache: %s", os_error_text());
    }
    arena_free(&arena);
    return listed;
}

bool cache_clean(const char *directory, uint64_t max_bytes, CacheStats *removed, Diags *diags) {
    Arena arena = {0};
    const char *root = root_of(&arena, directory);
    OsDirectoryLock *lock = os_lock_directory(root);
    *removed = (CacheStats){0};
    bool cleaned = evict(root, max_bytes, max_bytes, removed);
    if (!cleaned) {
        diag_error(diags, FILE_LOC(directory), "cannot clean the cache: %s", os_error_text());
    }
    os_unlock_directory(lock);
    arena_free(&arena);
    return cleaned;
}
