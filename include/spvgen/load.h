// Loading a registry while the program runs, from the file that `spvgen build --emit data` writes.
// Link spvgen::unpack. Every function may be called from any thread. Paths are UTF-8.
//
// A file that is damaged, cut short or made up is refused, or else is safe to read through
// registry.h. Its SPIR-V is not validated, so run only shaders that you trust.
#ifndef SPVGEN_LOAD_H
#define SPVGEN_LOAD_H

#include "export.h"
#include "registry.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spvgen_loaded spvgen_loaded;

typedef enum spvgen_load_result {
    SPVGEN_LOAD_OK,
    SPVGEN_LOAD_UNREADABLE, // errno says why
    SPVGEN_LOAD_NOT_A_REGISTRY,
    SPVGEN_LOAD_DAMAGED,
    SPVGEN_LOAD_LATER_VERSION,
    SPVGEN_LOAD_OUT_OF_MEMORY
} spvgen_load_result;

// A failure sets `loaded` to NULL.
SPVGEN_API spvgen_load_result spvgen_load_file(const char *path, spvgen_loaded **loaded);
// Copies the data, which needs no alignment.
SPVGEN_API spvgen_load_result spvgen_load_memory(const void *data, size_t size,
                                                 spvgen_loaded **loaded);
SPVGEN_API const char *spvgen_load_message(spvgen_load_result result);

// The registry and its shaders last until spvgen_loaded_free. NULL gives NULL.
SPVGEN_API const spvgen_registry *spvgen_loaded_registry(const spvgen_loaded *loaded);
// Whether the file can be read and holds something else. It reads only the first few bytes, so a
// program may ask often. `loaded` may be NULL.
SPVGEN_API bool spvgen_file_changed(const spvgen_loaded *loaded, const char *path);
// Accepts NULL. A device that has seen its shaders must be told first: see spvgen_replace_registry.
SPVGEN_API void spvgen_loaded_free(spvgen_loaded *loaded);

#ifdef __cplusplus
}
#endif

#endif
