// Errors, growing arrays and text. The backend ships without the generator's base library.
#ifndef SPVGEN_COMPUTE_UTIL_H
#define SPVGEN_COMPUTE_UTIL_H

#include "vulkan_api.h"

#include <spvgen/compute.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(at) __attribute__((format(gnu_printf, at, (at) + 1)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#else
#define PRINTF_LIKE(at)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

PRINTF_LIKE(3) void spvk_report(spvgen_error *error, spvgen_error_code code, const char *form, ...);
void spvk_report_vulkan(spvgen_error *error, VkResult result, const char *action);

// Reports an error and is false.
#define FAIL(error, code, ...) (spvk_report(error, SPVGEN_ERROR_##code, __VA_ARGS__), false)

// `action` completes "cannot ...".
static inline bool spvk_check(VkResult result, const char *action, spvgen_error *error) {
    if (result < 0) {
        spvk_report_vulkan(error, result, action);
        return false;
    }
    return true;
}

static inline bool spvk_given(const void *pointer, const char *name, spvgen_error *error) {
    return pointer != NULL || FAIL(error, INVALID, "the %s is NULL", name);
}

static inline uint64_t spvk_mix(uint64_t hash, uint64_t value) {
    return ((hash << 23 | hash >> 41) ^ value) * UINT64_C(0x9E3779B97F4A7C15);
}

static inline uint64_t spvk_round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t spvk_max(uint64_t left, uint64_t right) {
    return left > right ? left : right;
}

// A caller's structure is as large as it was in the header that the caller was compiled with.
// Fields that one side lacks count as zero, and reading fails if a field that we lack is set.
bool spvk_read_sized(void *ours, size_t our_size, const void *theirs, size_t their_size,
                     const char *type, spvgen_error *error);
#define READ_SIZED(type, ours, theirs, their_size, error) \
    spvk_read_sized(ours, sizeof(type), theirs, their_size, #type, error)
// For hot paths: `theirs` itself if it has our size, or else `copy`; NULL after an error.
#define AT_OUR_SIZE(type, theirs, their_size, copy, error)                                      \
    ((their_size) == sizeof(type)                        ? (const type *)(const void *)(theirs) \
     : READ_SIZED(type, copy, theirs, their_size, error) ? (copy)                               \
                                                         : NULL)
void spvk_write_sized(void *theirs, size_t their_size, const void *ours, size_t our_size);

// Each returns NULL after reporting that memory ran out.
void *spvk_calloc(size_t count, size_t size, spvgen_error *error);
char *spvk_copy_string(const char *text, spvgen_error *error);
// Returns `items`, moved if need be, with room for `needed` of them. A failure leaves it as it was.
void *spvk_reserve(void *items, size_t *capacity, size_t needed, size_t size, spvgen_error *error);

bool spvk_equal_ignoring_case(const char *left, const char *right);
bool spvk_contains_ignoring_case(const char *text, const char *part);

typedef struct Text {
    char *data;
    size_t length, capacity;
    bool failed; // memory ran out; further appends do nothing
} Text;

PRINTF_LIKE(2) void spvk_append(Text *text, const char *form, ...);
// Writes the text to a file, and frees it.
bool spvk_save_text(Text *text, const char *path, spvgen_error *error);

#endif
