// Where each shader's code goes: which data file, which place in it, and in which pack.
#ifndef SPVGEN_EMIT_CODE_STORE_H
#define SPVGEN_EMIT_CODE_STORE_H

#include "emit/emit.h"

// What is stored in one piece: a module, or a pack of similar modules.
typedef struct Blob {
    VEC(const Shader *) shaders;
    size_t module_words; // of all of them, unpacked
    Spirv data;          // a pack is padded to whole words
    Hash hash;           // of that
    uint32_t size;       // in bytes, without the padding
    uint32_t offset;     // likewise, from the start of its part
    size_t first_module; // counting those of the part's blobs before it
} Blob;

typedef struct Placement {
    uint32_t part;
    uint32_t slot;                    // within the part; SPVGEN_NO_SLOT for a shader left out
    const struct Placement *original; // itself, or the first shader with an equal module
    Blob *blob;                       // for an original
    uint32_t index;                   // within the blob
} Placement;

typedef struct Part {
    VEC(const Placement *) slots;
    VEC(Blob *) blobs;
    uint32_t first_slot; // counting those of the parts before it
} Part;

typedef struct CodeStore {
    Arena arena;
    Placement *placements; // one for each of the request's shaders
    Part *parts;
    unsigned part_count;
    Arena *worker_arenas;
    unsigned worker_count;
} CodeStore;

// With `part_count` 0 it chooses one. Pair it with code_store_free(), whatever the result.
bool code_store_build(CodeStore *store, const EmitRequest *request, unsigned part_count,
                      Diags *diags);
void code_store_free(CodeStore *store);

#endif
