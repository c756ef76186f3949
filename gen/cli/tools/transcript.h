// All that one command of `spvgen glslc` or `spvgen glslang` wrote, kept with all that it read, so
// that the same command can be answered again without the compiler's libraries being loaded.
//
// A transcript is a record of the cache, under a key of the command's words. It is only a short
// cut: on a miss the command runs, and finds each step's result in the cache as `build` would.
#ifndef SPVGEN_CLI_TOOLS_TRANSCRIPT_H
#define SPVGEN_CLI_TOOLS_TRANSCRIPT_H

#include "cache/cache.h"
#include "source/store.h"

typedef struct Transcript {
    Buf files; // a path and its bytes, for each
    size_t file_count;
    Buf printed[2];        // to standard output and standard error
    const char *directory; // the current one, if the result depends on it
    bool is_unrepeatable;  // it depends on more than files
} Transcript;

// `program` is the path of spvgen or of a launcher beside it.
Hash transcript_key(Arena *arena, const char *program, const char *tool, const char *const *words,
                    size_t count);
// Does what the command did, if nothing has changed. If not, it has printed nothing.
bool transcript_replay(Cache *cache, Hash key);

// These do it, and note it.
bool transcript_write(Transcript *transcript, const char *path, Str bytes);
void transcript_print(Transcript *transcript, bool is_error, Str text);
// For a command that succeeded. `program_files` are spvgen and the compiler's libraries.
void transcript_keep(const Transcript *transcript, Cache *cache, Hash key, StringList program_files,
                     const SourceStore *sources);
void transcript_free(Transcript *transcript);

#endif
