// Packs: anything round-trips, damage is an error, and a compressed registry equals a plain one.
#include "base/parallel.h"
#include "emit/pack.h"
#include "packed_samples.h"
#include "samples.h"
#include "spirv/pack_format.h"

#include <spvgen/unpack.h>

#include <setjmp.h>
#include <stdlib.h>
#include <zstd.h>

#include <cmocka.h>

enum { MODULES = 3, LONGEST = 600 };

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

static Spirv sample(size_t index) {
    spvgen_code code = spvgen_shader_code(&samples.shaders[index]);
    return (Spirv){code.words, code.size / sizeof(uint32_t)};
}

static bool holds(spvgen_unpacked code, Spirv module) {
    return str_equal((Str){(const char *)code.words, code.size},
                     (Str){(const char *)module.words, module.count * sizeof(uint32_t)});
}

// Mostly well-formed instructions with any opcode and any length. Ids are often repeated, undefined
// or huge, and the last instruction may be cut off.
static Spirv random_module(Arena *arena, uint64_t *state) {
    size_t count = next_random(state) % LONGEST;
    uint32_t *words = ARENA_ARRAY(arena, uint32_t, count);
    size_t next_instruction = SPIRV_HEADER_WORDS;
    for (size_t i = 0; i < count; i++) {
        uint32_t choice = next_random(state);
        words[i] = next_random(state) >> (choice % 4 == 0 ? choice / 4 % 32 : 26);
        if (i == next_instruction && choice % 200 != 0) {
            uint32_t length = 1 + next_random(state) % 8;
            uint32_t opcode = choice % 3 == 0 ? 245 + choice / 3 % 7 : next_random(state) % 410;
            words[i] = length << 16 | (choice % 16 == 1 ? choice >> 16 : opcode);
            next_instruction += length;
        }
    }
    return (Spirv){words, count};
}

static void any_words_round_trip(void **unused) {
    (void)unused;
    for (uint64_t seed = 0; seed < 500; seed++) {
        Arena arena = {0};
        uint64_t state = seed;
        Spirv modules[MODULES];
        for (size_t i = 0; i < MODULES; i++) {
            modules[i] = random_module(&arena, &state);
        }
        Str pack = pack_modules(&arena, modules, MODULES);
        spvgen_unpacked codes[MODULES];
        uint32_t first = (uint32_t)(seed % MODULES);
        assert_int_equal(spvgen_unpack_modules(pack.ptr, pack.len, first, MODULES - first, codes),
                         SPVGEN_UNPACK_OK);
        for (size_t i = first; i < MODULES; i++) {
            assert_true(holds(codes[i - first], modules[i]));
            spvgen_unpack_release(&codes[i - first]);
        }
        arena_free(&arena);
    }
}

// Copies the bytes, so that a sanitizer sees any read past them. Success must mean `expected`.
static spvgen_unpack_result try_unpack(Str pack, uint32_t index, const Spirv *expected) {
    void *copy = memcpy(heap_resize(NULL, pack.len), pack.ptr, pack.len);
    spvgen_unpacked code;
    spvgen_unpack_result result = spvgen_unpack_modules(copy, pack.len, index, 1, &code);
    if (result != SPVGEN_UNPACK_OK) {
        assert_null(code.words);
    } else if (expected != NULL) {
        assert_true(holds(code, *expected));
    }
    spvgen_unpack_release(&code);
    free(copy);
    return result;
}

