#include "emit/code_store.h"

#include "base/map.h"
#include "base/parallel.h"
#include "emit/c_text.h"
#include "emit/pack.h"

enum {
    // A template's variants stay together, so that editing it changes one data file. Only a
    // template with more than this is spread over several.
    WORDS_PER_RUN = 256 << 10,
    // Bytes of SPIR-V that a C compiler takes in a fraction of a second.
    FAST_PART_BYTES = 2 << 20,
    WORDS_PART_BYTES = 256 << 10,
    USUAL_COMPRESSION = 16,
    MAX_CHOSEN_PARTS = 256,
    // Larger packs compress better, but all of one is decompressed to get at any module in it.
    PACK_WORDS = 64 << 10,
    PACKED_RUNS = 8,
};

// A power of two, so that it seldom changes as shaders are edited.
static unsigned choose_part_count(const EmitRequest *request) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < request->shader_count; i++) {
        if (request->shaders[i].missing_extension == NULL) {
            bytes += request->shaders[i].module.count * sizeof(uint32_t);
        }
    }
    bytes /= request->options.compress ? USUAL_COMPRESSION : 1;
    uint64_t part_bytes = embedding_resolve(request->options.embedding) == EMBED_FAST
                              ? FAST_PART_BYTES
                              : WORDS_PART_BYTES;
    unsigned count = 1;
    while (count < MAX_CHOSEN_PARTS && count * part_bytes < bytes) {
        count *= 2;
    }
    return count;
}

// Shaders that go into one part, one after another.
typedef struct Run {
    uint32_t part;
    size_t words;
    Blob *open_pack;
} Run;

static Run *template_run(CodeStore *store, Map *runs, Str stem, size_t words) {
    Run *run = map_get(runs, stem);
    if (run == NULL) {
        run = ARENA_NEW(&store->arena, Run);
        run->part = (uint32_t)(hash_str(stem).low % store->part_count);
        map_put(&store->arena, runs, stem, run);
    } else if (run->words + words > WORDS_PER_RUN) {
        *run = (Run){.part = (run->part + 1) % store->part_count};
    }
    run->words += words;
    return run;
}

// Templates whose names begin with the same word tend to share code, so they share packs. Having
// several runs limits how many packs change when an edit moves a module from one to the next.
static Run *packed_run(const CodeStore *store, Run runs[PACKED_RUNS], Str stem) {
    size_t end = str_find(stem, STR("_"));
    Str first_word = end != STR_NOT_FOUND ? str_slice(stem, 0, end) : stem;
    uint32_t number = (uint32_t)(hash_str(first_word).low % PACKED_RUNS);
    runs[number].part = number % store->part_count;
    return &runs[number];
}

static void add_to_blob(CodeStore *store, Run *run, const Shader *shader, Placement *placement,
                        bool compress) {
    Blob *blob = run->open_pack;
    if (blob == NULL || blob->module_words + shader->module.count > PACK_WORDS) {
        blob = ARENA_NEW(&store->arena, Blob);
        blob->data = shader->module;
        blob->hash = shader->module_hash;
        blob->size = (uint32_t)(shader->module.count * sizeof(uint32_t));
        VEC_PUSH(&store->arena, &store->parts[run->part].blobs, blob);
    }
    run->open_pack = compress ? blob : NULL;
    placement->blob = blob;
    placement->index = (uint32_t)blob->shaders.count;
    blob->module_words += shader->module.count;
    VEC_PUSH(&store->arena, &blob->shaders, shader);
}

static void place_shaders(CodeStore *store, const EmitRequest *request) {
    Map template_runs = {0};
    Run packed_runs[PACKED_RUNS] = {{0}};
    Map originals = {0};
    for (size_t i = 0; i < request->shader_count; i++) {
        const Shader *shader = &request->shaders[i];
        Placement *placement = &store->placements[i];
        if (shader->missing_extension != NULL) {
            placement->slot = SPVGEN_NO_SLOT;
            continue;
        }
        Str stem = str_from(shader->variant->source->stem);
        Run *run = request->options.compress
                       ? packed_run(store, packed_runs, stem)
                       : template_run(store, &template_runs, stem, shader->module.count);
        Part *part = &store->parts[run->part];
        placement->part = run->part;
        placement->slot = (uint32_t)part->slots.count;
        VEC_PUSH(&store->arena, &part->slots, placement);
        placement->original = map_get(&originals, hash_as_key(&shader->module_hash));
        if (placement->original == NULL) {
            placement->original = placement;
            map_put(&store->arena, &originals, hash_as_key(&shader->module_hash), placement);
            add_to_blob(store, run, shader, placement, request->options.compress);
        }
    }
}

