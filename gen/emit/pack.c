#include "emit/pack.h"

#include "base/map.h"
#include "emit/leb128.h"
#include "spirv/pack_format.h"

#include <zstd.h>

// Higher levels take several times as long, to save one byte in a hundred.
enum { COMPRESSION_LEVEL = 15 };

typedef struct Definition {
    uint32_t place;
    uint32_t label; // how many labels come before it
    bool is_label;
} Definition;

typedef struct Encoder {
    Arena *arena;
    Buf *ids;
    Buf *code;
    Map definitions; // by id
    uint32_t id_count;
    uint32_t global_count; // of definitions before the first function
    uint32_t defined;
    uint32_t label_count;
    uint32_t last_target;
} Encoder;

static Str id_as_key(const uint32_t *id) {
    return (Str){(const char *)id, sizeof *id};
}

static void add_id(Buf *ids, uint32_t cursors[PACK_CURSORS], uint32_t id) {
    enum { STICKINESS = 4 }; // staying with a run repeats better than hopping between runs
    uint32_t first_step = pack_zigzag(id - cursors[0]);
    uint32_t best = 0;
    uint32_t best_step = first_step;
    for (uint32_t i = 1; i < PACK_CURSORS; i++) {
        uint32_t step = pack_zigzag(id - cursors[i]);
        if (step <= PACK_LONGEST_STEP_IN_RUN && step < best_step &&
            step + STICKINESS < first_step) {
            best = i;
            best_step = step;
        }
    }
    add_leb128(ids, (uint64_t)best_step * PACK_CURSORS + best);
    pack_advance(cursors, best, best_step);
}

static const uint32_t *result_of(Instruction instruction) {
    const char *shape = pack_shape(instruction.opcode);
    const char *result = strchr(shape, PACK_RESULT);
    size_t index = result != NULL ? (size_t)(result - shape) + 1 : instruction.count;
    return index < instruction.count ? &instruction.words[index] : NULL;
}

static void list_definitions(Encoder *encoder, Spirv module) {
    uint32_t cursors[PACK_CURSORS] = {0};
    uint32_t labels = 0;
    bool in_functions = false;
    Instruction instruction;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(module, &at, &instruction);) {
        in_functions |= instruction.opcode == SpvOpFunction;
        const uint32_t *id = result_of(instruction);
        if (id != NULL) {
            Definition definition = {encoder->id_count++, labels, instruction.opcode == SpvOpLabel};
            map_put(encoder->arena, &encoder->definitions, id_as_key(id),
                    arena_copy(encoder->arena, &definition, sizeof definition));
            add_id(encoder->ids, cursors, *id);
            labels += definition.is_label;
            encoder->global_count += !in_functions;
        }
    }
}

static uint64_t reference_to(Encoder *encoder, const Definition *definition, PackKind kind) {
    uint32_t place = definition->place;
    switch (kind) {
    case PACK_TYPE:
        return 1 + (uint64_t)place;
    case PACK_TARGET: {
        uint32_t step = place - encoder->last_target;
        encoder->last_target = place;
        return 1 + (uint64_t)pack_zigzag(step);
    }
    case PACK_LABEL:
        return definition->is_label
                   ? 1 + (uint64_t)pack_zigzag(definition->label - (encoder->label_count - 1))
                   : PACK_ESCAPE;
    default: {
        // A global keeps its place from use to use; other values are mostly just computed.
        uint32_t back = encoder->defined - place;
        bool is_just_declared = back <= 2 && encoder->defined <= encoder->global_count;
        return place < encoder->global_count && !is_just_declared
                   ? 1 + 2 * (uint64_t)place
                   : 2 + 2 * (uint64_t)pack_zigzag(back);
    }
    }
}

static void add_operand(Encoder *encoder, uint32_t opcode, PackKind kind, uint32_t word) {
    if (kind == PACK_RESULT) {
        encoder->defined++;
        encoder->label_count += opcode == SpvOpLabel;
    } else if (kind == PACK_LITERAL) {
        add_leb128(encoder->code, word);
    } else if (kind == PACK_TEXT) {
        for (unsigned shift = 0; shift < 32; shift += 8) {
            buf_add_char(encoder->code, (char)(word >> shift));
        }
    } else {
        const Definition *definition = map_get(&encoder->definitions, id_as_key(&word));
        uint64_t number = definition ? reference_to(encoder, definition, kind) : PACK_ESCAPE;
        add_leb128(encoder->code, number);
        if (number == PACK_ESCAPE) {
            add_leb128(encoder->code, word);
        }
    }
}

static void add_long_form(Buf *code, uint32_t opcode, uint32_t count) {
    buf_add_char(code, (char)PACK_LONG_FORM);
    add_leb128(code, opcode);
    add_leb128(code, count);
}

