// The binary form of what we keep between runs: numbers, hashes and byte strings, in the host's
// byte order, each padded to 8 bytes so that SPIR-V can be used where it lies.
#ifndef SPVGEN_BASE_RECORD_H
#define SPVGEN_BASE_RECORD_H

#include "base/hash.h"
#include "base/str.h"

void record_add_int(Buf *record, uint64_t number);
void record_add_hash(Buf *record, Hash hash);
void record_add_str(Buf *record, Str bytes);
void record_add_text(Buf *record, const char *text); // may be NULL

// Reading past the end sets `damaged` and gives zeros and empty strings from then on.
typedef struct RecordReader {
    Str rest;
    bool damaged;
} RecordReader;

uint64_t record_read_int(RecordReader *reader);
size_t record_read_count(RecordReader *reader); // of items that follow, so it is bounded
Hash record_read_hash(RecordReader *reader);
Str record_read_str(RecordReader *reader); // NUL-terminated, and points into the record
const char *record_read_text(RecordReader *reader);

#endif
