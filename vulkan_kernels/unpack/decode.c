// Decodes packs: see pack_format.h. No input can make it read or write out of bounds.
#include "../spirv/pack_format.h"

#include <spvgen/unpack.h>

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

// After a failure, reads give zeros, so callers need to check only at the end.
typedef struct Input {
    const unsigned char *at;
    const unsigned char *end;
    bool failed;
} Input;

typedef struct Decoder {
    Input code;
    uint32_t *words;
    uint32_t word_count;
    uint32_t written;
    uint32_t *ids;
    uint32_t id_count;
    uint32_t defined;
    uint32_t last_target;
    uint32_t *labels; // their ids, in order
    uint32_t label_count;
    uint32_t *label_uses; // words that hold a label's number until all labels are known
    uint32_t label_use_count;
} Decoder;

static uint32_t read_byte(Input *input) {
    if (input->at == input->end) {
        input->failed = true;
        return 0;
    }
    return *input->at++;
}

static uint64_t read_number(Input *input) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 35; shift += 7) {
        uint32_t byte = read_byte(input);
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            return number;
        }
    }
    input->failed = true;
    return 0;
}

static uint32_t read_word(Input *input) {
    return (uint32_t)read_number(input);
}

static Input take_bytes(Input *input, uint64_t size) {
    if (size > (size_t)(input->end - input->at)) {
        input->failed = true;
        size = 0;
    }
    Input taken = {input->at, input->at + size, input->failed};
    input->at = taken.end;
    return taken;
}

static uint32_t id_at(Decoder *decoder, uint32_t place) {
    if (place >= decoder->id_count) {
        decoder->code.failed = true;
        return 0;
    }
    return decoder->ids[place];
}

static uint32_t read_reference(Decoder *decoder, PackKind kind) {
    uint64_t number = read_number(&decoder->code);
    if (number == PACK_ESCAPE) {
        return read_word(&decoder->code);
    }
    number--;
    switch (kind) {
    case PACK_TYPE:
        return id_at(decoder, (uint32_t)number);
    case PACK_TARGET:
        decoder->last_target += pack_unzigzag((uint32_t)number);
        return id_at(decoder, decoder->last_target);
    case PACK_LABEL:
        decoder->label_uses[decoder->label_use_count++] = decoder->written;
        return decoder->label_count - 1 + pack_unzigzag((uint32_t)number);
    default: {
        uint32_t half = (uint32_t)(number / 2);
        return id_at(decoder, number % 2 == 0 ? half : decoder->defined - pack_unzigzag(half));
    }
    }
}

static uint32_t read_operand(Decoder *decoder, uint32_t opcode, PackKind kind) {
    uint32_t word = 0;
    switch (kind) {
    case PACK_LITERAL:
        return read_word(&decoder->code);
    case PACK_TEXT:
        for (unsigned shift = 0; shift < 32; shift += 8) {
            word |= read_byte(&decoder->code) << shift;
        }
        return word;
    case PACK_RESULT:
        word = id_at(decoder, decoder->defined++);
        if (opcode == SpvOpLabel && !decoder->code.failed) {
            decoder->labels[decoder->label_count++] = word;
        }
        return word;
    default:
        return read_reference(decoder, kind);
    }
}

static void read_plain_words(Decoder *decoder, uint32_t until) {
    while (decoder->written < until && decoder->written < decoder->word_count) {
        decoder->words[decoder->written++] = read_word(&decoder->code);
    }
}

static void read_instruction(Decoder *decoder) {
    uint32_t opcode = read_byte(&decoder->code);
    bool is_long = opcode == PACK_LONG_FORM;
    if (is_long) {
        opcode = read_word(&decoder->code);
    }
    const char *shape = pack_shape(opcode);
    uint32_t count = is_long ? 0 : pack_shape_words(shape);
    if (count == 0) {
        count = read_word(&decoder->code);
    }
    if (count == 0) {
        read_plain_words(decoder, decoder->word_count);
        return;
    }
    if (count > decoder->word_count - decoder->written) {
        decoder->code.failed = true;
        return;
    }
    decoder->words[decoder->written++] = count << 16 | opcode;
    PackOperands operands = pack_operands(shape);
    while (--count > 0) {
        uint32_t word = read_operand(decoder, opcode, pack_next_kind(&operands));
        decoder->words[decoder->written++] = word;
    }
}

static bool decode_words(Decoder *decoder, Input ids) {
    uint32_t cursors[PACK_CURSORS] = {0};
    for (uint32_t i = 0; i < decoder->id_count; i++) {
        uint64_t number = read_number(&ids);
        decoder->ids[i] = pack_advance(cursors, (uint32_t)(number % PACK_CURSORS),
                                       (uint32_t)(number / PACK_CURSORS));
    }
    read_plain_words(decoder, SPIRV_HEADER_WORDS);
    while (decoder->written < decoder->word_count && !decoder->code.failed) {
        read_instruction(decoder);
    }
    for (uint32_t i = 0; i < decoder->label_use_count; i++) {
        uint32_t *word = &decoder->words[decoder->label_uses[i]];
        if (*word >= decoder->label_count) {
            return false;
        }
        *word = decoder->labels[*word];
    }
    return !ids.failed && ids.at == ids.end && !decoder->code.failed &&
           decoder->code.at == decoder->code.end;
}

