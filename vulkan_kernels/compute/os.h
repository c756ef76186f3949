// The backend's only calls to the operating system, besides those of unpack/files.h.
#ifndef SPVGEN_COMPUTE_OS_H
#define SPVGEN_COMPUTE_OS_H

#include <spvgen/compute.h>

// One lock for the process.
void spvk_lock(void);
void spvk_unlock(void);

// The vkGetInstanceProcAddr of a loader in a usual place that the system does not search, or NULL.
spvgen_vulkan_function spvk_find_unlisted_loader(void);

uint64_t spvk_clock_ns(void); // never goes back
uint32_t spvk_processor_count(void);
// Runs `work` on up to `count` threads, the caller's among them, and waits for them all.
void spvk_run_on_threads(uint32_t count, void (*work)(void *context), void *context);

// Readers see the old content or the new, never a part.
bool spvk_write_file(const char *path, const void *data, size_t size, spvgen_error *error);

#endif
