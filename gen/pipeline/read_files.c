#include "pipeline/read_files.h"

#include "os/os.h"

#include <string.h>

// Empty unless the path leads to a regular file.
static Str identity_of(Arena *arena, const char *path) {
    OsFileInfo info;
    if (!os_file_info(path, &info) || info.kind != OS_FILE) {
        return STR("");
    }
    const uint64_t identity[] = {info.device, info.inode};
    return (Str){arena_copy(arena, identity, sizeof identity), sizeof identity};
}

const char *read_files_find(ReadFiles *inputs, const char *path) {
    Arena *arena = &inputs->arena;
    Str identity = identity_of(arena, path);
    if (identity.len == 0) {
        return NULL;
    }
    while (inputs->paths_seen < inputs->paths.count) {
        const char *input = inputs->paths.items[inputs->paths_seen++];
        map_put(arena, &inputs->by_identity, identity_of(arena, input), input);
    }
    return map_get(&inputs->by_identity, identity);
}

bool read_files_allow_writing(ReadFiles *inputs, const char *path, const char *writer,
                              Diags *diags) {
    const char *input = read_files_find(inputs, path);
    if (input) {
        Diag *diag = diag_error(diags, FILE_LOC(path),
                                "%s would replace this file, which is an input", writer);
        if (strcmp(input, path) != 0) {
            diag_note(diags, diag, NO_LOC, "it was read as %s", input);
        }
    }
    return !input;
}

void read_files_free(ReadFiles *inputs) {
    arena_free(&inputs->arena);
}
