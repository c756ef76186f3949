// Device memory, and which of its bytes have been written.
#ifndef SPVGEN_SIMULATOR_MEMORY_H
#define SPVGEN_SIMULATOR_MEMORY_H

#include "interpreter.h"

struct SimMemory {
    uint8_t *data;
    // 1 or 0 for each byte. Bits would be smaller, but threads could not then write neighbours.
    uint8_t *written;
    uint64_t size;
    void *allocation;
};

#endif
