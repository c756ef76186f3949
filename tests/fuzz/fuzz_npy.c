// The input is a .npy file or an archive. One that is accepted must survive being written and read
// again.
#include "device/npy.h"
#include "fuzz.h"

#include <string.h>

static void check_round_trip(Arena *arena, const Array *array, Diags *diags) {
    size_t bytes = array_bytes(array);
    Buf file = {0};
    npy_print_header(&file, array);
    buf_add_bytes(&file, array->data, bytes);
    Array again;
    REQUIRE(npy_parse(arena, buf_str(&file), "output.npy", &again, diags));
    REQUIRE(spvgen_scalar_size(again.scalar) == spvgen_scalar_size(array->scalar) &&
            shape_equal(&again.shape, &array->shape));
    REQUIRE(bytes == 0 || memcmp(again.data, array->data, bytes) == 0);
    buf_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    Array array;
    const Str bytes = input_str(data, size);
    const bool is_archive = str_starts_with(bytes, "PK");
    bool parsed = is_archive ? npz_parse(&arena, bytes, "input.npz", "x", false, &array, &diags)
                             : npy_parse(&arena, bytes, "input.npy", &array, &diags);
    require_explained(parsed, &diags, 0);
    if (parsed) {
        REQUIRE(is_archive || array_bytes(&array) <= size);
        check_round_trip(&arena, &array, &diags);
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
