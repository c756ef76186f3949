#include "base/arena.h"

#include "base/diag.h"
#include "os/os.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Under AddressSanitizer each allocation is a block of its own, so that overruns are seen.
#if defined(__SANITIZE_ADDRESS__)
#define SHARE_BLOCKS 0
#elif defined(__has_feature)
#define SHARE_BLOCKS !__has_feature(address_sanitizer)
#else
#define SHARE_BLOCKS 1
#endif

// Blocks double, and then leap to a size that huge pages can back, which spares most page faults.
enum {
    ALIGNMENT = 8,
    SMALLEST_BLOCK = 2048,
    LAST_DOUBLED = 256 << 10,
    LARGEST_BLOCK = (4 << 20) - 64
};

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t size;
} ArenaBlock;

static _Noreturn void out_of_memory(void) {
    fatal("spvgen: error: out of memory\n");
}

void *heap_resize(void *memory, size_t size) {
    void *resized = realloc(memory, size > 0 ? size : 1);
    if (!resized) {
        out_of_memory();
    }
    if (size >= LARGEST_BLOCK / 2) {
        os_prefer_huge_pages(resized, size);
    }
    return resized;
}

static char *add_block(Arena *arena, size_t size) {
    ArenaBlock *block = heap_resize(NULL, sizeof *block + size);
    *block = (ArenaBlock){arena->blocks, size};
    arena->blocks = block;
    arena->reserved += size;
    return (char *)(block + 1);
}

void *arena_alloc_uninitialised(Arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) {
        out_of_memory();
    }
    size_t rounded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->next || rounded > (size_t)(arena->end - arena->next)) {
        size_t block_size = arena->reserved < SMALLEST_BLOCK  ? SMALLEST_BLOCK
                            : arena->reserved <= LAST_DOUBLED ? arena->reserved
                                                              : LARGEST_BLOCK;
        if (!(SHARE_BLOCKS) || rounded > block_size / 2) {
            return add_block(arena, size);
        }
        arena->next = add_block(arena, block_size);
        arena->end = arena->next + block_size;
    }
    void *memory = arena->next;
    arena->next += rounded;
    return memory;
}

void *arena_alloc(Arena *arena, size_t size) {
    return memset(arena_alloc_uninitialised(arena, size), 0, size);
}

void *arena_alloc_array(Arena *arena, size_t count, size_t item_size) {
    if (item_size > 0 && count > SIZE_MAX / item_size) {
        out_of_memory();
    }
    return arena_alloc(arena, count * item_size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_alloc_uninitialised(arena, size);
    return size > 0 ? memcpy(copy, bytes, size) : copy;
}

// Frees every block but the one that ends at `kept_end`.
static void free_blocks(Arena *arena, const char *kept_end) {
    ArenaBlock *block = arena->blocks;
    *arena = (Arena){0};
    while (block) {
        ArenaBlock *older = block->older;
        char *start = (char *)(block + 1);
        if (start + block->size == kept_end) {
            block->older = NULL;
            *arena = (Arena){block, start, start + block->size, block->size};
        } else {
            free(block);
        }
        block = older;
    }
}

void arena_reset(Arena *arena) {
    free_blocks(arena, arena->end);
}

void arena_free(Arena *arena) {
    free_blocks(arena, NULL);
}

void *vec_reserve(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity) {
        return items;
    }
    *capacity = count < 2 ? 4 : count * 2;
    void *larger = arena_alloc_array(arena, *capacity, item_size);
    return count > 0 ? memcpy(larger, items, count * item_size) : larger;
}
