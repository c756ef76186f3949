#include "compile/scans.h"

#include "source/source.h"

typedef struct IncludeLine {
    const char *requested;
    bool quoted;
} IncludeLine;

typedef struct Scan {
    Str text;
    VEC(IncludeLine) lines;
    Map seen[2]; // by the requested name: in angle brackets, and in quotes
    Digest digest;
    bool has_digest;
} Scan;

static Scan *scan_of(Scans *scans, const GlslFile *file) {
    Arena *arena = &scans->arena;
    os_mutex_lock(scans->mutex);
    // The key is the text's address and length. Variants of one plain shader share both.
    Scan *scan = map_get(&scans->by_text, (Str){(const char *)&file->text, sizeof file->text});
    if (!scan) {
        scan = ARENA_NEW(arena, Scan);
        scan->text = file->text;
        map_put(arena, &scans->by_text, (Str){(const char *)&scan->text, sizeof scan->text}, scan);
        Str rest = file->text;
        Str requested;
        bool quoted;
        for (Str line; str_next_line(&rest, &line);) {
            if (source_parse_include(line, &requested, &quoted)) {
                VEC_PUSH(arena, &scan->lines, (IncludeLine){str_copy(arena, requested), quoted});
                map_put(arena, &scan->seen[quoted], requested, scan);
            }
        }
    }
    os_mutex_unlock(scans->mutex);
    return scan;
}

bool scans_log_includes(Scans *scans, IncludeLog *log) {
    for (size_t i = 0; i < log->list.count && i < INCLUDE_COUNT_LIMIT; i++) {
        if (!include_log_is_first_use(log, i)) {
            continue;
        }
        const Scan *scan = scan_of(scans, log->list.items[i].file);
        for (size_t k = 0; k < scan->lines.count; k++) {
            include_log_resolve(log, i, scan->lines.items[k].requested,
                                scan->lines.items[k].quoted);
        }
    }
    return log->list.count <= INCLUDE_COUNT_LIMIT;
}

bool scans_saw(Scans *scans, const GlslFile *includer, const char *requested, bool quoted) {
    return map_get(&scan_of(scans, includer)->seen[quoted], str_from(requested)) != NULL;
}

Digest scans_digest(Scans *scans, const GlslFile *file) {
    Scan *scan = scan_of(scans, file);
    os_mutex_lock(scans->mutex);
    bool is_known = scan->has_digest;
    Digest digest = scan->digest;
    os_mutex_unlock(scans->mutex);
    if (!is_known) {
        digest = digest_of(file->text); // slow enough to be worth doing outside the lock
        os_mutex_lock(scans->mutex);
        scan->digest = digest;
        scan->has_digest = true;
        os_mutex_unlock(scans->mutex);
    }
    return digest;
}
