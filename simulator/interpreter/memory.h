// Device memory, and which of its bytes have been written.
#ifndef SPVGEN_SIMULATOR_MEMORY_H
#define SPVGEN_SIMULATOR_MEMORY_H

#include "interpreter.h"

// The state of a byte. Only shared memory has the last.
enum { BYTE_UNWRITTEN, BYTE_WRITTEN, BYTE_TAGGED };

struct SimMemory {
    uint8_t *data;
    uint8_t *states; // bits would be smaller, but threads could not then write neighbours
    uint64_t size;
    void *allocation;
};

#endif
