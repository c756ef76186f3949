#include "compile/image_formats.h"

#include "base/vec.h"

#include <spirv/unified1/spirv.h>
#include <stdbool.h>

enum { FORMAT_WORD = 8 }; // of OpTypeImage

typedef VEC(uint32_t) Formats;

// Steps `at`, which starts as 0, to the word that holds the next known format.
static bool next_format(Spirv module, size_t *at) {
    size_t start = SPIRV_HEADER_WORDS;
    if (*at > 0) {
        start = *at - FORMAT_WORD + (module.words[*at - FORMAT_WORD] >> SpvWordCountShift);
    }
    while (start < module.count) {
        uint32_t opcode = module.words[start] & SpvOpCodeMask;
        size_t length = module.words[start] >> SpvWordCountShift;
        if (opcode == SpvOpFunction || length == 0 || length > module.count - start) {
            break;
        }
        if (opcode == SpvOpTypeImage && length > FORMAT_WORD &&
            module.words[start + FORMAT_WORD] != SpvImageFormatUnknown) {
            *at = start + FORMAT_WORD;
            return true;
        }
        start += length;
    }
    return false;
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
    for (size_t at = 0; next_format(module, &at);) {
        if (position_of(formats, module.words[at]) == formats.count) {
            VEC_PUSH(arena, &formats, module.words[at]);
        }
    }
    return formats;
}

static Spirv replace(Arena *arena, Spirv module, Formats from, Formats to) {
    if (from.count == 0) {
        return module;
    }
    uint32_t *words = arena_copy(arena, module.words, module.count * sizeof *words);
    for (size_t at = 0; next_format(module, &at);) {
        size_t position = position_of(from, words[at]);
        if (position < to.count) {
            words[at] = to.items[position];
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
