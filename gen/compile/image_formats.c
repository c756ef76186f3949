#include "compile/image_formats.h"

#include "base/arena.h"
#include "spirv/instruction.h"

enum { FORMAT_WORD = 8 }; // of OpTypeImage

typedef VEC(uint32_t) Formats;

// Steps `at` past the next image type with a known format, and gives that format's word.
static const uint32_t *next_format(Spirv module, size_t *at) {
    Instruction next;
    while (instruction_next(module, at, &next) && next.opcode != SpvOpFunction) {
        if (next.opcode == SpvOpTypeImage && operand(next, FORMAT_WORD) != SpvImageFormatUnknown) {
            return &next.words[FORMAT_WORD];
        }
    }
    return NULL;
}

static size_t position_of(Formats formats, uint32_t format) {
    size_t position = 0;
    while (position < formats.count && formats.items[position] != format) {
        position++;
    }
    return position;
}

static Formats distinct_formats(Arena *arena, Spirv module) {
    Formats formats = {0};
    size_t at = SPIRV_HEADER_WORDS;
    for (const uint32_t *format; (format = next_format(module, &at)) != NULL;) {
        if (position_of(formats, *format) == formats.count) {
            VEC_PUSH(arena, &formats, *format);
        }
    }
    return formats;
}

static Spirv replace(Arena *arena, Spirv module, Formats from, Formats to) {
    if (from.count == 0) {
        return module;
    }
    uint32_t *words = arena_copy(arena, module.words, module.count * sizeof *words);
    size_t at = SPIRV_HEADER_WORDS;
    for (const uint32_t *format; (format = next_format(module, &at)) != NULL;) {
        size_t position = position_of(from, *format);
        if (position < to.count) {
            words[format - module.words] = to.items[position];
        }
    }
    return (Spirv){words, module.count};
}

Spirv image_formats_numbered(Arena *arena, Spirv module) {
    Formats formats = distinct_formats(arena, module);
    Formats numbers = {0};
    for (uint32_t number = 1; number <= formats.count; number++) {
        VEC_PUSH(arena, &numbers, number);
    }
    return replace(arena, module, formats, numbers);
}

Spirv image_formats_exchanged(Arena *arena, Spirv optimised, Spirv from, Spirv to) {
    return replace(arena, optimised, distinct_formats(arena, from), distinct_formats(arena, to));
}
