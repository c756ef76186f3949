// A segment is a table of slots, and then the entries that they point to. It only ever grows, and
// only by the process that holds it. An entry is written before its slot, so readers need no lock
// and a killed writer loses at most one entry.
#include "cache/segments.h"

#include "base/map.h"
#include "base/path.h"
#include "os/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char segment_suffix[] = ".entries";

typedef struct Slot {
    Hash key;
    uint32_t offset;
    uint32_t size; // with the checksum; 0 in a slot that is free
} Slot;

enum {
    SLOT_COUNT = 512,
    TABLE_SIZE = SLOT_COUNT * sizeof(Slot),
    LARGEST_SEGMENT = 64 << 20, // before its last entry
    LARGEST_ENTRY = 1 << 30,
    REFRESH_AFTER_SECONDS = 10 * 60,
};

typedef struct Segment {
    const char *path;
    uint64_t size;
    int64_t modified;
    size_t slots_used;
    bool is_marked_used;
} Segment;

typedef struct Entry {
    Slot slot;
    Segment *segment;
    const struct Entry *older; // with the same key
} Entry;

struct Segments {
    const char *directory;
    uint64_t segment_bytes;
    bool ignore_existing;

    OsMutex *mutex;
    Arena arena;
    bool is_listed;
    Map entries;              // by key
    VEC(Segment *) with_room; // that earlier runs left, oldest first
    Segment *current;         // to which entries are added; NULL until there is one
    OsHeldFile *current_file;
};

Hash cache_checksum(Hash key, Str payload) {
    hash_add_str(&key, payload);
    return key;
}

bool cache_check(Hash key, Str stored, Str *payload) {
    Hash sum;
    if (stored.len < sizeof sum) {
        return false;
    }
    memcpy(&sum, stored.ptr, sizeof sum);
    *payload = str_skip(stored, sizeof sum);
    return hash_equal(sum, cache_checksum(key, *payload));
}

void cache_mark_used(const char *path, int64_t modified) {
    if (os_unix_time() - modified > REFRESH_AFTER_SECONDS) {
        (void)os_touch(path);
    }
}

Segments *segments_open(const char *directory, uint64_t segment_bytes, bool ignore_existing) {
    Segments *segments = heap_resize(NULL, sizeof *segments);
    *segments = (Segments){.directory = directory,
                           .segment_bytes =
                               segment_bytes < LARGEST_SEGMENT ? segment_bytes : LARGEST_SEGMENT,
                           .ignore_existing = ignore_existing,
                           .mutex = os_mutex_create()};
    return segments;
}

void segments_close(Segments *segments) {
    os_release_file(segments->current_file);
    os_mutex_destroy(segments->mutex);
    arena_free(&segments->arena);
    free(segments);
}

// The size is taken last, so that it covers every entry that the table lists.
static bool read_table(Segment *segment, Slot table[SLOT_COUNT]) {
    OsFileInfo info;
    if (!os_read_part(segment->path, 0, table, TABLE_SIZE) || !os_file_info(segment->path, &info)) {
        return false;
    }
    segment->size = info.size;
    segment->modified = info.modified;
    segment->slots_used = SLOT_COUNT;
    while (segment->slots_used > 0 && table[segment->slots_used - 1].size == 0) {
        segment->slots_used--;
    }
    return true;
}

size_t segment_entry_count(const char *path) {
    Segment segment = {.path = path};
    Slot table[SLOT_COUNT];
    return read_table(&segment, table) ? segment.slots_used : 0;
}

static bool has_room(const Segments *segments, const Segment *segment) {
    return segment->slots_used < SLOT_COUNT && segment->size < segments->segment_bytes;
}

static void note_entry(Segments *segments, Segment *segment, Slot slot) {
    Entry *entry = ARENA_NEW(&segments->arena, Entry);
    *entry = (Entry){slot, segment, map_get(&segments->entries, hash_as_key(&slot.key))};
    map_put(&segments->arena, &segments->entries, hash_as_key(&entry->slot.key), entry);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const OsEntry *)left)->name, ((const OsEntry *)right)->name);
}

// A segment's name starts with the time of its creation, so later entries hide earlier ones.
static void list_segments(Segments *segments) {
    Arena *arena = &segments->arena;
    OsEntries files = {0};
    bool is_due = !segments->is_listed && !segments->ignore_existing;
    segments->is_listed = true;
    if (!is_due || !os_list_directory(arena, segments->directory, &files) || files.count == 0) {
        return;
    }
    qsort(files.items, files.count, sizeof *files.items, compare_names);
    for (size_t i = 0; i < files.count; i++) {
        Segment *segment = ARENA_NEW(arena, Segment);
        Slot table[SLOT_COUNT];
        segment->path = path_join(arena, segments->directory, files.items[i].name);
        if (!str_ends_with(str_from(segment->path), segment_suffix) ||
            !read_table(segment, table)) {
            continue;
        }
        for (size_t k = 0; k < segment->slots_used; k++) {
            if ((uint64_t)table[k].offset + table[k].size <= segment->size) {
                note_entry(segments, segment, table[k]);
            }
        }
        if (has_room(segments, segment)) {
            VEC_PUSH(arena, &segments->with_room, segment);
        }
    }
}

