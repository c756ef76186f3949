#include "cli/tools/transcript.h"

#include "base/path.h"

#include <stdio.h>
#include <string.h>

Hash transcript_key(Arena *arena, const char *program, const char *tool, const char *const *words,
                    size_t count) {
    // These choose the libraries that spvgen would load, and whose results it would accept.
    static const char *const variables[] = {"LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH",
                                            "PATH", "SPVGEN_REMOTE_CACHE"};
    Hash key = hash_str(STR("transcript 1"));
    hash_add_text(&key, path_directory(arena, program));
    hash_add_text(&key, tool);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        hash_add_text(&key, os_environment(variables[i]));
    }
    for (size_t i = 0; i < count; i++) {
        hash_add_text(&key, words[i]);
    }
    return key;
}

static void print(bool is_error, Str text) {
    if (text.len > 0) {
        (void)fwrite(text.ptr, 1, text.len, is_error ? stderr : stdout);
    }
}

// Reading the compiler's megabytes would take longer than all the rest, so it is known by what the
// file system says of it, as ccache knows a C compiler. Sources are always read.
static bool is_current(Arena *arena, RecordReader *reader) {
    for (size_t left = record_read_count(reader); left > 0; left--) {
        Hash stamp;
        if (!os_file_stamp(record_read_str(reader).ptr, &stamp) ||
            !hash_equal(stamp, record_read_hash(reader))) {
            return false;
        }
    }
    const char *then = record_read_text(reader);
    const char *now = then ? os_current_directory(arena) : NULL;
    SourceStore store;
    source_store_open(&store);
    bool is_same =
        (!then || (now && strcmp(then, now) == 0)) && source_store_replay(&store, reader);
    source_store_close(&store);
    return is_same && !reader->damaged;
}

bool transcript_replay(Cache *cache, Hash key) {
    Arena arena = {0};
    RecordReader reader = {0};
    bool is_done =
        cache_read_record(cache, &arena, key, &reader.rest) && is_current(&arena, &reader);
    for (size_t left = is_done ? record_read_count(&reader) : 0; is_done && left > 0; left--) {
        const char *path = record_read_str(&reader).ptr;
        Str bytes = record_read_str(&reader);
        is_done = os_write_file(path, &bytes, 1);
    }
    for (int stream = 0; is_done && stream < 2; stream++) {
        print(stream == 1, record_read_str(&reader));
    }
    arena_free(&arena);
    return is_done;
}

// As the tools do, this writes through a link and to a device such as /dev/null.
bool transcript_write(Transcript *transcript, const char *path, Str bytes) {
    record_add_str(&transcript->files, str_from(path));
    record_add_str(&transcript->files, bytes);
    transcript->file_count++;
    return os_write_file(path, &bytes, 1);
}

void transcript_print(Transcript *transcript, bool is_error, Str text) {
    buf_add(&transcript->printed[is_error], text);
    print(is_error, text);
}

void transcript_keep(const Transcript *transcript, Cache *cache, Hash key, StringList program_files,
                     const SourceStore *sources) {
    Buf record = {0};
    bool is_whole = !transcript->is_unrepeatable;
    record_add_int(&record, program_files.count);
    for (size_t i = 0; i < program_files.count; i++) {
        Hash stamp = {0};
        is_whole &= os_file_stamp(program_files.items[i], &stamp);
        record_add_str(&record, str_from(program_files.items[i]));
        record_add_hash(&record, stamp);
    }
    record_add_text(&record, transcript->directory);
    source_store_record(sources, &record);
    record_add_int(&record, transcript->file_count);
    buf_add(&record, buf_str(&transcript->files));
    record_add_str(&record, buf_str(&transcript->printed[0]));
    record_add_str(&record, buf_str(&transcript->printed[1]));
    if (is_whole) {
        cache_write_record(cache, key, buf_str(&record));
    }
    buf_free(&record);
}

void transcript_free(Transcript *transcript) {
    buf_free(&transcript->files);
    buf_free(&transcript->printed[0]);
    buf_free(&transcript->printed[1]);
}