static spvgen_unpack_result decode_module(PackEntry entry, Input ids, Input code,
                                          spvgen_unpacked *unpacked) {
    // Every word takes a byte or more, which bounds what is allocated.
    if (ids.failed || code.failed || entry.id_count > entry.ids_size ||
        entry.word_count > entry.ids_size + entry.code_size) {
        return SPVGEN_UNPACK_DAMAGED;
    }
    uint32_t *words = calloc((size_t)entry.word_count + 1, sizeof *words);
    uint32_t *tables = calloc((size_t)entry.id_count * 2 + entry.word_count + 1, sizeof *tables);
    *unpacked = (spvgen_unpacked){words, entry.word_count * sizeof *words, words};
    spvgen_unpack_result result = SPVGEN_UNPACK_OUT_OF_MEMORY;
    if (words != NULL && tables != NULL) {
        Decoder decoder = {.code = code,
                           .words = words,
                           .word_count = entry.word_count,
                           .ids = tables,
                           .id_count = entry.id_count,
                           .labels = tables + entry.id_count,
                           .label_uses = tables + (size_t)entry.id_count * 2};
        result = decode_words(&decoder, ids) ? SPVGEN_UNPACK_OK : SPVGEN_UNPACK_DAMAGED;
    }
    free(tables);
    return result;
}

static PackEntry read_entry(Input *input) {
    PackEntry entry;
    entry.word_count = read_word(input);
    entry.id_count = read_word(input);
    entry.ids_size = read_word(input);
    entry.code_size = read_word(input);
    return entry;
}

static spvgen_unpack_result decode_content(Input content, uint32_t first, uint32_t count,
                                           spvgen_unpacked *codes) {
    uint32_t module_count = read_word(&content);
    Input entries = content;
    uint64_t all_ids_size = 0;
    for (uint32_t i = 0; i < module_count && !content.failed; i++) {
        all_ids_size += read_entry(&content).ids_size;
    }
    Input all_ids = take_bytes(&content, all_ids_size);
    if (content.failed || first > module_count || count > module_count - first) {
        return SPVGEN_UNPACK_DAMAGED;
    }
    spvgen_unpack_result result = SPVGEN_UNPACK_OK;
    for (uint32_t i = 0; i < first + count && result == SPVGEN_UNPACK_OK; i++) {
        PackEntry entry = read_entry(&entries);
        Input ids = take_bytes(&all_ids, entry.ids_size);
        Input code = take_bytes(&content, entry.code_size);
        if (i >= first) {
            result = decode_module(entry, ids, code, &codes[i - first]);
        }
    }
    return result;
}

static spvgen_unpack_result decode_frame(const unsigned char *frame, size_t frame_size,
                                         uint32_t first, uint32_t count, spvgen_unpacked *codes) {
    // zstd's codes for an unknown size and for an error are both above the limit.
    unsigned long long size = ZSTD_getFrameContentSize(frame, frame_size);
    if (size == 0 || size > PACK_MAX_CONTENT) {
        return SPVGEN_UNPACK_DAMAGED;
    }
    unsigned char *content = malloc((size_t)size);
    if (content == NULL) {
        return SPVGEN_UNPACK_OUT_OF_MEMORY;
    }
    size_t decoded = ZSTD_decompress(content, (size_t)size, frame, frame_size);
    spvgen_unpack_result result = SPVGEN_UNPACK_DAMAGED;
    if (decoded == size) {
        result = decode_content((Input){content, content + size, false}, first, count, codes);
    } else if (ZSTD_getErrorCode(decoded) == ZSTD_error_memory_allocation) {
        result = SPVGEN_UNPACK_OUT_OF_MEMORY;
    }
    free(content);
    return result;
}

spvgen_unpack_result spvgen_unpack_modules(const void *pack, size_t pack_size, uint32_t first,
                                           uint32_t count, spvgen_unpacked *codes) {
    for (uint32_t i = 0; i < count; i++) {
        codes[i] = (spvgen_unpacked){0};
    }
    const unsigned char *bytes = pack;
    if (pack_size < PACK_HEADER_SIZE || memcmp(bytes, PACK_MAGIC, PACK_MAGIC_SIZE) != 0) {
        return SPVGEN_UNPACK_DAMAGED;
    }
    if (bytes[PACK_MAGIC_SIZE] != PACK_VERSION) {
        return SPVGEN_UNPACK_WRONG_VERSION;
    }
    spvgen_unpack_result result =
        decode_frame(bytes + PACK_HEADER_SIZE, pack_size - PACK_HEADER_SIZE, first, count, codes);
    for (uint32_t i = 0; result != SPVGEN_UNPACK_OK && i < count; i++) {
        spvgen_unpack_release(&codes[i]);
    }
    return result;
}