static void mark_used(Segments *segments, Segment *segment) {
    os_mutex_lock(segments->mutex);
    if (!segment->is_marked_used) {
        segment->is_marked_used = true;
        cache_mark_used(segment->path, segment->modified);
    }
    os_mutex_unlock(segments->mutex);
}

bool segments_find(Segments *segments, Arena *arena, Hash key, Str *payload) {
    if (segments->ignore_existing) {
        return false;
    }
    os_mutex_lock(segments->mutex);
    list_segments(segments);
    const Entry *entry = map_get(&segments->entries, hash_as_key(&key));
    os_mutex_unlock(segments->mutex);
    for (; entry; entry = entry->older) {
        size_t size = entry->slot.size;
        char *bytes = arena_alloc_uninitialised(arena, size);
        if (os_read_part(entry->segment->path, entry->slot.offset, bytes, size) &&
            cache_check(key, (Str){bytes, size}, payload)) {
            mark_used(segments, entry->segment);
            return true;
        }
    }
    return false;
}

static void release_current(Segments *segments) {
    int reason = errno;
    os_release_file(segments->current_file);
    segments->current_file = NULL;
    segments->current = NULL;
    errno = reason;
}

// Going on with an earlier run's segment keeps a thousand small edits from leaving a thousand
// files.
static bool continue_a_segment(Segments *segments) {
    while (segments->with_room.count > 0) {
        Slot table[SLOT_COUNT];
        segments->current = segments->with_room.items[--segments->with_room.count];
        segments->current_file = os_hold_file(segments->current->path, false);
        // Another run may have added to it since it was listed.
        if (segments->current_file && read_table(segments->current, table) &&
            has_room(segments, segments->current)) {
            return true;
        }
        release_current(segments);
    }
    return false;
}

static bool begin_a_segment(Segments *segments) {
    Hash unique = {os_process_id(), os_clock_ns()};
    hash_add_int(&unique, (uintptr_t)segments);
    char name[HASH_HEX_SIZE];
    // The clock's low digits order the segments that one machine begins within a second.
    hash_to_hex((Hash){.high = (uint64_t)os_unix_time() << 24 | (os_clock_ns() >> 20 & 0xFFFFFF),
                       .low = unique.low},
                name);
    Segment *segment = ARENA_NEW(&segments->arena, Segment);
    *segment = (Segment){
        .path = str_format(&segments->arena, "%s/%s%s", segments->directory, name, segment_suffix),
        .size = TABLE_SIZE,
        .is_marked_used = true};
    segments->current_file =
        os_make_directories(segments->directory) ? os_hold_file(segment->path, true) : NULL;
    segments->current = segments->current_file ? segment : NULL;
    return segments->current != NULL;
}

static SegmentsAdded append(Segments *segments, Hash key, Hash sum, Str payload) {
    list_segments(segments);
    if (!segments->current && !continue_a_segment(segments) && !begin_a_segment(segments)) {
        return SEGMENTS_FAILED;
    }
    Segment *segment = segments->current;
    OsHeldFile *file = segments->current_file;
    Slot slot = {key, (uint32_t)segment->size, (uint32_t)(sizeof sum + payload.len)};
    if (!os_write_part(file, segment->size, hash_as_key(&sum)) ||
        !os_write_part(file, segment->size + sizeof sum, payload) ||
        !os_write_part(file, segment->slots_used * sizeof slot,
                       (Str){(const char *)&slot, sizeof slot})) {
        return SEGMENTS_FAILED;
    }
    segment->size += slot.size;
    segment->slots_used++;
    note_entry(segments, segment, slot);
    if (has_room(segments, segment)) {
        return SEGMENTS_ADDED;
    }
    release_current(segments);
    return SEGMENTS_ADDED_AND_FILLED;
}

SegmentsAdded segments_add(Segments *segments, Hash key, Str payload) {
    if (payload.len > LARGEST_ENTRY) {
        errno = EFBIG;
        return SEGMENTS_FAILED;
    }
    Hash sum = cache_checksum(key, payload);
    os_mutex_lock(segments->mutex);
    SegmentsAdded added = append(segments, key, sum, payload);
    os_mutex_unlock(segments->mutex);
    return added;
}
