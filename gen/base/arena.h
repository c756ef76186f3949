// Memory that is released all at once. An arena belongs to one thread at a time.
#ifndef SPVGEN_BASE_ARENA_H
#define SPVGEN_BASE_ARENA_H

#include <stddef.h>

// All zeros is an empty arena.
typedef struct Arena {
    struct ArenaBlock *blocks;
    char *next;
    char *end;
    size_t reserved; // bytes taken from the heap, for callers that enforce a memory limit
} Arena;

// No allocator here returns NULL: exhausted memory ends the process with a message and status 1.
void *arena_alloc(Arena *arena, size_t size); // zeroed
void *arena_alloc_array(Arena *arena, size_t count, size_t item_size);
void *arena_alloc_uninitialised(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *bytes, size_t size);
void arena_reset(Arena *arena); // forgets the contents and keeps a block for reuse
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc((arena), sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc_array((arena), (count), sizeof(Type)))

// realloc() with the same policy; release the result with free().
void *heap_resize(void *memory, size_t size);

// Growable arrays that live in an arena. All zeros is an empty one.

#define VEC(Type)        \
    struct {             \
        Type *items;     \
        size_t count;    \
        size_t capacity; \
    }

// `vec` is a pointer and is evaluated several times. Pushing may move the items.
#define VEC_PUSH(arena, vec, ...)                                                                  \
    ((vec)->items =                                                                                \
         vec_reserve((arena), (vec)->items, (vec)->count, &(vec)->capacity, sizeof *(vec)->items), \
     (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef VEC(const char *) StringList;

// Returns `items`, or a larger copy when there is no room for one more.
void *vec_reserve(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

#endif
