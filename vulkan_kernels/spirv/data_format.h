// A registry as one file. It holds the tables of a generated registry byte for byte (see
// spvgen/registry_inline.h), so that whatever they gain is in the file too. In order:
//
//     a DataHeader
//     a DataShader for each shader, sorted by name
//     the slots, of SPVGEN_SLOT_WORDS words each, all in one part
//     the code
//     the records
//     the strings, with the shaders' names at their end
//
// Numbers are little-endian words, and each section is padded with zeros to whole words. Every
// later version keeps `magic` and `version` where they are.
#ifndef SPVGEN_SPIRV_DATA_FORMAT_H
#define SPVGEN_SPIRV_DATA_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define DATA_MAGIC "spvgenRG"
enum { DATA_VERSION = 1 };

typedef struct DataHeader {
    char magic[8];
    uint32_t version;
    uint32_t checksum[2]; // of all that follows it; the low word first
    uint32_t compressed;
    uint32_t shader_count, slot_count;
    uint32_t code_size, records_size, strings_size; // in bytes, with their padding
} DataHeader;

typedef struct DataShader {
    uint32_t name; // an offset into the strings
    uint32_t record;
    uint32_t slot;
} DataShader;

// 64-bit FNV-1a, taking a word at each step in place of a byte.
static inline void data_checksum(const void *file, size_t size, uint32_t checksum[2]) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t at = offsetof(DataHeader, compressed); at + 4 <= size; at += 4) {
        uint32_t word;
        memcpy(&word, (const char *)file + at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x100000001B3);
    }
    checksum[0] = (uint32_t)hash;
    checksum[1] = (uint32_t)(hash >> 32);
}

#endif
