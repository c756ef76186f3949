#include "memory.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

SimMemory *sim_memory_create(uint64_t size) {
    if (size > SIZE_MAX / 4) {
        return NULL;
    }
    SimMemory *memory = malloc(sizeof *memory);
    // Zeroed pages cost nothing until they are touched.
    uint8_t *allocation = calloc(2, (size_t)size + ALIGNMENT);
    if (memory == NULL || allocation == NULL) {
        free(memory);
        free(allocation);
        return NULL;
    }
    uint8_t *data = allocation + (0 - (uintptr_t)allocation) % ALIGNMENT;
    *memory = (SimMemory){data, data + size, size, allocation};
    return memory;
}

void sim_memory_destroy(SimMemory *memory) {
    if (memory != NULL) {
        free(memory->allocation);
        free(memory);
    }
}

void *sim_memory_data(const SimMemory *memory) {
    return memory->data;
}

void sim_memory_mark(SimMemory *memory, uint64_t offset, uint64_t size, bool written) {
    memset(memory->states + offset, written ? BYTE_WRITTEN : BYTE_UNWRITTEN, (size_t)size);
}

void sim_memory_fill(SimMemory *memory, uint64_t offset, uint64_t size, const void *pattern,
                     size_t pattern_size) {
    size_t done = pattern_size < size ? pattern_size : (size_t)size;
    if (done == 0) {
        return;
    }
    uint8_t *start = memory->data + offset;
    memmove(start, pattern, done);
    while (done < size) {
        size_t more = done < size - done ? done : (size_t)(size - done);
        memcpy(start + done, start, more);
        done += more;
    }
    sim_memory_mark(memory, offset, size, true);
}

void sim_memory_copy(SimMemory *to, uint64_t to_offset, const SimMemory *from, uint64_t from_offset,
                     uint64_t size) {
    memmove(to->data + to_offset, from->data + from_offset, (size_t)size);
    memmove(to->states + to_offset, from->states + from_offset, (size_t)size);
}

uint64_t sim_image_offset(const SimImage *image, uint32_t level, uint32_t layer) {
    uint64_t texels = 0;
    for (uint32_t i = 0; i <= level; i++) {
        texels += (uint64_t)sim_image_side(image, i, 0) * sim_image_side(image, i, 1) *
                  sim_image_side(image, i, 2) * (i < level ? image->layers : layer);
    }
    return texels * sim_texel_size(image->format);
}
