// A segment is a table of slots, and then the entries that they point to. It only ever grows, and
// only by the process that holds it. An entry is written before its slot, so readers need no lock
// and a killed writer loses at most one entry.
//
// Reading every table would cost more the larger the cache is, so an index stands in for those of
// the full segments. It is made again after every few of them, and never changed: a checked record
// of the segments' names and of where each bucket starts, and then the buckets.
#include "cache/segments.h"

#include "base/map.h"
#include "base/path.h"
#include "base/record.h"
#include "os/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char segment_suffix[] = ".entries";
const char index_suffix[] = ".index";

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
    MOST_UNINDEXED = 8, // full segments
    BUCKET_SLOTS = 64,  // on average
    MOST_OPEN_FILES = 24,
};

typedef struct Segment {
    const char *path;
    uint64_t size;
    size_t slots_used;
    OsReader *reader; // kept open, or NULL
    bool is_marked_used;
} Segment;

typedef struct IndexSlot {
    uint32_t tag; // some bits of the key, other than those that chose the bucket
    uint32_t segment;
    uint32_t offset;
    uint32_t size;
} IndexSlot;

typedef struct Index {
    OsReader *reader; // NULL if there is no index
    Segment *segments;
    size_t segment_count;
    const uint32_t *starts; // of each bucket and of the end, in slots
    size_t bucket_count;
    uint64_t buckets_offset;
} Index;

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
    Index index;
    Map entries;              // by key: those that the index lacks
    VEC(OsReader *) readers;  // of segments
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
    os_reader_close(segments->index.reader);
    for (size_t i = 0; i < segments->readers.count; i++) {
        os_reader_close(segments->readers.items[i]);
    }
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

static bool is_in_use(const Segment *segment, Slot slot) {
    return slot.size > 0 && (uint64_t)slot.offset + slot.size <= segment->size;
}

// No run adds to it, whatever its cap.
static bool is_full(const Segment *segment) {
    return segment->slots_used == SLOT_COUNT || segment->size >= LARGEST_SEGMENT;
}