static void damage_never_gives_wrong_code(void **unused) {
    (void)unused;
    Arena arena = {0};
    const Spirv modules[] = {sample(0), sample(2)};
    Str pack = pack_modules(&arena, modules, 2);
    assert_int_equal(try_unpack(pack, 1, &modules[1]), SPVGEN_UNPACK_OK);
    assert_int_equal(try_unpack(pack, 2, NULL), SPVGEN_UNPACK_DAMAGED);
    assert_int_equal(try_unpack(pack, UINT32_MAX, NULL), SPVGEN_UNPACK_DAMAGED);
    for (size_t size = 0; size < pack.len; size++) {
        assert_int_equal(try_unpack(str_slice(pack, 0, size), 0, NULL), SPVGEN_UNPACK_DAMAGED);
    }
    unsigned char *bytes = arena_copy(&arena, pack.ptr, pack.len);
    Str changed = {(const char *)bytes, pack.len};
    for (size_t bit = 0; bit < pack.len * 8; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
        spvgen_unpack_result result = try_unpack(changed, 1, &modules[1]);
        assert_int_equal(result == SPVGEN_UNPACK_WRONG_VERSION, bit / 8 == PACK_MAGIC_SIZE);
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
    arena_free(&arena);
}

static spvgen_unpack_result try_content(Arena *arena, const unsigned char *content, size_t size) {
    size_t room = ZSTD_compressBound(size);
    char *pack = arena_alloc(arena, PACK_HEADER_SIZE + room);
    memcpy(pack, PACK_MAGIC, sizeof PACK_MAGIC);
    pack[PACK_MAGIC_SIZE] = PACK_VERSION;
    size_t frame_size = ZSTD_compress(pack + PACK_HEADER_SIZE, room, content, size, 1);
    return try_unpack((Str){pack, PACK_HEADER_SIZE + frame_size}, 0, NULL);
}

// The checksum hides the decoder from ordinary damage, so this puts the damage inside the frame.
static void nonsense_in_a_sound_frame_is_harmless(void **unused) {
    (void)unused;
    Arena arena = {0};
    Spirv module = sample(0);
    Str frame = str_skip(pack_modules(&arena, &module, 1), PACK_HEADER_SIZE);
    unsigned char content[4096];
    size_t size = ZSTD_decompress(content, sizeof content, frame.ptr, frame.len);
    assert_int_equal(try_content(&arena, content, size), SPVGEN_UNPACK_OK);
    uint64_t state = 1;
    for (size_t at = 0; at < size; at++) {
        assert_int_equal(try_content(&arena, content, at), SPVGEN_UNPACK_DAMAGED);
        unsigned char original = content[at];
        for (int attempt = 0; attempt < 4; attempt++) {
            content[at] = (unsigned char)next_random(&state);
            spvgen_unpack_result result = try_content(&arena, content, size);
            assert_true(result == SPVGEN_UNPACK_OK || result == SPVGEN_UNPACK_DAMAGED);
        }
        content[at] = original;
    }
    arena_free(&arena);
}

// Worked out from pack_format.h, so that the format cannot change without its version.
static void the_format_is_as_described(void **unused) {
    (void)unused;
    const uint32_t words[] = {
        1,
        2,
        3,
        4,
        5, // header
        4 << 16 | 21,
        7,
        32,
        1, // %7 = OpTypeInt 32 1
        2 << 16 | 248,
        9, // %9 = OpLabel
        5 << 16 | 128,
        7,
        8,
        7,
        300, // %8 = OpIAdd %7 %7 %300
        2 << 16 | 249,
        9,
        1 << 16 | 9999, // OpBranch %9, and an unknown opcode
    };
    const unsigned char expected[] = {
        1,   19, 3,    3,    21,       // one module: words, ids, and the sizes of both
        56,  16, 4,                    // steps of 7, 2 and -1
        1,   2,  3,    4,    5,        // header
        21,  32, 1,    248,            // the type and the label
        128, 1,  1,    0,    0xAC, 2,  // two references to place 0, and an escape
        249, 1,  0xFF, 0x8F, 0x4E, 1}; // the latest label, and the long form
    Arena arena = {0};
    Str pack = pack_modules(&arena, &(Spirv){words, COUNT_OF(words)}, 1);
    assert_memory_equal(pack.ptr, "SPK\1", 4);
    unsigned char content[64];
    assert_int_equal(ZSTD_decompress(content, sizeof content, pack.ptr + 4, pack.len - 4),
                     sizeof expected);
    assert_memory_equal(content, expected, sizeof expected);
    arena_free(&arena);
}

static void unpack_one(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)worker;
    (void)scratch;
    const spvgen_shader *shader = &packed_samples.shaders[index % samples.shader_count];
    spvgen_unpacked code;
    ((bool *)context)[index] = spvgen_unpack(shader, &code) == SPVGEN_UNPACK_OK &&
                               holds(code, sample(index % samples.shader_count));
    spvgen_unpack_release(&code);
}

static void threads_unpack_the_plain_registrys_code(void **unused) {
    (void)unused;
    assert_int_equal(packed_samples.shader_count, samples.shader_count);
    assert_null(spvgen_shader_code(&packed_samples.shaders[0]).words);
    bool equal[400] = {false};
    parallel_for(4, COUNT_OF(equal), unpack_one, equal);
    for (size_t i = 0; i < COUNT_OF(equal); i++) {
        assert_true(equal[i]);
    }
}

static void plain_code_is_not_copied(void **unused) {
    (void)unused;
    spvgen_unpacked code;
    assert_int_equal(spvgen_unpack(&samples.shaders[0], &code), SPVGEN_UNPACK_OK);
    assert_ptr_equal(code.words, sample(0).words);
    assert_null(code.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_words_round_trip),
        cmocka_unit_test(damage_never_gives_wrong_code),
        cmocka_unit_test(nonsense_in_a_sound_frame_is_harmless),
        cmocka_unit_test(the_format_is_as_described),
        cmocka_unit_test(threads_unpack_the_plain_registrys_code),
        cmocka_unit_test(plain_code_is_not_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
