// Encodes descriptions of shaders as the records that spvgen/registry_inline.h reads.
#ifndef SPVGEN_EMIT_TABLES_H
#define SPVGEN_EMIT_TABLES_H

#include "base/map.h"
#include "emit/emit.h"

// Byte strings, end to end and each only once.
typedef struct Pool {
    Buf bytes;
    Map offsets;
} Pool;

// All zeros is an empty set of tables.
typedef struct Tables {
    Arena arena;
    Pool records;
    Pool strings;
    Buf pending; // a stack of unfinished records
} Tables;

// In the order in which a registry lists them.
const Shader **shaders_by_name(Arena *arena, const EmitRequest *request);
uint32_t tables_add_shader(Tables *tables, const Shader *shader); // returns its record
void tables_free(Tables *tables);

#endif
