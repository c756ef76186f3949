// spvgen-glslc and spvgen-glslang. They replay a transcript, or else become the spvgen beside them.
// Loading the compiler's libraries takes several times as long as a replay, so they have none.
#include "base/diag.h"
#include "base/path.h"
#include "cli/tools/transcript.h"

#include <stdio.h>

int main(int argc, char **argv) {
    os_start(&argc, &argv);
    fatal_set_handler(os_exit_now);
    Arena arena = {0};
    const char *const *words = (const char *const *)argv + 1;
    size_t count = argc > 1 ? (size_t)argc - 1 : 0;
    StringList own = {0};
    const char *path =
        os_program_files(&arena, NULL, 0, &own) ? own.items[0] : os_find_program(&arena, argv[0]);
    path = path ? path : argv[0];

    Cache *cache = cache_open(cache_default_directory(&arena), 0, false);
    bool is_done =
        transcript_replay(cache, transcript_key(&arena, path, SPVGEN_TOOL, words, count));
    Diags ignored = {0}; // nothing was written to it
    cache_close(cache, &ignored);
    if (is_done) {
        arena_free(&arena);
        return fflush(stdout) != 0 || ferror(stdout);
    }

    const char **arguments = ARENA_ARRAY(&arena, const char *, count + 3);
    arguments[0] = path_join(&arena, path_directory(&arena, path), "spvgen");
    arguments[1] = SPVGEN_TOOL;
    for (size_t i = 0; i < count; i++) {
        arguments[i + 2] = words[i];
    }
    os_become(arguments);
    fatal(str_format(&arena,
                     "spvgen-" SPVGEN_TOOL ": error: cannot run %s, which must lie beside it: %s\n",
                     arguments[0], os_error_text()));
}