// A name starts with the time, so later files sort after earlier ones.
static const char *new_path(Segments *segments, const char *suffix) {
    Hash unique = {os_process_id(), os_clock_ns()};
    hash_add_int(&unique, (uintptr_t)segments);
    char name[HASH_HEX_SIZE];
    // The clock's low digits order the files that one machine begins within a second.
    hash_to_hex((Hash){.high = (uint64_t)os_unix_time() << 24 | (os_clock_ns() >> 20 & 0xFFFFFF),
                       .low = unique.low},
                name);
    return str_format(&segments->arena, "%s/%s%s", segments->directory, name, suffix);
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// Oldest first.
static StringList paths_ending_in(Segments *segments, const OsEntries *files, const char *suffix) {
    StringList paths = {0};
    for (size_t i = 0; i < files->count; i++) {
        Str name = str_from(files->items[i].name);
        if (str_ends_with(name, suffix) && name.len == HASH_HEX_SIZE - 1 + strlen(suffix)) {
            VEC_PUSH(&segments->arena, &paths,
                     path_join(&segments->arena, segments->directory, name.ptr));
        }
    }
    if (paths.count > 0) {
        qsort(paths.items, paths.count, sizeof *paths.items, compare_paths);
    }
    return paths;
}

// The index

// Within a bucket, later entries come later.
static bool write_index(Segments *segments, StringList paths) {
    Arena arena = {0};
    size_t bucket_count = paths.count * SLOT_COUNT / BUCKET_SLOTS;
    uint32_t *starts = ARENA_ARRAY(&arena, uint32_t, bucket_count + 2);
    IndexSlot *slots = ARENA_ARRAY(&arena, IndexSlot, paths.count * SLOT_COUNT);
    uint32_t *buckets = ARENA_ARRAY(&arena, uint32_t, paths.count * SLOT_COUNT);
    size_t count = 0;
    Buf names = {0};
    uint32_t covered = 0;
    for (size_t i = 0; i < paths.count; i++) {
        Segment segment = {.path = paths.items[i]};
        Slot table[SLOT_COUNT];
        if (!read_table(&segment, table) || !is_full(&segment)) {
            continue;
        }
        for (size_t k = 0; k < segment.slots_used; k++) {
            if (is_in_use(&segment, table[k])) {
                buckets[count] = (uint32_t)(table[k].key.high % bucket_count);
                starts[buckets[count] + 2]++;
                slots[count++] = (IndexSlot){(uint32_t)table[k].key.low, covered, table[k].offset,
                                             table[k].size};
            }
        }
        record_add_str(&names, str_from(path_file_name(segment.path)));
        record_add_int(&names, segment.size);
        covered++;
    }
    // A counting sort. Each start moves to the end of its bucket, which is where the next starts.
    for (size_t i = 2; i < bucket_count + 2; i++) {
        starts[i] += starts[i - 1];
    }
    IndexSlot *sorted = ARENA_ARRAY(&arena, IndexSlot, count);
    for (size_t i = 0; i < count; i++) {
        sorted[starts[buckets[i] + 1]++] = slots[i];
    }
    Buf head = {0};
    record_add_str(&head, (Str){(const char *)starts, (bucket_count + 1) * sizeof *starts});
    record_add_int(&head, covered);
    buf_add(&head, buf_str(&names));
    Hash sum = cache_checksum((Hash){0}, buf_str(&head));
    uint64_t head_size = sizeof sum + head.len;
    const Str parts[] = {{(const char *)&head_size, sizeof head_size},
                         hash_as_key(&sum),
                         buf_str(&head),
                         {(const char *)sorted, count * sizeof *sorted}};
    bool written = os_replace_file(new_path(segments, index_suffix), parts, COUNT_OF(parts));
    buf_free(&head);
    buf_free(&names);
    arena_free(&arena);
    return written;
}

// Adds the name of each segment that it covers to `covered`.
static void open_index(Segments *segments, const char *path, Map *covered) {
    Arena *arena = &segments->arena;
    OsFileInfo info;
    uint64_t head_size = 0;
    Index index = {.reader = os_file_info(path, &info) ? os_reader_open(path) : NULL};
    bool is_read = index.reader && os_reader_read(index.reader, 0, &head_size, sizeof head_size) &&
                   head_size < info.size;
    char *bytes = is_read ? arena_alloc_uninitialised(arena, (size_t)head_size) : NULL;
    RecordReader head = {0};
    is_read = is_read && os_reader_read(index.reader, sizeof head_size, bytes, (size_t)head_size) &&
              cache_check((Hash){0}, (Str){bytes, (size_t)head_size}, &head.rest);
    Str starts = is_read ? record_read_str(&head) : STR("");
    index.starts = (const uint32_t *)(const void *)starts.ptr;
    index.bucket_count = starts.len / sizeof *index.starts - 1;
    index.buckets_offset = sizeof head_size + head_size;
    if (starts.len < 2 * sizeof *index.starts ||
        index.buckets_offset + (uint64_t)index.starts[index.bucket_count] * sizeof(IndexSlot) !=
            info.size) {
        os_reader_close(index.reader);
        return;
    }
    index.segment_count = record_read_count(&head);
    index.segments = ARENA_ARRAY(arena, Segment, index.segment_count);
    for (size_t i = 0; i < index.segment_count; i++) {
        Str name = record_read_str(&head);
        index.segments[i].path = path_join(arena, segments->directory, name.ptr);
        index.segments[i].size = record_read_int(&head);
        map_put(arena, covered, name, name.ptr);
    }
    cache_mark_used(path, info.modified);
    segments->index = index;
}

// Finding

// Later entries hide earlier ones.
static void list_segments(Segments *segments) {
    Arena *arena = &segments->arena;
    OsEntries files = {0};
    bool is_due = !segments->is_listed && !segments->ignore_existing;
    segments->is_listed = true;
    if (!is_due || !os_list_directory(arena, segments->directory, &files)) {
        return;
    }
    StringList indexes = paths_ending_in(segments, &files, index_suffix);
    StringList paths = paths_ending_in(segments, &files, segment_suffix);
    Map covered = {0};
    if (indexes.count > 0) {
        open_index(segments, indexes.items[indexes.count - 1], &covered);
    }
    size_t unindexed = 0;
    for (size_t i = 0; i < paths.count; i++) {
        if (map_get(&covered, str_from(path_file_name(paths.items[i])))) {
            continue;
        }
        Segment *segment = ARENA_NEW(arena, Segment);
        Slot table[SLOT_COUNT];
        segment->path = paths.items[i];
        if (!read_table(segment, table)) {
            continue;
        }
        for (size_t k = 0; k < segment->slots_used; k++) {
            if (is_in_use(segment, table[k])) {
                note_entry(segments, segment, table[k]);
            }
        }
        unindexed += is_full(segment);
        if (has_room(segments, segment)) {
            VEC_PUSH(arena, &segments->with_room, segment);
        }
    }
    if (unindexed > MOST_UNINDEXED && write_index(segments, paths)) {
        for (size_t i = 0; i < indexes.count; i++) {
            (void)os_remove_file(indexes.items[i]);
        }
    }
}

// A build reads thousands of entries from a few segments.
static OsReader *use_segment(Segments *segments, Segment *segment) {
    os_mutex_lock(segments->mutex);
    OsFileInfo info;
    if (!segment->is_marked_used && os_file_info(segment->path, &info)) {
        cache_mark_used(segment->path, info.modified);
    }
    segment->is_marked_used = true;
    if (!segment->reader && segments->readers.count < MOST_OPEN_FILES) {
        segment->reader = os_reader_open(segment->path);
        if (segment->reader) {
            VEC_PUSH(&segments->arena, &segments->readers, segment->reader);
        }
    }
    OsReader *reader = segment->reader;
    os_mutex_unlock(segments->mutex);
    return reader;
}

static bool read_entry(Segments *segments, Arena *arena, Segment *segment, Slot slot,
                       Str *payload) {
    OsReader *reader = use_segment(segments, segment);
    char *bytes = arena_alloc_uninitialised(arena, slot.size);
    return (reader ? os_reader_read(reader, slot.offset, bytes, slot.size)
                   : os_read_part(segment->path, slot.offset, bytes, slot.size)) &&
           cache_check(slot.key, (Str){bytes, slot.size}, payload);
}

static bool find_in_index(Segments *segments, Arena *arena, Hash key, Str *payload) {
    const Index *index = &segments->index;
    const uint32_t *start = &index->starts[key.high % index->bucket_count];
    IndexSlot slots[2 * BUCKET_SLOTS];
    for (size_t end = start[1], count; end > start[0]; end -= count) {
        count = end - start[0] < COUNT_OF(slots) ? end - start[0] : COUNT_OF(slots);
        if (!os_reader_read(index->reader, index->buckets_offset + (end - count) * sizeof *slots,
                            slots, count * sizeof *slots)) {
            return false;
        }
        for (size_t i = count; i-- > 0;) {
            if (slots[i].tag != (uint32_t)key.low || slots[i].segment >= index->segment_count) {
                continue;
            }
            Segment *segment = &index->segments[slots[i].segment];
            Slot slot = {key, slots[i].offset, slots[i].size};
            if (is_in_use(segment, slot) && read_entry(segments, arena, segment, slot, payload)) {
                return true;
            }
        }
    }
    return false;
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
        if (read_entry(segments, arena, entry->segment, entry->slot, payload)) {
            return true;
        }
    }
    return segments->index.reader && find_in_index(segments, arena, key, payload);
}

