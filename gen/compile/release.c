// The part of compiler.h that reads and writes shaderc's release numbers.
#include "compile/compiler.h"

#include <stdlib.h>

enum { RELEASES_PER_YEAR = 100 };

// The Vulkan SDK's glslc prints an outdated release before the true one, so the latest counts.
unsigned compiler_release_in(Str version) {
    Arena arena = {0};
    Str line = STR("");
    (void)str_next_line(&version, &line);
    unsigned long latest = 0;
    for (char *at = str_copy(&arena, line); *at;) {
        char *end = at;
        unsigned long year = *at >= '0' && *at <= '9' ? strtoul(at, &end, 10) : 0;
        if (year >= 2000 && year < 3000 && *end == '.') {
            unsigned long release =
                year * RELEASES_PER_YEAR + strtoul(end + 1, &end, 10) % RELEASES_PER_YEAR;
            latest = release > latest ? release : latest;
        }
        at = end > at ? end : at + 1;
    }
    arena_free(&arena);
    return (unsigned)latest;
}

const char *compiler_release_text(Arena *arena, unsigned release) {
    return release == 0 ? "of an unknown release"
                        : str_format(arena, "shaderc %u.%u", release / RELEASES_PER_YEAR,
                                     release % RELEASES_PER_YEAR);
}
