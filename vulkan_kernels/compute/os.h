// The backend's only calls to the operating system.
#ifndef SPVGEN_COMPUTE_OS_H
#define SPVGEN_COMPUTE_OS_H

#include <spvgen/compute.h>

// One lock for the process.
void spvk_lock(void);
void spvk_unlock(void);

// Returns memory to free, or NULL if the file cannot be read.
unsigned char *spvk_read_file(const char *path, size_t *size);
// Readers see the old content or the new, never a part.
bool spvk_write_file(const char *path, const void *data, size_t size, spvgen_error *error);

#endif
