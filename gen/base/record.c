#include "base/record.h"

#include <string.h>

enum { WORD = sizeof(uint64_t) };

void record_add_int(Buf *record, uint64_t number) {
    buf_add_bytes(record, &number, WORD);
}

void record_add_hash(Buf *record, Hash hash) {
    record_add_int(record, hash.low);
    record_add_int(record, hash.high);
}

void record_add_str(Buf *record, Str bytes) {
    static const char zeros[WORD];
    record_add_int(record, bytes.len);
    buf_add(record, bytes);
    buf_add_bytes(record, zeros, WORD - bytes.len % WORD);
}

void record_add_text(Buf *record, const char *text) {
    record_add_int(record, text != NULL);
    if (text) {
        record_add_str(record, str_from(text));
    }
}

static void give_up(RecordReader *reader) {
    *reader = (RecordReader){STR(""), true};
}

uint64_t record_read_int(RecordReader *reader) {
    uint64_t number = 0;
    if (reader->rest.len < WORD) {
        give_up(reader);
    } else {
        memcpy(&number, reader->rest.ptr, WORD);
        reader->rest = str_skip(reader->rest, WORD);
    }
    return number;
}

size_t record_read_count(RecordReader *reader) {
    uint64_t count = record_read_int(reader);
    if (count > reader->rest.len / WORD) {
        give_up(reader);
        return 0;
    }
    return (size_t)count;
}

Hash record_read_hash(RecordReader *reader) {
    uint64_t low = record_read_int(reader);
    return (Hash){low, record_read_int(reader)};
}

Str record_read_str(RecordReader *reader) {
    uint64_t length = record_read_int(reader);
    if (length / WORD >= reader->rest.len / WORD || reader->rest.ptr[length] != '\0') {
        give_up(reader);
        return STR("");
    }
    Str bytes = str_slice(reader->rest, 0, (size_t)length);
    reader->rest = str_skip(reader->rest, (bytes.len / WORD + 1) * WORD);
    return bytes;
}

const char *record_read_text(RecordReader *reader) {
    return record_read_int(reader) ? record_read_str(reader).ptr : NULL;
}