typedef struct Packing {
    CodeStore *store;
    Cache *cache;
    VEC(Blob *) blobs;
} Packing;

static void pack_blob(void *context, size_t index, unsigned worker, Arena *scratch) {
    const Packing *packing = context;
    Blob *blob = packing->blobs.items[index];
    Str pack = pack_shaders(scratch, blob->shaders.items, blob->shaders.count, packing->cache);
    size_t count = (pack.len + 3) / 4;
    uint32_t *words = ARENA_ARRAY(&packing->store->worker_arenas[worker], uint32_t, count);
    for (size_t i = 0; i < pack.len; i++) {
        words[i / 4] |= (uint32_t)(unsigned char)pack.ptr[i] << (i % 4 * 8);
    }
    blob->data = (Spirv){words, count};
    blob->hash = hash_str(pack);
    blob->size = (uint32_t)pack.len;
}

static bool pack_blobs(CodeStore *store, const EmitRequest *request, Diags *diags) {
    if (!pack_is_available(diags)) {
        return false;
    }
    Packing packing = {.store = store, .cache = request->cache};
    for (unsigned part = 0; part < store->part_count; part++) {
        for (size_t i = 0; i < store->parts[part].blobs.count; i++) {
            VEC_PUSH(&store->arena, &packing.blobs, store->parts[part].blobs.items[i]);
        }
    }
    store->worker_count = parallel_worker_count(request->jobs);
    store->worker_arenas = ARENA_ARRAY(&store->arena, Arena, store->worker_count);
    parallel_for(store->worker_count, packing.blobs.count, pack_blob, &packing);
    for (size_t i = 0; i < packing.blobs.count; i++) {
        if (packing.blobs.items[i]->size == 0) {
            const Variant *variant = packing.blobs.items[i]->shaders.items[0]->variant;
            diag_error(diags, FILE_LOC(variant->source->path),
                       "cannot compress its shaders: one is too large, or memory ran out");
            return false;
        }
    }
    return true;
}

static bool assign_offsets(CodeStore *store, Diags *diags) {
    uint32_t slots = 0;
    for (Part *part = store->parts; part < store->parts + store->part_count; part++) {
        part->first_slot = slots;
        slots += (uint32_t)part->slots.count;
        uint64_t offset = 0;
        size_t modules = 0;
        for (size_t i = 0; i < part->blobs.count; i++) {
            Blob *blob = part->blobs.items[i];
            blob->offset = (uint32_t)offset;
            blob->first_module = modules;
            offset += blob->data.count * sizeof(uint32_t);
            modules += blob->shaders.count;
        }
        if (offset > INT32_MAX) {
            diag_error(diags, NO_LOC, "one generated file would hold more than 2 GiB of SPIR-V");
            return false;
        }
    }
    return true;
}

bool code_store_build(CodeStore *store, const EmitRequest *request, unsigned part_count,
                      Diags *diags) {
    *store = (CodeStore){.part_count = part_count != 0 ? part_count : choose_part_count(request)};
    store->placements = ARENA_ARRAY(&store->arena, Placement, request->shader_count);
    store->parts = ARENA_ARRAY(&store->arena, Part, store->part_count);
    place_shaders(store, request);
    return (!request->options.compress || pack_blobs(store, request, diags)) &&
           assign_offsets(store, diags);
}

void code_store_free(CodeStore *store) {
    for (unsigned i = 0; i < store->worker_count; i++) {
        arena_free(&store->worker_arenas[i]);
    }
    arena_free(&store->arena);
}
