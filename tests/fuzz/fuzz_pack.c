// The input's first bytes say what it is: a whole pack; SPIR-V, which must survive packing; or else
// the content of a pack, which is put into a valid frame so that it gets past zstd's checksum.
#include "emit/pack.h"
#include "fuzz.h"

#include <spvgen/unpack.h>
#include <string.h>
#include <zstd.h>

enum { MODULES = 2 };

static void unpack_each_range(Str pack) {
    for (uint32_t first = 0; first < MODULES; first++) {
        spvgen_unpacked codes[MODULES];
        uint32_t count = MODULES - first;
        bool unpacked =
            spvgen_unpack_modules(pack.ptr, pack.len, first, count, codes) == SPVGEN_UNPACK_OK;
        for (uint32_t i = 0; i < count; i++) {
            REQUIRE(unpacked == (codes[i].words != NULL));
            spvgen_unpack_release(&codes[i]);
        }
    }
}

static void check_round_trip(Arena *arena, Str bytes) {
    Spirv whole = {arena_copy(arena, bytes.ptr, bytes.len), bytes.len / sizeof(uint32_t)};
    const Spirv modules[MODULES] = {whole, {whole.words, whole.count / 2}};
    Str pack = pack_modules(arena, modules, MODULES);
    spvgen_unpacked codes[MODULES];
    REQUIRE(spvgen_unpack_modules(pack.ptr, pack.len, 0, MODULES, codes) == SPVGEN_UNPACK_OK);
    for (size_t i = 0; i < MODULES; i++) {
        REQUIRE(codes[i].size == modules[i].count * sizeof(uint32_t));
        REQUIRE(memcmp(codes[i].words, modules[i].words, codes[i].size) == 0);
        spvgen_unpack_release(&codes[i]);
    }
}

static Str wrap_in_frame(Arena *arena, Str content) {
    static Buf header; // that of a real pack, so that it has the current version
    if (header.len == 0) {
        Str real = pack_modules(arena, &(Spirv){(const uint32_t[]){0}, 1}, 1);
        buf_add(&header, str_slice(real, 0, str_find(real, STR("\x28\xB5\x2F\xFD"))));
    }
    size_t room = ZSTD_compressBound(content.len);
    char *pack = arena_alloc(arena, header.len + room);
    memcpy(pack, header.data, header.len);
    size_t frame_size = ZSTD_compress(pack + header.len, room, content.ptr, content.len, 1);
    REQUIRE(!ZSTD_isError(frame_size));
    return (Str){pack, header.len + frame_size};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Str input = input_str(data, size);
    if (str_starts_with(input, "SPK")) {
        unpack_each_range(input);
    } else if (str_starts_with(input, "\x03\x02\x23\x07")) {
        check_round_trip(&arena, input);
    } else {
        unpack_each_range(wrap_in_frame(&arena, input));
    }
    arena_free(&arena);
    return 0;
}
