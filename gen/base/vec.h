// Growable arrays that live in an arena. All zeros is an empty one.
#ifndef SPVGEN_BASE_VEC_H
#define SPVGEN_BASE_VEC_H

#include "base/arena.h"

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
