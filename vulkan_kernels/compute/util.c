#include "util.h"

#include "os.h"

#include <stdarg.h>
#include <stdio.h>

void spvk_report(spvgen_error *error, spvgen_error_code code, const char *form, ...) {
    if (error == NULL) {
        return;
    }
    error->code = code;
    va_list arguments;
    va_start(arguments, form);
    (void)vsnprintf(error->message, sizeof error->message, form, arguments);
    va_end(arguments);
}

void spvk_report_vulkan(spvgen_error *error, VkResult result, const char *action) {
#define RESULT(name, code) {#name, name, SPVGEN_ERROR_##code},
    static const struct {
        const char *name;
        VkResult result;
        spvgen_error_code code;
    } known[] = {
        // clang-format off
        RESULT(VK_ERROR_OUT_OF_HOST_MEMORY, OUT_OF_MEMORY)
        RESULT(VK_ERROR_OUT_OF_DEVICE_MEMORY, OUT_OF_MEMORY)
        RESULT(VK_ERROR_OUT_OF_POOL_MEMORY, OUT_OF_MEMORY)
        RESULT(VK_ERROR_MEMORY_MAP_FAILED, OUT_OF_MEMORY)
        RESULT(VK_ERROR_TOO_MANY_OBJECTS, LIMIT)
        RESULT(VK_ERROR_LAYER_NOT_PRESENT, UNSUPPORTED)
        RESULT(VK_ERROR_EXTENSION_NOT_PRESENT, UNSUPPORTED)
        RESULT(VK_ERROR_FEATURE_NOT_PRESENT, UNSUPPORTED)
        RESULT(VK_ERROR_INITIALIZATION_FAILED, VULKAN)
        RESULT(VK_ERROR_DEVICE_LOST, VULKAN)
        RESULT(VK_ERROR_UNKNOWN, VULKAN)
        // clang-format on
    };
#undef RESULT
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].result == result) {
            spvk_report(error, known[i].code, "cannot %s: %s", action, known[i].name);
            return;
        }
    }
    spvk_report(error, SPVGEN_ERROR_VULKAN, "cannot %s: VkResult %d", action, (int)result);
}

void spvk_write_sized(void *theirs, size_t their_size, const void *ours, size_t our_size) {
    size_t common = their_size < our_size ? their_size : our_size;
    memcpy(theirs, ours, common);
    memset((char *)theirs + common, 0, their_size - common);
}

bool spvk_read_sized(void *ours, size_t our_size, const void *theirs, size_t their_size,
                     const char *type, spvgen_error *error) {
    for (size_t i = our_size; i < their_size; i++) {
        if (((const char *)theirs)[i] != 0) {
            return FAIL(error, UNSUPPORTED,
                        "the %s sets a field from a later release of spvgen than this library",
                        type);
        }
    }
    size_t common = their_size < our_size ? their_size : our_size;
    memcpy(ours, theirs, common);
    memset((char *)ours + common, 0, our_size - common);
    return true;
}

static void *allocated(void *memory, spvgen_error *error) {
    if (memory == NULL) {
        spvk_report(error, SPVGEN_ERROR_OUT_OF_MEMORY, "out of host memory");
    }
    return memory;
}

void *spvk_calloc(size_t count, size_t size, spvgen_error *error) {
    return allocated(calloc(count > 0 ? count : 1, size), error);
}

char *spvk_copy_string(const char *text, spvgen_error *error) {
    size_t size = strlen(text) + 1;
    char *copy = spvk_calloc(size, 1, error);
    return copy != NULL ? memcpy(copy, text, size) : NULL;
}

void *spvk_reserve(void *items, size_t *capacity, size_t needed, size_t size, spvgen_error *error) {
    if (items != NULL && needed <= *capacity) {
        return items;
    }
    if (needed >= SIZE_MAX / 2 / size) {
        return allocated(NULL, error);
    }
    size_t grown = needed * 2 + 1;
    void *moved = allocated(realloc(items, grown * size), error);
    if (moved != NULL) {
        *capacity = grown;
    }
    return moved;
}

static int lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool starts_with_ignoring_case(const char *text, const char *start) {
    while (*start != '\0' && lower(*text) == lower(*start)) {
        text++;
        start++;
    }
    return *start == '\0';
}

bool spvk_equal_ignoring_case(const char *left, const char *right) {
    return strlen(left) == strlen(right) && starts_with_ignoring_case(left, right);
}

bool spvk_contains_ignoring_case(const char *text, const char *part) {
    for (; *text != '\0'; text++) {
        if (starts_with_ignoring_case(text, part)) {
            return true;
        }
    }
    return false;
}

void spvk_append(Text *text, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    int length = vsnprintf(NULL, 0, form, arguments);
    va_end(arguments);
    size_t size = (size_t)length + 1;
    char *data = text->failed || length < 0
                     ? NULL
                     : spvk_reserve(text->data, &text->capacity, text->length + size, 1, NULL);
    if (data == NULL) {
        text->failed = true;
        return;
    }
    text->data = data;
    va_start(arguments, form);
    (void)vsnprintf(data + text->length, size, form, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

bool spvk_save_text(Text *text, const char *path, spvgen_error *error) {
    bool saved = text->failed ? FAIL(error, OUT_OF_MEMORY, "out of host memory")
                              : spvk_write_file(path, text->data, text->length, error);
    free(text->data);
    *text = (Text){0};
    return saved;
}
