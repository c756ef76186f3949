// Stands in for libFuzzer: runs the target once on each file under the given paths.
#include "base/path.h"
#include "fuzz.h"
#include "os/os.h"

#include <string.h>

static size_t replay_file(Arena *arena, const char *path) {
    Str bytes;
    REQUIRE(os_read_file(arena, path, SIZE_MAX / 2, &bytes, NULL));
    // In a block of exactly its size, so that a sanitizer sees a read past the end.
    uint8_t *copy = heap_resize(NULL, bytes.len);
    memcpy(copy, bytes.ptr, bytes.len);
    LLVMFuzzerTestOneInput(copy, bytes.len);
    free(copy);
    return 1;
}

static size_t replay(Arena *arena, const char *path) {
    OsFileInfo info;
    (void)fprintf(stderr, "%s\n", path); // the last line names the input that failed
    REQUIRE(os_file_info(path, &info));
    if (info.kind != OS_DIRECTORY) {
        return replay_file(arena, path);
    }
    OsEntries entries = {0};
    REQUIRE(os_list_directory(arena, path, &entries));
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i++) {
        count += replay(arena, path_join(arena, path, entries.items[i].name));
    }
    return count;
}

int main(int argc, char **argv) {
    os_start(&argc, &argv);
    Arena arena = {0};
    size_t count = 0;
    for (int i = 1; i < argc; i++) {
        count += replay(&arena, argv[i]);
    }
    arena_free(&arena);
    printf("replayed %zu inputs\n", count);
    return count > 0 ? 0 : 1;
}
