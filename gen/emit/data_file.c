// The registry as one file that a program loads while it runs: see spirv/data_format.h.
#include "emit/code_store.h"
#include "emit/outputs.h"
#include "emit/tables.h"
#include "spirv/data_format.h"

#include <stdlib.h>

static void add_bytes(Buf *out, const void *bytes, size_t size) {
    buf_add(out, (Str){bytes, size});
}

static void pad_to_words(Buf *out) {
    while (out->len % sizeof(uint32_t) != 0) {
        buf_add_char(out, '\0');
    }
}

static int compare_names(const void *left, const void *right) {
    const Shader *const *a = left;
    const Shader *const *b = right;
    return strcmp((*a)->variant->name, (*b)->variant->name);
}

static void add_shaders(Buf *out, Tables *tables, CodeStore *store, const EmitRequest *request) {
    size_t count = request->shader_count;
    const Shader **by_name = ARENA_ARRAY(&store->arena, const Shader *, count);
    DataShader *rows = ARENA_ARRAY(&store->arena, DataShader, count);
    for (size_t i = 0; i < count; i++) {
        by_name[i] = &request->shaders[i];
    }
    qsort(by_name, count, sizeof *by_name, compare_names);
    for (size_t i = 0; i < count; i++) {
        rows[i].record = tables_add_shader(tables, by_name[i]);
        rows[i].slot = store->placements[by_name[i] - request->shaders].slot;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = by_name[i]->variant->name;
        rows[i].name = (uint32_t)tables->strings.bytes.len;
        add_bytes(&tables->strings.bytes, name, strlen(name) + 1);
    }
    add_bytes(out, rows, count * sizeof *rows);
}

// Returns the size of the code.
static size_t add_slots_and_code(Buf *out, const Part *part) {
    for (size_t i = 0; i < part->slots.count; i++) {
        const Placement *original = part->slots.items[i]->original;
        const uint32_t slot[SPVGEN_SLOT_WORDS] = {[SPVGEN_SLOT_OFFSET] = original->blob->offset,
                                                  [SPVGEN_SLOT_SIZE] = original->blob->size,
                                                  [SPVGEN_SLOT_INDEX] = original->index};
        add_bytes(out, slot, sizeof slot);
    }
    size_t start = out->len;
    for (size_t i = 0; i < part->blobs.count; i++) {
        const Spirv data = part->blobs.items[i]->data;
        add_bytes(out, data.words, data.count * sizeof *data.words);
    }
    return out->len - start;
}

static void render(Buf *out, CodeStore *store, const EmitRequest *request) {
    DataHeader header = {.version = DATA_VERSION,
                         .compressed = request->options.compress,
                         .shader_count = (uint32_t)request->shader_count,
                         .slot_count = (uint32_t)store->parts[0].slots.count};
    memcpy(header.magic, DATA_MAGIC, sizeof header.magic);
    add_bytes(out, &header, sizeof header);

    Tables tables = {0};
    add_shaders(out, &tables, store, request);
    header.code_size = (uint32_t)add_slots_and_code(out, &store->parts[0]);
    pad_to_words(&tables.records.bytes);
    pad_to_words(&tables.strings.bytes);
    header.records_size = (uint32_t)tables.records.bytes.len;
    header.strings_size = (uint32_t)tables.strings.bytes.len;
    buf_add(out, buf_str(&tables.records.bytes));
    buf_add(out, buf_str(&tables.strings.bytes));
    tables_free(&tables);

    memcpy(out->data, &header, sizeof header);
    data_checksum(out->data, out->len, header.checksum);
    memcpy(out->data, &header, sizeof header);
}

bool emit_data_file(const EmitRequest *request, Diags *diags) {
    CodeStore store;
    bool built = code_store_build(&store, request, 1, diags);
    if (built) {
        Buf file = {0};
        render(&file, &store, request);
        request->write(request->write_context,
                       str_format(&store.arena, "%s.spvreg", registry_name(&request->options)),
                       buf_str(&file));
        buf_free(&file);
    }
    code_store_free(&store);
    return built;
}