// Adding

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
    Segment *segment = ARENA_NEW(&segments->arena, Segment);
    *segment = (Segment){
        .path = new_path(segments, segment_suffix), .size = TABLE_SIZE, .is_marked_used = true};
    segments->current_file =
        os_make_directories(segments->directory) ? os_hold_file(segment->path, true) : NULL;
    segments->current = segments->current_file ? segment : NULL;
    return segments->current != NULL;
}

static bool append(Segments *segments, Hash key, Hash sum, Str payload) {
    list_segments(segments);
    if (!segments->current && !continue_a_segment(segments) && !begin_a_segment(segments)) {
        return false;
    }
    Segment *segment = segments->current;
    OsHeldFile *file = segments->current_file;
    Slot slot = {key, (uint32_t)segment->size, (uint32_t)(sizeof sum + payload.len)};
    if (!os_write_part(file, segment->size, hash_as_key(&sum)) ||
        !os_write_part(file, segment->size + sizeof sum, payload) ||
        !os_write_part(file, segment->slots_used * sizeof slot,
                       (Str){(const char *)&slot, sizeof slot})) {
        return false;
    }
    segment->size += slot.size;
    segment->slots_used++;
    note_entry(segments, segment, slot);
    if (!has_room(segments, segment)) {
        release_current(segments);
    }
    return true;
}

bool segments_add(Segments *segments, Hash key, Str payload) {
    if (payload.len > LARGEST_ENTRY) {
        errno = EFBIG;
        return false;
    }
    Hash sum = cache_checksum(key, payload);
    os_mutex_lock(segments->mutex);
    bool added = append(segments, key, sum, payload);
    os_mutex_unlock(segments->mutex);
    return added;
}