static void add_instruction(Encoder *encoder, Instruction instruction) {
    const char *shape = pack_shape(instruction.opcode);
    uint32_t implied = pack_shape_words(shape);
    if (instruction.opcode >= PACK_LONG_FORM || (implied != 0 && implied != instruction.count)) {
        add_long_form(encoder->code, instruction.opcode, instruction.count);
    } else {
        buf_add_char(encoder->code, (char)instruction.opcode);
        if (implied == 0) {
            add_leb128(encoder->code, instruction.count);
        }
    }
    PackOperands operands = pack_operands(shape);
    for (uint32_t i = 1; i < instruction.count; i++) {
        add_operand(encoder, instruction.opcode, pack_next_kind(&operands), instruction.words[i]);
    }
}

static void add_code(Encoder *encoder, Spirv module) {
    size_t at = 0;
    for (; at < module.count && at < SPIRV_HEADER_WORDS; at++) {
        add_leb128(encoder->code, module.words[at]);
    }
    for (Instruction instruction; instruction_next(module, &at, &instruction);) {
        add_instruction(encoder, instruction);
    }
    if (at < module.count) {
        add_long_form(encoder->code, 0, 0);
        for (; at < module.count; at++) {
            add_leb128(encoder->code, module.words[at]);
        }
    }
}

enum { SECTION_ENTRIES, SECTION_IDS, SECTION_CODE, SECTION_COUNT };

static void add_module(Buf sections[SECTION_COUNT], Arena *scratch, Spirv module) {
    Encoder encoder = {
        .arena = scratch, .ids = &sections[SECTION_IDS], .code = &sections[SECTION_CODE]};
    size_t ids_start = encoder.ids->len;
    size_t code_start = encoder.code->len;
    list_definitions(&encoder, module);
    add_code(&encoder, module);
    Buf *entries = &sections[SECTION_ENTRIES];
    add_leb128(entries, module.count);
    add_leb128(entries, encoder.id_count);
    add_leb128(entries, encoder.ids->len - ids_start);
    add_leb128(entries, encoder.code->len - code_start);
}

// Each section ends a zstd block, since their bytes are distributed differently.
static Str compress_sections(Arena *arena, const Buf sections[SECTION_COUNT]) {
    size_t size = 0;
    size_t room = PACK_HEADER_SIZE;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        size += sections[i].len;
        room += ZSTD_compressBound(sections[i].len);
    }
    ZSTD_CCtx *context = size <= PACK_MAX_CONTENT ? ZSTD_createCCtx() : NULL;
    if (context == NULL) {
        return STR("");
    }
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(context, size);
    char *pack = arena_alloc_uninitialised(arena, room);
    memcpy(pack, PACK_MAGIC, sizeof PACK_MAGIC);
    pack[PACK_MAGIC_SIZE] = PACK_VERSION;
    ZSTD_outBuffer output = {pack, room, PACK_HEADER_SIZE};
    size_t unwritten = 0; // or an error code
    for (size_t i = 0; i < SECTION_COUNT && unwritten == 0; i++) {
        ZSTD_inBuffer input = {buf_str(&sections[i]).ptr, sections[i].len, 0};
        unwritten = ZSTD_compressStream2(context, &output, &input,
                                         i + 1 < SECTION_COUNT ? ZSTD_e_flush : ZSTD_e_end);
    }
    ZSTD_freeCCtx(context);
    return (Str){pack, unwritten == 0 ? output.pos : 0};
}

bool pack_is_available(Diags *diags) {
    (void)diags;
    return true;
}

Str pack_modules(Arena *arena, const Spirv *modules, size_t count) {
    Buf sections[SECTION_COUNT] = {{0}};
    Arena scratch = {0};
    add_leb128(&sections[SECTION_ENTRIES], count);
    for (size_t i = 0; i < count; i++) {
        add_module(sections, &scratch, modules[i]);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    Str pack = compress_sections(arena, sections);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        buf_free(&sections[i]);
    }
    return pack;
}

Str pack_shaders(Arena *arena, const Shader *const *shaders, size_t count, Cache *cache) {
    Hash key = hash_str(STR("pack " SPVGEN_VERSION));
    hash_add_int(&key, PACK_VERSION);
    hash_add_int(&key, COMPRESSION_LEVEL);
    hash_add_int(&key, ZSTD_versionNumber());
    Spirv *modules = ARENA_ARRAY(arena, Spirv, count);
    for (size_t i = 0; i < count; i++) {
        hash_add(&key, shaders[i]->module_hash);
        modules[i] = shaders[i]->module;
    }
    Str pack;
    if (!cache_get(cache, arena, key, &pack)) {
        pack = pack_modules(arena, modules, count);
        if (pack.len != 0) {
            cache_put(cache, key, pack);
        }
    }
    return pack;
}
